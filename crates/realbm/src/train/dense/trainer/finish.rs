//! From the last update to the finished model: which snapshot, its calibration and its log Z.

use super::Trainer;
use super::measuring::Snapshot;
use crate::base::{Context, Result};
use crate::data::Dense;
use crate::fitted::dense::{Calibration, Model, Training};
use crate::infer::normalizer::DEFAULT_BUDGET;
use crate::train::schedule::LOG_Z_SHARE;

/// The most that the final log Z may add to the training's work, as a share of it.
const LOG_Z_WORK: f64 = 1.5;
/// Multiply-adds that the final log Z may always take: about two seconds.
const LEAST_LOG_Z_BUDGET: f64 = 0.1 * DEFAULT_BUDGET;
/// A fit that is cut short is calibrated as one of so many seconds would be.
const HURRIED_SECONDS: f64 = 10.0;

#[derive(Clone, Copy, PartialEq)]
enum Pace {
    Planned,
    Hurried,
}

impl Trainer {
    /// The model as it stands. Its log Z is estimated on first need.
    pub fn model(&self) -> Result<Model> {
        self.export(&self.snapshot())
    }

    /// The last model, or an earlier one that was clearly better on the held-out rows.
    pub fn finish(mut self, context: &Context) -> Result<Model> {
        self.conclude(context)
    }

    /// [`finish`](Self::finish), leaving the trainer for [`salvage`](Self::salvage).
    pub(in crate::train::dense) fn conclude(&mut self, context: &Context) -> Result<Model> {
        context.install(|| self.conclude_at(Pace::Planned, context))
    }

    /// A whole model from a fit that was interrupted, within seconds.
    pub(in crate::train::dense) fn salvage(mut self, context: &Context) -> Result<Model> {
        context.install(|| {
            self.check_health(context)?;
            let (updates, percent) = (self.record.updates, (100.0 * self.progress()).floor());
            let warning = format!(
                "the fit was interrupted after {updates} updates, {percent}% of its budget, and finished in haste"
            );
            self.warn(warning, context);
            self.conclude_at(Pace::Hurried, context)
        })
    }

    fn conclude_at(&mut self, pace: Pace, context: &Context) -> Result<Model> {
        let training_seconds = self.schedule.clock.seconds();
        let kept = self.choose(pace, context)?;
        let mut model = self.export(&kept)?;
        if let Some(monitor) = &self.monitor {
            let seconds =
                if pace == Pace::Hurried { Some(HURRIED_SECONDS) } else { self.record.settings.max_time };
            let unseen = Dense::new(&monitor.unseen, model.width())?;
            model.calibration = Calibration::new(&model, &unseen, seconds, context)?;
        }
        let mut point = self.record.history.iter().rfind(|point| point.update == kept.update).copied();
        let mut warnings = Vec::new();
        if self.record.settings.estimate_log_z {
            let budget =
                if pace == Pace::Hurried { LEAST_LOG_Z_BUDGET } else { self.log_z_budget(training_seconds) };
            let log_z = model.estimate_log_z(budget, context)?;
            warnings.extend(log_z.warning());
            let log_z = log_z.shifted(model.log_z_shift_from(&self.frame));
            point = self.monitor.as_ref().map(|monitor| monitor.at_log_z(&kept.network, kept.update, log_z));
        }
        let figures = point.zip(self.monitor.as_ref().map(|monitor| monitor.held_out_gaussian));
        let is_poor = figures.is_some_and(|(point, gaussian)| {
            point.held_out_log_likelihood < gaussian - 1.0 - 0.1 * model.dim() as f64
        });
        if is_poor {
            warnings.push(format!(
                "the model is well below a plain Gaussian on the held-out rows: train for longer, or at a learning rate below {}",
                self.plan.rate
            ));
        }
        warnings.iter().for_each(|warning| context.warn(warning.as_str()));
        model.conclude_training(figures, warnings);
        Ok(model)
    }

    fn choose(&mut self, pace: Pace, context: &Context) -> Result<Snapshot> {
        let updates =
            if pace == Pace::Hurried { self.record.updates } else { self.schedule.expected_updates };
        let last = self.measure(self.update_cost * updates as f64, context)?;
        let chance =
            self.monitor.as_ref().map_or(0.0, |monitor| monitor.chance_gain(self.learner.network.dim()));
        let to_beat = last.map_or(f64::MIN, |point| point.held_out_log_likelihood) + chance;
        let best = self.best.as_ref().filter(|best| best.assured > to_beat);
        Ok(best.map_or_else(|| self.snapshot(), |best| best.snapshot.clone()))
    }

    fn export(&self, snapshot: &Snapshot) -> Result<Model> {
        let training = Training { kept_update: snapshot.update, ..self.record.clone() };
        Model::from_training(&self.frame, &snapshot.network, &snapshot.samples, training)
            .map_err(|_| self.diverged())
    }

    /// Multiply-adds for the final log Z: what is left of a budget in seconds, at the speed that training ran.
    fn log_z_budget(&self, training_seconds: f64) -> f64 {
        let done = self.update_cost * self.record.updates as f64;
        let by_work = (LOG_Z_WORK * done).max(LEAST_LOG_Z_BUDGET);
        match (self.schedule.seconds, self.record.settings.max_time) {
            (Some(seconds), Some(total)) => {
                let left = seconds + LOG_Z_SHARE * total - self.schedule.clock.seconds();
                if self.record.settings.n_updates == Some(self.record.updates) && left > 0.5 * total {
                    by_work
                } else {
                    0.85 * left.max(0.0) * done / training_seconds.max(1e-3)
                }
            }
            _ => by_work,
        }
    }
}
