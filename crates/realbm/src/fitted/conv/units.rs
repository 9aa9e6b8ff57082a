//! The units that a model was trained in, told from the range of its training images, and files in those units.

use super::ConvModel;
use super::density::range;
use crate::base::{Context, Result, message};
use crate::data::images::{self, Images};
use crate::data::{Image, Pixels};

/// What level k of n was to the model.
#[derive(Clone, Copy, PartialEq)]
enum Units {
    /// (k + ½) / n, as files are read.
    Middles,
    /// k / (n − 1), as arrays are usually scaled.
    Fractions,
    /// k.
    Levels,
    Unknown,
}

impl Units {
    fn of([low, high]: [f64; 2]) -> Self {
        // The values may have been 32-bit floats.
        let are_whole = |scale: f64, offset: f64| {
            let is_whole = |level: f64| (level - level.round()).abs() <= 1e-7 * level;
            is_whole(low * scale - offset) && is_whole(high * scale - offset)
        };
        if high <= 1.0 && (are_whole(256.0, 0.5) || are_whole(65536.0, 0.5)) {
            Self::Middles
        } else if high <= 1.0 && (are_whole(255.0, 0.0) || are_whole(65535.0, 0.0)) {
            Self::Fractions
        } else if (high > 1.0 && are_whole(1.0, 0.0)) || (high > 8.0 && low > -high / 2.0) {
            Self::Levels
        } else {
            Self::Unknown
        }
    }
}

impl ConvModel {
    fn units(&self) -> Units {
        self.training().map_or(Units::Unknown, |training| Units::of(training.range))
    }

    /// Whether it was fitted to 8-bit or 16-bit [`Image`]s, in which level k of n counts as (k + ½) / n.
    pub fn was_fitted_to_files(&self) -> bool {
        self.units() == Units::Middles
    }

    /// The image with the model's colours, and in the units of its training images: a model of arrays that run from
    /// 0 to 255 gets the image's own levels.
    pub fn adapt(&self, image: Image) -> Result<Image> {
        let units = self.units();
        let image = if units == Units::Middles { image.on_unit_scale() } else { image };
        let image = image.into_colour(self.channels() == 3)?;
        let white = match (units, image.levels()) {
            (Units::Levels, Some(_)) => 1.0,
            (Units::Fractions, Some(levels)) => (levels - 1) as f32,
            _ => return Ok(image),
        };
        let values = image.stored_values().into_iter().map(|level| level / white).collect();
        Image::from_pixels(image.name(), image.shape(), Pixels::Float(values))
    }

    /// Levels from 0 to 255 and values from 0 to 1 are easily confused.
    pub(super) fn warn_of_other_units(&self, images: &dyn Images, context: &Context) -> Result<()> {
        let Some([low, high]) = self.training().map(|training| training.range) else { return Ok(()) };
        let [least, most] = range(&images::read(images, 0)?.values);
        let ratio = least.abs().max(most.abs()) / low.abs().max(high.abs());
        if !(1.0 / 64.0..=64.0).contains(&ratio) {
            context.warn(message![images.describe(0), format!(": its values run from {least:.3} to {most:.3}, and the training images' from {low:.3} to {high:.3}: are they in the same units?")]);
        }
        Ok(())
    }
}
