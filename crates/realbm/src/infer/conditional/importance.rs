//! Importance sampling in a subspace, from evenly spread points and a proposal that is fitted to the posterior.

use std::f64::consts::PI;
use std::sync::Arc;

use faer::Side;
use rand::Rng;

use super::Effort;
use super::modes::Cuts;
use super::particles::{Particles, effective_size, normalise};
use super::subspace::{OpenUnit, Subspace};
use crate::energy::{Batch, Modes};
use crate::infer::samplers::jump::Proposer;
use crate::kernels::linalg::{Mat64, gram, product};
use crate::kernels::product::{Write, multiply};
use crate::kernels::random::ScalarRandom;
use crate::kernels::{LANES, Lanes, Matrix, vectorized};

/// The square root of each is one axis's step from point to point. More axes than these are left to annealing.
const PRIMES: [u8; 24] =
    [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89];
/// So are more missing entries than this.
const MOST_ENTRIES: usize = 16;
/// In so few entries a broad proposal reaches every mode.
const FEW_ENTRIES: usize = 1;
const MOST_FITTINGS: usize = 5;
/// The proposal's variance over the posterior's.
const INFLATION: f64 = 1.4;
/// The last proposal is tried for this many rounds.
const MOST_ROUNDS: usize = 12;

/// The share of a level's chance that is spread evenly, so that an unlikely level's is measured too.
const EVEN_SHARE: f64 = 0.12;

/// Independent logistic variates, whose tails are heavier than any posterior's, under an affine map, and independent
/// levels.
struct Proposal {
    covariance: Mat64,
    /// From the variates, and a 1, to a point.
    map: Matrix,
    log_volume: f64,
    /// For each open unit, those of its levels.
    chances: Vec<Vec<f64>>,
    /// Each axis's place on a circle, and its step.
    phases: Vec<(u32, u32)>,
}

impl Proposal {
    fn new(
        mean: &[f64],
        covariance: Mat64,
        chances: Vec<Vec<f64>>,
        random: &mut ScalarRandom,
    ) -> Option<Self> {
        let (count, unit) = (mean.len(), 3f64.sqrt() / PI);
        let factor = covariance.llt(Side::Lower).ok().filter(|_| count <= MOST_ENTRIES)?;
        let entry = |row: usize, col: usize| match (row < count, col < count) {
            (true, true) if col <= row => unit * factor.L()[(row, col)],
            (true, false) => mean[row],
            _ => f64::from(row == col),
        };
        let step = |prime: u8| (f64::from(prime).sqrt().fract() * f64::from(u32::MAX)) as u32;
        Some(Self {
            map: Matrix::from_fn(count + 1, count + 1, |row, col| entry(row, col) as f32),
            log_volume: (0..count).map(|axis| entry(axis, axis).ln()).sum(),
            phases: PRIMES
                .get(..count + chances.len())?
                .iter()
                .map(|&prime| (random.next_u32(), step(prime)))
                .collect(),
            covariance,
            chances,
        })
    }

    /// Add `count` tiles of points, with their log weights.
    fn extend(&mut self, subspace: &Subspace<'_>, batch: &mut Batch, count: usize, found: &mut Found) {
        let (mut variates, axes) = (subspace.origin(), subspace.axes());
        for _ in 0..count {
            let mut log_densities = Lanes::ZERO;
            let mut uniforms = self.phases.iter_mut().map(|(phase, step)| {
                Lanes::from_fn(|_| {
                    *phase = phase.wrapping_add(*step);
                    ((*phase >> 8) | 1) as f32 / (1 << 24) as f32
                })
            });
            for (variate, uniform) in variates.lanes_mut()[..axes - 1].iter_mut().zip(&mut uniforms) {
                vectorized!(s => {
                    let (below, above) = (uniform.get(s).ln(), uniform.get(s).mul_add(-1.0, 1.0).ln());
                    variate.set(below - above);
                    log_densities.add(below + above);
                });
            }
            let mut points = Matrix::tile(variates.rows());
            let (reals, levels) = points.lanes_mut().split_at_mut(axes);
            multiply(reals, self.map.view(), &variates.lanes()[..axes], Write::Replace);
            for (((out, open), chances), uniform) in
                levels.iter_mut().zip(&subspace.open).zip(&self.chances).zip(uniforms)
            {
                vectorized!(s => {
                    let (mut passed, mut chosen) = (0.0, Lanes::ONE.get(s));
                    for (&(level, _), &chance) in open.levels.iter().zip(chances) {
                        out.set(uniform.get(s).if_below(passed as f32, out.get(s), level as f32));
                        chosen = uniform.get(s).if_below(passed as f32, chosen, chance as f32);
                        passed += chance;
                    }
                    log_densities.add(chosen.ln());
                });
            }
            let targets = subspace.log_density(&points, batch).into_iter().zip(log_densities.0);
            found.log_weights.extend(targets.map(|(target, own)| target - f64::from(own) + self.log_volume));
            found.tiles.push(points);
        }
    }

    /// The proposal for points with these weights. It keeps a share of this one, in case they missed something.
    fn refitted(
        &self,
        subspace: &Subspace<'_>,
        tiles: &[Matrix],
        weights: &[f64],
        random: &mut ScalarRandom,
    ) -> Option<Self> {
        let count = subspace.missing.len();
        let at = |point: usize, axis: usize| f64::from(tiles[point / LANES].lanes()[axis].0[point % LANES]);
        let mean: Vec<f64> = (0..count)
            .map(|axis| weights.iter().enumerate().map(|(point, weight)| weight * at(point, axis)).sum())
            .collect();
        let offsets = Mat64::from_fn(weights.len(), count, |point, axis| {
            weights[point].sqrt() * (at(point, axis) - mean[axis])
        });
        let (found, kept) = (product(offsets.transpose(), offsets.as_ref()), effective_size(weights).recip());
        let entry = |row, col| INFLATION * found[(row, col)] + kept * self.covariance[(row, col)];
        let chances = |(index, open): (usize, &OpenUnit)| {
            let mut found = vec![0.0; open.levels[open.levels.len() - 1].0 + 1];
            (0..weights.len())
                .for_each(|point| found[at(point, subspace.axes() + index) as usize] += weights[point]);
            let blend =
                open.levels.iter().zip(&self.chances[index]).map(|(level, old)| found[level.0] + kept * old);
            evened(blend, EVEN_SHARE / (subspace.open.len() as f64).sqrt())
        };
        let chances = subspace.open.iter().enumerate().map(chances).collect();
        Self::new(&mean, Mat64::from_fn(count, count, entry), chances, random)
    }
}

/// Chances in proportion to the `masses`, but for a `share` that is the same for all.
fn evened(masses: impl ExactSizeIterator<Item = f64> + Clone, share: f64) -> Vec<f64> {
    let (total, count) = (masses.clone().sum::<f64>(), masses.len() as f64);
    masses.map(|mass| (1.0 - share) * mass / total + share / count).collect()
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
    let (entries, mut batch) = (subspace.missing.len(), subspace.batch());
    let first = |variance: f64, even: f64, random: &mut ScalarRandom| {
        let chances = subspace.open.iter().map(|open| evened(open.levels.iter().map(|level| level.1), even));
        let covariance = Mat64::from_fn(entries, entries, |row, col| variance * f64::from(row == col));
        Proposal::new(&vec![0.0; entries], covariance, chances.collect(), random)
    };
    if subspace.is_filler {
        // Training drew them from just this.
        let (mut found, tiles) = (Found::default(), if effort == Effort::Fine { 4 } else { 1 });
        first(1.1 * f64::from(subspace.network.base_precision()), 0.0, random)?
            .extend(subspace, &mut batch, tiles, &mut found);
        let particles = Particles::new(found.tiles, &found.log_weights);
        if effective_size(&particles.weights) >= 0.35 * particles.weights.len() as f64 {
            return Some(particles);
        }
    }
    let modes = if entries > FEW_ENTRIES { Cuts::new(subspace).plausible() } else { Vec::new() };
    if modes.is_empty() {
        return fitted(subspace, first(1.0, 0.3, random)?, None, effort, &mut batch, random);
    }
    // One proposal would settle on one mode, so each mode's region is integrated apart.
    let (mut regions, mut each) = (Modes::new(modes.clone()).map(Arc::new).map(Proposer::new), Vec::new());
    for (index, mode) in modes.iter().enumerate() {
        let chances = subspace.open.iter().zip(&mode.levels);
        let chances = chances.map(|(open, own)| evened(open.levels.iter().map(|level| own[level.0]), 0.3));
        let proposal =
            Proposal::new(&mode.centre, gram(mode.root().as_ref()) * 2.0, chances.collect(), random)?;
        let region = regions.as_mut().map(|regions| (regions, index));
        each.push(fitted(subspace, proposal, region, effort, &mut batch, random)?);
    }
    Some(Particles::joined(each))
}

/// Points from a `proposal` that is first fitted to the posterior, or to that within one mode's `region`.
fn fitted(
    subspace: &Subspace<'_>,
    mut proposal: Proposal,
    mut region: Option<(&mut Proposer, usize)>,
    effort: Effort,
    batch: &mut Batch,
    random: &mut ScalarRandom,
) -> Option<Particles> {
    let (entries, count) = (subspace.missing.len(), subspace.missing.len() + subspace.open.len());
    let (tiles, wanted) = match effort {
        Effort::Rough => (rough_tiles(count), 24.0),
        Effort::Fine => (8 + count / 2, 240.0),
    };
    let mut extend = |proposal: &mut Proposal, found: &mut Found| {
        let before = found.tiles.len();
        proposal.extend(subspace, batch, tiles, found);
        let Some((regions, own)) = &mut region else { return };
        let places = found.tiles[before..].iter().flat_map(|tile| regions.regions(&tile.lanes()[..entries]));
        let outside =
            found.log_weights[before * LANES..].iter_mut().zip(places).filter(|each| each.1 != *own);
        outside.for_each(|(weight, _)| *weight = f64::NEG_INFINITY);
    };
    for _ in 0..MOST_FITTINGS {
        let mut pilot = Found::default();
        extend(&mut proposal, &mut pilot);
        let (points, weights, is_loose) = pilot.flattened((6 + 3 * count) as f64)?;
        proposal = proposal.refitted(subspace, &points, &weights, random)?;
        if !is_loose {
            break;
        }
    }
    let mut found = Found::default();
    for round in 1..=MOST_ROUNDS {
        extend(&mut proposal, &mut found);
        let (weights, log_mass) = normalise(&found.log_weights);
        let size = effective_size(&weights);
        if size >= wanted || (round == MOST_ROUNDS && size >= 0.25 * wanted) {
            return Some(Particles { tiles: found.tiles, weights, log_mass });
        }
    }
    None
}
