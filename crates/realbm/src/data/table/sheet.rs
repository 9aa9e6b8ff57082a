//! What a format gives a table: records of typed cells.

use std::ops::ControlFlow;

use super::Cell;
use crate::base::Result;

/// Is shown each record of a [`Sheet`]: its line, from 1, and its cells.
pub type Visitor<'a> = dyn FnMut(usize, &[Cell<'_>]) -> ControlFlow<()> + 'a;

/// How much a format says for itself. The rest is worked out from its cells.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Every cell is text, and may spell a number or a missing value. The header must be found.
    Text {
        /// The character between cells.
        delimiter: u8,
    },
    /// Cells have types, but people type numbers and `NA` as text among them. The header must be found.
    Workbook,
    /// Columns have names and types, as in Parquet or a data frame. Every record is data, and text is only text.
    Schema {
        /// The columns' names.
        names: Vec<String>,
        /// The positions of those that are declared to be categories, whatever their levels are.
        categories: Vec<usize>,
    },
}

impl Origin {
    pub(super) fn has_schema(&self) -> bool {
        matches!(self, Self::Schema { .. })
    }
}

/// Records that can be gone through again and again. Implement it to read another format as a
/// [`Table`](super::Table).
pub trait Sheet: Send + Sync {
    /// How much the format says for itself.
    fn origin(&self) -> Origin;

    /// Show `visit` every record from the first, until it breaks.
    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()>;

    /// As [`scan`](Self::scan), where only `columns` are looked at. A sheet with a schema may give nulls for the rest.
    fn scan_columns(&self, _columns: &[usize], visit: &mut Visitor<'_>) -> Result<()> {
        self.scan(visit)
    }

    /// The positions of the columns that only label the rows, as a frame's index does.
    fn index(&self) -> Vec<usize> {
        Vec::new()
    }
}

/// A sheet without some of its lines.
pub(super) struct Without {
    pub sheet: Box<dyn Sheet>,
    pub lines: Vec<usize>,
}

impl Without {
    fn pass(&self, line: usize, cells: &[Cell<'_>], visit: &mut Visitor<'_>) -> ControlFlow<()> {
        if self.lines.contains(&line) { ControlFlow::Continue(()) } else { visit(line, cells) }
    }
}

impl Sheet for Without {
    fn origin(&self) -> Origin {
        self.sheet.origin()
    }

    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        self.sheet.scan(&mut |line, cells| self.pass(line, cells, visit))
    }

    fn scan_columns(&self, columns: &[usize], visit: &mut Visitor<'_>) -> Result<()> {
        self.sheet.scan_columns(columns, &mut |line, cells| self.pass(line, cells, visit))
    }

    fn index(&self) -> Vec<usize> {
        self.sheet.index()
    }
}
