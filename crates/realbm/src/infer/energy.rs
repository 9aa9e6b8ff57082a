//! What annealing, tempering and the mixing diagnostics ask of a model. They never see its visible units.

use crate::kernels::{Lanes, Sums};

/// One step between inverse temperatures.
#[derive(Debug, Clone, Copy)]
pub struct AnnealingStep {
    /// Its place on the path, counted from λ = 0 in either direction.
    pub index: usize,
    pub from: f32,
    pub to: f32,
}

/// A path of distributions `exp(−F_λ)` over visible units, from a plain one at λ = 0 to the model at 1.
pub trait Energy: Sync {
    /// The visible units of a group of chains.
    type Sample: Sync;
    /// Such a group, with its random numbers and its transition kernel.
    type Chains: Send;

    /// Chains in a group.
    const CHAINS: usize;

    /// A group at `start`, or else at exact draws from λ = 0.
    fn chains(&self, start: Option<&Self::Sample>, seed: u64, stream: u64) -> Self::Chains;

    /// Set each chain's gain to `F_from − F_to` where it stands, and then sweep at `step.to`.
    fn anneal(&self, chains: &mut Self::Chains, step: AnnealingStep, gains: &mut [f64]);

    /// log Z at λ = 0.
    fn base_log_z(&self) -> f64;
}

/// An energy whose groups have a chain in each SIMD lane, which is enough of them to temper and to compare.
pub trait TileEnergy: Energy {
    /// Each chain's `F_λ`.
    fn free_energies(&self, chains: &mut Self::Chains, lambda: f32) -> Sums;

    /// Move every chain, leaving the distribution at `lambda` unchanged. `tuning` lets step sizes adapt.
    fn sweep(&self, chains: &mut Self::Chains, lambda: f32, tuning: bool);

    /// Swap each lane's visible units with chance `exp(log_ratio)`. Gives 1 in the lanes that were swapped.
    fn exchange(first: &mut Self::Chains, second: &mut Self::Chains, log_ratio: &Lanes) -> Lanes;

    /// Some functions of the visible units, on which chains that have mixed must agree.
    fn summaries(chains: &Self::Chains) -> impl Iterator<Item = Lanes>;
}
