//! Defaults for tables, and for any rows that are not a scale mixture.

use super::{PLANNED_SPEED, Paces, Plan, Profile, Recipe, Sizes};
use crate::train::knob;
use crate::{Kind, Sampler, Settings};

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
        (true, false) => (grown(knob("N", 0.5), 12, 32), grown(knob("K", 0.8), 12, 96)),
        (false, false) => (grown(knob("N", 1.0), 24, 256), 0),
    };
    Sizes {
        hidden,
        units,
        filters: (units * dim.min(knob("F", 4.0) as usize)).min(if dim > 64 { 128 } else { 256 }),
        batch: if rows < FEW_ROWS { 64 } else { knob("B", 128.0) as usize },
        chains: if rows < FEW_ROWS { 32 } else { knob("C", 64.0) as usize },
        steps: knob("STEPS", 1.0) as usize,
    }
}

pub fn plan(settings: &Settings, profile: Profile) -> Plan {
    let (sizes, rows) = (sizes(settings.kind, profile), profile.rows as f64);
    let usual = (8.0 * rows).min(knob("UP", 120.0) * rows.sqrt()).clamp(200.0, 30_000.0);
    let (work, most) = settings
        .max_time
        .map_or((MOST_WORK, usual), |seconds| (seconds * PLANNED_SPEED, LONGEST * usual.max(rows)));
    let recipe = Recipe {
        scale_mixture: false,
        precision: settings.precision,
        least_reach: f32::from(settings.kind != Kind::Grbm),
        resting: knob("REST", 0.5) as f32,
        paces: Paces {
            precision: knob("PB", 1.0) as f32,
            visible_bias: knob("PC", 0.3) as f32,
            weights: knob("PW", 0.3) as f32,
            bias: knob("PH", 2.0) as f32,
            filters: knob("PR", 0.5) as f32,
            offsets: knob("PT", 1.0) as f32,
            pooling: knob("PP", 2.0) as f32,
            scale: knob("PS", 2.0) as f32,
            strength: knob("PD", 2.0) as f32,
        },
        momentum: knob("XB1", 0.9) as f32,
        leapfrogs: settings.n_leapfrog,
        lowest_log_scale: -16.0,
        own_units: knob("OWN", 0.0) as usize,
        offsets: knob("OFF", 1.0) > 0.0,
        contrasts: knob("CON", 0.0) as usize,
        averaging: knob("AVG", 0.1) as f32,
        restart: knob("RESTART", 0.0) as f32,
    };
    Plan {
        sizes,
        recipe,
        rate: knob("LR", 0.01),
        work,
        update_range: 200..=most as u64,
        sampler: if knob("GIBBS", 0.0) > 0.0 { Sampler::Gibbs } else { Sampler::Auto },
    }
}
