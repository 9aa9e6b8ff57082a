//! Training rows in the model's space: mapped once if they are few, and otherwise read as they are needed.

use super::completion::Completions;
use super::held_out::{HeldOut, unheld};
use super::learner::Data;
use super::smoothing;
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Error, Result};
use crate::data::Rows;
use crate::data::preprocess::{Preprocessor, Tiles};
use crate::energy::Network;
use crate::infer::conditional::{Joint, baseline, has_incomplete_lane};
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Lanes, Matrix};
use crate::train::weights::Shares;

/// Numbers that may be kept mapped; memory does not grow with the rows beyond it.
const MOST_CACHED: usize = 1 << 22;
/// Copies of a cached row, each with its own noise.
const MOST_COPIES: usize = 64;
/// With fewer copies, smoothing would only swap the rows for worse ones.
const FEWEST_COPIES: usize = 8;
/// Held-out rows that are passed over in a row before one is used after all.
const MOST_SKIPS: u64 = 256;

/// What is kept of the rows from one update to the next, and from one call to the next if they are the same.
#[derive(Default)]
pub struct Batches {
    split: HeldOut,
    cache: Option<Cache>,
    len: usize,
    stride: usize,
    /// Of the rows, or of those in the cache, if they have weights.
    shares: Option<Shares>,
}

struct Cache {
    fingerprint: u64,
    /// The rows that are not held out.
    kept: Vec<usize>,
    copies: usize,
    mapped: Matrix,
    completions: Option<Completions>,
    /// With missing cells `mapped` holds one copy of each row, which changes, so each copy's smoothing is kept apart.
    moves: Option<Matrix>,
}

impl CheckpointState for Batches {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        if let Some(Cache { mapped, completions: Some(completions), .. }) = &mut self.cache {
            mapped.transfer(codec);
            completions.transfer(codec);
        }
    }
}

/// Batches, with the rows that they were loaded from.
pub struct BatchReader<'a> {
    rows: &'a dyn Rows,
    preprocessor: &'a Preprocessor,
    batches: &'a Batches,
}

/// One tile's scratch space.
pub struct Loader {
    tiles: Tiles,
    by_lane: Matrix,
}

impl Loader {
    pub fn new(preprocessor: &Preprocessor) -> Self {
        Self { tiles: Tiles::new(preprocessor), by_lane: Matrix::zeros(LANES, preprocessor.visibles()) }
    }
}

/// A step near `len` over the golden ratio that visits every row once, with neighbours far apart.
fn golden_stride(len: usize) -> usize {
    fn coprime(a: usize, b: usize) -> bool {
        if b == 0 { a == 1 } else { coprime(b, a % b) }
    }
    ((len as f64 * 0.618_033_988_75) as usize..).find(|&stride| coprime(len, stride)).unwrap_or(1)
}

/// The rows `chosen`, with training's noise, mapped, with a row for each. What they leave open is drawn from the
/// [`baseline`].
pub fn map_rows(preprocessor: &Preprocessor, rows: &dyn Rows, chosen: &[usize], seed: u64) -> Result<Matrix> {
    let mut mapped = Matrix::zeros(chosen.len(), preprocessor.visibles());
    let share = LANES * mapped.stride();
    let scratch =
        parallel::Scratch::new(|| (Loader::new(preprocessor), Matrix::tile(preprocessor.visibles())));
    let plain = Joint { preprocessor, network: &baseline(preprocessor) };
    let tiles = mapped.lanes_mut().chunks_mut(share).zip(chosen.chunks(LANES)).enumerate();
    parallel::try_map(tiles, |(tile, (out, chosen))| {
        scratch.with(|(loader, z)| {
            for (lane, &row) in chosen.iter().enumerate() {
                loader.tiles.read(preprocessor, rows, row)?;
                loader.tiles.add_noise(preprocessor, seed.wrapping_add((tile * LANES + lane) as u64));
                loader.tiles.keep(preprocessor, lane);
            }
            loader.tiles.map(preprocessor, z);
            if has_incomplete_lane(z) {
                plain.complete(&loader.tiles, None, derive_seed(seed, tile as u64), z);
            }
            loader.by_lane.transpose_from(z);
            out.copy_from_slice(&loader.by_lane.lanes()[..out.len()]);
            Ok(())
        })
    })?;
    Ok(mapped)
}

impl Cache {
    /// `None` if every row is held out.
    fn new(
        (rows, fingerprint): (&dyn Rows, u64),
        joint @ Joint { preprocessor, .. }: Joint<'_>,
        split: HeldOut,
        copies: usize,
        smoothing: f32,
        seed: u64,
    ) -> Result<Option<Self>> {
        let kept = unheld(&preprocessor.standardizer, rows, split, 0..rows.len(), |row| row)?;
        if kept.is_empty() {
            return Ok(None);
        }
        let mut completions = Completions::new(preprocessor, rows, &kept, seed);
        let mut mapped =
            map_rows(preprocessor, rows, &kept.repeat(if completions.is_some() { 1 } else { copies }), seed)?;
        if let Some(completions) = &mut completions {
            completions.advance(joint, rows, 0, &mut mapped)?;
        }
        let mut moves = (smoothing > 0.0 && copies >= FEWEST_COPIES)
            .then(|| smoothing::moves(joint.network, &mapped, kept.len(), copies, smoothing, seed));
        // Rows that never change take their moves once, and not at every use.
        if let Some(moves) = moves.take_if(|_| completions.is_none()) {
            mapped.add_scaled_lanes(&moves, &Lanes::ONE);
        }
        Ok(Some(Self { fingerprint, kept, copies, mapped, completions, moves }))
    }

    fn len(&self) -> usize {
        self.moves.as_ref().unwrap_or(&self.mapped).rows()
    }

    fn load(&self, place: usize, lane: usize, by_lane: &mut Matrix) {
        let Some(moves) = &self.moves else {
            return by_lane.row_lanes_mut(lane).copy_from_slice(self.mapped.row_lanes(place));
        };
        let moved = self.mapped[place % self.mapped.rows()].iter().zip(&moves[place]);
        by_lane[lane].iter_mut().zip(moved).for_each(|(out, (z, shift))| *out = z + shift);
    }
}

impl Batches {
    /// Get ready to give about `demand` rows.
    pub fn load(
        &mut self,
        Data { rows, weights }: Data<'_>,
        joint @ Joint { preprocessor, .. }: Joint<'_>,
        split: HeldOut,
        demand: usize,
        smoothing: f32,
        seed: u64,
    ) -> Result<()> {
        if rows.is_empty() {
            return Err(Error::data(format!("{}: there are no rows", rows.source())));
        }
        let room = MOST_CACHED / preprocessor.visibles().next_multiple_of(LANES);
        let mut cache = None;
        if rows.len() <= demand.min(room) {
            let (fingerprint, is_noisy) = (rows.fingerprint(), preprocessor.is_noisy() || smoothing > 0.0);
            let earlier = self.cache.take().filter(|cache| cache.fingerprint == fingerprint);
            // Rows that have come twice will come again, and a few copies would soon be learned by heart.
            let room = if earlier.is_some() { room } else { demand.min(room) };
            let copies = if is_noisy { (room / rows.len()).min(MOST_COPIES) } else { 1 };
            cache = match earlier.filter(|cache| cache.copies == copies) {
                None => Cache::new((rows, fingerprint), joint, split, copies, smoothing, seed)?,
                earlier => earlier,
            };
        }
        let len = cache.as_ref().map_or(rows.len(), Cache::len);
        let shares = weights.map(|weights| match &cache {
            Some(cache) => Shares::new(cache.kept.iter().map(|&row| weights[row])),
            None => Shares::new(weights.iter().copied()),
        });
        *self = Self { split, cache, len, stride: golden_stride(len), shares };
        Ok(())
    }

    /// Call before each update, to keep the cached rows' missing cells drawn from the network.
    pub fn follow(&mut self, rows: &dyn Rows, joint: Joint<'_>, batch: usize) -> Result<()> {
        let Some(Cache { mapped, completions: Some(completions), .. }) = &mut self.cache else {
            return Ok(());
        };
        completions.advance(joint, rows, batch, mapped)
    }

    pub fn reader<'a>(&'a self, rows: &'a dyn Rows, preprocessor: &'a Preprocessor) -> BatchReader<'a> {
        BatchReader { rows, preprocessor, batches: self }
    }
}

impl BatchReader<'_> {
    /// Fill `z` with the 32 rows from `position` on, in an endless order that passes every row in turn,
    /// or as often as its weight earns.
    pub fn fill(&self, network: &Network, position: u64, loader: &mut Loader, z: &mut Matrix) -> Result<()> {
        let (Self { rows, preprocessor, .. }, &Batches { split, len, stride, .. }) = (self, self.batches);
        let first = (u128::from(position) * stride as u128 % len as u128) as usize;
        let shares = self.batches.shares.as_ref();
        let in_turn = std::iter::successors(Some(first), |place| Some((place + stride) % len));
        let places = (0..LANES).zip(in_turn).map(|(lane, place)| {
            // The turn still says which of the cached copies.
            let by_weight = |shares: &Shares| {
                place - place % shares.count() + shares.pick_in_turn(position + lane as u64)
            };
            (lane, shares.map_or(place, by_weight))
        });
        if let Some(cache) = &self.batches.cache {
            places.for_each(|(lane, place)| cache.load(place, lane, &mut loader.by_lane));
            z.transpose_from(&loader.by_lane);
            return Ok(());
        }
        for (lane, mut row) in places {
            for skip in 0..MOST_SKIPS {
                if !split.holds(*rows, row, loader.tiles.read(preprocessor, *rows, row)?) {
                    break;
                }
                let other = derive_seed(position + lane as u64, skip);
                row = shares.map_or((other % len as u64) as usize, |shares| shares.pick_in_turn(other));
            }
            loader.tiles.add_noise(preprocessor, position + lane as u64);
            loader.tiles.keep(preprocessor, lane);
        }
        loader.tiles.map(preprocessor, z);
        if has_incomplete_lane(z) {
            Joint { preprocessor, network }.complete(&loader.tiles, None, position, z);
        }
        Ok(())
    }
}
