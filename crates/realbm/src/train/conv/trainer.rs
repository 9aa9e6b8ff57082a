//! The loop. Every random choice follows from the seed and the update's number, so the coordinates, the chains
//! and the record are its whole state.

use rand::RngExt;

use super::coordinates::Coordinates;
use super::crops::Crops;
use super::plan::Plan;
use super::statistics::{Statistics, free_energy_per_value};
use crate::base::Clock;
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Border, Context, Error, Method, Result};
use crate::data::picture::Picture;
use crate::energy::conv::definition::Definition;
use crate::energy::conv::geometry::Geometry;
use crate::energy::conv::network::Network;
use crate::fitted::conv::{ConvModel, Measurement, Training, Whitening};
use crate::infer::conv::gibbs::noise;
use crate::kernels::parallel;
use crate::kernels::random::{derive_seed, scalar_random};
use crate::train::checkpoints::Checkpoints;
use crate::train::schedule::Schedule;

const MEASUREMENTS: f64 = 20.0;
const MONITORED_CROPS: usize = 8;

pub struct Trainer {
    plan: Plan,
    schedule: Schedule,
    whitening: Whitening,
    record: Training,
    coordinates: Coordinates,
    /// Empty until the first update.
    chains: Vec<Picture>,
    /// Adam's steps, which are fewer than the updates when a fitted model was taken up again.
    steps: u64,
}

impl CheckpointState for Trainer {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.schedule.transfer(codec);
        codec.json(&mut self.record);
        self.coordinates.transfer(codec);
        self.steps.transfer(codec);
        let Geometry { kernel, channels, .. } = self.plan.geometry;
        for Picture { size, values } in &mut self.chains {
            size.transfer(codec);
            codec.list(values);
            let length = size[0].saturating_mul(size[1]).saturating_mul(channels);
            codec.require(size[0].min(size[1]) >= kernel && length == values.len());
        }
    }
}

impl Trainer {
    pub fn new(plan: Plan, whitening: Whitening, record: Training, seconds: Option<f64>) -> Self {
        let (updates, expected_updates) = (plan.updates, plan.updates.unwrap_or(1000));
        let schedule =
            Schedule { clock: Clock::start(), seconds, updates, expected_updates, early_fall: false };
        let (coordinates, chains) = (Coordinates::start(&plan), vec![Picture::default(); plan.chains]);
        Self { plan, schedule, whitening, record, coordinates, chains, steps: 0 }
    }

    /// Go on from a fitted model, at the steady rate that follows a budget.
    pub fn going_on(model: &Definition, plan: Plan, whitening: Whitening, record: Training) -> Result<Self> {
        let coordinates = Coordinates::of(model, &plan)?;
        let plan = Plan { updates: Some(record.updates.max(1)), ..plan };
        Ok(Self { coordinates, ..Self::new(plan, whitening, record, None) })
    }

    pub fn geometry(&self) -> Geometry {
        self.plan.geometry
    }

    pub fn whitening(&self) -> &Whitening {
        &self.whitening
    }

    /// Spend the budget, from wherever `checkpoints` left off. The trainer must be new.
    pub fn run(
        &mut self,
        data: &Crops,
        valid: Option<&Crops>,
        checkpoints: &mut Checkpoints<'_>,
        context: &Context,
    ) -> Result<()> {
        checkpoints.restore(self)?;
        let mut spent = self.schedule.spent(self.record.updates);
        while spent < 1.0 && context.check().is_ok() {
            self.update(data)?;
            let before = std::mem::replace(&mut spent, self.schedule.spent(self.record.updates));
            if (spent * MEASUREMENTS).floor() > (before * MEASUREMENTS).floor() {
                self.record.history.push(self.measure(data, valid));
            }
            checkpoints.tick(self);
            context.progress("training", spent);
        }
        if self.record.updates > 0 {
            checkpoints.note(self);
        }
        context.check()
    }

    /// The model as it stands, if the fit was cut short after an update.
    pub fn salvage(mut self, context: &Context) -> Result<ConvModel> {
        let updates = self.record.updates;
        let calm = context.after_the_cut().filter(|_| updates > 0).ok_or(Error::Interrupted)?;
        let percent = (100.0 * self.schedule.spent(updates).min(1.0)).floor();
        let warning = format!("the fit was interrupted after {updates} updates, {percent}% of its budget");
        calm.warn(warning.as_str());
        self.record.warnings.push(warning);
        self.model()
    }

    /// Make more updates, which so many new images have earned.
    pub fn step(&mut self, data: &Crops, images: usize, updates: usize, context: &Context) -> Result<()> {
        self.record.images += images;
        (0..updates).try_for_each(|done| {
            context.progress("learning the chunk", done as f64 / updates as f64);
            context.check().and_then(|()| self.update(data))
        })
    }

    /// Values of the data that an update reads.
    pub fn values_per_update(&self, data: &Crops) -> usize {
        self.plan.batch * data.draw(self.plan.crop, &mut scalar_random(0, 0)).values.len()
    }

    /// About how many multiply-adds the updates so far took.
    pub fn work(&self, data: &Crops) -> f64 {
        let size = data.draw(self.plan.crop, &mut scalar_random(0, 0)).size;
        let passes = 2 * (self.plan.batch + self.plan.chains * (1 + self.plan.sweeps));
        self.record.updates as f64 * passes as f64 * self.network().pass_cost(size)
    }

    pub fn model(&self) -> Result<ConvModel> {
        let Geometry { stride, border, .. } = self.plan.geometry;
        let definition = Definition::from_params(&self.coordinates.definition().params(), stride, border);
        let trained = Some((self.whitening.clone(), self.record.clone()));
        Ok(ConvModel::new(definition.map_err(|_| self.diverged())?, trained))
    }

    fn network(&self) -> Network {
        Network::new(&self.coordinates.definition())
    }

    fn diverged(&self) -> Error {
        Error::setting(
            "learning_rate",
            format!("{} made training diverge: choose a lower one", self.plan.rate),
        )
    }

    fn update(&mut self, data: &Crops) -> Result<()> {
        let (plan, update, network) = (&self.plan, self.record.updates, self.network());
        let mut random = scalar_random(derive_seed(plan.seed, 2), update);
        let crops: Vec<Picture> = (0..plan.batch).map(|_| data.draw(plan.crop, &mut random)).collect();

        let (mut moving, mut weights) = (Vec::new(), Vec::new());
        for (index, chain) in self.chains.iter_mut().enumerate() {
            let age = if plan.method == Method::Cd { 0 } else { plan.age(index, update) };
            if plan.method == Method::Cd {
                *chain = crops[index % crops.len()].clone();
            } else if age == 0 || chain.values.is_empty() {
                *chain = noise(plan.chain_size(data, &mut random), plan.geometry.channels, random.random());
            }
            moving.push((chain, random.random::<u64>()));
            // A chain that has just left the noise says little about the model.
            weights.push((age + 1) as f32);
        }

        let border = if plan.method == Method::Cd { Border::Valid } else { plan.geometry.border };
        let on_chain = |(z, seed): (&mut Picture, u64)| {
            (0..plan.sweeps).for_each(|sweep| network.sweep(z, derive_seed(seed, sweep as u64)));
            Statistics::of(&network, z, border)
        };
        let (negative, positive) = parallel::join(
            || parallel::map(moving, on_chain),
            || parallel::map(&crops, |z| Statistics::of(&network, z, Border::Valid)),
        );
        let mut gradient = Statistics::zeros(&network);
        positive.iter().for_each(|part| gradient.add(part, 1.0 / plan.batch as f32));
        let total: f32 = weights.iter().sum();
        negative.iter().zip(weights).for_each(|(part, weight)| gradient.add(part, -weight / total));

        let rate = plan.rate * self.schedule.rate(update, self.steps);
        (self.record.updates, self.steps) = (update + 1, self.steps + 1);
        self.coordinates.pull_back(&gradient);
        if self.coordinates.climb(rate as f32, self.steps) { Ok(()) } else { Err(self.diverged()) }
    }

    fn measure(&self, data: &Crops, valid: Option<&Crops>) -> Measurement {
        let network = self.network();
        let mean = |images: Vec<Picture>| {
            let each = parallel::map(&images, |z| free_energy_per_value(&network, z));
            each.iter().sum::<f64>() / each.len() as f64
        };
        let of_crops = |crops: &Crops| {
            let mut random = scalar_random(self.plan.seed, 3);
            mean((0..MONITORED_CROPS).map(|_| crops.draw(self.plan.crop, &mut random)).collect())
        };
        Measurement {
            update: self.record.updates,
            train_free_energy: of_crops(data),
            chain_free_energy: mean(self.chains.iter().take(MONITORED_CROPS).cloned().collect()),
            held_out_free_energy: valid.map(of_crops),
        }
    }
}
