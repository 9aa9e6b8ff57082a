//! An image's noise, as the image itself shows it.
//!
//! The noise is Gaussian and independent between [planes](super::planes). In each it has a spectrum ([`flat`]), whose
//! level follows the brightness of the channels ([`curve`]). It may then have been cut off ([`clipping`]).

mod blocks;
mod clipping;
mod curve;
mod flat;
mod spectrum;
mod summary;

use self::blocks::{Blocks, Powers, mean_of, quantile};
use self::clipping::Clip;
use self::curve::{Bin, Polyline};
use self::flat::Brightness;
use self::spectrum::Spectra;
pub(super) use self::spectrum::Spectrum;
use super::planes::Plane;
use super::{levels_of, span_of};
use crate::base::{Context, Result};
use crate::data::Image;

/// The side and the most of the small blocks, and the most of the large ones.
const SMALL_BLOCKS: (usize, usize) = (8, 30_000);
const LARGE_BLOCKS: usize = 8_000;
/// Fewer large blocks than this overlap too much to tell a spectrum.
const FEWEST_BLOCKS: usize = 1_500;
/// Channels whose detail is less correlated than this show different things, as stains do.
const ALIKE: f32 = 0.5;
/// The most by which channels are weighed against each other.
const MOST_UNEQUAL: f64 = 30.0;
/// The most by which noise can have been stronger before it was clipped.
const MOST_CLIPPED: f64 = 2.5;

/// An image, on a scale where its own range is 0 to 1.
struct Source<'a> {
    image: &'a Image,
    channels: usize,
    low: f64,
    range: f64,
}

impl<'a> Source<'a> {
    fn new(image: &'a Image) -> Self {
        let (low, high) = image.extremes();
        Self { image, channels: image.shape()[2], low, range: if high > low { high - low } else { 1.0 } }
    }

    #[inline]
    fn value(&self, pixel: usize, channel: usize) -> f32 {
        ((f64::from(self.image.value(pixel * self.channels + channel)) - self.low) / self.range) as f32
    }

    fn is_same(&self, a: usize, b: usize) -> bool {
        (0..self.channels)
            .all(|at| self.image.value(a * self.channels + at) == self.image.value(b * self.channels + at))
    }

    fn small_blocks(&self) -> Blocks<'_> {
        let [height, width, _] = self.image.shape();
        Blocks::new(self, height.min(width).min(SMALL_BLOCKS.0), SMALL_BLOCKS.1)
    }

    /// One 8-bit level.
    fn level(&self) -> f32 {
        (span_of(self.image, self.range) / self.range / 255.0) as f32
    }
}

/// The noise in one plane.
#[derive(Debug, Clone)]
pub(super) struct PlaneNoise {
    pub plane: Plane,
    pub spectra: Spectra,
    /// Each channel's share of its variance.
    shares: [f32; 3],
}

#[derive(Debug, Clone)]
struct Channel {
    /// The multiple of the mean variance at each brightness.
    curve: Polyline,
    clips: Vec<Clip>,
}

/// What is known of an image's noise. Displayed, it is a sentence that gives its figures.
///
/// ```
/// use realbm::{Context, Noise, data::Image};
///
/// let grain: Vec<f32> = (0..6400u32).map(|at| (at.wrapping_mul(at).wrapping_mul(2_654_435_761) >> 24) as f32 / 2560.0).collect();
/// let noise = Noise::of(&Image::from_values("grain", [80, 80, 1], None, &grain)?, &Context::new())?;
/// assert!((noise.sigma() - 0.029).abs() < 0.005, "{noise}");
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Noise {
    pub(super) planes: Vec<PlaneNoise>,
    channels: Vec<Channel>,
    /// The image's least value and its range, on the scale of [`Image::values`].
    low: f64,
    pub(super) range: f64,
    /// The image's own levels in one unit of that scale.
    levels: f64,
}

/// What the small blocks say of one channel.
struct Survey {
    bins: Vec<Bin>,
    /// The variance of flat blocks, and that of their finest detail.
    variance: f32,
    white: f32,
    /// Every block's coarsest coefficients.
    detail: Vec<f32>,
}

impl Survey {
    fn new(blocks: &Blocks<'_>, channel: usize) -> Self {
        let (coefficients, side) = (blocks.coefficients(&Plane::channel(channel)), blocks.side);
        let powers = Powers::new(&coefficients, |_| 1.0);
        let means = Vec::from_iter(coefficients.iter().map(|block| block[0] / side as f32));
        let variances = powers.0.iter().map(|block| mean_of(block, |at| at / side + at % side > side / 4));
        Self {
            bins: curve::bins(&means, &powers),
            variance: quantile(variances, 0.2).unwrap_or(0.0),
            white: flat::white_alone(&powers, side).variance() as f32,
            detail: coefficients.iter().flat_map(|block| [block[1], block[side], block[side + 1]]).collect(),
        }
    }

    /// The correlation of two channels' detail, less their white noise.
    fn likeness(&self, other: &Self) -> f32 {
        let moment = |a: &Self, b: &Self| a.detail.iter().zip(&b.detail).map(|(a, b)| a * b).sum::<f32>();
        let power = |own: &Self| {
            (moment(own, own) - own.white * own.detail.len() as f32).max(0.05 * moment(own, own))
        };
        moment(self, other) / (power(self).sqrt() * power(other).sqrt()).max(f32::MIN_POSITIVE)
    }
}

/// The planes that suit these channels.
fn planes_of(surveys: &[Survey]) -> Vec<Plane> {
    let [red, green, blue] = surveys else { return vec![Plane::GREY] };
    let deviations = [red, green, blue].map(|survey| f64::from(survey.variance).sqrt());
    let least = deviations.iter().fold(0.0, |most, &own| own.max(most)) / MOST_UNEQUAL;
    // Noise that is not white has been through demosaicing, which mixes the channels.
    let are_alike =
        red.likeness(green).min(green.likeness(blue)) > ALIKE || green.white < 0.3 * green.variance;
    let mixed = are_alike.then(|| Plane::under(deviations.map(|own| own.max(least)))).flatten();
    mixed.unwrap_or_else(|| (0..3).map(Plane::channel).collect())
}

impl Noise {
    /// Estimate it from the image alone.
    pub fn of(image: &Image, context: &Context) -> Result<Self> {
        image.require_patch(2)?;
        context.install(|| Ok(Self::estimate(&Source::new(image))))
    }

    fn estimate(source: &Source<'_>) -> Self {
        let (small, [height, width, _]) = (source.small_blocks(), source.image.shape());
        let count = if source.image.has_colour() { 3 } else { 1 };
        let surveys = Vec::from_iter((0..count).map(|channel| Survey::new(&small, channel)));
        let large = (height.min(width) >= flat::SIDE).then(|| Blocks::new(source, flat::SIDE, LARGE_BLOCKS));
        let large = large.filter(|blocks| blocks.len() >= FEWEST_BLOCKS);
        let channel = |(index, survey): (usize, &Survey)| Channel {
            curve: curve::fit(if large.is_some() { &survey.bins } else { &[] }),
            clips: Clip::find(source, &small, index, None, &survey.bins),
        };
        let mut noise = Self::without_planes(source, surveys.iter().enumerate().map(channel).collect());
        let blocks = large.as_ref().unwrap_or(&small);
        let means = Vec::from_iter((0..count).map(|channel| blocks.means(channel)));
        let shares = |plane: &Plane| {
            let parts =
                [0, 1, 2].map(|at| surveys.get(at).map_or(0.0, |own| plane.from[at].powi(2) * own.variance));
            parts.map(|part| part / parts.iter().sum::<f32>())
        };
        // A plane of brightness, and any hues that go with it.
        for planes in planes_of(&surveys).chunk_by(|_, next| next.is_hue) {
            let measure = |plane: &Plane| {
                let (coefficients, shares) = (blocks.coefficients(plane), shares(plane));
                let powers = Powers::new(&coefficients, |block| {
                    noise.level_with(shares, |channel| means[channel][block])
                });
                (coefficients, powers)
            };
            let spectra = if large.is_some() {
                let ((coefficients, powers), sum) = (measure(&planes[0]), planes[0].from.iter().sum::<f32>());
                let brightness =
                    Brightness::measure(blocks, &coefficients, &powers, (source.level() * sum).powi(2));
                let hues = planes[1..]
                    .iter()
                    .map(measure)
                    .map(|(own, powers)| brightness.hue(&powers, [&own, &coefficients]))
                    .collect();
                brightness.spectra(hues)
            } else {
                planes.iter().map(|plane| flat::white_alone(&measure(plane).1, blocks.side).into()).collect()
            };
            let each = planes.iter().zip(spectra);
            noise.planes.extend(each.map(|(&plane, spectra)| PlaneNoise {
                plane,
                spectra,
                shares: shares(&plane),
            }));
        }
        // The bins of a clean picture hold its texture, and its burnt-out spots then look like clipped noise.
        for (sigma, channel) in noise.channel_sigmas().into_iter().zip(&mut noise.channels) {
            let most = MOST_CLIPPED * sigma / noise.levels / noise.range;
            channel.clips.retain(|clip| f64::from(clip.deviation.abs()) < most);
        }
        noise
    }

    /// White noise of this deviation, in the image's own levels, clipped where the image shows that it was.
    pub(super) fn white(image: &Image, sigma: f64) -> Self {
        let (source, planes) = (Source::new(image), Plane::usual(image));
        let (blocks, sigma) = (source.small_blocks(), (sigma / levels_of(image) / source.range).min(1e9));
        let channel = |channel| Channel {
            curve: curve::fit(&[]),
            clips: Clip::find(&source, &blocks, channel, Some(sigma as f32), &[]),
        };
        let white = |plane| PlaneNoise {
            plane,
            spectra: Spectrum::white(sigma * sigma).into(),
            shares: [1.0, 0.0, 0.0],
        };
        let channels = (0..planes.len()).map(channel).collect();
        Self { planes: planes.into_iter().map(white).collect(), ..Self::without_planes(&source, channels) }
    }

    fn without_planes(&Source { image, low, range, .. }: &Source<'_>, channels: Vec<Channel>) -> Self {
        Self { planes: Vec::new(), channels, low, range, levels: levels_of(image) }
    }

    fn level_with(&self, shares: [f32; 3], mean: impl Fn(usize) -> f32) -> f32 {
        let used = self.channels.iter().zip(shares).enumerate().filter(|(_, (_, share))| *share > 0.0);
        used.map(|(index, (channel, share))| share * channel.curve.at(mean(index))).sum()
    }

    /// The multiple of its spectrum that a plane has where each channel has this mean.
    pub(super) fn level(&self, plane: usize, mean: impl Fn(usize) -> f64) -> f32 {
        self.level_with(self.planes[plane].shares, |channel| ((mean(channel) - self.low) / self.range) as f32)
    }

    /// The value whose noisy copies have this mean in a channel.
    pub(super) fn unclipped(&self, channel: usize, mean: f64) -> f64 {
        match &self.channels[channel.min(self.channels.len() - 1)].clips[..] {
            [] => mean,
            clips => {
                let mean = ((mean - self.low) / self.range) as f32;
                self.low + self.range * f64::from(clips.iter().fold(mean, |mean, clip| clip.undo(mean)))
            }
        }
    }
}

/// The standard deviation of an image's noise, in its own levels: [`Noise::sigma`], found on one thread.
pub fn estimate_noise(image: &Image) -> Result<f64> {
    Noise::of(image, &Context::new().with_threads(1)).map(|noise| noise.sigma())
}
