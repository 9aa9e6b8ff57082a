//! Writing an image, with one copy of its pixels at most.

use std::io::Cursor;
use std::path::Path;

use bytemuck::Pod;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::tiff::TiffEncoder;
use image::{ExtendedColorType as Pixel, ImageEncoder, ImageFormat, ImageResult};

use super::FORMATS;
use crate::base::{Error, Result};
use crate::data::Image;
use crate::io::output::write_atomically;

const JPEG_QUALITY: u8 = 95;

impl Image {
    /// Write the image in the format that `path` ends in.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let format = ImageFormat::from_path(path).ok().filter(|format| FORMATS.contains(format));
        let unknown =
            || Error::data(format!("{}: an image's name ends in .png, .jpg or .tif", path.display()));
        let bytes = self.encode(format.ok_or_else(unknown)?)?;
        write_atomically(path, |out| out.write_all(&bytes))
    }

    /// The bytes of a PNG file. Floats get 16 bits.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        self.encode(ImageFormat::Png)
    }

    /// The bytes of a JPEG file, which has 8 bits and no alpha.
    pub fn to_jpeg(&self) -> Result<Vec<u8>> {
        self.encode(ImageFormat::Jpeg)
    }

    /// The bytes of a TIFF file. Grey floats get 16 bits, and grey with alpha gets three channels.
    pub fn to_tiff(&self) -> Result<Vec<u8>> {
        self.encode(ImageFormat::Tiff)
    }

    fn encode(&self, format: ImageFormat) -> Result<Vec<u8>> {
        let refuse = |problem: String| Error::data(format!("{}: cannot be encoded: {problem}", self.name()));
        let [height, width, _] = self.shape();
        if u32::try_from(width.max(height)).is_err() {
            return Err(refuse("it is too large".to_owned()));
        }
        let mut bytes = Cursor::new(Vec::new());
        let written = match format {
            ImageFormat::Jpeg => self.write(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY), format),
            ImageFormat::Tiff => self.write(TiffEncoder::new(&mut bytes), format),
            _ => self.write(PngEncoder::new(&mut bytes), format),
        };
        written.map_err(|cause| refuse(cause.to_string()))?;
        Ok(bytes.into_inner())
    }

    fn write(&self, mut encoder: impl ImageEncoder, format: ImageFormat) -> ImageResult<()> {
        let [height, width, channels] = self.shape();
        let alpha = self.alpha.as_deref().filter(|_| format != ImageFormat::Jpeg);
        // The TIFF encoder takes alpha and floats only with colour.
        let colours = if alpha.is_some() && format == ImageFormat::Tiff { 3 } else { channels };
        if let Some(profile) = self.profile.as_ref().filter(|profile| describes(profile, colours)) {
            encoder.set_icc_profile(profile.clone()).map_err(image::ImageError::Unsupported)?;
        }
        let (extra, width, height) = (usize::from(alpha.is_some()), width as u32, height as u32);
        let write = |bytes: &[u8], pixel| encoder.write_image(bytes, width, height, pixel);
        if self.levels() == Some(256) || format == ImageFormat::Jpeg {
            let pixel = [Pixel::L8, Pixel::La8, Pixel::Rgb8, Pixel::Rgba8][colours + extra - 1];
            let values =
                self.interleaved(colours, alpha, |value| (value * 256.0) as u8, |alpha| (alpha >> 8) as u8);
            write(&values, pixel)
        } else if self.levels().is_none() && format == ImageFormat::Tiff && colours == 3 {
            let values = self.interleaved(
                colours,
                alpha,
                |value| value,
                |alpha| f32::from(alpha) / f32::from(u16::MAX),
            );
            write(bytemuck::cast_slice(&values), [Pixel::Rgb32F, Pixel::Rgba32F][extra])
        } else {
            let pixel = [Pixel::L16, Pixel::La16, Pixel::Rgb16, Pixel::Rgba16][colours + extra - 1];
            let values = self.interleaved(colours, alpha, |value| (value * 65536.0) as u16, |alpha| alpha);
            write(bytemuck::cast_slice(&values), pixel)
        }
    }

    /// Each pixel's `colours` values, converted from the 0 to 1 scale, and then its alpha.
    fn interleaved<T: Pod>(
        &self,
        colours: usize,
        alpha: Option<&[u16]>,
        convert: impl Fn(f32) -> T,
        convert_alpha: impl Fn(u16) -> T,
    ) -> Vec<T> {
        let [height, width, channels] = self.shape();
        let pixels = height * width;
        let mut out = Vec::with_capacity(pixels * (colours + usize::from(alpha.is_some())));
        for pixel in 0..pixels {
            let at = |colour: usize| pixel * channels + colour.min(channels - 1);
            out.extend((0..colours).map(|colour| convert(self.value(at(colour)))));
            out.extend(alpha.map(|alpha| convert_alpha(alpha[pixel])));
        }
        out
    }
}

/// Whether an ICC profile is for pixels of this many colours. That of a CMYK file is not, once it is decoded.
fn describes(profile: &[u8], colours: usize) -> bool {
    profile.get(16..20) == Some(if colours == 3 { b"RGB " } else { b"GRAY" })
}
