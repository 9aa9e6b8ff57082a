//! Writing a TIFF of one page or more, uncompressed.

use std::io::{self, Cursor, Seek, Write};

use tiff::encoder::{DirectoryEncoder, Rational, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::Tag;

use crate::data::{Image, Length, Resolution};
use crate::io::image::Attempt;

const STRIP_BYTES: usize = 1 << 20;
/// Offsets of 32 bits reach this far, with room for the tags.
const LARGEST_PLAIN: u64 = 4_000_000_000;

/// A TIFF file that is written a page at a time.
pub struct TiffStack<W: Write + Seek>(Encoder<W>);

enum Encoder<W: Write + Seek> {
    Plain(TiffEncoder<W, TiffKindStandard>),
    Big(TiffEncoder<W, TiffKindBig>),
}

impl<W: Write + Seek> TiffStack<W> {
    /// For so many `pages`, none larger than `largest`. Over 4 GB it is a BigTIFF.
    pub fn new(out: W, largest: &Image, pages: usize) -> io::Result<Self> {
        let encoder = match bytes(largest).saturating_mul(pages as u64) {
            ..LARGEST_PLAIN => TiffEncoder::new_generic(out).map(Encoder::Plain),
            _ => TiffEncoder::new_generic(out).map(Encoder::Big),
        };
        encoder.map(Self).map_err(io::Error::other)
    }

    /// Write the next page.
    pub fn add(&mut self, page: &Image) -> io::Result<()> {
        let added = match &mut self.0 {
            Encoder::Plain(encoder) => add(encoder, page),
            Encoder::Big(encoder) => add(encoder, page),
        };
        added.map_err(|cause| io::Error::other(format!("{}: cannot be encoded: {cause}", page.name())))
    }
}

pub fn write(pages: &[Image]) -> Attempt<Vec<u8>> {
    let (mut out, largest) = (Cursor::new(Vec::new()), pages.iter().max_by_key(|page| bytes(page)));
    let mut stack = TiffStack::new(&mut out, largest.ok_or("it has no pages")?, pages.len())?;
    pages.iter().try_for_each(|page| stack.add(page))?;
    Ok(out.into_inner())
}

fn bytes(page: &Image) -> u64 {
    let [height, width, _] = page.shape();
    (height * width * channels(page) * depth(page) + page.fitting_profile().map_or(0, <[u8]>::len)) as u64
}

fn channels(page: &Image) -> usize {
    page.shape()[2] + usize::from(page.has_alpha())
}

/// Bytes in a value.
fn depth(page: &Image) -> usize {
    page.levels().map_or(4, |levels| levels.ilog2() as usize / 8)
}

fn add<W: Write + Seek, K: TiffKind>(encoder: &mut TiffEncoder<W, K>, page: &Image) -> Attempt<()> {
    let directory = encoder.image_directory()?;
    // The encoder states the machine's own byte order.
    match depth(page) {
        1 => write_page(directory, page, &page.in_eight_bits()),
        2 => write_page(directory, page, bytemuck::cast_slice(&page.in_sixteen_bits())),
        _ => write_page(directory, page, bytemuck::cast_slice(&page.in_floats())),
    }
}

fn write_page<W: Write + Seek, K: TiffKind>(
    mut directory: DirectoryEncoder<'_, W, K>,
    page: &Image,
    pixels: &[u8],
) -> Attempt<()> {
    let ([height, width, colours], channels) = (page.shape(), channels(page));
    let rows = STRIP_BYTES.div_ceil(pixels.len() / height).min(height);
    let (mut starts, mut lengths) = (Vec::new(), Vec::new());
    for strip in pixels.chunks(rows * (pixels.len() / height)) {
        starts.push(K::convert_offset(directory.write_data(strip)?)?);
        lengths.push(K::convert_offset(strip.len() as u64)?);
    }
    // Tags start at an even place.
    directory.write_data(&[0u8][..pixels.len() % 2])?;
    directory.write_tag(Tag::StripOffsets, K::convert_slice(&starts))?;
    directory.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
    for (tag, size) in [(Tag::ImageWidth, width), (Tag::ImageLength, height), (Tag::RowsPerStrip, rows)] {
        directory.write_tag(tag, u32::try_from(size)?)?;
    }
    let Resolution { pixels: [across, down], per } =
        page.resolution.unwrap_or(Resolution { pixels: [1.0; 2], per: None });
    let codes: [(Tag, u16, usize); 7] = [
        (Tag::Compression, 1, 1),
        (Tag::PhotometricInterpretation, if colours == 3 { 2 } else { 1 }, 1),
        (Tag::SamplesPerPixel, channels as u16, 1),
        (Tag::BitsPerSample, 8 * depth(page) as u16, channels),
        (Tag::SampleFormat, if page.levels().is_some() { 1 } else { 3 }, channels),
        (Tag::ExtraSamples, 2, channels - colours),
        (Tag::ResolutionUnit, per.map_or(1, |unit| if unit == Length::Inch { 2 } else { 3 }), 1),
    ];
    for (tag, code, count) in codes.into_iter().filter(|&(.., count)| count > 0) {
        directory.write_tag(tag, &[code; 4][..count])?;
    }
    directory.write_tag(Tag::XResolution, fraction(across))?;
    directory.write_tag(Tag::YResolution, fraction(down))?;
    if let Some(profile) = page.fitting_profile() {
        directory.write_tag(Tag::IccProfile, profile)?;
    }
    Ok(directory.finish()?)
}

/// With as few decimals as it needs, and as many as there is room for.
fn fraction(number: f64) -> Rational {
    let mut below = 1.0;
    while (number * below).fract() != 0.0 && number.max(1.0) * below < 4e8 {
        below *= 10.0;
    }
    Rational { n: (number * below).round() as u32, d: below as u32 }
}
