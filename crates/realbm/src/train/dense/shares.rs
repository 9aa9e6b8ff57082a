//! The last step for a table of far groups: a slight tilt of the energy that gives each its share of the rows.
//!
//! Training's last steps, or an early stop, can leave a share wrong by a nat at almost no cost in likelihood.

use super::learner::Snapshot;
use crate::base::{Context, Result};
use crate::energy::{Mode, Network};
use crate::infer::samplers::jump::{Jump, Proposer};
use crate::infer::samplers::{Ladder, Moves, Transition};
use crate::kernels::linalg::{Mat64, invert_definite, product};
use crate::kernels::parallel;

const TILES: usize = 4;
/// More after each sweep, since they cost less than it.
const JUMPS: usize = 4;
/// The sweeps of each round, for each update of training. Short rounds find a group that has almost no mass.
const ROUNDS: [f64; 8] = [0.02, 0.02, 0.02, 0.02, 0.02, 0.05, 0.1, 0.3];
/// The fewest and most updates that count toward that.
const UPDATES: [usize; 2] = [1000, 8000];
const MOST_CHANGE: f64 = 3.0;

/// Add about `changes` to the groups' log masses, through the visible units, with the least change within the groups.
fn tilt(network: &mut Network, groups: &[Mode], changes: &[f64]) {
    let (dim, count) = (network.dim(), groups.len());
    let variances = Vec::from_iter(groups.iter().map(Mode::variances));
    // A group's mean and variance of z, for the first `dim` features, and then of −z²/2.
    let moments = |group: usize, feature: usize| {
        let (centre, variance) = (groups[group].centre[feature % dim], variances[group][feature % dim]);
        match feature < dim {
            true => [centre, variance],
            false => [-0.5 * (centre * centre + variance), variance * (centre * centre + 0.5 * variance)],
        }
    };
    // A lower precision could leave an ssRBM improper.
    let features = if network.spike_slab.is_some() { dim } else { 2 * dim };
    let means = Mat64::from_fn(count, features, |group, feature| moments(group, feature)[0]);
    let within = |feature| (0..count).map(|group| moments(group, feature)[1]).sum::<f64>() / count as f64;
    let scaled = Mat64::from_fn(features, count, |feature, group| means[(group, feature)] / within(feature));
    // A change that all groups share is free, and one that would bend them is made only in part.
    let system = product(means.as_ref(), scaled.as_ref())
        + Mat64::full(count, count, 1e6)
        + Mat64::identity(count, count);
    let Some((inverse, _)) = invert_definite(system.as_ref()) else { return };
    let steps = product(
        product(scaled.as_ref(), inverse.as_ref()).as_ref(),
        faer::ColRef::from_slice(changes).as_mat(),
    );
    let (linear, quadratic) = steps.col_as_slice(0).split_at(dim);
    network.visible.bias.iter_mut().zip(linear).for_each(|(bias, &step)| *bias += step as f32);
    for (precision, &step) in network.visible.precision.iter_mut().zip(quadratic) {
        *precision += (step as f32).max(-0.2 * *precision);
    }
}

pub fn settle(kept: &mut Snapshot, moves: Moves, updates: usize, seed: u64, context: &Context) -> Result<()> {
    let Snapshot { network, samples, .. } = kept;
    let Some(modes) = network.modes.clone() else { return Ok(()) };
    let mut ladders = Vec::from_iter((0..TILES).map(|tile| Ladder::new(network, moves, seed, tile as u64)));
    ladders
        .iter_mut()
        .zip(samples.iter().cycle())
        .for_each(|(ladder, tile)| ladder.top_mut().place(network, tile));
    for share in ROUNDS {
        let sweeps = (share * updates.clamp(UPDATES[0], UPDATES[1]) as f64).ceil() as usize;
        let visits = |ladder: &mut Ladder| {
            let (mut proposer, mut visits) = (Proposer::new(modes.clone()), vec![0.0; modes.each.len()]);
            let mut jump = Jump::between(modes.clone(), network, 1.0);
            ladder.follow(network);
            for sweep in 0..sweeps {
                context.check()?;
                let is_burn_in = sweep < sweeps / 4;
                ladder.sweep(network, is_burn_in);
                for _ in 0..JUMPS {
                    jump.apply(network, 1.0, &mut ladder.top_mut().state);
                    let regions = proposer.regions(ladder.top().state.batch.z.lanes());
                    regions.into_iter().for_each(|region| visits[region] += f64::from(!is_burn_in));
                }
            }
            Ok(visits)
        };
        let visits = parallel::try_map(&mut ladders, visits)?;
        let total: f64 = visits.iter().flatten().sum();
        let change = |(region, group): (usize, &Mode)| {
            let found = visits.iter().map(|own| own[region]).sum::<f64>() / total;
            (group.share / found).ln().min(MOST_CHANGE)
        };
        tilt(network, &modes.each, &Vec::from_iter(modes.each.iter().enumerate().map(change)));
    }
    samples.iter_mut().zip(&ladders).for_each(|(tile, ladder)| *tile = ladder.top().sample());
    Ok(())
}
