//! Near-independent samples, with burn-in and thinning decided from measured mixing.

use serde::Serialize;

use super::diagnostics::{Diagnosis, Recording, diagnose};
use super::spacing::dense_at_ends;
use super::{Ladder, Moves};
use crate::base::{Context, Result};
use crate::energy::Network;
use crate::infer::TileEnergy;
use crate::kernels::parallel;
use crate::kernels::{LANES, Matrix};

/// How well the chains behind a set of samples mixed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mixing {
    /// The worst split R-hat at the end of burn-in. Near 1, the chains agree.
    pub r_hat: f64,
    /// How many independent samples the set is worth, for the slowest quantity watched.
    pub effective_sample_size: f64,
    /// Sweeps before the first sample.
    pub burn_in: usize,
    /// Sweeps between two samples of a chain.
    pub thinning: usize,
}

const SETTLED_R_HAT: f64 = 1.05;
const WARNING_R_HAT: f64 = 1.1;
/// Points recorded in each round of burn-in; each round spaces them twice as far as the last.
const POINTS: usize = 64;
/// Multiply-adds that burn-in, and then thinning, may take: some ten seconds and a minute.
const BURN_IN_BUDGET: f64 = 8e11;
const THINNING_BUDGET: f64 = 5e12;
const LONGEST_STRIDE: usize = 256;

/// Tiles of chains that have been burnt in.
pub struct Settled {
    pub ladders: Vec<Ladder>,
    pub diagnosis: Diagnosis,
    /// Sweeps for each independent point.
    pub autocorrelation_sweeps: f64,
    pub sweeps: usize,
}

/// Run `tiles` tiles of chains until they agree, or `budget` multiply-adds are spent.
///
/// Every other tile begins at `starts`, if there are any, and the rest are annealed from noise, so that a
/// mode which only one of the two reaches shows in R-hat.
pub fn settle(
    network: &Network,
    moves: Moves,
    starts: &[Matrix],
    tiles: usize,
    budget: f64,
    seed: u64,
    context: &Context,
) -> Result<Settled> {
    let start = |tile: usize| {
        let mut ladder = Ladder::new(network, moves, seed, tile as u64);
        if tile.is_multiple_of(2) && !starts.is_empty() {
            ladder.top_mut().place(network, &starts[tile / 2 % starts.len()]);
        } else {
            for lambda in dense_at_ends(POINTS) {
                context.check()?;
                network.sweep(ladder.top_mut(), lambda, true);
            }
        }
        Ok(ladder)
    };
    let mut ladders = parallel::try_map(0..tiles, start)?;
    let affordable = budget / (moves.cost(network) * (tiles * LANES) as f64);
    let (mut stride, mut sweeps) = (1, 0);
    loop {
        let round = |ladder: &mut Ladder| {
            let mut recording = Recording::default();
            for sweep in 0..(POINTS + POINTS / 2) * stride {
                context.check()?;
                let tuning = sweep < POINTS / 2 * stride;
                ladder.sweep(network, tuning);
                if !tuning && sweep.is_multiple_of(stride) {
                    recording.record(network, ladder.top_mut());
                }
            }
            Ok(recording)
        };
        let diagnosis = diagnose(&parallel::try_map(&mut ladders, round)?);
        sweeps += (POINTS + POINTS / 2) * stride;
        if diagnosis.r_hat < SETTLED_R_HAT || (2 * sweeps) as f64 > affordable || stride >= LONGEST_STRIDE {
            let autocorrelation_sweeps = diagnosis.autocorrelation_time * stride as f64;
            return Ok(Settled { ladders, diagnosis, autocorrelation_sweeps, sweeps });
        }
        context.progress("burning in", (2 * sweeps) as f64 / affordable);
        stride *= 2;
    }
}

/// Hand `keep` tiles of samples until it says that it has `count`. The two patiences multiply the budgets.
pub fn draw(
    network: &Network,
    starts: &[Matrix],
    count: usize,
    seed: u64,
    [burn_in_patience, patience]: [f64; 2],
    context: &Context,
    mut keep: impl FnMut(&Matrix) -> usize,
) -> Result<Mixing> {
    let (moves, tiles) = (Moves::automatic(network), 2 * (count / 8192).clamp(1, 16));
    let Settled { mut ladders, diagnosis, autocorrelation_sweeps, sweeps } = settle(
        network,
        moves,
        starts,
        tiles,
        burn_in_patience * BURN_IN_BUDGET * (tiles / 2) as f64,
        seed,
        context,
    )?;
    let affordable =
        (patience * THINNING_BUDGET / (moves.cost(network) * count.clamp(1, 20_000) as f64)).max(1.0);
    let thinning = (1.5 * autocorrelation_sweeps).min(affordable).ceil() as usize;
    let mut kept = 0;
    while kept < count {
        parallel::try_map(&mut ladders, |ladder| {
            (0..thinning).try_for_each(|_| context.check().map(|()| ladder.sweep(network, false)))
        })?;
        ladders.iter().for_each(|ladder| kept = keep(&ladder.top().sample()));
        context.progress("sampling", kept as f64 / count as f64);
    }

    // Correlations taken to fall off geometrically.
    let kept_correlation =
        ((autocorrelation_sweeps - 1.0) / (autocorrelation_sweeps + 1.0)).powf(thinning as f64);
    let worth = count as f64 * (1.0 - kept_correlation) / (1.0 + kept_correlation);
    let (r_hat, chains) = (diagnosis.r_hat, count.min(tiles * LANES) as f64);
    let effective_sample_size = if r_hat > WARNING_R_HAT { chains } else { worth.max(chains) };
    if r_hat > WARNING_R_HAT {
        context.warn(format!(
            "the chains disagree after {sweeps} sweeps (R-hat {r_hat:.2}), so the samples may not be in the model's proportions"
        ));
    } else if effective_sample_size < 0.5 * patience * count as f64 {
        context.warn(format!(
            "the chains mix slowly: these {count} samples are worth about {worth:.0} independent ones"
        ));
    }
    Ok(Mixing { r_hat, effective_sample_size, burn_in: sweeps, thinning })
}
