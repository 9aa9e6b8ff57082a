//! An array as numpy lays it out: bytes of any real type, read in place.

mod dtype;

use std::fmt::Debug;
use std::ops::Range;

pub use self::dtype::Dtype;
use super::{Image, Rows};
use crate::base::limits::check_image;
use crate::base::{Error, Result};

/// A `.npy` array of any real type, in either byte order and either memory order.
///
/// As [`Rows`], the first axis counts the rows, and a 1-D array is one column.
#[derive(Debug)]
pub struct NpyArray {
    pub(crate) name: String,
    pub(crate) form: Form,
    pub(crate) storage: Box<dyn Storage>,
}

/// How an array's values lie among its bytes.
#[derive(Debug)]
pub struct Form {
    pub dtype: Dtype,
    pub fortran_order: bool,
    pub shape: Vec<usize>,
}

/// Where those bytes are.
pub trait Storage: Debug + Send + Sync {
    /// Show `visit` some rows, among them `row`, laid out as an array of only those would be, and which they are.
    fn around(
        &self,
        form: &Form,
        row: usize,
        visit: &mut dyn FnMut(&[u8], Range<usize>),
    ) -> std::io::Result<()>;

    /// Give back any memory that reading took.
    fn release(&self) {}
}

impl NpyArray {
    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.form.shape
    }

    /// The images of an array of shape (n, height, width), (n, height, width, channels) or, for one
    /// image, (height, width) or (height, width, 3). Unsigned 8 and 16 bit values are levels; floats are kept as they are.
    pub fn images(&self) -> Result<impl ExactSizeIterator<Item = Result<Image>> + '_> {
        let refuse = |problem: &str| Err(Error::data(format!("{}: {problem}", self.name)));
        let (count, height, width, channels) = match *self.shape() {
            [height, width] => (1, height, width, 1),
            [height, width, 3] => (1, height, width, 3),
            [count, height, width] => (count, height, width, 1),
            [count, height, width, channels @ (1 | 3)] => (count, height, width, channels),
            ref shape => {
                return refuse(&format!(
                    "shape {shape:?} is neither (rows, columns) nor (images, height, width[, 1 or 3 channels])"
                ));
            }
        };
        let levels = match (self.form.dtype.family, self.form.dtype.size) {
            ('u', 1) => Some(1 << 8),
            ('u', 2) => Some(1 << 16),
            ('f' | 'b', _) => None,
            _ => return refuse("images must be uint8, uint16 or floats"),
        };
        check_image(&self.name, width, height, channels * (size_of::<f64>() + size_of::<f32>()))?;
        let rows_each = self.len() / count;
        Ok((0..count).map(move |index| {
            let mut values = vec![0.0; rows_each * self.width()];
            for (row, out) in values.chunks_mut(self.width()).enumerate() {
                self.read(index * rows_each + row, out);
            }
            let scaled = |value: f64| levels.map_or(value, |levels| (value + 0.5) / f64::from(levels)) as f32;
            let values: Vec<f32> = values.into_iter().map(scaled).collect();
            let name = format!("{}, image {}", self.name, index + 1);
            Image::from_values(&name, [height, width, channels], levels, &values)
        }))
    }

    /// Give back the memory of the rows read so far. They can be read again.
    #[doc(hidden)]
    pub fn release(&self) {
        self.storage.release();
    }

    /// Read `row` from the values of the rows `held`.
    fn decode(&self, bytes: &[u8], held: Range<usize>, row: usize, out: &mut [f64]) {
        let (dtype, row) = (self.form.dtype, row - held.start);
        let from = |value: usize| &bytes[value * dtype.size..];
        if !self.form.fortran_order {
            dtype.decode(from(row * self.width()), 1, out);
        } else if self.shape().len() <= 2 {
            dtype.decode(from(row), held.len(), out);
        } else {
            for (entry, out) in out.chunks_mut(1).enumerate() {
                dtype.decode(from(row + held.len() * self.fortran_position(entry)), 1, out);
            }
        }
    }

    /// Where entry `entry` of a row, counted in C order, lies among the row's entries in Fortran order.
    fn fortran_position(&self, mut entry: usize) -> usize {
        self.shape()[1..].iter().rev().fold(0, |position, size| {
            let index = entry % size;
            entry /= size;
            position * size + index
        })
    }
}

impl Rows for NpyArray {
    fn len(&self) -> usize {
        self.shape()[0]
    }

    fn width(&self) -> usize {
        self.shape()[1..].iter().product()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        if self
            .storage
            .around(&self.form, row, &mut |bytes, held| self.decode(bytes, held, row, out))
            .is_err()
        {
            // The file has been cut since it was opened. Every reader of rows refuses this value.
            out.fill(f64::INFINITY);
        }
    }

    fn source(&self) -> String {
        self.name.clone()
    }
}
