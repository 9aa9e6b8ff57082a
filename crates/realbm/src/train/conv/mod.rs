//! Training: contrastive divergence with block Gibbs and Adam, on crops of the images.

mod coordinates;
mod crops;
mod online;
mod plan;
mod statistics;
mod texture;
mod trainer;

use std::time::Instant;

use crops::Crops;
pub use online::Online;
use plan::Plan;
use trainer::Trainer;

use super::checkpoints::Checkpoints;
use super::schedule::LOG_Z_SHARE;
use crate::base::{Context, Error, Result, Settings};
use crate::data::images::{self, Images};
use crate::data::picture::Picture;
use crate::fitted::conv::Training;
use crate::fitted::conv::density::range;
use crate::fitted::conv::{ConvModel, Whitening};
use crate::infer::normalizer::DEFAULT_BUDGET;

/// The most pixels in an image whose log Z a fit ends by estimating.
const SMALL_IMAGE: usize = 64 * 64;
/// Multiply-adds a second, by which log Z's share of a budget in seconds is sized.
const SPEED: f64 = 2e10;

/// Fit a convolutional ssRBM. The whole budget is run on all of `images`; `valid` is only monitored.
///
/// The model is valid by construction. If the images are small and of one size, their log Z is estimated.
/// The context can give the fit a [`CheckpointFile`](crate::CheckpointFile), and can [cut it short](Context::cut_short).
pub fn fit(
    images: &dyn Images,
    valid: Option<&dyn Images>,
    settings: &Settings,
    context: &Context,
) -> Result<ConvModel> {
    let began = Instant::now();
    let plan = Plan::new(settings, images)?;
    let sizes = images::sizes(images, plan.geometry.channels, plan.geometry.kernel)?;
    let with_log_z = settings.estimate_log_z
        && sizes.iter().all(|&size| size == sizes[0])
        && sizes[0][0] * sizes[0][1] <= SMALL_IMAGE;
    let fingerprints = move || [images::fingerprint(images), valid.map_or(0, images::fingerprint)];
    let mut checkpoints = Checkpoints::open(settings, fingerprints, context)?;
    context.install(|| {
        let blocks = crops::blocks(images, plan.geometry, context)?;
        let whitening = Whitening::fit(&blocks, plan.texture.recipe().whitening)?;
        let record = Training {
            settings: plan.filled_in(settings),
            images: images.len(),
            size: sizes[0],
            range: range_of(&blocks),
            updates: 0,
            texture: plan.texture,
            sweeps: plan.texture.recipe().sample as u16,
            history: Vec::new(),
            warnings: Vec::new(),
        };
        let data = Crops::new(blocks, &whitening, context)?;
        let valid =
            valid.map(|valid| Crops::new(crops::blocks(valid, plan.geometry, context)?, &whitening, context));
        let valid = valid.transpose()?;

        let share = if with_log_z { 0.95 - LOG_Z_SHARE } else { 0.95 };
        let seconds =
            settings.max_time.map(|seconds| (seconds * share - began.elapsed().as_secs_f64()).max(1e-3));
        let mut trainer = Trainer::new(plan, whitening, record, seconds);
        let whole = trainer.run(&data, valid.as_ref(), &mut checkpoints, context).and_then(|()| {
            let model = trainer.model()?;
            if with_log_z {
                let budget = match settings.max_time {
                    Some(seconds) => LOG_Z_SHARE * seconds * SPEED,
                    None => (0.25 * trainer.work(&data)).max(SPEED),
                };
                let log_z = model.estimate_log_z(sizes[0], budget.min(DEFAULT_BUDGET), context)?;
                log_z.warning().inspect(|warning| context.warn(warning.as_str()));
            }
            Ok(model)
        });
        let Err(Error::Interrupted) = whole else { return whole };
        checkpoints.suspend();
        trainer.salvage(context)
    })
}

fn range_of(blocks: &[Picture<f64>]) -> [f64; 2] {
    range(&Vec::from_iter(blocks.iter().flat_map(|block| range(&block.values))))
}
