//! Which moves make up a sweep, and chains that make them.

use super::contrast::Contrast;
use super::gibbs::Gibbs;
use super::hmc::Hmc;
use super::perturb::PerturbSolve;
use super::{Chains, Transition, share};
use crate::base::Sampler;
use crate::base::state::{CheckpointState, Codec};
use crate::energy::Network;
use crate::kernels::{Matrix, Random};

/// Up to this D, modes are far apart in too few directions for Gibbs to cross, and tempering is cheap.
const TEMPERING_UP_TO: usize = 12;
/// Above this D, perturb and solve gives more effective samples a second than Cholesky; see `realbm cost`.
const CHOLESKY_UP_TO: usize = 160;
/// Conjugate-gradient iterations in a typical solve, for estimates of cost.
const TYPICAL_ITERATIONS: usize = 25;

/// The moves of one sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moves {
    /// Never `Auto`.
    pub sampler: Sampler,
    pub leapfrogs: usize,
    /// Contrast proposals after the main move.
    pub contrasts: usize,
}

impl Moves {
    /// Settle `Auto` by fixed rules, never by timing, so that a seed always gives the same result.
    pub fn new(network: &Network, sampler: Sampler, leapfrogs: usize, contrasts: usize) -> Self {
        let sampler = match sampler {
            Sampler::Auto if network.dim() <= TEMPERING_UP_TO => Sampler::Tempering,
            Sampler::Auto => Self::gibbs_for(network),
            // A diagonal system needs no iteration.
            Sampler::Cg if network.filters().is_none() => Sampler::Gibbs,
            chosen => chosen,
        };
        Self { sampler, leapfrogs, contrasts }
    }

    /// The moves for a finished model.
    pub fn automatic(network: &Network) -> Self {
        // Contrast proposals may take about a third of a sweep.
        let plain = Self::new(network, Sampler::Auto, 20, 0);
        let passes = plain.untempered(network).cost(network) as usize / network.pass_cost();
        Self { contrasts: (passes / 2).clamp(2, 8), ..plain }
    }

    fn gibbs_for(network: &Network) -> Sampler {
        if network.filters().is_some() && network.dim() > CHOLESKY_UP_TO {
            Sampler::Cg
        } else {
            Sampler::Gibbs
        }
    }

    /// The moves of one rung.
    pub fn untempered(self, network: &Network) -> Self {
        Self {
            sampler: if self.sampler == Sampler::Tempering { Self::gibbs_for(network) } else { self.sampler },
            ..self
        }
    }

    pub fn rungs(self, network: &Network) -> usize {
        if self.sampler == Sampler::Tempering {
            (4.0 + 1.5 * (network.dim() as f64).sqrt()) as usize
        } else {
            1
        }
    }

    /// About how many multiply-adds a sweep of one chain takes, over all its rungs.
    pub fn cost(self, network: &Network) -> f64 {
        let (dim, filters) = (network.dim(), network.filters().map_or(0, Matrix::rows));
        let (response, pass) = (network.response_cost(), network.pass_cost());
        let main = match self.untempered(network).sampler {
            Sampler::Hmc => self.leapfrogs * (2 * response + pass),
            Sampler::Cg => 2 * (response + pass + TYPICAL_ITERATIONS * filters * dim),
            _ if filters > 0 => 2 * (response + pass) + (filters + 8) * dim * (dim + 4) / 2 + dim.pow(3) / 4,
            _ => 2 * (response + pass),
        };
        ((main + (self.contrasts + 1) * pass) * self.rungs(network)) as f64
    }
}

/// 32 chains and their moves.
pub struct Walker {
    pub chains: Chains,
    main: Box<dyn Transition>,
    contrast: Option<Contrast>,
    reads_free_energy: bool,
}

impl CheckpointState for Walker {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.chains.transfer(codec);
        let contrast = self.contrast.as_mut().and_then(Contrast::tuned);
        self.main.tuned().into_iter().chain(contrast).for_each(|step| step.transfer(codec));
    }
}

impl Walker {
    pub fn new(network: &Network, moves: Moves, random: Random) -> Self {
        let main: Box<dyn Transition> = match moves.untempered(network).sampler {
            Sampler::Hmc => Box::new(Hmc::new(network, moves.leapfrogs)),
            Sampler::Cg => Box::new(PerturbSolve::new(network)),
            _ => Box::new(Gibbs::new(network)),
        };
        let contrast = (moves.contrasts > 0).then(|| Contrast::new(moves.contrasts));
        Self {
            chains: Chains::new(network, random),
            main,
            contrast,
            reads_free_energy: moves.sampler == Sampler::Hmc,
        }
    }

    /// Move the chains to the lanes of `z`.
    pub fn place(&mut self, network: &Network, z: &Matrix) {
        self.chains.batch.z.copy_from(z);
        network.respond(&mut self.chains.batch);
    }

    /// Call when the network's parameters have moved.
    ///
    /// Gibbs needs nothing: hidden units drawn from the old responses are a fair state of the old chain, and z
    /// is then drawn under the new parameters. That saves one product an update.
    pub fn follow(&mut self, network: &Network) {
        if self.reads_free_energy {
            network.respond(&mut self.chains.batch);
        }
    }

    pub fn sweep(&mut self, network: &Network, lambda: f32, tuning: bool) {
        let contrast = self.contrast.as_mut().map(|contrast| contrast as &mut dyn Transition);
        for transition in [Some(&mut *self.main), contrast].into_iter().flatten() {
            let accepted = transition.apply(network, lambda, &mut self.chains);
            if tuning {
                transition.tune(share(&accepted));
            }
        }
    }
}
