//! Training rows with gaps, completed by draws from the model as it learns.
//!
//! The gradient of a row's marginal likelihood is the whole row's gradient averaged over the posterior of its
//! gaps. So each row has a chain on its gaps, which follows the model as the negative chains do.

use crate::base::Result;
use crate::base::state::{CheckpointState, Codec};
use crate::data::Rows;
use crate::data::preprocess::{Preprocessor, Tiles};
use crate::energy::Network;
use crate::fitted::dense::partial::{Space, has_missing};
use crate::infer::samplers::Chains;
use crate::infer::samplers::observed::{Evidence, ObservedGibbs};
use crate::kernels::parallel::for_parts;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Lanes, Matrix, Random};

/// Sweeps that turn a draw from the whitening's Gaussian into one from the model.
const FIRST_SWEEPS: usize = 6;
/// Uses of a row between two sweeps of its chain.
const USES_PER_SWEEP: usize = 2;
/// The share of draws that come from that Gaussian. Where a column is always missing the likelihood says nothing
/// about it, and without these the model and its own draws would drift off together.
const ANCHORED: f32 = 0.05;
/// A draw this far out, in standard deviations, comes from a model that has diverged, and is not kept.
const RUNAWAY: f32 = 1e3;

/// z for the tile `standard`, which is u with NaN in the gaps. Gives u with the gaps drawn.
///
/// With `last`, the gaps' chains go on from there for a sweep. Otherwise they start afresh.
pub fn complete(
    (preprocessor, network): Space<'_>,
    standard: &Matrix,
    last: Option<&Matrix>,
    seed: u64,
    z: &mut Matrix,
) -> Matrix {
    let fill = |gap: &dyn Fn(usize, usize) -> f32, known: fn(f32) -> f32| {
        Matrix::from_fn(standard.rows(), LANES, |entry, lane| match standard.lanes()[entry].0[lane] {
            value if value.is_nan() => gap(entry, lane),
            value => known(value),
        })
    };
    let sweep = |network: &Network, evidence: &Evidence, sweeps: usize, z: &mut Matrix| {
        let mut chains =
            Chains { batch: network.batch(), random: Random::new(seed, network.hidden_units() as u64) };
        let mut gibbs = ObservedGibbs::new(network, &preprocessor.basis);
        gibbs.rows.copy_from(&evidence.values);
        gibbs.place(network, &mut chains);
        (0..sweeps).for_each(|_| gibbs.apply(network, 1.0, evidence, &mut chains));
        z.copy_from(&chains.batch.z);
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

/// Up to 32 rows of the cache.
struct Tile {
    /// Each one's place in the cache, and its number among the rows.
    members: Vec<(usize, usize)>,
    /// u as last drawn.
    last: Option<Matrix>,
}

/// Persistent chains for the gaps in a cache of mapped rows.
pub struct GapChains {
    tiles: Vec<Tile>,
    /// The share of the cache that they keep up.
    share: f64,
    next: usize,
    seed: u64,
}

impl CheckpointState for GapChains {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        for tile in &mut self.tiles {
            tile.last.transfer(codec);
        }
        self.next.transfer(codec);
        self.seed.transfer(codec);
        codec.require(self.next < self.tiles.len());
    }
}

impl GapChains {
    /// For a cache of the rows `kept`; `None` if none has a gap. Where training adds noise, the whole rows are
    /// mapped afresh in turn too, so that one copy of each is enough.
    pub fn new(preprocessor: &Preprocessor, rows: &dyn Rows, kept: &[usize], seed: u64) -> Option<Self> {
        let mut values = vec![0.0; rows.width()];
        let is_incomplete = |&(_, row): &(usize, usize)| {
            rows.read(row, &mut values);
            has_missing(&values)
        };
        let (mut members, whole): (Vec<_>, Vec<_>) =
            kept.iter().copied().enumerate().partition(is_incomplete);
        if members.is_empty() {
            return None;
        }
        if preprocessor.standardizer.is_noisy() {
            members.extend(whole);
        }
        let tiles =
            members.chunks(LANES).map(|members| Tile { members: members.to_vec(), last: None }).collect();
        Some(Self { tiles, share: members.len() as f64 / kept.len() as f64, next: 0, seed })
    }

    /// Sweep as many chains as an update of `batch` rows earns; the first time, all of them.
    pub fn advance(
        &mut self,
        space: Space<'_>,
        rows: &dyn Rows,
        batch: usize,
        cache: &mut Matrix,
    ) -> Result<()> {
        // An untrained network knows less than the Gaussian does.
        let first = self.tiles[0].last.is_none().then(|| Network::standard(space.1.dim()));
        let space @ (preprocessor, network) = (space.0, first.as_ref().unwrap_or(space.1));
        let earned = (self.share * batch as f64 / (LANES * USES_PER_SWEEP) as f64).ceil() as usize;
        let count = if first.is_none() { earned } else { self.tiles.len() };
        let turn = self.next..self.tiles.len().min(self.next + count);
        (self.next, self.seed) = (turn.end % self.tiles.len(), derive_seed(self.seed, 0));
        let work = |index: usize, tile: &mut Tile| {
            let (seed, mut scratch) = (derive_seed(self.seed, index as u64 + 1), Tiles::new(preprocessor));
            let (mut z, mut by_lane) = (Matrix::tile(network.dim()), Matrix::zeros(LANES, network.dim()));
            for (lane, &(_, row)) in tile.members.iter().enumerate() {
                scratch.read(preprocessor, rows, row)?;
                scratch.add_noise(preprocessor, seed.wrapping_add(lane as u64 + 1));
                scratch.keep(lane);
            }
            scratch.map(preprocessor, &mut z);
            tile.last = Some(match has_incomplete_lane(&z) {
                true => complete(space, &scratch.standard, tile.last.as_ref(), seed, &mut z),
                false => scratch.standard,
            });
            by_lane.transpose_from(&z);
            Ok(by_lane)
        };
        let mut jobs: Vec<(&mut Tile, Result<Matrix>)> =
            self.tiles[turn].iter_mut().map(|tile| (tile, Ok(Matrix::default()))).collect();
        for_parts([(&mut jobs[..], 1)], |index, [job]| job[0].1 = work(index, job[0].0));
        for (tile, by_lane) in jobs {
            let by_lane = by_lane?;
            for (lane, &(place, _)) in tile.members.iter().enumerate() {
                cache.row_lanes_mut(place).copy_from_slice(by_lane.row_lanes(lane));
            }
        }
        Ok(())
    }
}

/// Whether a tile that was just mapped has a row with a gap, which makes all of that row's z NaN.
pub fn has_incomplete_lane(z: &Matrix) -> bool {
    z[0].iter().fold(false, |found, value| found | value.is_nan())
}
