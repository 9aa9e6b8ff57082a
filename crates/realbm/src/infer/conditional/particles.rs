//! Weighted points that stand for a posterior.

use crate::kernels::linalg::log_sum_exp;
use crate::kernels::{LANES, Matrix};

pub struct Particles {
    pub tiles: Vec<Matrix>,
    /// For each lane of each tile. They add up to 1.
    pub weights: Vec<f64>,
    /// The log of the mean weight, before the weights were scaled.
    pub log_mass: f64,
}

/// Weights that add up to 1, and the log of their mean before that.
pub fn normalise(log_weights: &[f64]) -> (Vec<f64>, f64) {
    let top = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut weights: Vec<f64> =
        log_weights.iter().map(|weight| ((weight - top) as f32).exp().into()).collect();
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    (weights, top + (total / log_weights.len() as f64).ln())
}

/// How many points of equal weight these are worth.
pub fn effective_size(weights: &[f64]) -> f64 {
    weights.iter().map(|weight| weight * weight).sum::<f64>().recip()
}

impl Particles {
    pub(super) fn new(tiles: Vec<Matrix>, log_weights: &[f64]) -> Self {
        let (weights, log_mass) = normalise(log_weights);
        Self { tiles, weights, log_mass }
    }

    /// Those of regions that share a space between them.
    pub(super) fn joined(each: Vec<Self>) -> Self {
        let log_mass = log_sum_exp(&Vec::from_iter(each.iter().map(|own| own.log_mass)));
        let scaled = |own: &Self| {
            Vec::from_iter(own.weights.iter().map(|weight| weight * (own.log_mass - log_mass).exp()))
        };
        let weights = each.iter().flat_map(scaled).collect();
        Self { tiles: each.into_iter().flat_map(|own| own.tiles).collect(), weights, log_mass }
    }

    /// The points that lie at these shares of the total weight.
    pub fn points_at(&self, positions: [f64; LANES]) -> Matrix {
        let running = |total: &mut f64, weight: &f64| {
            *total += weight;
            Some(*total)
        };
        let totals: Vec<f64> = self.weights.iter().scan(0.0, running).collect();
        let chosen = positions.map(|at| totals.partition_point(|&total| total < at).min(totals.len() - 1));
        Matrix::from_fn(self.tiles[0].rows(), LANES, |axis, lane| {
            self.tiles[chosen[lane] / LANES][axis][chosen[lane] % LANES]
        })
    }
}
