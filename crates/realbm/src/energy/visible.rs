//! The visible layer that all four models share: `E = ½ Σ β z² − cᵀz`.

use super::layer::{Conditional, total_lanes, total_tile};
use crate::base::state::checkpoint_state;
use crate::kernels::{Lanes, Matrix, Sums, vectorized};

#[derive(Debug, Clone)]
pub struct Visible {
    /// β, which the ssRBM calls Λ.
    pub precision: Vec<f32>,
    /// c, which is 0 in the book.
    pub bias: Vec<f32>,
    /// The precision of the normal at λ = 0. It is no part of the model, but that normal must cover the modes.
    pub base_precision: f32,
}

checkpoint_state!(Visible: precision, bias);

impl Visible {
    pub fn standard(dim: usize) -> Self {
        Self { precision: vec![1.0; dim], bias: vec![0.0; dim], base_precision: 1.0 }
    }

    /// Each entry's precision and bias at this λ.
    #[inline(always)]
    pub fn tempered(&self, lambda: f32) -> impl Iterator<Item = (f32, f32)> {
        self.precision
            .iter()
            .zip(&self.bias)
            .map(move |(beta, c)| ((1.0 - lambda) * self.base_precision + lambda * beta, lambda * c))
    }

    pub(super) fn energy(&self, z: &Matrix, scale: &Lanes, lambda: f32) -> Sums {
        vectorized!(s => {
            let mut total = Sums::default();
            for (z, (precision, bias)) in z.lanes().iter().zip(self.tempered(lambda)) {
                let z = z.get(s) * scale.get(s);
                total.add(z * z.mul_add(0.5 * precision, -bias));
            }
            total
        })
    }

    pub(super) fn force(&self, z: &Matrix, lambda: f32, force: &mut Matrix) {
        vectorized!(s => for ((force, z), (precision, bias)) in force.lanes_mut().iter_mut().zip(z.lanes()).zip(self.tempered(lambda)) {
            force.set(z.get(s).mul_add(-precision, bias));
        });
    }

    pub(super) fn start_conditional(&self, lambda: f32, conditional: &mut Conditional) {
        let rows = conditional.diagonal.lanes_mut().iter_mut().zip(conditional.pull.lanes_mut());
        vectorized!(s => for ((diagonal, pull), (precision, bias)) in rows.zip(self.tempered(lambda)) {
            diagonal.set(Lanes::ZERO.get(s) + precision);
            pull.set(Lanes::ZERO.get(s) + bias);
        });
    }

    /// Row 0 of `totals` is for the bias, and row 1 for the precision.
    pub(super) fn tally(z: &Matrix, weights: &Lanes, totals: &mut Matrix) {
        total_tile(&mut totals[0], weights, z);
        vectorized!(s => total_lanes(&mut totals[1], weights.get(s) * -0.5, #[inline(always)] |entry| {
            z.lanes()[entry].get(s).square()
        }));
    }
}
