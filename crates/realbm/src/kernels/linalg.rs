//! f64 linear algebra for cold paths, from faer. Always on one thread, so results never depend on the count.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::DenseSolveCore;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatRef, Par, Side};

pub type Mat64 = Mat<f64>;

pub fn from_rows(values: &[f64], rows: usize, cols: usize) -> Mat64 {
    Mat::from_fn(rows, cols, |row, col| values[row * cols + col])
}

pub fn to_rows(matrix: MatRef<'_, f64>) -> Vec<f64> {
    (0..matrix.nrows()).flat_map(|row| (0..matrix.ncols()).map(move |col| matrix[(row, col)])).collect()
}

pub fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat64 {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut out, Accum::Replace, left, right, 1.0, Par::Seq);
    out
}

/// The matrix times its transpose, for half the work of a product.
pub fn gram(matrix: MatRef<'_, f64>) -> Mat64 {
    let (size, full) = (matrix.nrows(), BlockStructure::Rectangular);
    let (mut out, half) = (Mat::zeros(size, size), BlockStructure::TriangularLower);
    triangular::matmul(&mut out, half, Accum::Replace, matrix, full, matrix.transpose(), full, 1.0, Par::Seq);
    Mat::from_fn(size, size, |row, col| out[(row.max(col), row.min(col))])
}

/// The mean of the columns, as a column.
pub fn column_mean(matrix: MatRef<'_, f64>) -> Mat64 {
    product(matrix, Mat::full(matrix.ncols(), 1, (matrix.ncols() as f64).recip()).as_ref())
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Several sums at once, since each addition waits for the one before.
    let (length, mut sums) = (a.len().min(b.len()), [0.0; 8]);
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<8>(), b[..length].as_chunks::<8>());
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|at| sums[at] + a[at] * b[at]);
    }
    a_rest.iter().zip(b_rest).map(|(a, b)| a * b).chain(sums).sum()
}

/// A symmetric matrix's eigenvalues, ascending, and its eigenvectors as columns. `None` if it is not finite.
pub fn eigen(matrix: MatRef<'_, f64>) -> Option<(Vec<f64>, Mat64)> {
    let found = matrix.is_all_finite().then(|| matrix.self_adjoint_eigen(Side::Lower).ok())??;
    Some((found.S().column_vector().iter().copied().collect(), found.U().to_owned()))
}

/// The inverse and the log determinant, or `None` unless the matrix is positive definite.
pub fn invert_definite(matrix: MatRef<'_, f64>) -> Option<(Mat64, f64)> {
    let factor = matrix.llt(Side::Lower).ok()?;
    let log_determinant =
        2.0 * factor.L().diagonal().column_vector().iter().map(|pivot| pivot.ln()).sum::<f64>();
    Some((factor.inverse(), log_determinant))
}

/// `L⁻¹`, where `LLᵀ` is the matrix, or `None` unless that is positive definite.
pub fn inverse_factor(matrix: MatRef<'_, f64>) -> Option<Mat64> {
    let factor = matrix.llt(Side::Lower).ok()?;
    let mut inverse = Mat::zeros(matrix.nrows(), matrix.ncols());
    invert_lower_triangular(inverse.as_mut(), factor.L(), Par::Seq);
    Some(inverse)
}

/// Gram and Schmidt's orthonormal basis for independent columns.
pub fn orthonormal_columns(columns: MatRef<'_, f64>) -> Mat64 {
    let factor = inverse_factor(product(columns.transpose(), columns).as_ref());
    factor.map_or_else(
        || Mat::identity(columns.nrows(), columns.ncols()),
        |factor| product(columns, factor.transpose()),
    )
}

/// The orthonormal cosine basis, with a row for each frequency.
pub fn cosine_basis(length: usize) -> Mat64 {
    Mat::from_fn(length, length, |wave, at| {
        let norm = (if wave == 0 { 1.0 } else { 2.0 } / length as f64).sqrt();
        norm * (std::f64::consts::PI * (wave * (2 * at + 1)) as f64 / (2 * length) as f64).cos()
    })
}

pub fn log_sum_exp(values: &[f64]) -> f64 {
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    top + values.iter().map(|value| (value - top).exp()).sum::<f64>().ln()
}

/// The mean, and the variance with n − 1.
pub fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0))
}

/// The inverse and `log |det|` of a square matrix. Neither is finite if it is singular.
pub fn inverse_and_log_determinant(matrix: MatRef<'_, f64>) -> (Mat64, f64) {
    let factors = matrix.partial_piv_lu();
    (factors.inverse(), factors.U().diagonal().column_vector().iter().map(|pivot| pivot.abs().ln()).sum())
}

impl super::Matrix {
    pub fn from_f64(matrix: &Mat64) -> Self {
        Self::from_fn(matrix.nrows(), matrix.ncols(), |row, col| matrix[(row, col)] as f32)
    }

    pub fn to_f64(&self) -> Mat64 {
        Mat::from_fn(self.rows(), self.cols(), |row, col| self[row][col].into())
    }
}
