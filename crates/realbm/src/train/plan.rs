//! Every default, as a fixed rule of the data and the budget. Nothing here depends on timing or on the machine.

use super::knob;
use crate::{Form, Kind, Method, Precision, Settings};

/// Multiply-adds a second that sizes are planned for, given a budget in seconds: two ordinary cores.
pub const PLANNED_SPEED: f64 = 7e10;
/// Multiply-adds of training for each number in the data, when no budget is given, and their limits.
const WORK_A_NUMBER: f64 = 4e5;
const LEAST_WORK: f64 = 1e10;
const MOST_WORK: f64 = 9e12;

/// What the defaults know of the data.
#[derive(Debug, Clone, Copy)]
pub struct Profile {
    pub rows: usize,
    pub dim: usize,
    /// See [`Shape::contrast_spread`](crate::preprocess::Shape::contrast_spread).
    pub contrast_spread: f64,
}

impl Profile {
    /// Whether rows differ mostly in scale, as image patches do, and not in place, as clusters do.
    fn is_scale_mixture(&self) -> bool {
        self.dim >= 15 && self.contrast_spread > 0.6
    }
}

/// Each parameter's multiple of the learning rate.
#[derive(Debug, Clone, Copy)]
pub struct Paces {
    pub precision: f32,
    pub visible_bias: f32,
    pub weights: f32,
    pub bias: f32,
    pub filters: f32,
    /// Offsets, or slab means.
    pub offsets: f32,
    /// Pooling weights, or penalties.
    pub pooling: f32,
    pub scale: f32,
    pub strength: f32,
}

/// The choices that users do not set.
#[derive(Debug, Clone, Copy)]
pub struct Recipe {
    pub scale_mixture: bool,
    pub precision: Precision,
    pub least_reach: f32,
    pub resting: f32,
    pub paces: Paces,
    /// Covariance units that see one filter each.
    pub own_units: usize,
    pub offsets: bool,
    pub contrasts: usize,
    /// The chance that a persistent chain goes back to a data row, each update.
    pub restart: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    pub hidden: usize,
    pub units: usize,
    pub filters: usize,
    pub batch: usize,
    pub chains: usize,
    pub steps: usize,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub sizes: Sizes,
    pub recipe: Recipe,
    pub rate: f64,
    /// Multiply-adds that training is planned to take.
    pub work: f64,
}

impl Plan {
    pub fn new(settings: &Settings, profile: Profile) -> Self {
        let Profile { rows, dim, .. } = profile;
        let by_data = (WORK_A_NUMBER * (rows * dim) as f64).clamp(LEAST_WORK, MOST_WORK);
        let work = settings.max_time.map_or(by_data, |seconds| seconds * PLANNED_SPEED);
        let patches = profile.is_scale_mixture();
        let (book, covariance) =
            (settings.form == Form::Book, matches!(settings.kind, Kind::Mcrbm | Kind::Mpot));
        let k = |name: &str, on_patches: f64, on_tables: f64| {
            knob(name, if patches { on_patches } else { on_tables })
        };
        let filters = settings.n_factors.or(settings.n_cov).unwrap_or(k("F", 256.0, 32.0) as usize);
        let sizes = Sizes {
            hidden: settings.n_components.unwrap_or(if covariance {
                k("N", 64.0, 16.0)
            } else {
                k("N", 256.0, 16.0)
            } as usize),
            units: if book { filters } else { settings.n_cov.unwrap_or(knob("K", filters as f64) as usize) },
            filters,
            batch: settings.batch_size.unwrap_or(k("B", 256.0, 128.0) as usize),
            chains: settings.n_chains.unwrap_or(k("C", 128.0, 64.0) as usize).next_multiple_of(32),
            steps: settings.n_steps.unwrap_or(k("STEPS", 1.0, 1.0) as usize),
        };
        let ss = settings.kind == Kind::Ssrbm;
        let p = |name: &str, on_patches: f64, on_tables: f64| k(name, on_patches, on_tables) as f32;
        let recipe = Recipe {
            scale_mixture: patches,
            precision: if covariance && book { Precision::Shared } else { settings.precision },
            least_reach: f32::from(settings.kind != Kind::Grbm),
            resting: if book { 0.0 } else { p("REST", 0.0, 0.5) },
            paces: Paces {
                precision: p("PB", if covariance { 2.0 } else { 0.5 }, 1.0),
                visible_bias: if book { 0.0 } else { p("PC", if covariance { 0.3 } else { 0.02 }, 0.3) },
                weights: p("PW", 0.25, 0.3),
                bias: p("PH", 2.0, 2.0),
                filters: p("PR", 0.5, 0.5),
                offsets: p("PT", 0.5, 1.0),
                pooling: p("PP", if ss { 1.0 } else { 4.0 }, 2.0),
                scale: p("PS", if ss { 0.5 } else { 2.0 }, 2.0),
                strength: p("PD", 2.0, 2.0),
            },
            own_units: if book { filters } else { k("OWN", 0.0, 0.0) as usize },
            offsets: !book && k("OFF", 0.0, 1.0) > 0.0,
            contrasts: k("CON", 2.0, 0.0) as usize,
            restart: if settings.method == Method::Cd { 1.0 } else { p("RESTART", 0.0, 0.0) },
        };
        Self { sizes, recipe, rate: settings.learning_rate.unwrap_or(k("LR", 0.005, 0.01)), work }
    }

    /// The updates that the planned work pays for.
    pub fn updates(&self, update_cost: f64) -> u64 {
        (self.work / update_cost).clamp(knob("U", 3000.0), 1e6) as u64
    }
}

/// Numbers in a model or its chains, beyond which memory would run out.
const MOST_NUMBERS: usize = 1 << 27;

impl Plan {
    /// The settings with every default filled in.
    pub fn resolve(&self, settings: &Settings, sampler: crate::Sampler, n_updates: Option<u64>) -> Settings {
        let (sizes, covariance) = (self.sizes, matches!(settings.kind, Kind::Mcrbm | Kind::Mpot));
        Settings {
            n_components: Some(sizes.hidden),
            n_cov: covariance.then_some(sizes.units),
            n_factors: covariance.then_some(sizes.filters),
            batch_size: Some(sizes.batch),
            n_chains: Some(sizes.chains),
            n_steps: Some(sizes.steps),
            learning_rate: Some(self.rate),
            n_updates,
            sampler,
            ..settings.clone()
        }
    }

    pub fn check_memory(&self, dim: usize) -> crate::Result<()> {
        let Sizes { hidden, units, filters, batch, chains, .. } = self.sizes;
        let rows = hidden + units + filters + dim;
        let demands = [
            ("n_components", hidden * dim),
            ("n_factors", filters * (dim + units)),
            ("batch_size", batch * rows),
            ("n_chains", chains * rows),
        ];
        match demands.into_iter().find(|demand| demand.1 > MOST_NUMBERS) {
            Some((name, _)) => Err(crate::Error::setting(
                name,
                "is too large: with the other sizes, it would not fit in memory",
            )),
            None => Ok(()),
        }
    }
}
