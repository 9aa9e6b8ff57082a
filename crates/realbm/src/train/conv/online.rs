//! Training on a stream of images whose end is unknown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::crops::{self, Crops};
use super::fit;
use super::plan::Plan;
use super::trainer::Trainer;
use crate::base::{Array, Context, Error, Result, Settings};
use crate::data::images::Images;
use crate::data::picture::Picture;
use crate::energy::conv::geometry::Geometry;
use crate::fitted::conv::ConvModel;
use crate::io::container::Container;

/// Pixels that are enough to fix the preprocessing from.
const AMPLE: usize = 1 << 16;
/// Values of earlier chunks that updates still draw on.
const REMEMBERED: usize = 1 << 21;
/// How many times training uses a value of the stream, on average.
const REPLAYS: usize = 8;

/// Learns from chunks of any size, in bounded memory.
///
/// The first images are only kept, because a few pixels would fix poor preprocessing for good. They get an
/// ordinary [`fit`], with the settings' budget, once they hold 65,536 pixels, or earlier if the
/// [`model`](Self::model) is wanted. From then on each chunk earns updates in proportion to its pixels, which
/// draw on it and on recent images.
pub struct Online {
    settings: Settings,
    /// The first images, until they are ample.
    gathered: Gathered,
    recent: Crops,
    /// The latest model, if it has been asked for.
    model: Option<ConvModel>,
    trainer: Option<Trainer>,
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
    recent: usize,
}

impl Online {
    /// Start from nothing. log Z is always left until it is needed.
    pub fn new(settings: &Settings) -> Result<Self> {
        settings.validate()?;
        let settings = Settings { estimate_log_z: false, ..settings.clone() };
        Ok(Self {
            settings,
            gathered: Gathered::default(),
            recent: Crops::default(),
            model: None,
            trainer: None,
        })
    }

    /// Go on from a trained model, keeping its preprocessing and sizes.
    pub fn from_model(model: &ConvModel, settings: &Settings) -> Result<Self> {
        Ok(Self { model: Some(model.clone()), ..Self::new(settings)? })
    }

    /// Learn from one chunk. A chunk that is refused changes nothing.
    pub fn learn(&mut self, images: &dyn Images, context: &Context) -> Result<()> {
        if self.trainer.is_some() || (self.model.is_some() && self.gathered.is_empty()) {
            return context.install(|| self.step(images, context));
        }
        let geometry =
            Plan::new(&self.settings, if self.gathered.is_empty() { images } else { &self.gathered })?
                .geometry;
        let mut gathered = self.gathered.clone();
        gathered.0.extend(crops::blocks(images, geometry, context)?);
        if gathered.0.iter().map(|image| image.size[0] * image.size[1]).sum::<usize>() < AMPLE {
            (self.gathered, self.model) = (gathered, None);
            return Ok(());
        }
        let model = fit(&gathered, None, &self.settings, context)?;
        if let Some(whitening) = model.whitening() {
            self.recent = context.install(|| Crops::new(gathered.0, whitening, context))?;
        }
        (self.gathered, self.model) = (Gathered::default(), Some(model));
        Ok(())
    }

    /// The model so far. While images are still being gathered, this fits them.
    pub fn model(&mut self, context: &Context) -> Result<ConvModel> {
        let model = match (self.model.take(), &self.trainer) {
            (Some(model), _) => model,
            (None, Some(trainer)) => trainer.model()?,
            (None, None) => fit(&self.gathered, None, &self.settings, context)?,
        };
        Ok(self.model.insert(model).clone())
    }

    fn step(&mut self, images: &dyn Images, context: &Context) -> Result<()> {
        let trainer = match self.trainer.take() {
            Some(trainer) => trainer,
            None => {
                let model = self.model(context)?;
                let Some((whitening, past)) = model.trained.clone() else {
                    return Err(Error::InvalidModel(
                        "a conv-ssrbm that was built from parameters cannot be trained further".into(),
                    ));
                };
                let settings = Settings {
                    n_components: Some(model.n_kernels()),
                    form: past.settings.form,
                    ..self.settings.clone()
                };
                let plan = Plan::for_geometry(
                    &settings,
                    model.definition.geometry,
                    past.texture,
                    &model.sizes(images)?,
                )?;
                Trainer::going_on(&model.definition, plan, whitening, past)?
            }
        };
        let trainer = self.trainer.insert(trainer);
        let newer =
            Crops::new(crops::blocks(images, trainer.geometry(), context)?, trainer.whitening(), context)?;
        let updates = (REPLAYS * newer.values()).div_ceil(trainer.values_per_update(&newer));
        self.recent.renew(newer, REMEMBERED);
        self.model = None;
        trainer.step(&self.recent, images.len(), updates, context)
    }

    /// Enough to go on elsewhere, with the kept images. Chains and the optimiser's averages start afresh.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let model = match (&self.model, &self.trainer) {
            (None, Some(trainer)) => Some(trainer.model()?),
            (model, _) => model.clone(),
        };
        let recent = self.recent.blocks();
        let header =
            Header { settings: self.settings.clone(), gathered: self.gathered.len(), recent: recent.len() };
        let images = self.gathered.0.iter().cloned().chain(recent.iter().map(|z| z.map(f64::from)));
        let arrays: BTreeMap<_, _> = images
            .enumerate()
            .map(|(index, image)| {
                (index.to_string(), Array { shape: shape(&image).to_vec(), values: image.values })
            })
            .collect();
        let parts =
            std::iter::once(Container::new(&(), arrays)).chain(model.map(|model| model.to_container()));
        Ok(Container::joined(&header, parts).to_bytes())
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
        Ok(Self { gathered: Gathered(gathered), recent, model, ..Self::new(&header.settings)? })
    }
}
