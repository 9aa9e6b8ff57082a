//! A pass over a matrix's rows, on all threads, that also sums something down the columns in a fixed order.

use crate::kernels::product::block_rows;
use crate::kernels::{Lanes, Matrix, parallel, vectorized};

/// A row of partial sums for each block.
#[derive(Debug, Clone)]
pub struct ColumnSums(Matrix);

impl ColumnSums {
    pub fn new(like: &Matrix) -> Self {
        Self(Matrix::zeros(like.rows().div_ceil(block_rows(like)).max(1), like.cols()))
    }

    /// Hand `work` each row's number, that row of `out`, and sums to add to. Gives the totals.
    pub fn over_rows(
        &mut self,
        out: &mut Matrix,
        work: impl Fn(usize, &mut [Lanes], &mut [Lanes]) + Sync,
    ) -> &[f32] {
        let (rows, stride) = (block_rows(out), out.stride());
        parallel::for_parts(
            [(out.lanes_mut(), rows * stride), (self.0.lanes_mut(), stride)],
            |index, [block, sums]| {
                sums.fill(Lanes::ZERO);
                (index * rows..)
                    .zip(block.chunks_exact_mut(stride))
                    .for_each(|(row, out)| work(row, out, sums));
            },
        );
        self.totals()
    }

    /// For a pass that sets each block's row itself.
    pub fn partial(&mut self) -> &mut Matrix {
        &mut self.0
    }

    /// Call once after each pass.
    pub fn totals(&mut self) -> &[f32] {
        let stride = self.0.stride();
        let (totals, others) = self.0.lanes_mut().split_at_mut(stride);
        vectorized!(s => for sums in others.chunks_exact(stride) {
            for (total, sum) in totals.iter_mut().zip(sums) {
                total.add(sum.get(s));
            }
        });
        &self.0[0]
    }
}
