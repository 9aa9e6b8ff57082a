//! The strength of white noise, from the finest detail of an image's smoothest blocks.
//!
//! Blocks are ranked by their coarse cosine coefficients and measured by their fine ones. The noise in the two
//! is independent, so the choice does not bias the measure (Ponomarenko et al. 2007).

use super::levels_of;
use crate::base::Result;
use crate::data::Image;
use crate::data::preprocess::spread_over;
use crate::kernels::linalg::{cosine_basis, dot};

const MOST_BLOCKS: usize = 40_000;
/// The share of the blocks that is measured, but no fewer than so many.
const SMOOTHEST: (f64, usize) = (0.05, 500);

/// The power of a block's coarse coefficients, and the mean power of its fine ones.
fn powers(block: &[f64], cosines: &[Vec<f64>]) -> (f64, f64) {
    let side = cosines.len();
    let (mut coarse, mut fine, mut count) = (0.0, 0.0, 0.0);
    for (across, cosine) in cosines.iter().enumerate() {
        let column: Vec<f64> = block.chunks(side).map(|line| dot(line, cosine)).collect();
        for (down, cosine) in cosines.iter().enumerate().skip(usize::from(across == 0)) {
            let power = dot(&column, cosine).powi(2);
            if across + down >= side {
                (fine, count) = (fine + power, count + 1.0);
            } else {
                coarse += power;
            }
        }
    }
    (coarse, fine / count)
}

/// The standard deviation of the noise in each channel, in the image's own levels.
///
/// Noise that is not independent from pixel to pixel, as after resizing or strong compression, is underestimated.
pub fn estimate_noise(image: &Image) -> Result<f64> {
    image.require_patch(2)?;
    let [height, width, channels] = image.shape();
    let side = height.min(width).min(8);
    let cosines: Vec<Vec<f64>> =
        cosine_basis(side).row_iter().map(|wave| wave.iter().copied().collect()).collect();
    let (low, high) = image.extremes();
    let across = (width - side + 1) * channels;
    let measure = |index: usize| {
        let corner = index / across * width * channels + index % across;
        let at = |entry: usize| corner + (entry / side * width + entry % side) * channels;
        let block: Vec<f64> = (0..side * side).map(|entry| image.value(at(entry)).into()).collect();
        let (coarse, fine) = powers(&block, &cosines);
        // Clipping and painted borders take noise away.
        let spoiled = block.iter().any(|&value| value == low || value == high)
            || block.chunks(side).any(|line| line.iter().all(|&value| value == line[0]))
            || (0..side).any(|x| block[x..].iter().step_by(side).all(|&value| value == block[x]));
        (spoiled, coarse, fine)
    };
    let mut blocks: Vec<_> = spread_over((height - side + 1) * across, MOST_BLOCKS).map(measure).collect();
    blocks.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let sound = blocks.partition_point(|block| !block.0);
    let usable = if 20 * sound >= blocks.len() { sound } else { blocks.len() };
    let count = ((SMOOTHEST.0 * usable as f64) as usize).max(SMOOTHEST.1).min(usable);
    Ok((blocks[..count].iter().map(|block| block.2).sum::<f64>() / count as f64).sqrt() * levels_of(image))
}
