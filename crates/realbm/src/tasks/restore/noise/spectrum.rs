//! Stationary noise in one plane, by its power at each frequency.

use std::f64::consts::PI;

use crate::kernels::linalg::{Mat64, product};

/// Frequencies along each axis. They lie at the middles of equal steps from 0 to the finest.
const STEPS: usize = 32;

/// The mean of its table is the variance.
#[derive(Debug, Clone)]
pub struct Spectrum(Mat64);

/// A plane's noise at the image's mean level, in units of its range.
#[derive(Debug, Clone)]
pub struct Spectra {
    pub found: Spectrum,
    /// With an allowance for the errors that compression leaves beside detail.
    pub removed: Spectrum,
}

impl From<Spectrum> for Spectra {
    fn from(found: Spectrum) -> Self {
        Self { removed: found.clone(), found }
    }
}

impl Spectrum {
    pub fn white(variance: f64) -> Self {
        Self(Mat64::full(STEPS, STEPS, variance))
    }

    /// From the variances of a square block's cosine coefficients.
    pub fn of_block(powers: &[f32]) -> Self {
        let side = powers.len().isqrt();
        let blend = Mat64::from_fn(STEPS, side, |step, wave| {
            let place = ((step as f64 + 0.5) * side as f64 / STEPS as f64).min(side as f64 - 1.0);
            (1.0 - (place - wave as f64).abs()).max(0.0)
        });
        Self(between(&blend, &Mat64::from_fn(side, side, |down, across| powers[down * side + across].into())))
    }

    pub fn variance(&self) -> f64 {
        self.0.sum() / STEPS.pow(2) as f64
    }

    /// Entry `(y, x)` is the correlation of two pixels that lie so far apart.
    pub fn correlations(&self, reach: usize) -> Mat64 {
        let waves = Mat64::from_fn(reach, STEPS, |shift, step| (shift as f64 * frequency(step)).cos());
        between(&waves, &self.0) / self.0.sum().max(f64::MIN_POSITIVE)
    }

    /// That of the means of squares of four pixels.
    pub fn halved(&self) -> Self {
        let fold = Mat64::from_fn(STEPS, STEPS, |coarse, fine| {
            let is_alias = fine == coarse / 2 || fine == STEPS - 1 - coarse / 2;
            f64::from(is_alias) * 0.5 * (0.5 * frequency(fine)).cos().powi(2)
        });
        Self(between(&fold, &self.0))
    }
}

fn frequency(step: usize) -> f64 {
    PI * (step as f64 + 0.5) / STEPS as f64
}

/// Apply `map` down a table and across it.
fn between(map: &Mat64, table: &Mat64) -> Mat64 {
    product(product(map.as_ref(), table.as_ref()).as_ref(), map.transpose())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_of_two_white_neighbours_has_its_known_correlations() {
        let smeared =
            Spectrum(Mat64::from_fn(STEPS, STEPS, |_, across| (0.5 * frequency(across)).cos().powi(2)));
        let found = smeared.correlations(3);
        assert!((smeared.variance() - 0.5).abs() < 1e-12);
        assert!((found[(0, 1)] - 0.5).abs() + found[(0, 2)].abs() + found[(1, 0)].abs() < 1e-12);
        // Weights of 1, 2 and 1 on two rows of pixels.
        assert!((smeared.halved().variance() - 12.0 / 64.0).abs() < 1e-12);
        assert!((Spectrum::white(4.0).halved().correlations(2)[(1, 1)]).abs() < 1e-12);
    }
}
