//! A short refit of a model to its own rows under other weights, to see how far the fit could have differed.

use super::learner::Data;
use super::plan::Profile;
use super::prepare::taken_up;
use crate::base::{Clock, Context, Error, Result, Settings};
use crate::fitted::dense::Model;
use crate::train::run::Run;
use crate::train::schedule::Schedule;

/// Of the first fit's updates.
const SHARE: f64 = 0.12;
const FEWEST_UPDATES: u64 = 120;

/// The result has the model's preprocessing, and no log Z or calibration.
pub fn refit(model: &Model, data: Data<'_>, seed: u64, context: &Context) -> Result<Model> {
    let past = model.training().ok_or_else(|| Error::InvalidModel("the model was not trained".into()))?;
    let count = ((SHARE * past.updates as f64) as u64).max(FEWEST_UPDATES);
    let settings =
        Settings { seed, n_updates: Some(count), max_time: None, mixture: None, ..past.settings.clone() };
    let learner = taken_up(model, &settings, Profile::recorded(model, past.rows), 1.0)?;
    let schedule = Schedule::new(learner.plan.rate, Some(count), count);
    let mut run = Run::new(learner, schedule, Clock::start());
    run.until(data, 1.0, &context.silent())?;
    run.model()
}
