//! An image, with its depth, alpha, colour profile and resolution kept.

use super::scale::{Scale, are_levels};
use crate::base::{Error, Result};

/// An upright image, grey or colour, with or without alpha.
///
/// On the 0 to 1 scale, level `k` of `n` stands for the interval from `k / n` to `(k + 1) / n`.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    name: String,
    height: usize,
    width: usize,
    channels: usize,
    pixels: Pixels,
    /// From 0, transparent, to 65,535.
    pub(crate) alpha: Option<Vec<u16>>,
    /// An ICC profile, which is only carried along.
    #[cfg_attr(not(feature = "images"), allow(dead_code))]
    pub(crate) profile: Option<Vec<u8>>,
    /// So is this.
    pub(crate) resolution: Option<Resolution>,
    /// That of [`value`](Self::value), which only floats can have another of.
    pub(crate) scale: Scale,
}

/// Pixels per unit of length, across and down. With no unit, files still give their ratio a meaning.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Resolution {
    pub pixels: [f64; 2],
    pub per: Option<Length>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "images"), allow(dead_code))]
pub(crate) enum Length {
    Inch,
    Centimetre,
}

/// Values by row, then column, then channel.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Pixels {
    /// 256 levels.
    Eight(Vec<u8>),
    /// 65,536 levels.
    Sixteen(Vec<u16>),
    /// On the 0 to 1 scale, which they may stray outside. If they lie far outside, see [`Image::on_unit_scale`].
    Float(Vec<f32>),
}

impl Pixels {
    fn scale(&self) -> Scale {
        if let Self::Float(values) = self { Scale::of(values) } else { Scale::Unit }
    }
}

impl Image {
    /// An image of shape `[height, width, channels]` from values on the 0 to 1 scale. `levels` is 256 or
    /// 65,536, and values outside the scale are then clipped; `None` keeps them as floats.
    pub fn from_values(name: &str, shape: [usize; 3], levels: Option<u32>, values: &[f32]) -> Result<Self> {
        check_finite(name, shape, values)?;
        // A cast to an integer rounds down, and clips.
        let pixels = match levels {
            Some(256) => Pixels::Eight(values.iter().map(|value| (value * 256.0) as u8).collect()),
            Some(65536) => Pixels::Sixteen(values.iter().map(|value| (value * 65536.0) as u16).collect()),
            Some(levels) => {
                return Err(Error::data(format!("{name}: an image has 256 or 65536 levels, not {levels}")));
            }
            None => Pixels::Float(values.to_vec()),
        };
        Self::from_pixels(name, shape, pixels)
    }

    /// An image of shape `[height, width, channels]` that takes over these values.
    pub fn from_pixels(name: &str, shape: [usize; 3], pixels: Pixels) -> Result<Self> {
        let [height, width, channels] = shape;
        let count = match &pixels {
            Pixels::Eight(levels) => levels.len(),
            Pixels::Sixteen(levels) => levels.len(),
            Pixels::Float(values) => check_finite(name, shape, values).map(|()| values.len())?,
        };
        if !matches!(channels, 1 | 3)
            || count == 0
            || count != height.saturating_mul(width).saturating_mul(channels)
        {
            return Err(Error::data(format!(
                "{name}: {count} values do not make a grey or colour image of shape {shape:?}"
            )));
        }
        let (name, scale) = (name.to_owned(), pixels.scale());
        Ok(Self {
            name,
            height,
            width,
            channels,
            pixels,
            alpha: None,
            profile: None,
            resolution: None,
            scale,
        })
    }

    /// The image on the 0 to 1 scale, as models of patches read it. Floats that are whole numbers up to 255 or 65,535
    /// become those levels. Others that lie far outside 0 to 1 are scaled from 0 to 255 if they fit that, and otherwise
    /// from their own range.
    pub fn on_unit_scale(mut self) -> Self {
        let scale = std::mem::replace(&mut self.scale, Scale::Unit);
        let Pixels::Float(values) = &mut self.pixels else { return self };
        match scale {
            Scale::Unit => {}
            Scale::Levels(256) if are_levels(values, 256) => {
                self.pixels = Pixels::Eight(values.iter().map(|&level| level as u8).collect());
            }
            Scale::Levels(65536) if are_levels(values, 65536) => {
                self.pixels = Pixels::Sixteen(values.iter().map(|&level| level as u16).collect());
            }
            _ => values.iter_mut().for_each(|value| *value = scale.shade(*value)),
        }
        self
    }

    /// Tell the scale afresh, once values have been replaced.
    pub(crate) fn find_scale(&mut self) {
        self.scale = self.pixels.scale();
    }

    /// A picture of differences in the image's own levels, one for each value, at its depth and with its resolution.
    pub fn picture_of(&self, differences: Vec<f32>) -> Result<Self> {
        let pixels = match self.pixels {
            Pixels::Eight(_) => Pixels::Eight(differences.iter().map(|value| value.round() as u8).collect()),
            Pixels::Sixteen(_) => {
                Pixels::Sixteen(differences.iter().map(|value| value.round() as u16).collect())
            }
            Pixels::Float(_) => Pixels::Float(differences),
        };
        let scale = match self.scale {
            Scale::Own { span, .. } => Scale::Own { black: 0.0, span },
            scale => scale,
        };
        Ok(Self {
            scale,
            resolution: self.resolution,
            ..Self::from_pixels(&self.name, self.shape(), pixels)?
        })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `[height, width, channels]`, with 1 or 3 channels; alpha is not counted.
    pub fn shape(&self) -> [usize; 3] {
        [self.height, self.width, self.channels]
    }

    /// 256, 65,536, or `None` for floats.
    pub fn levels(&self) -> Option<u32> {
        match self.pixels {
            Pixels::Eight(_) => Some(1 << 8),
            Pixels::Sixteen(_) => Some(1 << 16),
            Pixels::Float(_) => None,
        }
    }

    /// The middle of each level's interval, by row, then column, then channel.
    pub fn values(&self) -> Vec<f32> {
        (0..self.height * self.width * self.channels).map(|at| self.value(at)).collect()
    }

    /// Whether any pixel has a hue. A grey picture saved with three channels has none.
    pub fn has_colour(&self) -> bool {
        fn any_hue<T: PartialEq>(pixels: &[T]) -> bool {
            pixels.as_chunks().0.iter().any(|[red, green, blue]| red != green || green != blue)
        }
        self.channels == 3
            && match &self.pixels {
                Pixels::Eight(pixels) => any_hue(pixels),
                Pixels::Sixteen(pixels) => any_hue(pixels),
                Pixels::Float(pixels) => any_hue(pixels),
            }
    }

    /// The image with three channels, or with one: its luma by ITU-R BT.601.
    pub fn into_colour(self, colour: bool) -> Result<Self> {
        let luma = |[red, green, blue]: &[f32; 3]| 0.299 * red + 0.587 * green + 0.114 * blue;
        let (channels, values): (usize, Vec<f32>) = match (self.channels, colour) {
            (3, false) => (1, self.values().as_chunks().0.iter().map(luma).collect()),
            (1, true) => (3, self.values().into_iter().flat_map(|grey| [grey; 3]).collect()),
            _ => return Ok(self),
        };
        let image =
            Self::from_values(&self.name, [self.height, self.width, channels], self.levels(), &values)?;
        Ok(Self { alpha: self.alpha, resolution: self.resolution, scale: self.scale, ..image })
    }

    /// The values as they are stored: levels, or floats.
    pub fn stored_values(&self) -> Vec<f32> {
        (0..self.height * self.width * self.channels).map(|at| self.stored(at)).collect()
    }

    fn stored(&self, at: usize) -> f32 {
        match &self.pixels {
            Pixels::Eight(levels) => levels[at].into(),
            Pixels::Sixteen(levels) => levels[at].into(),
            Pixels::Float(values) => values[at],
        }
    }

    /// The same, in their own type.
    pub fn into_pixels(self) -> Pixels {
        self.pixels
    }

    /// As a mask for `image`: whether each pixel is nearer white than black, and not transparent. A mask with no such
    /// pixel, as one of 0s and 1s, marks those that are not black.
    pub fn marks_on(&self, image: &Self) -> Result<Vec<bool>> {
        if (self.height, self.width) != (image.height, image.width) {
            return Err(Error::data(format!(
                "{}: the mask is {}x{}, but {} is {}x{}",
                self.name, self.width, self.height, image.name, image.width, image.height
            )));
        }
        let marks = |is_light: &dyn Fn(std::ops::Range<usize>) -> bool| {
            let is_marked = |pixel: usize| {
                is_light(pixel * self.channels..(pixel + 1) * self.channels)
                    && self.alpha.as_ref().is_none_or(|alpha| alpha[pixel] > u16::MAX / 2)
            };
            Vec::from_iter((0..self.height * self.width).map(is_marked))
        };
        let white =
            marks(&|values| 2.0 * values.map(|at| self.shade(at)).sum::<f32>() > self.channels as f32);
        Ok(if white.contains(&true) {
            white
        } else {
            marks(&|mut values| values.any(|at| self.stored(at) > 0.0))
        })
    }

    /// Whether it has an alpha channel.
    pub fn has_alpha(&self) -> bool {
        self.alpha.is_some()
    }

    /// One of [`values`](Self::values).
    #[inline]
    pub(crate) fn value(&self, at: usize) -> f32 {
        match &self.pixels {
            Pixels::Eight(levels) => (f32::from(levels[at]) + 0.5) / 256.0,
            Pixels::Sixteen(levels) => (f32::from(levels[at]) + 0.5) / 65536.0,
            Pixels::Float(values) => values[at],
        }
    }

    /// The same on the 0 to 1 scale, even if it is a float on another.
    pub(crate) fn shade(&self, at: usize) -> f32 {
        self.scale.shade(self.value(at))
    }

    #[inline]
    pub(crate) fn set_value(&mut self, at: usize, value: f32) {
        match &mut self.pixels {
            Pixels::Eight(levels) => levels[at] = (value * 256.0) as u8,
            Pixels::Sixteen(levels) => levels[at] = (value * 65536.0) as u16,
            Pixels::Float(values) => values[at] = value.clamp(f32::MIN, f32::MAX),
        }
    }

    /// The least and the greatest of its values.
    pub(crate) fn extremes(&self) -> (f64, f64) {
        let values = (0..self.height * self.width * self.channels).map(|at| f64::from(self.value(at)));
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
    }

    pub(crate) fn require_patch(&self, side: usize) -> Result<()> {
        let Self { name, height, width, .. } = self;
        if side <= *height.min(width) {
            return Ok(());
        }
        Err(Error::data(format!(
            "{name}: the image is {width}x{height}, smaller than a patch of {side}x{side}"
        )))
    }

    pub(super) fn pixels(&self) -> &Pixels {
        &self.pixels
    }
}

fn check_finite(name: &str, [_, width, channels]: [usize; 3], values: &[f32]) -> Result<()> {
    let Some(at) = values.iter().position(|value| !value.is_finite()) else { return Ok(()) };
    let (pixel, width) = (at / channels.max(1), width.max(1));
    let (y, x) = (pixel / width, pixel % width);
    Err(Error::data(format!("{name}: the pixel at x = {x}, y = {y} is {}", values[at])))
}
