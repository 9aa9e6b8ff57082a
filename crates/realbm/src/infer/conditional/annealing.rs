//! Annealing in a subspace, from the normal at λ = 0, with resampling whenever the weights grow uneven.

use std::f64::consts::TAU;

use super::Effort;
use super::particles::{Particles, effective_size, normalise};
use super::subspace::{Subspace, SubspaceChains};
use crate::base::{Context, Result};
use crate::infer::samplers::spacing::dense_at_ends;
use crate::kernels::{LANES, Matrix};

/// Tiles of points kept at the end, and the sweeps between them.
const KEPT_TILES: usize = 12;
const SWEEPS_APART: usize = 2;

pub fn explore(subspace: &Subspace<'_>, effort: Effort, seed: u64, context: &Context) -> Result<Particles> {
    let count = subspace.missing.len() + subspace.open.len();
    let (steps, kept) = match effort {
        Effort::Rough => (32 + 3 * count, 1),
        Effort::Fine => (256 + 16 * count, KEPT_TILES),
    };
    let mut chains = SubspaceChains::new(subspace, seed);
    let mut proposer = chains.proposer();
    let mut sweep = |chains: &mut SubspaceChains<'_>, lambda| {
        chains.sweep(lambda);
        proposer.iter_mut().for_each(|proposer| chains.jump(proposer, lambda));
    };
    chains.place(&subspace.origin());
    let at_origin = chains.free_energies(0.0)[0] + subspace.aside_at_origin();
    let of_levels: f64 = subspace.open.iter().map(|open| (open.levels.len() as f64).ln()).sum();
    let mut log_weights = [0.5 * subspace.missing.len() as f64 * TAU.ln() + of_levels - at_origin; LANES];
    chains.sweep(0.0);
    for pair in dense_at_ends(steps + 1).windows(2) {
        context.check()?;
        let [before, after] = [pair[0], pair[1]].map(|lambda| chains.free_energies(lambda));
        (0..LANES).for_each(|lane| log_weights[lane] += before[lane] - after[lane]);
        if effective_size(&normalise(&log_weights).0) < 0.5 * LANES as f64 {
            let particles = Particles::new(vec![chains.points()], &log_weights);
            let shift = chains.uniforms()[0];
            chains.place(
                &particles.points_at(std::array::from_fn(|lane| (lane as f64 + shift) / LANES as f64)),
            );
            log_weights = [particles.log_mass; LANES];
        }
        sweep(&mut chains, pair[1]);
    }
    let later = |_| {
        (0..SWEEPS_APART).for_each(|_| sweep(&mut chains, 1.0));
        chains.points()
    };
    let tiles: Vec<Matrix> = (0..kept).map(later).collect();
    Ok(Particles::new(tiles, &log_weights.repeat(kept)))
}
