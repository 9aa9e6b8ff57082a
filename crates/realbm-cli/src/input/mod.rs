//! DATA: telling a file's format from its content, and turning it into rows.
//!
//! The formats with large decoders (Parquet, workbooks, archives) are here rather than in the library.

mod archive;
mod blocks;
mod flags;
mod guard;
mod parquet;
mod pictures;
mod rows;
mod whole;
mod workbook;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use realbm::data::{Image, NpyArray, Selection, Table};
use realbm::{Error, Result};

use archive::Nesting;
pub use blocks::{Batch, Piece};
pub use flags::ReadingFlags;
use pictures::Pictures;
pub use whole::PatchFlags;

use crate::console::Console;

/// One DATA argument, opened.
enum Input {
    Table(Box<Table>),
    /// Of one or two axes.
    Array(NpyArray),
    Pictures(Pictures),
}

/// Opens DATA arguments, and tells the user what was made of them.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub flags: &'a ReadingFlags,
    pub console: &'a Console,
}

impl Reader<'_> {
    fn open(self, path: &Path) -> Result<Input> {
        let name = name_of(path);
        let input = if path.is_dir() {
            Input::Pictures(Pictures::in_folder(path, self.console)?)
        } else {
            let file = seekable(path).map_err(|cause| Error::io(&name, cause))?;
            let size = file.metadata().map_err(|cause| Error::io(&name, cause))?.len();
            self.recognise(file, &name, Nesting::outermost(size))?
        };
        let choice = self.flags.choice();
        let stray = match &input {
            Input::Table(table) => {
                table
                    .notices()
                    .iter()
                    .for_each(|notice| self.console.notice(format_args!("{name}: {notice}")));
                None
            }
            Input::Pictures(_) if !choice.columns.is_empty() => Some("columns"),
            Input::Pictures(_) if !choice.ignore.is_empty() => Some("ignore"),
            _ => self.flags.for_tables_only(),
        };
        match stray {
            Some(flag) => Err(Error::setting(flag, format!("is for tables, and {name} is not one"))),
            None => Ok(input),
        }
    }

    fn recognise(self, mut file: File, name: &str, nesting: Nesting) -> Result<Input> {
        let failed = |cause| Error::io(name, cause);
        let mut start = Vec::new();
        file.rewind().and_then(|()| (&file).take(16).read_to_end(&mut start)).map_err(failed)?;
        file.rewind().map_err(failed)?;
        let options = self.flags.options();
        let workbook = |file| {
            Table::from_sheet(
                Box::new(workbook::open(file, name, self.flags.sheet.as_deref())?),
                name,
                &options,
            )
        };
        let table = match &start[..] {
            [0x1f, 0x8b, ..] if let Some(inside) = nesting.inside() => {
                return self.recognise(archive::gunzip(file, name, inside)?, name, inside);
            }
            [b'P', b'K', 3 | 5, 4 | 6, ..] if let Some(inside) = nesting.inside() => {
                match archive::unzip(&file, name, self.flags.array.as_deref(), inside)? {
                    Some(member) => return self.recognise(member, name, inside),
                    None => workbook(file)?,
                }
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => workbook(file)?,
            [b'P', b'A', b'R', b'1', next, ..] if next.is_ascii_control() && !next.is_ascii_whitespace() => {
                Table::from_sheet(Box::new(parquet::open(file, name)?), name, &options)?
            }
            start if NpyArray::recognises(start) => {
                let array = NpyArray::from_file(&file, name)?;
                return Ok(if array.shape().len() > 2 {
                    Input::Pictures(Pictures::Array(array))
                } else {
                    Input::Array(array)
                });
            }
            start if Image::recognises(start) => {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes).map_err(failed)?;
                return Ok(Input::Pictures(Pictures::Encoded { name: name.to_owned(), bytes }));
            }
            _ => Table::from_file(file, name, &options)?,
        };
        Ok(Input::Table(Box::new(table)))
    }

    fn announce(self, path: &Path, selection: &Selection) {
        let name = name_of(path);
        selection.notices.iter().for_each(|notice| self.console.notice(format_args!("{name}: {notice}")));
        selection.warnings.iter().for_each(|warning| self.console.warn(&format!("{name}: {warning}")));
    }
}

/// Every file that these DATA arguments read, so that no output replaces one.
pub fn files_of(paths: &[std::path::PathBuf]) -> Vec<std::path::PathBuf> {
    let files = |path: &std::path::PathBuf| match path.is_dir() {
        true => pictures::list(path).map(|(images, _)| images).unwrap_or_default(),
        false => vec![path.clone()],
    };
    paths.iter().flat_map(files).collect()
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// The file itself, or a temporary copy of what a pipe gives: a table is read more than once.
fn seekable(path: &Path) -> io::Result<File> {
    if is_standard_stream(path) {
        return spool(&mut io::stdin().lock());
    }
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { spool(&mut file) }
}

fn spool(source: &mut dyn Read) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(source, &mut copy)?;
    Ok(copy)
}
