//! How one channel's noise varies with its brightness.
//!
//! Blocks are sorted into bins by their mean. In each bin, the flattest are chosen by the frequencies where the
//! subject shows most, and measured at the others, so the choice does not bias the measure (Ponomarenko et al. 2007).

use super::blocks::{Powers, against, first, mean_of, quantile};
use crate::kernels::linalg::{Mat64, invert_definite, product};

const BINS: usize = 16;
const SMALLEST_BIN: usize = 60;
/// The share of a bin that is measured, but no fewer blocks than so many.
const FLATTEST: (f32, usize) = (0.25, 30);
/// Holds down the parabola's constant, slope and bend.
const PENALTIES: [f64; 3] = [0.0, 1e-4, 1e-2];
/// A bin that lies this far above the curve, as a log ratio, is likely to hold texture, and counts half.
const ABOVE: f32 = 0.3;

/// The flattest blocks at one brightness.
#[derive(Debug, Clone, Copy)]
pub struct Bin {
    pub brightness: f32,
    pub variance: f32,
    count: f32,
    /// Their power where the subject shows most, over that where the noise does.
    texture: f32,
}

/// Straight lines through some points, which ascend.
#[derive(Debug, Clone)]
pub struct Polyline(pub Vec<[f32; 2]>);

impl Polyline {
    /// It is level beyond its ends.
    pub fn at(&self, x: f32) -> f32 {
        let after = self.0.partition_point(|point| point[0] < x);
        let ([x0, y0], [x1, y1]) = (self.0[after.saturating_sub(1)], self.0[after.min(self.0.len() - 1)]);
        if x1 > x0 { y0 + (y1 - y0) * (x - x0) / (x1 - x0) } else { y0 }
    }
}

/// The noise at each brightness that the image has enough of, from dark to bright.
pub fn bins(means: &[f32], powers: &Powers) -> Vec<Bin> {
    let mut order = Vec::from_iter(0..means.len());
    order.sort_by(|&a, &b| means[a].total_cmp(&means[b]));
    let (darkest, range) = (means[order[0]], means[order[order.len() - 1]] - means[order[0]]);
    let mut members = vec![Vec::new(); BINS];
    for (rank, &block) in order.iter().enumerate() {
        // Half by rank and half by value, so that a few bright spots get bins too.
        let place = rank as f32 / order.len() as f32 + ((means[block] - darkest) / range.max(1e-9)).sqrt();
        members[((0.5 * place * BINS as f32) as usize).min(BINS - 1)].push(block);
    }
    members.retain(|blocks| blocks.len() >= SMALLEST_BIN);

    // The shape of the flat blocks' spectrum, and their share of the power at each frequency.
    let detail = against(&powers.mean(&order), |at| at > 0);
    let (mut shape, mut shares) = (vec![Powers::LEAST; detail.len()], vec![0.0; detail.len()]);
    for blocks in &members {
        let flat = powers.mean(first(&powers.ranked(blocks, &detail), FLATTEST.0, FLATTEST.1));
        let (whole, variance) = (powers.mean(blocks), mean_of(&flat, |at| at > 0));
        for at in 1..flat.len() {
            shape[at] += flat[at] / variance / members.len() as f32;
            shares[at] += flat[at] / whole[at];
        }
    }
    let middle = quantile(shares[1..].iter().copied(), 0.5).unwrap_or(0.0);
    let (is_noise, is_subject) =
        (|at: usize| at > 0 && shares[at] >= middle, |at: usize| at > 0 && shares[at] < middle);
    let measure = |blocks: &Vec<usize>| {
        let ranking = powers.ranked(blocks, &against(&shape, is_subject));
        let (flat, count) = (first(&ranking, FLATTEST.0, FLATTEST.1), |flat: &[usize]| flat.len() as f32);
        let ratios = Vec::from_iter(powers.mean(flat).iter().zip(&shape).map(|(power, shape)| power / shape));
        let variance = mean_of(&ratios, is_noise);
        let brightness = flat.iter().map(|&block| means[block]).sum::<f32>() / count(flat);
        Bin { brightness, variance, count: count(flat), texture: mean_of(&ratios, is_subject) / variance }
    };
    members.iter().map(measure).collect()
}

/// The polynomial in brightness that comes nearest to the bins' variances, by its coefficients.
pub fn regress(
    bins: &[Bin],
    place: impl Fn(f32) -> f32,
    weights: &[f32],
    penalties: &[f64],
) -> Option<Vec<f32>> {
    let terms = Mat64::from_fn(bins.len(), penalties.len(), |bin, power| {
        f64::from(place(bins[bin].brightness).powi(power as i32))
    });
    let weighed = Mat64::from_fn(penalties.len(), bins.len(), |power, bin| {
        terms[(bin, power)] * f64::from(weights[bin])
    });
    let mut normal = product(weighed.as_ref(), terms.as_ref());
    penalties.iter().enumerate().for_each(|(at, penalty)| normal[(at, at)] += penalty);
    let variances = Mat64::from_fn(bins.len(), 1, |bin, _| bins[bin].variance.into());
    let found = invert_definite(normal.as_ref())?.0;
    let found = product(found.as_ref(), product(weighed.as_ref(), variances.as_ref()).as_ref());
    Some(found.col(0).iter().map(|&value| value as f32).collect())
}

/// The variance at each brightness, over the image's mean variance. It is a parabola, which covers photon counts, read
/// noise, speckle and a camera's tone curve, fitted so as to pass under the bins that hold only texture.
pub fn fit(bins: &[Bin]) -> Polyline {
    let [darkest, .., brightest] = *bins else { return Polyline(vec![[0.0, 1.0]]) };
    let range = (brightest.brightness - darkest.brightness).max(1e-9);
    let place = |brightness: f32| (brightness - darkest.brightness) / range;
    let plain = quantile(bins.iter().map(|bin| bin.texture), 0.25).unwrap_or(1.0);
    let trust = |bin: &Bin| {
        (FLATTEST.1 as f32 / bin.count + 0.1 + 10.0 * (bin.texture / plain).ln().max(0.0).powi(2)).recip()
    };
    let least = 0.7 * bins.iter().map(|bin| bin.variance).fold(f32::MAX, f32::min);
    let mut fitted = Vec::from_iter(bins.iter().map(|bin| bin.variance));
    for _ in 0..8 {
        let most = fitted.iter().copied().fold(0.0, f32::max);
        let weight = |(bin, fitted): (&Bin, &f32)| {
            trust(bin) * (most / fitted).powi(2)
                / (1.0 + ((bin.variance / fitted).ln().max(0.0) / ABOVE).powi(2))
        };
        let weights = Vec::from_iter(bins.iter().zip(&fitted).map(weight));
        let penalties = PENALTIES.map(|penalty| penalty * f64::from(bins.iter().map(trust).sum::<f32>()));
        let Some(terms) = regress(bins, place, &weights, &penalties) else { break };
        let value = |at: f32| (terms[0] + at * (terms[1] + at * terms[2])).max(least);
        fitted = bins.iter().map(|bin| value(place(bin.brightness))).collect();
    }
    let total = bins.iter().zip(&fitted).map(|(bin, variance)| bin.count * variance).sum::<f32>();
    let mean = total / bins.iter().map(|bin| bin.count).sum::<f32>();
    let mut points =
        Vec::from_iter(bins.iter().zip(&fitted).map(|(bin, variance)| [bin.brightness, variance / mean]));
    // Spots too small for a bin may be far brighter than the last.
    let (start, end) = (points[0][1], points[points.len() - 1][1]);
    points.push([brightest.brightness + 1.0, end + (end - start).max(0.0) / range]);
    Polyline(points)
}
