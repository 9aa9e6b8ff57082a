//! With a row's known entries fixed, `y = Bu` moves in an affine subspace of the model's space.
//!
//! All 32 lanes work on the same row, so its result depends on no other. A few missing entries are integrated by
//! [`importance`] sampling, which needs no mixing; many, or a posterior that it cannot cover, by [`annealing`]. Where only
//! some levels are open, they are summed over, and a nearly Gaussian posterior takes the short way of [`laplace`].

use super::modes::Cuts;
use super::particles::Particles;
use super::{Effort, Evidence, ObservedGibbs, annealing, importance, laplace};
use crate::base::{Context, Result};
use crate::data::coding::{Coded, Coding};
use crate::energy::{Batch, Network};
use crate::infer::samplers::ChainState;
use crate::infer::samplers::jump::{LEAST_LAMBDA, Proposer, accept};
use crate::kernels::linalg::dot;
use crate::kernels::product::{Write, multiply};
use crate::kernels::random::{derive_seed, scalar_random};
use crate::kernels::{LANES, Matrix, Random};

/// Sweeps that part the copies which resampling makes.
const PARTING_SWEEPS: usize = 6;
/// Sets of levels that are listed in full.
const MOST_LISTED: usize = 1024;

/// A softmax unit whose level is not known.
pub struct OpenUnit {
    pub unit: usize,
    /// Those that it may have, each with its share of the training rows.
    pub levels: Vec<(usize, f64)>,
}

/// The rows that agree with one row's known entries.
///
/// A point is a tile with a coordinate w for each missing entry, then a row of ones, and then the level of each
/// open unit. The normal at λ = 0 is standard in w, so f32 is enough however nearly the columns are tied.
pub struct Subspace<'a> {
    pub network: &'a Network,
    /// The missing entries, ascending.
    pub missing: Vec<usize>,
    pub open: Vec<OpenUnit>,
    /// Whether all that is missing or open is a filler, whose distribution is then known well.
    pub is_filler: bool,
    pub allowed: Vec<bool>,
    /// Each unit's level, or the first that it may have.
    codes: Vec<f32>,
    /// For each missing entry, its factor on each row of a point.
    to_cells: Matrix,
    /// From a point to y.
    pub to_y: Matrix,
    /// `log |det ∂u/∂w|`.
    pub log_volume: f64,
}

impl<'a> Subspace<'a> {
    /// The numbers of `coded` are u.
    pub fn new(network: &'a Network, basis: &Matrix, coding: &Coding, coded: Coded) -> Self {
        let (row, mut open, mut codes) = (&coded.numbers, Vec::new(), Vec::new());
        for (unit, (allowed, shares)) in coding.by_unit(&coded.allowed).zip(coding.shares()).enumerate() {
            let levels = shares.iter().copied().enumerate().filter(|level| allowed[level.0]);
            codes.push(levels.clone().next().map_or(0.0, |level| level.0 as f32));
            open.extend(levels.clone().nth(1).map(|_| OpenUnit { unit, levels: levels.collect() }));
        }
        let missing: Vec<usize> = (0..row.len()).filter(|&entry| row[entry].is_nan()).collect();
        let (width, count) = (row.len(), missing.len());
        let root = f64::from(network.base_precision()).sqrt();
        let weight = |entry: usize| if entry < network.dim() { root } else { 1.0 };
        let (given, mut factors) =
            (Vec::from_iter(row.iter().map(|&u| if u.is_nan() { 0.0 } else { u })), vec![0.0; width]);
        let in_y = |entry: usize| {
            factors.iter_mut().zip(&basis[entry]).for_each(|(wide, &factor)| *wide = factor.into());
            dot(&factors, &given)
        };
        let known = Vec::from_iter((0..width).map(in_y));
        // Gram and Schmidt's method. Each vector is a move in y, followed by the move in u that makes it.
        let (mut vectors, mut log_volume) = (Vec::<Vec<f64>>::new(), 0.0);
        for index in 0..=count {
            let column = missing.get(index);
            let in_y = |entry: usize| column.map_or(known[entry], |&column| basis[entry][column].into());
            let mut vector: Vec<f64> = (0..width).map(|entry| weight(entry) * in_y(entry)).collect();
            vector.extend((0..count).map(|cell| f64::from(cell == index)));
            for earlier in &vectors {
                let along = dot(&earlier[..width], &vector);
                vector.iter_mut().zip(earlier).for_each(|(own, earlier)| *own -= along * earlier);
            }
            if column.is_some() {
                let length = dot(&vector[..width], &vector).sqrt();
                vector.iter_mut().for_each(|entry| *entry /= length);
                log_volume -= length.ln();
            }
            vectors.push(vector);
        }
        Self {
            to_cells: Matrix::from_fn(count, count + 1, |cell, axis| vectors[axis][width + cell] as f32),
            to_y: Matrix::from_fn(width, count + 1, |entry, axis| {
                (vectors[axis][entry] / weight(entry)) as f32
            }),
            network,
            missing,
            log_volume,
            open,
            codes,
            is_filler: !coded.has_unknown,
            allowed: coded.allowed,
        }
    }

    /// A batch that holds the known levels.
    pub fn batch(&self) -> Batch {
        let mut batch = self.network.batch();
        self.network.restrict(&mut batch, &self.allowed);
        batch
    }

    /// Rows of a point that are not levels.
    pub fn axes(&self) -> usize {
        self.missing.len() + 1
    }

    /// A unit's level at one of some points.
    pub fn level(&self, points: &Matrix, lane: usize, unit: usize) -> f32 {
        self.open
            .binary_search_by_key(&unit, |open| open.unit)
            .map_or(self.codes[unit], |at| points[self.axes() + at][lane])
    }

    fn set_levels(&self, points: &Matrix, batch: &mut Batch) {
        for (open, levels) in self.open.iter().zip(&points.lanes()[self.axes()..]) {
            batch.codes.lanes_mut()[open.unit] = *levels;
        }
    }

    /// Every set of levels with its exact weight, if they are few and no entry is missing.
    fn listed(&self) -> Option<Particles> {
        let count = self.open.iter().try_fold(1usize, |count, open| count.checked_mul(open.levels.len()));
        let count = count.filter(|&count| count <= MOST_LISTED && self.missing.is_empty())?;
        let (mut batch, mut tiles, mut log_weights) = (self.batch(), Vec::new(), Vec::new());
        for first in (0..count).step_by(LANES) {
            let mut points = self.origin();
            for (lane, mut set) in (first..first + LANES).enumerate() {
                for (axis, OpenUnit { levels, .. }) in (self.axes()..).zip(&self.open) {
                    (points[axis][lane], set) = (levels[set % levels.len()].0 as f32, set / levels.len());
                }
            }
            log_weights.extend(self.log_density(&points, &mut batch).into_iter().take(count - first));
            tiles.push(points);
        }
        let each = Particles::new(tiles, &log_weights);
        Some(Particles { log_mass: each.log_mass + (count as f64).ln(), ..each })
    }

    /// Weighted points from the posterior, and `log ∫ exp(−F(z) − ½ |aside|²)` over the missing entries.
    pub fn explore(&self, effort: Effort, seed: u64, context: &Context) -> Result<Particles> {
        context.check()?;
        let quick = self.listed().or_else(|| laplace::explore(self, effort, derive_seed(seed, 2)));
        let mut particles =
            match quick.or_else(|| importance::explore(self, effort, &mut scalar_random(seed, 0))) {
                Some(particles) => particles,
                None => annealing::explore(self, effort, derive_seed(seed, 1), context)?,
            };
        particles.log_mass += self.log_volume;
        Ok(particles)
    }

    /// 32 draws from the posterior.
    pub fn draw(&self, particles: &Particles, seed: u64) -> Matrix {
        let mut chains = SubspaceChains::new(self, seed);
        let positions = chains.uniforms();
        chains.place(&particles.points_at(positions));
        (0..PARTING_SWEEPS).for_each(|_| chains.sweep(1.0));
        chains.points()
    }

    /// The missing entries of u at each point.
    pub fn cells(&self, points: &Matrix) -> Matrix {
        let mut cells = Matrix::tile(self.missing.len());
        multiply(cells.lanes_mut(), self.to_cells.view(), &points.lanes()[..self.axes()], Write::Replace);
        cells
    }

    /// The log density at each point, without its normaliser.
    pub fn log_density(&self, points: &Matrix, batch: &mut Batch) -> [f64; LANES] {
        self.energies(points, batch, 1.0).map(|energy| -energy)
    }

    fn energies(&self, points: &Matrix, batch: &mut Batch, lambda: f32) -> [f64; LANES] {
        let (dim, count) = (self.network.dim(), self.missing.len());
        self.set_levels(points, batch);
        self.network.place_mapped(batch, self.to_y.view(), &points.lanes()[..self.axes()]);
        let mut energies = self.network.free_energy(batch, lambda).0;
        for entry in dim..self.to_y.rows() {
            // In f64, because a row that breaks a tie is a thousand deviations out here.
            let mut aside = [0.0; LANES];
            for (&factor, coordinate) in self.to_y[entry].iter().zip(&points.lanes()[..=count]) {
                aside.iter_mut().zip(coordinate.0).for_each(|(y, w)| *y += f64::from(factor) * f64::from(w));
            }
            energies.iter_mut().zip(aside).for_each(|(energy, y)| *energy += 0.5 * y * y);
        }
        energies
    }

    /// The energy of the entries of y that are set aside, at w = 0.
    pub fn aside_at_origin(&self) -> f64 {
        let aside = (self.network.dim()..self.to_y.rows()).map(|entry| self.to_y[entry][self.missing.len()]);
        0.5 * aside.map(|y| f64::from(y).powi(2)).sum::<f64>()
    }

    /// The point w = 0 in every lane.
    pub fn origin(&self) -> Matrix {
        Matrix::from_fn(self.axes() + self.open.len(), LANES, |axis, _| f32::from(axis == self.missing.len()))
    }
}

/// 32 Gibbs chains in a subspace.
pub struct SubspaceChains<'a> {
    subspace: &'a Subspace<'a>,
    network: &'a Network,
    gibbs: ObservedGibbs,
    /// Holds a point's last row at 1.
    evidence: Evidence,
    state: ChainState,
}

impl<'a> SubspaceChains<'a> {
    pub fn new(subspace: &'a Subspace<'a>, seed: u64) -> Self {
        let (network, count) = (subspace.network, subspace.missing.len());
        let precision =
            Matrix::from_fn(count + 1, LANES, |axis, _| if axis == count { f32::INFINITY } else { 0.0 });
        Self {
            subspace,
            network,
            gibbs: ObservedGibbs::new(network, &subspace.to_y),
            evidence: Evidence {
                values: Matrix::from_fn(count + 1, LANES, |axis, _| f32::from(axis == count)),
                precision,
            },
            state: ChainState { batch: subspace.batch(), random: Random::new(seed, 0) },
        }
    }

    pub fn points(&self) -> Matrix {
        let (open, codes) = (&self.subspace.open, &self.state.batch.codes);
        self.gibbs.rows.stacked_on(&Matrix::from_fn(open.len(), LANES, |at, lane| codes[open[at].unit][lane]))
    }

    pub fn free_energies(&mut self, lambda: f32) -> [f64; LANES] {
        self.network.free_energy(&mut self.state.batch, lambda).0
    }

    pub fn uniforms(&mut self) -> [f64; LANES] {
        self.state.random.uniform_lanes().0.map(f64::from)
    }

    pub fn place(&mut self, points: &Matrix) {
        self.gibbs.rows.lanes_mut().copy_from_slice(&points.lanes()[..self.subspace.axes()]);
        self.subspace.set_levels(points, &mut self.state.batch);
        self.gibbs.place(self.network, &mut self.state);
    }

    pub fn sweep(&mut self, lambda: f32) {
        self.gibbs.apply(self.network, lambda, &self.evidence, &mut self.state);
    }

    /// What [`jump`](Self::jump) takes, if the subspace cuts several modes.
    pub fn proposer(&self) -> Option<Proposer> {
        Cuts::new(self.subspace).all().map(Proposer::new)
    }

    pub fn jump(&mut self, proposer: &mut Proposer, lambda: f32) {
        if lambda < LEAST_LAMBDA {
            return;
        }
        let (mut points, mut proposed) = (self.points(), self.points());
        let (reals, rest) = proposed.lanes_mut().split_at_mut(self.subspace.missing.len());
        let gains = proposer.propose(reals, &mut rest[1..], &mut self.state.random);
        let [before, after] =
            [&points, &proposed].map(|own| self.subspace.energies(own, &mut self.state.batch, lambda));
        points.take_lanes(proposed.lanes(), &accept([before, after, gains], &mut self.state.random));
        self.place(&points);
    }
}
