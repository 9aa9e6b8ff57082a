//! Chains with their transition kernel, which make a dense network an [`Energy`].

use super::contrast::Contrast;
use super::gibbs::Gibbs;
use super::hmc::Hmc;
use super::jump::Jump;
use super::perturb::PerturbSolve;
use super::{ChainState, Moves, Transition, share};
use crate::base::Sampler;
use crate::base::state::{CheckpointState, Codec};
use crate::energy::Network;
use crate::infer::{AnnealingStep, Energy, TileEnergy};
use crate::kernels::{LANES, Lanes, Matrix, Random, Sums};

/// 32 chains and their moves.
pub struct Chains {
    pub state: ChainState,
    main: Box<dyn Transition>,
    contrast: Option<Contrast>,
    jump: Option<Jump>,
    reads_free_energy: bool,
}

impl CheckpointState for Chains {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.state.transfer(codec);
        let contrast = self.contrast.as_mut().and_then(Contrast::tuned);
        self.main.tuned().into_iter().chain(contrast).for_each(|step| step.transfer(codec));
    }
}

impl Chains {
    pub fn new(network: &Network, moves: Moves, random: Random) -> Self {
        let main: Box<dyn Transition> = match moves.untempered(network).sampler {
            Sampler::Hmc => Box::new(Hmc::new(network, moves.leapfrogs)),
            Sampler::Cg => Box::new(PerturbSolve::new(network)),
            _ => Box::new(Gibbs::new(network)),
        };
        let contrast = (moves.contrasts > 0).then(|| Contrast::new(moves.contrasts));
        Self {
            state: ChainState::new(network, random),
            main,
            contrast,
            jump: Jump::new(network),
            reads_free_energy: moves.sampler == Sampler::Hmc,
        }
    }

    /// Where the chains stand.
    pub fn sample(&self) -> Matrix {
        self.state.batch.sample()
    }

    /// Move the chains to the lanes of `sample`.
    pub fn place(&mut self, network: &Network, sample: &Matrix) {
        network.place(&mut self.state.batch, sample);
    }

    /// Move each chain to its lane of `sample` with this `chance`.
    pub fn restart(&mut self, network: &Network, sample: &Matrix, chance: f32) {
        let chosen = Lanes(self.state.random.uniform_lanes().0.map(|uniform| f32::from(uniform < chance)));
        network.place_lanes(&mut self.state.batch, sample, &chosen);
    }

    /// Call when the network's parameters have moved.
    ///
    /// Gibbs needs nothing: hidden units drawn from the old responses are a fair state of the old chain, and z
    /// is then drawn under the new parameters. That saves one product per update.
    pub fn follow(&mut self, network: &Network) {
        if self.reads_free_energy {
            network.respond(&mut self.state.batch);
        }
    }
}

impl Energy for Network {
    type Sample = Matrix;
    type Chains = Chains;

    const CHAINS: usize = LANES;

    fn chains(&self, start: Option<&Matrix>, seed: u64, stream: u64) -> Chains {
        let mut chains =
            Chains::new(self, Moves::automatic(self).untempered(self), Random::new(seed, stream));
        start.inspect(|start| chains.place(self, start));
        chains
    }

    fn anneal(&self, chains: &mut Chains, step: AnnealingStep, gains: &mut [f64]) {
        let [before, after] = [step.from, step.to].map(|lambda| self.free_energies(chains, lambda).0);
        (0..LANES).for_each(|lane| gains[lane] = before[lane] - after[lane]);
        self.sweep(chains, step.to, false);
    }

    fn base_log_z(&self) -> f64 {
        self.log_z_at_zero()
    }
}

impl TileEnergy for Network {
    fn free_energies(&self, chains: &mut Chains, lambda: f32) -> Sums {
        self.free_energy(&mut chains.state.batch, lambda)
    }

    fn sweep(&self, chains: &mut Chains, lambda: f32, tuning: bool) {
        let contrast = chains.contrast.as_mut().map(|contrast| contrast as &mut dyn Transition);
        let jump = chains.jump.as_mut().map(|jump| jump as &mut dyn Transition);
        for transition in [Some(&mut *chains.main), contrast, jump].into_iter().flatten() {
            let accepted = transition.apply(self, lambda, &mut chains.state);
            if tuning {
                transition.tune(share(&accepted));
            }
        }
    }

    fn exchange(first: &mut Chains, second: &mut Chains, log_ratio: &Lanes) -> Lanes {
        let accepted = first.state.random.accept(log_ratio);
        first.state.batch.swap_lanes(&mut second.state.batch, &accepted);
        accepted
    }

    fn summaries(chains: &Chains) -> impl Iterator<Item = Lanes> {
        chains.state.batch.summaries()
    }
}
