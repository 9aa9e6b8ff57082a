//! A bounded buffer of a stream's rows.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::base::{Error, Result};
use crate::data::{Layout, Rows};

const FEWEST_ROWS: usize = 1 << 12;
const MOST_ROWS: usize = 1 << 16;
const MOST_CELLS: usize = 1 << 22;
const AMPLE_ROWS_PER_COLUMN: usize = 100;

/// Every row, in order, until it is full. Then a new row replaces one at random, so old rows fade out.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Replay {
    /// 0 until the first chunk.
    width: usize,
    layout: Layout,
    seen: u64,
    /// Whether every row so far has the same chance to be kept.
    #[serde(default)]
    pub(super) is_even: bool,
    #[serde(skip)]
    pub(super) values: Vec<f64>,
}

impl Replay {
    pub(super) fn new(width: usize, layout: Layout) -> Self {
        Self { width, layout, ..Self::default() }
    }

    /// Take the shape of the first chunk, and hold later ones to it.
    pub(super) fn accept(&mut self, rows: &dyn Rows) -> Result<()> {
        if self.width == 0 {
            *self = Self::new(rows.width(), rows.layout());
        }
        match rows.width() {
            0 => Err(Error::data(format!("{} has no columns", rows.source()))),
            width if width == self.width => Ok(()),
            width => Err(Error::data(format!("{} has {width} columns, not {}", rows.source(), self.width))),
        }
    }

    /// How many rows have been added in all.
    pub(super) fn seen(&self) -> u64 {
        self.seen
    }

    /// How many more rows fit before one is replaced.
    pub(super) fn room(&self) -> usize {
        (MOST_CELLS / self.width.max(1)).clamp(FEWEST_ROWS, MOST_ROWS).saturating_sub(self.len())
    }

    /// Whether there are enough rows to fix the preprocessing.
    pub(super) fn is_ample(&self) -> bool {
        self.room() == 0 || self.len() >= FEWEST_ROWS.max(AMPLE_ROWS_PER_COLUMN.saturating_mul(self.width))
    }

    pub(super) fn add(&mut self, rows: &dyn Rows, which: &[usize], random: &mut impl Rng) {
        for &row in which {
            self.seen += 1;
            let slots = if self.is_even { self.len().max(self.seen as usize) } else { self.len() };
            let slot = if self.room() == 0 { random.random_range(0..slots) } else { self.len() };
            if slot > self.len() - usize::from(self.room() == 0) {
                continue;
            }
            self.values.resize(self.values.len().max((slot + 1) * self.width), 0.0);
            rows.read(row, &mut self.values[slot * self.width..][..self.width]);
        }
    }

    /// The row that the first `count` rows all equal, if they do.
    pub(super) fn only_row(&self, count: usize) -> Option<&[f64]> {
        let mut rows = self.values.chunks_exact(self.width.max(1)).take(count);
        rows.next().filter(|&first| rows.all(|row| row == first))
    }
}

impl Rows for Replay {
    fn len(&self) -> usize {
        self.values.len() / self.width.max(1)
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
        "the rows so far".to_owned()
    }
}
