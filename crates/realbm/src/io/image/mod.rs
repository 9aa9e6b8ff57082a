//! PNG, JPEG and TIFF files.

mod encode;
mod jpeg;
mod png;
mod raster;
mod tiff;

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

pub use self::tiff::TiffStack;
use super::guard::guarded;
use crate::base::{Error, Result};
use crate::data::Image;

/// Why a decoder or an encoder gave up: its own error, one of ours, or the rest of a sentence.
type Cause = Box<dyn std::error::Error>;
type Attempt<T> = std::result::Result<T, Cause>;

/// The images of a file, upright and decoded one at a time. Only a TIFF has more than one.
pub struct Pages<'a> {
    name: String,
    source: Source<'a>,
    count: usize,
    done: usize,
}

enum Source<'a> {
    Png(Cow<'a, [u8]>),
    Jpeg(Cow<'a, [u8]>),
    Tiff(Box<tiff::Stack<'a>>),
}

impl<'a> Source<'a> {
    fn stack(name: &str, bytes: impl tiff::Source + 'a) -> Result<Self> {
        decoding(name, || tiff::Stack::new(Box::new(bytes))).map(|stack| Self::Tiff(Box::new(stack)))
    }
}

fn is_tiff(start: &[u8]) -> bool {
    matches!(start, [b'I', b'I', b'*' | b'+', 0, ..] | [b'M', b'M', 0, b'*' | b'+', ..])
}

impl<'a> Pages<'a> {
    /// Those of the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_file(
            &path.display().to_string(),
            File::open(path).map_err(|cause| Error::io(path, cause))?,
        )
    }

    /// Those of an open file, which messages call `name`. A TIFF is read a page at a time.
    pub fn from_file(name: &str, file: File) -> Result<Self> {
        let (failed, mut bytes) = (|cause| Error::io(name, cause), Vec::new());
        let (is_seekable, mut reader) = (file.metadata().map_err(failed)?.is_file(), BufReader::new(file));
        if is_seekable && is_tiff(reader.fill_buf().map_err(failed)?) {
            return Ok(Self::new(name, Source::stack(name, reader)?));
        }
        reader.read_to_end(&mut bytes).map_err(failed)?;
        Self::from_bytes(name, bytes)
    }

    /// Those of a file's bytes, which messages call `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self> {
        let bytes = bytes.into();
        let source = match *bytes {
            [0x89, b'P', b'N', b'G', ..] => Source::Png(bytes),
            [0xff, 0xd8, 0xff, ..] => Source::Jpeg(bytes),
            _ if is_tiff(&bytes) => Source::stack(name, Cursor::new(bytes))?,
            _ => return Err(Error::data(format!("{name}: this is not a PNG, JPEG or TIFF image"))),
        };
        Ok(Self::new(name, source))
    }

    fn new(name: &str, source: Source<'a>) -> Self {
        let count = if let Source::Tiff(stack) = &source { stack.pages() } else { 1 };
        Self { name: name.to_owned(), source, count, done: 0 }
    }

    fn only(mut self) -> Result<Image> {
        let (name, count) = (self.name.clone(), self.count);
        let image = (count == 1).then(|| self.next()).flatten();
        image.unwrap_or_else(|| {
            Err(Error::data(format!("{name}: it has {count} pages, and one image is needed")))
        })
    }
}

impl Iterator for Pages<'_> {
    type Item = Result<Image>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.done == self.count {
            return None;
        }
        self.done += 1;
        let name =
            &if self.count == 1 { self.name.clone() } else { format!("{}, page {}", self.name, self.done) };
        Some(decoding(name, || match &mut self.source {
            Source::Png(bytes) => png::read(name, bytes),
            Source::Jpeg(bytes) => jpeg::read(name, bytes),
            Source::Tiff(stack) => stack.next_page(name),
        }))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count - self.done, Some(self.count - self.done))
    }
}

impl ExactSizeIterator for Pages<'_> {}

impl Image {
    /// Read the file at `path`, and turn it as its EXIF orientation says. A stack is refused: see [`Pages`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Pages::open(path)?.only()
    }

    /// Read a file's bytes. Messages call the image `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        Pages::from_bytes(name, bytes)?.only()
    }
}

/// Run a decoder. Our own errors name the file already.
fn decoding<T>(name: &str, decode: impl FnOnce() -> Attempt<T>) -> Result<T> {
    guarded(name, "image", || match decode().map_err(|cause| cause.downcast::<Error>()) {
        Ok(value) => Ok(Ok(value)),
        Err(Ok(own)) => Ok(Err(*own)),
        Err(Err(cause)) => Err(cause.to_string().trim().to_owned()),
    })?
}
