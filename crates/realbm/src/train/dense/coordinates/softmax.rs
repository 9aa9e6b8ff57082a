//! The softmax units' weights are centred on both sides, `E = −(p − resting)ᵀW(y − shares)`, so that changing one leaves
//! the average of every unit where it was (Montavon and Müller 2012). A pull on z is a distance times its reach.

use std::ops::Range;

use super::visible::VisibleCoordinates;
use crate::energy::{CovarianceUnit, Network};
use crate::kernels::adam::Learned;
use crate::kernels::{LANES, Lanes, Matrix, vectorized};
use crate::train::dense::plan::Recipe;

/// How far the resting values move toward each tile that they are shown.
const RECENTRING: f32 = 0.1;

#[derive(Debug, Clone)]
pub struct SoftmaxCoordinates {
    /// W without its first row.
    weights: Learned,
    bias: Learned,
    /// The data's mean p, without its 1. Adam leaves it alone.
    resting: Learned,
    shares: Matrix,
    prior: f32,
    dim: usize,
    /// The rows from this one on are of Gamma units, which must not be positive and have no bias to centre.
    rates: usize,
}

/// The bias that goes with each row of the weights, until those of any Gamma units.
fn biases(
    Network { visible, mean, covariance, spike_slab, .. }: &mut Network,
) -> impl Iterator<Item = &mut f32> {
    let hidden = mean
        .iter_mut()
        .map(|layer| &mut layer.bias)
        .chain(spike_slab.iter_mut().map(|layer| &mut layer.bias));
    let binary = covariance
        .iter_mut()
        .filter(|layer| layer.unit == CovarianceUnit::Binary)
        .map(|layer| &mut layer.strength);
    visible.bias.iter_mut().chain(hidden.chain(binary).flatten())
}

fn add_scaled(out: &mut [Lanes], row: &[Lanes], factor: f32) {
    vectorized!(s => for (out, entry) in out.iter_mut().zip(row) {
        out.add(entry.get(s) * factor);
    });
}

fn dot(a: &[Lanes], b: &[Lanes]) -> f32 {
    vectorized!(s => a.iter().zip(b).fold(Lanes::ZERO.get(s), #[inline(always)] |sum, (a, b)| a.get(s).mul_add(b.get(s), sum)).sum())
}

/// Add `sign` times the pull of the average levels to the other layers' biases.
pub fn shift_biases(network: &mut Network, shares: &Matrix, sign: f32) {
    let Some(layer) = network.softmax.take() else { return };
    (1..)
        .zip(biases(network))
        .for_each(|(row, bias)| *bias += sign * dot(layer.weights().row_lanes(row), shares.lanes()));
    network.softmax = Some(layer);
}

impl SoftmaxCoordinates {
    /// `shares` is one row.
    pub fn new(
        network: &Network,
        shares: Matrix,
        visible: &VisibleCoordinates,
        recipe: &Recipe,
    ) -> Option<Self> {
        let (all, dim) = (network.softmax.as_ref()?.weights(), network.dim());
        let reach = |row: usize| if row < dim { visible.reach[0][row] } else { 1.0 };
        let weights =
            Matrix::from_fn(all.rows() - 1, all.cols(), |row, level| all[1 + row][level] / reach(row));
        Some(Self {
            bias: Learned::vector(all.cols(), recipe.multipliers.levels, |level| all[0][level]),
            resting: Learned::vector(weights.rows(), 0.0, |_| 0.0),
            weights: Learned::new(weights, recipe.multipliers.levels),
            rates: biases(&mut network.clone()).count(),
            prior: recipe.prior,
            shares,
            dim,
        })
    }

    pub fn learned(&mut self) -> [&mut Learned; 3] {
        [&mut self.weights, &mut self.bias, &mut self.resting]
    }

    fn hidden(&self) -> Range<usize> {
        self.dim..self.weights.value.rows()
    }

    /// Follow the hidden units' means in a tile of `partners`, which changes no parameter. `first` takes them as they are.
    pub fn recentre(&mut self, partners: &Matrix, first: bool) {
        for row in self.hidden() {
            let mean = partners[1 + row].iter().sum::<f32>() / LANES as f32;
            let step = (mean - self.resting.value[0][row]) * if first { 1.0 } else { RECENTRING };
            self.resting.value[0][row] += step;
            add_scaled(self.bias.value.lanes_mut(), self.weights.value.row_lanes(row), step);
        }
    }

    /// Call once the other layers are written.
    pub fn write(&mut self, visible: &VisibleCoordinates, network: &mut Network) {
        let Some(layer) = &mut network.softmax else { return };
        for row in self.rates..self.hidden().end {
            self.weights.value[row].iter_mut().for_each(|weight| *weight = weight.min(0.0));
        }
        layer.change(|all| {
            let stride = all.stride();
            let (bias, weights) = all.lanes_mut().split_at_mut(stride);
            bias.copy_from_slice(self.bias.value.lanes());
            weights.copy_from_slice(self.weights.value.lanes());
            self.hidden().for_each(|row| {
                add_scaled(bias, self.weights.value.row_lanes(row), -self.resting.value[0][row])
            });
            for (row, reach) in (1..).zip(&visible.reach[0]) {
                all[row].iter_mut().for_each(|pull| *pull *= reach);
            }
        });
        shift_biases(network, &self.shares, -1.0);
    }

    /// Call before the other layers' gradients are pulled back.
    pub fn pull_back(&mut self, visible: &VisibleCoordinates, gradient: &mut Network) {
        let Some(layer) = gradient.softmax.take() else { return };
        let (in_bias, in_weights) = layer.weights().lanes().split_at(layer.weights().stride());
        let Learned { value, gradient: slope, .. } = &mut self.weights;
        self.bias.gradient.lanes_mut().copy_from_slice(in_bias);
        slope.lanes_mut().copy_from_slice(in_weights);
        for (row, in_own_bias) in biases(gradient).enumerate() {
            add_scaled(slope.row_lanes_mut(row), self.shares.lanes(), -*in_own_bias);
        }
        for (row, in_precision) in gradient.visible.precision.iter_mut().enumerate() {
            *in_precision += dot(slope.row_lanes(row), value.row_lanes(row));
            slope[row].iter_mut().for_each(|slope| *slope *= visible.reach[0][row]);
        }
        (self.dim..value.rows())
            .for_each(|row| add_scaled(slope.row_lanes_mut(row), in_bias, -self.resting.value[0][row]));
        add_scaled(slope.lanes_mut(), value.lanes(), -self.prior);
        gradient.softmax = Some(layer);
    }
}
