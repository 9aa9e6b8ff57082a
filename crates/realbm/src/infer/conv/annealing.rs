//! log Z for one image size, by annealing from a plain normal to the model and back. Results are less the free
//! energy's constant.

use std::f64::consts::{LN_2, TAU};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::gibbs::noise;
use crate::base::{Context, Result};
use crate::data::picture::{Picture, Size};
use crate::energy::conv::network::Network;
use crate::infer::normalizer::LogZ;
use crate::infer::samplers::spacing::{dense_at_ends, equalise};
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::parallel;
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

/// Lambdas from 0 to 1, and how hard each step between them proved.
struct Path {
    lambdas: Vec<f32>,
    difficulty: Vec<f64>,
}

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
    let mut path = Path { lambdas: dense_at_ends(PILOT_STEPS + 1), difficulty: vec![1.0; PILOT_STEPS] };
    let mut steps = PILOT_STEPS;
    loop {
        let estimate = path.run(&network, &samples, steps, derive_seed(seed, steps as u64), context)?;
        left = left.saturating_sub(steps);
        let wanted = (steps as f64 * (estimate.error / FINE_ERROR).powi(2).clamp(2.0, 8.0)) as usize;
        let next = if left < 3 * wanted { left } else { wanted }.min(MOST_STEPS);
        if steps > PILOT_STEPS && (estimate.error <= FINE_ERROR || next < 2 * steps) {
            return Ok(estimate);
        }
        steps = next.max(2 * PILOT_STEPS);
    }
}

impl Path {
    /// Anneal one chain each way for each of `samples`, in `steps` steps spaced by what the last run found.
    fn run(
        &mut self,
        network: &Network,
        samples: &[Picture],
        steps: usize,
        seed: u64,
        context: &Context,
    ) -> Result<LogZ> {
        let (mut lambdas, size, done) = (vec![0.0; steps + 1], samples[0].size, AtomicUsize::new(0));
        equalise(&self.lambdas, &self.difficulty, &mut lambdas);
        // For each chain, the change in its log weight at each step.
        let pass = |chain: usize| {
            let (seed, reverse) = (derive_seed(seed, chain as u64), chain < samples.len());
            let mut z = samples.get(chain).cloned().unwrap_or_else(|| {
                noise(size, network.geometry.channels, seed).map(|z| z / network.base_precision.sqrt())
            });
            let mut changes = vec![0.0; steps];
            for count in 0..steps {
                context.check()?;
                let step = if reverse { steps - 1 - count } else { count };
                let (from, to) =
                    (lambdas[step + usize::from(reverse)], lambdas[step + usize::from(!reverse)]);
                changes[step] = network.anneal(&mut z, from, to, derive_seed(seed, step as u64));
                let done = done.fetch_add(1, Ordering::Relaxed);
                if count.is_multiple_of(8) {
                    context.progress("estimating log Z", done as f64 / (2 * samples.len() * steps) as f64);
                }
            }
            Ok(changes)
        };
        let passes = parallel::try_map(0..2 * samples.len(), pass)?;
        let (down, up) = passes.split_at(samples.len());
        // The chains lag behind the λ, so those that meet from both sides differ most where a step is hard.
        let spread = |step: usize| {
            let rising =
                down.iter().map(|changes| -changes[step]).chain(up.iter().map(|changes| changes[step]));
            mean_and_variance(&Vec::from_iter(rising)).1.sqrt()
        };
        *self = Self { difficulty: (0..steps).map(spread).collect(), lambdas };

        let [rows, cols] = network.geometry.positions(size);
        let base = 0.5 * samples[0].values.len() as f64 * (TAU / f64::from(network.base_precision)).ln()
            + (rows * cols * network.units()) as f64 * LN_2;
        let weights =
            |passes: &[Vec<f64>]| Vec::from_iter(passes.iter().map(|changes| changes.iter().sum::<f64>()));
        LogZ::from_weights(base, &weights(up), &weights(down)).map(|(log_z, _)| log_z)
    }
}
