//! The sizes and rates of a fit: the user's, and defaults for the rest.

use rand::RngExt;

use super::crops::Crops;
use crate::base::Choice;
use crate::base::message;
use crate::base::{Border, Error, Form, Kind, Method, Result, Sampler, Settings, limits};
use crate::data::images::{self, Images};
use crate::data::picture::Size;
use crate::energy::conv::definition::MOST_CHANNELS;
use crate::energy::conv::geometry::Geometry;
use crate::fitted::conv::{ConvModel, Texture, Training, Whitening};
use crate::kernels::random::ScalarRandom;
use crate::train::options::{WARM_RATE, check_warm_start, warm_choice};
use crate::train::schedule::Schedule;

const KERNELS: usize = 32;
const FEWEST_UPDATES: u64 = 500;
/// The windows along a crop's side, at stride 1.
const CROP_WINDOWS: usize = 48;

#[derive(Debug, Clone)]
pub struct Plan {
    pub geometry: Geometry,
    pub texture: Texture,
    pub kernels: usize,
    pub form: Form,
    pub method: Method,
    /// The budget, unless that is in seconds alone.
    pub updates: Option<u64>,
    /// Crops per update, and their longest side.
    pub batch: usize,
    pub crop: usize,
    pub chains: usize,
    /// Of each chain, an update.
    pub sweeps: usize,
    pub rate: f64,
    pub seed: u64,
    pub choices: Vec<Choice>,
}

/// What a model kept of its training, which more training needs.
pub fn trained(model: &ConvModel) -> Result<&(Whitening, Training)> {
    let refusal = "a conv-ssrbm that was built from parameters cannot be trained further";
    model.trained.as_ref().ok_or_else(|| Error::InvalidModel(refusal.into()))
}

impl Plan {
    pub fn new(settings: &Settings, images: &dyn Images) -> Result<Self> {
        settings.validate()?;
        if settings.kind != Kind::ConvSsrbm {
            return Err(Error::setting("kind", format!("must be conv-ssrbm here, not {}", settings.kind)));
        }
        let sides = (0..images.len()).flat_map(|index| images.shape(index).into_iter().take(2));
        let shortest = sides.min().ok_or_else(|| Error::data("there are no images"))?;
        let channels = images.shape(0)[2];
        if !(1..=MOST_CHANNELS).contains(&channels) {
            let place = images.describe(0);
            return Err(Error::data(message![
                place,
                format!(": has {channels} channels, which come last and number 1 to {MOST_CHANNELS}")
            ]));
        }
        let (texture, choice) = Texture::of(images, &images::sizes(images, channels, 1)?)?;
        let usual = texture.recipe();
        // A stride and a kernel that are wide for the sake of each other stay in proportion.
        let stride = settings.stride.unwrap_or_else(|| {
            settings
                .kernel_size
                .map_or(usual.stride, |kernel| (kernel * usual.stride / usual.kernel).clamp(1, usual.stride))
        });
        let widest = usual.kernel * stride.min(usual.stride) / usual.stride;
        let kernel = settings.kernel_size.unwrap_or_else(|| (shortest / 4).clamp(3, widest).max(stride));
        let geometry = Geometry { kernel, channels, stride, border: settings.border.unwrap_or_default() };
        let mut plan =
            Self::for_geometry(settings, geometry, texture, &images::sizes(images, channels, kernel)?)?;
        plan.choices.insert(0, choice);
        Ok(plan)
    }

    /// For more training of a model on these images. Its form and sizes override the settings'.
    pub fn following(model: &ConvModel, settings: &Settings, images: &dyn Images) -> Result<Self> {
        let past = &trained(model)?.1;
        let settings =
            Settings { n_components: Some(model.n_kernels()), form: past.settings.form, ..settings.clone() };
        let geometry = model.definition.geometry;
        Self::for_geometry(
            &settings,
            geometry,
            past.texture,
            &images::sizes(images, geometry.channels, geometry.kernel)?,
        )
    }

    /// For a whole new budget, from a fitted model.
    pub fn warm(model: &ConvModel, settings: &Settings, images: &dyn Images) -> Result<Self> {
        settings.validate()?;
        let past = &trained(model)?.1;
        check_warm_start(settings, &past.settings)?;
        let mut plan = Self::following(model, settings, images)?;
        plan.rate = settings.learning_rate.unwrap_or(WARM_RATE * plan.rate);
        plan.choices.insert(0, warm_choice(past.updates, settings));
        Ok(plan)
    }

    pub fn schedule(&self) -> Schedule {
        Schedule::new(self.rate, self.updates, self.updates.unwrap_or(1000))
    }

    /// For images of these sizes, of which there is at least one.
    pub(super) fn for_geometry(
        settings: &Settings,
        geometry: Geometry,
        texture: Texture,
        sizes: &[Size],
    ) -> Result<Self> {
        let pixels: usize = sizes.iter().map(|[height, width]| height * width).sum();
        let usual = (pixels as u64 / 8).clamp(FEWEST_UPDATES, texture.recipe().updates);
        let crop = CROP_WINDOWS.max(2 * geometry.kernel) + geometry.kernel - 1;
        // Small images come several at a time, to give an update as many pixels.
        let count = 2 * (crop * crop / (pixels / sizes.len())).clamp(1, 3);
        let is_chosen = settings.n_updates.is_none() && settings.max_time.is_none();
        let reason = format!("one per 8 pixels, from {FEWEST_UPDATES} to {}", texture.recipe().updates);
        let plan = Self {
            choices: Vec::from_iter(
                is_chosen.then(|| Choice::new("budget", format!("{usual} updates"), reason)),
            ),
            geometry,
            texture,
            kernels: settings.n_components.unwrap_or(KERNELS),
            form: settings.form,
            method: settings.method,
            updates: settings.n_updates.or(is_chosen.then_some(usual)),
            batch: settings.batch_size.unwrap_or(count),
            crop,
            chains: settings.n_chains.unwrap_or(count),
            sweeps: settings.n_steps.unwrap_or(4),
            rate: settings.learning_rate.unwrap_or(texture.recipe().rate),
            seed: settings.seed,
        };
        // Every crop and chain has a gradient of its own, for each of its bands.
        let copies = 16 + 4 * (plan.batch + plan.chains);
        let values = copies * (plan.kernels * geometry.taps() + plan.crop.pow(2) * geometry.channels);
        limits::check_memory(values * size_of::<f32>(), "training with these kernels, crops and chains")
            .map(|()| plan)
    }

    /// The updates since a chain last went back to noise. The chains' ages are evenly spread.
    pub fn age(&self, chain: usize, update: u64) -> u64 {
        let life = self.texture.recipe().life.div_ceil(self.sweeps);
        (update + (chain * life / self.chains) as u64) % life as u64
    }

    /// A periodic chain has about as many positions as a crop has whole windows. Its sides vary, because on any one
    /// size only the patterns whose period divides it could form.
    pub fn chain_size(&self, data: &Crops, random: &mut ScalarRandom) -> Size {
        let Geometry { kernel, stride, border, .. } = self.geometry;
        data.draw(self.crop, random).size.map(|side| match border {
            Border::Valid => side,
            Border::Periodic => {
                let middle = (side + 1 - kernel).max(3 * kernel);
                random.random_range(middle - middle / 4..=middle + middle / 4).next_multiple_of(stride)
            }
        })
    }

    /// `settings`, with every default filled in.
    pub fn filled_in(&self, settings: &Settings) -> Settings {
        Settings {
            n_components: Some(self.kernels),
            kernel_size: Some(self.geometry.kernel),
            stride: Some(self.geometry.stride),
            form: self.form,
            border: Some(self.geometry.border),
            n_updates: self.updates,
            batch_size: Some(self.batch),
            n_chains: Some(self.chains),
            n_steps: Some(self.sweeps),
            learning_rate: Some(self.rate),
            sampler: Sampler::Gibbs,
            early_stopping: false,
            ..settings.clone()
        }
    }
}
