//! Defaults for tables that have softmax units: those of a table, with room for the levels.

use super::{Plan, Profile, tables};
use crate::base::{Kind, Settings};

const MOST_MEAN_UNITS: usize = 128;
const COVARIANCE_UNITS_PER_NUMBER: usize = 8;
/// With a lower β, the levels' pull on z makes modes far outside the data, where the covariance units are off.
const LOWEST_LOG_PRECISION: f32 = -2.0;

/// The precision of the prior on the levels' weights. It is higher for a small table, which would be learned by heart.
fn prior(rows: f64) -> f64 {
    (160.0 / rows.sqrt()).max(4.0)
}

/// With the reason for its sizes.
pub fn plan(settings: &Settings, profile: Profile) -> (Plan, String) {
    let ((mut plan, reason), rows) = (tables::plan(settings, profile), profile.rows.max(1) as f64);
    let (sizes, recipe) = (&mut plan.sizes, &mut plan.recipe);
    let for_levels = (rows.sqrt() as usize).min(2 * profile.levels).min(MOST_MEAN_UNITS);
    sizes.hidden = sizes.hidden.max(for_levels.next_multiple_of(4));
    if matches!(settings.kind, Kind::Mcrbm | Kind::Mpot) {
        sizes.units = sizes.units.min(COVARIANCE_UNITS_PER_NUMBER * profile.dim);
        sizes.filters = sizes.filters.min(sizes.units * profile.dim.min(3));
    }
    sizes.chains = 128;
    recipe.prior = (prior(rows) / rows) as f32;
    recipe.lowest_log_precision = LOWEST_LOG_PRECISION;
    (plan, reason)
}
