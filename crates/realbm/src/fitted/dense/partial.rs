//! One row with gaps: the density of its known cells, and the posterior of the others.

use std::f64::consts::TAU;

use crate::base::message;
use crate::base::{Context, Error, Result};
use crate::data::Rows;
use crate::data::preprocess::{Preprocessor, Standardizer};
use crate::energy::Network;
use crate::infer::conditional::{Cloud, Effort, Slice};
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix};

/// A row farther out, in standard deviations, is brought in to here so that f32 holds its energy.
const FARTHEST: f64 = 1e8;
const ROWS_PER_ROUND: usize = 512;
/// A point with less weight changes no mean, and may be too far out to map back to the data's units.
const NEGLIGIBLE: f64 = 1e-7;

/// The map into a network's space, and the network.
pub type Space<'a> = (&'a Preprocessor, &'a Network);

pub struct Partial<'a> {
    standardizer: &'a Standardizer,
    slice: Slice<'a>,
    cloud: Cloud,
    /// What the row was divided by to bring it within reach; nearly always 1.
    excess: f64,
    /// Of the known cells, in the data's units, before the network's log Z is taken off.
    pub log_density: f64,
}

/// A hash of a row's values. Every NaN is the same, and so are the two zeros.
pub fn row_seed(row: &[f64]) -> u64 {
    row.iter()
        .fold(0, |seed, value| derive_seed(seed, if value.is_nan() { 1 } else { (value + 0.0).to_bits() }))
}

pub fn has_missing(row: &[f64]) -> bool {
    row.iter().any(|value| value.is_nan())
}

/// Do `work` on each of the `chosen` rows, on all threads, and hand `keep` the results in order.
pub fn for_each_row<T: Send>(
    rows: &dyn Rows,
    chosen: &[usize],
    context: &Context,
    work: impl Fn(usize, &[f64]) -> Result<T> + Sync,
    mut keep: impl FnMut(usize, T),
) -> Result<()> {
    let one = |&row: &usize| {
        let mut values = vec![0.0; rows.width()];
        rows.read(row, &mut values);
        work(row, &values).map_err(|error| match error {
            Error::Data(cause) => Error::Data(message![rows.locate(row), ": ", cause]),
            other => other,
        })
    };
    for (index, round) in chosen.chunks(ROWS_PER_ROUND).enumerate() {
        let results = context.install(|| parallel::try_map(round, one))?;
        for (&row, result) in round.iter().zip(results) {
            keep(row, result);
        }
        if chosen.len() > ROWS_PER_ROUND {
            context.progress(
                "working through the rows",
                ((index + 1) * ROWS_PER_ROUND) as f64 / chosen.len() as f64,
            );
        }
    }
    Ok(())
}

impl<'a> Partial<'a> {
    /// `row` has at least one NaN, and no infinity. The same row always gives the same result.
    pub fn new(space: Space<'a>, row: &[f64], effort: Effort, context: &Context) -> Result<Self> {
        Self::seeded(space, row, effort, row_seed(row), context)
    }

    pub fn seeded(
        (preprocessor, network): Space<'a>,
        row: &[f64],
        effort: Effort,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        let standardizer = &preprocessor.standardizer;
        let known = || row.iter().copied().enumerate().filter(|(_, value)| !value.is_nan());
        let mut standard = row.to_vec();
        known().for_each(|(column, x)| {
            standard[column] = standardizer.forward(column, x).clamp(f64::MIN, f64::MAX)
        });
        let excess = standard.iter().fold(FARTHEST, |most, value| value.abs().max(most)) / FARTHEST;
        standard.iter_mut().for_each(|value| *value /= excess);

        let slice = Slice::new(network, &preprocessor.basis, &standard);
        let cloud = slice.explore(effort, seed, context)?;
        let log_density = cloud.log_mass + preprocessor.log_determinant()
            - 0.5 * (row.len() - preprocessor.dim) as f64 * TAU.ln()
            + known().map(|(column, x)| standardizer.log_slope(column, x)).sum::<f64>();
        if log_density.is_nan() {
            return Err(Error::data("the model's energy overflows here"));
        }
        let log_density = (log_density * excess * excess).clamp(-1e300, 1e300);
        Ok(Self { standardizer, slice, cloud, excess, log_density })
    }

    /// The columns of the gaps, ascending.
    pub fn missing(&self) -> &[usize] {
        &self.slice.missing
    }

    fn in_data_units(&self, column: usize, u: f64) -> f64 {
        self.standardizer.legalise(column, self.standardizer.backward(column, u).clamp(f64::MIN, f64::MAX))
    }

    /// Each gap's posterior mean and standard deviation as u.
    pub fn standard_moments(&self) -> Vec<(f64, f64)> {
        self.moments_of(|_, u| u)
    }

    /// Each gap's posterior mean, moved to a value that its column can hold, and its standard deviation.
    pub fn moments(&self) -> Vec<(f64, f64)> {
        let moments = self.moments_of(|column, u| self.in_data_units(column, u)).into_iter();
        moments
            .zip(self.missing())
            .map(|((mean, spread), &column)| (self.standardizer.legalise(column, mean), spread))
            .collect()
    }

    fn moments_of(&self, value: impl Fn(usize, f64) -> f64) -> Vec<(f64, f64)> {
        let (mut total, mut sums) = (0.0, vec![(0.0, 0.0); self.missing().len()]);
        for (points, weights) in self.cloud.tiles.iter().zip(self.cloud.weights.chunks(LANES)) {
            let cells = self.slice.cells(points);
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

    /// Append `row`, completed in each lane's way.
    fn complete(&self, row: &[f64], points: &Matrix, value: impl Fn(usize, f64) -> f64, out: &mut Vec<f64>) {
        let cells = self.slice.cells(points);
        for lane in 0..LANES {
            let start = out.len();
            out.extend_from_slice(row);
            for (u, &column) in cells.column(lane).zip(self.missing()) {
                out[start + column] = value(column, f64::from(u) * self.excess);
            }
        }
    }

    /// 32 near-independent completions of `row`, with values that the columns can hold.
    pub fn draws(&self, row: &[f64], seed: u64) -> Vec<f64> {
        let mut out = Vec::new();
        self.complete(
            row,
            &self.slice.draw(&self.cloud, seed),
            |column, u| self.in_data_units(column, u),
            &mut out,
        );
        out
    }

    /// Completions of `row` that share the posterior evenly, to average a function over.
    pub fn completions(&self, row: &[f64]) -> Vec<f64> {
        const TILES: usize = 16;
        let mut out = Vec::new();
        let value = |column, u| self.standardizer.backward(column, u).clamp(f64::MIN, f64::MAX);
        for tile in 0..TILES {
            let positions =
                std::array::from_fn(|lane| ((tile * LANES + lane) as f64 + 0.5) / (TILES * LANES) as f64);
            self.complete(row, &self.cloud.points_at(positions), value, &mut out);
        }
        out
    }
}
