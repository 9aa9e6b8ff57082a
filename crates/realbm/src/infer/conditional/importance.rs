//! Importance sampling in a subspace, from evenly spread points and a proposal that is fitted to the posterior.

use std::f64::consts::PI;

use faer::Side;
use rand::Rng;

use super::Effort;
use super::particles::{Particles, effective_size, normalise};
use super::subspace::Subspace;
use crate::energy::Batch;
use crate::kernels::linalg::{Mat64, product};
use crate::kernels::product::{Write, multiply};
use crate::kernels::random::ScalarRandom;
use crate::kernels::{LANES, Lanes, Matrix, vectorized};

/// The square root of each is one axis's step from point to point. More axes than these are left to annealing.
const PRIMES: [u8; 16] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53];
const MOST_FITTINGS: usize = 5;
/// The proposal's variance over the posterior's.
const INFLATION: f64 = 1.4;
/// The last proposal is tried for this many rounds.
const MOST_ROUNDS: usize = 12;

/// Independent logistic variates, whose tails are heavier than any posterior's, under an affine map.
struct Proposal {
    covariance: Mat64,
    /// From the variates, and a 1, to a point.
    map: Matrix,
    log_volume: f64,
    /// Each axis's place on a circle, and its step.
    phases: Vec<(u32, u32)>,
}

impl Proposal {
    fn new(mean: &[f64], covariance: Mat64, random: &mut ScalarRandom) -> Option<Self> {
        let (count, unit) = (mean.len(), 3f64.sqrt() / PI);
        let factor = covariance.llt(Side::Lower).ok()?;
        let entry = |row: usize, col: usize| match (row < count, col < count) {
            (true, true) if col <= row => unit * factor.L()[(row, col)],
            (true, false) => mean[row],
            _ => f64::from(row == col),
        };
        let step = |prime: u8| (f64::from(prime).sqrt().fract() * f64::from(u32::MAX)) as u32;
        Some(Self {
            map: Matrix::from_fn(count + 1, count + 1, |row, col| entry(row, col) as f32),
            log_volume: (0..count).map(|axis| entry(axis, axis).ln()).sum(),
            phases: PRIMES.get(..count)?.iter().map(|&prime| (random.next_u32(), step(prime))).collect(),
            covariance,
        })
    }

    /// Add `count` tiles of points, with their log weights.
    fn extend(&mut self, subspace: &Subspace<'_>, batch: &mut Batch, count: usize, found: &mut Found) {
        let mut variates = subspace.origin();
        for _ in 0..count {
            let mut log_densities = Lanes::ZERO;
            for (variate, (phase, step)) in variates.lanes_mut().iter_mut().zip(&mut self.phases) {
                let uniform = Lanes::from_fn(|_| {
                    *phase = phase.wrapping_add(*step);
                    ((*phase >> 8) | 1) as f32 / (1 << 24) as f32
                });
                vectorized!(s => {
                    let (below, above) = (uniform.get(s).ln(), uniform.get(s).mul_add(-1.0, 1.0).ln());
                    variate.set(below - above);
                    log_densities.add(below + above);
                });
            }
            let mut points = Matrix::tile(variates.rows());
            multiply(points.lanes_mut(), self.map.view(), variates.lanes(), Write::Replace);
            let targets = subspace.log_density(&points, batch).into_iter().zip(log_densities.0);
            found.log_weights.extend(targets.map(|(target, own)| target - f64::from(own) + self.log_volume));
            found.tiles.push(points);
        }
    }

    /// The proposal for points with these weights. It keeps a share of this one, in case they missed something.
    fn refitted(&self, tiles: &[Matrix], weights: &[f64], random: &mut ScalarRandom) -> Option<Self> {
        let count = self.phases.len();
        let at = |point: usize, axis: usize| f64::from(tiles[point / LANES].lanes()[axis].0[point % LANES]);
        let mean: Vec<f64> = (0..count)
            .map(|axis| weights.iter().enumerate().map(|(point, weight)| weight * at(point, axis)).sum())
            .collect();
        let offsets = Mat64::from_fn(weights.len(), count, |point, axis| {
            weights[point].sqrt() * (at(point, axis) - mean[axis])
        });
        let (found, kept) = (product(offsets.transpose(), offsets.as_ref()), effective_size(weights).recip());
        let entry = |row, col| INFLATION * found[(row, col)] + kept * self.covariance[(row, col)];
        Self::new(&mean, Mat64::from_fn(count, count, entry), random)
    }
}

#[derive(Default)]
struct Found {
    tiles: Vec<Matrix>,
    log_weights: Vec<f64>,
}

impl Found {
    /// The weights, flattened until they are worth `least` points, and whether they had to be.
    fn flattened(mut self, least: f64) -> Option<(Vec<Matrix>, Vec<f64>, bool)> {
        for halvings in 0..12 {
            let weights = normalise(&self.log_weights).0;
            if effective_size(&weights) >= least {
                return Some((self.tiles, weights, halvings > 0));
            }
            self.log_weights.iter_mut().for_each(|weight| *weight *= 0.5);
        }
        None
    }
}

/// About how many points a rough integral over so many entries takes, with its pilot runs.
pub fn rough_points(count: usize) -> usize {
    if count == 0 { 1 } else { 3 * LANES * rough_tiles(count) }
}

fn rough_tiles(count: usize) -> usize {
    1 + count.div_ceil(2)
}

/// `None` if the points cannot be brought to cover the posterior.
pub fn explore(subspace: &Subspace<'_>, effort: Effort, random: &mut ScalarRandom) -> Option<Particles> {
    let count = subspace.missing.len();
    let (tiles, wanted) = match effort {
        Effort::Rough => (rough_tiles(count), 24.0),
        Effort::Fine => (8 + count / 2, 240.0),
    };
    let mut proposal = Proposal::new(&vec![0.0; count], Mat64::identity(count, count), random)?;
    let mut batch = subspace.network.batch();
    for _ in 0..MOST_FITTINGS {
        let mut pilot = Found::default();
        proposal.extend(subspace, &mut batch, tiles, &mut pilot);
        let (points, weights, is_loose) = pilot.flattened((6 + 3 * count) as f64)?;
        proposal = proposal.refitted(&points, &weights, random)?;
        if !is_loose {
            break;
        }
    }
    let mut found = Found::default();
    for round in 1..=MOST_ROUNDS {
        proposal.extend(subspace, &mut batch, tiles, &mut found);
        let (weights, log_mass) = normalise(&found.log_weights);
        let size = effective_size(&weights);
        if size >= wanted || (round == MOST_ROUNDS && size >= 0.25 * wanted) {
            return Some(Particles { tiles: found.tiles, weights, log_mass });
        }
    }
    None
}
