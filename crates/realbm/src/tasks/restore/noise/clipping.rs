//! Noise that is cut off at black lifts the mean of a dark region, and at white lowers that of a bright one.
//!
//! Photon counts also pile up at 0, but their mean is right. They are told apart by their noise, which vanishes there.

use std::f32::consts::{SQRT_2, TAU};

use super::Source;
use super::blocks::{Blocks, quantile};
use super::curve::{Bin, Polyline, regress};

/// A block tells of the noise if between these shares of it lie at the limit.
const TELLING: std::ops::Range<f32> = 0.06..0.6;
const FEWEST_BLOCKS: usize = 20;
/// Deviations from the limit, beyond which a bin has lost little of its noise, and a value none of its mean.
const CLEAR: (f32, f32) = (1.5, 4.0);

/// One end of a channel's range, at which noise was cut off.
#[derive(Debug, Clone)]
pub struct Clip {
    limit: f32,
    /// The deviation of the noise before it was cut. It is negative at white.
    pub deviation: f32,
    /// From a mean's distance from the limit, in deviations, to how far it was lifted.
    lifts: Polyline,
}

/// The chance that a standard normal is below `-x`, and the mean of `max(0, x + normal)`.
fn censored(x: f32) -> (f32, f32) {
    let below = 0.5 * libm::erfcf(x / SQRT_2);
    (below, x * (1.0 - below) + (-0.5 * x * x).exp() / TAU.sqrt())
}

impl Clip {
    /// Those of a channel. Its noise is `sigma` where that is known, and else as in `bins`.
    pub fn find(
        source: &Source<'_>,
        blocks: &Blocks<'_>,
        channel: usize,
        sigma: Option<f32>,
        bins: &[Bin],
    ) -> Vec<Self> {
        let steps = || (-20..=80).map(|step| step as f32 * CLEAR.1 / 80.0);
        let means_by_share = Polyline(steps().rev().map(|x| censored(x).into()).collect());
        let lifts = Polyline(steps().skip(20).map(|x| [censored(x).1, censored(x).1 - x]).collect());
        let values = |block: usize| blocks.pixels(block).map(|pixel| source.value(pixel, channel));
        let at_one_end = |sign: f32| {
            let all = || (0..blocks.len()).flat_map(values);
            let limit = sign * all().map(|value| sign * value).fold(f32::MAX, f32::min);
            let distance = |value: f32| sign * (value - limit);
            let implied = |block: usize| {
                let area = blocks.side.pow(2) as f32;
                let share = values(block).filter(|&value| value == limit).count() as f32 / area;
                TELLING
                    .contains(&share)
                    .then(|| values(block).map(distance).sum::<f32>() / area / means_by_share.at(share))
            };
            let implied = Vec::from_iter((0..blocks.len()).filter_map(implied));
            let deviation = (implied.len() >= FEWEST_BLOCKS).then(|| quantile(implied, 0.5))??;
            let found = sigma.or_else(|| deviation_at(bins, distance)).unwrap_or_else(|| {
                // With no clear bin to go by: counts come in steps as large as their noise.
                let step = all().map(distance).filter(|&step| step > 0.0).fold(f32::MAX, f32::min);
                if step < 0.3 * deviation { deviation } else { 0.0 }
            });
            // Edges widen the blocks' spread, and clipping narrows even the clear bins'.
            let is_clipped = found > 0.5 * deviation;
            let deviation = deviation.min(if sigma.is_some() { found } else { 1.15 * found });
            is_clipped.then(|| Self { limit, deviation: sign * deviation, lifts: lifts.clone() })
        };
        [1.0, -1.0].into_iter().filter_map(at_one_end).collect()
    }

    /// The value whose clipped noise has this mean.
    pub fn undo(&self, mean: f32) -> f32 {
        let distance = (mean - self.limit) / self.deviation;
        if distance > CLEAR.1 {
            return mean;
        }
        self.limit + self.deviation * (distance - self.lifts.at(distance)).max(0.0)
    }
}

/// The noise at a limit, by a straight line through the variances of the bins that are clear of it.
fn deviation_at(bins: &[Bin], distance: impl Fn(f32) -> f32) -> Option<f32> {
    let is_clear = |bin: &Bin| distance(bin.brightness) > CLEAR.0 * bin.variance.sqrt();
    let mut clear = Vec::from_iter(bins.iter().copied().filter(is_clear));
    clear.sort_by(|a, b| distance(a.brightness).total_cmp(&distance(b.brightness)));
    // The far end may be clipped too.
    clear.truncate(6);
    let [nearest, .., farthest] = *clear else { return None };
    let weights = Vec::from_iter(clear.iter().map(|bin| (nearest.variance / bin.variance).powi(2)));
    let place = |brightness: f32| distance(brightness) / distance(farthest.brightness);
    Some(regress(&clear, place, &weights, &[0.0, 1e-3])?[0].max(0.0).sqrt())
}
