//! Markov chains on the visibles, 32 at a time. One file a move; [`Walker`] combines moves, [`Ladder`]
//! tempers them, and [`draw`] turns chains into near-independent samples.

mod contrast;
pub mod diagnostics;
pub mod draw;
mod gibbs;
mod hmc;
pub mod observed;
mod perturb;
pub mod spacing;
mod tempering;
#[cfg(test)]
mod tests;
pub mod trace;
mod walker;

pub use tempering::Ladder;
pub use walker::{Moves, Walker};

use crate::base::state::checkpoint_state;
use crate::energy::{Batch, Network};
use crate::kernels::{LANES, Lanes, Random};

/// 32 chains. Between moves, the batch's responses are those to its z.
#[derive(Debug, Clone)]
pub struct Chains {
    pub batch: Batch,
    pub random: Random,
}

checkpoint_state!(Chains: batch, random);

impl Chains {
    /// Chains at independent draws from the normal at λ = 0.
    pub fn new(network: &Network, mut random: Random) -> Self {
        let mut batch = network.batch();
        random.fill_normal(batch.z.lanes_mut());
        batch.z.scale_lanes(&Lanes::from_fn(|_| network.visible.base_precision.sqrt().recip()));
        network.respond(&mut batch);
        Self { batch, random }
    }
}

/// A move that leaves the network's distribution at this λ unchanged.
trait Transition: Send + Sync {
    /// Move every chain once. Gives 1 in the lanes that accepted, and 0 in the others.
    fn apply(&mut self, network: &Network, lambda: f32, chains: &mut Chains) -> Lanes;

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
