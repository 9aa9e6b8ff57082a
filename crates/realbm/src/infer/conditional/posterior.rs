//! One row with missing cells: the density of its known cells, and the posterior of the others.

use std::f64::consts::TAU;

use super::particles::Particles;
use super::subspace::Subspace;
use super::{Effort, Joint};
use crate::base::{Context, Error, Result};
use crate::data::preprocess::Standardizer;
use crate::kernels::{LANES, Matrix};

/// A row farther out, in standard deviations, is brought in to here so that f32 holds its energy.
const FARTHEST: f64 = 1e8;
/// A point with less weight changes no mean, and may be too far out to map back to the data's units.
const NEGLIGIBLE: f64 = 1e-7;

pub struct Posterior<'a> {
    standardizer: &'a Standardizer,
    row: Vec<f64>,
    subspace: Subspace<'a>,
    particles: Particles,
    /// What the row was divided by to bring it within reach; nearly always 1.
    excess: f64,
    /// Of the known cells, in the data's units, before the network's log Z is taken off.
    pub log_density: f64,
}

impl<'a> Joint<'a> {
    /// The posterior of the NaN cells of `row`, which is in the data's units and has at least one, and no infinity.
    pub fn given(self, row: &[f64], effort: Effort, seed: u64, context: &Context) -> Result<Posterior<'a>> {
        let Self { preprocessor, network } = self;
        let standardizer = &preprocessor.standardizer;
        let known = || row.iter().copied().enumerate().filter(|(_, value)| !value.is_nan());
        let mut standard = row.to_vec();
        known().for_each(|(column, x)| {
            standard[column] = standardizer.forward(column, x).clamp(f64::MIN, f64::MAX)
        });
        let excess = standard.iter().fold(FARTHEST, |most, value| value.abs().max(most)) / FARTHEST;
        standard.iter_mut().for_each(|value| *value /= excess);

        let subspace = Subspace::new(network, &preprocessor.basis, &standard);
        let particles = subspace.explore(effort, seed, context)?;
        let log_density = particles.log_mass + preprocessor.log_determinant()
            - 0.5 * (row.len() - preprocessor.dim) as f64 * TAU.ln()
            + known().map(|(column, x)| standardizer.log_slope(column, x)).sum::<f64>();
        if log_density.is_nan() {
            return Err(Error::data("the model's energy overflows here"));
        }
        let log_density = (log_density * excess * excess).clamp(-1e300, 1e300);
        Ok(Posterior { standardizer, row: row.to_vec(), subspace, particles, excess, log_density })
    }
}

impl Posterior<'_> {
    /// The columns of the missing cells, ascending.
    pub fn missing(&self) -> &[usize] {
        &self.subspace.missing
    }

    fn in_data_units(&self, column: usize, u: f64) -> f64 {
        self.standardizer.legalise(column, self.standardizer.backward(column, u).clamp(f64::MIN, f64::MAX))
    }

    /// Each missing cell's posterior mean and standard deviation as u.
    pub fn standard_moments(&self) -> Vec<(f64, f64)> {
        self.moments_of(|_, u| u)
    }

    /// Each missing cell's posterior mean, moved to a value that its column can hold, and its standard deviation.
    pub fn moments(&self) -> Vec<(f64, f64)> {
        let moments = self.moments_of(|column, u| self.in_data_units(column, u)).into_iter();
        moments
            .zip(self.missing())
            .map(|((mean, spread), &column)| (self.standardizer.legalise(column, mean), spread))
            .collect()
    }

    fn moments_of(&self, value: impl Fn(usize, f64) -> f64) -> Vec<(f64, f64)> {
        let (mut total, mut sums) = (0.0, vec![(0.0, 0.0); self.missing().len()]);
        for (points, weights) in self.particles.tiles.iter().zip(self.particles.weights.chunks(LANES)) {
            let cells = self.subspace.cells(points);
            for (lane, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > NEGLIGIBLE) {
                total += weight;
                let share = weight / total;
                for ((u, &column), (mean, squares)) in cells.column(lane).zip(self.missing()).zip(&mut sums) {
                    let value = value(column, f64::from(u) * self.excess);
                    *squares += weight * (1.0 - share) * (value - *mean) * (value - *mean);
                    *mean = (1.0 - share) * *mean + share * value;
                }
            }
        }
        sums.into_iter().map(|(mean, squares)| (mean, (squares / total).min(f64::MAX).sqrt())).collect()
    }

    /// Append the row, completed in each lane's way.
    fn complete(&self, points: &Matrix, value: impl Fn(usize, f64) -> f64, out: &mut Vec<f64>) {
        let cells = self.subspace.cells(points);
        for lane in 0..LANES {
            let start = out.len();
            out.extend_from_slice(&self.row);
            for (u, &column) in cells.column(lane).zip(self.missing()) {
                out[start + column] = value(column, f64::from(u) * self.excess);
            }
        }
    }

    /// 32 near-independent completions of the row, with values that the columns can hold.
    pub fn draws(&self, seed: u64) -> Vec<f64> {
        let mut out = Vec::new();
        self.complete(
            &self.subspace.draw(&self.particles, seed),
            |column, u| self.in_data_units(column, u),
            &mut out,
        );
        out
    }

    /// Completions of the row that share the posterior evenly, to average a function over.
    pub fn completions(&self) -> Vec<f64> {
        const TILES: usize = 16;
        let mut out = Vec::new();
        let value = |column, u| self.standardizer.backward(column, u).clamp(f64::MIN, f64::MAX);
        for tile in 0..TILES {
            let positions =
                std::array::from_fn(|lane| ((tile * LANES + lane) as f64 + 0.5) / (TILES * LANES) as f64);
            self.complete(&self.particles.points_at(positions), value, &mut out);
        }
        out
    }
}
