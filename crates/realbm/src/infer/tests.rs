//! Annealing, tempering and the diagnostics ask nothing of visible units: here they run on one softmax unit.

use super::normalizer::Path;
use super::samplers::Ladder;
use super::samplers::diagnostics::{Recording, diagnose};
use super::{AnnealingStep, Energy, TileEnergy};
use crate::base::Context;
use crate::kernels::linalg::log_sum_exp;
use crate::kernels::{LANES, Lanes, Random, Sums};

/// The energies of some levels on a line. A sweep offers a step to either side.
struct Softmax(&'static [f64]);

/// Two modes, with a wall between them that no chain climbs at λ = 1.
const WALLED: Softmax = Softmax(&[0.0, 30.0, 1.0]);

impl Energy for Softmax {
    type Sample = [usize; LANES];
    type Chains = (Self::Sample, Random);

    const CHAINS: usize = LANES;

    fn chains(&self, start: Option<&Self::Sample>, seed: u64, stream: u64) -> Self::Chains {
        let mut random = Random::new(seed, stream);
        let uniform =
            random.uniform_lanes().0.map(|uniform| (f64::from(uniform) * self.0.len() as f64) as usize);
        (start.copied().unwrap_or(uniform), random)
    }

    fn anneal(&self, chains: &mut Self::Chains, step: AnnealingStep, gains: &mut [f64]) {
        gains.copy_from_slice(&self.free_energies(chains, step.from - step.to).0);
        self.sweep(chains, step.to, false);
    }

    fn base_log_z(&self) -> f64 {
        (self.0.len() as f64).ln()
    }
}

impl TileEnergy for Softmax {
    fn free_energies(&self, (levels, _): &mut Self::Chains, lambda: f32) -> Sums {
        Sums(levels.map(|level| f64::from(lambda) * self.0[level]))
    }

    fn sweep(&self, (levels, random): &mut Self::Chains, lambda: f32, _: bool) {
        let (sides, chances) = (random.uniform_lanes().0, random.uniform_lanes().0);
        for (level, (side, chance)) in levels.iter_mut().zip(sides.into_iter().zip(chances)) {
            let next = level.wrapping_add_signed(if side < 0.5 { -1 } else { 1 });
            if self.0.get(next).is_some_and(|energy| chance.ln() < lambda * (self.0[*level] - energy) as f32)
            {
                *level = next;
            }
        }
    }

    fn exchange(first: &mut Self::Chains, second: &mut Self::Chains, log_ratio: &Lanes) -> Lanes {
        let accepted = first.1.accept(log_ratio);
        for lane in (0..LANES).filter(|&lane| accepted.0[lane] == 1.0) {
            std::mem::swap(&mut first.0[lane], &mut second.0[lane]);
        }
        accepted
    }

    fn summaries((levels, _): &Self::Chains) -> impl Iterator<Item = Lanes> {
        std::iter::once(Lanes(levels.map(|level| level as f32)))
    }
}

/// Where 32 tiles of chains end, and their R-hat.
fn run(rungs: u64) -> (Vec<[usize; LANES]>, f64) {
    let tile = |tile: u64| {
        let mut ladder = Ladder::from_rungs((0..rungs).map(|rung| WALLED.chains(None, tile, rung)).collect());
        (0..300).for_each(|_| ladder.sweep(&WALLED, false));
        let mut recording = Recording::default();
        for _ in 0..64 {
            (0..20).for_each(|_| ladder.sweep(&WALLED, false));
            recording.record(&WALLED, ladder.top_mut());
        }
        (ladder.top().0, recording)
    };
    let (samples, recordings): (Vec<_>, Vec<_>) = (0..32).map(tile).unzip();
    (samples, diagnose(&recordings).r_hat)
}

#[test]
fn a_softmax_unit_is_tempered_diagnosed_and_annealed() {
    let log_z = log_sum_exp(&Vec::from_iter(WALLED.0.iter().map(|energy| -energy)));
    let ((samples, r_hat), exact) = (run(5), (-log_z).exp());
    assert!(r_hat < 1.05 && run(1).1 > 2.0, "{r_hat}");

    let levels = samples.as_flattened();
    let (count, first) = (levels.len() as f64, levels.iter().filter(|&&level| level == 0).count() as f64);
    assert!(
        (first / count - exact).abs() < 4.0 * (exact * (1.0 - exact) / count).sqrt(),
        "{first} of {count}"
    );

    let (found, _) = Path::default().run(&WALLED, &samples, 200, 99, &Context::new()).unwrap();
    // The stated error is at least four standard errors of the midpoint.
    assert!(found.error < 0.1 && (found.value - log_z).abs() < found.error, "{found:?} against {log_z}");
}
