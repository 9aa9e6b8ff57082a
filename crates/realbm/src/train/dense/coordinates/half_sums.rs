//! A small matrix's gradient, summed over the even tiles and the odd ones apart.
//!
//! Each of two threads then reads only tiles that it made, and they exchange the sums, which are smaller. It is done at any
//! thread count, so that results do not depend on that.

use crate::kernels::product::{Left, block_of_sum, block_rows};
use crate::kernels::{LANES, Lanes, Matrix, parallel, vectorized};

/// One half under the other, each in whole blocks.
#[derive(Debug, Clone, Default)]
pub struct HalfSums(Matrix);

impl HalfSums {
    /// Sum `count` products that are shaped `like` this. `None` if that would save too little.
    pub fn of<'a>(
        &mut self,
        like: &Matrix,
        count: usize,
        pair: impl Fn(usize) -> (Left<'a>, &'a Matrix) + Sync,
    ) -> Option<&Self> {
        let (rows, cols, height, stride) = (like.rows(), like.cols(), block_rows(like), like.stride());
        // A thread would otherwise fetch half of the left side, and all of the right, of the other's tiles.
        let fetched = count / 2 * LANES * (rows / 2 + cols);
        if rows * cols >= fetched {
            return None;
        }
        let blocks = rows.div_ceil(height);
        if self.0.rows() == 0 {
            self.0 = Matrix::zeros(2 * blocks * height, cols);
        }
        parallel::for_parts([(self.0.lanes_mut(), height * stride)], |index, [block]| {
            let (half, top) = (index / blocks, index % blocks * height);
            let (block, vectors) = (&mut block[..height.min(rows - top) * stride], 0..cols.div_ceil(LANES));
            block_of_sum(block, stride, (top, vectors), (count - half).div_ceil(2), |tile| {
                pair(2 * tile + half)
            });
        });
        Some(self)
    }

    /// Set `block` to the whole sum's rows from `top` on.
    pub fn total(&self, block: &mut [Lanes], top: usize) {
        let (even, odd) = self.0.lanes().split_at(self.0.lanes().len() / 2);
        let first = top * self.0.stride();
        vectorized!(s => for ((out, even), odd) in block.iter_mut().zip(&even[first..]).zip(&odd[first..]) {
            out.set(even.get(s) + odd.get(s));
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::product::{for_row_blocks, sum_of_products};

    #[test]
    fn the_halves_add_up_to_the_whole() {
        // Small whole numbers, so that every sum is exact.
        let filled = |rows, cols, tile: usize| {
            Matrix::from_fn(rows, cols, |row, col| {
                ((row * 31 + col * 17 + tile * (row + 1)) % 7) as f32 - 3.0
            })
        };
        for (rows, cols, count) in [(1, 1, 2), (75, 40, 5), (256, 63, 8)] {
            let tiles =
                Vec::from_iter((0..count).map(|tile| [filled(rows, LANES, tile), filled(LANES, cols, tile)]));
            let pair = |tile: usize| (tiles[tile][0].view(), &tiles[tile][1]);
            let (mut whole, mut added, mut halves) =
                (Matrix::zeros(rows, cols), Matrix::zeros(rows, cols), HalfSums::default());
            sum_of_products(&mut whole, count, pair);
            let halves = halves.of(&whole, count, pair).unwrap();
            for_row_blocks(&mut added, |top, block| halves.total(block, top));
            assert_eq!(added, whole);
        }
    }
}
