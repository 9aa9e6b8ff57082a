//! The view that models have of data: rows of numbers that can be read in any order.

use std::ops::Range;

use super::Layout;
use crate::base::{Error, Result, RowRef};
use crate::kernels::random::derive_seed;

/// Rows of equal width. NaN stands for a missing value.
pub trait Rows: Sync {
    /// How many rows.
    fn len(&self) -> usize;

    /// Entries per row.
    fn width(&self) -> usize;

    /// Write row `row` to `out`, which has [`width`](Self::width) entries. The same row always reads the same.
    fn read(&self, row: usize, out: &mut [f64]);

    /// Whether there are no rows.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the entries stand for.
    fn layout(&self) -> Layout {
        Layout::Unnamed
    }

    /// Where the rows come from, for messages: a file's name, say.
    fn source(&self) -> String {
        "the data".to_owned()
    }

    /// Where a row is, for messages.
    fn locate(&self, row: usize) -> RowRef {
        RowRef::new(self.source(), row)
    }

    /// A key shared by rows that are too alike to stand on both sides of a held-out split, such as
    /// overlapping patches. With `None`, rows are kept together when their values are the same.
    fn group(&self, _row: usize) -> Option<u64> {
        None
    }

    /// A hash of the layout and the rows, by which training knows them again. This one reads every row.
    fn fingerprint(&self) -> u64 {
        let (mut hasher, mut values) = (crc32fast::Hasher::new(), vec![0.0; self.width()]);
        hasher.update(&serde_json::to_vec(&self.layout()).unwrap_or_default());
        for row in 0..self.len() {
            self.read(row, &mut values);
            hasher.update(bytemuck::cast_slice(&values));
        }
        (self.len() as u64) << 32 | u64::from(hasher.finalize())
    }
}

/// A hash of a row's values, so that its result is its own. Every NaN is the same, and so are the two zeros.
pub fn row_seed(row: &[f64]) -> u64 {
    row.iter()
        .fold(0, |seed, value| derive_seed(seed, if value.is_nan() { 1 } else { (value + 0.0).to_bits() }))
}

/// A borrowed array of `f32` or `f64`, one row after another.
#[derive(Debug, Clone)]
pub struct Dense<'a, T> {
    values: &'a [T],
    width: usize,
    layout: Layout,
}

impl<'a, T> Dense<'a, T> {
    /// View `values` as rows of `width` entries.
    pub fn new(values: &'a [T], width: usize) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(Error::data(format!("{} values do not make whole rows of {width}", values.len())));
        }
        Ok(Self { values, width, layout: Layout::Unnamed })
    }

    /// Say what the entries stand for.
    pub fn with_layout(mut self, layout: Layout) -> Self {
        self.layout = layout;
        self
    }
}

impl<T: Copy + Into<f64> + Sync> Rows for Dense<'_, T> {
    fn len(&self) -> usize {
        self.values.len() / self.width
    }

    fn width(&self) -> usize {
        self.width
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        for (out, &value) in out.iter_mut().zip(&self.values[row * self.width..][..self.width]) {
            *out = value.into();
        }
    }

    fn layout(&self) -> Layout {
        self.layout.clone()
    }
}

/// Rows with a layout, and a name for messages, that they do not have themselves.
pub struct Described<R> {
    /// An array, say.
    pub rows: R,
    /// What their entries stand for.
    pub layout: Layout,
    /// Where they come from.
    pub source: String,
}

impl<R: Rows> Rows for Described<R> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        self.rows.read(row, out);
    }

    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    fn source(&self) -> String {
        self.source.clone()
    }

    fn group(&self, row: usize) -> Option<u64> {
        self.rows.group(row)
    }
}

/// A run of consecutive rows of another source, for working through it in pieces.
pub struct Span<'a> {
    rows: &'a dyn Rows,
    range: Range<usize>,
}

impl<'a> Span<'a> {
    /// The rows of `range` that exist.
    pub fn new(rows: &'a dyn Rows, range: Range<usize>) -> Self {
        Self { rows, range: range.start..range.end.min(rows.len()) }
    }
}

impl Rows for Span<'_> {
    fn len(&self) -> usize {
        self.range.len()
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        self.rows.read(self.range.start + row, out);
    }

    fn layout(&self) -> Layout {
        self.rows.layout()
    }

    fn source(&self) -> String {
        self.rows.source()
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(self.range.start + row)
    }

    fn group(&self, row: usize) -> Option<u64> {
        self.rows.group(self.range.start + row)
    }
}
