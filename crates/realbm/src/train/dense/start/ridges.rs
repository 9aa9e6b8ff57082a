//! Covariance units that start on the data: each holds the rows near one of them to their tightest directions.
//!
//! From random filters a unit finds a thin ridge only by luck, and some ridges get none.

use rand::RngExt;

use crate::energy::{CovarianceUnit, CovarianceUnits};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, dot, eigen, gram};
use crate::kernels::random::ScalarRandom;
use crate::train::dense::smoothing::{WIDEST, neighbours};

/// Rows for each dimension in the smallest neighbourhood.
const FEWEST_NEIGHBOURS: usize = 6;
/// The share of a ridge's precision that one unit starts with, since several may overlap there.
const SHARPNESS: f32 = 0.5;
/// The weight that a pool first gives to all the filters that are not its own.
const LEAK: f32 = 0.1;

/// One direction in a neighbourhood, with the rows' mean and variance along it.
struct Axis {
    direction: Vec<f32>,
    centre: f32,
    variance: f32,
}

/// The axes, tightest first, of the `count` rows nearest to `row`.
fn axes(sample: &Matrix, row: usize, count: usize) -> Option<Vec<Axis>> {
    let (near, dim) = (neighbours(sample, sample.rows(), row, count), sample.cols());
    let total = |entry: usize| near.iter().map(|&row| f64::from(sample[row][entry])).sum::<f64>();
    let mean: Vec<f64> = (0..dim).map(|entry| total(entry) / count as f64).collect();
    let centred = Mat64::from_fn(dim, count, |entry, row| f64::from(sample[near[row]][entry]) - mean[entry]);
    let (squares, vectors) = eigen(gram(centred.as_ref()).as_ref())?;
    let axis = |(index, squares): (usize, &f64)| {
        let direction = vectors.col_as_slice(index);
        Axis {
            direction: direction.iter().map(|&entry| entry as f32).collect(),
            centre: dot(direction, &mean) as f32,
            variance: ((squares / count as f64) as f32).max(1e-3),
        }
    };
    Some(squares.iter().enumerate().map(axis).collect())
}

/// Move the first `count` pools, with their own filters, to neighbourhoods of all sizes up to a third of the rows.
pub fn place(layer: &mut CovarianceUnits, count: usize, sample: &Matrix, random: &mut ScalarRandom) {
    let (pools, filters, rows) = (layer.pooling.rows(), layer.filters.rows(), sample.rows() as f32);
    let fewest = ((FEWEST_NEIGHBOURS * sample.cols()) as f32).max(rows / 30.0);
    let Some(offsets) = layer.offsets.as_mut().filter(|_| 2.0 * fewest <= rows && sample.cols() <= WIDEST)
    else {
        return;
    };
    for pool in 0..count.min(filters) {
        let size = fewest * (rows / 3.0 / fewest).powf(random.random());
        let Some(axes) = axes(sample, random.random_range(0..sample.rows()), size as usize) else { continue };
        layer.pooling[pool].fill(LEAK / filters as f32);
        // What turning the unit on leaves of a standard normal's mass.
        let mut log_mass = 0.0;
        for (filter, axis) in (pool..filters).step_by(pools).zip(axes) {
            let weight = SHARPNESS * (axis.variance.recip() - 1.0).max(0.1);
            layer.filters[filter].copy_from_slice(&axis.direction);
            (offsets[filter], layer.pooling[pool][filter]) = (axis.centre, weight);
            log_mass -= 0.5 * (weight.ln_1p() + axis.centre.powi(2) * weight / (1.0 + weight));
        }
        if layer.unit == CovarianceUnit::Binary {
            layer.strength[pool] = (size / rows).ln() - log_mass;
        }
    }
}
