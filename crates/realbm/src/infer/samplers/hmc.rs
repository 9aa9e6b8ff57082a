//! Hamiltonian Monte Carlo on the free energy: the book's sampler for the mcRBM and mPoT.

use super::{ChainState, Transition};
use crate::energy::{Batch, Conditional, Network};
use crate::kernels::{Lanes, Matrix, vectorized};

const TARGET_ACCEPTANCE: f32 = 0.85;

pub struct Hmc {
    leapfrogs: usize,
    step: f32,
    proposal: Batch,
    momentum: Matrix,
    force: Matrix,
    /// The inverse square root of each entry's mass.
    reach: Vec<f32>,
    /// Scratch for the Gibbs step that moves the softmax units, if there are any.
    conditional: Option<Conditional>,
}

impl Hmc {
    pub fn new(network: &Network, leapfrogs: usize) -> Self {
        let (dim, proposal) = (network.dim(), network.batch());
        Self {
            leapfrogs,
            step: 0.2,
            proposal,
            momentum: Matrix::tile(dim),
            force: Matrix::tile(dim),
            reach: vec![1.0; dim],
            conditional: network.softmax.as_ref().map(|_| network.conditional()),
        }
    }

    /// `target += share · step · reach ⊙ rate`.
    fn advance(target: &mut Matrix, rate: &Matrix, reach: &[f32], step: &Lanes, share: f32) {
        vectorized!(s => for ((target, rate), reach) in target.lanes_mut().iter_mut().zip(rate.lanes()).zip(reach) {
            target.set(rate.get(s).mul_add(step.get(s) * (share * reach), target.get(s)));
        });
    }

    /// One transition, showing `visit` each leapfrog point.
    pub fn travel(
        &mut self,
        network: &Network,
        lambda: f32,
        state: &mut ChainState,
        mut visit: impl FnMut(&Matrix),
    ) -> Lanes {
        let Self { proposal, momentum, force, reach, conditional, .. } = self;
        if let Some(conditional) = conditional {
            network.draw_hidden(&mut state.batch, lambda, &mut state.random, conditional);
            network.respond(&mut state.batch);
            proposal.codes.copy_from(&state.batch.codes);
        }
        if network.filters().is_none() {
            // Without covariance units β bounds the curvature, so as the mass it lets one step suit every λ.
            for (reach, (precision, _)) in reach.iter_mut().zip(network.visible.tempered(lambda)) {
                *reach = precision.sqrt().recip();
            }
        }
        // A step that varies breaks up periodic orbits.
        let step = Lanes(state.random.uniform_lanes().0.map(|uniform| self.step * (0.5 + uniform)));
        state.random.fill_normal(momentum.lanes_mut());
        let (start, start_kinetic) =
            (network.free_energy(&mut state.batch, lambda), momentum.dot_lanes(momentum));

        network.force(&mut state.batch, lambda, force);
        proposal.z.copy_from(&state.batch.z);
        for leap in 0..self.leapfrogs {
            Self::advance(momentum, force, reach, &step, if leap == 0 { 0.5 } else { 1.0 });
            Self::advance(&mut proposal.z, momentum, reach, &step, 1.0);
            visit(&proposal.z);
            network.respond(proposal);
            network.force(proposal, lambda, force);
        }
        Self::advance(momentum, force, reach, &step, 0.5);

        let (end, end_kinetic) = (network.free_energy(proposal, lambda), momentum.dot_lanes(momentum));
        let gain = Lanes::from_fn(|lane| {
            let gain =
                (start.0[lane] - end.0[lane]) as f32 + 0.5 * (start_kinetic.0[lane] - end_kinetic.0[lane]);
            if gain.is_finite() { gain } else { f32::MIN }
        });
        let accepted = state.random.accept(&gain);
        state.batch.swap_lanes(proposal, &accepted);
        accepted
    }
}

impl Transition for Hmc {
    fn apply(&mut self, network: &Network, lambda: f32, state: &mut ChainState) -> Lanes {
        self.travel(network, lambda, state, |_| {})
    }

    fn tune(&mut self, accepted: f32) {
        self.step = (self.step * (0.4 * (accepted - TARGET_ACCEPTANCE)).exp()).clamp(1e-6, 1e3);
    }

    fn tuned(&mut self) -> Option<&mut f32> {
        Some(&mut self.step)
    }
}
