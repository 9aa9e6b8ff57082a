//! The inverse Cholesky factor of one f32 matrix, vectorised along its rows and with no allocation.

use super::product::add_to_columns;
use super::{LANES, Lanes, Matrix, vectorized};

/// Rows that are cleared together, as a product, by all the rows above them.
const PANEL: usize = 16;

/// Scratch space for [`inverse_factor`] of a matrix with `size` rows.
pub fn panel(size: usize) -> Matrix {
    Matrix::zeros(size, PANEL)
}

/// Given a positive definite S in `gram`, leave `C⁻¹` in `inverse`, where `CCᵀ = S`. `gram` is overwritten.
///
/// The row operations that turn S into `Cᵀ` turn the identity into `C⁻¹`.
pub fn inverse_factor(gram: &mut Matrix, inverse: &mut Matrix, panel: &mut Matrix) {
    let (size, stride, vectors) = (gram.rows(), gram.stride(), gram.cols().div_ceil(LANES));
    inverse.lanes_mut().fill(Lanes::ZERO);
    for top in (0..size).step_by(PANEL) {
        let (height, own) = (PANEL.min(size - top), top / LANES);
        for above in 0..top {
            panel[above].iter_mut().zip(&gram[above][top..]).for_each(|(factor, entry)| *factor = -entry);
        }
        let factors = panel.transposed().rows(0..height);
        if top > 0 {
            let (done, rest) = gram.lanes_mut().split_at_mut(top * stride);
            add_to_columns(&mut rest[own..], factors.cols(0..top), &done[own..], vectors - own, stride);
            let (done, rest) = inverse.lanes_mut().split_at_mut(top * stride);
            for vector in 0..top.div_ceil(LANES) {
                let (first, rest) = (vector * LANES, &mut rest[vector..]);
                add_to_columns(rest, factors.cols(first..top), &done[first * stride + vector..], 1, stride);
            }
        }
        for row in top..top + height {
            let mut factors = [0.0; PANEL];
            (top..row).for_each(|above| factors[above - top] = -gram[above][row]);
            let factors = &factors[..row - top];
            let pivot = gram[row][row] - factors.iter().map(|factor| factor * factor).sum::<f32>();
            let scale = pivot.max(1e-12).sqrt().recip();
            inverse[row][row] = 1.0;
            eliminate(gram, row, own..vectors, factors, scale);
            eliminate(inverse, row, 0..own + 1, factors, scale);
        }
    }
}

/// To these vectors of `row`, add the rows just above it, each times its factor. Then scale them.
fn eliminate(matrix: &mut Matrix, row: usize, vectors: std::ops::Range<usize>, factors: &[f32], scale: f32) {
    let (stride, top) = (matrix.stride(), row - factors.len());
    let lanes = matrix.lanes_mut();
    vectorized!(s => for vector in vectors {
        let mut sum = lanes[row * stride + vector].get(s);
        for (above, &factor) in (top..).zip(factors) {
            sum = lanes[above * stride + vector].get(s).mul_add(factor, sum);
        }
        lanes[row * stride + vector].set(sum * scale);
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::lanes::testing::at_every_level;
    use crate::kernels::linalg::product;

    #[test]
    fn the_factor_whitens_the_matrix() {
        at_every_level(|| {
            for dim in [1, 5, 70] {
                let matrix = Matrix::from_fn(dim, dim, |row, col| 0.8f32.powi(row.abs_diff(col) as i32));
                let mut inverse = Matrix::zeros(dim, dim);
                inverse_factor(&mut matrix.clone(), &mut inverse, &mut panel(dim));
                let factor = inverse.to_f64();
                let white =
                    product(product(factor.as_ref(), matrix.to_f64().as_ref()).as_ref(), factor.transpose());
                assert!((white - faer::Mat::<f64>::identity(dim, dim)).norm_max() < 1e-4);
                assert!((0..dim).all(|row| inverse[row][row + 1..].iter().all(|&entry| entry == 0.0)));
            }
        });
    }
}
