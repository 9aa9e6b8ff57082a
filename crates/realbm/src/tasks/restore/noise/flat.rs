//! A plane's noise spectrum, from its flattest blocks.
//!
//! What they hold is white noise, correlated noise and faint texture. Noise is Gaussian, and as strong in the next
//! flattest blocks; texture is neither. So the power above the white floor counts only as far as it looks like noise,
//! and the stronger it is, the more so it must look. A busy picture has no flat blocks, but its hues are smooth, so
//! there they vouch for the noise. The constants were set on BSDS300 training photographs, clean and through a simulated camera.

use std::sync::LazyLock;

use super::blocks::{Blocks, Powers, against, first, mean_of, quantile};
use super::spectrum::{Spectra, Spectrum};

/// The side of the blocks. A frequency's *ring* is its rounded distance from 0, and this for the corner beyond.
pub const SIDE: usize = 16;
/// The flattest blocks are this share, and the next flattest end at that one.
const SHARES: [f32; 2] = [0.15, 0.45];
/// Hue is measured where brightness is flat, since JPEG wipes the flattest hues clean. Of the blocks, the first share
/// is chosen by brightness, and of those the second by hue.
const HUE_SHARES: [f32; 2] = [0.5, 0.85];
/// Half of the correlated power is taken for texture at this oddness, or at that product of oddness and its deviation
/// in 8-bit levels to the power 1.5.
const ODDNESS: [f32; 2] = [3.0, 8.0];
/// Half of a hue's power is taken for texture if the busiest blocks have this multiple of the flattest's.
const UNEVEN: f32 = 6.0;
/// The most noise that the weaker hue vouches for in brightness and in the other hue, as multiples of its own.
const VOUCHED: [f32; 2] = [1.2, 2.0];
/// The share of the subject's coarse power in brightness that shows in that hue too.
const LEAK: f32 = 0.02;
/// If less of the hues' power than this is their own, the blocks hold a tinted texture.
const TINTED: f32 = 0.2;
/// Below this, a rise above the floor counts for less.
const SLIGHT_RISE: f32 = 0.5;
/// A spectrum that falls by this factor has been through demosaicing and a filter, or JPEG.
const PROCESSED: f32 = 30.0;
/// Those take faint noise out of flat blocks and leave it beside detail, so it is raised by up to this multiple.
const MOST_HIDDEN: f32 = 4.0;
/// They also leave errors at the finest frequencies beside detail, of up to this share of the coarse power.
const FINE_ERRORS: f32 = 0.4;

/// What sets brightness apart from hue.
struct Role {
    /// Below this ring the subject shows even in flat blocks, so the power may rise no faster than 1/frequency to
    /// the power `steepest`.
    knee: usize,
    steepest: f32,
    /// The coarse deviation, in 8-bit levels, at which half of [`MOST_HIDDEN`] applies.
    faint: f32,
}

const BRIGHTNESS: Role = Role { knee: 7, steepest: 0.7, faint: 4.0 };
const HUE: Role = Role { knee: 2, steepest: 1.0, faint: 3.0 };

fn radius(at: usize) -> f32 {
    ((at / SIDE) as f32).hypot((at % SIDE) as f32)
}

fn ring(at: usize) -> usize {
    (radius(at).round() as usize).min(SIDE)
}

fn is_coarse(at: usize) -> bool {
    at > 0 && radius(at) < 0.6 * SIDE as f32
}

/// The mean power at the frequencies where both a camera's noise and texture are strong.
fn middle(powers: &[f32]) -> f32 {
    static IS_MIDDLE: LazyLock<[bool; SIDE * SIDE]> =
        LazyLock::new(|| std::array::from_fn(|at| (2.1..8.0).contains(&radius(at))));
    mean_of(powers, |at| IS_MIDDLE[at])
}

/// The white noise of an image too small for more: the finest detail of the blocks with least coarse detail.
pub fn white_alone(powers: &Powers, side: usize) -> Spectrum {
    let is_fine = |at: usize| at / side + at % side >= side;
    let coarse = Vec::from_iter((0..side * side).map(|at| f32::from(at > 0 && !is_fine(at))));
    let ranking = powers.ranked(&Vec::from_iter(0..powers.0.len()), &coarse);
    let variance = mean_of(&powers.mean(first(&ranking, SHARES[0], 500)), is_fine) - Powers::LEAST;
    Spectrum::white(variance.max(0.0).into())
}

/// The mean power of the blocks between two shares of a ranking. Each half of the frequencies, as on a chessboard, is
/// measured in the blocks that the other half chooses.
fn cross_measured(powers: &Powers, blocks: &[usize], weights: &[f32], shares: [f32; 2]) -> Vec<f32> {
    let square = |at: usize| (at / SIDE + at) % 2;
    let halves = [0, 1].map(|measured| {
        let others =
            Vec::from_iter((0..weights.len()).map(|at| f32::from(square(at) != measured) * weights[at]));
        let ranking = powers.ranked(blocks, &others);
        let chosen = first(&ranking, shares[1], 1);
        powers.mean(&chosen[((shares[0] * ranking.len() as f32) as usize).min(chosen.len() - 1)..])
    });
    (0..weights.len()).map(|at| halves[square(at)][at]).collect()
}

/// The white floor, under the flattest blocks' power and the next flattest's.
fn floor_of(flattest: &[f32], next: &[f32]) -> f32 {
    let [floor, next] =
        [flattest, next].map(|powers| mean_of(powers, |at| 10 * (at / SIDE + at % SIDE) >= 14 * SIDE));
    floor * (1.0 - beyond_edges(next / floor - 1.03)).max(0.3)
}

/// The share of the floor to take for texture, given a `rise` above it. A slight one is chance, or a few edges, which
/// hardly reach the finest frequencies.
fn beyond_edges(rise: f32) -> f32 {
    rise * (rise / SLIGHT_RISE).clamp(0.0, 1.0)
}

/// The measured power of a plane's flattest blocks, less what must be the subject's.
struct Flat {
    powers: Vec<f32>,
    /// Their mean in each ring.
    rings: Vec<f32>,
    floor: f32,
    /// Near an eighth of the finest frequency and a quarter.
    coarse: f32,
}

impl Flat {
    fn new(measured: &[f32], floor: f32, role: &Role, steepest: impl Fn(&[f32]) -> f32) -> Self {
        let rings = Vec::from_iter((0..=SIDE).map(|own| mean_of(measured, |at| ring(at) == own)));
        let (mut kept, slope) = (rings.clone(), steepest(&rings).clamp(0.0, role.steepest));
        for at in (1..role.knee).rev() {
            kept[at] = kept[at].min(kept[at + 1] * ((at + 1) as f32 / at as f32).powf(slope));
        }
        kept[0] = kept[1] * (1.0 + 0.5 * slope);
        // A peak is a pattern.
        let mut least = f32::MAX;
        for power in &mut kept[1..] {
            least = least.min(*power);
            *power = power.min(2.0 * least);
        }
        let powers = measured.iter().enumerate().map(|(at, power)| power / rings[ring(at)] * kept[ring(at)]);
        Self {
            powers: powers.collect(),
            floor,
            coarse: mean_of(&kept, |at| (2..5).contains(&at)),
            rings: kept,
        }
    }

    /// `trust` is the share of the power above the floor that is noise, and `level` the variance of one 8-bit level.
    fn into_spectra(self, role: &Role, trust: f32, level: f32) -> Spectra {
        let processed = ((self.coarse / self.floor).ln() / PROCESSED.ln()).clamp(0.0, 1.0).powi(2);
        let faintness = |faint: f32| processed / (1.0 + self.coarse / level / faint.powi(2));
        let gain = trust * (1.0 + MOST_HIDDEN * faintness(role.faint));
        let least = FINE_ERRORS * faintness(2.0 * role.faint) * gain * (self.coarse - self.floor);
        let with = |least: f32| {
            let power = |(at, &power): (usize, &f32)| {
                // By the ring's mean, since cutting each frequency's own scatter at the floor would err low.
                let white = self.rings[ring(at)].min(self.floor);
                (white + trust * (power - white) + (gain - trust) * (power - self.floor).max(0.0)).max(least)
            };
            Spectrum::of_block(&Vec::from_iter(self.powers.iter().enumerate().map(power)))
        };
        Spectra { found: with(0.0), removed: with(least) }
    }
}

pub struct Hue {
    flat: Flat,
    /// From 0 where its power gathers at edges, to 1 where it is the same everywhere, as noise is.
    evenness: f32,
    /// The share of its power that does not follow brightness, as all of a tinted texture's does.
    own_share: f32,
}

/// What the plane of brightness tells of itself and of the hues.
pub struct Brightness {
    flat: Flat,
    /// How unlike noise its flattest blocks are; 0 for noise.
    oddness: f32,
    /// Texture reaches the finest frequencies too, with about this power.
    tail: f32,
    /// The usual coarse power of the blocks that hues are measured in.
    busy: f32,
    /// Its blocks, from the flattest.
    ranking: Vec<usize>,
    level: f32,
}

impl Brightness {
    /// `level` is the variance of one 8-bit level in this plane.
    pub fn measure(blocks: &Blocks<'_>, coefficients: &[Vec<f32>], powers: &Powers, level: f32) -> Self {
        let all = Vec::from_iter(0..blocks.len());
        let ranking = powers.ranked(&all, &against(&powers.mean(&all), is_coarse));
        let mut rough = powers.mean(first(&ranking, 0.2, 1));
        let lift = 0.05 * mean_of(&rough, |at| (2.1..5.0).contains(&radius(at)));
        rough.iter_mut().for_each(|power| *power += lift);
        let weights = against(&rough, is_coarse);
        let [flattest, next] =
            [[0.0, SHARES[0]], SHARES].map(|shares| cross_measured(powers, &all, &weights, shares));
        let floor = floor_of(&flattest, &next);
        // Noise levels off toward coarse frequencies, so it rises there less than it does among the fine ones.
        let fall =
            |rings: &[f32]| 0.7 * (mean_of(&rings[7..10], |_| true) / mean_of(&rings[14..], |_| true)).log2();
        let flat = Flat::new(&flattest, floor, &BRIGHTNESS, fall);

        let growth = (middle(&next) - middle(&flattest)) / (middle(&flattest) - floor).max(0.02 * floor);
        let chosen = powers.ranked(&all, &weights);
        let chosen =
            Vec::from_iter(first(&chosen, SHARES[0], 1).iter().map(|&block| &coefficients[block][..]));
        let oddness = (growth - 0.05).max(0.5 * (kurtosis(blocks, &chosen, &weights) - 3.2)).max(0.0);
        let tail = floor
            * beyond_edges(mean_of(&flattest, |at| (12..15).contains(&ring(at))) / floor - 1.0).min(0.9);
        let coarse = |&block: &usize| mean_of(&powers.0[block][..5 * SIDE], |at| (2..5).contains(&ring(at)));
        let busy = quantile(first(&ranking, HUE_SHARES[0], 1).iter().map(coarse), 0.5).unwrap_or(0.0);
        Self { flat, oddness, tail, busy, ranking, level }
    }

    /// The measure of a hue, whose powers are of the same blocks.
    /// `both` are its coefficients and those of brightness.
    pub fn hue(&self, powers: &Powers, both: [&[Vec<f32>]; 2]) -> Hue {
        let blocks = first(&self.ranking, HUE_SHARES[0], 1);
        let weights = against(&powers.mean(blocks), is_coarse);
        let measured = cross_measured(powers, blocks, &weights, [0.0, HUE_SHARES[1]]);
        let middles = Vec::from_iter(powers.0.iter().map(|block| middle(block)));
        let [low, high] = [0.15, 0.85].map(|share| quantile(middles.iter().copied(), share).unwrap_or(1.0));
        let moment = |[a, b]: [usize; 2]| {
            let products =
                |block: usize| Vec::from_iter(both[a][block].iter().zip(&both[b][block]).map(|(a, b)| a * b));
            blocks.iter().map(|&block| f64::from(middle(&products(block)))).sum::<f64>()
        };
        let [shared, of_hue, of_brightness] = [[0, 1], [0, 0], [1, 1]].map(moment);
        Hue {
            own_share: 1.0 - (shared * shared / (of_hue * of_brightness).max(f64::MIN_POSITIVE)) as f32,
            flat: Flat::new(&measured, floor_of(&measured, &measured), &HUE, |_| HUE.steepest),
            evenness: (1.0 + (high / low / UNEVEN).powi(6)).recip(),
        }
    }

    /// Its own spectra, and then those of its `hues`.
    pub fn spectra(self, hues: Vec<Hue>) -> Vec<Spectra> {
        let Self { flat, oddness, tail, busy, level, .. } = self;
        let excess =
            flat.powers.iter().map(|power| (power - flat.floor).max(0.0)).sum::<f32>() / SIDE.pow(2) as f32;
        let doubts = [oddness / ODDNESS[0], oddness * (excess / level).powf(0.75) / ODDNESS[1]];
        let alone: f32 = doubts.iter().map(|doubt| (1.0 + doubt.powi(4)).recip()).product();
        let whole: f32 = hues.iter().map(|hue| hue.flat.coarse).sum();
        let apart: f32 = hues.iter().map(|hue| hue.flat.coarse * hue.own_share).sum();
        let alone = if apart < TINTED * whole { alone * apart / (TINTED * whole) } else { alone };
        let weaker = hues
            .iter()
            .map(|hue| (hue.flat.coarse * hue.own_share - LEAK * busy, hue.evenness))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let trust = |own: &Flat, most: f32| {
            weaker.map_or(alone, |(coarse, evenness)| {
                alone.max(evenness * (most * coarse / own.coarse).min(1.0))
            })
        };
        let own = trust(&flat, VOUCHED[0]);
        let mut all = vec![Flat { floor: flat.floor - (1.0 - own) * tail, ..flat }.into_spectra(
            &BRIGHTNESS,
            own,
            level,
        )];
        for Hue { flat, .. } in hues {
            let own = trust(&flat, VOUCHED[1]);
            all.push(flat.into_spectra(&HUE, own, level));
        }
        all
    }
}

/// That of the pixels of these blocks, once each is whitened and scaled. A Gaussian's is 3.
fn kurtosis(blocks: &Blocks<'_>, coefficients: &[&[f32]], weights: &[f32]) -> f32 {
    let gains = Vec::from_iter((0..weights.len()).map(|at| f32::from(radius(at) > 2.0) * weights[at].sqrt()));
    let whiten =
        |block: usize| coefficients[block].iter().zip(&gains).map(|(value, gain)| value * gain).collect();
    let of_block = |pixels: &Vec<f32>| {
        let moment = |power: i32| pixels.iter().map(|&value| f64::from(value).powi(power)).sum::<f64>();
        (pixels.len() as f64 * moment(4) / moment(2).powi(2).max(f64::MIN_POSITIVE)) as f32
    };
    blocks.transform(coefficients.len(), true, whiten).iter().map(of_block).sum::<f32>()
        / coefficients.len() as f32
}
