//! numpy's `.npy` files, memory-mapped where there is room.

mod window;

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout, ParseHeaderError, ReadHeaderError};

use self::window::{Unmapped, read_at};
use crate::base::limits::{ARRAY_HEADER_BYTES, check_file_columns, fits_in_memory};
use crate::base::{Error, Result};
use crate::data::NpyArray;
use crate::data::array::{Dtype, Form, Storage};

/// Address space that a map must leave for the work.
const ELBOW_ROOM: usize = 512 << 20;

impl NpyArray {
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
        let (form, offset) = read_header(&start).map_err(refuse)?;
        let (shape, present) = (&form.shape, size - offset);
        if shape.is_empty() {
            return Err(refuse("it holds a single number, not rows".to_owned()));
        }
        match shape.iter().try_fold(form.dtype.size, |bytes, &size| bytes.checked_mul(size)) {
            Some(0) => Err(refuse(format!("the array is empty: its shape is {shape:?}"))),
            Some(needed) if needed == present => {
                if let [_, columns] = shape[..] {
                    check_file_columns(name, columns)?;
                }
                Ok(Self {
                    name: name.to_owned(),
                    storage: storage(file, offset, size).map_err(failed)?,
                    form,
                })
            }
            Some(needed) if needed < present => Err(refuse(format!(
                "{} bytes follow the array of shape {shape:?}: save one array per file",
                present - needed
            ))),
            _ => Err(refuse(format!("the file is cut off: {present} bytes are too few for shape {shape:?}"))),
        }
    }
}

/// The array's form, and where its values start.
fn read_header(start: &[u8]) -> std::result::Result<(Form, usize), String> {
    const RECORDS: &str = "it holds records with named fields: save a plain array, or a CSV file";
    const DAMAGED: &str = "the .npy header is damaged";
    /// A plain array's header has two, and the parser takes exponential time over nested ones.
    const MOST_BRACKETS: usize = 6;

    // The parser would allocate whatever length is stated.
    let text = match *start {
        [_, _, _, _, _, _, 1, _, a, b, ref rest @ ..] => rest.get(..u16::from_le_bytes([a, b]).into()),
        [_, _, _, _, _, _, 2 | 3, _, a, b, c, d, ref rest @ ..] => {
            match u32::from_le_bytes([a, b, c, d]) as usize {
                length @ ..=ARRAY_HEADER_BYTES => rest.get(..length),
                length => {
                    return Err(format!(
                        "its header of {length} bytes is over the limit of {ARRAY_HEADER_BYTES}"
                    ));
                }
            }
        }
        _ => None,
    };
    let text = text.unwrap_or_default();
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > MOST_BRACKETS {
        return Err(if text.contains(&b'[') { RECORDS } else { DAMAGED }.to_owned());
    }
    let mut rest = start;
    let header = Header::from_reader(&mut rest).map_err(|cause| match cause {
        ReadHeaderError::Io(_) => "the file is cut off inside its header".to_owned(),
        ReadHeaderError::Parse(ParseHeaderError::MagicString) => "this is not a .npy file".to_owned(),
        ReadHeaderError::Parse(ParseHeaderError::Version { major, minor }) => {
            format!("version {major}.{minor} of the .npy format is not supported")
        }
        ReadHeaderError::Parse(_) => DAMAGED.to_owned(),
    })?;
    let dtype = Dtype::parse(header.type_descriptor.as_string().ok_or(RECORDS)?)?;
    Ok((
        Form { dtype, fortran_order: header.layout.is_fortran(), shape: header.shape },
        start.len() - rest.len(),
    ))
}

/// Start a `.npy` file whose values, of the machine's own type `T`, follow in C order.
pub fn write_npy_header<T: WritableElement>(out: &mut dyn Write, shape: &[usize]) -> io::Result<()> {
    let header =
        Header { type_descriptor: T::type_descriptor(), layout: Layout::Standard, shape: shape.to_vec() };
    out.write_all(&header.to_bytes().map_err(io::Error::other)?)
}

fn storage(file: &File, offset: usize, size: usize) -> io::Result<Box<dyn Storage>> {
    // SAFETY: the map is only ever read as bytes. That no other process shortens the file is a
    // documented condition, as it is for numpy's own maps.
    #[allow(unsafe_code)]
    match unsafe { Mmap::map(file) } {
        Ok(map) if fits_in_memory(size.min(ELBOW_ROOM)) => Ok(Box::new(Mapped { map, offset })),
        _ => Ok(Box::new(Unmapped::new(file.try_clone()?, offset))),
    }
}

#[derive(Debug)]
struct Mapped {
    map: Mmap,
    offset: usize,
}

impl Storage for Mapped {
    fn around(&self, form: &Form, _: usize, visit: &mut dyn FnMut(&[u8], Range<usize>)) -> io::Result<()> {
        visit(&self.map[self.offset..], 0..form.shape[0]);
        Ok(())
    }

    #[cfg(unix)]
    fn release(&self) {
        // SAFETY: the pages of a shared, read-only file map come back unchanged on the next read.
        #[allow(unsafe_code)]
        let _ = unsafe { self.map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}
