//! One page of a TIFF, put together from its strips or tiles.

use image::metadata::Orientation;
use tiff::decoder::ifd::Value;
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::Bytes;
use super::colours::{Colours, unsupported};
use crate::base::limits::check_image;
use crate::data::{Image, Resolution};
use crate::io::image::raster::{Notes, Raster, Sample};
use crate::io::image::{Attempt, jpeg};

const UNSIGNED: u16 = 1;
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;
const JPEG: u16 = 7;

struct Page<'a, 'b> {
    name: &'a str,
    decoder: &'a mut Decoder<Bytes<'b>>,
    bits: u16,
    samples: usize,
    is_jpeg: bool,
}

/// A tag's first number.
fn number(decoder: &mut Decoder<Bytes<'_>>, tag: Tag, usual: u16) -> Attempt<u16> {
    Ok(decoder.find_tag_unsigned_vec(tag)?.and_then(|numbers| numbers.first().copied()).unwrap_or(usual))
}

pub fn read(name: &str, decoder: &mut Decoder<Bytes<'_>>) -> Attempt<Image> {
    let (bits, format) =
        (number(decoder, Tag::BitsPerSample, 1)?, number(decoder, Tag::SampleFormat, UNSIGNED)?);
    let samples = number(decoder, Tag::SamplesPerPixel, 1)?.into();
    let is_jpeg = number(decoder, Tag::Compression, 1)? == JPEG;
    let colours = Colours::new(
        number(decoder, Tag::PhotometricInterpretation, 1)?,
        samples,
        decoder.find_tag_unsigned_vec(Tag::ExtraSamples)?,
        is_jpeg,
    )?;
    let page = Page { name, decoder, bits, samples, is_jpeg };
    match (format, bits) {
        (UNSIGNED, 1 | 2 | 4 | 8) => page.read::<u8>(colours),
        (UNSIGNED, 16) => page.read::<u16>(colours),
        (FLOAT, 16 | 32 | 64) => page.read::<f32>(colours),
        (UNSIGNED | SIGNED, 8 | 16 | 32 | 64) if colours.is_plain() => page.read::<f32>(colours),
        (UNSIGNED | SIGNED, 8 | 16 | 32 | 64) => Err(unsupported("alpha or inks in signed or 32-bit levels")),
        (UNSIGNED | SIGNED | FLOAT, _) => Err(unsupported(format_args!("{bits} bits in a value"))),
        _ => Err(unsupported("complex or untyped values")),
    }
}

impl Page<'_, '_> {
    fn read<T: Sample>(mut self, colours: Colours) -> Attempt<Image> {
        let raster = colours.convert(self.assemble::<T>()?);
        Ok(raster.into_image(self.name, self.notes())?)
    }

    /// The decoder's own assembly goes wrong on tiles in planes.
    fn assemble<T: Sample>(&mut self) -> Attempt<Raster<T>> {
        let sides = |(width, height): (u32, u32)| [height as usize, width as usize];
        let ([height, width], samples) = (sides(self.decoder.dimensions()?), self.samples);
        let [tall, wide] = sides(self.decoder.chunk_dimensions());
        let is_tiled = self.decoder.get_chunk_type() == ChunkType::Tile;
        // A damaged header can claim any size. A chunk, and then turning the pixels, takes a second copy.
        let bytes = samples * (size_of::<T>() + size_of::<T>().max(usize::from(self.bits) / 8));
        check_image(self.name, width, height, bytes)?;
        check_image(self.name, wide, if is_tiled { tall } else { 1 }, bytes)?;

        let [starts, lengths] = if is_tiled {
            [Tag::TileOffsets, Tag::TileByteCounts]
        } else {
            [Tag::StripOffsets, Tag::StripByteCounts]
        };
        let places =
            self.decoder.get_tag_u64_vec(starts)?.into_iter().zip(self.decoder.get_tag_u64_vec(lengths)?);
        let together = if number(self.decoder, Tag::PlanarConfiguration, 1)? == 2 { 1 } else { samples };
        let is_reversed = number(self.decoder, Tag::FillOrder, 1)? == 2 && !self.is_jpeg;
        let (across, down) = (width.div_ceil(wide), height.div_ceil(tall));
        let (mut values, mut line) = (vec![T::default(); height * width * samples], Vec::new());
        // A sparse file leaves out its blank chunks.
        for (index, (start, length)) in places.enumerate().filter(|(_, place)| *place != (0, 0)) {
            let (plane, top, left) =
                (index / (across * down), index / across % down * tall, index % across * wide);
            if self.is_jpeg {
                self.check_jpeg(start, length)?;
            }
            let (chunk, count) =
                (self.chunk(index.try_into()?, is_reversed)?, wide.min(width - left) * together);
            for row in 0..tall.min(height - top) {
                self.unpack(&chunk, row, count, &mut line);
                let out = &mut values[((top + row) * width + left) * samples + plane..];
                for (pixel, found) in out.chunks_mut(samples).zip(line.chunks(together)) {
                    pixel.iter_mut().zip(found).for_each(|(out, &value)| *out = T::nearest(value));
                }
            }
        }
        Ok(Raster { shape: [height, width, samples], values })
    }

    fn chunk(&mut self, index: u32, is_reversed: bool) -> Attempt<DecodingResult> {
        let (mut chunk, mut layout) =
            (DecodingResult::U8(Vec::new()), self.decoder.image_chunk_buffer_layout(index)?);
        layout.complete_len = layout.len;
        chunk.resize_to(&layout, &Limits::unlimited())?;
        self.decoder.inner().reversed = is_reversed;
        let read = self.decoder.read_chunk_bytes(index, chunk.as_buffer(0).as_bytes_mut());
        self.decoder.inner().reversed = false;
        Ok(read.map(|()| chunk)?)
    }

    /// The decoder would fill what follows any damage with grey.
    fn check_jpeg(&mut self, start: u64, length: u64) -> Attempt<()> {
        let tables = self.decoder.get_tag_u8_vec(Tag::JPEGTables).unwrap_or_default();
        let own = self.decoder.inner().part(start, length)?;
        let whole = match tables.strip_suffix(&[0xff, 0xd9]) {
            Some(tables) => [tables, own.get(2..).unwrap_or_default()].concat(),
            None => own,
        };
        jpeg::decode(self.name, &whole).map(drop)
    }

    /// A row of a chunk, which has `count` values.
    fn unpack(&self, chunk: &DecodingResult, row: usize, count: usize, out: &mut Vec<f32>) {
        let (span, bits) = (row * count..(row + 1) * count, usize::from(self.bits));
        out.clear();
        match chunk {
            DecodingResult::U8(bytes) if bits < 8 => {
                let (bytes, white) = (&bytes[row * (count * bits).div_ceil(8)..], (1 << bits) - 1);
                let level = |at: usize| (bytes[at * bits / 8] >> (8 - bits - at * bits % 8)) & white;
                out.extend((0..count).map(|at| f32::from(level(at) * (u8::MAX / white))));
            }
            DecodingResult::U8(values) => out.extend(values[span].iter().map(|&value| f32::from(value))),
            DecodingResult::U16(values) => out.extend(values[span].iter().map(|&value| f32::from(value))),
            DecodingResult::U32(values) => out.extend(values[span].iter().map(|&value| value as f32)),
            DecodingResult::U64(values) => out.extend(values[span].iter().map(|&value| value as f32)),
            DecodingResult::I8(values) => out.extend(values[span].iter().map(|&value| f32::from(value))),
            DecodingResult::I16(values) => out.extend(values[span].iter().map(|&value| f32::from(value))),
            DecodingResult::I32(values) => out.extend(values[span].iter().map(|&value| value as f32)),
            DecodingResult::I64(values) => out.extend(values[span].iter().map(|&value| value as f32)),
            DecodingResult::F16(values) => out.extend(values[span].iter().map(|value| value.to_f32())),
            DecodingResult::F32(values) => out.extend(&values[span]),
            DecodingResult::F64(values) => out.extend(values[span].iter().map(|&value| value as f32)),
        }
    }

    /// One that is damaged costs no pixels.
    fn notes(&mut self) -> Notes {
        let mut count = |tag| match self.decoder.get_tag(tag) {
            Ok(Value::Rational(above, below)) => f64::from(above) / f64::from(below),
            _ => f64::NAN,
        };
        let pixels = [count(Tag::XResolution), count(Tag::YResolution)];
        Notes {
            orientation: self
                .decoder
                .get_tag_unsigned(Tag::Orientation)
                .ok()
                .and_then(Orientation::from_exif),
            profile: self.decoder.get_tag_u8_vec(Tag::IccProfile).ok(),
            resolution: Resolution::tagged(pixels, self.decoder.get_tag_unsigned(Tag::ResolutionUnit).ok()),
        }
    }
}
