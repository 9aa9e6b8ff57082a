//! How long to anneal a dense network. Every result here is less the free energy's constant.

use super::LogZ;
use super::path::{PILOT_STEPS, Path};
use crate::base::{Context, Result};
use crate::energy::Network;
use crate::infer::samplers::Moves;
use crate::infer::samplers::draw::settle;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix};

const FIRST_STEPS: usize = 128;
const MOST_STEPS: usize = 200_000;
/// Tiles of chains in each direction.
const TILES: usize = 4;
/// An error that is worth the whole budget to reach, and one that is worth a hundredth of it.
const ACCEPTABLE_ERROR: f64 = 0.18;
const FINE_ERROR: f64 = 0.035;

const ACCEPTABLE_GAP: f64 = 0.15;

/// Multiply-adds for one step of one tile each way.
pub fn step_cost(network: &Network) -> f64 {
    let sweep = Moves::automatic(network).untempered(network).cost(network);
    (2 * LANES) as f64 * (sweep + 2.0 * network.pass_cost() as f64)
}

/// Multiply-adds that log Z may take.
#[derive(Debug, Clone, Copy)]
pub enum Budget {
    /// Most are kept back, and spent only if a first run is loose.
    Ample(f64),
    /// They are too few for two long runs.
    Scant(f64),
}

impl Budget {
    pub fn work(self) -> f64 {
        let (Self::Ample(work) | Self::Scant(work)) = self;
        work
    }
}

/// Lengthen the run until its error is small, or the budget is spent.
pub fn until_tight(
    network: &Network,
    starts: &[Matrix],
    budget: Budget,
    seed: u64,
    context: &Context,
) -> Result<LogZ> {
    let (quiet, is_scant, budget) = (context.silent(), matches!(budget, Budget::Scant(_)), budget.work());
    let settled = settle(network, Moves::automatic(network), starts, TILES, 0.1 * budget, seed, &quiet)?;
    let samples: Vec<Matrix> = settled.ladders.iter().map(|ladder| ladder.top().sample()).collect();
    let mut path = Path::default();
    path.run(network, &samples[..1], PILOT_STEPS, derive_seed(seed, 0), &quiet)?;

    let affordable = 0.85 * budget / (TILES as f64 * step_cost(network));
    let (mut steps, mut spent) = (FIRST_STEPS, 0);
    loop {
        let (estimate, _) = path.run(network, &samples, steps, derive_seed(seed, steps as u64), context)?;
        spent += steps;
        let (left, gap) = (affordable - spent as f64, (estimate.forward - estimate.reverse).abs());
        // The standard errors fall as the square root of the length, and the gap faster.
        let wanted = |error: f64| steps as f64 * (1.3 * (estimate.error / error).powi(2)).clamp(2.0, 12.0);
        let next = if estimate.error <= FINE_ERROR {
            0.0
        } else if estimate.error <= ACCEPTABLE_ERROR {
            wanted(FINE_ERROR).min(0.01 * affordable - spent as f64)
        } else if is_scant {
            left.min(steps as f64 * (2.0 * estimate.error / ACCEPTABLE_ERROR).powi(2))
        } else if left > 0.7 * affordable {
            // Over half of the budget is kept back, for a gap that this run leaves wide.
            let (wanted, most) = (wanted(ACCEPTABLE_ERROR), 0.33 * affordable);
            if 3.0 * wanted > most { most } else { wanted }
        } else if gap > ACCEPTABLE_GAP || estimate.error > 2.0 * ACCEPTABLE_ERROR {
            left
        } else {
            0.0
        };
        let next = (next as usize).min(MOST_STEPS);
        if 2 * next < 3 * steps {
            return Ok(estimate);
        }
        steps = next;
    }
}
