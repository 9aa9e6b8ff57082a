//! A running average of the coordinates. It sheds the jitter of a high learning rate, so that a snapshot from
//! the middle of training is as good as a finished model.

use super::coordinates::Coordinates;
use crate::base::state::checkpoint_state;
use crate::energy::Network;
use crate::kernels::product::for_row_blocks;
use crate::kernels::vectorized;

const UPDATES_PER_TERM: u64 = 4;

pub struct Average {
    coordinates: Coordinates,
    terms: u64,
    /// The share of its past that the average spans.
    span: f32,
}

checkpoint_state!(Average: coordinates, terms);

impl Average {
    pub fn new(coordinates: &Coordinates, span: f32) -> Self {
        Self { coordinates: coordinates.clone(), terms: 0, span }
    }

    /// Call after each update.
    pub fn follow(&mut self, latest: &mut Coordinates, update: u64) {
        if !update.is_multiple_of(UPDATES_PER_TERM) {
            return;
        }
        let weight = (1.0 + self.span * self.terms as f32).recip().max(1e-3);
        self.terms += 1;
        for (own, latest) in self.coordinates.learned().zip(latest.learned()) {
            let (latest, stride) = (latest.value.lanes(), own.value.stride());
            for_row_blocks(&mut own.value, |top, block| {
                vectorized!(s => for (own, latest) in block.iter_mut().zip(&latest[top * stride..]) {
                    own.add((latest.get(s) - own.get(s)) * weight);
                });
            });
        }
    }

    /// Set `network` to the average, unless that has no terms yet.
    pub fn write(&self, network: &mut Network) {
        if self.terms > 0 {
            self.coordinates.clone().write(network);
        }
    }
}
