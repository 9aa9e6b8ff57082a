//! Whether an ssRBM has a finite normaliser: whether `J(h)` is positive definite in every spike state.

use std::fmt;

use serde::Serialize;

use super::closed_form::weighted_gram;
use super::{Definition, Variant};
use crate::base::{Error, Result};
use crate::kernels::linalg::{Mat64, eigen, invert_definite};

/// What is known about an ssRBM's normaliser.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// It is proved finite.
    Valid,
    /// It is infinite, and there is a witness.
    Invalid,
    /// There are too many states to try, and neither proof nor witness was found.
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Valid => "valid",
            Self::Invalid => "invalid",
            Self::Unknown => "unknown",
        })
    }
}

/// A spike state in which the visibles' precision is not positive definite.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Witness {
    /// Which spikes are on.
    pub spikes: Vec<bool>,
    /// A unit vector along which the density does not fall off.
    pub direction: Vec<f64>,
    /// The precision along it.
    pub eigenvalue: f64,
}

/// An ssRBM's verdict, and the evidence.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Validity {
    /// The verdict.
    pub verdict: Verdict,
    /// A positive margin proves the model valid. With no penalty, any other proves it invalid.
    pub margin: f64,
    /// Present when the verdict is invalid.
    pub witness: Option<Witness>,
}

impl Validity {
    /// An error that names the cause, unless the verdict is valid.
    pub(crate) fn require(&self) -> Result<()> {
        let cause = match (self.verdict, &self.witness) {
            (Verdict::Valid, _) => return Ok(()),
            (_, Some(witness)) => {
                let on = witness.spikes.iter().filter(|&&on| on).count();
                format!(
                    "with {on} of its spikes on, its precision is not positive definite (eigenvalue {:.3e}), so it has no finite normaliser",
                    witness.eigenvalue
                )
            }
            _ => format!(
                "its precision could not be proved positive definite in every spike state (margin {:.3e})",
                self.margin
            ),
        };
        Err(Error::InvalidModel(format!(
            "the ssRBM's verdict is {}, so it gives no densities or samples: {cause}",
            self.verdict
        )))
    }
}

/// `ρ/α`, from a unit's pairs of w and Φ: the weight of the part of its `wwᵀ` that its own penalty does not cover.
pub fn uncovered_share(entries: impl Iterator<Item = (f64, f64)>, alpha: f64) -> f64 {
    let tau = entries.filter(|(w, _)| w * w > 0.0).map(|(w, phi)| w * w / phi).sum::<f64>() / alpha;
    if tau > 1.0 { (1.0 - 1.0 / tau) / alpha } else { 0.0 }
}

/// Multiply-adds that trying every state may take.
const ENUMERATION_BUDGET: f64 = 2e9;
/// A margin this small may be zero but for rounding.
pub const ROUNDING: f64 = 1e-12;
const SEARCH_STARTS: usize = 16;
const SEARCH_ROUNDS: usize = 20;

impl Definition {
    /// `None` for the other models, which are always valid.
    pub fn validity(&self) -> Option<Validity> {
        let Variant::SpikeSlab { slab_precision, penalty, .. } = &self.variant else { return None };
        let margin = self.margin()?;
        let units = slab_precision.len();
        let state_cost = (self.dim().pow(2) * (units + self.dim()) + 5000) as f64;
        let enumerable = 2f64.powi(units.min(64) as i32) * state_cost <= ENUMERATION_BUDGET;
        let witness = if margin > ROUNDING {
            None
        } else {
            self.search(slab_precision, penalty).or_else(|| enumerable.then(|| self.enumerate())?)
        };
        let verdict = match witness {
            Some(_) => Verdict::Invalid,
            None if margin > ROUNDING || enumerable => Verdict::Valid,
            None => Verdict::Unknown,
        };
        Some(Validity { verdict, margin, witness })
    }

    /// One eigenvalue covers all states, since `Φ_i ≽ w_i w_iᵀ/(α_i τ_i)` by Cauchy-Schwarz.
    pub fn margin(&self) -> Option<f64> {
        let Variant::SpikeSlab { slab_precision, penalty, .. } = &self.variant else { return None };
        let uncovered = |(unit, alpha): (usize, &f64)| {
            uncovered_share(
                (0..self.dim()).map(|entry| (self.weights[(unit, entry)], penalty[(unit, entry)])),
                *alpha,
            )
        };
        let shares: Vec<f64> = slab_precision.iter().enumerate().map(uncovered).collect();
        let relative = Mat64::from_fn(shares.len(), self.dim(), |unit, entry| {
            self.weights[(unit, entry)] / self.precision[entry].sqrt()
        });
        Some(
            eigen(weighted_gram(&relative, &shares).as_ref())
                .map_or(f64::MIN, |(values, _)| 1.0 - values[values.len() - 1]),
        )
    }

    fn precision_with(&self, spikes: &[bool]) -> Option<Mat64> {
        let hidden: Vec<f64> = spikes.iter().map(|&on| f64::from(on)).collect();
        self.given_hidden(&hidden, None).ok().map(|energy| energy.precision)
    }

    /// The direction of least precision in a state.
    fn weakest(&self, spikes: Vec<bool>) -> Option<Witness> {
        let (values, vectors) = eigen(self.precision_with(&spikes)?.as_ref())?;
        Some(Witness { spikes, direction: vectors.col_as_slice(0).to_vec(), eigenvalue: values[0] })
    }

    fn enumerate(&self) -> Option<Witness> {
        let units = self.hidden_bias.len();
        let mut states = (0..1u64 << units)
            .map(|state| (0..units).map(|unit| (state >> unit) & 1 == 1).collect::<Vec<_>>());
        let fails = |spikes: &Vec<bool>| {
            self.precision_with(spikes).and_then(|precision| invert_definite(precision.as_ref())).is_none()
        };
        self.weakest(states.find(fails)?)
    }

    /// Alternate between a state's weakest direction and the spikes that weaken that direction.
    fn search(&self, slab_precision: &[f64], penalty: &Mat64) -> Option<Witness> {
        let units = slab_precision.len();
        let weakens = |unit: usize, direction: &[f64]| {
            let along: f64 =
                direction.iter().enumerate().map(|(entry, u)| u * self.weights[(unit, entry)]).sum();
            let added: f64 =
                direction.iter().enumerate().map(|(entry, u)| u * u * penalty[(unit, entry)]).sum();
            along * along / slab_precision[unit] > added
        };
        let singles = (0..units)
            .step_by(units.div_ceil(SEARCH_STARTS).max(1))
            .map(|on| (0..units).map(|unit| unit == on).collect());
        std::iter::once(vec![true; units]).chain(singles).find_map(|mut spikes| {
            for _ in 0..SEARCH_ROUNDS {
                let weakest = self.weakest(spikes)?;
                if weakest.eigenvalue <= ROUNDING * self.precision.iter().copied().fold(f64::MAX, f64::min) {
                    return Some(weakest);
                }
                spikes = (0..units).map(|unit| weakens(unit, &weakest.direction)).collect();
                if spikes == weakest.spikes {
                    break;
                }
            }
            None
        })
    }
}
