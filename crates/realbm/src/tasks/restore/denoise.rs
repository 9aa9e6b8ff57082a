//! Denoising an image: each plane at its own size, and at half of it for what is coarser than a patch.

use super::canvas::Canvas;
use super::job::Job;
use super::noise::Spectrum;
use super::passes::{Denoiser, PASSES};
use super::{Noise, Restored, Restorer};
use crate::base::{Context, Error, Result};
use crate::data::Image;
use crate::kernels::linalg::Mat64;

/// A hue whose noise keeps this share of its variance at half the size has little to lose at its own.
const COARSE: f64 = 0.7;

/// The work on one of a job's canvases.
struct Cleaner<'a> {
    /// The noise's planes that the canvas holds.
    planes: std::ops::Range<usize>,
    full: Denoiser<'a>,
    passes: usize,
    half: Option<Denoiser<'a>>,
}

/// A job, and the noise that it removes.
pub struct Denoising<'a> {
    pub job: &'a Job<'a>,
    noise: &'a Noise,
    /// One for each canvas that has noise.
    cleaners: Vec<Option<Cleaner<'a>>>,
}

impl<'a> Denoising<'a> {
    pub fn new(job: &'a Job<'a>, noise: &'a Noise, strength: f64) -> Result<Self> {
        let (prior, unit) = (&job.prior, (strength * noise.range * job.gain).min(1e9).powi(2));
        let cleaner = |planes: std::ops::Range<usize>| {
            let covariance = |resize: &dyn Fn(&Spectrum) -> Spectrum| {
                let mut sum = Mat64::zeros(prior.width(), prior.width());
                for own in &noise.planes[planes.clone()] {
                    let spectrum = resize(&own.spectra.removed);
                    let (near, variance) = (spectrum.correlations(prior.side), unit * spectrum.variance());
                    let share =
                        |at: usize| if prior.channels == 1 { 1.0 } else { f64::from(own.plane.to[at % 3]) };
                    sum += Mat64::from_fn(prior.width(), prior.width(), |a, b| {
                        let [first, second] = [a, b].map(|entry| entry / prior.channels);
                        let down = (first / prior.side).abs_diff(second / prior.side);
                        let across = (first % prior.side).abs_diff(second % prior.side);
                        variance * near[(down, across)] * share(a) * share(b)
                    });
                }
                Denoiser::new(prior, &sum, job.context)
            };
            let (own, half) = (&noise.planes[planes.start], covariance(&Spectrum::halved)?);
            let is_coarse = own.plane.is_hue
                && own.spectra.found.halved().variance() > COARSE * own.spectra.found.variance();
            let passes = if is_coarse { 0 } else { PASSES.len() };
            Ok(covariance(&Spectrum::clone)?.map(|full| Cleaner { planes, full, passes, half }))
        };
        let cleaners = match job.planes.len() {
            0 => vec![cleaner(0..noise.planes.len())?],
            count => (0..count).map(|plane| cleaner(plane..plane + 1)).collect::<Result<_>>()?,
        };
        Ok(Self { job, noise, cleaners })
    }

    /// The multiple of a cleaner's noise in each patch, given the patches' `means` in every channel.
    fn levels(&self, cleaner: &Cleaner<'_>, means: &Canvas) -> Vec<f32> {
        let level = |pixel: &[f32]| {
            let mean = |channel: usize| f64::from(pixel[channel]) / self.job.gain + self.job.middle;
            cleaner.planes.clone().map(|plane| self.noise.level(plane, mean)).sum::<f32>()
                / cleaner.planes.len() as f32
        };
        means.values.chunks(means.shape[2]).map(level).collect()
    }

    /// The estimate of each of the job's canvases, and with a seed their variances. `tell` hears the share that is done.
    pub fn clean(
        &self,
        channels: &Canvas,
        seed: Option<u64>,
        tell: &dyn Fn(f64),
    ) -> Result<[Vec<Canvas>; 2]> {
        let (side, small) = (self.job.prior.side, channels.halved());
        let (means, small_means) = (channels.box_means(side), small.box_means(side));
        let (mut estimates, mut variances) = (Vec::new(), Vec::new());
        for (done, (canvas, cleaner)) in self.job.split(channels).into_iter().zip(&self.cleaners).enumerate()
        {
            let Some(cleaner) = cleaner else {
                variances.push(canvas.scaled(0.0));
                estimates.push(canvas);
                continue;
            };
            let noisy = cleaner.full.observe(&canvas, &self.levels(cleaner, &means));
            let tell = |share: f64| tell((done as f64 + share) / self.cleaners.len() as f64);
            let mut estimate = cleaner.full.estimate(&noisy, cleaner.passes, &tell)?;
            if let Some(half) = cleaner.half.as_ref().filter(|_| small.shape[0].min(small.shape[1]) >= side) {
                let canvas = Canvas { slack: canvas.slack + 1, ..canvas.halved() };
                let noisy = half.observe(&canvas, &self.levels(cleaner, &small_means));
                let mut change = half.estimate(&noisy, PASSES.len(), &|_| ())?;
                change.add(&estimate.halved(), -1.0);
                // Only the small copy's coarser half is taken, since the rest would ring (Facciolo et al. 2017).
                estimate.add(&change.blurred().doubled(&estimate), 1.0);
            }
            variances.extend(seed.map(|seed| cleaner.full.variances(&estimate, &noisy, seed)).transpose()?);
            estimates.push(estimate);
        }
        Ok([estimates, variances])
    }
}

impl Restorer<'_> {
    /// White noise of `sigma`, or else the image's own.
    pub(super) fn noise_of(&self, image: &Image, sigma: Option<f64>, context: &Context) -> Result<Noise> {
        for (name, value) in [("sigma", sigma.unwrap_or(0.0)), ("strength", self.strength)] {
            if !(0.0..f64::INFINITY).contains(&value) {
                return Err(Error::setting(name, format!("must be a finite number, 0 or more, not {value}")));
            }
        }
        image.require_patch(2)?;
        sigma.map_or_else(|| Noise::of(image, context), |sigma| Ok(Noise::white(image, sigma)))
    }

    /// Remove white Gaussian noise of standard deviation `sigma`, in the image's own levels. With `None`, remove the
    /// noise that [`Noise::of`] finds, which may be a camera's or a microscope's.
    pub fn denoise(&self, image: &Image, sigma: Option<f64>, context: &Context) -> Result<Restored> {
        let noise = self.noise_of(image, sigma, context)?;
        let job = Job::new(self, image, noise.planes.iter().map(|own| own.plane).collect(), context)?;
        let (denoising, mut restored) =
            (Denoising::new(&job, &noise, self.strength)?, self.start_from(image.clone()));
        let tiles =
            if denoising.cleaners.iter().any(Option::is_some) { job.tiles(image) } else { Vec::new() };
        context.install(|| {
            for (done, tile) in tiles.iter().enumerate() {
                let tell =
                    |share: f64| context.progress("denoising", (done as f64 + share) / tiles.len() as f64);
                let seed = self.uncertainty.then_some(self.seed);
                let [estimates, variances] = denoising.clean(&job.read_channels(image, tile), seed, &tell)?;
                job.write(&estimates, tile, &mut restored.image, |_, channel, mean| {
                    Some(noise.unclipped(channel, mean))
                })?;
                if let Some(deviations) = &mut restored.deviations {
                    job.write_deviations(&variances, tile, image, deviations)?;
                }
            }
            Ok(())
        })?;
        context.progress("denoising", 1.0);
        Ok(Restored { noise: Some(noise), ..restored })
    }
}
