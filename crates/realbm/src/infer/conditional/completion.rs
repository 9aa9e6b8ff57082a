//! Rows with missing cells, completed by draws from a model as it learns.
//!
//! The gradient of a row's marginal likelihood is the whole row's gradient averaged over the posterior of its
//! missing cells. So each row has a chain on those, which follows the model as the negative chains do.

use super::{Evidence, Joint, ObservedGibbs};
use crate::energy::Network;
use crate::infer::samplers::ChainState;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Lanes, Matrix, Random};

/// Sweeps that turn a draw from the whitening's Gaussian into one from the model.
const FIRST_SWEEPS: usize = 6;
/// The share of draws that come from that Gaussian. Where a column is always missing the likelihood says nothing
/// about it, and without these the model and its own draws would drift off together.
const ANCHORED: f32 = 0.05;
/// A draw this far out, in standard deviations, comes from a model that has diverged, and is not kept.
const RUNAWAY: f32 = 1e3;

impl Joint<'_> {
    /// z for the tile `standard`, which is u with NaN in the missing cells. Gives u with those drawn.
    ///
    /// With `last`, the chains go on from there for a sweep. Otherwise they start afresh.
    pub fn complete(self, standard: &Matrix, last: Option<&Matrix>, seed: u64, z: &mut Matrix) -> Matrix {
        let Self { preprocessor, network } = self;
        let fill = |missing: &dyn Fn(usize, usize) -> f32, known: fn(f32) -> f32| {
            Matrix::from_fn(standard.rows(), LANES, |entry, lane| match standard.lanes()[entry].0[lane] {
                value if value.is_nan() => missing(entry, lane),
                value => known(value),
            })
        };
        let sweep = |network: &Network, evidence: &Evidence, sweeps: usize, z: &mut Matrix| {
            let mut state = ChainState {
                batch: network.batch(),
                random: Random::new(seed, network.hidden_units() as u64),
            };
            let mut gibbs = ObservedGibbs::new(network, &preprocessor.basis);
            gibbs.rows.copy_from(&evidence.values);
            gibbs.place(network, &mut state);
            (0..sweeps).for_each(|_| gibbs.apply(network, 1.0, evidence, &mut state));
            z.copy_from(state.batch.sample());
            gibbs.rows
        };
        let mut evidence = Evidence {
            values: fill(&|entry, lane| last.map_or(0.0, |last| last[entry][lane]), |value| value),
            precision: fill(&|_, _| 0.0, |_| f32::INFINITY),
        };
        let mut linear_z = Matrix::tile(network.dim());
        let linear = sweep(&Network::standard(network.dim()), &evidence, 1, &mut linear_z);
        if last.is_none() {
            evidence.values.copy_from(&linear);
        }
        let mut drawn = sweep(network, &evidence, if last.is_some() { 1 } else { FIRST_SWEEPS }, z);
        let chance = Random::new(derive_seed(seed, 0), 0).uniform_lanes();
        let is_sound =
            |lane: usize| drawn.column(lane).zip(linear.column(lane)).all(|(a, b)| (a - b).abs() < RUNAWAY);
        let anchored = Lanes::from_fn(|lane| f32::from(chance.0[lane] < ANCHORED || !is_sound(lane)));
        drawn.take_lanes(&linear, &anchored);
        z.take_lanes(&linear_z, &anchored);
        drawn
    }
}

/// Whether a tile that was just mapped has a row with a missing cell, which makes all of that row's z NaN.
pub fn has_incomplete_lane(z: &Matrix) -> bool {
    z[0].iter().fold(false, |found, value| found | value.is_nan())
}
