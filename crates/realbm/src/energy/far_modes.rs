//! Modes far outside the data, which no chain visits and so no gradient removes.
//!
//! Where covariance units supply all of the precision, nothing holds β up. Once they are off, the mean units move z by
//! their pull over β, and the mass out there can be thousands of nats more than the data's.

use super::closed_form::apply;
use super::{CovarianceUnit, Definition, Variant};

/// A mode is far from this many times the length of a whitened row.
const FAR: f64 = 6.0;
/// One state's mass may be so many nats under that of the mode around it.
const SLACK: f64 = 25.0;
const WEAKEST: usize = 8;
const ASCENTS: usize = 8;
const MOST_RAISES: usize = 60;

impl Definition {
    /// The log mass of the heaviest far state that is found, by ascent from each of the weakest entries, both ways.
    fn far_log_mass(&self) -> f64 {
        let Variant::Covariance { unit: CovarianceUnit::Binary, filters, offsets, pooling, strength } =
            &self.variant
        else {
            return f64::MIN;
        };
        let mut weakest = Vec::from_iter(0..self.dim());
        weakest.sort_by(|&a, &b| self.precision[a].total_cmp(&self.precision[b]));
        let from = |(entry, side): (usize, f64)| {
            let mut hidden =
                Vec::from_iter(self.weights.col(entry).iter().map(|weight| f64::from(side * weight > 0.0)));
            let mut z = Vec::new();
            for _ in 0..ASCENTS {
                z = self
                    .base(&hidden, &hidden)
                    .pull
                    .iter()
                    .zip(&self.precision)
                    .map(|(pull, beta)| pull / beta)
                    .collect();
                hidden = apply(&self.weights, &z)
                    .iter()
                    .zip(&self.hidden_bias)
                    .map(|(own, bias)| f64::from(own + bias > 0.0))
                    .collect();
            }
            let squares = Vec::from_iter(
                apply(filters, &z).iter().zip(offsets).map(|(own, offset)| (own - offset).powi(2)),
            );
            let units = Vec::from_iter(
                apply(pooling, &squares)
                    .iter()
                    .zip(strength)
                    .map(|(pooled, bias)| f64::from(0.5 * pooled < *bias)),
            );
            let is_far = z.iter().map(|z| z * z).sum::<f64>() > FAR * FAR * self.dim() as f64;
            is_far
                .then(|| self.given_all(&hidden, Some(&units)).ok()?.covariance_and_log_mass().ok())
                .flatten()
        };
        let starts = weakest.into_iter().take(WEAKEST).flat_map(|entry| [(entry, 1.0), (entry, -1.0)]);
        starts.filter_map(from).map(|found| found.1).fold(f64::MIN, f64::max)
    }

    /// Raise the lowest β of an mcRBM of whitened patches until no far mode rivals `log_z`, which is that of the mode
    /// that the data are in. Gives whether any was raised.
    pub fn remove_far_modes(&mut self, log_z: f64) -> bool {
        let mut raises = 0;
        while raises < MOST_RAISES && self.far_log_mass() > log_z - SLACK {
            let floor = 1.5 * self.precision.iter().copied().fold(f64::MAX, f64::min);
            self.precision.iter_mut().for_each(|beta| *beta = beta.max(floor));
            raises += 1;
        }
        raises > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Kind, Params};

    #[test]
    fn a_far_mode_goes_and_a_sound_model_stays() {
        // While the covariance unit is on, the precision is 100. With it off, the mean unit moves z to 2/β.
        let with = |beta: f64| {
            let params = Params::new().with("weights", &[1, 1], [2.0]).with("hidden_bias", &[1], [0.0]);
            let params = params.with("filters", &[1, 1], [10.0]).with("cov_bias", &[1], [20.0]);
            Definition::from_params(Kind::Mcrbm, &params.with("precision", &[1], [beta])).unwrap()
        };
        let log_mass = |model: &Definition, state| {
            model.given_state(state).unwrap().covariance_and_log_mass().unwrap().1
        };
        let mut flawed = with(1e-3);
        let near = log_mass(&flawed, 0b11);
        assert!(log_mass(&flawed, 0b01) > near + 1000.0);
        assert!(flawed.remove_far_modes(near));
        assert!(log_mass(&flawed, 0b01) < near - 10.0 && (log_mass(&flawed, 0b11) - near).abs() < 0.01);
        assert!(!with(1.0).remove_far_modes(near));
    }
}
