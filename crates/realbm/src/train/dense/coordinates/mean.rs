//! A mean unit's weights are `reach ⊙ shift`, where `shift` is how far the unit moves z.
//!
//! Units may be centred: the visible bias then gives back `resting` times every unit's pull, so that changing
//! a weight leaves the average z where it was.

use super::column_sums::ColumnSums;
use super::half_sums::HalfSums;
use super::visible::VisibleCoordinates;
use crate::energy::{Batch, MeanUnits, Visible};
use crate::kernels::adam::Learned;
use crate::kernels::product::block_of_sum;
use crate::kernels::{LANES, Lanes, Matrix, vectorized};
use crate::train::dense::plan::Recipe;

#[derive(Debug, Clone)]
pub struct MeanCoordinates {
    shift: Learned,
    bias: Learned,
    resting: f32,
    sums: ColumnSums,
    halves: HalfSums,
    given_back: Matrix,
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
            sums: ColumnSums::new(&shift),
            shift: Learned::new(shift, recipe.multipliers.weights),
            bias: Learned::vector(units, recipe.multipliers.bias, |unit| layer.bias[unit]),
            resting: recipe.resting,
            halves: HalfSums::default(),
            given_back: Matrix::zeros(1, dim),
        }
    }

    pub fn learned(&mut self) -> [&mut Learned; 2] {
        [&mut self.shift, &mut self.bias]
    }

    pub fn write(&mut self, coordinates: &VisibleCoordinates, layer: &mut MeanUnits, visible: &mut Visible) {
        let (shift, reach) = (&self.shift.value, coordinates.reach.lanes());
        let pulls = self.sums.over_rows(&mut layer.weights, |unit, weights, sums| {
            vectorized!(s => for (((weight, sum), shift), reach) in weights.iter_mut().zip(sums).zip(shift.row_lanes(unit)).zip(reach) {
                weight.set(shift.get(s) * reach.get(s));
                sum.add(weight.get(s));
            });
        });
        visible.bias.iter_mut().zip(pulls).for_each(|(bias, pull)| *bias -= self.resting * pull);
        layer.bias.copy_from_slice(&self.bias.value[0]);
    }

    /// Sum the weights' gradient over `count` batches, pull it back and take Adam's step. Each block goes through
    /// all of that while it is in the cache.
    pub fn climb<'a>(
        &mut self,
        coordinates: &VisibleCoordinates,
        (slope, visible_slope): (&MeanUnits, &mut Visible),
        (count, batch): (usize, impl Fn(usize) -> &'a Batch + Sync),
        (rate, step): (f32, u64),
    ) {
        self.given_back[0]
            .iter_mut()
            .zip(&visible_slope.bias)
            .for_each(|(back, slope)| *back = -self.resting * slope);
        let (reach, given_back) = (coordinates.reach.lanes(), self.given_back.lanes());
        let (vectors, stride) = (self.shift.value.cols().div_ceil(LANES), self.shift.value.stride());
        let pair = |tile| batch(tile).mean_factors();
        let halves = self.halves.of(&self.shift.value, count, pair);
        self.shift.find_and_climb(rate, step, self.sums.partial(), |top, shifts, gradient, sums| {
            match halves {
                Some(halves) => halves.total(gradient, top),
                None => block_of_sum(gradient, stride, (top, 0..vectors), count, pair),
            }
            sums.fill(Lanes::ZERO);
            vectorized!(s => for (gradient, shifts) in gradient.chunks_exact_mut(stride).zip(shifts.chunks_exact(stride)) {
                for (vector, (gradient, sum)) in gradient.iter_mut().zip(&mut *sums).enumerate() {
                    let slope = gradient.get(s) + given_back[vector].get(s);
                    gradient.set(slope * reach[vector].get(s));
                    sum.add(slope * shifts[vector].get(s));
                }
            });
        });
        visible_slope.precision.iter_mut().zip(self.sums.totals()).for_each(|(slope, more)| *slope += more);
        self.bias.gradient[0].copy_from_slice(&slope.bias);
        self.bias.climb(rate, step);
    }
}
