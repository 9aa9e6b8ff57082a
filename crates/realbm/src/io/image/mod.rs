//! Reading PNG, JPEG and TIFF files.

mod encode;

use std::io::Cursor;
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use crate::base::limits::check_image;
use crate::base::{Error, Result};
use crate::data::{Image, Pixels};

const FORMATS: [ImageFormat; 3] = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Tiff];

impl Image {
    /// Read the file at `path`, and turn it as its EXIF orientation says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
        Self::from_bytes(&path.display().to_string(), &bytes)
    }

    /// Read a file's bytes. Messages call the image `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |problem: &str| Error::data(format!("{name}: {problem}"));
        let format = format_of(bytes).ok_or_else(|| refuse("this is not a PNG, JPEG or TIFF image"))?;
        if format == ImageFormat::Jpeg && !jpeg_is_whole(bytes) {
            return Err(refuse("the image is cut off"));
        }
        let (decoded, profile) = decode(name, bytes, format)?;
        let (height, width, colour) = (decoded.height() as usize, decoded.width() as usize, decoded.color());
        let alpha =
            colour.has_alpha().then(|| decoded.to_luma_alpha16().pixels().map(|pixel| pixel[1]).collect());
        let pixels = match (colour.bytes_per_pixel() / colour.channel_count(), colour.has_color()) {
            (1, false) => Pixels::Eight(decoded.into_luma8().into_raw()),
            (1, true) => Pixels::Eight(decoded.into_rgb8().into_raw()),
            (2, false) => Pixels::Sixteen(decoded.into_luma16().into_raw()),
            (2, true) => Pixels::Sixteen(decoded.into_rgb16().into_raw()),
            _ => Pixels::Float(decoded.into_rgb32f().into_raw()),
        };
        let channels = if colour.has_color() { 3 } else { 1 };
        let mut image = Self::from_pixels(name, [height, width, channels], pixels)?;
        (image.alpha, image.profile) = (alpha, profile);
        Ok(image)
    }
}

fn format_of(start: &[u8]) -> Option<ImageFormat> {
    // The decoder reads BigTIFF, but `guess_format` does not know it.
    if start.starts_with(b"II+\0") || start.starts_with(b"MM\0+") {
        return Some(ImageFormat::Tiff);
    }
    image::guess_format(start).ok().filter(|format| FORMATS.contains(format))
}

/// The upright image, and its colour profile.
fn decode(name: &str, bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Option<Vec<u8>>)> {
    const MOST_BYTES: u64 = 4 << 30;

    let unreadable = |cause: ImageError| {
        let advice = match cause {
            ImageError::Unsupported(_) => "; save it as a PNG, or as a TIFF of unsigned grey or RGB levels",
            _ => "",
        };
        Error::data(format!(
            "{name}: the image cannot be read: {}{advice}",
            cause.to_string().trim().replace('\n', " ")
        ))
    };
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(MOST_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    // A damaged header can claim any size. Turning or converting the pixels takes a second copy.
    let ((width, height), depth) = (decoder.dimensions(), decoder.color_type().bytes_per_pixel());
    check_image(name, width as usize, height as usize, 2 * usize::from(depth))?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let profile = decoder.icc_profile().ok().flatten();
    let mut image = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    image.apply_orientation(orientation);
    Ok((image, profile))
}

/// Whether the end marker follows the first scan. The decoder would fill a missing part with grey.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;

    let mut rest = &bytes[2..];
    loop {
        rest = match *rest {
            [0xff, START_OF_SCAN, ..] => return rest.windows(2).any(|pair| pair == [0xff, 0xd9]),
            // A segment is stepped over whole, since it may hold a thumbnail with markers of its own.
            [0xff, 0xc0..=0xfe, high, low, ..] => {
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            [_, ..] => &rest[1..],
            [] => return false,
        };
    }
}
