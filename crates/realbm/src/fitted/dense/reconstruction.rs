//! From hidden units back to rows, in the data's units.

use ndarray::Array2;

use super::Model;
use super::partial::for_each_row;
use crate::base::{Context, Error, Kind, Result};
use crate::data::{Rows, shaped};
use crate::energy::{LevelTerms, Quadratic, Variant};
use crate::kernels::linalg::{Mat64, dot, log_sum_exp, product};

/// Points over which a warped column's mean is taken. A power of two.
const POINTS: usize = 64;
/// Rounds in which z and the softmax units answer each other.
const ROUNDS: usize = 12;

/// The covariance of z given the hidden units, and the deviation that it gives each entry of u.
struct Spread {
    covariance: Mat64,
    deviations: Vec<f64>,
}

impl Spread {
    /// The covariance is symmetric, and its columns are contiguous.
    fn times(&self, pull: &[f64]) -> Vec<f64> {
        (0..pull.len()).map(|entry| dot(self.covariance.col_as_slice(entry), pull)).collect()
    }
}

/// The standard normal's, by bisection.
fn quantile(share: f64) -> f64 {
    let below = |x: f64| 0.5 * libm::erfc(-x / std::f64::consts::SQRT_2);
    (0..50).fold(0.0, |x: f64, step| x + 4.0 * 0.5f64.powi(step) * (share - below(x)).signum())
}

/// Each softmax unit's chances, given z and the hidden units.
fn level_chances(LevelTerms { counts, weights }: &LevelTerms, z: &[f64], hidden: &[f64]) -> Vec<Vec<f64>> {
    let partners = [&[1.0], z, hidden].concat();
    let mut logits = (0..weights.ncols()).map(|level| dot(weights.col_as_slice(level), &partners));
    let softmax = |&count: &usize| {
        let own = Vec::from_iter(logits.by_ref().take(count));
        let total = log_sum_exp(&own);
        own.iter().map(|logit| (logit - total).exp()).collect()
    };
    counts.iter().map(softmax).collect()
}

impl Model {
    fn energy_given(&self, hidden: &[f64]) -> Result<Quadratic> {
        let (binary, gating) = hidden.split_at(self.definition.hidden_bias.len());
        self.definition.given_hidden(binary, Some(gating).filter(|units| !units.is_empty()))
    }

    fn spread(&self, energy: &Quadratic) -> Result<Spread> {
        let covariance = energy.covariance_and_log_mass()?.0;
        let back = self.frame.preprocessor.inverse().subcols(0, self.dim());
        let half = product(back, covariance.as_ref());
        let deviation = |entry| {
            (0..self.dim()).map(|at| half[(entry, at)] * back[(entry, at)]).sum::<f64>().max(0.0).sqrt()
        };
        Ok(Spread { deviations: (0..back.nrows()).map(deviation).collect(), covariance })
    }

    /// The mean of z, and the chances of any softmax units, which are found together by mean field.
    fn mean_given(&self, hidden: &[f64], pull: &[f64], spread: &Spread) -> (Vec<f64>, Vec<Vec<f64>>) {
        let Some(levels) = &self.definition.levels else { return (spread.times(pull), Vec::new()) };
        let (mut z, mut chances) = (vec![0.0; self.dim()], Vec::new());
        for _ in 0..ROUNDS {
            chances = level_chances(levels, &z, hidden);
            let mut pull = pull.to_vec();
            for (level, chance) in chances.iter().flatten().enumerate() {
                let own = &levels.weights.col_as_slice(level)[1..];
                pull.iter_mut().zip(own).for_each(|(pull, weight)| *pull += chance * weight);
            }
            z = spread.times(&pull);
        }
        (z, chances)
    }

    /// Each column's mean, or its likeliest level. `normals` are [`POINTS`] quantiles of a standard normal.
    fn mean_row(&self, z: &[f64], chances: &[Vec<f64>], spread: &Spread, normals: &[f64]) -> Vec<f64> {
        let own = &self.frame.preprocessor;
        let centre = |entry| z.iter().enumerate().map(|(at, z)| own.inverse()[(entry, at)] * z).sum::<f64>();
        let centres = Vec::from_iter((0..own.numbers()).map(centre));
        let likeliest = |unit: usize| {
            (0..chances[unit].len())
                .max_by(|&a, &b| chances[unit][a].total_cmp(&chances[unit][b]))
                .unwrap_or(0) as f32
        };
        let mean = |column: usize| {
            let cell = |point: usize| {
                // With its bits reversed, so that the level does not follow the number.
                let share =
                    ((point.reverse_bits() >> (usize::BITS - POINTS.ilog2())) as f64 + 0.5) / POINTS as f64;
                let level = |unit: usize| {
                    let passed = chances[unit]
                        .iter()
                        .scan(0.0, |sum, chance| Some(std::mem::replace(sum, *sum + chance)));
                    (passed.filter(|&sum| sum < share).count() - 1) as f32
                };
                own.coding.cell(column, &level, |entry| {
                    own.standardizer
                        .backward(entry, centres[entry] + spread.deviations[entry] * normals[point])
                })
            };
            let cells = Vec::from_iter((0..POINTS).map(cell).filter(|x| !x.is_nan()));
            if cells.is_empty() { f64::NAN } else { cells.iter().map(|x| x / cells.len() as f64).sum() }
        };
        let cell = |column: usize| match own.coding.is_nominal(column) {
            true => {
                own.coding.cell(column, &likeliest, |entry| own.standardizer.backward(entry, centres[entry]))
            }
            false => mean(column),
        };
        (0..self.width()).map(cell).collect()
    }

    /// The mean row given each row of `hidden`, which is as [`transform`](Self::transform) gives it. A category gets
    /// its likeliest level, and what is modelled apart from z, such as a patch's mean, its own mean.
    pub fn inverse_transform(&self, hidden: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        check_units(hidden, self.n_hidden())?;
        let normals = Vec::from_iter((0..POINTS).map(|point| quantile((point as f64 + 0.5) / POINTS as f64)));
        let same_for_all = (self.kind() == Kind::Grbm)
            .then(|| self.spread(&self.energy_given(&vec![0.0; self.n_hidden()])?));
        let same_for_all = same_for_all.transpose()?;
        let work = |_, hidden: &[f64]| {
            context.check()?;
            let energy = self.energy_given(hidden).map_err(|cause| Error::data(cause.to_string()))?;
            let spread = match &same_for_all {
                Some(spread) => spread,
                None => &self.spread(&energy)?,
            };
            let (z, chances) = self.mean_given(hidden, &energy.pull, spread);
            Ok(self.mean_row(&z, &chances, spread, &normals))
        };
        let mut values = Vec::new();
        for_each_row(hidden, &Vec::from_iter(0..hidden.len()), context, work, |_, row| values.extend(row))?;
        Ok(shaped([hidden.len(), self.width()], values))
    }

    /// [`transform`](Self::transform), and then [`inverse_transform`](Self::inverse_transform).
    pub fn reconstruct(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        self.inverse_transform(&self.transform(rows, context)?, context)
    }

    /// A row for each mean unit or spike, and then for each covariance filter: how fast its response grows with each
    /// of the data's columns, in their own units. A warped column's is taken at its median, and a category has 0.
    pub fn components(&self) -> Array2<f64> {
        let (definition, own) = (&self.definition, &self.frame.preprocessor);
        let (units, filters) = match &definition.variant {
            Variant::Covariance { filters, .. } => (definition.hidden_bias.len(), Some(filters)),
            _ => (definition.hidden_bias.len(), None),
        };
        let count = units + filters.map_or(0, Mat64::nrows);
        let in_z = Mat64::from_fn(count, self.dim(), |row, entry| match filters.filter(|_| row >= units) {
            Some(filters) => filters[(row - units, entry)],
            None => definition.coupling(row, entry),
        });
        let in_u = product(in_z.as_ref(), own.basis.to_f64().subrows(0, self.dim()));
        let slope = |entry| own.standardizer.log_slope(entry, own.standardizer.backward(entry, 0.0)).exp();
        Array2::from_shape_fn([count, self.width()], |(row, column)| {
            own.coding.entry(column).map_or(0.0, |entry| in_u[(row, entry)] * slope(entry))
        })
    }
}

pub(crate) fn check_units(hidden: &dyn Rows, units: usize) -> Result<()> {
    match hidden.width() {
        width if width == units => Ok(()),
        width => Err(Error::data(format!(
            "{}: has {width} columns, but the model has {units} hidden units",
            hidden.source()
        ))),
    }
}
