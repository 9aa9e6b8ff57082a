//! A dense model as the training loop sees it: its batches, its update, its learning curve and the best model on it.

use super::batches::Batches;
use super::coordinates::Coordinates;
use super::held_out::HeldOut;
use super::monitor::Monitor;
use super::plan::{PLANNED_SPEED, Plan};
use super::symmetry::{symmetries, turns_choice};
use super::target::Target;
use super::update::Updater;
use super::{shares, smoothing};
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Choice, Context, Error, Event, Result, Settings};
use crate::data::Rows;
use crate::energy::Network;
use crate::fitted::dense::{Frame, Measurement, Model, Training, check_width};
use crate::infer::conditional::Joint;
use crate::infer::samplers::Moves;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix};
use crate::train::learner::{Learner, Position, SMALL_UPDATE};
use crate::train::weights::effective_size;

const MEASUREMENTS: f64 = 12.0;
/// The share of the training's work that measurements may add.
const MONITOR_SHARE: f64 = 0.04;
/// Multiply-adds that checking an earlier model's lead may always take, for each of the two.
const LEAST_VERIFICATION: f64 = 3e10;
/// Tiles of chains that a model keeps, to start sampling and annealing from.
const KEPT_TILES: usize = 2;

/// Rows to train on, and how much each counts if they differ.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub rows: &'a dyn Rows,
    pub weights: Option<&'a [f64]>,
}

impl Data<'_> {
    /// How many rows of equal weight these are worth.
    pub fn effective_rows(&self) -> usize {
        self.weights.map_or(self.rows.len(), |weights| effective_size(weights).round() as usize)
    }
}

/// A network with its chains.
#[derive(Clone)]
pub struct Snapshot {
    pub network: Network,
    pub samples: Vec<Matrix>,
    pub update: u64,
}

impl Snapshot {
    fn new(updater: &Updater, update: u64) -> Self {
        Self { network: updater.result(), samples: updater.samples().take(KEPT_TILES).collect(), update }
    }
}

/// The snapshot whose held-out likelihood, less its error, is the highest.
struct Best {
    assured: f64,
    snapshot: Snapshot,
}

impl CheckpointState for Best {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        let Snapshot { network, samples, update } = &mut self.snapshot;
        self.assured.transfer(codec);
        network.transfer(codec);
        samples.transfer(codec);
        update.transfer(codec);
        if codec.is_restoring() {
            network.covariance.iter_mut().for_each(|layer| layer.index_pooling());
        }
    }
}

pub struct DenseLearner {
    pub frame: Frame,
    pub plan: Plan,
    pub split: HeldOut,
    pub monitor: Option<Monitor>,
    pub record: Training,
    /// The updates that the budget is expected to pay for.
    pub expected_updates: u64,
    moves: Moves,
    symmetries: Vec<Matrix>,
    update_cost: f64,
    updater: Updater,
    /// Made from the rows of the latest call.
    batches: Batches,
    best: Option<Best>,
}

impl CheckpointState for DenseLearner {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.monitor.transfer(codec);
        self.updater.transfer(codec);
        self.batches.transfer(codec);
        codec.json(&mut self.record);
        codec.optional(&mut self.best, || Best { assured: 0.0, snapshot: Snapshot::new(&self.updater, 0) });
    }
}

impl DenseLearner {
    /// With no rows held out.
    pub fn new(frame: Frame, mut network: Network, mut plan: Plan, settings: &Settings) -> Result<Self> {
        network.cover_whitened_data();
        let (target, target_choice) = Target::new(&frame, settings, plan.profile.rows)?;
        // The term counts each row again, and so needs more of the prior against it.
        plan.recipe.prior *= 1.0 + target.as_ref().map_or(0.0, |target| target.weight);
        plan.target = target;
        let mut choices = Vec::from_iter(plan.choices.iter().cloned().chain(target_choice));
        let (moves, sampler_choice) = plan.moves(&network, settings);
        let update_cost = Updater::update_cost(&network, &plan, moves);
        let budget = plan.budget(settings, update_cost);
        choices.extend(sampler_choice.into_iter().chain(budget.choice));
        let mut found = Vec::new();
        // A part is dealt rows that the whole data's symmetries have turned already.
        if plan.recipe.scale_mixture && !plan.profile.is_part {
            found.extend(symmetries(&frame.layout, &frame.preprocessor).into_iter().map(|found| found.1));
            choices.push(turns_choice(found.len()));
        }
        let (resolved, profile) = (plan.resolve(settings, moves.sampler, budget.updates), plan.profile);
        let (coordinates, seed) = (
            Coordinates::new(&network, frame.preprocessor.coding.shares(), &plan.recipe),
            derive_seed(settings.seed, 2),
        );
        Ok(Self {
            record: Training { choices, ..Training::new(resolved, profile.rows, profile.contrast_spread) },
            updater: Updater::new(network, coordinates, &plan, moves, &frame.preprocessor, seed),
            expected_updates: budget.expected_updates,
            symmetries: found,
            split: HeldOut::default(),
            monitor: None,
            batches: Batches::default(),
            best: None,
            frame,
            plan,
            moves,
            update_cost,
        })
    }

    /// Measure the model after `update` updates, unless nothing is held out or its energies overflow. The effort is
    /// that which suits a training of `planned` updates.
    fn measure_at(&mut self, update: u64, planned: u64, context: &Context) -> Result<Option<Measurement>> {
        if let Some(&known) = self.record.history.last().filter(|point| point.update == update) {
            return Ok(Some(known));
        }
        let Some(monitor) = &mut self.monitor else { return Ok(None) };
        let now = Snapshot::new(&self.updater, update);
        let budget = MONITOR_SHARE * (self.update_cost * planned as f64) / MEASUREMENTS;
        let seed = derive_seed(self.record.settings.seed, 100 + update);
        let point = match monitor.measure(&now.network, &now.samples, update, budget, seed, context) {
            Ok(point) if (point.held_out_log_likelihood + point.train_log_likelihood).is_finite() => point,
            Ok(_) | Err(Error::InvalidModel(_)) => return Ok(None),
            Err(other) => return Err(other),
        };
        let assured = point.assured();
        if self.record.settings.early_stopping && self.best.as_ref().is_none_or(|best| assured > best.assured)
        {
            self.best = Some(Best { assured, snapshot: now });
        }
        self.record.history.push(point);
        context.tell(Event::HeldOut { update, log_likelihood: point.held_out_log_likelihood });
        Ok(Some(point))
    }

    /// The last snapshot, or an earlier one that was clearly better on the held-out rows, which is a choice.
    pub fn choose(
        &mut self,
        updates: u64,
        planned: u64,
        context: &Context,
    ) -> Result<(Snapshot, Option<Choice>)> {
        let (rough, last) =
            (self.measure_at(updates, planned, context)?, Snapshot::new(&self.updater, updates));
        let (Some(monitor), Some(best)) = (&self.monitor, &self.best) else { return Ok((last, None)) };
        let chance = monitor.chance_gain(self.frame.preprocessor.visibles());
        if best.assured <= rough.map_or(f64::MIN, |point| point.held_out_log_likelihood) + chance {
            return Ok((last, None));
        }
        // A short run that misses a mode flatters a model by any amount, and the highest of many figures is likely such a one.
        let least =
            self.record.settings.max_time.map_or(f64::MAX, |seconds| MONITOR_SHARE * seconds * PLANNED_SPEED);
        let (budget, seed) = (
            (MONITOR_SHARE * self.update_cost * planned as f64).max(LEAST_VERIFICATION.min(least)),
            self.record.settings.seed,
        );
        let verified = |snapshot| {
            let point = monitor.verify(snapshot, budget, seed, context)?;
            Ok::<_, Error>(point.map_or(f64::MIN, |point| point.held_out_log_likelihood))
        };
        if verified(&best.snapshot)? < verified(&last)? {
            return Ok((last, None));
        }
        let reason = format!("on the held-out rows it led the last by over {chance:.2} nats, beyond chance");
        let choice = Choice::new("model kept", format!("that of update {}", best.snapshot.update), reason);
        Ok((best.snapshot.clone(), Some(choice)))
    }

    /// Give each far group its share, if the recipe asks for that. The effort suits `planned` updates.
    pub fn settle(&self, kept: &mut Snapshot, planned: u64, context: &Context) -> Result<()> {
        if !self.plan.recipe.settles_shares {
            return Ok(());
        }
        shares::settle(
            kept,
            self.moves,
            planned as usize,
            derive_seed(self.record.settings.seed, 99),
            context,
        )
    }

    /// `None` if the parameters are out of range.
    pub fn export(&self, snapshot: &Snapshot, updates: u64, warnings: &[String]) -> Option<Model> {
        let training = Training {
            updates,
            kept_update: snapshot.update,
            warnings: warnings.to_vec(),
            ..self.record.clone()
        };
        Model::from_training(&self.frame, &snapshot.network, &snapshot.samples, training).ok()
    }
}

impl Learner for DenseLearner {
    type Data<'a> = Data<'a>;
    type Coordinates = Coordinates;
    type Model = Model;

    fn load(&mut self, data: Data<'_>, updates: u64, count: u64) -> Result<()> {
        check_width(data.rows, self.frame.preprocessor.width())?;
        self.batches.load(
            data,
            Joint { preprocessor: &self.frame.preprocessor, network: &self.updater.network },
            self.split,
            (count as usize).saturating_mul(self.plan.sizes.batch),
            self.plan.recipe.smoothing,
            derive_seed(self.record.settings.seed, !updates),
        )
    }

    fn update_cost(&self) -> f64 {
        self.update_cost
    }

    fn team_size(&self, count: u64) -> usize {
        let (sizes, cost) = (&self.plan.sizes, self.update_cost);
        let is_worth_it = cost > SMALL_UPDATE && cost * count as f64 > 20.0 * SMALL_UPDATE;
        if is_worth_it {
            (sizes.batch + sizes.chains).div_ceil(LANES).max((cost / SMALL_UPDATE) as usize)
        } else {
            1
        }
    }

    fn update(&mut self, Data { rows, .. }: Data<'_>, _: u64, adam_step: u64, rate: f32) -> Result<()> {
        self.batches.follow(
            rows,
            Joint { preprocessor: &self.frame.preprocessor, network: &self.updater.network },
            self.plan.sizes.batch,
        )?;
        self.updater.update(
            &self.batches.reader(rows, &self.frame.preprocessor),
            &self.symmetries,
            adam_step,
            rate,
        )
    }

    fn has_diverged(&mut self) -> bool {
        self.updater.has_diverged()
    }

    fn coordinates(&self) -> Coordinates {
        self.updater.coordinates.clone()
    }

    fn restart(&mut self, coordinates: Coordinates, attempt: u32) {
        let (network, seed) =
            (self.updater.network.clone(), derive_seed(self.record.settings.seed, 2 + u64::from(attempt)));
        self.updater =
            Updater::new(network, coordinates, &self.plan, self.moves, &self.frame.preprocessor, seed);
    }

    /// Measurements crowd toward the start, where the curve bends.
    fn wants_measurement(&self, progress: f64) -> bool {
        self.monitor.is_some()
            && progress < 1.0
            && progress.sqrt() * MEASUREMENTS >= (self.record.history.len() + 1) as f64
    }

    /// Only a wide table's updates are dear enough to cut short.
    fn has_peaked(&self) -> bool {
        let (Some(monitor), Some(best), history) = (&self.monitor, &self.best, &self.record.history) else {
            return false;
        };
        let dim = self.frame.preprocessor.visibles();
        let [peak, .., second, third, last] =
            &history[history.partition_point(|point| point.update < best.snapshot.update)..]
        else {
            return false;
        };
        let has_fallen = |point: &Measurement| {
            point.held_out_log_likelihood + point.error < best.assured - monitor.chance_gain(dim)
        };
        dim > smoothing::WIDEST
            && !self.plan.recipe.scale_mixture
            && second.held_out_log_likelihood < peak.held_out_log_likelihood
            && has_fallen(third)
            && has_fallen(last)
            && last.train_log_likelihood - last.held_out_log_likelihood
                > peak.train_log_likelihood - peak.held_out_log_likelihood + monitor.chance_gain(dim)
    }

    fn measure(&mut self, _: Data<'_>, position: Position, context: &Context) -> Result<()> {
        self.measure_at(position.updates, self.expected_updates, context).map(drop)
    }

    fn model(&self, updates: u64, warnings: &[String]) -> Option<Model> {
        self.export(&Snapshot::new(&self.updater, updates), updates, warnings)
    }
}
