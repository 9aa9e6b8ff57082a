//! Adam (Kingma and Ba 2015), climbing the gradient.

use super::product::block_rows;
use super::{Lanes, Matrix, parallel, vectorized};
use crate::base::state::checkpoint_state;

const MEMORY: f32 = 0.99;

/// A learned matrix, its gradient and Adam's moments. A vector is a matrix of one row.
#[derive(Debug, Clone, Default)]
pub struct Learned {
    pub value: Matrix,
    pub gradient: Matrix,
    /// This matrix's multiple of the learning rate; 0 holds it fixed.
    pub multiplier: f32,
    /// Adam's β₁.
    pub momentum: f32,
    mean: Matrix,
    square: Matrix,
}

checkpoint_state!(Learned: value, mean, square);

impl Learned {
    pub fn new(value: Matrix, multiplier: f32) -> Self {
        let zeros = Matrix::zeros(value.rows(), value.cols());
        Self { value, multiplier, momentum: 0.9, gradient: zeros.clone(), mean: zeros.clone(), square: zeros }
    }

    pub fn vector(len: usize, multiplier: f32, mut entry: impl FnMut(usize) -> f32) -> Self {
        Self::new(Matrix::from_fn(1, len, |_, index| entry(index)), multiplier)
    }

    /// Take the value and moments of another of the same shape.
    pub fn copy_from(&mut self, other: &Self) {
        self.value.copy_from(&other.value);
        self.mean.copy_from(&other.mean);
        self.square.copy_from(&other.square);
    }

    /// Take step number `step`, counting from 1.
    pub fn climb(&mut self, rate: f32, step: u64) {
        if self.multiplier == 0.0 {
            return;
        }
        let rate = self.corrected(rate, step);
        let share = block_rows(&self.value) * self.value.stride();
        let parts =
            [&mut self.value, &mut self.mean, &mut self.square].map(|matrix| (matrix.lanes_mut(), share));
        parallel::for_parts(parts, |index, [value, mean, square]| {
            climb(value, &self.gradient.lanes()[index * share..], mean, square, rate, self.momentum);
        });
    }

    /// The same, in one pass with finding the gradient. For each block, `find` is handed the first row's number, the
    /// values, the gradient to set, and that block's row of `sums`.
    pub fn find_and_climb(
        &mut self,
        rate: f32,
        step: u64,
        sums: &mut Matrix,
        find: impl Fn(usize, &[Lanes], &mut [Lanes], &mut [Lanes]) + Sync,
    ) {
        let (rate, rows, stride) = (self.corrected(rate, step), block_rows(&self.value), self.value.stride());
        let [a, b, c, d] = [&mut self.value, &mut self.gradient, &mut self.mean, &mut self.square]
            .map(|matrix| (matrix.lanes_mut(), rows * stride));
        let parts = [a, b, c, d, (sums.lanes_mut(), stride)];
        parallel::for_parts(parts, |index, [value, gradient, mean, square, sums]| {
            find(index * rows, value, gradient, sums);
            climb(value, gradient, mean, square, rate, self.momentum);
        });
    }

    /// This matrix's rate, corrected for the moments' start at zero.
    fn corrected(&self, rate: f32, step: u64) -> f32 {
        let step = step.min(1 << 20) as i32;
        rate * self.multiplier * (1.0 - MEMORY.powi(step)).sqrt() / (1.0 - self.momentum.powi(step))
    }
}

fn climb(
    value: &mut [Lanes],
    gradient: &[Lanes],
    mean: &mut [Lanes],
    square: &mut [Lanes],
    rate: f32,
    momentum: f32,
) {
    vectorized!(s => for (((value, gradient), mean), square) in value.iter_mut().zip(gradient).zip(mean).zip(square) {
        // Vanishing moments are cut before they become slow subnormal numbers.
        let gradient = gradient.get(s);
        let first = mean.get(s).mul_add(momentum, gradient * (1.0 - momentum));
        let first = first.abs().if_below(1e-25, 0.0, first);
        let second = gradient.abs().max(1e-9).square().mul_add(1.0 - MEMORY, square.get(s) * MEMORY);
        mean.set(first);
        square.set(second);
        value.set((first / second.sqrt()).mul_add(rate, value.get(s)));
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::lanes::testing::at_every_level;

    #[test]
    fn steps_match_the_scalar_rule() {
        at_every_level(|| {
            let mut learned = Learned::vector(1, 2.0, |_| 1.0);
            let (mut value, mut mean, mut square) = (1.0f64, 0.0, 0.0);
            for step in 1..50 {
                let gradient = (f64::from(step) * 0.3).sin();
                learned.gradient[0][0] = gradient as f32;
                learned.climb(0.05, step as u64);
                (mean, square) = (0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient * gradient);
                value +=
                    0.1 * mean / (1.0 - 0.9f64.powi(step)) / (square / (1.0 - 0.99f64.powi(step))).sqrt();
                assert!((f64::from(learned.value[0][0]) - value).abs() < 1e-4);
            }
        });
    }
}
