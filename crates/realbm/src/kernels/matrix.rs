//! An f32 matrix whose rows are whole, aligned vectors.

use std::ops::{Index, IndexMut};

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::{LANES, Lanes, vectorized};
use crate::base::state::{CheckpointState, Codec};

/// Row-major, each row padded with zeros to whole [`Lanes`]. Indexing gives a row's true entries.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    cols: usize,
    stride: usize,
    data: Vec<Lanes>,
}

impl CheckpointState for Matrix {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        codec.values(&mut self.data);
    }
}

impl Matrix {
    pub fn zeros(rows: usize, cols: usize) -> Self {
        let vectors = cols.div_ceil(LANES).max(1);
        // Rows a large power of two apart would compete for the same cache sets.
        let stride = vectors + usize::from(vectors.is_multiple_of(8));
        Self { rows, cols, stride, data: vec![Lanes::ZERO; rows * stride] }
    }

    /// A row for each of `units`, and a column for each lane.
    pub fn tile(units: usize) -> Self {
        Self::zeros(units, LANES)
    }

    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, cols);
        for row in 0..rows {
            for (col, value) in matrix[row].iter_mut().enumerate() {
                *value = entry(row, col);
            }
        }
        matrix
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Vectors from one row to the next.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Every vector, padding too. In a tile, that is one for each unit.
    #[inline(always)]
    pub fn lanes(&self) -> &[Lanes] {
        &self.data
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [Lanes] {
        &mut self.data
    }

    #[inline(always)]
    pub fn row_lanes(&self, row: usize) -> &[Lanes] {
        &self.data[row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn row_lanes_mut(&mut self, row: usize) -> &mut [Lanes] {
        &mut self.data[row * self.stride..][..self.stride]
    }

    /// The true entries, row by row.
    pub fn entries(&self) -> impl Iterator<Item = f32> {
        (0..self.rows).flat_map(|row| self[row].iter().copied())
    }

    /// In a tile, one row or chain.
    pub fn column(&self, col: usize) -> impl Iterator<Item = f32> {
        (0..self.rows).map(move |row| self[row][col])
    }

    pub fn set_column(&mut self, col: usize, values: impl IntoIterator<Item = f32>) {
        for (row, value) in (0..self.rows).zip(values) {
            self[row][col] = value;
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.data.copy_from_slice(&other.data);
    }

    /// The rows of this tile, and then those of another.
    pub fn stacked_on(&self, below: &Self) -> Self {
        Self { rows: self.rows + below.rows, data: [&self.data[..], &below.data].concat(), ..*self }
    }

    pub fn is_finite(&self) -> bool {
        self.data.iter().all(|lanes| lanes.0.iter().fold(true, |finite, value| finite & value.is_finite()))
    }

    /// In a tile, multiply each lane by its factor.
    pub fn scale_lanes(&mut self, factors: &Lanes) {
        vectorized!(s => for row in &mut self.data {
            row.set(row.get(s) * factors.get(s));
        });
    }

    /// In a tile, take the lanes of `other` where `chosen` is 1.
    pub fn take_lanes(&mut self, other: &[Lanes], chosen: &Lanes) {
        vectorized!(s => for (own, other) in self.data.iter_mut().zip(other) {
            own.set(chosen.get(s).if_below(0.5, own.get(s), other.get(s)));
        });
    }

    /// In two tiles, exchange the lanes where `chosen` is 1.
    pub fn swap_lanes(&mut self, other: &mut Self, chosen: &Lanes) {
        vectorized!(s => for (own, other) in self.data.iter_mut().zip(&mut other.data) {
            let (a, b) = (own.get(s), other.get(s));
            own.set(chosen.get(s).if_below(0.5, a, b));
            other.set(chosen.get(s).if_below(0.5, b, a));
        });
    }

    /// In two tiles, each lane's dot product.
    pub fn dot_lanes(&self, other: &Self) -> Lanes {
        vectorized!(s => {
            let mut sum = Lanes::ZERO.get(s);
            for (a, b) in self.data.iter().zip(&other.data) {
                sum = a.get(s).mul_add(b.get(s), sum);
            }
            sum.to_lanes()
        })
    }

    /// In two tiles, add `other` times each lane's factor.
    pub fn add_scaled_lanes(&mut self, other: &Self, factors: &Lanes) {
        vectorized!(s => for (own, other) in self.data.iter_mut().zip(&other.data) {
            own.set(other.get(s).mul_add(factors.get(s), own.get(s)));
        });
    }

    /// Become the transpose of `source`.
    pub fn transpose_from(&mut self, source: &Self) {
        self.transpose_scaled_from(source, &Lanes::ONE);
    }

    /// Become the transpose of the tile `source`, with each of its lanes multiplied by its factor.
    pub fn transpose_scaled_from(&mut self, source: &Self, factors: &Lanes) {
        assert_eq!((self.rows, self.cols), (source.cols, source.rows));
        vectorized!(s => for left in (0..source.cols).step_by(16) {
            for top in (0..source.rows).step_by(16) {
                let (factor, mut block) = (factors.half(s, left / 16 % 2), [f32x16::splat(s, 0.0); 16]);
                for (row, vector) in (top..).zip(&mut block) {
                    if row < source.rows {
                        *vector = source.data[row * source.stride + left / LANES].half(s, left / 16 % 2) * factor;
                    }
                }
                // By reference, since moving the block into an iterator stalls on its unaligned copy.
                let turned = shuffle(shuffle(shuffle(shuffle(block))));
                for (row, &vector) in (left..self.rows).zip(&turned) {
                    self.data[row * self.stride + top / LANES].set_half(top / 16 % 2, vector);
                }
            }
        });
    }
}

/// A perfect shuffle; four of them transpose the block.
#[inline(always)]
fn shuffle<S: Simd>(block: [f32x16<S>; 16]) -> [f32x16<S>; 16] {
    let mut out = block;
    for row in 0..8 {
        (out[2 * row], out[2 * row + 1]) = block[row].interleave(block[row + 8]);
    }
    out
}

impl Index<usize> for Matrix {
    type Output = [f32];

    #[inline(always)]
    fn index(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(self.row_lanes(row))[..self.cols]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [f32] {
        let cols = self.cols;
        &mut bytemuck::cast_slice_mut(self.row_lanes_mut(row))[..cols]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::lanes::testing::at_every_level;

    #[test]
    fn transposing_matches_the_definition() {
        at_every_level(|| {
            for (rows, cols) in [(1, 1), (63, 32), (32, 257), (17, 50)] {
                let mut out = Matrix::zeros(cols, rows);
                out.transpose_from(&Matrix::from_fn(rows, cols, |row, col| (1000 * row + col) as f32));
                assert_eq!(out, Matrix::from_fn(cols, rows, |col, row| (1000 * row + col) as f32));
            }
        });
    }
}
