//! Each column's mean and scale, and the checks that every value passes on its way in.

use serde::{Deserialize, Serialize};

use super::columns::Column;
use crate::base::message;
use crate::base::{Error, Result};
use crate::data::Rows;
use crate::kernels::random::scalar_random;

/// Squares of larger values overflow.
pub const LARGEST_TRAINING_VALUE: f64 = 1e150;
/// A spread below this share of a column's size is rounding.
const ROUNDING: f64 = 1e-14;

/// Up to `most` row numbers from all over `0..len`, with no stride that a pattern in the rows could match.
pub fn spread_over(len: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let count = len.min(most);
    let edge = move |index: usize| (index as u128 * len as u128 / count as u128) as usize;
    let jitter = |index: usize| ((index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 24) as usize;
    (0..count).map(move |index| edge(index) + jitter(index) % (edge(index + 1) - edge(index)))
}

fn bad_value(rows: &dyn Rows, row: usize, column: usize, cause: &str) -> Error {
    Error::data(message![rows.locate(row), ", ", rows.layout().column(column), ": ", cause])
}

/// Read a row, which may have missing values but no infinity.
pub fn read_finite(rows: &dyn Rows, row: usize, out: &mut [f64]) -> Result<()> {
    rows.read(row, out);
    if out.iter().fold(true, |finite, value| finite & !value.is_infinite()) {
        return Ok(());
    }
    let column = out.iter().position(|value| value.is_infinite()).unwrap_or(0);
    Err(bad_value(rows, row, column, "the value is infinite"))
}

/// A monotone map for each column: `t = (x − mean)/scale`, and then its [`Column`], if it has one, takes t to u.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Standardizer {
    pub mean: Vec<f64>,
    pub scale: Vec<f64>,
    /// One for each column, or none.
    pub columns: Vec<Column>,
}

impl Standardizer {
    pub fn linear(mean: Vec<f64>, scale: Vec<f64>) -> Self {
        Self { mean, scale, columns: Vec::new() }
    }

    /// The map from x to t.
    pub fn linear_part(&self) -> Self {
        Self::linear(self.mean.clone(), self.scale.clone())
    }

    /// From the known cells of the given rows, with the numbers of the constant columns. An empty column's scale is NaN.
    pub fn fit(rows: &dyn Rows, chosen: impl Iterator<Item = usize>) -> Result<(Self, Vec<usize>)> {
        let zeros = || vec![0.0; rows.width()];
        let (mut row, mut mean, mut squares, mut counts) = (zeros(), zeros(), zeros(), zeros());
        for index in chosen {
            read_finite(rows, index, &mut row)?;
            if let Some(column) = row.iter().position(|value| value.abs() > LARGEST_TRAINING_VALUE) {
                return Err(bad_value(
                    rows,
                    index,
                    column,
                    &format!("{:e} is too large to train on", row[column]),
                ));
            }
            for (((&value, mean), squares), count) in
                row.iter().zip(&mut mean).zip(&mut squares).zip(&mut counts)
            {
                *count += f64::from(!value.is_nan());
                let value = if value.is_nan() { *mean } else { value };
                let step = value - *mean;
                *mean += step * count.max(1.0).recip();
                *squares += step * (value - *mean);
            }
        }
        let mut scale: Vec<f64> =
            squares.iter().zip(&counts).map(|(squares, count)| (squares / count).sqrt()).collect();
        let constant: Vec<usize> =
            (0..scale.len()).filter(|&column| scale[column] <= ROUNDING * mean[column].abs()).collect();
        for &column in &constant {
            let size = mean[column].abs();
            scale[column] = if size < 1e-150 { 1.0 } else { size.min(1.0) };
        }
        Ok((Self::linear(mean, scale), constant))
    }

    /// Give every column the same mean and scale, as suits the pixels of a patch.
    pub fn pooled(&self, constant: &[usize]) -> Self {
        let width = self.mean.len();
        let varying = (0..width).filter(|column| !constant.contains(column));
        let variance = varying.map(|column| self.scale[column].powi(2)).sum::<f64>() / width as f64;
        let scale = if variance > 0.0 { variance.sqrt() } else { 1.0 };
        Self::linear(vec![self.mean.iter().sum::<f64>() / width as f64; width], vec![scale; width])
    }

    /// Move u so that what was `centre` is 0.
    pub fn recentre(&mut self, centre: &[f64]) {
        for (column, &centre) in centre.iter().enumerate() {
            match self.columns.get_mut(column) {
                Some(own) => own.recentre(centre),
                None => self.mean[column] += centre * self.scale[column],
            }
        }
    }

    /// Whether the map can be inverted, which a damaged file's need not be.
    pub fn is_sound(&self) -> bool {
        self.mean.iter().all(|mean| mean.is_finite())
            && [0, self.mean.len()].contains(&self.columns.len())
            && self.columns.iter().all(Column::is_sound)
    }

    /// Whether u is t in every column, in training too.
    pub fn is_plain(&self) -> bool {
        self.columns.iter().all(Column::is_plain)
    }

    /// Whether u is not linear in x.
    pub fn is_warped(&self) -> bool {
        self.columns.iter().any(Column::is_warped)
    }

    /// Whether training adds noise to any column.
    pub fn is_noisy(&self) -> bool {
        self.columns.iter().any(Column::is_noisy)
    }

    fn standard(&self, column: usize, x: f64) -> f64 {
        (x - self.mean[column]) / self.scale[column]
    }

    /// u for one cell.
    pub fn forward(&self, column: usize, x: f64) -> f64 {
        let t = self.standard(column, x);
        self.columns.get(column).map_or(t, |own| own.forward(t))
    }

    /// x for one cell, legal or not.
    pub fn backward(&self, column: usize, u: f64) -> f64 {
        self.columns.get(column).map_or(u, |own| own.backward(u)) * self.scale[column] + self.mean[column]
    }

    /// `log du/dx`.
    pub fn log_slope(&self, column: usize, x: f64) -> f64 {
        self.columns.get(column).map_or(0.0, |own| own.log_slope(self.standard(column, x)))
            - self.scale[column].ln()
    }

    /// The slope of the log density of x, given that of the log density of u.
    pub fn density_slope(&self, column: usize, x: f64, in_u: f64) -> f64 {
        let t = self.standard(column, x);
        let in_t =
            self.columns.get(column).map_or(in_u, |own| in_u * own.log_slope(t).exp() + own.curvature(t));
        in_t / self.scale[column]
    }

    /// The legal value nearest to `x`.
    pub fn legalise(&self, column: usize, x: f64) -> f64 {
        self.columns.get(column).map_or(x, |own| own.support.nearest(x))
    }

    /// `Σ log du/dt` over the cells of a row of u that are not missing.
    pub fn log_bend(&self, row: &[f64]) -> f64 {
        self.columns.iter().zip(row).filter(|(_, u)| !u.is_nan()).map(|(own, &u)| own.log_slope_at(u)).sum()
    }

    /// Read a row as u.
    pub fn read(&self, rows: &dyn Rows, row: usize, out: &mut [f64]) -> Result<()> {
        read_finite(rows, row, out).map(|()| self.standardise(out))
    }

    /// Turn x into u.
    pub fn standardise(&self, out: &mut [f64]) {
        for ((value, mean), scale) in out.iter_mut().zip(&self.mean).zip(&self.scale) {
            *value = (*value - mean) / scale;
        }
        out.iter_mut().zip(&self.columns).for_each(|(value, own)| *value = own.forward(*value));
    }

    /// Add the noise that training needs to a row of u.
    pub fn add_noise(&self, row: &mut [f64], seed: u64) {
        let mut random = None;
        for (u, own) in row.iter_mut().zip(&self.columns).filter(|(_, own)| own.is_noisy()) {
            *u = own.add_noise(*u, random.get_or_insert_with(|| scalar_random(seed, 0)));
        }
    }
}
