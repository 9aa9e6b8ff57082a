//! Backing off from divergence: a return to a sound state, and a lower rate.

use super::learner::Learner;
use crate::base::state::{CheckpointState, Codec};

const BACK_OFF: f64 = 0.3;
const MOST_BACK_OFFS: u32 = 8;

pub struct Recovery<L: Learner> {
    /// The last two states that were seen to be sound, with Adam's steps, older first: trouble starts before it shows.
    sound: [(L::Coordinates, u64); 2],
    back_offs: u32,
}

impl<L: Learner> CheckpointState for Recovery<L> {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        for (coordinates, adam_steps) in &mut self.sound {
            coordinates.transfer(codec);
            adam_steps.transfer(codec);
        }
        self.back_offs.transfer(codec);
    }
}

impl<L: Learner> Recovery<L> {
    pub fn new(learner: &L) -> Self {
        Self { sound: [(); 2].map(|()| (learner.coordinates(), 0)), back_offs: 0 }
    }

    /// The share of the planned rate that is left.
    pub fn rate(&self) -> f64 {
        BACK_OFF.powi(self.back_offs as i32)
    }

    pub fn is_exhausted(&self) -> bool {
        self.back_offs > MOST_BACK_OFFS
    }

    pub fn remember(&mut self, learner: &L, adam_steps: u64) {
        self.sound.swap(0, 1);
        self.sound[1] = (learner.coordinates(), adam_steps);
    }

    /// Put the learner back in the older sound state, and give Adam's steps by then.
    pub fn back_off(&mut self, learner: &mut L) -> u64 {
        self.back_offs += 1;
        self.sound[1] = self.sound[0].clone();
        learner.restart(self.sound[0].0.clone(), self.back_offs);
        self.sound[0].1
    }
}
