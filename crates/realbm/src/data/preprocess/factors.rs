//! The covariance of a wide table that is a few strong factors, and noise of its own in each column.
//!
//! Sampling spreads the noise's eigenvalues over a known band (Marchenko and Pastur 1967). Shrinking every eigenvalue
//! toward the mean cannot undo that, since the factors set the mean. So each column is scaled by its own noise, and if
//! nearly all eigenvalues then lie in one such band, those alone are drawn together.

use crate::kernels::linalg::{Mat64, eigen, gram, invert_definite, mean_and_variance};

/// In fewer columns a band cannot be told from a spectrum.
const NARROWEST: usize = 48;
/// Columns per row. With fewer, sampling hardly matters; with more, a column's noise cannot be measured.
const RATIOS: std::ops::Range<f64> = 0.004..0.6;
/// The band is widened by this, since filled cells say less than seen ones.
const SLACK: f64 = 1.2;
const LEAST_IN_BAND: f64 = 0.8;

/// A better estimate than the `moments` of `count` rows, which have these ascending `variances`, if they are of this kind.
pub fn steadied(moments: &Mat64, variances: &[f64], count: f64) -> Option<Mat64> {
    let (width, ratio) = (variances.len(), variances.len() as f64 / count);
    let band = [-1.0, 1.0].map(|sign| (1.0 + sign * (SLACK * ratio).sqrt()).powi(2));
    let has_factors = variances[width - 1] > 2.0 * band[1] * variances[width / 2];
    if width < NARROWEST || !RATIOS.contains(&ratio) || !has_factors {
        return None;
    }
    let precision = invert_definite(moments.as_ref())?.0;
    let noises = Vec::from_iter((0..width).map(|column| precision[(column, column)].sqrt().recip()));
    let scaled = Mat64::from_fn(width, width, |row, col| moments[(row, col)] / (noises[row] * noises[col]));
    let (mut values, axes) = eigen(scaled.as_ref())?;
    // The band's median is about this much below its mean.
    let level = values[width / 2] / (1.0 - ratio / 3.0);
    let [first, end] = band.map(|edge| values.partition_point(|&value| value < edge * level));
    if ((end - first) as f64) < LEAST_IN_BAND * width as f64 {
        return None;
    }
    let (mean, variance) = mean_and_variance(&values[first..end]);
    let kept = (1.0 - ratio * mean * mean / variance).max(0.0);
    values[first..end].iter_mut().for_each(|value| *value = mean + kept * (*value - mean));
    Some(gram(
        Mat64::from_fn(width, width, |row, axis| {
            noises[row] * axes[(row, axis)] * values[axis].max(0.0).sqrt()
        })
        .as_ref(),
    ))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::kernels::linalg::product;
    use crate::kernels::random::scalar_random;

    const ROWS: usize = 400;
    const WIDTH: usize = 60;

    /// The covariance of rows that are `mixing` times standard normals, and its plain and steadied estimates.
    fn estimates(mixing: impl Fn(usize, usize, f64) -> f64) -> (Mat64, Mat64, Option<Mat64>) {
        let mut random = scalar_random(0, 0);
        let mixing =
            Mat64::from_fn(WIDTH, WIDTH + 3, |row, col| mixing(row, col, random.sample(StandardNormal)));
        let draws = Mat64::from_fn(WIDTH + 3, ROWS, |_, _| {
            random.sample::<f64, _>(StandardNormal) / (ROWS as f64).sqrt()
        });
        let moments = gram(product(mixing.as_ref(), draws.as_ref()).as_ref());
        let steadied = steadied(&moments, &eigen(moments.as_ref()).unwrap().0, ROWS as f64);
        (gram(mixing.as_ref()), moments, steadied)
    }

    #[test]
    fn factors_and_noise_lose_far_fewer_nats_than_with_their_sample_covariance() {
        let noise = |row: usize, col: usize| f64::from(row == col) * (0.5 + row as f64 / 60.0);
        let (truth, plain, steadied) =
            estimates(|row, col, normal| if col >= WIDTH { normal } else { noise(row, col) });
        let divergence = |estimate: &Mat64| {
            let (precision, log_determinant) = invert_definite(estimate.as_ref()).unwrap();
            let trace = product(precision.as_ref(), truth.as_ref()).diagonal().column_vector().sum();
            0.5 * (trace - WIDTH as f64 + log_determinant - invert_definite(truth.as_ref()).unwrap().1)
        };
        assert!(divergence(&steadied.unwrap()) < 0.5 * divergence(&plain));
    }

    #[test]
    fn a_spectrum_that_falls_all_the_way_is_left_alone() {
        assert!(estimates(|_, col, normal| normal * 0.9f64.powi(col as i32)).2.is_none());
    }
}
