//! Binary units that move the mean: all of the GRBM (20.38–20.42), and half of the mcRBM and mPoT.
//!
//! ```text
//! E = −hᵀWz − bᵀh        P(h_j = 1 | z) = σ(b_j + w_jᵀz)
//! ```
//!
//! The GRBM writes its coupling as `hᵀW(β⊙z)` and may add the self term 20.41, `½ Σ_j h_j Σ_d β_d W_jd²`.
//! Both are folded into the weights and biases here.

use super::layer::{Activity, Conditional, HiddenLayer, total_tile};
use crate::base::state::checkpoint_state;
use crate::kernels::math::subtract_softplus;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{Lanes, Matrix, Random, Sums, vectorized};

#[derive(Debug, Clone)]
pub struct MeanUnits {
    pub weights: Matrix,
    pub bias: Vec<f32>,
}

checkpoint_state!(MeanUnits: weights, bias);

impl MeanUnits {
    pub fn zeros(units: usize, dim: usize) -> Self {
        Self { weights: Matrix::zeros(units, dim), bias: vec![0.0; units] }
    }
}

impl HiddenLayer for MeanUnits {
    fn activity(&self) -> Activity {
        Activity::new(self.bias.len(), 0, self.bias.len())
    }

    fn respond(&self, z: &Matrix, activity: &mut Activity) {
        multiply(activity.linear.lanes_mut(), self.weights.view(), z.lanes(), Write::Replace);
    }

    fn add_free_energy(&self, activity: &mut Activity, scale: &Lanes, lambda: f32, total: &mut Sums) {
        let linear = activity.linear.lanes();
        vectorized!(s => {
            let gain = scale.get(s) * lambda;
            subtract_softplus(s, linear.len(), total, #[inline(always)] |unit| {
                linear[unit].get(s).mul_add(gain, lambda * self.bias[unit])
            });
        });
    }

    fn expect(&self, activity: &mut Activity, lambda: f32) {
        let rows = activity.units.lanes_mut().iter_mut().zip(activity.linear.lanes()).zip(&self.bias);
        vectorized!(s => for ((unit, linear), bias) in rows {
            unit.set(linear.get(s).mul_add(lambda, lambda * bias).sigmoid() * lambda);
        });
    }

    fn add_force(
        &self,
        _: &Matrix,
        activity: &mut Activity,
        lambda: f32,
        force: &mut Matrix,
        _: &mut Matrix,
    ) {
        self.expect(activity, lambda);
        multiply(force.lanes_mut(), self.weights.transposed(), activity.units.lanes(), Write::Add);
    }

    fn draw(&self, activity: &mut Activity, lambda: f32, random: &mut Random, conditional: &mut Conditional) {
        let rows = activity.units.lanes_mut().iter_mut().zip(activity.linear.lanes()).zip(&self.bias);
        vectorized!(s => for ((unit, linear), bias) in rows {
            unit.set(random.bernoulli(linear.get(s).mul_add(lambda, lambda * bias)) * lambda);
        });
        multiply(conditional.pull.lanes_mut(), self.weights.transposed(), activity.units.lanes(), Write::Add);
    }

    fn tally(&self, activity: &mut Activity, weights: &Lanes) {
        self.expect(activity, 1.0);
        total_tile(&mut activity.totals[0], weights, &activity.units);
    }
}
