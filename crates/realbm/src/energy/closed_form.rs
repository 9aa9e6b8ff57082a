//! The energy and the conditionals of one state, in f64.

use std::f64::consts::TAU;

use super::{CovarianceUnit, Definition, Variant};
use crate::base::{Error, Result};
use crate::kernels::linalg::{Mat64, dot, invert_definite, product, to_rows};

/// A normal distribution.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Gaussian {
    /// D entries.
    pub mean: Vec<f64>,
    /// D × D entries.
    pub covariance: Vec<f64>,
}

/// The energy as a function of z alone: `½ zᵀ precision z − pullᵀz + at_zero`.
pub struct Quadratic {
    pub precision: Mat64,
    pub pull: Vec<f64>,
    pub at_zero: f64,
}

pub(super) fn apply(matrix: &Mat64, vector: &[f64]) -> Vec<f64> {
    (0..matrix.nrows())
        .map(|row| vector.iter().enumerate().map(|(col, value)| matrix[(row, col)] * value).sum())
        .collect()
}

fn apply_transposed(matrix: &Mat64, vector: &[f64]) -> Vec<f64> {
    (0..matrix.ncols()).map(|col| dot(matrix.col_as_slice(col), vector)).collect()
}

/// `Rᵀ diag(weights) R`.
pub fn weighted_gram(rows: &Mat64, weights: &[f64]) -> Mat64 {
    let weighted = Mat64::from_fn(rows.nrows(), rows.ncols(), |row, col| weights[row] * rows[(row, col)]);
    product(rows.transpose(), weighted.as_ref())
}

fn check(name: &str, values: &[f64], len: usize, words: &str, allowed: impl Fn(f64) -> bool) -> Result<()> {
    if values.len() != len {
        return Err(Error::setting(name, format!("must have {len} entries, not {}", values.len())));
    }
    match values.iter().position(|&value| !(value.is_finite() && allowed(value))) {
        Some(index) => {
            Err(Error::setting(name, format!("must be {words}, but entry {index} is {}", values[index])))
        }
        None => Ok(()),
    }
}

impl Quadratic {
    fn at(&self, z: &[f64]) -> f64 {
        0.5 * dot(z, &apply(&self.precision, z)) - dot(&self.pull, z) + self.at_zero
    }

    fn inverse(&self) -> Result<(Mat64, f64)> {
        invert_definite(self.precision.as_ref()).ok_or_else(|| {
            Error::InvalidModel("the visibles' precision in this state is not positive definite, so the density has no finite normaliser".into())
        })
    }

    pub fn gaussian(&self) -> Result<Gaussian> {
        let covariance = self.inverse()?.0;
        Ok(Gaussian { mean: apply(&covariance, &self.pull), covariance: to_rows(covariance.as_ref()) })
    }

    /// The covariance, and `log ∫ exp(−E) dz`.
    pub fn covariance_and_log_mass(&self) -> Result<(Mat64, f64)> {
        let (covariance, log_determinant) = self.inverse()?;
        let spread = self.pull.len() as f64 * TAU.ln() - log_determinant;
        let log_mass = 0.5 * (dot(&self.pull, &apply(&covariance, &self.pull)) + spread) - self.at_zero;
        Ok((covariance, log_mass))
    }
}

impl Definition {
    pub fn check_visible(&self, z: &[f64]) -> Result<()> {
        check("z", z, self.dim() + self.level_counts().len(), "finite", |_| true)
    }

    fn check_hidden(&self, hidden: &[f64]) -> Result<()> {
        check("h", hidden, self.hidden_bias.len(), "from 0 to 1", |value| (0.0..=1.0).contains(&value))
    }

    /// The shared part of the energy, where unit j pulls on z with strength `drive[j]`.
    pub(super) fn base(&self, hidden: &[f64], drive: &[f64]) -> Quadratic {
        let pull = |entry| {
            drive.iter().enumerate().map(|(unit, drive)| drive * self.coupling(unit, entry)).sum::<f64>()
        };
        Quadratic {
            precision: Mat64::from_fn(self.dim(), self.dim(), |row, col| {
                if row == col { self.precision[row] } else { 0.0 }
            }),
            pull: self.visible_bias.iter().enumerate().map(|(entry, bias)| bias + pull(entry)).collect(),
            at_zero: -hidden.iter().enumerate().map(|(unit, on)| on * self.net_bias(unit)).sum::<f64>(),
        }
    }

    /// The energy given every hidden variable; `extra` holds the covariance units or the slabs.
    pub fn given_all(&self, hidden: &[f64], extra: Option<&[f64]>) -> Result<Quadratic> {
        self.check_hidden(hidden)?;
        let required =
            |name| extra.ok_or_else(|| Error::setting(name, format!("is required for the {}", self.kind())));
        match &self.variant {
            Variant::Gaussian { .. } if extra.is_some() => {
                Err(Error::setting("cov_units", "does not apply to the grbm"))
            }
            Variant::Gaussian { .. } => Ok(self.base(hidden, hidden)),
            Variant::Covariance { unit, filters, offsets, pooling, strength } => {
                let (units, binary) = (required("cov_units")?, *unit == CovarianceUnit::Binary);
                let words = if binary { "from 0 to 1" } else { "finite and not negative" };
                check("cov_units", units, strength.len(), words, |value| {
                    value >= 0.0 && (!binary || value <= 1.0)
                })?;
                let (mut energy, gates) = (self.base(hidden, hidden), apply_transposed(pooling, units));
                let shifts: Vec<f64> =
                    gates.iter().zip(offsets).map(|(gate, offset)| gate * offset).collect();
                energy.precision += weighted_gram(filters, &gates);
                energy
                    .pull
                    .iter_mut()
                    .zip(apply_transposed(filters, &shifts))
                    .for_each(|(pull, more)| *pull += more);
                let prior = |(g, strength): (&f64, &f64)| {
                    if binary { -g * strength } else { g + (1.0 - strength) * g.ln() }
                };
                energy.at_zero +=
                    0.5 * dot(&shifts, offsets) + units.iter().zip(strength).map(prior).sum::<f64>();
                Ok(energy)
            }
            Variant::SpikeSlab { slab_precision, slab_mean, penalty } => {
                let slabs = required("slabs")?;
                check("slabs", slabs, hidden.len(), "finite", |_| true)?;
                let drive: Vec<f64> = slabs.iter().zip(hidden).map(|(slab, spike)| slab * spike).collect();
                let mut energy = self.base(hidden, &drive);
                for (entry, added) in apply_transposed(penalty, hidden).into_iter().enumerate() {
                    energy.precision[(entry, entry)] += added;
                }
                for (unit, (alpha, mu)) in slab_precision.iter().zip(slab_mean).enumerate() {
                    energy.at_zero +=
                        0.5 * alpha * (slabs[unit].powi(2) - 2.0 * mu * drive[unit] + mu * mu * hidden[unit]);
                }
                Ok(energy)
            }
        }
    }

    /// The energy given the binary and covariance units, with the ssRBM's slabs integrated out (20.51–20.53).
    pub fn given_hidden(&self, hidden: &[f64], cov_units: Option<&[f64]>) -> Result<Quadratic> {
        let Variant::SpikeSlab { slab_precision, slab_mean, .. } = &self.variant else {
            return self.given_all(hidden, cov_units);
        };
        if cov_units.is_some() {
            return Err(Error::setting("cov_units", "does not apply to the ssrbm"));
        }
        self.check_hidden(hidden)?;
        let means: Vec<f64> = hidden.iter().zip(slab_mean).map(|(spike, mean)| spike * mean).collect();
        let variances: Vec<f64> =
            hidden.iter().zip(slab_precision).map(|(spike, alpha)| spike / alpha).collect();
        let mut energy = self.given_all(hidden, Some(&means))?;
        // A spike between 0 and 1 counts once, and is in its slab's mean already.
        energy.pull = self.base(hidden, &means).pull;
        energy.precision -= weighted_gram(&self.weights, &variances);
        energy.at_zero += self.free_energy_constant();
        Ok(energy)
    }

    pub fn energy(&self, z: &[f64], hidden: &[f64], extra: Option<&[f64]>) -> Result<f64> {
        self.check_visible(z)?;
        let (z, codes) = z.split_at(self.dim());
        let mut energy = self.given_all(hidden, extra)?.at(z);
        if let Some(levels) = &self.levels {
            let units = extra.into_iter().flatten().take(self.covariance_units());
            energy += levels.energy(z.iter().chain(hidden).chain(units).copied(), codes)?;
        }
        if energy.is_finite() {
            Ok(energy)
        } else {
            Err(Error::data(
                "the energy of this state is not finite: a Gamma unit is 0, or a value is too large",
            ))
        }
    }

    /// The slabs' means and variances given z and the spikes.
    pub fn slabs_given_visible(&self, z: &[f64], spikes: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        let Variant::SpikeSlab { slab_precision, slab_mean, .. } = &self.variant else {
            return Err(Error::setting("slabs", format!("are no part of the {}", self.kind())));
        };
        self.check_visible(z)?;
        self.check_hidden(spikes)?;
        let responses = apply(&self.weights, &z[..self.dim()]);
        let mean = |unit: usize| spikes[unit] * (slab_mean[unit] + responses[unit] / slab_precision[unit]);
        Ok((
            (0..spikes.len()).map(mean).collect(),
            slab_precision.iter().map(|alpha| alpha.recip()).collect(),
        ))
    }

    /// The energy in the binary state whose bit j is unit j: mean units or spikes, then covariance units.
    pub fn given_state(&self, state: usize) -> Result<Quadratic> {
        let bits: Vec<f64> = (0..self.binary_units()).map(|unit| ((state >> unit) & 1) as f64).collect();
        let (hidden, cov_units) = bits.split_at(self.hidden_bias.len());
        self.given_hidden(hidden, matches!(self.variant, Variant::Covariance { .. }).then_some(cov_units))
    }
}
