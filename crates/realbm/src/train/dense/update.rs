//! One update: move the chains, take the free energy's gradient on data and on chains, and step with Adam.
//!
//! Tiles are worked apart, each with its own random streams, and summed in a fixed order. So the thread
//! count never changes a result.

use std::sync::OnceLock;

use super::average::Average;
use super::batches::{BatchReader, Loader};
use super::coordinates::Coordinates;
use super::plan::Plan;
use super::target::Target;
use crate::base::Result;
use crate::base::state::{CheckpointState, Codec, checkpoint_state};
use crate::data::preprocess::Preprocessor;
use crate::energy::{Batch, Network};
use crate::infer::samplers::{Ladder, Moves};
use crate::kernels::product::{Write, multiply};
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Lanes, Matrix, parallel};
use crate::train::learner::has_run_away;

/// Updates between two looks at where the hidden units rest.
const UPDATES_PER_RECENTRING: u64 = 8;
const UPDATES_PER_CERTIFICATE: u64 = 4;

struct DataTile {
    loader: Loader,
    batch: Batch,
    weights: Lanes,
    sample: Matrix,
    spare: Matrix,
    /// For a target.
    rival: Option<Batch>,
}

struct ChainTile {
    ladder: Ladder,
    loader: Loader,
    rows: Matrix,
}

checkpoint_state!(ChainTile: ladder);

pub struct Updater {
    pub network: Network,
    pub coordinates: Coordinates,
    gradient: Network,
    data: Vec<DataTile>,
    chains: Vec<ChainTile>,
    steps: usize,
    restart: f32,
    target: Option<Target>,
    average: Option<Average>,
    /// Rows taken for batches so far.
    position: u64,
    /// Updates since the chains were made.
    age: u64,
}

impl CheckpointState for Updater {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.coordinates.transfer(codec);
        if codec.is_restoring() {
            // Writing renews what the coordinates derive from their values, but also rounds those afresh.
            let mut exact = self.coordinates.clone();
            self.coordinates.write(&mut self.network);
            self.coordinates.copy_from(&mut exact);
        }
        self.coordinates.transfer_written(codec);
        self.network.transfer(codec);
        self.chains.transfer(codec);
        self.average.transfer(codec);
        self.position.transfer(codec);
        self.age.transfer(codec);
    }
}

impl Updater {
    pub fn new(
        mut network: Network,
        mut coordinates: Coordinates,
        plan: &Plan,
        moves: Moves,
        preprocessor: &Preprocessor,
        seed: u64,
    ) -> Self {
        coordinates.write(&mut network);
        let batch = plan.sizes.batch;
        let data_tile = |tile: usize| DataTile {
            loader: Loader::new(preprocessor),
            batch: network.batch(),
            sample: Matrix::tile(preprocessor.visibles()),
            spare: Matrix::tile(preprocessor.visibles()),
            rival: plan.target.as_ref().map(|_| network.batch()),
            weights: Lanes::from_fn(
                |lane| if tile * LANES + lane < batch { 1.0 / batch as f32 } else { 0.0 },
            ),
        };
        let chain_tile = |tile: usize| ChainTile {
            ladder: Ladder::new(&network, moves, seed, tile as u64),
            loader: Loader::new(preprocessor),
            rows: Matrix::tile(preprocessor.visibles()),
        };
        Self {
            data: (0..batch.div_ceil(LANES)).map(data_tile).collect(),
            chains: (0..plan.sizes.chains / LANES).map(chain_tile).collect(),
            gradient: network.for_gradients(),
            average: (plan.recipe.averaging > 0.0).then(|| Average::new(&coordinates, plan.recipe.averaging)),
            network,
            coordinates,
            steps: plan.sizes.steps,
            restart: plan.recipe.restart,
            target: plan.target.clone(),
            position: seed >> 24,
            age: 0,
        }
    }

    /// About how many multiply-adds an update takes.
    pub fn update_cost(network: &Network, plan: &Plan, moves: Moves) -> f64 {
        let (sizes, response) = (&plan.sizes, network.response_cost());
        let tally = 2 * response + network.pass_cost();
        let coordinates =
            60 * response + network.spike_slab.as_ref().map_or(0, |_| 3 * response * network.dim());
        let rivals = plan
            .target
            .as_ref()
            .map_or(0, |target| target.count() * (response + network.pass_cost()) + tally);
        let overhead = 600_000;
        (sizes.chains * sizes.steps) as f64 * moves.cost(network)
            + (sizes.batch * (response + rivals)
                + (sizes.batch + sizes.chains) * tally
                + coordinates
                + overhead) as f64
    }

    /// Each tile of data is first mapped by one of `symmetries`, or by none.
    pub fn update(
        &mut self,
        batches: &BatchReader<'_>,
        symmetries: &[Matrix],
        adam_step: u64,
        rate: f32,
    ) -> Result<()> {
        let (network, position, steps) = (&self.network, self.position, self.steps);
        let restart = if self.age == 0 { 1.0 } else { self.restart };
        let chain_weights = Lanes::from_fn(|_| -1.0 / (self.chains.len() * LANES) as f32);
        let work_chains = |index: usize, ChainTile { ladder, loader, rows }: &mut ChainTile| {
            ladder.follow(network);
            if restart > 0.0 {
                batches.fill(network, position + (index * LANES) as u64, loader, rows)?;
                ladder.top_mut().restart(network, rows, restart);
            }
            (0..steps).for_each(|_| ladder.sweep(network, true));
            network.tally(&mut ladder.top_mut().state.batch, &chain_weights);
            Ok(())
        };
        let work_data = |index: usize, tile: &mut DataTile| {
            batches.fill(network, position + (index * LANES) as u64, &mut tile.loader, &mut tile.sample)?;
            let choice = (derive_seed(position, index as u64) % (symmetries.len() as u64 + 1)) as usize;
            if let Some(map) = symmetries.get(choice) {
                std::mem::swap(&mut tile.sample, &mut tile.spare);
                multiply(tile.sample.lanes_mut(), map.view(), tile.spare.lanes(), Write::Replace);
            }
            network.place(&mut tile.batch, &tile.sample);
            let mut weights = tile.weights;
            if let (Some(target), Some(rival)) = (&self.target, &mut tile.rival) {
                let seed = derive_seed(!position, index as u64);
                let favour =
                    target.contend(network, &tile.sample, [&mut tile.batch, rival], &mut tile.spare, seed);
                network.tally(rival, &Lanes::from_fn(|lane| -weights.0[lane] * favour.0[lane]));
                weights = Lanes::from_fn(|lane| weights.0[lane] * (1.0 + favour.0[lane]));
            }
            network.tally(&mut tile.batch, &weights);
            Ok(())
        };
        let failure = OnceLock::new();
        let note = |outcome: Result<()>| drop(outcome.map_err(|error| failure.set(error)));
        parallel::for_both(
            &mut self.chains,
            |index, tile| note(work_chains(index, tile)),
            &mut self.data,
            |index, tile| note(work_data(index, tile)),
        );
        failure.into_inner().map_or(Ok(()), Err)?;

        let (data, chains) = (&self.data, &self.chains);
        let rivals = || data.iter().filter_map(|tile| tile.rival.as_ref());
        // In the order of the tasks above.
        let batch = |tile: usize| match tile.checked_sub(chains.len()) {
            None => &chains[tile].ladder.top().state.batch,
            Some(tile) if tile < data.len() => &data[tile].batch,
            Some(tile) => rivals().nth(tile - data.len()).unwrap_or(&data[0].batch),
        };
        if let (Some(own), Some(levels), 0) =
            (&mut self.coordinates.softmax, &data[0].batch.levels, self.age % UPDATES_PER_RECENTRING)
        {
            own.recentre(&levels.partners, self.age == 0);
        }
        let count = data.len() + chains.len() + rivals().count();
        self.coordinates.climb(&self.network, &mut self.gradient, (count, batch), (rate, adam_step));
        self.coordinates.write_step(&mut self.network, self.age.is_multiple_of(UPDATES_PER_CERTIFICATE));
        self.position +=
            data.iter().flat_map(|tile| tile.weights.0).filter(|&weight| weight > 0.0).count() as u64;
        self.age += 1;
        if let Some(average) = &mut self.average {
            average.follow(&mut self.coordinates, self.age);
        }
        Ok(())
    }

    /// The network to keep: the recent average, if the recipe asks for one.
    pub fn result(&self) -> Network {
        let mut network = self.network.clone();
        if network.spike_slab.is_some() {
            self.coordinates.clone().write(&mut network);
        }
        self.average.iter().for_each(|average| average.write(&mut network));
        network.covariance.iter_mut().for_each(|layer| layer.prune());
        network.set_modes(network.groups());
        network
    }

    /// Where the chains stand, a tile at a time.
    pub fn samples(&self) -> impl Iterator<Item = Matrix> {
        self.chains.iter().map(|tile| tile.ladder.top().sample())
    }

    pub fn has_diverged(&mut self) -> bool {
        self.chains.iter().any(|tile| tile.ladder.top().state.batch.z.entries().any(has_run_away))
            || self.coordinates.learned().any(|learned| !learned.value.is_finite())
    }
}
