//! Products with a matrix that is nearly all zeros, as trained pooling weights are.

use super::{Lanes, Matrix, vectorized};

/// A matrix's entries that are not zero, row by row, each with its column.
#[derive(Debug, Clone)]
pub struct Sparse {
    ends: Vec<usize>,
    entries: Vec<(u32, f32)>,
}

impl Sparse {
    pub fn new(dense: &Matrix) -> Self {
        let mut sparse = Self { ends: Vec::new(), entries: Vec::new() };
        for row in 0..dense.rows() {
            sparse.entries.extend((0..).zip(dense[row].iter().copied()).filter(|entry| entry.1 != 0.0));
            sparse.ends.push(sparse.entries.len());
        }
        sparse
    }

    /// A product's cost for one lane, in the multiply-adds of a dense product.
    pub fn cost(&self) -> usize {
        2 * self.entries.len() + 8 * self.ends.len()
    }

    /// `out = self · right` for tiles.
    pub fn multiply(&self, out: &mut [Lanes], right: &[Lanes]) {
        let mut start = 0;
        vectorized!(s => for (out, &end) in out.iter_mut().zip(&self.ends) {
            let mut sum = Lanes::ZERO.get(s);
            for &(col, weight) in &self.entries[start..end] {
                sum = right[col as usize].get(s).mul_add(weight, sum);
            }
            out.set(sum);
            start = end;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::LANES;
    use crate::kernels::lanes::testing::at_every_level;
    use crate::kernels::product::Write;
    use crate::kernels::product::multiply;

    #[test]
    fn a_sparse_product_matches_the_dense_one() {
        let left =
            Matrix::from_fn(9, 20, |row, col| if (row * col) % 5 == 1 { (row + col) as f32 } else { 0.0 });
        let right = Matrix::from_fn(20, LANES, |row, lane| (row * lane % 7) as f32);
        at_every_level(|| {
            let (mut dense, mut sparse) = (Matrix::tile(9), Matrix::tile(9));
            multiply(dense.lanes_mut(), left.view(), right.lanes(), Write::Replace);
            Sparse::new(&left).multiply(sparse.lanes_mut(), right.lanes());
            assert_eq!(sparse, dense);
        });
    }
}
