//! Consecutive rows of a table, in memory.

use super::Cell;
use super::records::Place;
use crate::base::RowRef;
use crate::data::{Layout, Rows};

/// Some rows of a table: chosen columns as numbers, with NaN for a missing value, and others as typed cells.
#[derive(Debug, Clone)]
pub struct Block {
    pub(super) source: String,
    pub(super) noun: Option<&'static str>,
    pub(super) layout: Layout,
    pub(super) width: usize,
    pub(super) first_row: usize,
    pub(super) lines: Vec<usize>,
    pub(super) values: Vec<f64>,
    pub(super) kept: Vec<Cell<'static>>,
}

impl Block {
    /// A row's cells in the columns that were kept.
    pub fn cells(&self, row: usize) -> &[Cell<'static>] {
        let count = self.kept.len() / self.lines.len();
        &self.kept[row * count..][..count]
    }

    /// Those cells as text, with nothing added or lost.
    pub fn texts(&self, row: usize) -> Vec<String> {
        self.cells(row).iter().map(Cell::to_string).collect()
    }

    /// The numbers, one row after another.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }
}

impl Rows for Block {
    fn len(&self) -> usize {
        self.lines.len()
    }

    fn width(&self) -> usize {
        self.width
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        out.copy_from_slice(&self.values[row * self.width..][..self.width]);
    }

    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    fn source(&self) -> String {
        self.source.clone()
    }

    fn locate(&self, row: usize) -> RowRef {
        Place { row: self.first_row + row, line: self.lines[row] }.in_source(&self.source, self.noun)
    }
}
