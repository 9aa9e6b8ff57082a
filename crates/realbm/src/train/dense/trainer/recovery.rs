//! Backing off from divergence: a return to a sound state, and a lower rate.

use super::Trainer;
use crate::base::state::checkpoint_state;
use crate::base::{Context, Result};
use crate::kernels::random::derive_seed;
use crate::train::dense::coordinates::Coordinates;
use crate::train::dense::learner::Learner;

const BACK_OFF: f64 = 0.3;
const MOST_BACK_OFFS: u32 = 8;

#[derive(Clone)]
struct Sound {
    coordinates: Coordinates,
    adam_steps: u64,
}

pub struct Recovery {
    /// The last two states that were seen to be sound, older first: trouble starts before it shows.
    sound: [Sound; 2],
    back_offs: u32,
}

checkpoint_state!(Sound: coordinates, adam_steps);
checkpoint_state!(Recovery: sound, back_offs);

impl Recovery {
    pub fn new(start: &Coordinates) -> Self {
        Self { sound: [(); 2].map(|()| Sound { coordinates: start.clone(), adam_steps: 0 }), back_offs: 0 }
    }
}

impl Trainer {
    pub(super) fn peak_rate(&self) -> f64 {
        self.plan.rate * BACK_OFF.powi(self.recovery.back_offs as i32)
    }

    /// Remember a sound state, or go back to one and lower the rate.
    pub(super) fn check_health(&mut self, context: &Context) -> Result<()> {
        let Recovery { sound, back_offs } = &mut self.recovery;
        if !self.learner.has_diverged() {
            sound.swap(0, 1);
            sound[1].coordinates.copy_from(&mut self.learner.coordinates);
            sound[1].adam_steps = self.learner.adam_steps;
            return Ok(());
        }
        *back_offs += 1;
        sound[1] = sound[0].clone();
        let Sound { coordinates, adam_steps } = sound[0].clone();
        let (network, seed) =
            (self.learner.network.clone(), derive_seed(self.record.settings.seed, 2 + u64::from(*back_offs)));
        self.learner =
            Learner::new(network, coordinates, &self.plan, self.moves, &self.frame.preprocessor, seed);
        self.learner.adam_steps = adam_steps;
        if *back_offs > MOST_BACK_OFFS {
            return Err(self.diverged());
        }
        let (update, rate) = (self.record.updates, self.peak_rate());
        self.warn(
            format!(
                "training diverged at update {update}, and went back to go on at learning rate {rate:.2e}"
            ),
            context,
        );
        Ok(())
    }
}
