//! Defaults for tables, and for any rows that are not a scale mixture.

use super::{PLANNED_SPEED, Paces, Plan, Profile, Recipe, Sizes};
use crate::train::knob;
use crate::{Kind, Sampler, Settings};

pub fn plan(settings: &Settings, profile: Profile) -> Plan {
    let by_data = (4e5 * (profile.rows * profile.dim) as f64).clamp(1e10, 9e12);
    let work = settings.max_time.map_or(by_data, |seconds| seconds * PLANNED_SPEED);
    let filters = knob("F", 32.0) as usize;
    let sizes = Sizes {
        hidden: knob("N", 16.0) as usize,
        units: knob("K", filters as f64) as usize,
        filters,
        batch: knob("B", 128.0) as usize,
        chains: knob("C", 64.0) as usize,
        steps: knob("STEPS", 1.0) as usize,
    };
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
        update_range: 3000..=1_000_000,
        sampler: if knob("GIBBS", 0.0) > 0.0 { Sampler::Gibbs } else { Sampler::Auto },
    }
}
