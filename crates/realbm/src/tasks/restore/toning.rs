//! A texture model has one texture for all of a hole's surroundings, so its draw is toned down where the nearest of
//! them are smoother.

use super::canvas::Canvas;
use super::holes::near;

/// Levels are read from copies that are no larger than this, so that a single edge does not set one.
const COARSE: usize = 16;

impl Canvas {
    fn combined(&self, other: &Self, join: impl Fn(f32, f32) -> f32) -> Self {
        Self { values: self.values.iter().zip(&other.values).map(|(&a, &b)| join(a, b)).collect(), ..*self }
    }
}

/// At each pixel, the weighted mean of the nearest values that have weight, given the values times the weights.
fn local_means(weighed: &Canvas, weights: &Canvas) -> Canvas {
    let (sums, totals, [height, width, _]) = (weighed.blurred(), weights.blurred(), weights.shape);
    if height.max(width) == 1 {
        return sums.combined(&totals, |sum, total| sum / total.max(1e-9));
    }
    let mut means = local_means(&sums.halved(), &totals.halved()).doubled(weights);
    if height.min(width) <= COARSE {
        means = means.combined(&totals, |far, total| far * (1.0 - total));
        means.add(&sums, 1.0);
    }
    means
}

/// For each pixel, the share of the draw's change to keep.
pub fn gains(drawn: &Canvas, missing: &[bool]) -> Vec<f32> {
    let ([height, width, channels], detail) =
        (drawn.shape, drawn.combined(&drawn.blurred(), |a, b| (a - b).abs()));
    let plane = |values: Vec<f32>| Canvas { shape: [height, width, 1], values, ..*drawn };
    let roughness = plane(detail.values.chunks(channels).map(|pixel| pixel.iter().sum()).collect()).blurred();
    let among = |pixels: &[bool], wanted: bool| {
        let weights = plane(pixels.iter().map(|&own| f32::from(own == wanted)).collect());
        local_means(&roughness.combined(&weights, |a, b| a * b), &weights)
    };
    let (outside, inside) = (among(&near(missing, width, 1, true), false), among(missing, true));
    outside.combined(&inside, |outside, inside| (outside / inside.max(1e-9)).min(1.0)).values
}
