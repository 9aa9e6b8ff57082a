//! Telling a file's format from its first bytes, and handing it to its reader.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use crate::base::{Error, Result};
use crate::data::{Contents, Table, TableOptions};

/// Each format is known in every build, so that one without its reader can say which feature it lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Gzip,
    /// An archive, or a workbook.
    Zip,
    Tar,
    Workbook,
    Parquet,
    Npy,
    Image,
    /// One that has no reader: what it is, and what to do.
    Foreign(&'static str),
    /// Whatever is none of the others.
    Text,
}

/// The first bytes of other formats that tables come in.
const FOREIGN: [(&[u8], &str); 10] = [
    (b"\xfd7zXZ\0", "it is compressed with xz: unpack it first"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with Zstandard: unpack it first"),
    (b"7z\xbc\xaf\x27\x1c", "it is a 7z archive: unpack it first"),
    (b"Rar!\x1a\x07", "it is a RAR archive: unpack it first"),
    (b"ARROW1\0", "it is an Arrow or Feather file: save it as Parquet"),
    (b"\x89HDF\r\n", "it is an HDF5 file: save it as Parquet or .npy"),
    (b"SQLite format 3\0", "it is an SQLite database: export a table as CSV"),
    (b"\x80\x04\x95", "it is a Python pickle: save it as Parquet or .npy"),
    (b"\x80\x05\x95", "it is a Python pickle: save it as Parquet or .npy"),
    (b"%PDF-", "it is a PDF document: export its table as CSV"),
];
/// Where a tar archive names its format.
const TAR_MARK: usize = 257;

impl Format {
    pub fn of(mut file: &File, name: &str) -> Result<Self> {
        let mut start = Vec::new();
        let read = file.rewind().and_then(|()| file.take(512).read_to_end(&mut start));
        read.and_then(|_| file.rewind()).map_err(|cause| Error::io(name, cause))?;
        if let Some((_, advice)) = FOREIGN.iter().find(|(mark, _)| start.starts_with(mark)) {
            return Ok(Self::Foreign(advice));
        }
        Ok(match start[..] {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'P', b'K', 3 | 5, 4 | 6, ..] => Self::Zip,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Workbook,
            [b'P', b'A', b'R', b'1', next, ..] if next.is_ascii_control() && !next.is_ascii_whitespace() => {
                Self::Parquet
            }
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [0x89, b'P', b'N', b'G', ..]
            | [0xff, 0xd8, 0xff, ..]
            | [b'I', b'I', b'*' | b'+', 0, ..]
            | [b'M', b'M', 0, b'*' | b'+', ..] => Self::Image,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => {
                Self::Foreign("it is compressed with bzip2: unpack it first")
            }
            _ if matches!(start.get(TAR_MARK..TAR_MARK + 8), Some(b"ustar\x0000" | b"ustar  \0")) => {
                Self::Tar
            }
            _ => Self::Text,
        })
    }

    fn feature(self) -> &'static str {
        match self {
            Self::Gzip | Self::Zip | Self::Tar => "archives",
            Self::Workbook => "workbooks",
            Self::Parquet => "parquet",
            Self::Npy => "npy",
            Self::Image => "images",
            Self::Text | Self::Foreign(_) => "text",
        }
    }
}

impl Contents {
    /// Read an open, seekable file of any format, which messages call `name`.
    #[allow(unused_variables, reason = "some sets of features have no reader with options")]
    pub fn from_file(file: File, name: &str, options: &TableOptions) -> Result<Self> {
        let format = Format::of(&file, name)?;
        #[cfg(feature = "archives")]
        let (file, format) = super::archive::unpack(file, format, name, options.array.as_deref())?;
        let table = |table: Result<Table>| table.map(|table| Self::Table(Box::new(table)));
        match format {
            Format::Foreign(advice) => Err(Error::data(format!("{name}: {advice}"))),
            #[cfg(feature = "text")]
            Format::Text => table(super::text::open(file, name, options)),
            #[cfg(feature = "workbooks")]
            Format::Workbook => table(super::workbook::open(file, name, options)),
            #[cfg(feature = "parquet")]
            Format::Parquet => table(super::parquet::open(file, name, options)),
            #[cfg(feature = "npy")]
            Format::Npy => crate::data::NpyArray::from_file(&file, name).map(Self::Array),
            #[cfg(feature = "images")]
            Format::Image => {
                let mut bytes = Vec::new();
                (&file).read_to_end(&mut bytes).map_err(|cause| Error::io(name, cause))?;
                Ok(Self::Image(bytes))
            }
            _ => {
                Err(Error::data(format!("{name}: reading it needs the Cargo feature {:?}", format.feature())))
            }
        }
    }
}

impl Table {
    /// Survey the file at `path`: delimited text, Parquet or a workbook, compressed or not. A folder of Parquet
    /// files is one table.
    pub fn open(path: impl AsRef<Path>, options: &TableOptions) -> Result<Self> {
        let path = path.as_ref();
        #[cfg(feature = "parquet")]
        if path.is_dir() {
            return super::parquet::open_folder(path, options);
        }
        let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
        Self::from_file(file, &path.display().to_string(), options)
    }

    /// As [`open`](Self::open), for an open, seekable file that messages call `name`.
    pub fn from_file(file: File, name: &str, options: &TableOptions) -> Result<Self> {
        match Contents::from_file(file, name, options)? {
            Contents::Table(table) => Ok(*table),
            Contents::Array(_) => Err(Error::data(format!("{name}: it holds an array, not a table"))),
            Contents::Image(_) => Err(Error::data(format!("{name}: it holds an image, not a table"))),
        }
    }
}
