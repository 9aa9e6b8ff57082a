//! Defaults for tables, and for any rows that are not a scale mixture.

use super::{PLANNED_SPEED, Plan, Profile, RateMultipliers, Recipe, Sizes};
use crate::base::{Choice, Kind, Sampler, Settings};
use crate::train::dense::smoothing;

/// Multiply-adds that a table is given when no budget is: some ten seconds.
const MOST_WORK: f64 = 5e11;
/// Below this many rows a model has so few units that its log Z is a short exact sum.
const FEW_ROWS: usize = 128;
/// How many times its usual updates a table may get from a budget in seconds. More would only overfit.
const LONGEST: f64 = 3.0;

/// Sizes grow as the square root of the rows.
fn sizes(kind: Kind, Profile { rows, dim, .. }: Profile) -> Sizes {
    let grown = |factor: f64, least: usize, most: usize| {
        ((factor * (rows as f64).sqrt()) as usize).next_multiple_of(4).clamp(least, most)
    };
    let (hidden, units) = match (matches!(kind, Kind::Mcrbm | Kind::Mpot), rows < FEW_ROWS) {
        (true, true) => (4, 6),
        (false, true) => (8, 0),
        (true, false) => (grown(0.5, 12, 32), grown(0.8, 12, 96)),
        // A GRBM's many weak units in few dimensions add up to a Gaussian, and stay one.
        (false, false) if kind == Kind::Grbm => (grown(1.0, 24, (12 * dim).clamp(24, 256)), 0),
        (false, false) => (grown(1.0, 24, 256), 0),
    };
    Sizes {
        hidden,
        units,
        filters: (units * dim.min(3)).min(if dim > 64 { 128 } else { 256 }),
        batch: if rows < FEW_ROWS { 64 } else { 128 },
        chains: if rows < FEW_ROWS { 32 } else { 64 },
        steps: 1,
    }
}

/// With the reason for its sizes.
pub fn plan(settings: &Settings, profile: Profile) -> (Plan, String) {
    let (sizes, rows) = (sizes(settings.kind, profile), profile.rows as f64);
    // In few dimensions updates are cheap, and even a few hundred rows show detail that takes many.
    let for_detail = 10_000.0 / profile.dim.max(2) as f64;
    let usual = if profile.rows < FEW_ROWS { 8.0 * rows } else { (100.0 * rows.sqrt()).max(for_detail) };
    let usual = usual.clamp(200.0, 30_000.0);
    // Adam moves every entry about as far, which is too far for a long row of weights.
    // With fewer rows than such a row has entries, nearly every step toward them is overfitting.
    let scarcity = if profile.rows == 0 { 1.0 } else { (rows as f32 / (2 * profile.dim) as f32).min(1.0) };
    let by_width = (32.0 / profile.dim as f32).sqrt().min(1.0) * scarcity;
    let (work, most) = settings
        .max_time
        .map_or((MOST_WORK, usual), |seconds| (seconds * PLANNED_SPEED, LONGEST * usual.max(rows)));
    // A spike that spans two clusters has a large slab mean, which magnifies every step of its weights.
    let by_kind = if settings.kind == Kind::Ssrbm { 0.25 } else { 1.0 };
    let recipe = Recipe {
        scale_mixture: false,
        precision: settings.precision,
        least_reach: f32::from(settings.kind != Kind::Grbm),
        resting: 0.5,
        multipliers: RateMultipliers {
            precision: by_width,
            visible_bias: 0.3 * by_width,
            weights: 0.3 * by_width * by_kind,
            bias: 2.0,
            filters: 0.5 * by_width,
            offsets: 1.0,
            pooling: 2.0,
            scale: 2.0 * by_kind * by_kind,
            strength: 2.0,
            levels: 0.4,
        },
        momentum: 0.3,
        leapfrogs: settings.n_leapfrog,
        log_scales: [-16.0, 16.0],
        lowest_bias: f32::MIN,
        lowest_log_precision: -16.0,
        own_units: 0,
        offsets: true,
        contrasts: 0,
        smoothing: smoothing::strength(profile.rows.max(1), profile.dim),
        averaging: 0.1,
        restart: 0.0,
        prior: 0.0,
        settles_shares: false,
    };
    let smoothed = (recipe.smoothing > 0.0).then(|| {
        let chosen = format!("noise of {:.2} times the spread of a row's neighbours", recipe.smoothing);
        Choice::new("smoothing", chosen, format!("{rows} rows are few for {} dimensions", profile.dim))
    });
    let reason = match profile.rows < FEW_ROWS {
        true => format!("under {FEW_ROWS} rows get the smallest model"),
        false => format!("they grow as the square root of the {rows} rows"),
    };
    let (update_range, choices) = (200..=most as u64, Vec::from_iter(smoothed));
    (
        Plan {
            sizes,
            recipe,
            rate: 0.025,
            work,
            update_range,
            sampler: Sampler::Auto,
            profile,
            target: None,
            choices,
        },
        reason,
    )
}
