//! Where the units stand on an image, and which pixels each one sees.

use crate::base::Border;
use crate::data::picture::Size;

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
