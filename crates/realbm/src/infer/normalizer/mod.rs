//! log Z: by an exact sum or quadrature where that is affordable, and otherwise by annealing both ways.

mod annealing;
pub mod exact;
mod from_data;
mod path;
mod quadrature;
mod rough;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use annealing::{Budget, step_cost};
pub use path::Path;

use crate::base::{Context, Error, Result};
use crate::energy::{Definition, Network};
use crate::kernels::Matrix;
use crate::kernels::linalg::{log_sum_exp, mean_and_variance};

/// The logarithm of a model's normaliser, in its own space.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LogZ {
    /// The midpoint of `forward` and `reverse`; scores use this.
    pub value: f64,
    /// Half their gap, plus twice the standard error of each.
    pub error: f64,
    /// From annealing toward the model. It is too low on average, which flatters the likelihood.
    pub forward: f64,
    /// From annealing away from the model's samples. It is too high on average.
    pub reverse: f64,
    /// Whether it was summed or integrated, and not estimated.
    pub exact: bool,
}

impl LogZ {
    pub(crate) fn exactly(value: f64) -> Self {
        Self { value, error: 0.0, forward: value, reverse: value, exact: true }
    }

    /// From the log weights of chains that were annealed `up` from a distribution whose log Z is `base`, and `down` to
    /// it. Beside it comes the sum of the two standard errors.
    fn from_weights(base: f64, up: &[f64], down: &[f64]) -> Result<(Self, f64)> {
        let (up, down) = (log_mean(up), log_mean(down));
        let (forward, reverse) = (base + up.0, base - down.0);
        // A few large weights can go unseen, so the standard errors run low.
        let error = 0.5 * (forward - reverse).abs() + 2.0 * (up.1 + down.1);
        if !error.is_finite() {
            return Err(Error::InvalidModel(
                "log Z cannot be estimated: the model's energies overflow".into(),
            ));
        }
        Ok((Self { value: 0.5 * (forward + reverse), error, forward, reverse, exact: false }, up.1 + down.1))
    }

    /// The mean of some estimates, by their shares.
    pub(crate) fn mean(each: &[Self], shares: &[f64]) -> Self {
        each.iter().zip(shares).fold(Self::exactly(0.0), |mean, (own, share)| Self {
            value: mean.value + share * own.value,
            error: mean.error + share * own.error,
            forward: mean.forward + share * own.forward,
            reverse: mean.reverse + share * own.reverse,
            exact: mean.exact && own.exact,
        })
    }

    pub(crate) fn shifted(self, by: f64) -> Self {
        Self { value: self.value + by, forward: self.forward + by, reverse: self.reverse + by, ..self }
    }

    /// What to tell the user if the estimate is too loose to trust.
    pub(crate) fn warning(&self) -> Option<String> {
        let Self { forward, reverse, error, .. } = self;
        ((forward - reverse).abs() > 0.3 || *error > 0.8).then(|| {
            format!("log Z is uncertain (forward {forward:.2}, reverse {reverse:.2}), so every log density may be off by {error:.2} nats")
        })
    }
}

/// The log of the mean weight, and its standard error.
fn log_mean(log_weights: &[f64]) -> (f64, f64) {
    let count = log_weights.len() as f64;
    let log_mean = log_sum_exp(log_weights) - count.ln();
    let relative: Vec<f64> = log_weights.iter().map(|weight| (weight - log_mean).exp()).collect();
    (log_mean, (mean_and_variance(&relative).1 / count).sqrt())
}

/// Multiply-adds that log Z may take when nothing else sets a limit: about 20 seconds on two cores.
pub const DEFAULT_BUDGET: f64 = 2e12;

/// log Z of a valid model. `starts` are tiles of its samples, if any are at hand.
pub fn log_z(
    definition: &Definition,
    network: &Network,
    starts: &[Matrix],
    budget: Budget,
    seed: u64,
    context: &Context,
) -> Result<LogZ> {
    if let Some(value) = exact::log_z(definition, context)? {
        return Ok(LogZ::exactly(value));
    }
    let without_constant = match quadrature::log_z(network) {
        Some(found) => found,
        None => annealing::until_tight(network, starts, budget, seed, context)?,
    };
    Ok(without_constant.checked(network, &[], seed, context)?.shifted(-definition.free_energy_constant()))
}
