//! numpy's `.npy` arrays, memory-mapped where there is room.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;

use super::npy_header::{Header, MAGIC};
use super::npy_window::{Unmapped, read_at};
use super::{Image, Rows};
use crate::base::limits::{ARRAY_HEADER_BYTES, check_file_columns, check_image, fits_in_memory};
use crate::base::{Error, Result};

/// Address space that a map must leave for the work.
const ELBOW_ROOM: usize = 512 << 20;

/// A `.npy` array of any real type, in either byte order and either memory order.
///
/// As [`Rows`], the first axis counts the rows, and a 1-D array is one column.
#[derive(Debug)]
pub struct NpyArray {
    name: String,
    values: Values,
    header: Header,
}

#[derive(Debug)]
enum Values {
    Mapped(Mmap),
    Unmapped(Unmapped),
}

impl Values {
    fn new(file: &File, size: usize) -> std::io::Result<Self> {
        // SAFETY: the map is only ever read as bytes. That no other process shortens the file is a
        // documented condition, as it is for numpy's own maps.
        #[allow(unsafe_code)]
        match unsafe { Mmap::map(file) } {
            Ok(map) if fits_in_memory(size.min(ELBOW_ROOM)) => Ok(Self::Mapped(map)),
            _ => Ok(Self::Unmapped(Unmapped::new(file.try_clone()?))),
        }
    }
}

impl NpyArray {
    /// Whether a file that starts with these bytes is a `.npy` file.
    pub fn recognises(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// Open the file at `path`, which must not change while the array lives.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_file(
            &File::open(path).map_err(|cause| Error::io(path, cause))?,
            &path.display().to_string(),
        )
    }

    /// Read an open file, which messages call `name`.
    pub fn from_file(file: &File, name: &str) -> Result<Self> {
        let (failed, refuse) =
            (|cause| Error::io(name, cause), |problem: String| Error::data(format!("{name}: {problem}")));
        let size = usize::try_from(file.metadata().map_err(failed)?.len()).unwrap_or(usize::MAX);
        let mut start = vec![0; size.min(ARRAY_HEADER_BYTES)];
        read_at(file, &mut start, 0).map_err(failed)?;
        let header = Header::parse(&start).map_err(refuse)?;
        let shape = &header.shape;
        if shape.is_empty() {
            return Err(refuse("it holds a single number, not rows".to_owned()));
        }
        let present = size - header.offset;
        match shape.iter().try_fold(header.dtype.size, |bytes, &size| bytes.checked_mul(size)) {
            Some(0) => Err(refuse(format!("the array is empty: its shape is {shape:?}"))),
            Some(needed) if needed == present => {
                if let [_, columns] = shape[..] {
                    check_file_columns(name, columns)?;
                }
                Ok(Self { name: name.to_owned(), values: Values::new(file, size).map_err(failed)?, header })
            }
            Some(needed) if needed < present => Err(refuse(format!(
                "{} bytes follow the array of shape {shape:?}: save one array a file",
                present - needed
            ))),
            _ => Err(refuse(format!("the file is cut off: {present} bytes are too few for shape {shape:?}"))),
        }
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// The images of an array of shape (n, height, width), (n, height, width, channels) or, for one
    /// colour image, (height, width, 3). Unsigned 8 and 16 bit values are levels; floats are kept as they are.
    pub fn images(&self) -> Result<impl Iterator<Item = Result<Image>> + '_> {
        let refuse = |problem: &str| Err(Error::data(format!("{}: {problem}", self.name)));
        let (count, height, width, channels) = match *self.shape() {
            [height, width, 3] => (1, height, width, 3),
            [count, height, width] => (count, height, width, 1),
            [count, height, width, channels @ (1 | 3)] => (count, height, width, channels),
            ref shape => {
                return refuse(&format!(
                    "shape {shape:?} is neither (rows, columns) nor (images, height, width[, 1 or 3 channels])"
                ));
            }
        };
        let levels = match (self.header.dtype.family, self.header.dtype.size) {
            ('u', 1) => Some(1 << 8),
            ('u', 2) => Some(1 << 16),
            ('f', _) => None,
            _ => return refuse("images must be uint8, uint16 or floats on the 0 to 1 scale"),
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
        #[cfg(unix)]
        if let Values::Mapped(map) = &self.values {
            // SAFETY: the pages of a shared, read-only file map come back unchanged on the next read.
            #[allow(unsafe_code)]
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    /// Read `row` from the values of the rows `held`.
    fn decode(&self, bytes: &[u8], held: Range<usize>, row: usize, out: &mut [f64]) {
        let (dtype, row) = (self.header.dtype, row - held.start);
        let from = |value: usize| &bytes[value * dtype.size..];
        if !self.header.fortran_order {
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
        match &self.values {
            Values::Mapped(map) => self.decode(&map[self.header.offset..], 0..self.len(), row, out),
            Values::Unmapped(file) => {
                if file.around(&self.header, row, |bytes, held| self.decode(bytes, held, row, out)).is_err() {
                    // The file has been cut since it was opened. Every reader of rows refuses this value.
                    out.fill(f64::INFINITY);
                }
            }
        }
    }

    fn source(&self) -> String {
        self.name.clone()
    }
}
