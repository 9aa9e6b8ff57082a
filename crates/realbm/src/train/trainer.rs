//! The training loop: the budget, checkpoints, backing off from divergence, and the finished model.

use std::time::Instant;

use super::coordinates::Coordinates;
use super::feed::Feed;
use super::held_out::HeldOut;
use super::learner::Learner;
use super::monitor::Monitor;
use super::plan::{Plan, Profile};
use super::schedule::{LOG_Z_SHARE, Schedule};
use super::setup::Setup;
use super::start;
use super::symmetry::symmetries;
use crate::data::{Dense, Rows};
use crate::kernels::random::{derive_seed, scalar_random};
use crate::kernels::team::with_team;
use crate::kernels::{LANES, Matrix};
use crate::model::{Checkpoint, Frame, Training, check_width};
use crate::models::Network;
use crate::normalizer::DEFAULT_BUDGET;
use crate::samplers::Moves;
use crate::tasks::Calibration;
use crate::{Context, Error, Event, Method, Model, Result, Sampler, Settings};

const CHECKPOINTS: f64 = 12.0;
/// The share of the training's work that checkpoints may add.
const MONITOR_SHARE: f64 = 0.04;
/// The most that the final log Z may add to the training's work, as a share of it.
const LOG_Z_WORK: f64 = 1.5;
const UPDATES_A_HEALTH_CHECK: u64 = 64;
/// Multiply-adds an update, below which a second thread costs more than it saves.
const SMALL_UPDATE: f64 = 3e6;
const BACK_OFF: f64 = 0.3;
const MOST_BACK_OFFS: u32 = 8;
/// Tiles of chains that a model keeps, to start sampling and annealing from.
const KEPT_TILES: usize = 2;

/// Fit a model to `rows`. With `valid`, those rows are monitored and none are held out.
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
    let mut trainer = Trainer::new(rows, valid, settings, context)?;
    trainer.run(rows, 1.0, context)?;
    let mut model = trainer.finish(context)?;
    if valid.is_none() {
        super::folds::strengthen(&mut model, rows, settings, context)?;
    }
    Ok(model)
}

/// A network with its chains.
#[derive(Clone)]
struct Snapshot {
    network: Network,
    samples: Vec<Matrix>,
    update: u64,
}

/// A fit in progress, for data that come in blocks or for watching a model learn. [`fit`] does it all at once.
pub struct Trainer {
    frame: Frame,
    split: HeldOut,
    monitor: Option<Monitor>,
    plan: Plan,
    moves: Moves,
    symmetries: Vec<Matrix>,
    schedule: Schedule,
    learner: Learner,
    update_cost: f64,
    record: Training,
    /// The last two states that were seen to be sound, older first: trouble starts before it shows.
    sound: [(Coordinates, u64); 2],
    back_offs: u32,
    /// The checkpoint with the highest likelihood less its error, and that figure.
    best: Option<(f64, Snapshot)>,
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
        settings.validate()?;
        context.install(|| {
            let Setup { frame, split, profile, monitor, sample, warnings } =
                Setup::new(rows, valid, settings, context)?;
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
        settings.validate()?;
        let (frame, network, settings) = model.for_more_training(settings)?;
        let (rows, contrast_spread) =
            model.training().map_or((0, 0.0), |past| (past.rows, past.contrast_spread));
        let profile = Profile { rows, dim: network.dim(), contrast_spread };
        let mut trainer =
            Self::assemble(frame, network, Plan::new(&settings, profile), &settings, profile, Instant::now());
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
        let mut moves = Moves::new(&network, plan.sampler, plan.recipe.leapfrogs, plan.recipe.contrasts);
        if settings.method == Method::Cd && settings.sampler == Sampler::Auto {
            // The lower rungs would persist, and CD's chains must not.
            moves = moves.untempered(&network);
        }
        let update_cost = Learner::update_cost(&network, &plan, moves);
        let expected_updates = settings.n_updates.unwrap_or_else(|| plan.updates(update_cost));
        // A table's budget in seconds is cut short where more updates would only overfit.
        let enough =
            (settings.early_stopping && !plan.recipe.scale_mixture).then_some(*plan.update_range.end());
        let updates = if settings.n_updates.is_some() || settings.max_time.is_none() {
            Some(expected_updates)
        } else {
            enough
        };
        let share = if settings.estimate_log_z { 1.0 - LOG_Z_SHARE } else { 0.98 };
        let seconds =
            settings.max_time.map(|seconds| (seconds * share - began.elapsed().as_secs_f64()).max(1e-3));
        let coordinates = Coordinates::new(&network, &plan.recipe);
        Self {
            schedule: Schedule {
                start: Instant::now(),
                seconds,
                updates,
                expected_updates,
                early_fall: plan.recipe.scale_mixture,
            },
            record: Training::new(
                plan.resolve(settings, moves.sampler, updates),
                profile.rows,
                profile.contrast_spread,
            ),
            sound: [(coordinates.clone(), 0), (coordinates.clone(), 0)],
            learner: Learner::new(
                network,
                coordinates,
                &plan,
                moves,
                &frame.preprocessor,
                derive_seed(settings.seed, 2),
            ),
            symmetries: if plan.recipe.scale_mixture {
                symmetries(&frame.layout, &frame.preprocessor)
            } else {
                Vec::new()
            },
            split: HeldOut::default(),
            monitor: None,
            back_offs: 0,
            best: None,
            frame,
            plan,
            moves,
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

    /// Train on `rows` until the share `until` of the budget is spent. Rows that are held out are passed over.
    pub fn run(&mut self, rows: &dyn Rows, until: f64, context: &Context) -> Result<()> {
        self.train(rows, u64::MAX, context, |trainer| trainer.progress() < until.min(1.0))
    }

    /// Make `updates` updates on `rows`. Past the budget, they are made at a low, steady rate.
    pub fn step(&mut self, rows: &dyn Rows, updates: u64, context: &Context) -> Result<()> {
        let end = self.record.updates.saturating_add(updates);
        self.train(rows, updates, context, |trainer| trainer.record.updates < end)
    }

    fn train(
        &mut self,
        rows: &dyn Rows,
        most_updates: u64,
        context: &Context,
        more: impl Fn(&Self) -> bool + Sync,
    ) -> Result<()> {
        check_width(rows, self.frame.preprocessor.width())?;
        let preprocessor = self.frame.preprocessor.clone();
        let threads = |available: usize| {
            let (sizes, worth_it) = (
                &self.plan.sizes,
                self.update_cost > SMALL_UPDATE
                    && self.update_cost * most_updates as f64 > 20.0 * SMALL_UPDATE,
            );
            if worth_it { available.min((sizes.batch + sizes.chains).div_ceil(LANES)) } else { 1 }
        };
        let threads = context.install(|| Ok(threads(rayon::current_num_threads())))?;
        context.install(|| {
            with_team(threads, || {
                let mut feed = Feed::new(
                    rows,
                    (&preprocessor, &self.learner.network),
                    self.split,
                    (most_updates as usize).saturating_mul(self.plan.sizes.batch),
                    self.plan.recipe.smoothing,
                    derive_seed(self.record.settings.seed, !self.record.updates),
                )?;
                while more(self) {
                    context.check()?;
                    let rate = self.plan.rate
                        * BACK_OFF.powi(self.back_offs as i32)
                        * self.schedule.rate(self.record.updates, self.learner.adam_steps);
                    feed.follow(&self.learner.network, self.plan.sizes.batch)?;
                    self.learner.update(&feed, &self.symmetries, rate as f32)?;
                    self.record.updates += 1;
                    let progress = self.progress();
                    // Checkpoints crowd toward the start, where the curve bends.
                    let due = self.monitor.is_some()
                        && progress < 1.0
                        && progress.sqrt() * CHECKPOINTS >= (self.record.history.len() + 1) as f64;
                    if due || self.record.updates.is_multiple_of(UPDATES_A_HEALTH_CHECK) {
                        self.check_health(context)?;
                    }
                    if due {
                        self.checkpoint(context)?;
                    }
                    if self.update_cost > 1e7 || self.record.updates.is_multiple_of(16) {
                        context.progress("training", progress);
                    }
                }
                if self.learner.has_diverged() { self.check_health(context) } else { Ok(()) }
            })
        })
    }

    fn warn(&mut self, warning: String, context: &Context) {
        context.warn(&warning);
        self.record.warnings.push(warning);
    }

    fn diverged(&self) -> Error {
        Error::Diverged { learning_rate: self.plan.rate }
    }

    /// Remember a sound state, or go back to one and lower the rate.
    fn check_health(&mut self, context: &Context) -> Result<()> {
        if !self.learner.has_diverged() {
            self.sound.swap(0, 1);
            self.sound[1].0.copy_from(&mut self.learner.coordinates);
            self.sound[1].1 = self.learner.adam_steps;
            return Ok(());
        }
        self.back_offs += 1;
        self.sound[1] = self.sound[0].clone();
        let (coordinates, adam_steps) = self.sound[0].clone();
        let seed = derive_seed(self.record.settings.seed, 2 + u64::from(self.back_offs));
        self.learner = Learner::new(
            self.learner.network.clone(),
            coordinates,
            &self.plan,
            self.moves,
            &self.frame.preprocessor,
            seed,
        );
        self.learner.adam_steps = adam_steps;
        if self.back_offs > MOST_BACK_OFFS {
            return Err(self.diverged());
        }
        let (update, rate) = (self.record.updates, self.plan.rate * BACK_OFF.powi(self.back_offs as i32));
        self.warn(
            format!(
                "training diverged at update {update}, and went back to go on at learning rate {rate:.2e}"
            ),
            context,
        );
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        let samples = self.learner.samples().take(KEPT_TILES).cloned().collect();
        Snapshot { network: self.learner.result(), samples, update: self.record.updates }
    }

    fn work(&self) -> f64 {
        self.update_cost * self.schedule.expected_updates as f64
    }

    /// Measure the model as it stands, unless nothing is held out or its energies overflow.
    fn checkpoint(&mut self, context: &Context) -> Result<Option<Checkpoint>> {
        let (now, budget) = (self.snapshot(), MONITOR_SHARE * self.work() / CHECKPOINTS);
        let Some(monitor) = &mut self.monitor else { return Ok(None) };
        let seed = derive_seed(self.record.settings.seed, 100 + now.update);
        let point = match monitor.measure(&now.network, &now.samples, now.update, budget, seed, context) {
            Ok(point) if (point.held_out_log_likelihood + point.train_log_likelihood).is_finite() => point,
            Ok(_) | Err(Error::InvalidModel(_)) => return Ok(None),
            Err(other) => return Err(other),
        };
        let assured = point.held_out_log_likelihood - point.error;
        if self.record.settings.early_stopping && self.best.as_ref().is_none_or(|best| assured > best.0) {
            self.best = Some((assured, now));
        }
        self.record.history.push(point);
        context.tell(Event::HeldOut { update: point.update, log_likelihood: point.held_out_log_likelihood });
        Ok(Some(point))
    }

    fn export(&self, snapshot: &Snapshot) -> Result<Model> {
        let training = Training { kept_update: snapshot.update, ..self.record.clone() };
        Model::from_training(&self.frame, &snapshot.network, &snapshot.samples, training)
            .map_err(|_| self.diverged())
    }

    /// The model as it stands. Its log Z is estimated on first need.
    pub fn model(&self) -> Result<Model> {
        self.export(&self.snapshot())
    }

    /// The last model, or an earlier one that was clearly better on the held-out rows.
    pub fn finish(mut self, context: &Context) -> Result<Model> {
        context.install(|| {
            let finishing = Instant::now();
            let last = self.checkpoint(context)?.map_or(f64::MIN, |point| point.held_out_log_likelihood);
            let to_beat = last + self.monitor.as_ref().map_or(0.0, |monitor| monitor.chance_gain(self.learner.network.dim()));
            let kept = self.best.take().filter(|best| best.0 > to_beat).map_or_else(|| self.snapshot(), |best| best.1);
            let mut model = self.export(&kept)?;
            if let Some(monitor) = &self.monitor {
                model.calibration = Calibration::new(&model, &Dense::new(&monitor.unseen, model.width())?, self.record.settings.max_time, context)?;
            }
            let mut point = self.record.history.iter().rfind(|point| point.update == kept.update).copied();
            let mut warnings = Vec::new();
            if self.record.settings.estimate_log_z {
                let log_z = model.estimate_log_z(self.log_z_budget(finishing), context)?;
                warnings.extend(log_z.warning());
                let in_training_space = log_z.shifted(model.log_z_shift_from(&self.frame));
                point = self.monitor.as_ref().map(|monitor| monitor.checkpoint(&kept.network, kept.update, in_training_space));
            }
            let figures = point.zip(self.monitor.as_ref()).map(|(point, monitor)| (point, monitor.held_out_gaussian));
            if figures.is_some_and(|(point, gaussian)| point.held_out_log_likelihood < gaussian - 1.0 - 0.1 * model.dim() as f64) {
                warnings.push(format!(
                    "the model is well below a plain Gaussian on the held-out rows: train for longer, or at a learning rate below {}",
                    self.plan.rate
                ));
            }
            warnings.iter().for_each(|warning| context.warn(warning));
            model.conclude_training(figures, warnings);
            Ok(model)
        })
    }

    /// Multiply-adds for the final log Z: what is left of a budget in seconds, at the speed that training ran.
    fn log_z_budget(&self, finishing: Instant) -> f64 {
        let done = self.update_cost * self.record.updates as f64;
        let by_work = (LOG_Z_WORK * done).max(0.1 * DEFAULT_BUDGET);
        match (self.schedule.seconds, self.record.settings.max_time) {
            (Some(seconds), Some(total)) => {
                let speed = done / (finishing - self.schedule.start).as_secs_f64().max(1e-3);
                let left = seconds + LOG_Z_SHARE * total - self.schedule.start.elapsed().as_secs_f64();
                if self.record.settings.n_updates == Some(self.record.updates) && left > 0.5 * total {
                    by_work
                } else {
                    0.85 * left.max(0.0) * speed
                }
            }
            _ => by_work,
        }
    }
}
