//! Tables as people save them. A table is surveyed once, then read as often as needed, in constant memory.

mod block;
mod categories;
mod cell;
mod columns;
mod delimited;
mod header;
mod options;
mod records;
mod split;
mod survey;
mod values;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;

pub use block::Block;
pub use cell::Decimal;
use cell::Gaps;
pub use columns::Selection;
use delimited::Delimited;
use header::Top;
pub use options::{ColumnChoice, Header, TableOptions};
use survey::Survey;

use crate::base::limits::check_file_columns;
use crate::base::{Error, Result};

/// Is shown each record of a [`Sheet`]: its line, from 1, and its cells.
pub type Visitor<'a> = dyn FnMut(usize, &[&str]) -> ControlFlow<()> + 'a;

/// Records of cells that can be gone through again and again. Implement it to read another format as a [`Table`].
pub trait Sheet {
    /// Show `visit` every record from the first, until it breaks.
    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()>;

    /// The column names, where the format has a place for them. Every record is then data.
    fn names(&self) -> Option<Vec<String>> {
        None
    }
}

/// A sheet without some of its lines.
struct Without {
    sheet: Box<dyn Sheet>,
    lines: Vec<usize>,
}

impl Sheet for Without {
    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        self.sheet.scan(&mut |line, cells| {
            if self.lines.contains(&line) { ControlFlow::Continue(()) } else { visit(line, cells) }
        })
    }

    fn names(&self) -> Option<Vec<String>> {
        self.sheet.names()
    }
}

/// A table whose header, decimal mark and kinds of column are known.
///
/// ```
/// use realbm::data::{ColumnChoice, Rows, Table, TableOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("plots.csv");
/// std::fs::write(&path, "site;depth\nnorth;1,5\nsouth;NA\n").unwrap();
/// let table = Table::open(&path, &TableOptions::default())?;
/// let rows = table.read(&table.choose(&ColumnChoice::default())?, &[])?;
/// assert_eq!((rows.len(), rows.layout().names()), (2, Some(&["depth".to_owned()][..])));
/// # Ok::<(), realbm::Error>(())
/// ```
pub struct Table {
    name: String,
    sheet: Box<dyn Sheet>,
    /// What messages call a record: a line or a row.
    place: &'static str,
    /// Whether the format rules out titles, blank rows and totals.
    is_strict: bool,
    has_header: bool,
    labels: Vec<String>,
    names: Vec<String>,
    lines: std::ops::Range<usize>,
    len: usize,
    gaps: Gaps,
    decimal: Option<Decimal>,
    delimiter: Option<u8>,
    surveys: Vec<Survey>,
    notices: Vec<String>,
}

impl Table {
    /// Survey the delimited text file at `path`.
    pub fn open(path: impl AsRef<Path>, options: &TableOptions) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
        Self::from_file(file, &path.display().to_string(), options)
    }

    /// Survey an open, seekable file of delimited text, which messages call `name`.
    pub fn from_file(file: File, name: &str, options: &TableOptions) -> Result<Self> {
        let sheet = Delimited::new(file, name, options)?;
        let delimiter = Some(sheet.delimiter);
        Self::new(Box::new(sheet), name, delimiter, options)
    }

    /// Survey a sheet of another format, which writes its numbers with a decimal point.
    pub fn from_sheet(sheet: Box<dyn Sheet>, name: &str, options: &TableOptions) -> Result<Self> {
        Self::new(sheet, name, None, options)
    }

    fn new(sheet: Box<dyn Sheet>, name: &str, delimiter: Option<u8>, options: &TableOptions) -> Result<Self> {
        let sheet = Box::new(Without { sheet, lines: options.skip.clone() });
        let (gaps, given) = (Gaps::new(&options.missing), sheet.names());
        let is_strict = given.is_some();
        let top = match given {
            Some(names) => {
                Top { width: names.len(), labels: Some(names), first_line: 0, notices: Vec::new() }
            }
            None => header::find(&*sheet, name, options.header, &gaps)?,
        };
        check_file_columns(name, top.width)?;
        let mut table = Self {
            name: name.to_owned(),
            sheet,
            place: if delimiter.is_some() { "line" } else { "row" },
            is_strict,
            has_header: top.labels.is_some(),
            labels: top.labels.unwrap_or_else(|| vec![String::new(); top.width]),
            names: Vec::new(),
            lines: top.first_line..usize::MAX,
            len: 0,
            gaps,
            decimal: options.decimal,
            delimiter,
            surveys: Vec::new(),
            notices: top.notices,
        };
        table.name_columns();
        table.survey()?;
        Ok(table)
    }

    /// The column names, all different. A column without one is `column_1`, `column_2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How many rows of data; at least 1.
    pub fn rows(&self) -> usize {
        self.len
    }

    /// What was skipped or renamed.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    fn name_columns(&mut self) {
        let (mut taken, mut copies) = (HashSet::new(), HashMap::new());
        for (column, label) in self.labels.iter().enumerate() {
            let label = label.split_whitespace().collect::<Vec<_>>().join(" ");
            let label = if label.is_empty() { default_name(column) } else { label };
            let mut name = label.clone();
            while !taken.insert(name.clone()) {
                let copy = copies.entry(label.clone()).and_modify(|copy| *copy += 1).or_insert(1);
                name = format!("{label}.{copy}");
            }
            if name != label {
                self.notices.push(format!(
                    "column {} repeats the name {label:?}, so it is called {name:?}",
                    column + 1
                ));
            }
            self.names.push(name);
        }
    }
}

fn default_name(column: usize) -> String {
    format!("column_{}", column + 1)
}
