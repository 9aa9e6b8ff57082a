//! Consecutive rows of a table, in memory.

use crate::base::RowRef;
use crate::data::{Layout, Rows};

/// Some rows of a table: chosen columns as numbers, with NaN for a gap, and others as their original text.
#[derive(Debug, Clone)]
pub struct Block {
    pub(super) source: String,
    pub(super) place: &'static str,
    pub(super) layout: Layout,
    pub(super) width: usize,
    pub(super) lines: Vec<usize>,
    pub(super) values: Vec<f64>,
    pub(super) texts: Vec<String>,
}

impl Block {
    /// A row's cells in the columns that were asked for as text, exactly as the file has them.
    pub fn texts(&self, row: usize) -> &[String] {
        let count = self.texts.len() / self.lines.len();
        &self.texts[row * count..][..count]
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
        RowRef::new(&self.source, row).at(format!("{} {}", self.place, self.lines[row]))
    }
}
