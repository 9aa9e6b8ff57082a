//! A whole fit of one dense model, stage by stage.

use super::calibrate::{self, calibrate};
use super::learner::{Data, DenseLearner};
use super::normalise::normalise;
use super::prepare::prepare;
use crate::base::{Context, Result, Settings};
use crate::data::Rows;
use crate::fitted::dense::Model;
use crate::train::FitOptions;
use crate::train::checkpoints::Checkpoints;
use crate::train::run::{Ending, Run};

pub type Options<'a> = FitOptions<'a, dyn Rows + 'a, Model>;

/// Prepare, train, normalise and calibrate. The weights are positive, and `checkpoints` may serve other fits too.
pub fn fit_part(
    rows: &dyn Rows,
    options: Options<'_>,
    settings: &Settings,
    checkpoints: &mut Checkpoints<'_>,
    context: &Context,
) -> Result<Model> {
    let data = Data { rows, weights: options.weights };
    prepare(rows, options, settings, context)?.complete(data, checkpoints, context, |run, ending, context| {
        let mut model = finish(run, ending, context)?;
        if options.valid.is_none() && ending == Ending::Planned {
            calibrate::by_refitting(&mut model, rows, options, run, context)?;
        }
        Ok(model)
    })
}

/// From the last update to a model with its log Z, calibrated on the held-out rows.
pub fn finish(run: &mut Run<DenseLearner>, ending: Ending, context: &Context) -> Result<Model> {
    context.install(|| {
        let planned = if ending == Ending::Hurried { run.updates } else { run.schedule.expected_updates };
        let (mut kept, choice) = run.learner.choose(run.updates, planned, context)?;
        run.learner.settle(&mut kept, planned, context)?;
        let mut model =
            run.learner.export(&kept, run.updates, &run.warnings).ok_or_else(|| run.diverged())?;
        model.record_choices(choice);
        normalise(&mut model, &kept, run, ending, context)?;
        calibrate(&mut model, &run.learner, ending, context)?;
        Ok(model)
    })
}
