//! A mean unit's weights are `reach ⊙ shift`, where `shift` is how far the unit moves z.
//!
//! Units may be centred: the visible bias then gives back `resting` times every unit's pull, so that changing
//! a weight leaves the average z where it was.

use super::visible::VisibleCoordinates;
use crate::kernels::adam::Learned;
use crate::kernels::product::for_row_blocks;
use crate::kernels::{Lanes, Matrix, vectorized};
use crate::models::{MeanUnits, Visible};
use crate::train::plan::Recipe;

#[derive(Debug, Clone)]
pub struct MeanCoordinates {
    shift: Learned,
    bias: Learned,
    resting: f32,
    /// Scratch rows as long as z.
    sums: Matrix,
    given_back: Matrix,
}

/// Set the one row of `sums` to the column sums of `a ⊙ b`, or of `a`.
pub(super) fn column_sums(sums: &mut Matrix, a: &Matrix, b: Option<&Matrix>) {
    let sums = sums.lanes_mut();
    sums.fill(Lanes::ZERO);
    vectorized!(s => for row in 0..a.rows() {
        for (vector, (sum, a)) in sums.iter_mut().zip(a.row_lanes(row)).enumerate() {
            sum.add(if let Some(b) = b { a.get(s) * b.row_lanes(row)[vector].get(s) } else { a.get(s) });
        }
    });
}

/// `out = source` with each column times its entry in the one row of `factors`.
pub(super) fn scale_columns(out: &mut Matrix, source: &Matrix, factors: &Matrix) {
    let stride = out.stride();
    for_row_blocks(out, 8 * source.rows() * source.cols(), |top, block| {
        vectorized!(s => for (row, out) in (top..).zip(block.chunks_exact_mut(stride)) {
            for ((out, source), factor) in out.iter_mut().zip(source.row_lanes(row)).zip(factors.lanes()) {
                out.set(source.get(s) * factor.get(s));
            }
        });
    });
}

impl MeanCoordinates {
    pub fn new(layer: &MeanUnits, visible: &mut VisibleCoordinates, recipe: &Recipe) -> Self {
        let (units, dim) = (layer.bias.len(), layer.weights.cols());
        let shift =
            Matrix::from_fn(units, dim, |unit, entry| layer.weights[unit][entry] / visible.reach[0][entry]);
        for (entry, centre) in visible.centre.value[0].iter_mut().enumerate() {
            *centre += recipe.resting * shift.column(entry).sum::<f32>();
        }
        Self {
            shift: Learned::new(shift, recipe.paces.weights),
            bias: Learned::vector(units, recipe.paces.bias, |unit| layer.bias[unit]),
            resting: recipe.resting,
            sums: Matrix::zeros(1, dim),
            given_back: Matrix::zeros(1, dim),
        }
    }

    pub fn learned(&mut self) -> [&mut Learned; 2] {
        [&mut self.shift, &mut self.bias]
    }

    pub fn write(&mut self, coordinates: &VisibleCoordinates, layer: &mut MeanUnits, visible: &mut Visible) {
        scale_columns(&mut layer.weights, &self.shift.value, &coordinates.reach);
        layer.bias.copy_from_slice(&self.bias.value[0]);
        if self.resting != 0.0 {
            column_sums(&mut self.sums, &layer.weights, None);
            visible.bias.iter_mut().zip(&self.sums[0]).for_each(|(bias, pull)| *bias -= self.resting * pull);
        }
    }

    pub fn pull_back(
        &mut self,
        coordinates: &VisibleCoordinates,
        slope: &mut MeanUnits,
        visible_slope: &mut Visible,
    ) {
        if self.resting != 0.0 {
            self.given_back[0]
                .iter_mut()
                .zip(&visible_slope.bias)
                .for_each(|(back, slope)| *back = -self.resting * slope);
            vectorized!(s => for unit in 0..slope.weights.rows() {
                for (slope, back) in slope.weights.row_lanes_mut(unit).iter_mut().zip(self.given_back.lanes()) {
                    slope.add(back.get(s));
                }
            });
        }
        column_sums(&mut self.sums, &slope.weights, Some(&self.shift.value));
        visible_slope.precision.iter_mut().zip(&self.sums[0]).for_each(|(slope, more)| *slope += more);
        scale_columns(&mut self.shift.gradient, &slope.weights, &coordinates.reach);
        self.bias.gradient[0].copy_from_slice(&slope.bias);
    }
}
