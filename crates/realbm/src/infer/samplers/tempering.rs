//! Parallel tempering: copies of each chain at inverse temperatures from 0 to 1 trade places, and so cross between modes.
//!
//! Even and odd pairs take turns, and tuning spaces the inverse temperatures for equal rejection (Syed et al. 2022).

use super::spacing::equalise;
use super::{Chains, Moves, share};
use crate::base::state::checkpoint_state;
use crate::energy::Network;
use crate::infer::TileEnergy;
use crate::kernels::random::derive_seed;
use crate::kernels::{Lanes, Random, parallel};

const SWEEPS_PER_TUNING: u64 = 32;

/// 32 chains, with as many rungs under them as the moves ask for: none unless they temper.
pub struct Ladder<E: TileEnergy = Network> {
    /// From λ = 0 up to the model.
    rungs: Vec<E::Chains>,
    lambdas: Vec<f32>,
    respaced: Vec<f32>,
    rejections: Vec<f64>,
    sweeps: u64,
}

checkpoint_state!(Ladder: rungs, lambdas, rejections, sweeps);

impl Ladder {
    pub fn new(network: &Network, moves: Moves, seed: u64, stream: u64) -> Self {
        let rung = |rung| Chains::new(network, moves, Random::new(derive_seed(seed, stream), rung as u64));
        Self::from_rungs((0..moves.rungs(network)).map(rung).collect())
    }

    /// See [`Chains::follow`].
    pub fn follow(&mut self, network: &Network) {
        self.rungs.iter_mut().for_each(|chains| chains.follow(network));
    }
}

impl<E: TileEnergy> Ladder<E> {
    pub fn from_rungs(rungs: Vec<E::Chains>) -> Self {
        let count = rungs.len();
        let lambda = |rung: usize| if count == 1 { 1.0 } else { (rung as f32 / (count - 1) as f32).powi(3) };
        let lambdas: Vec<f32> = (0..count).map(lambda).collect();
        Self { rungs, respaced: lambdas.clone(), lambdas, rejections: vec![0.0; count - 1], sweeps: 0 }
    }

    /// The chains at λ = 1.
    pub fn top(&self) -> &E::Chains {
        &self.rungs[self.rungs.len() - 1]
    }

    pub fn top_mut(&mut self) -> &mut E::Chains {
        let top = self.rungs.len() - 1;
        &mut self.rungs[top]
    }

    pub fn sweep(&mut self, energy: &E, tuning: bool) {
        let sweep = |rung: usize, chains: &mut E::Chains| energy.sweep(chains, self.lambdas[rung], tuning);
        if self.lambdas.len() > 1 && parallel::idle_members() > 0 {
            parallel::for_parts([(&mut self.rungs[..], 1)], |rung, [own]| sweep(rung, &mut own[0]));
        } else {
            self.rungs.iter_mut().enumerate().for_each(|(rung, chains)| sweep(rung, chains));
        }
        self.sweeps += 1;
        for lower in (self.sweeps as usize % 2..self.rejections.len()).step_by(2) {
            self.rejections[lower] += f64::from(1.0 - self.trade(energy, lower));
        }
        if tuning && self.sweeps.is_multiple_of(SWEEPS_PER_TUNING) && self.rungs.len() > 2 {
            equalise(&self.lambdas, &self.rejections, &mut self.respaced);
            std::mem::swap(&mut self.lambdas, &mut self.respaced);
            self.rejections.fill(0.1);
        }
    }

    /// Offer trades between a rung and the next. Gives the share accepted.
    fn trade(&mut self, energy: &E, lower: usize) -> f32 {
        let (below, above) = self.rungs.split_at_mut(lower + 1);
        let (below, above) = (&mut below[lower], &mut above[0]);
        let [low, high] = [&mut *below, &mut *above].map(|chains| {
            [self.lambdas[lower], self.lambdas[lower + 1]]
                .map(|lambda| energy.free_energies(chains, lambda).0)
        });
        let gain =
            Lanes::from_fn(|lane| ((low[0][lane] - low[1][lane]) + (high[1][lane] - high[0][lane])) as f32);
        share(&E::exchange(below, above, &gain))
    }
}
