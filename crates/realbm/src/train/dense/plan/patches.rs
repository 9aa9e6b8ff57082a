//! Defaults for rows that differ mostly in scale, such as image patches.
//!
//! They were chosen on grey 8×8 patches from held-out photographs. Many small updates beat few large ones, and
//! a pool serves one band of contrast, so the mcRBM wants several pools for each filter.

use super::{PLANNED_SPEED, Plan, Profile, RateMultipliers, Recipe, Sizes};
use crate::base::{Form, Kind, Sampler, Settings};
use crate::kernels::LANES;

/// Multiply-adds for plentiful data when no budget is given: under a minute.
const DEFAULT_WORK: f64 = 2.5e12;
/// The budget that the sizes below were chosen for, in multiply-adds and in updates.
const USUAL_WORK: f64 = 4e12;
const USUAL_UPDATES: f64 = 20_000.0;
/// Multiply-adds for each number in data that are not plentiful.
const WORK_PER_NUMBER: f64 = 2e5;
/// Rows for each filter or spike, below which a model would overfit.
const ROWS_PER_FILTER: usize = 60;
/// With 5, units that turn each other on freeze into modes of high contrast, which chains cannot leave and log Z misses.
const GRBM_UNITS_PER_ENTRY: usize = 4;
/// Many pools make log Z slow to pin down, and a shorter budget in seconds leaves little for that.
const BRIEF_SECONDS: f64 = 180.0;

fn multipliers(kind: Kind) -> RateMultipliers {
    let covariance = RateMultipliers {
        precision: 2.0,
        visible_bias: 0.3,
        weights: 0.25,
        bias: 0.5,
        filters: 0.5,
        offsets: 0.0,
        pooling: 5.0,
        scale: 2.0,
        strength: 1.0,
        levels: 0.0,
    };
    let diagonal =
        RateMultipliers { precision: 0.3, visible_bias: 0.01, weights: 0.15, bias: 1.1, ..covariance };
    match kind {
        Kind::Mcrbm | Kind::Mpot => covariance,
        Kind::Grbm => RateMultipliers { precision: 0.4, weights: 0.2, bias: 1.6, ..diagonal },
        Kind::Ssrbm | Kind::ConvSsrbm => {
            RateMultipliers { offsets: 0.15, pooling: 0.3, scale: 0.3, ..diagonal }
        }
    }
}

/// With the reason for its sizes.
pub fn plan(settings: &Settings, profile @ Profile { rows, dim, .. }: Profile) -> (Plan, String) {
    let by_data = (WORK_PER_NUMBER * (rows * dim) as f64).clamp(2e10, DEFAULT_WORK);
    let work = settings.max_time.map_or(by_data, |seconds| seconds * PLANNED_SPEED);
    // A larger budget goes in about equal parts to the model's size and to more updates.
    let by_work = (work / USUAL_WORK).powf(0.2);
    let by_updates = settings.n_updates.map(|updates| (updates as f64 / USUAL_UPDATES).powf(0.33));
    let growth = match (by_updates, settings.max_time) {
        (Some(by_updates), Some(_)) => by_updates.min(by_work),
        (by_updates, _) => by_updates.unwrap_or(by_work),
    };
    let grown = |usual: f64| {
        ((usual * growth) as usize).min(rows / ROWS_PER_FILTER).max(dim).next_multiple_of(if dim > LANES {
            2 * LANES
        } else {
            LANES
        })
    };

    let is_part = profile.is_part;
    let brief = !is_part
        && settings.kind == Kind::Mcrbm
        && settings.max_time.is_some_and(|seconds| seconds < BRIEF_SECONDS);
    // A mixture does better with its budget spent on more parts than on larger ones.
    let (filters, pools) = match (is_part, brief) {
        (true, _) => (200.0, 2),
        (false, true) => (320.0, 1),
        (false, false) => (512.0, 4),
    };
    let (kind, filters, long) = (settings.kind, grown(filters), growth > 1.5);
    let covariance = matches!(kind, Kind::Mcrbm | Kind::Mpot);
    let sizes = Sizes {
        hidden: if covariance {
            filters / 16
        } else if kind == Kind::Grbm {
            grown(768.0).min((GRBM_UNITS_PER_ENTRY * dim).next_multiple_of(LANES))
        } else {
            grown(if is_part { 256.0 } else { 512.0 })
        },
        units: filters * if kind == Kind::Mcrbm { pools } else { 1 },
        filters,
        batch: if long {
            192
        } else if is_part {
            96
        } else {
            128
        },
        chains: if long || !covariance { 64 } else { 32 },
        steps: 1,
    };
    let recipe = Recipe {
        scale_mixture: true,
        precision: settings.precision,
        least_reach: f32::from(kind != Kind::Grbm),
        resting: 0.0,
        multipliers: multipliers(kind),
        log_scales: [-1.5, if kind == Kind::Mcrbm { 9.0 } else { 16.0 }],
        lowest_bias: -5.0,
        // Without pools the mPoT's tails are so heavy that only β keeps the mean units from pulling z away.
        lowest_log_precision: if settings.form == Form::Book { -3.5 } else { -16.0 },
        momentum: 0.3,
        own_units: 0,
        offsets: false,
        contrasts: if covariance { 4 } else { 2 },
        leapfrogs: 6,
        smoothing: 0.0,
        averaging: 0.0,
        restart: 0.0,
        prior: 0.0,
        settles_shares: false,
    };
    let mut reason =
        format!("they grow with the budget, up to one filter or unit per {ROWS_PER_FILTER} rows");
    if kind == Kind::Grbm {
        reason += &format!(", and {GRBM_UNITS_PER_ENTRY} per dimension, past which chains get stuck");
    }
    if kind == Kind::Mcrbm && settings.max_time.is_some() && !is_part {
        reason += &if brief {
            format!(
                "; under {BRIEF_SECONDS} seconds there is one covariance unit per filter, so that log Z is quick"
            )
        } else {
            format!("; from {BRIEF_SECONDS} seconds there are four covariance units per filter")
        };
    }
    let plan = Plan {
        target: None,
        profile,
        choices: Vec::new(),
        sizes,
        recipe,
        rate: if is_part { 0.024 } else { 0.018 } / growth.max(0.9),
        work,
        update_range: 1000..=10_000_000,
        // Gibbs steps are as short as 1/√β, and β grows to hundreds; a trajectory strings several together.
        sampler: if covariance { Sampler::Auto } else { Sampler::Hmc },
    };
    (plan, reason)
}
