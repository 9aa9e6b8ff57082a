//! Which cached rows have missing cells, and whose turn it is to have them drawn again.

use crate::base::Result;
use crate::base::state::{CheckpointState, Codec};
use crate::data::Rows;
use crate::data::preprocess::{Preprocessor, Tiles};
use crate::infer::conditional::{Joint, baseline, has_incomplete_lane};
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix};

/// Uses of a row between two sweeps of its chain.
const USES_PER_SWEEP: usize = 2;

/// Up to 32 rows of the cache.
struct Tile {
    /// Each one's place in the cache, and its number among the rows.
    members: Vec<(usize, usize)>,
    /// u and the levels as last drawn.
    last: Option<Matrix>,
}

/// Persistent chains for the missing cells in a cache of mapped rows.
pub struct Completions {
    tiles: Vec<Tile>,
    /// The share of the cache that they keep up.
    share: f64,
    next: usize,
    seed: u64,
}

impl CheckpointState for Completions {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        for tile in &mut self.tiles {
            tile.last.transfer(codec);
        }
        self.next.transfer(codec);
        self.seed.transfer(codec);
        codec.require(self.next < self.tiles.len());
    }
}

impl Completions {
    /// For a cache of the rows `kept`; `None` if all are whole. Where training adds noise, the whole rows are
    /// mapped afresh in turn too, so that one copy of each is enough.
    pub fn new(preprocessor: &Preprocessor, rows: &dyn Rows, kept: &[usize], seed: u64) -> Option<Self> {
        let mut values = vec![0.0; rows.width()];
        let is_incomplete = |&(_, row): &(usize, usize)| {
            rows.read(row, &mut values);
            preprocessor.coding.lacks_cells(&values)
        };
        let (mut members, whole): (Vec<_>, Vec<_>) =
            kept.iter().copied().enumerate().partition(is_incomplete);
        if members.is_empty() {
            return None;
        }
        if preprocessor.is_noisy() {
            members.extend(whole);
        }
        let tiles =
            members.chunks(LANES).map(|members| Tile { members: members.to_vec(), last: None }).collect();
        Some(Self { tiles, share: members.len() as f64 / kept.len() as f64, next: 0, seed })
    }

    /// Sweep as many chains as an update of `batch` rows earns; the first time, all of them.
    pub fn advance(
        &mut self,
        joint: Joint<'_>,
        rows: &dyn Rows,
        batch: usize,
        cache: &mut Matrix,
    ) -> Result<()> {
        // An untrained network knows less than the Gaussian does.
        let first = self.tiles[0].last.is_none().then(|| baseline(joint.preprocessor));
        let joint @ Joint { preprocessor, .. } =
            Joint { network: first.as_ref().unwrap_or(joint.network), ..joint };
        let earned = (self.share * batch as f64 / (LANES * USES_PER_SWEEP) as f64).ceil() as usize;
        let count = if first.is_none() { earned } else { self.tiles.len() };
        let turn = self.next..self.tiles.len().min(self.next + count);
        (self.next, self.seed) = (turn.end % self.tiles.len(), derive_seed(self.seed, 0));
        let work = |(index, tile): (usize, &mut Tile)| {
            let (seed, mut scratch) = (derive_seed(self.seed, index as u64 + 1), Tiles::new(preprocessor));
            let (mut z, mut by_lane) =
                (Matrix::tile(preprocessor.visibles()), Matrix::zeros(LANES, preprocessor.visibles()));
            for (lane, &(_, row)) in tile.members.iter().enumerate() {
                scratch.read(preprocessor, rows, row)?;
                scratch.add_noise(preprocessor, seed.wrapping_add(lane as u64 + 1));
                scratch.keep(preprocessor, lane);
            }
            scratch.map(preprocessor, &mut z);
            tile.last = Some(match has_incomplete_lane(&z) {
                true => joint.complete(&scratch, tile.last.as_ref(), seed, &mut z),
                false => scratch.visible(),
            });
            by_lane.transpose_from(&z);
            Ok(by_lane)
        };
        let drawn = parallel::try_map(self.tiles[turn.clone()].iter_mut().enumerate(), work)?;
        for (tile, by_lane) in self.tiles[turn].iter().zip(drawn) {
            for (lane, &(place, _)) in tile.members.iter().enumerate() {
                cache.row_lanes_mut(place).copy_from_slice(by_lane.row_lanes(lane));
            }
        }
        Ok(())
    }
}
