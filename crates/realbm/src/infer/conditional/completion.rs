//! Rows with missing cells, completed by draws from a model as it learns.
//!
//! The gradient of a row's marginal likelihood is the whole row's gradient averaged over the posterior of its
//! missing cells. So each row has a chain on those, which follows the model as the negative chains do.

use super::{Evidence, Joint, ObservedGibbs, baseline};
use crate::data::preprocess::Tiles;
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
    /// A `sample` for the rows that `tiles` has mapped, with their missing cells and fillers drawn. Gives u, and under it
    /// the levels.
    ///
    /// With `last`, the chains go on from there for a sweep. Otherwise they start afresh. A filler always comes from
    /// the whitening's Gaussian, so that it tells the model nothing.
    pub fn complete(self, tiles: &Tiles, last: Option<&Matrix>, seed: u64, sample: &mut Matrix) -> Matrix {
        let (Self { preprocessor, network }, standard) = (self, &tiles.standard);
        let fill = |missing: &dyn Fn(usize, usize) -> f32, known: fn(f32) -> f32| {
            Matrix::from_fn(standard.rows(), LANES, |entry, lane| match standard.lanes()[entry].0[lane] {
                value if value.is_nan() => missing(entry, lane),
                value => known(value),
            })
        };
        let sweep = |network: &Network, evidence: &Evidence, codes: &[Lanes], sweeps: usize| {
            let mut state = ChainState {
                batch: network.batch(),
                random: Random::new(seed, network.hidden_units() as u64),
            };
            state.batch.levels.iter_mut().for_each(|levels| levels.allowed.copy_from(&tiles.allowed));
            state.batch.codes.lanes_mut().iter_mut().zip(codes).for_each(|(own, code)| *own = *code);
            let mut gibbs = ObservedGibbs::new(network, &preprocessor.basis);
            gibbs.rows.copy_from(&evidence.values);
            gibbs.place(network, &mut state);
            (0..sweeps).for_each(|_| gibbs.apply(network, 1.0, evidence, &mut state));
            (gibbs.rows, state.batch)
        };
        let mut evidence = Evidence {
            values: fill(&|entry, lane| last.map_or(0.0, |last| last[entry][lane]), |value| value),
            precision: fill(&|_, _| 0.0, |_| f32::INFINITY),
        };
        let (linear, plain) = sweep(&baseline(preprocessor), &evidence, &[], 1);
        // A network with no hidden units is that Gaussian itself.
        if !tiles.has_unknown.contains(&true) || network.hidden_units() == 0 {
            *sample = plain.sample();
            return linear.stacked_on(&plain.codes);
        }
        let is_filler = |entry: usize, lane: usize| tiles.fillers[entry][lane] == 1.0;
        let start = |entry: usize, lane: usize| {
            last.filter(|_| !is_filler(entry, lane)).unwrap_or(&linear)[entry][lane]
        };
        evidence.values = fill(&start, |value| value);
        evidence.precision =
            fill(&|entry, lane| if is_filler(entry, lane) { f32::INFINITY } else { 0.0 }, |_| f32::INFINITY);
        let (mut drawn, mut batch) = match last {
            Some(last) => sweep(network, &evidence, &last.lanes()[standard.rows()..], 1),
            None => sweep(network, &evidence, plain.codes.lanes(), FIRST_SWEEPS),
        };
        let chance = Random::new(derive_seed(seed, 0), 0).uniform_lanes();
        let is_sound =
            |lane: usize| drawn.column(lane).zip(linear.column(lane)).all(|(a, b)| (a - b).abs() < RUNAWAY);
        let anchored = Lanes::from_fn(|lane| f32::from(chance.0[lane] < ANCHORED || !is_sound(lane)));
        drawn.take_lanes(linear.lanes(), &anchored);
        batch.z.take_lanes(plain.z.lanes(), &anchored);
        *sample = batch.sample();
        drawn.stacked_on(&batch.codes)
    }
}

/// Whether a tile that was just mapped has a row with a missing cell or a filler.
pub fn has_incomplete_lane(z: &Matrix) -> bool {
    z[0].iter().fold(false, |found, value| found | value.is_nan())
}
