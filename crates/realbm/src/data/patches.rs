//! Images seen as rows of square patches, none of which is stored.

use std::ops::Range;

use super::image::Pixels;
use super::{Image, Layout, Rows};
use crate::base::RowRef;
use crate::base::{Error, Result};

/// From this many images on, whole images are held out. Fewer are cut into about this many blocks.
const ENOUGH_GROUPS: usize = 64;

/// Which patches of an image are rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// For training: every position. With fewer than 64 images, they are first cut into large blocks
    /// that no patch crosses, so that a held-out block shares no pixel with the training patches.
    Everywhere,
    /// For scoring: side by side from the top left corner, row by row. Pixels left over are not used.
    Grid,
}

/// The patches of some images, on the 0 to 1 scale.
///
/// A level is spread evenly over its interval by noise that depends only on the seed, the image's
/// content and the patch's position, so a patch always reads the same.
#[derive(Debug)]
pub struct Patches {
    images: Vec<Image>,
    regions: Vec<Region>,
    side: usize,
    stride: usize,
    seed: u64,
    len: usize,
}

/// A rectangle of patch positions, held out as one.
#[derive(Debug)]
struct Region {
    first_row: usize,
    image: usize,
    /// A hash of the image's pixels, so that copies of an image are held out together.
    content: u64,
    top: usize,
    left: usize,
    across: usize,
}

impl Patches {
    /// Patches of `side` pixels a side. They are in colour if `colour` is true, and grey otherwise.
    pub fn new(
        images: Vec<Image>,
        side: usize,
        colour: bool,
        placement: Placement,
        seed: u64,
    ) -> Result<Self> {
        if side == 0 {
            return Err(Error::setting("patch", "must be at least 1"));
        }
        if images.is_empty() {
            return Err(Error::data("there are no images to cut into patches".to_owned()));
        }
        let images = images
            .into_iter()
            .map(|image| image.on_unit_scale().into_colour(colour))
            .collect::<Result<Vec<_>>>()?;
        let pixels: usize = images.iter().map(|image| image.shape()[0] * image.shape()[1]).sum();
        let (stride, block) = match placement {
            Placement::Grid => (side, usize::MAX),
            Placement::Everywhere if images.len() >= ENOUGH_GROUPS => (1, usize::MAX),
            Placement::Everywhere => (1, (pixels / ENOUGH_GROUPS).isqrt().max(side.saturating_mul(3))),
        };
        let (mut regions, mut len) = (Vec::new(), 0);
        for (index, image) in images.iter().enumerate() {
            let [height, width, _] = image.shape();
            image.require_patch(side)?;
            let content = content_hash(image);
            let positions = |span: &Range<usize>| (span.len() - side) / stride + 1;
            for rows in cut(height, block) {
                for columns in cut(width, block) {
                    let (top, left, across) = (rows.start, columns.start, positions(&columns));
                    regions.push(Region { first_row: len, image: index, content, top, left, across });
                    len += across * positions(&rows);
                }
            }
        }
        Ok(Self { images, regions, side, stride, seed, len })
    }

    /// The image that a row comes from, and the x and y of its top left pixel.
    pub fn position(&self, row: usize) -> (&Image, usize, usize) {
        let (region, x, y) = self.find(row);
        (&self.images[region.image], x, y)
    }

    fn find(&self, row: usize) -> (&Region, usize, usize) {
        let region = &self.regions[self.regions.partition_point(|region| region.first_row <= row) - 1];
        let (down, across) =
            ((row - region.first_row) / region.across, (row - region.first_row) % region.across);
        (region, region.left + across * self.stride, region.top + down * self.stride)
    }

    fn channels(&self) -> usize {
        self.images[0].shape()[2]
    }

    fn copy<T: Copy + Into<f64>>(&self, from_corner: &[T], image_width: usize, out: &mut [f64]) {
        let lines = from_corner.chunks(image_width * self.channels());
        for (out, line) in out.chunks_mut(self.side * self.channels()).zip(lines) {
            out.iter_mut().zip(line).for_each(|(out, &sample)| *out = sample.into());
        }
    }
}

impl Rows for Patches {
    fn len(&self) -> usize {
        self.len
    }

    fn width(&self) -> usize {
        self.side * self.side * self.channels()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        let (region, x, y) = self.find(row);
        let image = &self.images[region.image];
        let [_, width, channels] = image.shape();
        let corner = (y * width + x) * channels;
        match image.pixels() {
            Pixels::Eight(pixels) => self.copy(&pixels[corner..], width, out),
            Pixels::Sixteen(pixels) => self.copy(&pixels[corner..], width, out),
            Pixels::Float(pixels) => self.copy(&pixels[corner..], width, out),
        }
        if let Some(levels) = image.levels() {
            dequantise(out, levels, mix(mix(region.content ^ mix(self.seed)) ^ corner as u64));
        }
    }

    fn layout(&self) -> Layout {
        Layout::Patches { side: self.side, channels: self.channels() }
    }

    fn source(&self) -> String {
        match &self.images[..] {
            [image] => image.name().to_owned(),
            images => format!("{} images", images.len()),
        }
    }

    fn locate(&self, row: usize) -> RowRef {
        let (image, x, y) = self.position(row);
        RowRef::new(image.name(), row).at(format!("the patch at x = {x}, y = {y}"))
    }

    fn group(&self, row: usize) -> Option<u64> {
        let (region, ..) = self.find(row);
        Some(mix(mix(region.content ^ region.top as u64) ^ region.left as u64))
    }

    fn fingerprint(&self) -> u64 {
        let sizes = [self.width(), self.side, self.stride, self.len].map(|size| size as u64);
        let regions = self.regions.iter().flat_map(|region| [region.content, region.across as u64]);
        sizes.into_iter().chain(regions).fold(self.seed, |hash, part| mix(hash ^ part))
    }
}

/// Nearly equal spans that cover `length`, each at least `block` long where it can be.
fn cut(length: usize, block: usize) -> impl Iterator<Item = Range<usize>> {
    let count = (length / block).max(1);
    (0..count).map(move |index| index * length / count..(index + 1) * length / count)
}

/// Turn levels into uniform draws from their intervals, with 16 bits of noise each.
fn dequantise(values: &mut [f64], levels: u32, key: u64) {
    let step = 1.0 / f64::from(levels);
    for (index, four) in values.chunks_mut(4).enumerate() {
        let noise = mix(key.wrapping_add(index as u64));
        for (lane, value) in four.iter_mut().enumerate() {
            *value = (*value + (f64::from((noise >> (16 * lane)) as u16) + 0.5) / 65536.0) * step;
        }
    }
}

fn content_hash(image: &Image) -> u64 {
    let bytes = match image.pixels() {
        Pixels::Eight(pixels) => &pixels[..],
        Pixels::Sixteen(pixels) => bytemuck::cast_slice(pixels),
        Pixels::Float(pixels) => bytemuck::cast_slice(pixels),
    };
    mix(crc32fast::hash(bytes).into())
}

/// SplitMix64's output for the state `index` steps from zero.
fn mix(index: u64) -> u64 {
    let bits = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
