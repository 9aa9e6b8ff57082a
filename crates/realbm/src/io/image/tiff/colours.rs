//! What the values of a TIFF's pixel mean, and their way to grey or RGB.

use std::fmt::Display;

use crate::io::image::raster::{Raster, Sample};
use crate::io::image::{Attempt, Cause};

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Grey,
    Rgb,
    Cmyk,
    YCbCr,
}

#[derive(Clone, Copy, PartialEq)]
enum Alpha {
    Plain,
    Premultiplied,
}

#[derive(Clone, Copy)]
pub struct Colours {
    space: Space,
    alpha: Option<Alpha>,
}

pub fn unsupported(feature: impl Display) -> Cause {
    format!("a TIFF with {feature} is not supported; save it as a PNG, or as a TIFF of grey or RGB levels")
        .into()
}

impl Colours {
    /// From the tags `PhotometricInterpretation`, `SamplesPerPixel` and `ExtraSamples`.
    pub fn new(photometric: u16, samples: usize, extra: Option<Vec<u16>>, is_jpeg: bool) -> Attempt<Self> {
        let (space, own) = match photometric {
            0 | 1 => (Space::Grey, 1),
            2 => (Space::Rgb, 3),
            5 => (Space::Cmyk, 4),
            6 if is_jpeg => (Space::YCbCr, 3),
            6 => return Err(unsupported("YCbCr colours but no JPEG compression")),
            3 => return Err(unsupported("a palette")),
            8..=10 => return Err(unsupported("Lab colours")),
            other => return Err(unsupported(format_args!("photometric interpretation {other}"))),
        };
        let alpha = match (samples.checked_sub(own), extra.as_deref()) {
            (Some(0), _) => None,
            (Some(1), Some([1])) => Some(Alpha::Premultiplied),
            (Some(1), Some([2])) => Some(Alpha::Plain),
            // Many programs write RGBA without the tag.
            (Some(1), None) if space != Space::Grey => Some(Alpha::Plain),
            (Some(_), _) => {
                return Err(unsupported(format_args!(
                    "an extra band that is not alpha ({samples} bands in all)"
                )));
            }
            (None, _) => {
                return Err(unsupported(format_args!("{samples} bands where its colours need {own}")));
            }
        };
        Ok(Self { space, alpha })
    }

    /// Whether the values can be used without knowing which one is white.
    pub fn is_plain(self) -> bool {
        matches!(self.space, Space::Grey | Space::Rgb) && self.alpha.is_none()
    }

    pub fn convert<T: Sample>(
        self,
        Raster { shape: [height, width, samples], mut values }: Raster<T>,
    ) -> Raster<T> {
        let channels = samples - usize::from(self.space == Space::Cmyk);
        let is_ready =
            matches!(self.space, Space::Grey | Space::Rgb) && self.alpha != Some(Alpha::Premultiplied);
        for at in 0..if is_ready { 0 } else { height * width } {
            let mut pixel = [0f32; 5];
            pixel
                .iter_mut()
                .zip(&values[at * samples..][..samples])
                .for_each(|(out, &value)| *out = value.into());
            let opacity = pixel[samples - 1] / T::WHITE;
            if self.alpha == Some(Alpha::Premultiplied) && opacity > 0.0 {
                pixel[..samples - 1].iter_mut().for_each(|value| *value /= opacity);
            }
            let converted = self.space.to_rgb(pixel, T::WHITE).map(T::nearest);
            values[at * channels..][..channels].copy_from_slice(&converted[..channels]);
        }
        values.truncate(height * width * channels);
        Raster { shape: [height, width, channels], values }
    }
}

impl Space {
    /// Any alpha follows the colours, before and after.
    fn to_rgb(self, [first, second, third, fourth, fifth]: [f32; 5], white: f32) -> [f32; 4] {
        match self {
            Self::Grey | Self::Rgb => [first, second, third, fourth],
            Self::Cmyk => {
                let light = |ink: f32| (white - ink) * (1.0 - fourth / white);
                [light(first), light(second), light(third), fifth]
            }
            Self::YCbCr => {
                let (blue, red) = (second - 128.0, third - 128.0);
                [
                    first + 1.402 * red,
                    first - 0.344_136 * blue - 0.714_136 * red,
                    first + 1.772 * blue,
                    fourth,
                ]
            }
        }
    }
}
