//! Annealed importance sampling (Neal 2001) between λ = 0 and the model, in both directions, for any [`Energy`].

use std::sync::atomic::{AtomicUsize, Ordering};

use super::LogZ;
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Context, Result};
use crate::infer::samplers::spacing::{dense_at_ends, equalise};
use crate::infer::{AnnealingStep, Energy};
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::parallel;

pub const PILOT_STEPS: usize = 64;

/// The inverse temperatures of a run, and how hard each step between them proved.
#[derive(Debug, Clone)]
pub struct Path {
    lambdas: Vec<f32>,
    difficulty: Vec<f64>,
}

impl CheckpointState for Path {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        codec.list(&mut self.lambdas);
        codec.list(&mut self.difficulty);
        codec.require(!self.difficulty.is_empty() && self.lambdas.len() == self.difficulty.len() + 1);
    }
}

impl Default for Path {
    fn default() -> Self {
        Self::new(PILOT_STEPS)
    }
}

/// One group's pass along the path.
struct Pass {
    log_weights: Vec<f64>,
    /// For each step, the spread of the chains' gains; or a lone chain's gain, signed as if λ rose.
    marks: Vec<f64>,
}

fn pass<E: Energy>(
    energy: &E,
    mut chains: E::Chains,
    lambdas: &[f32],
    reverse: bool,
    watch: impl Fn(usize) -> Result<()>,
) -> Result<Pass> {
    let (steps, sign) = (lambdas.len() - 1, if reverse { -1.0 } else { 1.0 });
    let (mut log_weights, mut gains, mut marks) =
        (vec![0.0; E::CHAINS], vec![0.0; E::CHAINS], vec![0.0; steps]);
    for done in 0..steps {
        watch(done)?;
        let index = if reverse { steps - 1 - done } else { done };
        let (from, to) = (lambdas[index + usize::from(reverse)], lambdas[index + usize::from(!reverse)]);
        energy.anneal(&mut chains, AnnealingStep { index, from, to }, &mut gains);
        log_weights.iter_mut().zip(&gains).for_each(|(weight, gain)| *weight += gain);
        marks[index] = if E::CHAINS == 1 { sign * gains[0] } else { mean_and_variance(&gains).1.sqrt() };
    }
    if E::CHAINS == 1 {
        // In the path's order, so that both directions round alike.
        log_weights[0] = sign * marks.iter().sum::<f64>();
    }
    Ok(Pass { log_weights, marks })
}

impl Path {
    /// A first guess, in this many steps.
    pub fn new(steps: usize) -> Self {
        Self { lambdas: dense_at_ends(steps + 1), difficulty: vec![1.0; steps] }
    }

    /// Anneal a group of chains each way for each of `samples`, in `steps` steps spaced by what the last run found.
    /// Beside log Z comes the sum of the two directions' standard errors.
    pub fn run<E: Energy>(
        &mut self,
        energy: &E,
        samples: &[E::Sample],
        steps: usize,
        seed: u64,
        context: &Context,
    ) -> Result<(LogZ, f64)> {
        let (mut lambdas, done) = (vec![0.0; steps + 1], AtomicUsize::new(0));
        equalise(&self.lambdas, &self.difficulty, &mut lambdas);
        let watch = |step: usize| {
            let done = done.fetch_add(1, Ordering::Relaxed);
            if step.is_multiple_of(16) {
                context.progress("estimating log Z", done as f64 / (2 * samples.len() * steps) as f64);
            }
            context.check()
        };
        let passes = parallel::try_map(0..2 * samples.len(), |group| {
            let start = samples.get(group);
            pass(energy, energy.chains(start, seed, group as u64), &lambdas, start.is_some(), watch)
        })?;
        let difficulty = |step: usize| {
            let marks = passes.iter().map(|pass| pass.marks[step]);
            // Lone chains lag behind λ, so those that meet from both sides differ most where a step is hard.
            if E::CHAINS == 1 { mean_and_variance(&Vec::from_iter(marks)).1.sqrt() } else { marks.sum() }
        };
        *self = Self { difficulty: (0..steps).map(difficulty).collect(), lambdas };

        let (down, up) = passes.split_at(samples.len());
        let weights =
            |passes: &[Pass]| Vec::from_iter(passes.iter().flat_map(|pass| &pass.log_weights).copied());
        LogZ::from_weights(energy.base_log_z(), &weights(up), &weights(down))
    }
}
