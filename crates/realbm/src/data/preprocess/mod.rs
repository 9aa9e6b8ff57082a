//! The map from a row x to the model's space, fitted once and stored with the model.
//!
//! A monotone map for each column takes x to u, and then `y = basis · u`. The first `dim` entries of y are z, which the network models.
//! Any others are set aside as independent standard normals: a patch's mean, or a direction in which the
//! data do not vary.

pub mod columns;
mod legal;
mod moments;
mod narrowing;
mod repeats;
mod spectrum;
mod tiles;
mod warp;
mod whitening;

pub use moments::{Standardizer, read_finite, spread_over};
pub use spectrum::{Source, Spectrum};
pub use tiles::Tiles;
pub use whitening::{Axes, Shape, kurtosis_axes};

use crate::base::{Error, Result};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, inverse_and_log_determinant};

#[derive(Debug, Clone)]
pub struct Preprocessor {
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
        Ok(Self { standardizer, basis, dim, flat, inverse, log_jacobian })
    }

    /// `z = x`.
    pub fn identity(width: usize) -> Self {
        Self {
            standardizer: Standardizer::linear(vec![0.0; width], vec![1.0; width]),
            basis: Matrix::from_fn(width, width, |row, col| f32::from(row == col)),
            dim: width,
            flat: 0,
            inverse: Mat64::identity(width, width),
            log_jacobian: 0.0,
        }
    }

    pub fn width(&self) -> usize {
        self.basis.rows()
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
        Self::new(
            self.standardizer.clone(),
            Matrix::from_fn(self.width(), self.width(), entry),
            self.dim,
            self.flat,
        )
    }

    /// Append the row x whose y begins with these values, and is 0 after them.
    pub fn push_row(&self, y: impl IntoIterator<Item = f64>, out: &mut Vec<f64>) {
        let start = out.len();
        out.resize(start + self.width(), 0.0);
        let row = &mut out[start..];
        for (entry, y) in y.into_iter().enumerate() {
            row.iter_mut().zip(self.inverse.col_as_slice(entry)).for_each(|(u, weight)| *u += weight * y);
        }
        self.standardizer.restore(row);
    }
}
