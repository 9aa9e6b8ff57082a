//! DATA: opening each argument, and turning it into rows.

mod blocks;
mod flags;
mod pictures;
mod rows;
mod training;
mod whole;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use realbm::data::{ColumnChoice, Contents, Layout, NpyArray, Selection, Table};
use realbm::{Error, Message, Result};
use realbm_report::Flags;

pub use blocks::{Batch, Piece};
pub use flags::ReadingFlags;
pub use pictures::Pictures;
pub use rows::Stack;
pub use training::{PatchFlags, Training, Wanted};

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
        self.open_columns(path, ColumnChoice::default())
    }

    /// As [`open`](Self::open), where a model of this `layout`, or else the flags, will choose the columns, with `by`.
    fn open_for(self, path: &Path, layout: Option<&Layout>, by: Option<&str>) -> Result<Input> {
        let mut needed = self.flags.choice();
        if needed.columns.is_empty() {
            needed.columns.extend(layout.and_then(Layout::names).into_iter().flatten().cloned());
        }
        if let Some(by) = by {
            needed.ignore.clear();
            needed.columns.extend((!needed.columns.is_empty()).then(|| by.to_owned()));
        }
        self.open_columns(path, needed)
    }

    fn open_columns(self, path: &Path, needed: ColumnChoice) -> Result<Input> {
        let (name, mut options) = (name_of(path), self.flags.options());
        options.needed = needed;
        let input = if path.is_dir() && !pictures::list(path)?.0.is_empty() {
            Input::Pictures(Pictures::in_folder(path, self.console)?)
        } else if path.is_dir() {
            if Table::parts_in(path)?.is_empty() {
                let problem = "the folder has no PNG, JPEG or TIFF images, and no Parquet files";
                return Err(Error::data(format!("{name}: {problem}; name other tables one by one")));
            }
            Input::Table(Box::new(Table::open(path, &options)?))
        } else {
            let file = seekable(path).map_err(|cause| Error::io(&name, cause))?;
            match Contents::from_file(file, &name, &options)? {
                Contents::Table(table) => Input::Table(table),
                Contents::Array(array) if array.shape().len() > 2 => Input::Pictures(Pictures::Array(array)),
                Contents::Array(array) => Input::Array(array),
                Contents::Image(bytes) => Input::Pictures(Pictures::Encoded { name: name.clone(), bytes }),
            }
        };
        let choice = self.flags.choice();
        let stray = match &input {
            Input::Table(table) => {
                self.tell(&name, table.notices(), table.warnings());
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

    /// The table at `path`, unless it is an array.
    pub fn table(self, path: &Path) -> Result<Option<Box<Table>>> {
        match self.open_for(path, None, None)? {
            Input::Table(table) => Ok(Some(table)),
            Input::Array(_) => Ok(None),
            Input::Pictures(_) => {
                Err(Error::data(format!("{}: it holds images, and a table is needed", name_of(path))))
            }
        }
    }

    fn announce(self, path: &Path, selection: &Selection) {
        self.tell(&name_of(path), &selection.notices, &selection.warnings);
    }

    fn tell(self, name: &str, notices: &[Message], warnings: &[Message]) {
        let worded = |message: &Message| format!("{name}: {}", message.worded(&Flags));
        notices.iter().for_each(|notice| self.console.notice_once(&worded(notice)));
        warnings.iter().for_each(|warning| self.console.warn(&worded(warning)));
    }
}

/// Every file that these DATA arguments read, so that no output replaces one.
pub fn files_of(paths: &[PathBuf]) -> Vec<PathBuf> {
    let files = |path: &PathBuf| match path.is_dir() {
        true => match pictures::list(path) {
            Ok((images, _)) if !images.is_empty() => images,
            _ => Table::parts_in(path).unwrap_or_default(),
        },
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
    static COPIES: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());
    if !is_standard_stream(path) && path.metadata()?.is_file() {
        return File::open(path);
    }
    let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
    if !copies.contains_key(path) {
        let copy = if is_standard_stream(path) {
            spool(&mut io::stdin().lock())
        } else {
            spool(&mut File::open(path)?)
        };
        copies.insert(path.to_owned(), copy?);
    }
    copies[path].try_clone()
}

fn spool(source: &mut dyn Read) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(source, &mut copy)?;
    Ok(copy)
}
