//! Training rows in the model's space: mapped once if they are few, and otherwise read as they are needed.

use rayon::prelude::*;

use super::completion::{GapChains, complete, has_gapped_lane};
use super::held_out::HeldOut;
use super::smoothing::smooth;
use crate::data::Rows;
use crate::kernels::random::derive_seed;
use crate::kernels::{LANES, Matrix};
use crate::models::Network;
use crate::preprocess::{Preprocessor, Tiles};
use crate::{Error, Result};

/// Numbers that may be kept mapped; memory does not grow with the rows beyond it.
const MOST_CACHED: usize = 1 << 22;
/// Copies of a cached row, each with its own noise.
const MOST_COPIES: usize = 64;
/// With fewer copies, smoothing would only swap the rows for worse ones.
const FEWEST_COPIES: usize = 8;
/// Held-out rows that are passed over in a row before one is used after all.
const MOST_SKIPS: u64 = 256;

pub struct Feed<'a> {
    rows: &'a dyn Rows,
    preprocessor: &'a Preprocessor,
    split: HeldOut,
    cache: Option<Matrix>,
    gaps: Option<GapChains>,
    /// With gaps the cache holds one copy of each row, which changes, so each copy's smoothing is kept apart.
    moves: Option<Matrix>,
    len: usize,
    stride: usize,
}

/// One tile's scratch space.
pub struct Loader {
    tiles: Tiles,
    by_lane: Matrix,
}

impl Loader {
    pub fn new(preprocessor: &Preprocessor) -> Self {
        Self { tiles: Tiles::new(preprocessor), by_lane: Matrix::zeros(LANES, preprocessor.dim) }
    }
}

/// A step near `len` over the golden ratio that visits every row once, with neighbours far apart.
fn golden_stride(len: usize) -> usize {
    fn coprime(a: usize, b: usize) -> bool {
        if b == 0 { a == 1 } else { coprime(b, a % b) }
    }
    ((len as f64 * 0.618_033_988_75) as usize..).find(|&stride| coprime(len, stride)).unwrap_or(1)
}

/// The rows `chosen`, with training's noise, mapped, with a row for each.
pub fn map_rows(preprocessor: &Preprocessor, rows: &dyn Rows, chosen: &[usize], seed: u64) -> Result<Matrix> {
    let mut mapped = Matrix::zeros(chosen.len(), preprocessor.dim);
    let share = LANES * mapped.stride();
    let scratch = || (Loader::new(preprocessor), Matrix::tile(preprocessor.dim));
    mapped.lanes_mut().par_chunks_mut(share).zip(chosen.par_chunks(LANES)).enumerate().try_for_each_init(
        scratch,
        |(loader, z), (tile, (out, chosen))| {
            for (lane, &row) in chosen.iter().enumerate() {
                loader.tiles.read(preprocessor, rows, row)?;
                loader.tiles.blur(preprocessor, seed.wrapping_add((tile * LANES + lane) as u64));
                loader.tiles.keep(lane);
            }
            loader.tiles.map(preprocessor, z);
            loader.by_lane.transpose_from(z);
            out.copy_from_slice(&loader.by_lane.lanes()[..out.len()]);
            Ok(())
        },
    )?;
    Ok(mapped)
}

/// Those of `candidates` that are not held out.
pub fn training_rows(
    preprocessor: &Preprocessor,
    rows: &dyn Rows,
    split: HeldOut,
    candidates: impl Iterator<Item = usize>,
) -> Result<Vec<usize>> {
    let (mut values, mut kept) = (vec![0.0; rows.width()], Vec::new());
    for row in candidates {
        preprocessor.standardizer.read(rows, row, &mut values)?;
        if !split.holds(rows, row, &values) {
            kept.push(row);
        }
    }
    Ok(kept)
}

/// What smoothing adds to each of `copies` copies of the rows.
fn smoothing_moves(mapped: &Matrix, copies: usize, strength: f32, seed: u64) -> Matrix {
    let rows = mapped.rows();
    let mut moved = Matrix::from_fn(rows * copies, mapped.cols(), |row, entry| mapped[row % rows][entry]);
    smooth(&mut moved, rows, strength, seed);
    Matrix::from_fn(moved.rows(), moved.cols(), |row, entry| moved[row][entry] - mapped[row % rows][entry])
}

impl<'a> Feed<'a> {
    /// `demand` is about how many rows will be asked for.
    pub fn new(
        rows: &'a dyn Rows,
        (preprocessor, network): (&'a Preprocessor, &Network),
        split: HeldOut,
        demand: usize,
        smoothing: f32,
        seed: u64,
    ) -> Result<Self> {
        if rows.is_empty() {
            return Err(Error::Data(format!("{}: there are no rows", rows.source())));
        }
        let (mut cache, mut gaps, mut moves) = (None, None, None);
        let room = demand.min(MOST_CACHED / preprocessor.dim.next_multiple_of(LANES));
        if rows.len() <= room {
            let kept = training_rows(preprocessor, rows, split, 0..rows.len())?;
            let noisy = preprocessor.standardizer.is_blurred() || smoothing > 0.0;
            let copies = if noisy { (room / rows.len()).min(MOST_COPIES) } else { 1 };
            let smoothed = smoothing > 0.0 && copies >= FEWEST_COPIES;
            gaps = GapChains::new(preprocessor, rows, &kept, seed);
            if let Some(gaps) = &mut gaps {
                let mapped = cache.insert(map_rows(preprocessor, rows, &kept, seed)?);
                gaps.advance((preprocessor, network), rows, 0, mapped)?;
                moves = smoothed.then(|| smoothing_moves(mapped, copies, smoothing, seed));
            } else if !kept.is_empty() {
                let mapped = cache.insert(map_rows(preprocessor, rows, &kept.repeat(copies), seed)?);
                if smoothed {
                    smooth(mapped, kept.len(), smoothing, seed);
                }
            }
        }
        let len = moves.as_ref().or(cache.as_ref()).map_or(rows.len(), Matrix::rows);
        Ok(Self { rows, preprocessor, split, cache, gaps, moves, len, stride: golden_stride(len) })
    }

    /// Call before each update, to keep the cached rows' gaps drawn from `network`.
    pub fn follow(&mut self, network: &Network, batch: usize) -> Result<()> {
        let (Some(gaps), Some(cache)) = (&mut self.gaps, &mut self.cache) else { return Ok(()) };
        gaps.advance((self.preprocessor, network), self.rows, batch, cache)
    }

    /// Fill `z` with the 32 rows from `position` on, in an endless order that passes every row in turn.
    pub fn fill(&self, network: &Network, position: u64, loader: &mut Loader, z: &mut Matrix) -> Result<()> {
        let mut next = (u128::from(position) * self.stride as u128 % self.len as u128) as usize;
        for lane in 0..LANES {
            if let (Some(cache), Some(moves)) = (&self.cache, &self.moves) {
                let moved = cache[next % cache.rows()].iter().zip(&moves[next]);
                loader.by_lane[lane].iter_mut().zip(moved).for_each(|(out, (z, shift))| *out = z + shift);
            } else if let Some(cache) = &self.cache {
                loader.by_lane.row_lanes_mut(lane).copy_from_slice(cache.row_lanes(next));
            } else {
                let mut row = next;
                for skip in 0..MOST_SKIPS {
                    if !self.split.holds(
                        self.rows,
                        row,
                        loader.tiles.read(self.preprocessor, self.rows, row)?,
                    ) {
                        break;
                    }
                    row = (derive_seed(position + lane as u64, skip) % self.len as u64) as usize;
                }
                loader.tiles.blur(self.preprocessor, position + lane as u64);
                loader.tiles.keep(lane);
            }
            next = (next + self.stride) % self.len;
        }
        match self.cache {
            Some(_) => z.transpose_from(&loader.by_lane),
            None => loader.tiles.map(self.preprocessor, z),
        }
        if has_gapped_lane(z) {
            complete((self.preprocessor, network), &loader.tiles.standard, None, position, z);
        }
        Ok(())
    }
}
