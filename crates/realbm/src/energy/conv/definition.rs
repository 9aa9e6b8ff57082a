//! Checked parameters in f64, and the closed forms of one state.

use std::f64::consts::TAU;

use super::geometry::Geometry;
use crate::base::settings::{LARGEST_KERNEL, check_stride};
use crate::base::{Border, Error, Kind, Params, Result};
use crate::data::picture::{Picture, Size};
use crate::energy::{self, Range, checked};

pub const MOST_CHANNELS: usize = 16;

/// Kernels are stored one after another, each by row, then column, then channel.
#[derive(Debug, Clone)]
pub struct Definition {
    pub geometry: Geometry,
    pub weights: Vec<f64>,
    pub penalty: Vec<f64>,
    pub hidden_bias: Vec<f64>,
    pub slab_precision: Vec<f64>,
    pub slab_mean: Vec<f64>,
    pub precision: Vec<f64>,
    pub visible_bias: Vec<f64>,
}

impl Definition {
    pub fn from_params(params: &Params, stride: usize, border: Border) -> Result<Self> {
        let weights = params.get("weights")?;
        let (units, kernel, channels) = match weights.shape[..] {
            [units @ (1..), kernel @ 1..=LARGEST_KERNEL, width, channels @ 1..=MOST_CHANNELS]
                if width == kernel =>
            {
                (units, kernel, channels)
            }
            ref shape => {
                let problem = format!(
                    "must have shape (units, k, k, channels), with k up to {LARGEST_KERNEL} and up to {MOST_CHANNELS} channels, not {shape:?}"
                );
                return Err(Error::setting("weights", problem));
            }
        };
        check_stride(stride, kernel)?;
        let vector = |name, len, range, default| checked(params, name, &[len], range, default);
        let definition = Self {
            geometry: Geometry { kernel, channels, stride, border },
            weights: checked(params, "weights", &weights.shape, Range::Any, None)?,
            penalty: checked(params, "penalty", &weights.shape, Range::NonNegative, Some(&|_| 0.0))?,
            hidden_bias: vector("hidden_bias", units, Range::Any, None)?,
            slab_precision: vector("slab_precision", units, Range::Positive, None)?,
            slab_mean: vector("slab_mean", units, Range::Any, None)?,
            precision: vector("precision", channels, Range::Positive, Some(&|_| 1.0))?,
            visible_bias: vector("visible_bias", channels, Range::Any, Some(&|_| 0.0))?,
        };
        definition.params().refuse_others_in(params, Kind::ConvSsrbm).map(|()| definition)
    }

    pub fn params(&self) -> Params {
        let Geometry { kernel, channels, .. } = self.geometry;
        let (bank, units) = ([self.units(), kernel, kernel, channels], [self.units()]);
        let arrays: [(_, &[usize], _); 7] = [
            ("weights", &bank, &self.weights),
            ("penalty", &bank, &self.penalty),
            ("hidden_bias", &units, &self.hidden_bias),
            ("slab_precision", &units, &self.slab_precision),
            ("slab_mean", &units, &self.slab_mean),
            ("precision", &[channels], &self.precision),
            ("visible_bias", &[channels], &self.visible_bias),
        ];
        let add = |params: Params, (name, shape, values): (_, _, &Vec<f64>)| {
            params.with(name, shape, values.iter().copied())
        };
        arrays.into_iter().fold(Params::new(), add)
    }

    /// How many kernels.
    pub fn units(&self) -> usize {
        self.hidden_bias.len()
    }

    /// A unit's w and Φ.
    pub fn kernels(&self, unit: usize) -> (&[f64], &[f64]) {
        let taps = self.geometry.taps();
        (&self.weights[unit * taps..][..taps], &self.penalty[unit * taps..][..taps])
    }

    /// Each unit's φ, if each Φ is one number across its window.
    pub fn uniform_penalty(&self) -> Option<Vec<f64>> {
        let uniform = |kernel: &[f64]| kernel.iter().all(|&phi| phi == kernel[0]).then_some(kernel[0]);
        self.penalty.chunks(self.geometry.taps()).map(uniform).collect()
    }

    /// A unit's `wᵀz` and `zᵀΦz` on the window of z at `places`.
    pub fn respond(&self, unit: usize, z: &[f64], places: &[usize]) -> (f64, f64) {
        let (weights, penalty) = self.kernels(unit);
        places.iter().zip(weights).zip(penalty).fold((0.0, 0.0), |(along, added), ((&at, w), phi)| {
            (along + w * z[at], added + phi * z[at] * z[at])
        })
    }

    /// What integrating out the slabs adds to F at every z of this size.
    pub fn free_energy_constant(&self, size: Size) -> f64 {
        let [rows, cols] = self.geometry.positions(size);
        -((rows * cols) as f64)
            * self.slab_precision.iter().map(|alpha| 0.5 * (TAU / alpha).ln()).sum::<f64>()
    }

    /// Equation 20.50, summed over the positions. Spikes and slabs go by position, then unit.
    pub fn energy(&self, z: &Picture<f64>, spikes: &[f64], slabs: &[f64]) -> f64 {
        let visible = self.precision.iter().zip(&self.visible_bias).cycle();
        let mut energy: f64 =
            z.values.iter().zip(visible).map(|(z, (beta, c))| z * (0.5 * beta * z - c)).sum();
        self.geometry.for_each_window(z.size, |position, places| {
            for unit in 0..self.units() {
                let (at, (along, added)) =
                    (position * self.units() + unit, self.respond(unit, &z.values, places));
                let (h, s, alpha, mu) =
                    (spikes[at], slabs[at], self.slab_precision[unit], self.slab_mean[unit]);
                energy += h * (0.5 * added - s * along - self.hidden_bias[unit])
                    + 0.5 * alpha * (s * s - 2.0 * mu * s * h + mu * mu * h);
            }
        });
        energy
    }

    /// The dense ssRBM over images of this size, with a spike for each position and unit that is `kept`.
    pub fn unrolled(&self, size: Size, kept: impl Fn(usize) -> bool) -> Result<energy::Definition> {
        let dim = size[0] * size[1] * self.geometry.channels;
        let (mut weights, mut penalty, mut units) = (Vec::new(), Vec::new(), Vec::new());
        self.geometry.for_each_window(size, |position, places| {
            for unit in (0..self.units()).filter(|unit| kept(position * self.units() + unit)) {
                let (w, phi) = self.kernels(unit);
                for (dense, kernel) in [(&mut weights, w), (&mut penalty, phi)] {
                    dense.resize((units.len() + 1) * dim, 0.0);
                    places.iter().zip(kernel).for_each(|(at, value)| dense[units.len() * dim + at] += value);
                }
                units.push(unit);
            }
        });
        let each = |values: &[f64]| units.iter().map(|&unit| values[unit]).collect::<Vec<_>>();
        let params = Params::new()
            .with("weights", &[units.len(), dim], weights)
            .with("penalty", &[units.len(), dim], penalty)
            .with("hidden_bias", &[units.len()], each(&self.hidden_bias))
            .with("slab_precision", &[units.len()], each(&self.slab_precision))
            .with("slab_mean", &[units.len()], each(&self.slab_mean))
            .with("precision", &[dim], self.precision.iter().copied().cycle().take(dim))
            .with("visible_bias", &[dim], self.visible_bias.iter().copied().cycle().take(dim));
        energy::Definition::from_params(Kind::Ssrbm, &params)
    }
}
