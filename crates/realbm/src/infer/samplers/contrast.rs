//! The contrast move: Metropolis on `z → eˢz`, accepted with `exp(F(z) − F(eˢz) + D·s)`.
//!
//! Image patches span orders of magnitude in contrast, which Gibbs crosses slowly. The responses scale
//! with z, so a proposal needs no product with it.

use super::{ChainState, Transition};
use crate::energy::Network;
use crate::kernels::{Lanes, vectorized};

const TARGET_ACCEPTANCE: f32 = 0.45;

pub struct Contrast {
    proposals: usize,
    width: f32,
}

impl Contrast {
    pub fn new(proposals: usize) -> Self {
        Self { proposals, width: 0.4 }
    }
}

impl Transition for Contrast {
    fn apply(
        &mut self,
        network: &Network,
        lambda: f32,
        ChainState { batch, random }: &mut ChainState,
    ) -> Lanes {
        let (mut current, mut scale, mut accepted) =
            (network.free_energy(batch, lambda), Lanes::ONE, Lanes::ZERO);
        let dim = network.dim() as f32;
        for _ in 0..self.proposals {
            let (shift, proposed_scale) = vectorized!(s => {
                let shift = random.normal_pair(s).0 * self.width;
                (shift.to_lanes(), (scale.get(s) * shift.exp()).to_lanes())
            });
            let proposed = network.scaled_free_energy(batch, &proposed_scale, lambda);
            accepted = random.accept(&Lanes::from_fn(|lane| {
                (current.0[lane] - proposed.0[lane]) as f32 + dim * shift.0[lane]
            }));
            for (lane, _) in accepted.0.iter().enumerate().filter(|(_, accepted)| **accepted == 1.0) {
                (current.0[lane], scale.0[lane]) = (proposed.0[lane], proposed_scale.0[lane]);
            }
        }
        network.rescale(batch, &scale);
        accepted
    }

    fn tune(&mut self, accepted: f32) {
        self.width = (self.width * (0.1 * (accepted - TARGET_ACCEPTANCE)).exp()).clamp(1e-3, 1.5);
    }

    fn tuned(&mut self) -> Option<&mut f32> {
        Some(&mut self.width)
    }
}
