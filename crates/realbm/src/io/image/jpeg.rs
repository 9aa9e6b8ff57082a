//! JPEG files.

use image::codecs::jpeg::{JpegEncoder, PixelDensity, PixelDensityUnit};
use image::{ExtendedColorType, ImageEncoder};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Attempt;
use super::raster::{Notes, Raster};
use crate::base::limits::check_image;
use crate::data::{Image, Length, Resolution};

const QUALITY: u8 = 95;
const JFIF: u8 = 0xe0;
const START_OF_SCAN: u8 = 0xda;

pub fn read(name: &str, bytes: &[u8]) -> Attempt<Image> {
    let scans = segment(bytes, START_OF_SCAN).unwrap_or_default();
    if !scans.windows(2).any(|pair| pair == [0xff, 0xd9]) {
        return Err("it is cut off".into());
    }
    let (raster, notes) = decode(name, bytes)?;
    Ok(raster.into_image(name, notes)?)
}

pub fn decode(name: &str, bytes: &[u8]) -> Attempt<(Raster<u8>, Notes)> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().ok_or("it has no size")?;
    let space =
        decoder.input_colorspace().filter(|&space| space == ColorSpace::Luma).unwrap_or(ColorSpace::RGB);
    check_image(name, width, height, 2 * space.num_components())?;
    // Untidy headers do no harm, but a lenient decoder fills what follows a damaged scan with grey.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
    let values = decoder.decode().map_err(|cause| format!("its pixels are damaged: {cause}"))?;
    let notes = Notes::new(decoder.exif().map(Vec::as_slice), decoder.icc_profile(), resolution(bytes));
    Ok((Raster { shape: [height, width, space.num_components()], values }, notes))
}

/// The file from the first segment with this marker, if one comes no later than the first scan.
fn segment(bytes: &[u8], marker: u8) -> Option<&[u8]> {
    let mut rest = bytes.get(2..)?;
    loop {
        rest = match *rest {
            [0xff, found, ..] if found == marker => return Some(rest),
            [] | [0xff, START_OF_SCAN, ..] => return None,
            // A segment is stepped over whole, since it may hold a thumbnail with markers of its own.
            [0xff, 0xc0..=0xfe, high, low, ..] => {
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..)?
            }
            [_, ..] => &rest[1..],
        };
    }
}

/// The decoder passes over it.
fn resolution(bytes: &[u8]) -> Option<Resolution> {
    let [_, _, unit, a, b, c, d, ..] = *segment(bytes, JFIF)?.get(4..)?.strip_prefix(b"JFIF\0")? else {
        return None;
    };
    let per = *[None, Some(Length::Inch), Some(Length::Centimetre)].get(usize::from(unit))?;
    Resolution::new([[a, b], [c, d]].map(|count| u16::from_be_bytes(count).into()), per)
}

/// The header holds whole numbers, so the unit is the one that rounds them least.
fn density(resolution: Resolution) -> Option<PixelDensity> {
    let (inches, centimetres) = (PixelDensityUnit::Inches, PixelDensityUnit::Centimeters);
    let choices = match resolution.per {
        Some(Length::Inch) => vec![(1.0, inches), (1.0 / 2.54, centimetres)],
        Some(Length::Centimetre) => vec![(1.0, centimetres), (2.54, inches)],
        None => vec![(resolution.ratio_factor(), PixelDensityUnit::PixelAspectRatio)],
    };
    let rounded = |(factor, unit): (f64, _)| {
        let counts = resolution.pixels.map(|count| count * factor);
        let loss: f64 = counts.iter().map(|count| (count.round() / count - 1.0).abs()).sum();
        let density = counts.map(|count| count.round() as u16).into();
        counts
            .iter()
            .all(|count| (0.5..65535.5).contains(count))
            .then_some((loss, PixelDensity { density, unit }))
    };
    choices.into_iter().filter_map(rounded).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

pub fn write(image: &Image) -> Attempt<Vec<u8>> {
    let ([height, width, channels], mut bytes) = (image.shape(), Vec::new());
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, QUALITY);
    encoder.set_pixel_density(image.resolution.and_then(density).unwrap_or_default());
    if let Some(profile) = image.fitting_profile() {
        encoder.set_icc_profile(profile.to_vec())?;
    }
    // What alpha hides must not come to light, so the image is laid on white.
    let on_white = |at: usize| {
        let opacity = image.alpha.as_ref().map_or(1.0, |alpha| f32::from(alpha[at / channels]) / 65535.0);
        ((opacity * image.shade(at).clamp(0.0, 1.0) + (1.0 - opacity)) * 256.0) as u8
    };
    let values = Vec::from_iter((0..height * width * channels).map(on_white));
    let pixel = if channels == 3 { ExtendedColorType::Rgb8 } else { ExtendedColorType::L8 };
    encoder.write_image(&values, width.try_into()?, height.try_into()?, pixel)?;
    Ok(bytes)
}
