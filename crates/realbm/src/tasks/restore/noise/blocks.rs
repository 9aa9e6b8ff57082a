//! Square blocks spread over an image, and their cosine coefficients.

use super::Source;
use crate::data::preprocess::spread_over;
use crate::kernels::linalg::cosine_basis;
use crate::kernels::parallel;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{LANES, Lanes, Matrix};
use crate::tasks::restore::planes::Plane;

/// Painted blocks are left out, unless fewer than this share would remain.
const LEAST_SOUND: f64 = 0.05;
/// Below this share, more places are tried to make up for them.
const AMPLE: f64 = 0.25;

/// Where some blocks lie.
pub struct Blocks<'a> {
    source: &'a Source<'a>,
    pub side: usize,
    /// Each one's first pixel.
    corners: Vec<usize>,
    cosines: Matrix,
}

impl<'a> Blocks<'a> {
    pub fn new(source: &'a Source<'a>, side: usize, most: usize) -> Self {
        let [height, width, _] = source.image.shape();
        let across = width - side + 1;
        let spread = |count: usize| {
            spread_over((height - side + 1) * across, count).map(|at| at / across * width + at % across)
        };
        // A border, a caption or a burnt-out sky has no noise, and shows as a line of equal pixels.
        let is_level =
            |first: usize, step: usize| (1..side).all(|at| source.is_same(first, first + at * step));
        let is_sound = |&corner: &usize| {
            !(0..side).any(|at| is_level(corner + at * width, 1) || is_level(corner + at, width))
        };
        let sound = Vec::from_iter(spread(most).filter(is_sound));
        let share = sound.len() as f64 / spread(most).count() as f64;
        let corners = match share {
            ..LEAST_SOUND => spread(most).collect(),
            LEAST_SOUND..AMPLE => spread((most as f64 / share) as usize).filter(is_sound).collect(),
            _ => sound,
        };
        Self { source, side, corners, cosines: Matrix::from_f64(&cosine_basis(side)) }
    }

    pub fn len(&self) -> usize {
        self.corners.len()
    }

    /// One block's pixels, row by row.
    pub fn pixels(&self, block: usize) -> impl Iterator<Item = usize> + use<> {
        let (corner, side, width) = (self.corners[block], self.side, self.source.image.shape()[1]);
        (0..side).flat_map(move |y| corner + y * width..corner + y * width + side)
    }

    /// Each block's mean in a channel.
    pub fn means(&self, channel: usize) -> Vec<f32> {
        let sum = |block| self.pixels(block).map(|pixel| self.source.value(pixel, channel)).sum::<f32>();
        (0..self.len()).map(|block| sum(block) / self.side.pow(2) as f32).collect()
    }

    /// Each block's coefficients in a plane, by frequency down and then across.
    pub fn coefficients(&self, plane: &Plane) -> Vec<Vec<f32>> {
        let value = |pixel: usize| plane.mix(|channel| self.source.value(pixel, channel));
        self.transform(self.len(), false, |block| self.pixels(block).map(value).collect())
    }

    /// The cosine transform of so many blocks, or its inverse.
    pub fn transform(
        &self,
        count: usize,
        back: bool,
        block: impl Fn(usize) -> Vec<f32> + Sync,
    ) -> Vec<Vec<f32>> {
        let (side, waves) = (self.side, if back { self.cosines.transposed() } else { self.cosines.view() });
        let group = |first: usize| {
            let (lanes, mut tile) = (0..LANES.min(count - first), Matrix::tile(side * side));
            lanes.clone().for_each(|lane| tile.set_column(lane, block(first + lane)));
            let mut lines = vec![Lanes::ZERO; side * side];
            // Along the rows, and transposed, twice.
            for _ in 0..2 {
                for (out, line) in lines.chunks_mut(side).zip(tile.lanes().chunks(side)) {
                    multiply(out, waves, line, Write::Replace);
                }
                for (at, entry) in tile.lanes_mut().iter_mut().enumerate() {
                    *entry = lines[at % side * side + at / side];
                }
            }
            Vec::from_iter(lanes.map(|lane| tile.column(lane).collect()))
        };
        parallel::map((0..count).step_by(LANES), group).into_iter().flatten().collect()
    }
}

/// The squared coefficients of some blocks.
pub struct Powers(pub Vec<Vec<f32>>);

impl Powers {
    /// Below what f32 can tell, on a scale of 0 to 1. It keeps ratios finite.
    pub const LEAST: f32 = 1e-16;

    /// `level` divides a block's.
    pub fn new(coefficients: &[Vec<f32>], level: impl Fn(usize) -> f32) -> Self {
        let block = |(index, block): (usize, &Vec<f32>)| {
            let share = level(index).recip();
            block.iter().map(|value| (value * value).mul_add(share, Self::LEAST)).collect()
        };
        Self(coefficients.iter().enumerate().map(block).collect())
    }

    /// At each frequency, over these blocks.
    pub fn mean(&self, blocks: &[usize]) -> Vec<f32> {
        let mut sums = vec![0.0; self.0[0].len()];
        for &block in blocks {
            sums.iter_mut().zip(&self.0[block]).for_each(|(sum, power)| *sum += power);
        }
        sums.into_iter().map(|sum| sum / blocks.len() as f32).collect()
    }

    /// These blocks from the flattest to the busiest, by a weighted sum of their powers.
    pub fn ranked(&self, blocks: &[usize], weights: &[f32]) -> Vec<usize> {
        let total =
            |block: usize| self.0[block].iter().zip(weights).map(|(power, weight)| power * weight).sum();
        let mut totals: Vec<(f32, usize)> = blocks.iter().map(|&block| (total(block), block)).collect();
        totals.sort_by(|a, b| a.0.total_cmp(&b.0));
        totals.into_iter().map(|(_, block)| block).collect()
    }
}

/// Weights that measure the `wanted` frequencies against a spectrum, and ignore the others.
pub fn against(spectrum: &[f32], wanted: impl Fn(usize) -> bool) -> Vec<f32> {
    spectrum.iter().enumerate().map(|(at, power)| f32::from(wanted(at)) / power).collect()
}

/// The mean of the `wanted` entries.
pub fn mean_of(values: &[f32], wanted: impl Fn(usize) -> bool) -> f32 {
    let kept = (0..values.len()).filter(|&at| wanted(at));
    let (sum, count) = kept.fold((0.0, 0.0f32), |(sum, count), at| (sum + values[at], count + 1.0));
    sum / count.max(1.0)
}

/// The first `share` of a ranking, but no fewer than `least` where it has so many.
pub fn first(ranking: &[usize], share: f32, least: usize) -> &[usize] {
    &ranking[..((share * ranking.len() as f32) as usize).max(least).min(ranking.len())]
}

/// The value that has `share` of them below it.
pub fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f32::total_cmp);
    values.get((share * values.len() as f32) as usize).copied()
}
