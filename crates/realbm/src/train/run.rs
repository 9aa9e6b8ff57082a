//! The training loop of every model.

use super::checkpoints::Checkpoints;
use super::learner::{Learner, Position};
use super::recovery::Recovery;
use super::schedule::Schedule;
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Clock, Context, Error, Message, Result};
use crate::kernels::parallel::with_team;

const UPDATES_PER_HEALTH_CHECK: u64 = 64;
/// Multiply-adds per update, below which only some updates report their progress.
const BRIEF_UPDATE: f64 = 1e7;
/// The share of a budget in seconds that measurements may take.
const MOST_MEASURING: f64 = 0.25;

/// How the stages after training are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Planned,
    /// The fit was cut short, and must end within seconds.
    Hurried,
}

/// A learner, with its budget and what has become of it.
pub struct Run<L: Learner> {
    pub learner: L,
    pub schedule: Schedule,
    /// From the start of the fit.
    pub began: Clock,
    pub updates: u64,
    pub warnings: Vec<String>,
    /// It stays set if the measurement is interrupted, so that a resumed fit makes it.
    pub is_measurement_due: bool,
    /// Fewer than the updates after a back-off, or when a fitted model was taken up again.
    adam_steps: u64,
    recovery: Recovery<L>,
    /// Seconds that measurements took.
    measuring: f64,
}

impl<L: Learner> CheckpointState for Run<L> {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.learner.transfer(codec);
        self.schedule.transfer(codec);
        self.began.transfer(codec);
        self.updates.transfer(codec);
        codec.json(&mut self.warnings);
        self.is_measurement_due.transfer(codec);
        self.adam_steps.transfer(codec);
        self.recovery.transfer(codec);
    }
}

impl<L: Learner> Run<L> {
    pub fn new(learner: L, schedule: Schedule, began: Clock) -> Self {
        let (recovery, warnings) = (Recovery::new(&learner), Vec::new());
        Self {
            learner,
            schedule,
            began,
            updates: 0,
            warnings,
            is_measurement_due: false,
            adam_steps: 0,
            recovery,
            measuring: 0.0,
        }
    }

    /// Count on from a fitted model's record, whose budget was `planned` updates.
    pub fn following(mut self, updates: u64, planned: Option<u64>, warnings: &[String]) -> Self {
        (self.schedule.seconds, self.schedule.updates) = (None, planned.or(Some(updates.max(1))));
        Self { updates, warnings: warnings.to_vec(), ..self }
    }

    /// The share of the budget that is spent, from 0 to 1.
    pub fn progress(&self) -> f64 {
        if self.learner.has_peaked() { 1.0 } else { self.schedule.spent(self.updates).min(1.0) }
    }

    /// About how many multiply-adds the updates so far took.
    pub fn work(&self) -> f64 {
        self.learner.update_cost() * self.updates as f64
    }

    pub fn warn(&mut self, warning: impl Into<Message>, context: &Context) {
        let warning = warning.into();
        self.warnings.push(warning.to_string());
        context.warn(warning);
    }

    pub fn diverged(&self) -> Error {
        Error::Diverged { learning_rate: self.schedule.peak_rate }
    }

    /// The model as it stands.
    pub fn model(&self) -> Result<L::Model> {
        self.learner.model(self.updates, &self.warnings).ok_or_else(|| self.diverged())
    }

    /// Train until the share `until` of the budget is spent.
    pub fn until(&mut self, data: L::Data<'_>, until: f64, context: &Context) -> Result<()> {
        self.train(data, u64::MAX, &mut Checkpoints::default(), context, &|run| {
            run.progress() < until.min(1.0)
        })
    }

    /// Make `count` updates. Past the budget, they are made at a low, steady rate.
    pub fn step(&mut self, data: L::Data<'_>, count: u64, context: &Context) -> Result<()> {
        let end = self.updates.saturating_add(count);
        self.train(data, count, &mut Checkpoints::default(), context, &|run| run.updates < end)
    }

    /// Spend the whole budget, from wherever `checkpoints` left off, and `finish`. A fit that is cut short after
    /// its first update is finished in haste. The run must be new.
    pub fn complete(
        mut self,
        data: L::Data<'_>,
        checkpoints: &mut Checkpoints<'_>,
        context: &Context,
        finish: impl Fn(&mut Self, Ending, &Context) -> Result<L::Model>,
    ) -> Result<L::Model> {
        let trained = self.train(data, u64::MAX, checkpoints, context, &|run| run.progress() < 1.0);
        if matches!(trained, Ok(()) | Err(Error::Interrupted)) && self.updates > 0 {
            checkpoints.note(&mut self);
        }
        let whole =
            trained.and_then(|()| context.check()).and_then(|()| finish(&mut self, Ending::Planned, context));
        let Err(Error::Interrupted) = whole else { return whole };
        checkpoints.suspend();
        let Some(calm) = context.after_the_cut().filter(|_| self.updates > 0) else { return whole };
        self.check_health(&calm)?;
        let (updates, percent) = (self.updates, (100.0 * self.progress()).floor());
        let warning = format!(
            "the fit was interrupted after {updates} updates, {percent}% of its budget, and finished in haste"
        );
        self.warn(warning, &calm);
        finish(&mut self, Ending::Hurried, &calm)
    }

    fn train(
        &mut self,
        data: L::Data<'_>,
        most_updates: u64,
        checkpoints: &mut Checkpoints<'_>,
        context: &Context,
        more: &(dyn Fn(&Self) -> bool + Sync),
    ) -> Result<()> {
        context.install(move || {
            self.learner.load(data, self.updates, most_updates)?;
            checkpoints.restore(self)?;
            loop {
                if self.is_measurement_due {
                    let position = Position { updates: self.updates, progress: self.progress() };
                    let clock = Clock::start();
                    self.learner.measure(data, position, context)?;
                    self.measuring += clock.seconds();
                    self.is_measurement_due = false;
                }
                if !more(self) {
                    return if self.learner.has_diverged() { self.check_health(context) } else { Ok(()) };
                }
                // A team lasts until the next measurement, which may have work for more threads.
                with_team(self.learner.team_size(most_updates), || {
                    while more(self) && !self.is_measurement_due {
                        self.update(data, context)?;
                        checkpoints.tick(self);
                    }
                    Ok(())
                })?;
            }
        })
    }

    pub fn peak_rate(&self) -> f64 {
        self.schedule.peak_rate * self.recovery.rate()
    }

    fn update(&mut self, data: L::Data<'_>, context: &Context) -> Result<()> {
        context.check()?;
        let rate = self.peak_rate() * self.schedule.rate(self.updates, self.adam_steps);
        self.learner.update(data, self.updates, self.adam_steps + 1, rate as f32)?;
        (self.updates, self.adam_steps) = (self.updates + 1, self.adam_steps + 1);
        let progress = self.progress();
        let has_time =
            self.schedule.seconds.is_none_or(|seconds| self.measuring <= MOST_MEASURING * seconds * progress);
        self.is_measurement_due = has_time && self.learner.wants_measurement(progress);
        if self.is_measurement_due || self.updates.is_multiple_of(UPDATES_PER_HEALTH_CHECK) {
            self.check_health(context)?;
        }
        if self.learner.update_cost() > BRIEF_UPDATE || self.updates.is_multiple_of(16) {
            context.progress("training", progress);
        }
        Ok(())
    }

    /// Remember a sound state, or go back to one and lower the rate.
    fn check_health(&mut self, context: &Context) -> Result<()> {
        if !self.learner.has_diverged() {
            self.recovery.remember(&self.learner, self.adam_steps);
            return Ok(());
        }
        self.adam_steps = self.recovery.back_off(&mut self.learner);
        if self.recovery.is_exhausted() {
            return Err(self.diverged());
        }
        let (update, rate) = (self.updates, self.peak_rate());
        let warning = format!(
            "training diverged at update {update}, and went back to go on at learning rate {rate:.2e}"
        );
        self.warn(warning, context);
        Ok(())
    }
}
