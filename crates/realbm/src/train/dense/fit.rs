//! A whole fit, and what is left of one that is cut short.

use super::Trainer;
use crate::base::{Context, Error, Result, Settings};
use crate::data::Rows;
use crate::fitted::dense::Model;
use crate::train::checkpoints::Checkpoints;

/// Fit a model to `rows`. With `valid`, those rows are monitored and none are held out.
///
/// The context can give the fit a [`CheckpointFile`](crate::CheckpointFile), and can
/// [cut it short](Context::cut_short).
///
/// ```
/// use realbm::{Context, Kind, Settings, data::Dense};
///
/// let values: Vec<f64> = (0..600).map(|index| f64::from(index * index % 101).sqrt()).collect();
/// let (rows, context) = (Dense::new(&values, 3)?, Context::new());
/// let mut settings = Settings::new(Kind::Mpot);
/// settings.n_updates = Some(200);
/// let model = realbm::fit(&rows, None, &settings, &context)?;
/// assert_eq!(model.score(&rows, &context)?.len(), 200);
/// # Ok::<(), realbm::Error>(())
/// ```
pub fn fit(
    rows: &dyn Rows,
    valid: Option<&dyn Rows>,
    settings: &Settings,
    context: &Context,
) -> Result<Model> {
    settings.validate_for_rows()?;
    fit_recorded(rows, valid, settings, &mut Checkpoints::of_rows(rows, valid, settings, context)?, context)
}

/// [`fit`], with a checkpoints that may serve other fits too.
pub fn fit_recorded(
    rows: &dyn Rows,
    valid: Option<&dyn Rows>,
    settings: &Settings,
    checkpoints: &mut Checkpoints<'_>,
    context: &Context,
) -> Result<Model> {
    let mut trainer = Trainer::new(rows, valid, settings, context)?;
    let whole = trainer.run_recorded(rows, checkpoints, context).and_then(|()| {
        let mut model = trainer.conclude(context)?;
        if valid.is_none() {
            super::folds::strengthen(&mut model, rows, settings, context)?;
        }
        Ok(model)
    });
    let Err(Error::Interrupted) = whole else { return whole };
    checkpoints.suspend();
    match context.after_the_cut() {
        Some(calm) if trainer.updates() > 0 => trainer.salvage(&calm),
        _ => whole,
    }
}
