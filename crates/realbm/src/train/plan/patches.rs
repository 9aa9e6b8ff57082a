//! Defaults for rows that differ mostly in scale, such as image patches.

use super::{PLANNED_SPEED, Paces, Plan, Profile, Recipe, Sizes};
use crate::train::knob;
use crate::{Kind, Sampler, Settings};

pub fn plan(settings: &Settings, profile: Profile) -> Plan {
    let by_data = (4e5 * (profile.rows * profile.dim) as f64).clamp(1e10, 9e12);
    let work = settings.max_time.map_or(by_data, |seconds| seconds * PLANNED_SPEED);
    let covariance = matches!(settings.kind, Kind::Mcrbm | Kind::Mpot);
    let ss = settings.kind == Kind::Ssrbm;
    let filters = knob("F", 256.0) as usize;
    let sizes = Sizes {
        hidden: knob("N", if covariance { 64.0 } else { 256.0 }) as usize,
        units: knob("K", filters as f64) as usize,
        filters,
        batch: knob("B", 256.0) as usize,
        chains: knob("C", 128.0) as usize,
        steps: knob("STEPS", 1.0) as usize,
    };
    let recipe = Recipe {
        scale_mixture: true,
        precision: settings.precision,
        least_reach: f32::from(settings.kind != Kind::Grbm),
        resting: knob("REST", 0.0) as f32,
        paces: Paces {
            precision: knob("PB", if covariance { 2.0 } else { 0.5 }) as f32,
            visible_bias: knob("PC", if covariance { 0.3 } else { 0.02 }) as f32,
            weights: knob("PW", 0.25) as f32,
            bias: knob("PH", 2.0) as f32,
            filters: knob("PR", 0.5) as f32,
            offsets: knob("PT", 0.5) as f32,
            pooling: knob("PP", if ss { 1.0 } else { 4.0 }) as f32,
            scale: knob("PS", if ss { 0.5 } else { 2.0 }) as f32,
            strength: knob("PD", 2.0) as f32,
        },
        momentum: knob("XB1", 0.3) as f32,
        lowest_logit: knob("XF", -25.0) as f32,
        lowest_log_scale: knob("XS", -16.0) as f32,
        own_units: knob("OWN", 0.0) as usize,
        offsets: knob("OFF", 0.0) > 0.0,
        contrasts: knob("CON", 2.0) as usize,
        averaging: 0.0,
        restart: knob("RESTART", 0.0) as f32,
    };
    Plan {
        sizes,
        recipe,
        rate: knob("LR", 0.005),
        work,
        update_range: 3000..=1_000_000,
        sampler: Sampler::Auto,
    }
}
