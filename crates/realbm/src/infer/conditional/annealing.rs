//! Annealing on a slice, from the normal at λ = 0, with resampling whenever the weights grow uneven.

use std::f64::consts::TAU;

use super::cloud::{normalise, worth};
use super::{Cloud, Effort, Slice, SliceWalker};
use crate::base::{Context, Result};
use crate::infer::samplers::spacing::dense_at_ends;
use crate::kernels::{LANES, Matrix};

/// Tiles of points kept at the end, and the sweeps between them.
const KEPT_TILES: usize = 12;
const SWEEPS_APART: usize = 2;

pub fn explore(slice: &Slice<'_>, effort: Effort, seed: u64, context: &Context) -> Result<Cloud> {
    let (network, count) = (slice.network, slice.missing.len());
    let (steps, kept) = match effort {
        Effort::Rough => (32 + 3 * count, 1),
        Effort::Fine => (256 + 16 * count, KEPT_TILES),
    };
    let mut walker = SliceWalker::new(slice, seed);
    walker.place(&slice.origin());
    let aside = (network.dim()..slice.to_y.rows()).map(|entry| f64::from(slice.to_y[entry][count]).powi(2));
    let at_origin = network.free_energy(&mut walker.chains.batch, 0.0).0[0] + 0.5 * aside.sum::<f64>();
    let mut log_weights = [0.5 * count as f64 * TAU.ln() - at_origin; LANES];
    walker.sweep(0.0);
    for pair in dense_at_ends(steps + 1).windows(2) {
        context.check()?;
        let [before, after] =
            [pair[0], pair[1]].map(|lambda| network.free_energy(&mut walker.chains.batch, lambda).0);
        (0..LANES).for_each(|lane| log_weights[lane] += before[lane] - after[lane]);
        if worth(&normalise(&log_weights).0) < 0.5 * LANES as f64 {
            let cloud = Cloud::new(vec![walker.gibbs.rows.clone()], &log_weights);
            let shift = f64::from(walker.chains.random.uniform_lanes().0[0]);
            walker.place(&cloud.points_at(std::array::from_fn(|lane| (lane as f64 + shift) / LANES as f64)));
            log_weights = [cloud.log_mass; LANES];
        }
        walker.sweep(pair[1]);
    }
    let later = |_| {
        (0..SWEEPS_APART).for_each(|_| walker.sweep(1.0));
        walker.gibbs.rows.clone()
    };
    let tiles: Vec<Matrix> = (0..kept).map(later).collect();
    Ok(Cloud::new(tiles, &log_weights.repeat(kept)))
}
