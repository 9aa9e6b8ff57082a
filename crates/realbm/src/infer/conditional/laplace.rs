//! Importance sampling from one Gaussian, where the network hardly bends a subspace, as in most wide tables.
//!
//! The Gaussian's mean and precision come from the forces one deviation each way along every axis. That takes a few
//! tiles, where fitting a proposal to points takes dozens.

use std::f64::consts::TAU;

use super::Effort;
use super::particles::{Particles, effective_size};
use super::subspace::Subspace;
use crate::energy::Batch;
use crate::kernels::linalg::{Mat64, inverse_factor, product};
use crate::kernels::product::{Write, multiply};
use crate::kernels::{LANES, Lanes, Matrix, Random};

/// With fewer dimensions or missing entries, the search for a posterior of any shape is cheap.
const FEWEST: (usize, usize) = (32, 4);
/// The most by which the precision's eigenvalues may differ from 1, as a mean square.
const MOST_BEND: f64 = 0.15;
/// The share of their number that the points must be worth.
const LEAST_WORTH: f64 = 0.6;
const FINE_TILES: usize = 8;

/// The mean force, and the precision.
fn probe(subspace: &Subspace<'_>, batch: &mut Batch) -> (Mat64, Mat64) {
    let (count, network) = (subspace.missing.len(), subspace.network);
    let (mut mean, mut precision) = (Mat64::zeros(count, 1), Mat64::zeros(count, count));
    let (mut in_z, mut in_w, dim) = (Matrix::tile(network.dim()), Matrix::tile(count + 1), network.dim());
    let mut aside = Matrix::tile(subspace.to_y.rows() - dim);
    for first in (0..count).step_by(LANES / 2) {
        let (axes, mut points) = (first..count.min(first + LANES / 2), subspace.origin());
        axes.clone().for_each(|axis| points[axis][2 * (axis - first)..][..2].copy_from_slice(&[1.0, -1.0]));
        network.place_mapped(batch, subspace.to_y.view(), points.lanes());
        network.force(batch, 1.0, &mut in_z);
        let (rest, back) = (dim..subspace.to_y.rows(), subspace.to_y.transposed());
        multiply(in_w.lanes_mut(), back.cols(0..dim), in_z.lanes(), Write::Replace);
        multiply(aside.lanes_mut(), subspace.to_y.view().rows(rest.clone()), points.lanes(), Write::Replace);
        aside.scale_lanes(&Lanes([-1.0; LANES]));
        multiply(in_w.lanes_mut(), back.cols(rest), aside.lanes(), Write::Add);
        for (axis, entry) in axes.flat_map(|axis| (0..count).map(move |entry| (axis, entry))) {
            let [up, down] = [0, 1].map(|side| f64::from(in_w[entry][2 * (axis - first) + side]));
            mean[(entry, 0)] += up.midpoint(down) / count as f64;
            precision[(entry, axis)] += 0.25 * (down - up);
            precision[(axis, entry)] += 0.25 * (down - up);
        }
    }
    (mean, precision)
}

/// `None` if the posterior is not so plain.
pub fn explore(subspace: &Subspace<'_>, effort: Effort, seed: u64) -> Option<Particles> {
    let (count, network) = (subspace.missing.len(), subspace.network);
    if network.dim() < FEWEST.0 || count < FEWEST.1 || !subspace.open.is_empty() || network.groups().len() > 1
    {
        return None;
    }
    let mut batch = subspace.batch();
    let (force, precision) = probe(subspace, &mut batch);
    let bend = (&precision - Mat64::identity(count, count)).squared_norm_l2() / count as f64;
    let root = inverse_factor(precision.as_ref()).filter(|_| bend < MOST_BEND)?;
    let mean = product(root.transpose(), product(root.as_ref(), force.as_ref()).as_ref());
    let map = Matrix::from_fn(count + 1, count + 1, |row, col| match (row < count, col < count) {
        (true, true) => root[(col, row)] as f32,
        (true, false) => mean[(row, 0)] as f32,
        _ => f32::from(row == col),
    });
    let log_volume = (0..count).map(|axis| root[(axis, axis)].ln() + 0.5 * TAU.ln()).sum::<f64>();

    let (mut random, mut normals) = (Random::new(seed, 0), subspace.origin());
    let (mut tiles, mut log_weights) = (Vec::new(), Vec::new());
    for _ in 0..if effort == Effort::Fine { FINE_TILES } else { 1 } {
        random.fill_normal(&mut normals.lanes_mut()[..count]);
        // In opposite pairs, which give a Gaussian's mean exactly.
        for Lanes(axis) in &mut normals.lanes_mut()[..count] {
            (0..LANES / 2).for_each(|lane| axis[lane + LANES / 2] = -axis[lane]);
        }
        let (mut points, squares) = (subspace.origin(), normals.dot_lanes(&normals));
        multiply(points.lanes_mut(), map.view(), normals.lanes(), Write::Replace);
        let targets = subspace.log_density(&points, &mut batch).into_iter().zip(squares.0);
        log_weights
            .extend(targets.map(|(target, square)| target + 0.5 * f64::from(square - 1.0) + log_volume));
        tiles.push(points);
    }
    let particles = Particles::new(tiles, &log_weights);
    (effective_size(&particles.weights) >= LEAST_WORTH * log_weights.len() as f64).then_some(particles)
}
