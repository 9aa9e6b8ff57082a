//! Training on a stream of images whose end is unknown.

use serde::{Deserialize, Serialize};

use super::coordinates::Coordinates;
use super::crops::{Blocks, Crops};
use super::fit;
use super::learner::{ConvLearner, Data};
use super::plan::{Plan, trained};
use crate::base::{Array, Clock, Context, Error, Result, Settings};
use crate::data::images::Images;
use crate::data::picture::Picture;
use crate::energy::conv::geometry::Geometry;
use crate::fitted::conv::ConvModel;
use crate::io::container::{Container, Joining};
use crate::train::run::Run;
use crate::train::stream::Stream;

/// Pixels that are enough to fix the preprocessing from.
const AMPLE: usize = 1 << 16;
/// Values of earlier chunks that updates still draw on.
const REMEMBERED: usize = 1 << 21;
/// How many times training uses a value of the stream, on average.
const REPLAYS: usize = 8;
const UPDATES_PER_REPORT: u64 = 64;

/// Learns from chunks of any size, in bounded memory.
///
/// The first images are only kept, because a few pixels would fix poor preprocessing for good. They get an
/// ordinary [`fit`], with the settings' budget, once they hold 65,536 pixels, or earlier if the
/// [`model`](Self::model) is wanted. From then on each chunk earns updates in proportion to its pixels, which
/// draw on it and on recent images.
pub struct Online {
    stream: Stream<ConvLearner>,
    /// The first images, until they are ample.
    gathered: Gathered,
    recent: Crops,
}

#[derive(Default, Clone)]
struct Gathered(Vec<Picture<f64>>);

impl Images for Gathered {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn shape(&self, index: usize) -> [usize; 3] {
        shape(&self.0[index])
    }

    fn values(&self, index: usize) -> Vec<f64> {
        self.0[index].values.clone()
    }

    fn describe(&self, index: usize) -> crate::base::Message {
        format!("image {} of the stream", index + 1).into()
    }
}

fn shape<T: Copy>(image: &Picture<T>) -> [usize; 3] {
    [image.size[0], image.size[1], image.channels()]
}

#[derive(Serialize, Deserialize)]
struct Header {
    settings: Settings,
    gathered: usize,
    /// Recent images in the model's space, which only the first release wrote.
    recent: usize,
}

impl Online {
    /// Start from nothing, or go on from a trained model with its preprocessing and sizes.
    pub fn new(settings: &Settings, model: Option<&ConvModel>) -> Result<Self> {
        settings.validate()?;
        Ok(Self {
            stream: Stream::new(settings, model.cloned()),
            gathered: Gathered::default(),
            recent: Crops::default(),
        })
    }

    /// Learn from one chunk. A chunk that is refused changes nothing.
    pub fn learn(&mut self, images: &dyn Images, context: &Context) -> Result<()> {
        if self.gathered.is_empty() && self.stream.has_model() {
            return context.install(|| self.step(images, context));
        }
        let settings = &self.stream.settings;
        let geometry =
            Plan::new(settings, if self.gathered.is_empty() { images } else { &self.gathered })?.geometry;
        let mut gathered = self.gathered.clone();
        gathered.0.extend(Blocks::new(images, None, geometry, context)?.pictures);
        if gathered.0.iter().map(|image| image.size[0] * image.size[1]).sum::<usize>() < AMPLE {
            (self.gathered, self.stream.model) = (gathered, None);
            return Ok(());
        }
        let model = fit(&gathered, None, settings, context)?;
        let blocks = Blocks { pictures: gathered.0, weights: None };
        self.recent = context.install(|| Crops::new(blocks, &trained(&model)?.0, context))?;
        (self.gathered, self.stream.model) = (Gathered::default(), Some(model));
        Ok(())
    }

    /// The model so far. While images are still being gathered, this fits them.
    pub fn model(&mut self, context: &Context) -> Result<ConvModel> {
        self.stream.model_or(|settings| fit(&self.gathered, None, settings, context))
    }

    fn step(&mut self, images: &dyn Images, context: &Context) -> Result<()> {
        let learner = self.stream.learner(|model, settings| {
            let (plan, (whitening, past)) = (Plan::following(model, settings, images)?, trained(model)?);
            let (schedule, coordinates) = (plan.schedule(), Coordinates::of(&model.definition, &plan)?);
            let mut learner = ConvLearner::new(plan, coordinates, whitening.clone(), past.clone());
            learner.measured = 1.0;
            Ok(Run::new(learner, schedule, Clock::start()).following(past.updates, None, &past.warnings))
        })?;
        let newer = Crops::new(
            Blocks::new(images, None, learner.plan.geometry, context)?,
            &learner.whitening,
            context,
        )?;
        let updates = (REPLAYS * newer.values()).div_ceil(learner.values_per_update(&newer)) as u64;
        learner.record.images += images.len();
        self.recent.renew(newer, REMEMBERED);
        for done in (0..updates).step_by(UPDATES_PER_REPORT as usize) {
            context.progress("learning the chunk", done as f64 / updates as f64);
            let data = Data { train: &self.recent, valid: None };
            self.stream.step(data, UPDATES_PER_REPORT.min(updates - done), context)?;
        }
        Ok(())
    }

    /// Enough to go on elsewhere. It holds images only while there is no model; chains, the optimiser's
    /// averages and the recent images start afresh.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let gathered = if self.stream.has_model() { &[] } else { &self.gathered.0[..] };
        let header = Header { settings: self.stream.settings.clone(), gathered: gathered.len(), recent: 0 };
        let array = |(index, image): (usize, &Picture<f64>)| {
            (index.to_string(), Array { shape: shape(image).to_vec(), values: image.values.clone() })
        };
        let images = Container::new(&(), gathered.iter().enumerate().map(array).collect());
        let model = self.stream.current()?.map(|model| model.to_container());
        Ok(Container::joined(Joining::ByCategory, &header, [], std::iter::once(images).chain(model))
            .to_bytes())
    }

    /// Read what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Format("the saved state of online training is damaged".into());
        let (header, parts): (Header, _) = Container::from_bytes(bytes)?.split()?;
        let mut parts = parts.into_iter();
        let (mut file, model) =
            (parts.next().ok_or_else(damaged)?, parts.next().map(ConvModel::from_container).transpose()?);
        let least = model.as_ref().map(|model| model.definition.geometry);
        let image = |index: usize| {
            let Array { shape, values } =
                file.take(&index.to_string(), &[None, None, least.map(|least| least.channels)])?;
            let fits = !values.is_empty()
                && least.is_none_or(|Geometry { kernel, .. }| shape[0].min(shape[1]) >= kernel);
            fits.then_some(Picture { size: [shape[0], shape[1]], values }).ok_or_else(damaged)
        };
        let mut gathered =
            (0..header.gathered.saturating_add(header.recent)).map(image).collect::<Result<Vec<_>>>()?;
        let recent =
            Crops::of(gathered.drain(header.gathered..).map(|z| z.map(|value| value as f32)).collect());
        Ok(Self { gathered: Gathered(gathered), recent, ..Self::new(&header.settings, model.as_ref())? })
    }
}
