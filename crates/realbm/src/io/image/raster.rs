//! What every decoder gives, and its way to an upright [`Image`].

use exif::{In, Tag, Value};
use image::metadata::Orientation;
use ndarray::Axis;

use crate::base::Result;
use crate::data::{Image, Length, Pixels, Resolution, shaped};

/// A type that files keep a channel's value in.
pub trait Sample: Copy + Default + Into<f32> {
    const WHITE: f32;
    const PIXELS: fn(Vec<Self>) -> Pixels;

    fn nearest(value: f32) -> Self;
}

impl Sample for u8 {
    const WHITE: f32 = 255.0;
    const PIXELS: fn(Vec<Self>) -> Pixels = Pixels::Eight;

    fn nearest(value: f32) -> Self {
        (value + 0.5) as Self
    }
}

impl Sample for u16 {
    const WHITE: f32 = 65535.0;
    const PIXELS: fn(Vec<Self>) -> Pixels = Pixels::Sixteen;

    fn nearest(value: f32) -> Self {
        (value + 0.5) as Self
    }
}

impl Sample for f32 {
    const WHITE: f32 = 1.0;
    const PIXELS: fn(Vec<Self>) -> Pixels = Pixels::Float;

    fn nearest(value: f32) -> Self {
        value
    }
}

/// Pixels in the file's order. The last of 2 or 4 channels is alpha.
pub struct Raster<T> {
    pub shape: [usize; 3],
    pub values: Vec<T>,
}

/// What a file says beside its pixels.
#[derive(Default)]
pub struct Notes {
    pub orientation: Option<Orientation>,
    pub profile: Option<Vec<u8>>,
    pub resolution: Option<Resolution>,
}

impl Resolution {
    /// Unless the numbers say nothing.
    pub(super) fn new(pixels: [f64; 2], per: Option<Length>) -> Option<Self> {
        let is_sound = pixels.iter().all(|count| (1e-9..4e9).contains(count));
        (is_sound && (per.is_some() || pixels != [1.0; 2])).then_some(Self { pixels, per })
    }

    /// With the code that TIFF and EXIF give the unit.
    pub(super) fn tagged(pixels: [f64; 2], unit: Option<u32>) -> Option<Self> {
        let per = match unit {
            None | Some(2) => Some(Length::Inch),
            Some(3) => Some(Length::Centimetre),
            _ => None,
        };
        Self::new(pixels, per)
    }
}

impl Notes {
    /// Of a PNG or a JPEG. Its own `resolution` goes before that of its EXIF data, if it has a unit.
    pub fn new(exif: Option<&[u8]>, profile: Option<Vec<u8>>, resolution: Option<Resolution>) -> Self {
        let in_exif = || {
            let read = exif::Reader::new().continue_on_error(true).read_raw(exif?.to_vec());
            let fields = read.or_else(|cause| cause.distill_partial_result(drop)).ok()?;
            let value = |tag| fields.get_field(tag, In::PRIMARY).map(|field| &field.value);
            let count = |tag| match value(tag)? {
                Value::Rational(numbers) => numbers.first().map(exif::Rational::to_f64),
                _ => None,
            };
            let unit = value(Tag::ResolutionUnit).and_then(|unit| unit.get_uint(0));
            Resolution::tagged([count(Tag::XResolution)?, count(Tag::YResolution)?], unit)
        };
        let resolution = resolution.filter(|own| own.per.is_some()).or_else(in_exif).or(resolution);
        Self { orientation: exif.and_then(Orientation::from_exif_chunk), profile, resolution }
    }
}

impl<T: Sample> Raster<T> {
    pub fn into_image(
        self,
        name: &str,
        Notes { orientation, profile, mut resolution }: Notes,
    ) -> Result<Image> {
        let code = orientation.map_or(1, Orientation::to_exif);
        let Self { shape: [height, width, channels], mut values } = self.upright(code);
        if code > 4 {
            resolution.iter_mut().for_each(|resolution| resolution.pixels.reverse());
        }
        let colours = if channels < 3 { 1 } else { 3 };
        let alpha = (channels > colours).then(|| {
            let alpha = |pixel: &[T]| u16::nearest(pixel[colours].into() * (u16::WHITE / T::WHITE));
            let alpha = values.chunks(channels).map(alpha).collect();
            let mut places = (0..channels).cycle();
            values.retain(|_| places.next() != Some(colours));
            values.shrink_to_fit();
            alpha
        });
        let mut image = Image::from_pixels(name, [height, width, colours], (T::PIXELS)(values))?;
        (image.alpha, image.profile, image.resolution) = (alpha, profile, resolution);
        Ok(image)
    }

    /// `code` is an EXIF orientation.
    fn upright(self, code: u8) -> Self {
        if code == 1 {
            return self;
        }
        let mut array = shaped(self.shape, self.values);
        if matches!(code, 3 | 4 | 6 | 7) {
            array.invert_axis(Axis(0));
        }
        if matches!(code, 2 | 3 | 7 | 8) {
            array.invert_axis(Axis(1));
        }
        if code > 4 {
            array.swap_axes(0, 1);
        }
        let mut values = Vec::with_capacity(array.len());
        array.iter().for_each(|&value| values.push(value));
        Self { shape: array.dim().into(), values }
    }
}
