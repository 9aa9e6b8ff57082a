//! Markov chains on the visibles, 32 at a time. One file a move; [`Chains`] combine moves, [`Ladder`]
//! tempers them, and [`draw`] turns chains into near-independent samples.

mod chains;
mod contrast;
pub mod diagnostics;
pub mod draw;
mod gibbs;
mod hmc;
pub mod jump;
mod moves;
mod perturb;
pub mod spacing;
mod tempering;
#[cfg(test)]
mod tests;
pub mod trace;

pub use chains::Chains;
pub use moves::Moves;
pub use tempering::Ladder;

use crate::base::state::checkpoint_state;
use crate::energy::{Batch, Network};
use crate::kernels::{LANES, Lanes, Random};

/// Where 32 chains stand. Between moves, the batch's responses are those to its z.
#[derive(Debug, Clone)]
pub struct ChainState {
    pub batch: Batch,
    pub random: Random,
}

checkpoint_state!(ChainState: batch, random);

impl ChainState {
    /// Chains at independent draws from the normal at λ = 0.
    pub fn new(network: &Network, mut random: Random) -> Self {
        Self { batch: network.base_draws(&mut random), random }
    }
}

/// A move that leaves the network's distribution at this λ unchanged.
pub trait Transition: Send + Sync {
    /// Move every chain once. Gives 1 in the lanes that accepted, and 0 in the others.
    fn apply(&mut self, network: &Network, lambda: f32, state: &mut ChainState) -> Lanes;

    /// Adjust the step, given the share of proposals just accepted. Never called while samples are kept.
    fn tune(&mut self, _accepted: f32) {}

    /// What [`tune`](Self::tune) adjusts, which is all that a move keeps from one call to the next.
    fn tuned(&mut self) -> Option<&mut f32> {
        None
    }
}

fn share(accepted: &Lanes) -> f32 {
    accepted.0.iter().sum::<f32>() / LANES as f32
}
