//! The training images in the model's space, and random crops of them.

use rand::RngExt;

use crate::base::{Border, Context, Result};
use crate::data::images::{self, Images};
use crate::data::picture::{Picture, pieces};
use crate::energy::conv::geometry::Geometry;
use crate::fitted::conv::Whitening;
use crate::kernels::parallel;
use crate::kernels::random::ScalarRandom;
use crate::train::weights::{Shares, positive};

/// The longest side of a block that is whitened as one.
const BLOCK: usize = 512;
/// Values that are kept for training: more than a default fit can visit.
const MOST_VALUES: usize = 1 << 24;

/// The images, checked and cut into blocks. Of very many, an even spread is kept.
pub struct Blocks {
    pub pictures: Vec<Picture<f64>>,
    /// Of the image that each comes from.
    pub weights: Option<Vec<f64>>,
}

impl Blocks {
    pub fn new(
        images: &dyn Images,
        weights: Option<&[f64]>,
        geometry: Geometry,
        context: &Context,
    ) -> Result<Self> {
        let sizes = images::sizes(images, geometry.channels, geometry.kernel)?;
        let (counted, weights) = match weights {
            Some(weights) => positive(weights, images.len(), |index| images.describe(index))?,
            None => ((0..images.len()).collect(), vec![1.0; images.len()]),
        };
        let values: usize =
            counted.iter().map(|&index| sizes[index][0] * sizes[index][1] * geometry.channels).sum();
        let (share, mut owed, mut blocks) = (MOST_VALUES as f64 / values as f64, 1.0, Vec::new());
        for (index, weight) in counted.into_iter().zip(weights) {
            context.check()?;
            let image = images::read(images, index)?;
            for rows in pieces(image.size[0], BLOCK) {
                for cols in pieces(image.size[1], BLOCK) {
                    if owed >= 1.0 {
                        blocks.push((image.crop([rows.start, cols.start], [rows.len(), cols.len()]), weight));
                        owed -= 1.0;
                    }
                    owed += share;
                }
            }
        }
        let (pictures, weights): (_, Vec<f64>) = blocks.into_iter().unzip();
        Ok(Self { pictures, weights: weights.iter().any(|&weight| weight < 1.0).then_some(weights) })
    }
}

#[derive(Debug, Clone, Default)]
pub struct Crops {
    blocks: Vec<Picture>,
    /// The values in each block and all before it.
    ends: Vec<usize>,
    /// Of each block's values times its weight, if the weights differ.
    shares: Option<Shares>,
}

impl Crops {
    pub fn new(
        Blocks { pictures, weights }: Blocks,
        whitening: &Whitening,
        context: &Context,
    ) -> Result<Self> {
        // A training image need not wrap around, whatever the model's border.
        let encode =
            |block| context.check().map(|()| whitening.encode(block, Border::Valid).map(|z| z as f32));
        let weighed = |weights: Vec<f64>| {
            Shares::new(
                pictures.iter().zip(weights).map(|(block, weight)| block.values.len() as f64 * weight),
            )
        };
        let shares = weights.map(weighed);
        Ok(Self { shares, ..Self::of(parallel::try_map(pictures, encode)?) })
    }

    pub fn of(blocks: Vec<Picture>) -> Self {
        let add = |sum: &mut usize, block: &Picture| {
            *sum += block.values.len();
            Some(*sum)
        };
        Self { ends: blocks.iter().scan(0, add).collect(), blocks, shares: None }
    }

    pub fn values(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Add `newer`, and drop the oldest of the present blocks until they hold no more than `kept` values.
    pub fn renew(&mut self, newer: Self, kept: usize) {
        let excess = self.values().saturating_sub(kept);
        let oldest = if excess == 0 { 0 } else { self.ends.partition_point(|&end| end < excess) + 1 };
        *self = Self::of(self.blocks.drain(oldest..).chain(newer.blocks).collect());
    }

    /// A crop with sides of at most `side`, from a block that is chosen by its area and its weight.
    pub fn draw(&self, side: usize, random: &mut ScalarRandom) -> Picture {
        let block = &self.blocks[match &self.shares {
            Some(shares) => shares.pick(random.random()),
            None => {
                let value = random.random_range(0..self.values());
                self.ends.partition_point(|&end| end <= value)
            }
        }];
        let size = block.size.map(|length| length.min(side));
        block.crop([0, 1].map(|axis| random.random_range(0..=block.size[axis] - size[axis])), size)
    }
}
