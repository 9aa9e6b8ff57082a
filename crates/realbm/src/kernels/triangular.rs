//! The inverse Cholesky factor of one f32 matrix, vectorised along its rows and with no allocation.

use super::{LANES, Lanes, Matrix, vectorized};

/// Given a positive definite S in `gram`, leave `C⁻¹` in `inverse`, where `CCᵀ = S`. `gram` is overwritten.
///
/// The row operations that turn S into `Cᵀ` turn the identity into `C⁻¹`.
pub fn inverse_factor(gram: &mut Matrix, inverse: &mut Matrix, column: &mut [f32]) {
    let vectors = gram.cols().div_ceil(LANES);
    for row in 0..gram.rows() {
        for (above, entry) in column[..row].iter_mut().enumerate() {
            *entry = gram[above][row];
        }
        inverse.row_lanes_mut(row).fill(Lanes::ZERO);
        inverse[row][row] = 1.0;
        for vector in row / LANES..vectors {
            eliminate(gram, row, vector, &column[..row], 0);
        }
        for vector in 0..row.div_ceil(LANES) {
            eliminate(inverse, row, vector, &column[..row], vector * LANES);
        }
        let scale = gram[row][row].max(1e-12).sqrt().recip();
        vectorized!(s => for lanes in gram.row_lanes_mut(row).iter_mut().chain(inverse.row_lanes_mut(row)) {
            lanes.set(lanes.get(s) * scale);
        });
    }
}

/// From one vector of `row`, subtract the rows from `first` on, each times its factor.
fn eliminate(matrix: &mut Matrix, row: usize, vector: usize, factors: &[f32], first: usize) {
    let stride = matrix.stride();
    let lanes = &mut matrix.lanes_mut()[vector..];
    vectorized!(s => {
        let (mut sums, (groups, rest)) = ([Lanes::ZERO.get(s); 2], factors[first..].as_chunks::<2>());
        for (group, factors) in groups.iter().enumerate() {
            for (offset, sum) in sums.iter_mut().enumerate() {
                *sum = lanes[(first + 2 * group + offset) * stride].get(s).mul_add(factors[offset], *sum);
            }
        }
        if let [factor] = rest {
            sums[0] = lanes[(row - 1) * stride].get(s).mul_add(*factor, sums[0]);
        }
        lanes[row * stride].add(-(sums[0] + sums[1]));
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
                inverse_factor(&mut matrix.clone(), &mut inverse, &mut vec![0.0; dim]);
                let factor = inverse.to_f64();
                let white =
                    product(product(factor.as_ref(), matrix.to_f64().as_ref()).as_ref(), factor.transpose());
                assert!((white - faer::Mat::<f64>::identity(dim, dim)).norm_max() < 1e-4);
                assert!((0..dim).all(|row| inverse[row][row + 1..].iter().all(|&entry| entry == 0.0)));
            }
        });
    }
}
