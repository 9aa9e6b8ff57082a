//! An image's way to the prior and back: a tile at a time, in the prior's units and channels.

use std::ops::Range;

use super::canvas::Canvas;
use super::planes::Plane;
use super::prior::Prior;
use super::{Restorer, levels_of, span_of};
use crate::base::{Context, Error, Result};
use crate::data::Image;

/// The most pixels along a tile's side, without its margins.
const TILE: usize = 768;
/// Patch sides of context around a tile. The passes carry next to nothing farther.
const MARGIN: usize = 4;
/// The range of values that a prior suits, in standard deviations of its pixels. Other images are rescaled.
const USUAL_RANGE: (f64, f64) = (2.0, 12.0);
/// Hues are smoother than brightness, so their patches may lie this many pixels farther apart.
const HUE_SLACK: usize = 2;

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
    /// Those that a grey prior works on in turn. A colour prior takes every channel at once, and has none.
    pub planes: Vec<Plane>,
    /// A canvas holds `(value − middle) · gain`.
    pub middle: f64,
    pub gain: f64,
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
    pub fn new(
        restorer: &Restorer<'a>,
        image: &Image,
        mut planes: Vec<Plane>,
        context: &'a Context,
    ) -> Result<Self> {
        let prior = Prior::new(restorer.prior, context)?;
        image.require_patch(prior.side)?;
        if prior.channels > image.shape()[2] {
            let name = image.name();
            return Err(Error::data(format!(
                "{name}: the image is grey, but the prior is of colour patches"
            )));
        }
        planes.retain(|_| prior.channels == 1);
        let (low, high) = image.extremes();
        let usual = prior.scale * span_of(image, high - low);
        let range = if high > low { high - low } else { usual };
        let gain = (range / usual).clamp(USUAL_RANGE.0, USUAL_RANGE.1) / range;
        Ok(Self { prior, context, planes, middle: low.midpoint(high), gain })
    }

    pub fn tiles(&self, image: &Image) -> Vec<Tile> {
        self.tiles_of(image, TILE, MARGIN * self.prior.side)
    }

    /// Tiles of nearly equal size, whose sides are at most `side`.
    pub fn tiles_of(&self, image: &Image, side: usize, margin: usize) -> Vec<Tile> {
        let [height, width, _] = image.shape();
        let cut = |length: usize| {
            let count = length.div_ceil(side);
            (0..count).map(move |index| {
                let core = index * length / count..(index + 1) * length / count;
                // An even start lets tiles agree at half the size too.
                (core.start.saturating_sub(margin) & !1..length.min(core.end + margin), core)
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

    /// A canvas of every channel.
    pub fn read_channels(&self, image: &Image, tile: &Tile) -> Canvas {
        let [_, width, channels] = image.shape();
        let places = pixels(&tile.padded, width).flat_map(|pixel| pixel * channels..(pixel + 1) * channels);
        tile.canvas(
            channels,
            places.map(|at| ((f64::from(image.value(at)) - self.middle) * self.gain) as f32).collect(),
        )
    }

    /// A canvas for each plane, or one for a colour prior.
    pub fn split(&self, all: &Canvas) -> Vec<Canvas> {
        let [height, width, channels] = all.shape;
        let of_plane = |plane: &Plane| Canvas {
            origin: all.origin,
            shape: [height, width, 1],
            values: all.values.chunks(channels).map(|pixel| plane.mix(|channel| pixel[channel])).collect(),
            slack: if plane.is_hue { HUE_SLACK } else { 0 },
        };
        if self.planes.is_empty() { vec![all.clone()] } else { self.planes.iter().map(of_plane).collect() }
    }

    pub fn read(&self, image: &Image, tile: &Tile) -> Vec<Canvas> {
        self.split(&self.read_channels(image, tile))
    }

    /// One channel of one pixel of the planes, with each weight raised to `power`.
    fn mixed_back(&self, canvases: &[Canvas], pixel: usize, channel: usize, power: i32) -> Result<f64> {
        let share = |(plane, canvas): (&Plane, &Canvas)| plane.to[channel].powi(power) * canvas.values[pixel];
        let value: f32 = match self.planes[..] {
            [] => canvases[0].values[pixel * canvases[0].shape[2] + channel],
            _ => self.planes.iter().zip(canvases).map(share).sum(),
        };
        value
            .is_finite()
            .then_some(value.into())
            .ok_or_else(|| Error::data("the prior's energy overflows on this image"))
    }

    /// Write the core's values. `finish` is given each with its pixel and channel, and may leave it out.
    pub fn write(
        &self,
        canvases: &[Canvas],
        tile: &Tile,
        image: &mut Image,
        finish: impl Fn(usize, usize, f64) -> Option<f64>,
    ) -> Result<()> {
        let [_, width, channels] = image.shape();
        for (pixel, inner) in tile.core_pixels(width) {
            for channel in 0..channels {
                let value = self.mixed_back(canvases, inner, channel, 1)? / self.gain + self.middle;
                if let Some(value) = finish(pixel, channel, value) {
                    image.set_value(pixel * channels + channel, value as f32);
                }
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
        let ([_, width, channels], level) = (image.shape(), self.gain / levels_of(image));
        for (pixel, inner) in tile.core_pixels(width) {
            for channel in 0..channels {
                let deviation = self.mixed_back(variances, inner, channel, 2)?.sqrt() / level;
                out[pixel * channels + channel] = (deviation as f32).min(f32::MAX);
            }
        }
        Ok(())
    }
}
