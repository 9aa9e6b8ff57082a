//! One chain, step by step, for showing how a sampler moves.

use super::hmc::Hmc;
use super::{ChainState, Ladder, Moves, Transition, share};
use crate::base::Sampler;
use crate::energy::Network;
use crate::kernels::{Lanes, Matrix, Random};

/// One transition of a traced chain.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Where the chain was offered to go.
    pub proposal: Vec<f64>,
    /// Whether it went.
    pub accepted: bool,
    /// HMC's leapfrog points, one after another, ending at the proposal. Empty for other samplers.
    pub path: Vec<f64>,
}

const LEAPFROGS: usize = 20;
const TUNING_SWEEPS: usize = 60;

fn first_lane(z: &Matrix) -> impl Iterator<Item = f64> {
    // An unstable trajectory can overflow; it is then rejected.
    z.column(0).map(|value| if value.is_finite() { value.into() } else { f32::MAX.into() })
}

pub fn trace(network: &Network, start: &[f64], sampler: Sampler, steps: usize, seed: u64) -> Vec<Step> {
    let mut origin = Matrix::tile(start.len());
    origin
        .lanes_mut()
        .iter_mut()
        .zip(start)
        .for_each(|(entry, &value)| *entry = Lanes::from_fn(|_| value as f32));
    if sampler == Sampler::Hmc {
        return trace_hmc(network, &origin, steps, seed);
    }
    let mut ladder = Ladder::new(network, Moves::new(network, sampler, LEAPFROGS, 0), seed, 0);
    ladder.top_mut().place(network, &origin);
    let step = |_| {
        let before: Vec<f64> = first_lane(&ladder.top().sample()).collect();
        ladder.sweep(network, false);
        let proposal: Vec<f64> = first_lane(&ladder.top().sample()).collect();
        Step { accepted: proposal != before, proposal, path: Vec::new() }
    };
    (0..steps).map(step).collect()
}

fn trace_hmc(network: &Network, origin: &Matrix, steps: usize, seed: u64) -> Vec<Step> {
    let (mut hmc, mut state) = (Hmc::new(network, LEAPFROGS), ChainState::new(network, Random::new(seed, 0)));
    for _ in 0..TUNING_SWEEPS {
        let accepted = hmc.apply(network, 1.0, &mut state);
        hmc.tune(share(&accepted));
    }
    network.place(&mut state.batch, origin);
    let step = |_| {
        let mut path = Vec::new();
        let accepted = hmc.travel(network, 1.0, &mut state, |z| path.extend(first_lane(z)));
        Step { proposal: path[path.len() - network.dim()..].to_vec(), accepted: accepted.0[0] == 1.0, path }
    };
    (0..steps).map(step).collect()
}
