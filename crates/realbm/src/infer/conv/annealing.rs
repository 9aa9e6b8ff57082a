//! log Z for one image size, by annealing from a plain normal to the model and back. Results are less the free
//! energy's constant.

use std::f64::consts::{LN_2, TAU};

use super::gibbs::noise;
use crate::base::{Context, Result};
use crate::data::picture::{Picture, Size};
use crate::energy::conv::network::Network;
use crate::infer::normalizer::{LogZ, Path};
use crate::infer::{AnnealingStep, Energy};
use crate::kernels::random::derive_seed;

const PILOT_STEPS: usize = 24;
const MOST_STEPS: usize = 20_000;
/// Chains in each direction: few long runs do better than many short ones.
const CHAINS: [usize; 2] = [2, 64];
/// Steps that the budget should pay for, before it is spent on more chains.
const WORTHWHILE_STEPS: f64 = 2000.0;
const BURN_IN: [usize; 2] = [40, 400];
/// An error that is not worth more work.
const FINE_ERROR: f64 = 0.08;

/// Lengthen the run until its error is small, or about `budget` multiply-adds are spent.
pub fn log_z(network: &Network, size: Size, budget: f64, seed: u64, context: &Context) -> Result<LogZ> {
    // A step costs about two passes, and each chain has a twin in the other direction.
    let affordable = budget / (4.0 * network.pass_cost(size));
    let chains = ((affordable / WORTHWHILE_STEPS) as usize).clamp(CHAINS[0], CHAINS[1]);
    let mut left = (affordable / chains as f64) as usize;
    let burn_in = (left / 3).clamp(BURN_IN[0], BURN_IN[1]);
    let samples = network.draw(size, chains, burn_in, derive_seed(seed, 0), "preparing log Z", context)?;
    left = left.saturating_sub(burn_in / 3);

    let squares = samples.iter().flat_map(|z| &z.values).map(|&z| f64::from(z).powi(2));
    let mean_square = squares.sum::<f64>() / (chains * samples[0].values.len()) as f64;
    let network = Network { base_precision: mean_square.recip() as f32, ..network.clone() };
    let (energy, mut path, mut steps) = (AtSize { network, size }, Path::new(PILOT_STEPS), PILOT_STEPS);
    loop {
        let (estimate, _) = path.run(&energy, &samples, steps, derive_seed(seed, steps as u64), context)?;
        left = left.saturating_sub(steps);
        let wanted = (steps as f64 * (estimate.error / FINE_ERROR).powi(2).clamp(2.0, 8.0)) as usize;
        let next = if left < 3 * wanted { left } else { wanted }.min(MOST_STEPS);
        if steps > PILOT_STEPS && (estimate.error <= FINE_ERROR || next < 2 * steps) {
            return Ok(estimate);
        }
        steps = next.max(2 * PILOT_STEPS);
    }
}

/// The model at one image size.
struct AtSize {
    network: Network,
    size: Size,
}

struct Chain {
    z: Picture,
    seed: u64,
}

impl Energy for AtSize {
    type Sample = Picture;
    type Chains = Chain;

    const CHAINS: usize = 1;

    fn chains(&self, start: Option<&Picture>, seed: u64, stream: u64) -> Chain {
        let (network, seed) = (&self.network, derive_seed(seed, stream));
        let drawn =
            || noise(self.size, network.geometry.channels, seed).map(|z| z / network.base_precision.sqrt());
        Chain { z: start.cloned().unwrap_or_else(drawn), seed }
    }

    fn anneal(&self, chain: &mut Chain, step: AnnealingStep, gains: &mut [f64]) {
        gains[0] =
            self.network.anneal(&mut chain.z, step.from, step.to, derive_seed(chain.seed, step.index as u64));
    }

    fn base_log_z(&self) -> f64 {
        let Self { network, size } = self;
        let ([rows, cols], values) =
            (network.geometry.positions(*size), size[0] * size[1] * network.geometry.channels);
        0.5 * values as f64 * (TAU / f64::from(network.base_precision)).ln()
            + (rows * cols * network.units()) as f64 * LN_2
    }
}
