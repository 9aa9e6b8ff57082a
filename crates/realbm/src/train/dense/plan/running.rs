//! What a plan means once the network is known: its moves and its schedule.

use std::time::Duration;

use super::Plan;
use crate::base::{Method, Sampler, Settings};
use crate::energy::Network;
use crate::infer::samplers::Moves;
use crate::train::schedule::{LOG_Z_SHARE, Schedule};

impl Plan {
    pub fn moves(&self, network: &Network, settings: &Settings) -> Moves {
        let moves = Moves::new(network, self.sampler, self.recipe.leapfrogs, self.recipe.contrasts);
        // The lower rungs would persist, and CD's chains must not.
        let is_plain = settings.method == Method::Cd && settings.sampler == Sampler::Auto;
        if is_plain { moves.untempered(network) } else { moves }
    }

    /// `set_up` is the time that has gone already.
    pub fn schedule(&self, settings: &Settings, update_cost: f64, set_up: Duration) -> Schedule {
        let expected_updates = settings.n_updates.unwrap_or_else(|| self.updates(update_cost));
        let updates = if settings.n_updates.is_some() || settings.max_time.is_none() {
            Some(expected_updates)
        } else {
            // A table's budget in seconds is cut short where more updates would only overfit.
            (settings.early_stopping && !self.recipe.scale_mixture).then_some(*self.update_range.end())
        };
        let share = if settings.estimate_log_z { 1.0 - LOG_Z_SHARE } else { 0.98 };
        Schedule {
            clock: crate::base::Clock::start(),
            seconds: settings.max_time.map(|seconds| (seconds * share - set_up.as_secs_f64()).max(1e-3)),
            updates,
            expected_updates,
            early_fall: self.recipe.scale_mixture,
        }
    }

    /// Whether the rows may be patches, whose flips and turns are more rows.
    pub fn seeks_symmetries(&self) -> bool {
        self.recipe.scale_mixture
    }
}
