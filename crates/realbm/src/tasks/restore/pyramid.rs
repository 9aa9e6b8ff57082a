//! Smaller and smoother copies of a canvas. Its edge pixels are taken to go on outward.

use super::canvas::Canvas;

impl Canvas {
    /// A canvas of `length` along `axis`, whose entry `at` is a weighted sum of this one's lines.
    fn resampled<const TAPS: usize>(
        &self,
        axis: usize,
        length: usize,
        taps: impl Fn(usize) -> [(usize, f32); TAPS],
    ) -> Self {
        let mut shape = self.shape;
        shape[axis] = length;
        let (run, old) = (self.shape[axis + 1..].iter().product::<usize>(), self.shape[axis]);
        let mut values = vec![0.0; shape.iter().product()];
        for (out, source) in values.chunks_mut(length * run).zip(self.values.chunks(old * run)) {
            for (at, out) in out.chunks_mut(run).enumerate() {
                for (line, weight) in taps(at) {
                    out.iter_mut()
                        .zip(&source[line.min(old - 1) * run..])
                        .for_each(|(sum, value)| *sum += weight * value);
                }
            }
        }
        Self { shape, values, ..*self }
    }

    /// The means of squares of four pixels.
    pub fn halved(&self) -> Self {
        let halve = |canvas: &Self, axis: usize| {
            canvas.resampled(axis, canvas.shape[axis].div_ceil(2), |at| [(2 * at, 0.5), (2 * at + 1, 0.5)])
        };
        Self { origin: self.origin.map(|at| at / 2), ..halve(&halve(self, 0), 1) }
    }

    /// Bilinear interpolation, at the size of the canvas that this is half of.
    pub fn doubled(&self, like: &Self) -> Self {
        let taps = |at: usize| [(at / 2, 0.75), ((at / 2 + 2 * (at % 2)).saturating_sub(1), 0.25)];
        Self {
            values: self.resampled(1, like.shape[1], taps).resampled(0, like.shape[0], taps).values,
            ..*like
        }
    }

    /// With weights of 1, 2 and 1 each way.
    pub fn blurred(&self) -> Self {
        let taps = |at: usize| [(at.saturating_sub(1), 0.25), (at, 0.5), (at + 1, 0.25)];
        self.resampled(0, self.shape[0], taps).resampled(1, self.shape[1], taps)
    }

    /// At each pixel, the mean of the square of this side that starts there.
    pub fn box_means(&self, side: usize) -> Self {
        let along = |canvas: &Self, axis: usize| {
            let (run, length) = (canvas.shape[axis + 1..].iter().product::<usize>(), canvas.shape[axis]);
            let mut values = vec![0.0; canvas.values.len()];
            for (out, source) in values.chunks_mut(length * run).zip(canvas.values.chunks(length * run)) {
                for shift in 0..side {
                    let shifted = &source[shift.min(length - 1) * run..];
                    let (inside, beyond) = out.split_at_mut(shifted.len());
                    inside.iter_mut().zip(shifted).for_each(|(sum, value)| *sum += value / side as f32);
                    let edge = source[(length - 1) * run..].iter().cycle();
                    beyond.iter_mut().zip(edge).for_each(|(sum, value)| *sum += value / side as f32);
                }
            }
            Self { values, ..*canvas }
        };
        along(&along(self, 0), 1)
    }

    /// Add `other` times `factor`.
    pub fn add(&mut self, other: &Self, factor: f32) {
        self.values.iter_mut().zip(&other.values).for_each(|(own, other)| *own += factor * other);
    }
}
