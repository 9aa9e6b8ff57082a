//! Annealed importance sampling (Neal 2001) between a plain normal and the model, in both directions.
//!
//! Every result here is less the free energy's constant.

use std::f64::consts::TAU;

use super::LogZ;
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Context, Result};
use crate::energy::Network;
use crate::infer::samplers::draw::settle;
use crate::infer::samplers::spacing::{dense_at_ends, equalise};
use crate::infer::samplers::{Moves, Walker};
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix, Random};

const PILOT_STEPS: usize = 64;
const FIRST_STEPS: usize = 128;
const MOST_STEPS: usize = 200_000;
/// Tiles of chains in each direction.
const TILES: usize = 4;
/// An error that is worth the whole budget to reach, and one that is worth a hundredth of it.
const ACCEPTABLE_ERROR: f64 = 0.18;
const FINE_ERROR: f64 = 0.035;

const ACCEPTABLE_GAP: f64 = 0.15;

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
        Self { lambdas: dense_at_ends(PILOT_STEPS + 1), difficulty: vec![1.0; PILOT_STEPS] }
    }
}

/// One tile's pass: each chain's log weight, and the spread of the weights' change at each step.
struct Pass {
    log_weights: [f64; LANES],
    spreads: Vec<f64>,
}

fn moves(network: &Network) -> Moves {
    Moves::automatic(network).untempered(network)
}

/// Multiply-adds for one step of one tile each way.
pub fn step_cost(network: &Network) -> f64 {
    (2 * LANES) as f64 * (moves(network).cost(network) + 2.0 * network.pass_cost() as f64)
}

fn pass(
    network: &Network,
    mut walker: Walker,
    lambdas: &[f32],
    reverse: bool,
    watch: impl Fn(usize) -> Result<()>,
) -> Result<Pass> {
    let steps = lambdas.len() - 1;
    let mut result = Pass { log_weights: [0.0; LANES], spreads: vec![0.0; steps] };
    for done in 0..steps {
        watch(done)?;
        let step = if reverse { steps - 1 - done } else { done };
        let (from, to) =
            if reverse { (lambdas[step + 1], lambdas[step]) } else { (lambdas[step], lambdas[step + 1]) };
        let [before, after] =
            [from, to].map(|lambda| network.free_energy(&mut walker.chains.batch, lambda).0);
        let changes: [f64; LANES] = std::array::from_fn(|lane| before[lane] - after[lane]);
        result.log_weights.iter_mut().zip(changes).for_each(|(weight, change)| *weight += change);
        result.spreads[step] = mean_and_variance(&changes).1.sqrt();
        walker.sweep(network, to, false);
    }
    Ok(result)
}

impl Path {
    /// Anneal a tile of chains each way for each of `samples`, in `steps` steps spaced by what the last run found.
    /// Beside log Z comes the sum of the two directions' standard errors.
    pub fn run(
        &mut self,
        network: &Network,
        samples: &[Matrix],
        steps: usize,
        seed: u64,
        context: &Context,
    ) -> Result<(LogZ, f64)> {
        let mut lambdas = vec![0.0; steps + 1];
        equalise(&self.lambdas, &self.difficulty, &mut lambdas);
        let done = std::sync::atomic::AtomicUsize::new(0);
        let watch = |step: usize| {
            let done = done.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            if step.is_multiple_of(16) {
                context.progress("estimating log Z", done as f64 / (2 * samples.len() * steps) as f64);
            }
            context.check()
        };
        let one = |job: usize| {
            let (mut walker, start) =
                (Walker::new(network, moves(network), Random::new(seed, job as u64)), samples.get(job));
            if let Some(start) = start {
                walker.place(network, start);
            }
            pass(network, walker, &lambdas, start.is_some(), watch)
        };
        let passes = parallel::try_map(0..2 * samples.len(), one)?;
        let difficulty = (0..steps).map(|step| passes.iter().map(|pass| pass.spreads[step]).sum()).collect();
        *self = Self { lambdas, difficulty };

        let at_zero = network.free_energy(&mut network.batch(), 0.0).0[0];
        let base =
            0.5 * network.dim() as f64 * (TAU / f64::from(network.visible.base_precision)).ln() - at_zero;
        let weights = |passes: &[Pass]| Vec::from_iter(passes.iter().flat_map(|pass| pass.log_weights));
        LogZ::from_weights(base, &weights(&passes[samples.len()..]), &weights(&passes[..samples.len()]))
    }
}

/// Lengthen the run until its error is small, or `budget` multiply-adds are spent.
pub fn until_tight(
    network: &Network,
    starts: &[Matrix],
    budget: f64,
    seed: u64,
    context: &Context,
) -> Result<LogZ> {
    let quiet = context.silent();
    let settled = settle(network, Moves::automatic(network), starts, TILES, 0.1 * budget, seed, &quiet)?;
    let samples: Vec<Matrix> = settled.ladders.iter().map(|ladder| ladder.chains().batch.z.clone()).collect();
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
