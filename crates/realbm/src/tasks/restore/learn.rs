//! Adapting the prior to noisy images: pieces of them are denoised, and the prior trains on from the result.

use super::canvas::Canvas;
use super::denoise::Denoising;
use super::job::Job;
use super::prior::{BUILT_IN, Prior};
use super::{Noise, Restorer};
use crate::base::{Context, Error, Result, Settings};
use crate::data::{Image, Patches, Placement};
use crate::fitted::table::TableModel;
use crate::kernels::random::derive_seed;
use crate::train::FitOptions;

/// The longest side of a piece, and the most pixels in all of them.
const PIECE: usize = 192;
const MOST_PIXELS: usize = 1 << 20;
/// The second round learns from what the first round's prior recovered.
const ROUNDS: usize = 2;
const UPDATES: u64 = 800;
const RATE: f64 = 0.01;
/// The share of what denoising took away that is put back, since an estimate is smoother than the truth.
const GRAIN: f32 = 0.2;

/// Part of an image, with its job's scale.
struct Piece {
    channels: Canvas,
    noise: Noise,
    middle: f64,
    gain: f64,
    /// Decides whether it stays as the sample is thinned.
    lot: u64,
}

impl Restorer<'_> {
    /// A random sample of pieces, however many images come. An image that does not suit the prior is passed over.
    fn pieces(
        &self,
        images: impl IntoIterator<Item = Result<Image>>,
        sigma: Option<f64>,
        context: &Context,
    ) -> Result<Vec<Piece>> {
        let (mut pieces, mut passed, mut step) = (Vec::<Piece>::new(), 0, 1);
        let mut refusals = Vec::new();
        for image in images {
            context.check()?;
            let (image, mut noise) = (image?, None::<Noise>);
            let Ok(job) = Job::new(self, &image, Vec::new(), context).map_err(|cause| refusals.push(cause))
            else {
                continue;
            };
            for tile in job.tiles_of(&image, PIECE.max(2 * job.prior.side), 0) {
                let lot = derive_seed(self.seed, passed);
                if lot.is_multiple_of(step) {
                    let found = noise.take().map_or_else(|| self.noise_of(&image, sigma, context), Ok)?;
                    let (channels, noise) = (job.read_channels(&image, &tile), noise.insert(found).clone());
                    pieces.push(Piece { channels, noise, middle: job.middle, gain: job.gain, lot });
                }
                passed += 1;
                if pieces.iter().map(|piece| piece.channels.shape[0] * piece.channels.shape[1]).sum::<usize>()
                    > MOST_PIXELS
                {
                    step *= 2;
                    pieces.retain(|piece| piece.lot.is_multiple_of(step));
                }
            }
        }
        if pieces.is_empty() {
            return Err(refusals
                .into_iter()
                .next()
                .unwrap_or_else(|| Error::data("there are no images to learn from")));
        }
        refusals.iter().for_each(|cause| context.warn(format!("{cause}; nothing is learned from it")));
        Ok(pieces)
    }

    /// A [`prior`](Self::prior) that suits these noisy images better than the present one, if they are unlike what
    /// that was trained on. `sigma` is as for [`denoise`](Self::denoise). Only one image is held at a time.
    pub fn learn(
        &self,
        images: impl IntoIterator<Item = Result<Image>>,
        sigma: Option<f64>,
        context: &Context,
    ) -> Result<TableModel> {
        let (pieces, mut model) =
            (self.pieces(images, sigma, context)?, self.prior.unwrap_or(&BUILT_IN).clone());
        let past = model
            .training()
            .ok_or_else(|| Error::data("a prior that was built from parameters cannot learn"))?;
        let settings = Settings {
            n_updates: Some(UPDATES * model.parts().len() as u64),
            max_time: None,
            learning_rate: Some(RATE),
            early_stopping: false,
            estimate_log_z: false,
            seed: self.seed,
            ..past.settings.clone()
        };
        for round in 0..ROUNDS {
            let (mut cleaned, mut shape) = (Vec::new(), (1, false));
            for (done, Piece { channels, noise, middle, gain, .. }) in pieces.iter().enumerate() {
                context.progress(
                    "learning the prior",
                    (round as f64 + done as f64 / pieces.len() as f64) / ROUNDS as f64,
                );
                let prior = Prior::new(Some(&model), context)?;
                let planes = noise
                    .planes
                    .iter()
                    .map(|own| own.plane)
                    .filter(|own| prior.channels == 1 && !own.is_hue)
                    .collect();
                let job = Job { prior, context, planes, middle: *middle, gain: *gain };
                let [estimates, _] = context
                    .install(|| Denoising::new(&job, noise, self.strength)?.clean(channels, None, &|_| ()))?;
                for (estimate, noisy) in estimates.iter().zip(job.split(channels)) {
                    let values = estimate
                        .toward(&noisy, GRAIN)
                        .values
                        .into_iter()
                        .map(|value| 0.5 + value * job.prior.scale as f32);
                    cleaned.push(Image::from_values(
                        "the denoised images",
                        noisy.shape,
                        None,
                        &Vec::from_iter(values),
                    )?);
                }
                shape = (job.prior.side, job.prior.channels == 3);
            }
            let patches = Patches::new(cleaned, shape.0, shape.1, Placement::Everywhere, self.seed)?;
            let options = FitOptions { warm_start: Some(&model), ..FitOptions::default() };
            model = TableModel::fit(&patches, options, &settings, &context.silent())?;
        }
        Ok(model)
    }
}
