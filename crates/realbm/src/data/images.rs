//! The view that a convolutional model has of data.

use super::picture::{Picture, Size};
use super::{Image, Rows};
use crate::base::message;
use crate::base::{Error, Message, Result, limits};

/// Images, which may differ in size.
pub trait Images: Sync {
    /// How many images.
    fn len(&self) -> usize;

    /// The `[height, width, channels]` of one.
    fn shape(&self, index: usize) -> [usize; 3];

    /// Its values, by row, then column, then channel.
    fn values(&self, index: usize) -> Vec<f64>;

    /// Where it is, for messages.
    fn describe(&self, index: usize) -> Message;

    /// Whether there are no images.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// On the 0 to 1 scale.
impl Images for Vec<Image> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn shape(&self, index: usize) -> [usize; 3] {
        self[index].shape()
    }

    fn values(&self, index: usize) -> Vec<f64> {
        self[index].values().into_iter().map(f64::from).collect()
    }

    fn describe(&self, index: usize) -> Message {
        self[index].name().into()
    }
}

/// Rows, each of which is an image of the same shape.
pub struct ImageRows<'a> {
    rows: &'a dyn Rows,
    shape: [usize; 3],
}

impl<'a> ImageRows<'a> {
    /// `shape` is `[height, width, channels]`, and must fill a row.
    pub fn new(rows: &'a dyn Rows, shape: [usize; 3]) -> Result<Self> {
        if shape.iter().try_fold(1usize, |count, &side| count.checked_mul(side)) == Some(rows.width()) {
            return Ok(Self { rows, shape });
        }
        let (source, width) = (rows.source(), rows.width());
        Err(Error::data(format!("{source}: rows of {width} values are not images of shape {shape:?}")))
    }
}

impl Images for ImageRows<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn shape(&self, _: usize) -> [usize; 3] {
        self.shape
    }

    fn values(&self, index: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.rows.width()];
        self.rows.read(index, &mut values);
        values
    }

    fn describe(&self, index: usize) -> Message {
        self.rows.locate(index).into()
    }
}

/// The size of each image, if there are any, and each has these channels and room for the kernel.
pub fn sizes(images: &dyn Images, channels: usize, kernel: usize) -> Result<Vec<Size>> {
    if images.is_empty() {
        return Err(Error::data("there are no images"));
    }
    // What is kept of each image: its size, its score and its log Z.
    limits::check_memory(images.len().saturating_mul(128), "the result for these images")?;
    let size = |index| {
        let [height, width, found] = images.shape(index);
        let problem = if found != channels {
            format!(
                "has {found} channel{}, but the model takes {channels}",
                if found == 1 { "" } else { "s" }
            )
        } else if height.min(width) < kernel {
            format!("is {width} wide and {height} high, smaller than the {kernel}x{kernel} kernel")
        } else {
            return Ok([height, width]);
        };
        Err(Error::data(message![images.describe(index), ": ", problem]))
    };
    (0..images.len()).map(size).collect()
}

/// A hash by which a resumed fit knows the images again.
pub fn fingerprint(images: &dyn Images) -> u64 {
    let mut hasher = crc32fast::Hasher::new();
    for index in 0..images.len() {
        hasher.update(bytemuck::cast_slice(&images.shape(index)));
        hasher.update(bytemuck::cast_slice(&images.values(index)));
    }
    (images.len() as u64) << 32 | u64::from(hasher.finalize())
}

/// One image, with every value checked.
pub fn read(images: &dyn Images, index: usize) -> Result<Picture<f64>> {
    /// Sums of squares stay finite.
    const LARGEST: f64 = 1e100;

    let ([height, width, channels], values) = (images.shape(index), images.values(index));
    let problem = if values.len() != height * width * channels {
        format!("{} values do not make an image of shape {:?}", values.len(), images.shape(index))
    } else if let Some(at) = values.iter().position(|value| !(-LARGEST..=LARGEST).contains(value)) {
        format!(
            "the pixel at x = {}, y = {} is {:?}",
            at / channels % width,
            at / channels / width,
            values[at]
        )
    } else {
        return Ok(Picture { size: [height, width], values });
    };
    Err(Error::data(message![images.describe(index), ": ", problem]))
}
