//! Writing an image, with one copy of its pixels at most.

use std::path::Path;

use super::{Attempt, jpeg, png, tiff};
use crate::base::{Error, Result};
use crate::data::{Image, Resolution};
use crate::io::output::write_atomically;

impl Image {
    /// Write the image in the format that `path` ends in.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "png" => self.to_png(),
            "jpg" | "jpeg" | "jfif" => self.to_jpeg(),
            "tif" | "tiff" => self.to_tiff(),
            _ => Err(Error::data(format!("{}: an image's name ends in .png, .jpg or .tif", path.display()))),
        }?;
        write_atomically(path, |out| out.write_all(&bytes))
    }

    /// The bytes of a PNG file. Floats get 16 bits, or 8 if they run from 0 to 255.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        self.encoded(png::write(self))
    }

    /// The bytes of a JPEG file, which has 8 bits. An image with alpha is laid on white.
    pub fn to_jpeg(&self) -> Result<Vec<u8>> {
        self.encoded(jpeg::write(self))
    }

    /// The bytes of a TIFF file, which loses nothing.
    pub fn to_tiff(&self) -> Result<Vec<u8>> {
        Self::stack_to_tiff(std::slice::from_ref(self))
    }

    /// The bytes of a TIFF file with a page for each image.
    pub fn stack_to_tiff(pages: &[Self]) -> Result<Vec<u8>> {
        pages.first().ok_or_else(|| Error::data("there are no images to write"))?.encoded(tiff::write(pages))
    }

    fn encoded(&self, bytes: Attempt<Vec<u8>>) -> Result<Vec<u8>> {
        bytes.map_err(|cause| Error::data(format!("{}: cannot be encoded: {cause}", self.name())))
    }

    /// The ICC profile, if it is for these colours. That of a CMYK file is not, once it is decoded.
    pub(super) fn fitting_profile(&self) -> Option<&[u8]> {
        let space = if self.shape()[2] == 3 { b"RGB " } else { b"GRAY" };
        self.profile.as_deref().filter(|profile| profile.get(16..20) == Some(space))
    }

    pub(super) fn shows_in_eight_bits(&self) -> bool {
        self.levels().map_or(self.scale.span(), f64::from) == 256.0
    }

    pub(super) fn in_eight_bits(&self) -> Vec<u8> {
        self.interleaved(|at| (self.shade(at) * 256.0) as u8, |alpha| (alpha >> 8) as u8)
    }

    pub(super) fn in_sixteen_bits(&self) -> Vec<u16> {
        self.interleaved(|at| (self.shade(at) * 65536.0) as u16, |alpha| alpha)
    }

    pub(super) fn in_floats(&self) -> Vec<f32> {
        self.interleaved(|at| self.value(at), |alpha| f32::from(alpha) / 65535.0)
    }

    /// Each pixel's values, and then its alpha.
    fn interleaved<T>(&self, value: impl Fn(usize) -> T, convert_alpha: impl Fn(u16) -> T) -> Vec<T> {
        let [height, width, channels] = self.shape();
        let mut out = Vec::with_capacity(height * width * (channels + usize::from(self.has_alpha())));
        for pixel in 0..height * width {
            out.extend((pixel * channels..(pixel + 1) * channels).map(&value));
            out.extend(self.alpha.as_ref().map(|alpha| convert_alpha(alpha[pixel])));
        }
        out
    }
}

impl Resolution {
    /// What makes a bare ratio fit for whole numbers of 16 bits.
    pub(super) fn ratio_factor(self) -> f64 {
        let fits = self.pixels.iter().all(|&count| count.fract() == 0.0 && count < 65536.0);
        if fits { 1.0 } else { 10_000.0 / self.pixels[0].max(self.pixels[1]) }
    }
}
