//! PNG files.

use std::borrow::Cow;
use std::io::Cursor;

use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Info, PixelDimensions, Transformations, Unit};

use super::Attempt;
use super::raster::{Notes, Raster};
use crate::base::limits::check_image;
use crate::data::{Image, Length, Resolution};

pub fn read(name: &str, bytes: &[u8]) -> Attempt<Image> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let mut reader = decoder.read_info()?;
    let (info, (colour, depth)) = (reader.info(), reader.output_color_type());
    let shape @ [height, width, channels] = [info.height as usize, info.width as usize, colour.samples()];
    // A damaged header can claim any size. Turning the pixels takes a second copy.
    check_image(name, width, height, 2 * channels * (depth as usize / 8))?;
    let resolution = info.pixel_dims.and_then(|PixelDimensions { xppu, yppu, unit }| match unit {
        Unit::Meter => {
            Resolution::new([xppu, yppu].map(|count| f64::from(count) / 100.0), Some(Length::Centimetre))
        }
        Unit::Unspecified => Resolution::new([xppu, yppu].map(f64::from), None),
    });
    let notes =
        Notes::new(info.exif_metadata.as_deref(), info.icc_profile.as_deref().map(Vec::from), resolution);
    Ok(if depth == BitDepth::Sixteen {
        let mut values = vec![0u16; height * width * channels];
        reader.next_frame(bytemuck::cast_slice_mut(&mut values))?;
        values.iter_mut().for_each(|value| *value = u16::from_be(*value));
        Raster { shape, values }.into_image(name, notes)?
    } else {
        let mut values = vec![0u8; height * width * channels];
        reader.next_frame(&mut values)?;
        Raster { shape, values }.into_image(name, notes)?
    })
}

pub fn write(image: &Image) -> Attempt<Vec<u8>> {
    let [height, width, colours] = image.shape();
    let mut info = Info::with_size(width.try_into()?, height.try_into()?);
    info.icc_profile = image.fitting_profile().map(Cow::Borrowed);
    info.pixel_dims = image.resolution.map(|resolution| {
        let (factor, unit) = match resolution.per {
            Some(Length::Inch) => (100.0 / 2.54, Unit::Meter),
            Some(Length::Centimetre) => (100.0, Unit::Meter),
            None => (resolution.ratio_factor(), Unit::Unspecified),
        };
        let [xppu, yppu] = resolution.pixels.map(|count| (count * factor).round() as u32);
        PixelDimensions { xppu, yppu, unit }
    });
    let (mut bytes, is_eight) = (Vec::new(), image.shows_in_eight_bits());
    let mut encoder = Encoder::with_info(&mut bytes, info)?;
    let types = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    encoder.set_color(types[colours + usize::from(image.has_alpha()) - 1]);
    encoder.set_depth(if is_eight { BitDepth::Eight } else { BitDepth::Sixteen });
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    if is_eight {
        writer.write_image_data(&image.in_eight_bits())?;
    } else {
        let mut values = image.in_sixteen_bits();
        values.iter_mut().for_each(|value| *value = value.to_be());
        writer.write_image_data(bytemuck::cast_slice(&values))?;
    }
    writer.finish()?;
    Ok(bytes)
}
