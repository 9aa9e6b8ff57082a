//! One update of a convolutional model. Every random choice follows from the seed and the update's number, so
//! the coordinates, the chains and the record are its whole state.

use rand::RngExt;

use super::coordinates::Coordinates;
use super::crops::Crops;
use super::plan::Plan;
use super::statistics::{Statistics, free_energy_per_value};
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Border, Context, Method, Result};
use crate::data::picture::Picture;
use crate::energy::conv::definition::Definition;
use crate::energy::conv::geometry::Geometry;
use crate::energy::conv::network::Network;
use crate::fitted::conv::{ConvModel, Measurement, Training, Whitening};
use crate::infer::conv::gibbs::noise;
use crate::kernels::parallel;
use crate::kernels::random::{derive_seed, scalar_random};
use crate::train::learner::{Learner, Position, SMALL_UPDATE, has_run_away};

const MEASUREMENTS: f64 = 20.0;
const MONITORED_CROPS: usize = 8;

/// The crops to train on, and those to monitor.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub train: &'a Crops,
    pub valid: Option<&'a Crops>,
}

pub struct ConvLearner {
    pub plan: Plan,
    pub whitening: Whitening,
    pub record: Training,
    /// The progress at the last measurement.
    pub measured: f64,
    coordinates: Coordinates,
    /// Empty until the first update.
    chains: Vec<Picture>,
    update_cost: f64,
    is_sound: bool,
}

impl CheckpointState for ConvLearner {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        codec.json(&mut self.record);
        self.measured.transfer(codec);
        self.coordinates.transfer(codec);
        self.is_sound.transfer(codec);
        let Geometry { kernel, channels, .. } = self.plan.geometry;
        for Picture { size, values } in &mut self.chains {
            size.transfer(codec);
            codec.list(values);
            let length = size[0].saturating_mul(size[1]).saturating_mul(channels);
            codec.require(length == values.len() && (length == 0 || size[0].min(size[1]) >= kernel));
        }
    }
}

impl ConvLearner {
    pub fn new(plan: Plan, coordinates: Coordinates, whitening: Whitening, record: Training) -> Self {
        let chains = vec![Picture::default(); plan.chains];
        Self { plan, whitening, record, measured: 0.0, coordinates, chains, update_cost: 0.0, is_sound: true }
    }

    /// A crop of the usual size.
    fn typical_crop(&self, data: &Crops) -> Picture {
        data.draw(self.plan.crop, &mut scalar_random(0, 0))
    }

    /// Values of the data that an update reads.
    pub fn values_per_update(&self, data: &Crops) -> usize {
        self.plan.batch * self.typical_crop(data).values.len()
    }

    fn network(&self) -> Network {
        Network::new(&self.coordinates.definition())
    }
}

impl Learner for ConvLearner {
    type Data<'a> = Data<'a>;
    type Coordinates = Coordinates;
    type Model = ConvModel;

    fn load(&mut self, data: Data<'_>, _: u64, _: u64) -> Result<()> {
        let passes = 2 * (self.plan.batch + self.plan.chains * (1 + self.plan.sweeps));
        self.update_cost = passes as f64 * self.network().pass_cost(self.typical_crop(data.train).size);
        Ok(())
    }

    fn update_cost(&self) -> f64 {
        self.update_cost
    }

    fn team_size(&self, _: u64) -> usize {
        (self.update_cost / SMALL_UPDATE) as usize
    }

    fn update(
        &mut self,
        Data { train: data, .. }: Data<'_>,
        update: u64,
        adam_step: u64,
        rate: f32,
    ) -> Result<()> {
        // Nothing can be learned until the loop's next check goes back.
        if !self.is_sound {
            return Ok(());
        }
        let (plan, network) = (&self.plan, self.network());
        let mut random = scalar_random(derive_seed(plan.seed, 2), update);
        let mut crops: Vec<Picture> = (0..plan.batch).map(|_| data.draw(plan.crop, &mut random)).collect();

        let (mut moving, mut weights) = (Vec::new(), Vec::new());
        for (index, chain) in self.chains.iter_mut().enumerate() {
            let age = if plan.method == Method::Cd { 0 } else { plan.age(index, update) };
            if plan.method == Method::Cd {
                *chain = crops[index % crops.len()].clone();
            } else if age == 0 || chain.values.is_empty() {
                *chain = noise(plan.chain_size(data, &mut random), plan.geometry.channels, random.random());
            }
            moving.push((chain, Some(random.random::<u64>())));
            // A chain that has just left the noise says little about the model.
            weights.push((age + 1) as f32);
        }

        let border = if plan.method == Method::Cd { Border::Valid } else { plan.geometry.border };
        // One list of tasks, so that idle threads can take the bands of any.
        let gather = |(z, seed): (&mut Picture, Option<u64>)| {
            let Some(seed) = seed else { return Statistics::of(&network, z, Border::Valid) };
            (0..plan.sweeps).for_each(|sweep| network.sweep(z, derive_seed(seed, sweep as u64)));
            Statistics::of(&network, z, border)
        };
        let all = parallel::map(moving.into_iter().chain(crops.iter_mut().map(|z| (z, None))), gather);
        let (negative, positive) = all.split_at(weights.len());
        let mut gradient = Statistics::zeros(&network);
        positive.iter().for_each(|part| gradient.add(part, 1.0 / plan.batch as f32));
        let total: f32 = weights.iter().sum();
        negative.iter().zip(weights).for_each(|(part, weight)| gradient.add(part, -weight / total));

        self.coordinates.pull_back(&gradient);
        self.is_sound = self.coordinates.climb(rate, adam_step);
        Ok(())
    }

    fn has_diverged(&mut self) -> bool {
        !self.is_sound || self.chains.iter().any(|z| z.values.iter().copied().any(has_run_away))
    }

    fn coordinates(&self) -> Coordinates {
        self.coordinates.clone()
    }

    fn restart(&mut self, coordinates: Coordinates, _: u32) {
        (self.coordinates, self.is_sound) = (coordinates, true);
        self.chains.fill(Picture::default());
    }

    fn wants_measurement(&self, progress: f64) -> bool {
        (progress * MEASUREMENTS).floor() > (self.measured * MEASUREMENTS).floor()
    }

    fn measure(&mut self, data: Data<'_>, position: Position, _: &Context) -> Result<()> {
        self.measured = position.progress;
        if self.chains[0].values.is_empty() {
            return Ok(());
        }
        let network = self.network();
        let mean = |images: Vec<Picture>| {
            let each = parallel::map(&images, |z| free_energy_per_value(&network, z));
            each.iter().sum::<f64>() / each.len() as f64
        };
        let of_crops = |crops: &Crops| {
            let mut random = scalar_random(self.plan.seed, 3);
            mean((0..MONITORED_CROPS).map(|_| crops.draw(self.plan.crop, &mut random)).collect())
        };
        let point = Measurement {
            update: position.updates,
            train_free_energy: of_crops(data.train),
            chain_free_energy: mean(self.chains.iter().take(MONITORED_CROPS).cloned().collect()),
            held_out_free_energy: data.valid.map(of_crops),
        };
        if (point.train_free_energy + point.chain_free_energy).is_finite() {
            self.record.history.push(point);
        }
        Ok(())
    }

    fn model(&self, updates: u64, warnings: &[String]) -> Option<ConvModel> {
        let Geometry { stride, border, .. } = self.plan.geometry;
        let definition =
            Definition::from_params(&self.coordinates.definition().params(), stride, border).ok()?;
        let record = Training { updates, warnings: warnings.to_vec(), ..self.record.clone() };
        Some(ConvModel::new(definition, Some((self.whitening.clone(), record))))
    }
}
