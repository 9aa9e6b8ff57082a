//! A fit in progress: what it holds, and how it starts.

mod finish;
mod measuring;
mod recovery;
mod updates;

use std::time::Instant;

use self::measuring::Best;
use self::recovery::Recovery;
use super::coordinates::Coordinates;
use super::feed::Supply;
use super::held_out::HeldOut;
use super::learner::Learner;
use super::monitor::Monitor;
use super::plan::{Plan, Profile};
use super::setup::Setup;
use super::start;
use super::symmetry::symmetries;
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Context, Error, Result, Settings};
use crate::data::{Layout, Rows};
use crate::energy::Network;
use crate::fitted::dense::{Frame, Model, Training};
use crate::infer::samplers::Moves;
use crate::kernels::Matrix;
use crate::kernels::random::{derive_seed, scalar_random};
use crate::train::schedule::Schedule;

/// A fit in progress, for data that come in blocks or for watching a model learn. [`fit`](crate::fit) does it
/// all at once.
///
/// ```
/// use realbm::{Context, Kind, Settings, Trainer, data::Dense};
///
/// let values: Vec<f64> = (0..600).map(|index| f64::from(index * index % 101).sqrt()).collect();
/// let (rows, context) = (Dense::new(&values, 3)?, Context::new());
/// let mut settings = Settings::new(Kind::Grbm);
/// (settings.n_components, settings.n_updates) = (Some(4), Some(100));
///
/// let mut trainer = Trainer::new(&rows, None, &settings, &context)?;
/// trainer.run(&rows, 0.5, &context)?;
/// assert_eq!(trainer.model()?.training().map(|half| half.updates), Some(50));
/// trainer.run(&rows, 1.0, &context)?;
/// let model = trainer.finish(&context)?;
/// # Ok::<(), realbm::Error>(())
/// ```
pub struct Trainer {
    frame: Frame,
    split: HeldOut,
    plan: Plan,
    moves: Moves,
    symmetries: Vec<Matrix>,
    update_cost: f64,
    monitor: Option<Monitor>,
    schedule: Schedule,
    learner: Learner,
    /// Made from the rows of the latest call.
    supply: Supply,
    record: Training,
    recovery: Recovery,
    best: Option<Best>,
    /// It stays set if the measurement is interrupted, so that a resumed fit makes it.
    is_measurement_due: bool,
}

impl CheckpointState for Trainer {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.monitor.transfer(codec);
        self.schedule.transfer(codec);
        self.learner.transfer(codec);
        self.supply.transfer(codec);
        codec.json(&mut self.record);
        self.recovery.transfer(codec);
        codec.optional(&mut self.best, || Best::blank(&self.learner));
        self.is_measurement_due.transfer(codec);
    }
}

impl Trainer {
    /// Fix the preprocessing, the held-out rows and the sizes from `rows`.
    pub fn new(
        rows: &dyn Rows,
        valid: Option<&dyn Rows>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        let began = Instant::now();
        settings.validate_for_rows()?;
        context.install(|| {
            let Setup { frame, split, profile, monitor, sample, warnings } =
                Setup::new(rows, valid, settings, context)?;
            // Parts of the set-up end early when they are interrupted, and say nothing.
            context.check()?;
            let plan = Plan::new(settings, profile);
            plan.check_memory(profile.dim)?;
            let network = start::network(settings.kind, &plan, &sample, &mut scalar_random(settings.seed, 1));
            let mut trainer =
                Self { split, monitor, ..Self::assemble(frame, network, plan, settings, profile, began) };
            warnings.into_iter().for_each(|warning| trainer.warn(warning, context));
            Ok(trainer)
        })
    }

    /// Go on from a fitted model with [`step`](Self::step). Its kind, form and sizes override the settings'.
    pub fn from_model(model: &Model, settings: &Settings) -> Result<Self> {
        settings.validate_for_rows()?;
        let (frame, network, settings) = model.for_more_training(settings)?;
        let (rows, contrast_spread) =
            model.training().map_or((0, 0.0), |past| (past.rows, past.contrast_spread));
        let patches = matches!(model.layout(), Layout::Patches { .. });
        let profile = Profile { rows, dim: network.dim(), patches, contrast_spread };
        let plan = Plan::new(&settings, profile);
        plan.check_memory(profile.dim)?;
        let mut trainer = Self::assemble(frame, network, plan, &settings, profile, Instant::now());
        if let Some(past) = model.training() {
            trainer.record = Training {
                held_out_log_likelihood: None,
                held_out_gaussian_log_likelihood: None,
                ..past.clone()
            };
            // A budget in seconds may have ended the fit short of its updates.
            let planned = past.settings.n_updates.filter(|_| past.settings.max_time.is_none());
            (trainer.schedule.seconds, trainer.schedule.updates) =
                (None, planned.or(Some(past.updates.max(1))));
        }
        Ok(trainer)
    }

    fn assemble(
        frame: Frame,
        mut network: Network,
        plan: Plan,
        settings: &Settings,
        profile: Profile,
        began: Instant,
    ) -> Self {
        network.cover_whitened_data();
        let moves = plan.moves(&network, settings);
        let update_cost = Learner::update_cost(&network, &plan, moves);
        let schedule = plan.schedule(settings, update_cost, began.elapsed());
        let coordinates = Coordinates::new(&network, &plan.recipe);
        let seed = derive_seed(settings.seed, 2);
        Self {
            record: Training::new(
                plan.resolve(settings, moves.sampler, schedule.updates),
                profile.rows,
                profile.contrast_spread,
            ),
            recovery: Recovery::new(&coordinates),
            learner: Learner::new(network, coordinates, &plan, moves, &frame.preprocessor, seed),
            symmetries: match plan.seeks_symmetries() {
                true => symmetries(&frame.layout, &frame.preprocessor),
                false => Vec::new(),
            },
            split: HeldOut::default(),
            monitor: None,
            supply: Supply::default(),
            best: None,
            is_measurement_due: false,
            frame,
            plan,
            moves,
            schedule,
            update_cost,
        }
    }

    /// The share of the budget that is spent, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.schedule.spent(self.record.updates).min(1.0)
    }

    /// Updates so far.
    pub fn updates(&self) -> u64 {
        self.record.updates
    }

    pub(super) fn batch_size(&self) -> usize {
        self.plan.sizes.batch
    }

    fn warn(&mut self, warning: impl Into<crate::base::Message>, context: &Context) {
        let warning = warning.into();
        self.record.warnings.push(warning.to_string());
        context.warn(warning);
    }

    fn diverged(&self) -> Error {
        Error::Diverged { learning_rate: self.plan.rate }
    }
}
