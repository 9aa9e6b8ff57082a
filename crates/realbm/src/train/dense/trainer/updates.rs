//! The training loop.

use super::Trainer;
use crate::base::{Context, Error, Result};
use crate::data::Rows;
use crate::fitted::dense::check_width;
use crate::kernels::LANES;
use crate::kernels::parallel::with_team;
use crate::kernels::random::derive_seed;
use crate::train::checkpoints::Checkpoints;

const UPDATES_PER_HEALTH_CHECK: u64 = 64;
/// Multiply-adds an update, below which a second thread costs more than it saves.
const SMALL_UPDATE: f64 = 3e6;

impl Trainer {
    /// Train on `rows` until the share `until` of the budget is spent. Rows that are held out are passed over.
    pub fn run(&mut self, rows: &dyn Rows, until: f64, context: &Context) -> Result<()> {
        let more = |trainer: &Self| trainer.progress() < until.min(1.0);
        self.train(rows, u64::MAX, &mut Checkpoints::default(), context, more)
    }

    /// Make `updates` updates on `rows`. Past the budget, they are made at a low, steady rate.
    pub fn step(&mut self, rows: &dyn Rows, updates: u64, context: &Context) -> Result<()> {
        let end = self.record.updates.saturating_add(updates);
        self.train(rows, updates, &mut Checkpoints::default(), context, |trainer| {
            trainer.record.updates < end
        })
    }

    /// Spend the whole budget, from wherever `checkpoints` left off. The trainer must be new.
    pub(in crate::train::dense) fn run_recorded(
        &mut self,
        rows: &dyn Rows,
        checkpoints: &mut Checkpoints<'_>,
        context: &Context,
    ) -> Result<()> {
        let outcome = self.train(rows, u64::MAX, checkpoints, context, |trainer| trainer.progress() < 1.0);
        if matches!(outcome, Ok(()) | Err(Error::Interrupted)) && self.record.updates > 0 {
            checkpoints.note(self);
        }
        outcome
    }

    fn train(
        &mut self,
        rows: &dyn Rows,
        most_updates: u64,
        checkpoints: &mut Checkpoints<'_>,
        context: &Context,
        more: impl Fn(&Self) -> bool + Sync,
    ) -> Result<()> {
        check_width(rows, self.frame.preprocessor.width())?;
        context.install(|| {
            with_team(self.useful_threads(most_updates), || {
                self.supply.stock(
                    rows,
                    (&self.frame.preprocessor, &self.learner.network),
                    self.split,
                    (most_updates as usize).saturating_mul(self.plan.sizes.batch),
                    self.plan.recipe.smoothing,
                    derive_seed(self.record.settings.seed, !self.record.updates),
                )?;
                checkpoints.restore(self)?;
                self.measure_if_due(context)?;
                while more(self) {
                    context.check()?;
                    self.update(rows, context)?;
                    checkpoints.tick(self);
                }
                if self.learner.has_diverged() { self.check_health(context) } else { Ok(()) }
            })
        })
    }

    fn useful_threads(&self, updates: u64) -> usize {
        let (sizes, cost) = (&self.plan.sizes, self.update_cost);
        let worth_it = cost > SMALL_UPDATE && cost * updates as f64 > 20.0 * SMALL_UPDATE;
        if worth_it { (sizes.batch + sizes.chains).div_ceil(LANES) } else { 1 }
    }

    fn update(&mut self, rows: &dyn Rows, context: &Context) -> Result<()> {
        let rate = self.peak_rate() * self.schedule.rate(self.record.updates, self.learner.adam_steps);
        let preprocessor = &self.frame.preprocessor;
        self.supply.follow(rows, (preprocessor, &self.learner.network), self.plan.sizes.batch)?;
        self.learner.update(&self.supply.feed(rows, preprocessor), &self.symmetries, rate as f32)?;
        self.record.updates += 1;

        let progress = self.progress();
        self.is_measurement_due = self.wants_measurement(progress);
        if self.is_measurement_due || self.record.updates.is_multiple_of(UPDATES_PER_HEALTH_CHECK) {
            self.check_health(context)?;
        }
        self.measure_if_due(context)?;
        if self.update_cost > 1e7 || self.record.updates.is_multiple_of(16) {
            context.progress("training", progress);
        }
        Ok(())
    }
}
