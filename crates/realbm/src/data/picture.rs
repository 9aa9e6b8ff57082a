//! One image as plain numbers, in any units.

use std::ops::Range;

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
