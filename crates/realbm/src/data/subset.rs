//! Some of another source's rows.

use super::{Layout, Rows};
use crate::base::RowRef;

/// The rows `chosen`, cut to their first `width` entries.
pub struct Subset<'a> {
    pub(crate) rows: &'a dyn Rows,
    pub(crate) chosen: &'a [usize],
    pub(crate) width: usize,
    /// What follows the source's name in messages.
    pub(crate) qualifier: String,
}

impl<'a> Subset<'a> {
    /// Those rows, whole.
    pub fn new(rows: &'a dyn Rows, chosen: &'a [usize]) -> Self {
        Self { rows, chosen, width: rows.width(), qualifier: String::new() }
    }

    /// The values of the rows `chosen`, one row after another.
    pub fn values(rows: &dyn Rows, chosen: impl IntoIterator<Item = usize>) -> Vec<f64> {
        let mut values = Vec::new();
        for (index, row) in chosen.into_iter().enumerate() {
            values.resize((index + 1) * rows.width(), 0.0);
            rows.read(row, &mut values[index * rows.width()..]);
        }
        values
    }
}

impl Rows for Subset<'_> {
    fn len(&self) -> usize {
        self.chosen.len()
    }

    fn width(&self) -> usize {
        self.width
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        if self.width == self.rows.width() {
            return self.rows.read(self.chosen[row], out);
        }
        let mut whole = vec![0.0; self.rows.width()];
        self.rows.read(self.chosen[row], &mut whole);
        out.copy_from_slice(&whole[..self.width]);
    }

    fn layout(&self) -> Layout {
        let layout = self.rows.layout();
        match layout.names() {
            Some(names) if self.width < names.len() => {
                Layout::of(names[..self.width].to_vec(), layout.fields(self.width), false)
            }
            _ => layout,
        }
    }

    fn source(&self) -> String {
        self.rows.source() + &self.qualifier
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(self.chosen[row])
    }

    fn group(&self, row: usize) -> Option<u64> {
        self.rows.group(self.chosen[row])
    }
}
