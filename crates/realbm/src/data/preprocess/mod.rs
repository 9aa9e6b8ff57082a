//! The map from a row x to the model's space, fitted once and stored with the model.
//!
//! Its [`Coding`] first parts it into levels and numbers. A monotone map for each of those takes it to u, and then `y = basis · u`. The first `dim` entries of y are z, which the network models.
//! Any others are set aside as independent standard normals: a patch's mean, or a direction in which the
//! data do not vary.

pub mod columns;
mod factors;
mod legal;
mod moments;
mod narrowing;
mod repeats;
mod spectrum;
mod tiles;
mod warp;
mod whitening;

pub use moments::{LARGEST_TRAINING_VALUE, Standardizer, read_finite, spread_over};
pub use repeats::Tally;
pub use spectrum::{Source, Spectrum};
pub use tiles::Tiles;
pub use warp::has_long_tail;
pub use whitening::{Axes, Shape, kurtosis_axes};

use std::sync::Arc;

use super::Rows;
use super::coding::{Coding, Gaps, Numbers};
use crate::base::{Error, Result};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, inverse_and_log_determinant};

#[derive(Debug, Clone)]
pub struct Preprocessor {
    pub coding: Arc<Coding>,
    /// It and the basis are of the real part alone.
    pub standardizer: Standardizer,
    pub basis: Matrix,
    /// Entries of z.
    pub dim: usize,
    /// How many of the last entries of y the data do not vary in. Samples hold these at 0.
    pub flat: usize,
    inverse: Mat64,
    log_jacobian: f64,
}

impl Preprocessor {
    pub fn new(standardizer: Standardizer, basis: Matrix, dim: usize, flat: usize) -> Result<Self> {
        let width = basis.rows();
        let (inverse, log_determinant) = inverse_and_log_determinant(basis.to_f64().as_ref());
        let log_jacobian = log_determinant - standardizer.scale.iter().map(|scale| scale.ln()).sum::<f64>();
        let fits = (1..=width).contains(&dim) && flat <= width - dim && standardizer.is_sound();
        if !(fits && log_jacobian.is_finite() && inverse.is_all_finite()) {
            return Err(Error::Format("the preprocessing cannot be inverted".into()));
        }
        Ok(Self {
            coding: Coding::direct(width, []).into(),
            standardizer,
            basis,
            dim,
            flat,
            inverse,
            log_jacobian,
        })
    }

    /// `z = x`.
    pub fn identity(width: usize) -> Self {
        Self {
            coding: Coding::direct(width, []).into(),
            standardizer: Standardizer::linear(vec![0.0; width], vec![1.0; width]),
            basis: Matrix::from_fn(width, width, |row, col| f32::from(row == col)),
            dim: width,
            flat: 0,
            inverse: Mat64::identity(width, width),
            log_jacobian: 0.0,
        }
    }

    /// The same map, of the real part of rows that have this coding.
    pub fn with_coding(self, coding: impl Into<Arc<Coding>>) -> Self {
        Self { coding: coding.into(), ..self }
    }

    /// The same coding, before another map.
    fn remapped(&self, standardizer: Standardizer, basis: Matrix) -> Result<Self> {
        Ok(Self::new(standardizer, basis, self.dim, self.flat)?.with_coding(self.coding.clone()))
    }

    /// Cells in a row.
    pub fn width(&self) -> usize {
        self.coding.width()
    }

    /// Entries of u.
    pub fn numbers(&self) -> usize {
        self.basis.rows()
    }

    /// Rows in a tile of samples: z, and a level for each softmax unit.
    pub fn visibles(&self) -> usize {
        self.dim + self.coding.shares().len()
    }

    pub fn real_part<'a>(&'a self, rows: &'a dyn Rows) -> Numbers<'a> {
        Numbers { rows, coding: &self.coding }
    }

    /// Whether training sees a row differently each time.
    pub fn is_noisy(&self) -> bool {
        self.standardizer.is_noisy() || self.coding.has_fillers()
    }

    /// The inverse of the basis.
    pub fn inverse(&self) -> &Mat64 {
        &self.inverse
    }

    /// `log |det ∂y/∂x|`, but for the part that [`Standardizer::log_bend`] gives for each row.
    pub fn log_jacobian(&self) -> f64 {
        self.log_jacobian
    }

    /// `log |det basis|`.
    pub fn log_determinant(&self) -> f64 {
        self.log_jacobian + self.standardizer.scale.iter().map(|scale| scale.ln()).sum::<f64>()
    }

    /// The same map with z multiplied by `factor`.
    pub fn with_z_scaled(&self, factor: f32) -> Result<Self> {
        let entry = |row: usize, col: usize| self.basis[row][col] * if row < self.dim { factor } else { 1.0 };
        self.remapped(self.standardizer.clone(), Matrix::from_fn(self.numbers(), self.numbers(), entry))
    }

    /// Append the row x that has these levels, and whose y begins with these values and is 0 after them.
    pub fn push_row(
        &self,
        y: impl IntoIterator<Item = f64>,
        level: &dyn Fn(usize) -> f32,
        out: &mut Vec<f64>,
    ) {
        let mut standard = vec![0.0; self.numbers()];
        for (entry, y) in y.into_iter().enumerate() {
            standard
                .iter_mut()
                .zip(self.inverse.col_as_slice(entry))
                .for_each(|(u, weight)| *u += weight * y);
        }
        let number = |entry: usize| self.standardizer.backward(entry, standard[entry]);
        out.extend((0..self.width()).map(|column| self.coding.cell(column, level, number)));
    }

    /// The value nearest to `x` that a column can hold.
    pub fn legalise(&self, column: usize, x: f64) -> f64 {
        let number = |entry| self.coding.round(column, self.standardizer.legalise(entry, x));
        let candidates =
            self.coding.nearest(column, x).into_iter().chain(self.coding.entry(column).map(number));
        candidates.min_by(|a, b| (a - x).abs().total_cmp(&(b - x).abs())).filter(|_| !x.is_nan()).unwrap_or(x)
    }

    /// Make the free cells of a row legal, and its sums hold. Gives how many rules it still breaks.
    pub fn settle(&self, row: &mut [f64], is_free: &dyn Fn(usize) -> bool) -> usize {
        (0..row.len())
            .filter(|&column| is_free(column))
            .for_each(|column| row[column] = self.legalise(column, row[column]));
        let summed = self.coding.close_sums(row, is_free).into_iter();
        summed.filter(|&column| self.legalise(column, row[column]) != row[column]).count()
            + self.coding.breaches(row, Gaps::AreStates)
    }

    /// The last resort, for a row that was settled and still breaks a rule.
    pub fn mend(&self, row: &mut [f64], is_free: &dyn Fn(usize) -> bool) {
        self.coding.mend_orders(row, is_free);
        self.coding.close_sums(row, is_free);
    }
}
