//! The gradient of `−F` in the natural parameters, a position.

use crate::base::Border;
use crate::data::picture::Picture;
use crate::energy::conv::geometry::Geometry;
use crate::energy::conv::network::{Network, Responses, Unwrapped, vectors};
use crate::kernels::{Lanes, Matrix, Wide, vectorized};

/// Rows of [`Statistics::units`].
pub const BIAS: usize = 0;
pub const SLAB_MEAN: usize = 1;
pub const PENALTY: usize = 2;

/// For a network with a uniform penalty. Matrices have a column for each unit.
#[derive(Debug, Clone)]
pub struct Statistics {
    pub weights: Matrix,
    pub units: Matrix,
    /// A row for c and one for β, and a column for each channel.
    pub visible: Matrix,
}

impl Statistics {
    pub fn zeros(network: &Network) -> Self {
        Self {
            weights: Matrix::zeros(network.geometry.taps(), network.units()),
            units: Matrix::zeros(3, network.units()),
            visible: Matrix::zeros(2, network.geometry.channels),
        }
    }

    pub fn add(&mut self, other: &Self, factor: f32) {
        let factor = Lanes::from_fn(|_| factor);
        self.weights.add_scaled_lanes(&other.weights, &factor);
        self.units.add_scaled_lanes(&other.units, &factor);
        self.visible.add_scaled_lanes(&other.visible, &factor);
    }

    /// The mean over the windows of z that `border` gives.
    pub fn of(network: &Network, z: &Picture, border: Border) -> Self {
        let geometry = Geometry { border, ..network.geometry };
        let image = Unwrapped::new(z, geometry);
        let mut mean = Self::zeros(network);
        let bands = image.map_bands(|rows| {
            let mut sums = Self::zeros(network);
            network.for_each_row(&image, rows, |row, responses| {
                sums.add_units(network, responses);
                image.accumulate(row, &responses.along, &mut sums.weights);
            });
            sums
        });
        bands
            .iter()
            .for_each(|sums| mean.add(sums, ((image.positions[0] * image.positions[1]) as f32).recip()));
        for (channel, (sum, squares)) in pixel_moments(network, z, geometry).enumerate() {
            mean.visible.set_column(channel, [sum as f32, -0.5 * squares as f32]);
        }
        mean
    }

    /// Leaves each unit's expected `s·h` in place of its response.
    fn add_units(&mut self, network: &Network, Responses { along, logits, squares, .. }: &mut Responses) {
        vectorized!(s => for vector in 0..vectors(logits) {
            let (mean, mut sums) = (network.slab_mean.lanes()[vector].get(s), [Wide::splat(s, 0.0); 3]);
            for (position, &squares) in squares.iter().enumerate() {
                let (on, along) = (logits.row_lanes(position)[vector].get(s).sigmoid(), &mut along.row_lanes_mut(position)[vector]);
                sums[BIAS] += on;
                sums[SLAB_MEAN] = on.mul_add(along.get(s), sums[SLAB_MEAN]);
                sums[PENALTY] = on.mul_add(-0.5 * squares, sums[PENALTY]);
                along.set(on * (along.get(s) + mean));
            }
            for (row, sum) in sums.into_iter().enumerate() {
                self.units.row_lanes_mut(row)[vector].add(sum);
            }
        });
    }
}

/// Each channel's mean and mean square.
///
/// A periodic model takes a crop for part of an endless image, so it reads only the crop's whole windows, and
/// counts each pixel as often as they do. Otherwise the pixels' statistics would contradict the units'.
fn pixel_moments(network: &Network, z: &Picture, windows: Geometry) -> impl Iterator<Item = (f64, f64)> {
    let [down, across] = match network.geometry.border {
        Border::Periodic => windows.coverage(z.size),
        Border::Valid => z.size.map(|side| vec![1.0 / side as f64; side]),
    };
    (0..windows.channels).map(move |channel| {
        let (mut sum, mut squares) = (0.0, 0.0);
        for (line, down) in z.values.chunks(across.len() * windows.channels).zip(&down) {
            for (pixel, across) in line.chunks(windows.channels).zip(&across) {
                let value = f64::from(pixel[channel]);
                (sum, squares) = (sum + down * across * value, squares + down * across * value * value);
            }
        }
        (sum, squares)
    })
}

/// F less its constant, for each value of z, from z's whole windows.
pub fn free_energy_per_value(network: &Network, z: &Picture) -> f64 {
    let windows = Geometry { border: Border::Valid, ..network.geometry };
    let image = Unwrapped::new(z, windows);
    let pixels = match network.geometry.border {
        Border::Periodic => image.positions[0] * image.positions[1] * windows.stride.pow(2),
        Border::Valid => z.size[0] * z.size[1],
    };
    let visible = pixel_moments(network, z, windows).zip(network.precision.iter().zip(&network.visible_bias));
    let visible =
        visible.map(|((mean, square), (&beta, &c))| 0.5 * f64::from(beta) * square - f64::from(c) * mean);
    (visible.sum::<f64>() + network.hidden_free_energy(&image) / pixels as f64) / windows.channels as f64
}
