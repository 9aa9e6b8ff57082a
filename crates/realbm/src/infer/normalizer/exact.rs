//! Sums over every binary state. Each state leaves a Gaussian integral over z.

use crate::base::{Context, Error, Kind, Result};
use crate::energy::{Definition, Variant};
use crate::kernels::linalg::{Mat64, dot, log_sum_exp, product};
use crate::kernels::parallel;

const MOST_UNITS: usize = 20;
/// Multiply-adds, counting each state's bookkeeping: a few seconds.
const BUDGET: f64 = 2.5e10;

/// Mean units leave the precision alone, so their states share one inversion.
fn mean_units(definition: &Definition) -> usize {
    if definition.kind() == Kind::Ssrbm { 0 } else { definition.hidden_bias.len() }
}

fn affordable(definition: &Definition) -> bool {
    let (units, dim) = (definition.binary_units(), definition.dim());
    let filters =
        if let Variant::Covariance { filters, .. } = &definition.variant { filters.nrows() } else { 0 };
    let inversion = (dim * dim * (dim + units + filters) + 20_000) as f64;
    definition.kind() != Kind::Mpot
        && definition.levels.is_none()
        && units <= MOST_UNITS
        && inversion * f64::from(1 << (units - mean_units(definition))) <= BUDGET
}

/// The log mass of every state of the mean units, in one state of the units that change the precision.
fn log_masses(definition: &Definition, outer: usize) -> Result<Vec<f64>> {
    let units = mean_units(definition);
    let all_off = definition.given_state(outer << units)?;
    let (covariance, log_mass) = all_off.covariance_and_log_mass()?;
    // The log mass is quadratic in h: each unit has a gain of its own, and one with each other unit.
    let couplings = Mat64::from_fn(definition.dim(), units, |entry, unit| definition.coupling(unit, entry));
    let shifts = product(covariance.as_ref(), couplings.as_ref());
    let pairs = product(couplings.transpose(), shifts.as_ref());
    let mut masses = vec![log_mass];
    for unit in 0..units {
        let mut gains = vec![
            definition.net_bias(unit)
                + dot(shifts.col_as_slice(unit), &all_off.pull)
                + 0.5 * pairs[(unit, unit)],
        ];
        for other in 0..unit {
            gains.extend_from_within(..);
            gains[1 << other..].iter_mut().for_each(|gain| *gain += pairs[(unit, other)]);
        }
        gains.iter_mut().zip(&masses).for_each(|(gain, mass)| *gain += mass);
        masses.append(&mut gains);
    }
    Ok(masses)
}

fn outer_states(definition: &Definition) -> std::ops::Range<usize> {
    0..1 << (definition.binary_units() - mean_units(definition))
}

/// `None` if the states are too many.
pub fn log_z(definition: &Definition, context: &Context) -> Result<Option<f64>> {
    if !affordable(definition) {
        return Ok(None);
    }
    let sum = |outer| context.check().and_then(|()| Ok(log_sum_exp(&log_masses(definition, outer)?)));
    Ok(Some(log_sum_exp(&parallel::try_map(outer_states(definition), sum)?)))
}

/// The probability of each state, numbered as in [`Definition::given_state`].
pub fn state_probabilities(definition: &Definition) -> Result<Vec<f64>> {
    if !affordable(definition) {
        return Err(Error::InvalidModel(format!(
            "the hidden states of this {} are too many to list",
            definition.kind()
        )));
    }
    let masses = outer_states(definition)
        .map(|outer| log_masses(definition, outer))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let log_z = log_sum_exp(&masses);
    Ok(masses.iter().map(|mass| (mass - log_z).exp()).collect())
}
