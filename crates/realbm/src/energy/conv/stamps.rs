//! The transposed convolution. Few spikes are on, so each position adds only their kernels to the image.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::geometry::Geometry;
use crate::kernels::{LANES, Matrix, Wide};

/// Values in a piece of a kernel's row. An image that is stamped needs this many spare values at its end.
pub const PIECE: usize = LANES / 2;
/// Pieces that are summed in registers together.
const TOGETHER: usize = 4;

/// A row for each unit: its kernel, with each line padded with zeros to whole pieces.
#[derive(Debug, Clone)]
pub struct Stamps(Matrix);

/// Where each piece lands, from a window's first value, in an image whose rows hold `pitch` values.
pub fn offsets(geometry: Geometry, pitch: usize) -> Vec<[usize; TOGETHER]> {
    let across = geometry.run().div_ceil(PIECE);
    // The pieces that fill the last group are zeros, and may land anywhere.
    let offset = |piece: usize| piece / across % geometry.kernel * pitch + piece % across * PIECE;
    let groups = 0..(geometry.kernel * across).div_ceil(TOGETHER);
    groups.map(|group| std::array::from_fn(|piece| offset(group * TOGETHER + piece))).collect()
}

impl Stamps {
    /// From a matrix with a row for each tap and a column for each unit.
    pub fn new(taps: &Matrix, geometry: Geometry) -> Self {
        let (run, padded) = (geometry.run(), geometry.run().next_multiple_of(PIECE));
        let mut stamps =
            Matrix::zeros(taps.cols(), (geometry.kernel * padded).next_multiple_of(TOGETHER * PIECE));
        for tap in 0..taps.rows() {
            stamps.set_column(tap / run * padded + tap % run, taps[tap].iter().copied());
        }
        Self(stamps)
    }

    /// Add each unit's kernel, times its factor, to the window that `image` starts with.
    #[inline(always)]
    pub fn add<S: Simd>(
        &self,
        simd: S,
        factors: &[(usize, f32)],
        offsets: &[[usize; TOGETHER]],
        image: &mut [f32],
    ) {
        for (group, offsets) in offsets.iter().enumerate() {
            let (mut first, mut second) = (Wide::splat(simd, 0.0), Wide::splat(simd, 0.0));
            for &(unit, factor) in factors {
                let pieces = &self.0.lanes()[unit * self.0.stride() + 2 * group..][..2];
                first = pieces[0].get(simd).mul_add(factor, first);
                second = pieces[1].get(simd).mul_add(factor, second);
            }
            for (&offset, sum) in offsets.iter().zip([first.0, first.1, second.0, second.1]) {
                let target = &mut image[offset..][..PIECE];
                (f32x16::from_slice(simd, target) + sum).store_slice(target);
            }
        }
    }
}
