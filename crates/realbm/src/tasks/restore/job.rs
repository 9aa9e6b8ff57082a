//! An image's way to the prior and back: a tile at a time, in the prior's units and channels.

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::ops::Range;

use super::canvas::Canvas;
use super::prior::Prior;
use super::{Restorer, levels_of};
use crate::base::{Context, Error, Result};
use crate::data::Image;

/// The most pixels along a tile's side, without its margins.
const TILE: usize = 768;
/// Patch sides of context around a tile. The passes carry next to nothing farther.
const MARGIN: usize = 3;
/// The range of values that a prior suits, in standard deviations of its pixels. Other images are rescaled.
const USUAL_RANGE: (f64, f64) = (2.0, 12.0);
/// Hues are smoother than brightness, so their patches may lie this many pixels farther apart.
const HUE_SLACK: usize = 2;

const THIRD: f32 = 0.577_350_26;
/// Brightness and two hues. They are orthonormal, so noise is as strong in each as in a channel.
const OPPONENTS: [[f32; 3]; 3] = [
    [THIRD; 3],
    [FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2],
    [THIRD * FRAC_1_SQRT_2, -THIRD * SQRT_2, THIRD * FRAC_1_SQRT_2],
];

/// A part of an image that the prior works on alone.
#[derive(Clone, Copy)]
enum Plane {
    /// Every channel.
    Whole,
    /// One mixture of three channels, and what it adds back to each.
    Mixed { from: [f32; 3], to: [f32; 3] },
}

/// A rectangle of an image, and the margins that are read with it.
#[derive(Clone)]
pub struct Tile {
    /// Rows, and columns.
    core: [Range<usize>; 2],
    padded: [Range<usize>; 2],
}

pub struct Job<'a> {
    pub prior: Prior<'a>,
    pub context: &'a Context,
    planes: Vec<Plane>,
    /// A canvas holds `(value − middle) · gain`.
    middle: f64,
    gain: f64,
}

/// Each pixel's number in an image of this width, row by row.
fn pixels([rows, columns]: &[Range<usize>; 2], width: usize) -> impl Iterator<Item = usize> + use<> {
    let columns = columns.clone();
    rows.clone().flat_map(move |y| y * width + columns.start..y * width + columns.end)
}

impl Tile {
    /// The number of each pixel of the core, in the image and in the padded tile.
    fn core_pixels(&self, width: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let inner = [0, 1].map(|axis| {
            let (core, first) = (&self.core[axis], self.padded[axis].start);
            core.start - first..core.end - first
        });
        pixels(&self.core, width).zip(pixels(&inner, self.padded[1].len()))
    }

    fn canvas(&self, channels: usize, values: Vec<f32>) -> Canvas {
        let [rows, columns] = &self.padded;
        Canvas {
            origin: [rows.start, columns.start],
            shape: [rows.len(), columns.len(), channels],
            values,
            slack: 0,
        }
    }

    /// 1 at each missing value, or `None` if the core has none.
    pub fn marks(&self, missing: &[bool], width: usize, channels: usize) -> Option<Canvas> {
        let marks = pixels(&self.padded, width)
            .flat_map(|pixel| std::iter::repeat_n(f32::from(missing[pixel]), channels));
        pixels(&self.core, width).any(|pixel| missing[pixel]).then(|| self.canvas(channels, marks.collect()))
    }
}

impl<'a> Job<'a> {
    pub fn new(restorer: &Restorer<'a>, image: &Image, context: &'a Context) -> Result<Self> {
        let (channels, colour) = (image.shape()[2], image.has_colour());
        let prior = Prior::new(restorer.prior, context)?;
        image.require_patch(prior.side)?;
        let planes = match (channels, prior.channels) {
            (1, 3) => {
                let name = image.name();
                return Err(Error::data(format!(
                    "{name}: the image is grey, but the prior is of colour patches"
                )));
            }
            (3, 1) if colour => OPPONENTS.map(|mixture| Plane::Mixed { from: mixture, to: mixture }).to_vec(),
            (3, 1) => vec![Plane::Mixed { from: [1.0, 0.0, 0.0], to: [1.0; 3] }],
            _ => vec![Plane::Whole],
        };
        let (low, high) = image.extremes();
        let usual = prior.scale * image.scale.span();
        let range = if high > low { high - low } else { usual };
        let gain = (range / usual).clamp(USUAL_RANGE.0, USUAL_RANGE.1) / range;
        Ok(Self { prior, context, planes, middle: low.midpoint(high), gain })
    }

    /// Multiply the contrast of every canvas.
    pub fn magnify(&mut self, factor: f64) {
        self.gain *= factor;
    }

    /// A difference in the image's own levels, on a canvas.
    pub fn on_canvas(&self, difference: f64, image: &Image) -> f64 {
        difference / levels_of(image) * self.gain
    }

    /// Tiles of nearly equal size.
    pub fn tiles(&self, image: &Image) -> Vec<Tile> {
        let ([height, width, _], margin) = (image.shape(), MARGIN * self.prior.side);
        let cut = |length: usize| {
            let count = length.div_ceil(TILE);
            (0..count).map(move |index| {
                let core = index * length / count..(index + 1) * length / count;
                (core.start.saturating_sub(margin)..length.min(core.end + margin), core)
            })
        };
        let row = |(padded, core): (Range<usize>, Range<usize>)| {
            cut(width).map(move |across| Tile {
                padded: [padded.clone(), across.0],
                core: [core.clone(), across.1],
            })
        };
        cut(height).flat_map(row).collect()
    }

    /// A canvas for each plane.
    pub fn read(&self, image: &Image, tile: &Tile) -> Vec<Canvas> {
        let [_, width, channels] = image.shape();
        let value = |pixel: usize, channel: usize| {
            ((f64::from(image.value(pixel * channels + channel)) - self.middle) * self.gain) as f32
        };
        let read = |(index, plane): (usize, &Plane)| {
            let pixels = pixels(&tile.padded, width);
            let values = match plane {
                Plane::Whole => {
                    pixels.flat_map(|pixel| (0..channels).map(move |channel| value(pixel, channel))).collect()
                }
                Plane::Mixed { from, .. } => pixels
                    .map(|pixel| (0..3).map(|channel| from[channel] * value(pixel, channel)).sum())
                    .collect(),
            };
            Canvas {
                slack: if index == 0 { 0 } else { HUE_SLACK },
                ..tile.canvas(self.prior.channels, values)
            }
        };
        self.planes.iter().enumerate().map(read).collect()
    }

    /// One channel of one pixel of the planes, with each weight raised to `power`.
    fn mixed_back(&self, canvases: &[Canvas], pixel: usize, channel: usize, power: i32) -> Result<f64> {
        let share = |(plane, canvas): (&Plane, &Canvas)| match plane {
            Plane::Whole => canvas.values[pixel * canvas.shape[2] + channel],
            Plane::Mixed { to, .. } => to[channel].powi(power) * canvas.values[pixel],
        };
        let value: f32 = self.planes.iter().zip(canvases).map(share).sum();
        value
            .is_finite()
            .then_some(value.into())
            .ok_or_else(|| Error::data("the prior's energy overflows on this image"))
    }

    /// Write the core's pixels that `wanted` accepts.
    pub fn write(
        &self,
        canvases: &[Canvas],
        tile: &Tile,
        image: &mut Image,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let [_, width, channels] = image.shape();
        for (pixel, inner) in tile.core_pixels(width).filter(|&(pixel, _)| wanted(pixel)) {
            for channel in 0..channels {
                let value = self.mixed_back(canvases, inner, channel, 1)? / self.gain + self.middle;
                image.set_value(pixel * channels + channel, value as f32);
            }
        }
        Ok(())
    }

    /// Write the core's standard deviations, in the image's own levels, given the planes' variances.
    pub fn write_deviations(
        &self,
        variances: &[Canvas],
        tile: &Tile,
        image: &Image,
        out: &mut [f32],
    ) -> Result<()> {
        let ([_, width, channels], level) = (image.shape(), self.on_canvas(1.0, image));
        for (pixel, inner) in tile.core_pixels(width) {
            for channel in 0..channels {
                let deviation = self.mixed_back(variances, inner, channel, 2)?.sqrt() / level;
                out[pixel * channels + channel] = (deviation as f32).min(f32::MAX);
            }
        }
        Ok(())
    }
}
