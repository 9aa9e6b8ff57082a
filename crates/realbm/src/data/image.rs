//! PNG, JPEG and TIFF images, with their depth and alpha kept.

use std::io::Cursor;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, ImageResult};

use crate::output::write_atomically;
use crate::{Error, Result};

const JPEG_QUALITY: u8 = 95;
const FORMATS: [ImageFormat; 3] = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Tiff];

/// An upright image, grey or colour, with or without alpha.
///
/// On the 0 to 1 scale, level `k` of `n` stands for the interval from `k / n` to `(k + 1) / n`.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    name: String,
    height: usize,
    width: usize,
    channels: usize,
    samples: Samples,
    /// From 0, transparent, to 65,535.
    alpha: Option<Vec<u16>>,
}

/// Values by row, then column, then channel.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Samples {
    Eight(Vec<u8>),
    Sixteen(Vec<u16>),
    Float(Vec<f32>),
}

impl Image {
    /// Whether a file that starts with these bytes is a PNG, a JPEG or a TIFF.
    pub fn recognises(start: &[u8]) -> bool {
        image::guess_format(start).is_ok_and(|format| FORMATS.contains(&format))
    }

    /// Read the file at `path`, and turn it as its EXIF orientation says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
        Self::from_bytes(&path.display().to_string(), &bytes)
    }

    /// Read a file's bytes. Messages call the image `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |problem: &str| Error::Data(format!("{name}: {problem}"));
        let format = image::guess_format(bytes).ok().filter(|format| FORMATS.contains(format));
        let format = format.ok_or_else(|| refuse("this is not a PNG, JPEG or TIFF image"))?;
        if format == ImageFormat::Jpeg && !jpeg_is_whole(bytes) {
            return Err(refuse("the image is cut off"));
        }
        let decoded = decode(bytes, format).map_err(|cause| {
            refuse(&format!("the image cannot be read: {}", cause.to_string().trim().replace('\n', " ")))
        })?;
        let (height, width, colour) = (decoded.height() as usize, decoded.width() as usize, decoded.color());
        let alpha =
            colour.has_alpha().then(|| decoded.to_luma_alpha16().pixels().map(|pixel| pixel[1]).collect());
        let samples = match (colour.bytes_per_pixel() / colour.channel_count(), colour.has_color()) {
            (1, false) => Samples::Eight(decoded.into_luma8().into_raw()),
            (1, true) => Samples::Eight(decoded.into_rgb8().into_raw()),
            (2, false) => Samples::Sixteen(decoded.into_luma16().into_raw()),
            (2, true) => Samples::Sixteen(decoded.into_rgb16().into_raw()),
            _ => {
                return Self::from_values(name, [height, width, 3], None, &decoded.into_rgb32f())
                    .map(|image| Self { alpha, ..image });
            }
        };
        let channels = if colour.has_color() { 3 } else { 1 };
        Ok(Self { name: name.to_owned(), height, width, channels, samples, alpha })
    }

    /// An image of shape `[height, width, channels]` from values on the 0 to 1 scale. `levels` is 256 or
    /// 65,536, and values outside the scale are then clipped; `None` keeps them as floats.
    pub fn from_values(name: &str, shape: [usize; 3], levels: Option<u32>, values: &[f32]) -> Result<Self> {
        let refuse = |problem: String| Err(Error::Data(format!("{name}: {problem}")));
        let [height, width, channels] = shape;
        if !matches!(channels, 1 | 3) || values.is_empty() || values.len() != height * width * channels {
            return refuse(format!(
                "{} values do not make a grey or colour image of shape {shape:?}",
                values.len()
            ));
        }
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let (y, x) = (at / channels / width, at / channels % width);
            return refuse(format!("the pixel at x = {x}, y = {y} is {}", values[at]));
        }
        // A cast to an integer rounds down, and clips.
        let samples = match levels {
            Some(256) => Samples::Eight(values.iter().map(|value| (value * 256.0) as u8).collect()),
            Some(65536) => Samples::Sixteen(values.iter().map(|value| (value * 65536.0) as u16).collect()),
            Some(levels) => return refuse(format!("an image has 256 or 65536 levels, not {levels}")),
            None => Samples::Float(values.to_vec()),
        };
        Ok(Self { name: name.to_owned(), height, width, channels, samples, alpha: None })
    }

    /// An image of the same shape, depth and alpha, with these values.
    pub fn with_values(&self, values: &[f32]) -> Result<Self> {
        let image = Self::from_values(&self.name, self.shape(), self.levels(), values)?;
        Ok(Self { alpha: self.alpha.clone(), ..image })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `[height, width, channels]`, with 1 or 3 channels; alpha is not counted.
    pub fn shape(&self) -> [usize; 3] {
        [self.height, self.width, self.channels]
    }

    /// 256, 65,536, or `None` for floats.
    pub fn levels(&self) -> Option<u32> {
        match self.samples {
            Samples::Eight(_) => Some(1 << 8),
            Samples::Sixteen(_) => Some(1 << 16),
            Samples::Float(_) => None,
        }
    }

    /// The middle of each level's interval, by row, then column, then channel.
    pub fn values(&self) -> Vec<f32> {
        match &self.samples {
            Samples::Eight(levels) => levels.iter().map(|&level| (f32::from(level) + 0.5) / 256.0).collect(),
            Samples::Sixteen(levels) => {
                levels.iter().map(|&level| (f32::from(level) + 0.5) / 65536.0).collect()
            }
            Samples::Float(values) => values.clone(),
        }
    }

    /// Whether any pixel has a hue. A grey picture saved with three channels has none.
    pub fn has_colour(&self) -> bool {
        fn any_hue<T: PartialEq>(samples: &[T]) -> bool {
            samples.as_chunks().0.iter().any(|[red, green, blue]| red != green || green != blue)
        }
        self.channels == 3
            && match &self.samples {
                Samples::Eight(samples) => any_hue(samples),
                Samples::Sixteen(samples) => any_hue(samples),
                Samples::Float(samples) => any_hue(samples),
            }
    }

    /// The image with three channels, or with one: its luma by ITU-R BT.601.
    pub fn into_colour(self, colour: bool) -> Result<Self> {
        let luma = |[red, green, blue]: &[f32; 3]| 0.299 * red + 0.587 * green + 0.114 * blue;
        let (channels, values): (usize, Vec<f32>) = match (self.channels, colour) {
            (3, false) => (1, self.values().as_chunks().0.iter().map(luma).collect()),
            (1, true) => (3, self.values().into_iter().flat_map(|grey| [grey; 3]).collect()),
            _ => return Ok(self),
        };
        let image =
            Self::from_values(&self.name, [self.height, self.width, channels], self.levels(), &values)?;
        Ok(Self { alpha: self.alpha, ..image })
    }

    /// Write the image in the format that `path` ends in. JPEG has 8 bits and no alpha; floats get 16 bits.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let format = ImageFormat::from_path(path).ok().filter(|format| FORMATS.contains(format));
        let unknown =
            || Error::Data(format!("{}: an image's name ends in .png, .jpg or .tif", path.display()));
        let bytes = self.encode(format.ok_or_else(unknown)?)?;
        write_atomically(path, |out| out.write_all(&bytes))
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        self.encode(ImageFormat::Png)
    }

    pub(super) fn samples(&self) -> &Samples {
        &self.samples
    }

    fn encode(&self, format: ImageFormat) -> Result<Vec<u8>> {
        let refuse = |problem: String| Error::Data(format!("{}: cannot be encoded: {problem}", self.name));
        let mut bytes = Cursor::new(Vec::new());
        let image = self.to_dynamic(format).ok_or_else(|| refuse("it is too large".to_owned()))?;
        let written = match format {
            ImageFormat::Jpeg => {
                image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
            }
            _ => image.write_to(&mut bytes, format),
        };
        written.map_err(|cause| refuse(cause.to_string()))?;
        Ok(bytes.into_inner())
    }

    fn to_dynamic(&self, format: ImageFormat) -> Option<DynamicImage> {
        let (width, height) = (self.width.try_into().ok()?, self.height.try_into().ok()?);
        let alpha = self.alpha.as_ref().filter(|_| format != ImageFormat::Jpeg);
        // The TIFF encoder takes alpha only with colour.
        let copies = if alpha.is_some() && format == ImageFormat::Tiff { 3 / self.channels } else { 1 };
        let mut wide = Vec::new();
        for (index, pixel) in self.values().chunks(self.channels).enumerate() {
            wide.extend(pixel.iter().flat_map(|value| std::iter::repeat_n((value * 65536.0) as u16, copies)));
            wide.extend(alpha.map(|alpha| alpha[index]));
        }
        let channels = self.channels * copies + usize::from(alpha.is_some());
        if self.levels() == Some(256) || format == ImageFormat::Jpeg {
            let narrow: Vec<u8> = wide.iter().map(|level| (level >> 8) as u8).collect();
            return match channels {
                1 => ImageBuffer::from_raw(width, height, narrow).map(DynamicImage::ImageLuma8),
                2 => ImageBuffer::from_raw(width, height, narrow).map(DynamicImage::ImageLumaA8),
                3 => ImageBuffer::from_raw(width, height, narrow).map(DynamicImage::ImageRgb8),
                _ => ImageBuffer::from_raw(width, height, narrow).map(DynamicImage::ImageRgba8),
            };
        }
        match channels {
            1 => ImageBuffer::from_raw(width, height, wide).map(DynamicImage::ImageLuma16),
            2 => ImageBuffer::from_raw(width, height, wide).map(DynamicImage::ImageLumaA16),
            3 => ImageBuffer::from_raw(width, height, wide).map(DynamicImage::ImageRgb16),
            _ => ImageBuffer::from_raw(width, height, wide).map(DynamicImage::ImageRgba16),
        }
    }
}

fn decode(bytes: &[u8], format: ImageFormat) -> ImageResult<DynamicImage> {
    const MOST_BYTES: u64 = 4 << 30;

    let mut limits = image::Limits::default();
    limits.max_alloc = Some(MOST_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    // A damaged header can claim any size.
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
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
