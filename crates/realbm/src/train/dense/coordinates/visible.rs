//! `β = exp(log_precision)` and `c = reach ⊙ centre`.
//!
//! A pull on z moves it by the pull over the precision. So pulls are learned as distances, times a `reach`
//! that grows with β: `β` itself for the GRBM, and `1 + β` where other units may supply the precision.

use super::{exp_limited, log_limited};
use crate::base::Precision;
use crate::energy::Visible;
use crate::kernels::Matrix;
use crate::kernels::adam::Learned;
use crate::train::dense::plan::Recipe;

#[derive(Debug, Clone)]
pub struct VisibleCoordinates {
    log_precision: Learned,
    pub centre: Learned,
    /// One row.
    pub reach: Matrix,
    least_reach: f32,
    lowest_log: f32,
    shared: bool,
}

impl VisibleCoordinates {
    pub fn new(layer: &Visible, recipe: &Recipe) -> Self {
        let (dim, least_reach) = (layer.precision.len(), recipe.least_reach);
        let reach = Matrix::from_fn(1, dim, |_, entry| least_reach + layer.precision[entry]);
        let multiplier =
            if recipe.precision == Precision::Fixed { 0.0 } else { recipe.multipliers.precision };
        Self {
            log_precision: Learned::vector(dim, multiplier, |entry| log_limited(layer.precision[entry])),
            centre: Learned::vector(dim, recipe.multipliers.visible_bias, |entry| {
                layer.bias[entry] / reach[0][entry]
            }),
            reach,
            least_reach,
            lowest_log: recipe.lowest_log_precision,
            shared: recipe.precision == Precision::Shared,
        }
    }

    pub fn learned(&mut self) -> [&mut Learned; 2] {
        [&mut self.log_precision, &mut self.centre]
    }

    pub fn write(&mut self, layer: &mut Visible) {
        for (entry, reach) in self.reach[0].iter_mut().enumerate() {
            let log = &mut self.log_precision.value[0][entry];
            *log = log.max(self.lowest_log);
            layer.precision[entry] = exp_limited(*log);
            *reach = self.least_reach + layer.precision[entry];
            layer.bias[entry] = *reach * self.centre.value[0][entry];
        }
    }

    pub fn pull_back(&mut self, layer: &Visible, slope: &Visible) {
        let log_slopes = &mut self.log_precision.gradient[0];
        for (entry, log_slope) in log_slopes.iter_mut().enumerate() {
            self.centre.gradient[0][entry] = slope.bias[entry] * self.reach[0][entry];
            *log_slope = layer.precision[entry]
                * (slope.precision[entry] + slope.bias[entry] * self.centre.value[0][entry]);
        }
        if self.shared {
            let total = log_slopes.iter().sum();
            log_slopes.fill(total);
        }
    }
}
