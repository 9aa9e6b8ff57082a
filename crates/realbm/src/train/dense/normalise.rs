//! The stage after training: log Z, and with it the model's likelihood on the held-out rows.

use super::calibrate::TIME_SHARE;
use super::learner::{DenseLearner, Snapshot};
use super::plan::PLANNED_SPEED;
use crate::base::{Context, Message, Result, message};
use crate::fitted::dense::Model;
use crate::infer::normalizer::{Budget, DEFAULT_BUDGET};
use crate::train::learner::Learner;
use crate::train::run::{Ending, Run};
use crate::train::schedule::LOG_Z_SHARE;

/// The most that log Z may add to the training's work, as a share of it.
const MOST_WORK: f64 = 1.5;
/// Multiply-adds that log Z may always take: about two seconds.
const LEAST_BUDGET: f64 = 0.1 * DEFAULT_BUDGET;

/// `model` was made from `kept`.
pub fn normalise(
    model: &mut Model,
    kept: &Snapshot,
    run: &Run<DenseLearner>,
    ending: Ending,
    context: &Context,
) -> Result<()> {
    let DenseLearner { record, monitor, frame, .. } = &run.learner;
    let mut point = record.history.iter().rfind(|point| point.update == kept.update).copied();
    let mut warnings = Vec::new();
    if record.settings.estimate_log_z {
        let budget = if ending == Ending::Hurried { LEAST_BUDGET } else { budget(run) };
        let (mut log_z, shift) =
            (model.estimate_log_z(Budget::Ample(budget), context)?, model.log_z_shift_from(frame));
        if let Some(monitor) = monitor {
            let checked =
                monitor.checked(&kept.network, log_z.shifted(shift), record.settings.seed, context)?;
            point = Some(monitor.at_log_z(&kept.network, kept.update, checked));
            if checked.error > log_z.error {
                log_z = checked.shifted(-shift);
                model.set_log_z(Some(log_z));
            }
        }
        warnings.extend(log_z.warning().map(Message::from));
    }
    let figures = point.zip(monitor.as_ref().map(|monitor| monitor.held_out_gaussian));
    let allowance = 1.0 + 0.1 * model.dim() as f64;
    if figures.is_some_and(|(point, gaussian)| point.held_out_log_likelihood < gaussian - allowance) {
        warnings.push(message![
            "the model is well below a plain Gaussian on the held-out rows: train for longer, or with ",
            Message::setting("learning_rate"),
            format!(" below {}", run.schedule.peak_rate),
        ]);
    }
    model.conclude_training(figures, warnings.iter().map(Message::to_string).collect());
    warnings.into_iter().for_each(|warning| context.warn(warning));
    Ok(())
}

/// Multiply-adds: what is left of a budget in seconds, at the speed that training ran.
fn budget(run: &Run<DenseLearner>) -> f64 {
    let (settings, by_work) = (&run.learner.record.settings, (MOST_WORK * run.work()).max(LEAST_BUDGET));
    let Some((seconds, total)) = run.schedule.seconds.zip(settings.max_time) else { return by_work };
    let spent = run.schedule.clock.seconds();
    let left = seconds + LOG_Z_SHARE * total - spent;
    if (settings.n_updates == Some(run.updates) || run.learner.has_peaked()) && left > 0.5 * total {
        return by_work.min(0.5 * left * PLANNED_SPEED);
    }
    // Only rows with missing values take long to calibrate on.
    let mut unseen = run.learner.monitor.iter().flat_map(|monitor| &monitor.unseen);
    let for_calibration = if unseen.any(|value| value.is_nan()) { TIME_SHARE * total } else { 0.0 };
    0.85 * (left - for_calibration).max(0.0) * run.work() / spent.max(1e-3)
}
