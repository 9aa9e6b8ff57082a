//! What a plan means once the network is known: its moves and its budget.

use super::Plan;
use crate::base::{Choice, Method, Sampler, Settings};
use crate::energy::Network;
use crate::infer::samplers::Moves;

pub struct Budget {
    /// `None` if only seconds end the fit.
    pub updates: Option<u64>,
    pub expected_updates: u64,
    pub choice: Option<Choice>,
}

impl Plan {
    pub fn moves(&self, network: &Network, settings: &Settings) -> (Moves, Option<Choice>) {
        let moves = Moves::new(network, self.sampler, self.recipe.leapfrogs, self.recipe.contrasts);
        let because =
            |moves: Moves, reason: &str| (moves, Some(Choice::new("sampler", moves.sampler, reason)));
        match (settings.sampler, moves.sampler) {
            (Sampler::Auto, Sampler::Tempering) if settings.method == Method::Cd => because(
                moves.untempered(network),
                "the lower rungs of tempering would persist, and CD's chains must not",
            ),
            (Sampler::Auto, Sampler::Hmc) => because(
                moves,
                "on patches this model's Gibbs steps are short, and a trajectory strings several together",
            ),
            (asked, _) => (moves, Moves::choice(network, asked)),
        }
    }

    pub fn budget(&self, settings: &Settings, update_cost: f64) -> Budget {
        let (least, most) = (*self.update_range.start(), *self.update_range.end());
        let expected_updates =
            settings.n_updates.unwrap_or(((self.work / update_cost) as u64).clamp(least, most));
        let (updates, reason) = if settings.n_updates.is_some() {
            (settings.n_updates, None)
        } else if settings.max_time.is_none() {
            let reason = format!(
                "what {:.1e} multiply-adds pay for, within {least} to {most} for these rows",
                self.work
            );
            (Some(expected_updates), Some(reason))
        } else if settings.early_stopping && !self.recipe.scale_mixture {
            (Some(most), Some("more would overfit a table of this size, whatever time is left".to_owned()))
        } else {
            (None, None)
        };
        let choice = updates
            .zip(reason)
            .map(|(updates, reason)| Choice::new("budget", format!("{updates} updates"), reason));
        Budget { updates, expected_updates, choice }
    }
}
