//! Where the units stand on an image, and which pixels each one sees.

use std::ops::Range;

use crate::Border;

/// Height and width.
pub type Size = [usize; 2];

/// Values by row, then column, then channel.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Picture<T = f32> {
    pub size: Size,
    pub values: Vec<T>,
}

impl<T: Copy> Picture<T> {
    pub fn channels(&self) -> usize {
        self.values.len() / (self.size[0] * self.size[1])
    }

    pub fn crop(&self, [top, left]: Size, size: Size) -> Self {
        let channels = self.channels();
        let mut values = Vec::with_capacity(size[0] * size[1] * channels);
        for y in top..top + size[0] {
            values.extend(&self.values[(y * self.size[1] + left) * channels..][..size[1] * channels]);
        }
        Self { size, values }
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Picture<U> {
        Picture { size: self.size, values: self.values.iter().map(|&value| change(value)).collect() }
    }
}

/// `0..length` in nearly equal pieces of at most `most`.
pub fn pieces(length: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = length.div_ceil(most);
    (0..count).map(move |piece| piece * length / count..(piece + 1) * length / count)
}

/// The unit at position (y, x) sees the window whose top left pixel is (y · stride, x · stride).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    pub kernel: usize,
    pub channels: usize,
    pub stride: usize,
    pub border: Border,
}

impl Geometry {
    /// Values in one row of a window.
    pub fn run(self) -> usize {
        self.kernel * self.channels
    }

    /// Values in a window.
    pub fn taps(self) -> usize {
        self.kernel * self.run()
    }

    /// The size of a feature map. The image is no smaller than the kernel.
    pub fn positions(self, size: Size) -> Size {
        size.map(|side| match self.border {
            Border::Valid => (side - self.kernel) / self.stride + 1,
            Border::Periodic => side.div_ceil(self.stride),
        })
    }

    /// The pixels along an axis that so many positions see, before any wrapping.
    pub fn reach(self, positions: usize) -> usize {
        (positions - 1) * self.stride + self.kernel
    }

    /// The smallest image that a whole number of strides and these positions fill.
    pub fn size_for(self, positions: Size) -> Size {
        positions.map(|count| match self.border {
            Border::Valid => self.reach(count),
            Border::Periodic => count * self.stride,
        })
    }

    /// Call `visit` with each position in turn, and the places in the image of its window's values.
    pub fn for_each_window(self, size: Size, mut visit: impl FnMut(usize, &[usize])) {
        let ([rows, cols], mut places) = (self.positions(size), Vec::with_capacity(self.taps()));
        for position in 0..rows * cols {
            let (top, left) = (position / cols * self.stride, position % cols * self.stride);
            places.clear();
            for y in top..top + self.kernel {
                for x in left..left + self.kernel {
                    let first = (y % size[0] * size[1] + x % size[1]) * self.channels;
                    places.extend(first..first + self.channels);
                }
            }
            visit(position, &places);
        }
    }

    /// For each axis, the share of all the windows' pixels that falls on each row or column.
    pub fn coverage(self, size: Size) -> [Vec<f64>; 2] {
        let positions = self.positions(size);
        [0, 1].map(|axis| {
            let (mut shares, count) = (vec![0.0; size[axis]], positions[axis] * self.kernel);
            for index in 0..count {
                let pixel = index / self.kernel * self.stride + index % self.kernel;
                shares[pixel % size[axis]] += 1.0 / count as f64;
            }
            shares
        })
    }
}
