//! Spikes h and slabs s (20.50–20.53), with each slab rescaled to precision α = 1.
//!
//! ```text
//! E = −Σ_i s_i h_i w_iᵀz + ½ Σ_i h_i zᵀΦ_i z + ½ Σ_i (s_i − μ_i h_i)² − bᵀh
//! P(h_i = 1 | z) = σ(b_i + μ_i w_iᵀz + ½ (w_iᵀz)² − ½ zᵀΦ_i z)
//! s_i | z, h ~ N(h_i (μ_i + w_iᵀz), 1)
//! ```
//!
//! Given both, z has the diagonal precision `β + Σ_i h_i Φ_i`, so Gibbs sampling inverts nothing.

use fearless_simd::Simd;

use super::layer::{Activity, Conditional, HiddenLayer, Tallies, sum_totals, total_lanes, total_tile};
use crate::base::state::checkpoint_state;
use crate::kernels::math::subtract_softplus;
use crate::kernels::product::{Write, multiply, sum_of_products};
use crate::kernels::{Lanes, Matrix, Random, Sums, Wide, vectorized};

#[derive(Debug, Clone)]
pub struct SpikeSlabUnits {
    pub weights: Matrix,
    pub bias: Vec<f32>,
    pub slab_mean: Vec<f32>,
    /// The diagonal of each Φ_i.
    pub penalty: Matrix,
}

checkpoint_state!(SpikeSlabUnits: weights, bias, slab_mean, penalty);

impl SpikeSlabUnits {
    #[inline(always)]
    fn logit<S: Simd>(&self, unit: usize, linear: Wide<S>, penalty: Wide<S>) -> Wide<S> {
        linear.mul_add(linear.mul_add(0.5, self.slab_mean[unit]), penalty.mul_add(-0.5, self.bias[unit]))
    }

    /// Set `slope` to `E[s ⊙ h | z]`.
    fn slope(&self, activity: &mut Activity, lambda: f32) {
        self.expect(activity, lambda);
        let rows =
            activity.slope.lanes_mut().iter_mut().zip(activity.units.lanes()).zip(activity.linear.lanes());
        vectorized!(s => for (((slope, spike), linear), &mean) in rows.zip(&self.slab_mean) {
            slope.set(spike.get(s) * (linear.get(s) + mean));
        });
    }

    /// Become the gradient of `−Σ weight · F` over the tallied rows.
    pub(super) fn collect_gradient(&mut self, tiles: Tallies<'_>) {
        sum_of_products(&mut self.weights, tiles.count, |tile| {
            let (activity, z_by_lane) = (tiles.get)(tile);
            (activity.slope.view(), z_by_lane)
        });
        sum_of_products(&mut self.penalty, tiles.count, |tile| {
            let activity = (tiles.get)(tile).0;
            (activity.units.view(), &activity.squares_by_lane)
        });
        sum_totals(&mut self.bias, 0, tiles.totals());
        sum_totals(&mut self.slab_mean, 1, tiles.totals());
    }
}

impl HiddenLayer for SpikeSlabUnits {
    fn activity(&self) -> Activity {
        Activity::new(self.bias.len(), self.weights.cols(), self.bias.len())
    }

    fn respond(&self, z: &Matrix, activity: &mut Activity) {
        multiply(activity.linear.lanes_mut(), self.weights.view(), z.lanes(), Write::Replace);
        vectorized!(s => for (square, z) in activity.squares.lanes_mut().iter_mut().zip(z.lanes()) {
            square.set(z.get(s).square());
        });
        multiply(
            activity.quadratic.lanes_mut(),
            self.penalty.view(),
            activity.squares.lanes(),
            Write::Replace,
        );
    }

    fn add_free_energy(&self, activity: &mut Activity, scale: &Lanes, lambda: f32, total: &mut Sums) {
        let (linear, penalty) = (activity.linear.lanes(), activity.quadratic.lanes());
        vectorized!(s => {
            let scale = scale.get(s);
            subtract_softplus(s, linear.len(), total, #[inline(always)] |unit| {
                self.logit(unit, linear[unit].get(s) * scale, penalty[unit].get(s) * scale.square()) * lambda
            });
        });
    }

    fn expect(&self, activity: &mut Activity, lambda: f32) {
        let rows = activity
            .units
            .lanes_mut()
            .iter_mut()
            .zip(activity.linear.lanes())
            .zip(activity.quadratic.lanes());
        vectorized!(s => for (unit, ((spike, linear), penalty)) in rows.enumerate() {
            spike.set((self.logit(unit, linear.get(s), penalty.get(s)) * lambda).sigmoid() * lambda);
        });
    }

    fn add_force(
        &self,
        z: &Matrix,
        activity: &mut Activity,
        lambda: f32,
        force: &mut Matrix,
        spare: &mut Matrix,
    ) {
        self.slope(activity, lambda);
        multiply(force.lanes_mut(), self.weights.transposed(), activity.slope.lanes(), Write::Add);
        multiply(spare.lanes_mut(), self.penalty.transposed(), activity.units.lanes(), Write::Replace);
        vectorized!(s => for ((force, precision), z) in force.lanes_mut().iter_mut().zip(spare.lanes()).zip(z.lanes()) {
            force.add(-precision.get(s) * z.get(s));
        });
    }

    fn draw(&self, activity: &mut Activity, lambda: f32, random: &mut Random, conditional: &mut Conditional) {
        let Activity { linear, quadratic, units, slope, .. } = activity;
        random.fill_normal(slope.lanes_mut());
        let rows = units
            .lanes_mut()
            .iter_mut()
            .zip(slope.lanes_mut())
            .zip(linear.lanes().iter().zip(quadratic.lanes()));
        // Tempering multiplies W and μ by √λ, which keeps every precision on the path positive definite.
        let noise = lambda.sqrt();
        vectorized!(s => for (unit, ((spike, slab), (linear, penalty))) in rows.enumerate() {
            let on = random.bernoulli(self.logit(unit, linear.get(s), penalty.get(s)) * lambda);
            spike.set(on * lambda);
            slab.set(on * slab.get(s).mul_add(noise, (linear.get(s) + self.slab_mean[unit]) * lambda));
        });
        multiply(conditional.pull.lanes_mut(), self.weights.transposed(), slope.lanes(), Write::Add);
        multiply(conditional.diagonal.lanes_mut(), self.penalty.transposed(), units.lanes(), Write::Add);
    }

    fn tally(&self, activity: &mut Activity, weights: &Lanes) {
        self.slope(activity, 1.0);
        let Activity { linear, squares, units, squares_by_lane, totals, .. } = activity;
        squares_by_lane.transpose_scaled_from(squares, &Lanes(weights.0.map(|weight| -0.5 * weight)));
        total_tile(&mut totals[0], weights, units);
        vectorized!(s => total_lanes(&mut totals[1], weights.get(s), #[inline(always)] |unit| {
            units.lanes()[unit].get(s) * linear.lanes()[unit].get(s)
        }));
    }
}
