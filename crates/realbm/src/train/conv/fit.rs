//! The stages of a convolutional fit. It has no p-values, so nothing to calibrate.

use super::coordinates::Coordinates;
use super::crops::{Blocks, Crops};
use super::learner::{ConvLearner, Data};
use super::plan::Plan;
use crate::base::{Choice, Clock, Context, Result, Settings};
use crate::data::images::{self, Images};
use crate::data::picture::Size;
use crate::fitted::conv::density::range;
use crate::fitted::conv::{ConvModel, SMALL_IMAGE, Training, Whitening};
use crate::infer::normalizer::DEFAULT_BUDGET;
use crate::train::FitOptions;
use crate::train::checkpoints::{Checkpoints, Fingerprints};
use crate::train::run::{Ending, Run};
use crate::train::schedule::LOG_Z_SHARE;

/// Multiply-adds per second, by which log Z's share of a budget in seconds is sized.
const SPEED: f64 = 2e10;

type Options<'a> = FitOptions<'a, dyn Images + 'a, ConvModel>;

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
    ConvModel::fit(
        images,
        FitOptions { valid: valid.map(|valid| valid as _), ..FitOptions::default() },
        settings,
        context,
    )
}

impl ConvModel {
    /// [`fit`], with a weight for each image or a model to go on from.
    pub fn fit(
        images: &dyn Images,
        options: Options<'_>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        let began = Clock::start();
        let plan = match options.warm_start {
            Some(model) => Plan::warm(model, settings, images)?,
            None => Plan::new(settings, images)?,
        };
        let fingerprints = move || {
            let data = [Some(images), options.valid.map(|valid| valid as _)]
                .map(|all| all.map_or(0, images::fingerprint));
            Fingerprints::new(data, options.weights, options.warm_start.map(Self::to_bytes))
        };
        let mut checkpoints = Checkpoints::open(settings, fingerprints, context)?;
        let (log_z_size, log_z_choice) = size_to_normalise(images, settings);
        context.install(|| {
            let (mut learner, train) = prepare(images, options, plan, settings, context)?;
            learner.record.choices.push(log_z_choice);
            let crops = |images| {
                Crops::new(
                    Blocks::new(images, None, learner.plan.geometry, context)?,
                    &learner.whitening,
                    context,
                )
            };
            let valid = options.valid.map(crops).transpose()?;
            let share = if log_z_size.is_some() { 0.95 - LOG_Z_SHARE } else { 0.95 };
            let schedule = learner.plan.schedule().within(settings.max_time, share, &began);
            let data = Data { train: &train, valid: valid.as_ref() };
            Run::new(learner, schedule, began).complete(
                data,
                &mut checkpoints,
                context,
                |run, ending, context| {
                    let model = run.model()?;
                    if let (Some(size), Ending::Planned) = (log_z_size, ending) {
                        normalise(&model, size, run.work(), settings, context)?;
                    }
                    Ok(model)
                },
            )
        })
    }
}

/// The image size whose log Z the fit ends with, if there is one.
fn size_to_normalise(images: &dyn Images, settings: &Settings) -> (Option<Size>, Choice) {
    let [height, width, _] = images.shape(0);
    let (size, reason) = if !settings.estimate_log_z {
        (None, "the fit was asked to leave it".to_owned())
    } else if (0..images.len()).any(|index| images.shape(index) != images.shape(0)) {
        (None, "the images differ in size, and each size has its own".to_owned())
    } else if height * width > SMALL_IMAGE {
        (None, format!("the images have over {SMALL_IMAGE} pixels"))
    } else {
        (Some([height, width]), format!("the images have one size, of {SMALL_IMAGE} pixels or fewer"))
    };
    (
        size,
        Choice::new("log Z", if size.is_some() { "found by the fit" } else { "found on first need" }, reason),
    )
}

/// The map to the model's space, the starting values, and the images in that space.
fn prepare(
    images: &dyn Images,
    options: Options<'_>,
    plan: Plan,
    settings: &Settings,
    context: &Context,
) -> Result<(ConvLearner, Crops)> {
    let blocks = Blocks::new(images, options.weights, plan.geometry, context)?;
    let (coordinates, whitening) = match options.warm_start {
        Some(model) => (Coordinates::of(&model.definition, &plan)?, super::plan::trained(model)?.0.clone()),
        None => {
            (Coordinates::start(&plan), Whitening::fit(&blocks.pictures, plan.texture.recipe().whitening)?)
        }
    };
    let [height, width, _] = images.shape(0);
    let record = Training {
        settings: plan.filled_in(settings),
        images: images.len(),
        size: [height, width],
        range: range(&Vec::from_iter(blocks.pictures.iter().flat_map(|block| range(&block.values)))),
        updates: 0,
        texture: plan.texture,
        sweeps: plan.texture.recipe().sample as u16,
        history: Vec::new(),
        warnings: Vec::new(),
        choices: plan.choices.clone(),
    };
    let crops = Crops::new(blocks, &whitening, context)?;
    Ok((ConvLearner::new(plan, coordinates, whitening, record), crops))
}

/// Estimate log Z, with effort to suit a training of `work` multiply-adds.
fn normalise(model: &ConvModel, size: Size, work: f64, settings: &Settings, context: &Context) -> Result<()> {
    let budget = settings.max_time.map_or((0.25 * work).max(SPEED), |seconds| LOG_Z_SHARE * seconds * SPEED);
    let log_z = model.estimate_log_z(size, budget.min(DEFAULT_BUDGET), context)?;
    log_z.warning().into_iter().for_each(|warning| context.warn(warning));
    Ok(())
}
