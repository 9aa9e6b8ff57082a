//! Every default, as a fixed rule of the data and the budget. Nothing here depends on timing or on the machine.

mod categories;
mod memory;
mod patches;
pub mod profile;
mod running;
mod tables;

pub use profile::Profile;

use super::target::Target;
use crate::base::{Choice, Result, Sampler};
use crate::base::{Form, Kind, Method, Precision, Settings};
use crate::energy::Network;
use crate::energy::modes::are_far_apart;
use crate::kernels::LANES;

/// Multiply-adds per second that sizes are planned for, given a budget in seconds: two ordinary cores.
pub const PLANNED_SPEED: f64 = 7e10;

/// Each parameter's multiple of the learning rate.
#[derive(Debug, Clone, Copy)]
pub struct RateMultipliers {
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
    pub levels: f32,
}

/// The choices that users do not set.
#[derive(Debug, Clone, Copy)]
pub struct Recipe {
    pub scale_mixture: bool,
    pub precision: Precision,
    pub least_reach: f32,
    pub resting: f32,
    pub multipliers: RateMultipliers,
    /// Limits on the logarithm of a pool's scale, and a floor for a binary unit's bias. A unit that drifts far
    /// past them is never on and learns nothing more, and one with a huge scale is too much for f32 to factor.
    pub log_scales: [f32; 2],
    pub lowest_bias: f32,
    pub lowest_log_precision: f32,
    /// Adam's β₁. Persistent chains lag behind the parameters already, and momentum adds to that lag.
    pub momentum: f32,
    /// Covariance units that see one filter each.
    pub own_units: usize,
    pub offsets: bool,
    pub contrasts: usize,
    /// Leapfrog steps, where `auto` stands for HMC.
    pub leapfrogs: usize,
    /// The chance that a persistent chain goes back to a data row, each update.
    pub restart: f32,
    /// The share of the past updates that the finished model is an average over; 0 for none.
    pub averaging: f32,
    /// See [`smoothing::strength`](super::smoothing::strength).
    pub smoothing: f32,
    /// The precision of the Gaussian prior on the softmax units' weights, over the rows.
    pub prior: f32,
    /// Whether the model ends by [giving each group its share](super::shares).
    pub settles_shares: bool,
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
    /// Limits on the updates that the work is turned into.
    pub update_range: std::ops::RangeInclusive<u64>,
    /// `Auto` leaves it to the general rule.
    pub sampler: Sampler,
    pub profile: Profile,
    pub target: Option<Target>,
    /// Those that the user left to the defaults.
    pub choices: Vec<Choice>,
}

impl Plan {
    /// Fails if the sizes do not fit in memory.
    pub fn new(settings: &Settings, profile: Profile) -> Result<Self> {
        let (mut plan, sizes_because) = if profile.is_scale_mixture() {
            patches::plan(settings, profile)
        } else if profile.categories > 0 {
            categories::plan(settings, profile)
        } else {
            tables::plan(settings, profile)
        };
        let (sizes, recipe) = (&mut plan.sizes, &mut plan.recipe);
        sizes.hidden = settings.n_components.unwrap_or(sizes.hidden);
        (sizes.filters, sizes.units) = match (settings.n_factors, settings.n_cov) {
            (None, None) => (sizes.filters, sizes.units),
            (filters, units) => (filters.or(units).unwrap_or(1), units.or(filters).unwrap_or(1)),
        };
        if settings.n_factors.or(settings.n_cov).is_some() {
            recipe.own_units = 0;
        }
        sizes.batch = settings.batch_size.unwrap_or(sizes.batch);
        sizes.chains = settings.n_chains.unwrap_or(sizes.chains).next_multiple_of(LANES);
        sizes.steps = settings.n_steps.unwrap_or(sizes.steps);
        plan.rate = settings.learning_rate.unwrap_or(plan.rate);
        if settings.sampler != Sampler::Auto {
            (plan.sampler, recipe.leapfrogs) = (settings.sampler, settings.n_leapfrog);
        }
        if settings.method == Method::Cd {
            recipe.restart = 1.0;
        }
        let covariance = matches!(settings.kind, Kind::Mcrbm | Kind::Mpot);
        if settings.form == Form::Book {
            (recipe.resting, recipe.multipliers.visible_bias, recipe.offsets) = (0.0, 0.0, false);
            (sizes.units, recipe.own_units) = (sizes.filters, sizes.filters);
            if covariance {
                recipe.precision = Precision::Shared;
            }
        }
        if !covariance {
            (sizes.units, sizes.filters) = (0, 0);
        }
        let Sizes { hidden, units, filters, .. } = *sizes;
        let picked = [
            settings.n_components.is_none().then(|| {
                format!("{hidden} {}", if settings.kind == Kind::Ssrbm { "spikes" } else { "mean units" })
            }),
            (covariance && settings.n_factors.or(settings.n_cov).is_none())
                .then(|| format!("{units} covariance units, {filters} filters")),
        ];
        let picked = picked.into_iter().flatten().reduce(|first, second| format!("{first}, {second}"));
        plan.choices.splice(
            ..0,
            [profile.choice()]
                .into_iter()
                .chain(picked.map(|sizes| Choice::new("sizes", sizes, sizes_because))),
        );
        plan.check_memory(profile.dim).map(|()| plan)
    }

    /// Adapt to the far groups of a network. False if it has none, or lacks the parameters to follow them.
    pub fn suit_groups(&mut self, network: &Network, settings: &Settings) -> bool {
        const SLOWER: f64 = 5.0;
        let (recipe, groups) = (&mut self.recipe, network.groups());
        let count = groups.len();
        if !(2..=network.hidden_units()).contains(&count)
            || recipe.precision != Precision::Diagonal
            || recipe.multipliers.visible_bias == 0.0
            || !are_far_apart(&groups)
        {
            return false;
        }
        recipe.settles_shares = true;
        // A step moves a far group's mass by its squared distance, and without tempering the chains lag behind that.
        if settings.learning_rate.is_none() && self.moves(network, settings).0.sampler != Sampler::Tempering {
            self.rate /= SLOWER;
            self.update_range = *self.update_range.start()..=2 * self.update_range.end();
            let reason =
                format!("the rows fall in {count} far groups, whose weights a higher one would upset");
            self.choices.push(Choice::new("learning rate", format!("{:.3}", self.rate), reason));
        }
        true
    }

    /// The settings with every default filled in.
    pub fn resolve(&self, settings: &Settings, sampler: Sampler, n_updates: Option<u64>) -> Settings {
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
            n_leapfrog: self.recipe.leapfrogs,
            sampler,
            ..settings.clone()
        }
    }
}
