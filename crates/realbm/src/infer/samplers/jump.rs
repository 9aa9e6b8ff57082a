//! The jump move: Metropolis on a map from one [mode](Modes) to another.
//!
//! Chains that cannot cross between modes say nothing of their weights, so training would leave those free. A point keeps
//! its place within a mode, `z′ = c′ + L′L⁻¹(z − c)`, and is refused unless it lands in that mode's region, from where
//! the same move leads back.

use std::sync::Arc;

use super::{ChainState, Transition};
use crate::energy::{Batch, Modes, Network};
use crate::kernels::product::{Write, multiply};
use crate::kernels::{LANES, Lanes, Matrix, Random};

/// Below this λ the modes have merged.
pub const LEAST_LAMBDA: f32 = 0.1;
/// The share of sweeps with a jump, between groups and where there are only stray rows to visit.
const CHANCES: [f32; 2] = [0.25, 0.06];

/// Scratch space for proposals.
pub struct Proposer {
    pub modes: Arc<Modes>,
    scores: Matrix,
    before: Matrix,
    after: Matrix,
    white: Matrix,
}

/// A level for chances `to`, given one that had chances `from`. It stays as often as it can, in both directions alike.
fn coupled(level: usize, from: &[f64], to: &[f64], [stay, at]: [f32; 2]) -> usize {
    if f64::from(stay) * from[level] < to[level] {
        return level;
    }
    let gains = || from.iter().zip(to).map(|(from, to)| (to - from).max(0.0));
    let mut left = f64::from(at) * gains().sum::<f64>();
    let is_reached = |gain: f64| {
        left -= gain;
        left < 0.0
    };
    gains().position(is_reached).unwrap_or(level)
}

impl Proposer {
    pub fn new(modes: Arc<Modes>) -> Self {
        let [before, after, white] = [(); 3].map(|()| Matrix::tile(modes.dim()));
        Self { scores: Matrix::tile(modes.each.len()), before, after, white, modes }
    }

    /// The mode whose region each point is in.
    pub fn regions(&mut self, points: &[Lanes]) -> [usize; LANES] {
        multiply(self.scores.lanes_mut(), self.modes.borders.view(), points, Write::Replace);
        let mut best = [(0, f32::MIN); LANES];
        for (mode, (scores, offset)) in self.scores.lanes().iter().zip(&self.modes.offsets).enumerate() {
            let better = best.iter_mut().zip(scores.0).filter(|(best, score)| score + offset > best.1);
            better.for_each(|(best, score)| *best = (mode, score + offset));
        }
        best.map(|best| best.0)
    }

    /// Move each point to another mode. Gives what that adds to the log of its ratio of acceptance.
    pub fn propose(
        &mut self,
        points: &mut [Lanes],
        codes: &mut [Lanes],
        random: &mut Random,
    ) -> [f64; LANES] {
        let (from, count, picks) = (self.regions(points), self.modes.each.len(), random.uniform_lanes().0);
        let to: [usize; LANES] = std::array::from_fn(|lane| {
            (from[lane] + 1 + ((picks[lane] * (count - 1) as f32) as usize).min(count - 2)) % count
        });
        let Self { modes, before, after, white, .. } = self;
        let shift = |out: &mut [Lanes], source: &[Lanes], owners: &[usize; LANES], sign: f32| {
            for (at, (out, source)) in out.iter_mut().zip(source).enumerate() {
                *out =
                    Lanes::from_fn(|lane| source.0[lane] + sign * modes.each[owners[lane]].centre[at] as f32);
            }
        };
        let mut map = |out: &mut Matrix, source: &Matrix, owners: &[usize; LANES], way: usize| {
            for mode in (0..count).filter(|mode| owners.contains(mode)) {
                multiply(after.lanes_mut(), modes.maps[mode][way].view(), source.lanes(), Write::Replace);
                out.take_lanes(after.lanes(), &Lanes::from_fn(|lane| f32::from(owners[lane] == mode)));
            }
        };
        shift(before.lanes_mut(), points, &from, -1.0);
        map(white, before, &from, 0);
        map(before, white, &to, 1);
        shift(points, before.lanes(), &to, 1.0);

        let mut gains = std::array::from_fn(|lane| modes.log_peaks[from[lane]] - modes.log_peaks[to[lane]]);
        for (unit, code) in codes.iter_mut().enumerate() {
            let (stays, places) = (random.uniform_lanes().0, random.uniform_lanes().0);
            for (lane, code) in code.0.iter_mut().enumerate() {
                let ([from, to], old) =
                    ([from, to].map(|own| &modes.each[own[lane]].levels[unit]), *code as usize);
                let new = coupled(old, from, to, [stays[lane], places[lane]]);
                (*code, gains[lane]) = (new as f32, gains[lane] + (from[old] / to[new]).ln());
            }
        }
        let landed = self.regions(points);
        (0..LANES).filter(|&lane| landed[lane] != to[lane]).for_each(|lane| gains[lane] = f64::NEG_INFINITY);
        gains
    }
}

/// 1 in the lanes that move from the energies `before` to those `after`.
pub fn accept([before, after, gains]: [[f64; LANES]; 3], random: &mut Random) -> Lanes {
    random.accept(&Lanes::from_fn(|lane| (before[lane] - after[lane] + gains[lane]) as f32))
}

pub struct Jump {
    proposer: Proposer,
    proposed: Batch,
    chance: f32,
}

impl Jump {
    /// `None` unless the network has modes.
    pub fn new(network: &Network) -> Option<Self> {
        let modes = network.modes.clone()?;
        let chance = CHANCES[usize::from(modes.groups().count() < 2)];
        Some(Self::between(modes, network, chance))
    }

    pub fn between(modes: Arc<Modes>, network: &Network, chance: f32) -> Self {
        Self { proposer: Proposer::new(modes), proposed: network.batch(), chance }
    }
}

impl Transition for Jump {
    fn apply(
        &mut self,
        network: &Network,
        lambda: f32,
        ChainState { batch, random }: &mut ChainState,
    ) -> Lanes {
        if lambda < LEAST_LAMBDA || random.uniform_lanes().0[0] > self.chance {
            return Lanes::ZERO;
        }
        let proposed = &mut self.proposed;
        proposed.z.copy_from(&batch.z);
        proposed.codes.copy_from(&batch.codes);
        let gains = self.proposer.propose(proposed.z.lanes_mut(), proposed.codes.lanes_mut(), random);
        network.respond(proposed);
        let [before, after] = [&mut *batch, &mut *proposed].map(|batch| network.free_energy(batch, lambda).0);
        let accepted = accept([before, after, gains], random);
        batch.swap_lanes(proposed, &accepted);
        accepted
    }
}
