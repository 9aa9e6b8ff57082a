//! Flips and turns of rows that are square patches.

use serde::{Deserialize, Serialize};

use super::{Layout, Rows};
use crate::base::RowRef;

/// Rows that are square patches. A row that is one entry short has had its mean removed and its last pixel dropped,
/// as is usual for density models.
#[derive(Debug, Clone, Copy)]
pub struct Square {
    pub side: usize,
    pub channels: usize,
}

/// One of a square's seven flips and turns: its bits mirror the rows, mirror the columns, and transpose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn(u8);

impl Turn {
    pub fn all() -> impl Iterator<Item = Self> {
        (1..8).map(Self)
    }
}

impl Square {
    /// The patch that a row may be. Plain rows may be a grey one.
    pub fn of(layout: &Layout, width: usize) -> Option<Self> {
        match *layout {
            Layout::Patches { side, channels } => Some(Self { side, channels }),
            Layout::Mixed { .. } => None,
            _ => [width, width + 1]
                .into_iter()
                .find(|pixels| pixels.isqrt().pow(2) == *pixels)
                .map(|pixels| Self { side: pixels.isqrt(), channels: 1 }),
        }
    }

    /// For each entry of a patch, the one that it takes its value from, given the `place` that each pixel does.
    pub fn sources(self, place: impl Fn(usize, usize) -> (usize, usize)) -> Vec<usize> {
        let Self { side, channels } = self;
        let source = |entry: usize| {
            let (row, col) = place(entry / channels / side, entry / channels % side);
            (row * side + col) * channels + entry % channels
        };
        (0..side * side * channels).map(source).collect()
    }

    pub fn turned(self, Turn(bits): Turn) -> Vec<usize> {
        let mirror = |index: usize, bit: u8| if bits & bit == 0 { index } else { self.side - 1 - index };
        self.sources(|row, col| {
            if bits & 4 == 0 { (mirror(row, 1), mirror(col, 2)) } else { (mirror(col, 1), mirror(row, 2)) }
        })
    }
}

/// Some rows, and then all of them again under each of some turns about their mean.
pub struct Turned<'a> {
    rows: &'a dyn Rows,
    mean: Vec<f64>,
    sources: Vec<Vec<usize>>,
}

impl<'a> Turned<'a> {
    pub fn new(rows: &'a dyn Rows, mean: &[f64], turns: &[Turn]) -> Self {
        let each = |square: Square| turns.iter().map(|&turn| square.turned(turn)).collect();
        Self {
            rows,
            mean: mean.to_vec(),
            sources: Square::of(&rows.layout(), rows.width()).map_or_else(Vec::new, each),
        }
    }

    /// The number of the row that this one was made from.
    pub fn original(&self, row: usize) -> usize {
        row % self.rows.len()
    }
}

impl Rows for Turned<'_> {
    fn len(&self) -> usize {
        self.rows.len() * (1 + self.sources.len())
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        self.rows.read(self.original(row), out);
        let Some(turn) = (row / self.rows.len()).checked_sub(1) else { return };
        let mut before = Vec::from_iter(out.iter().zip(&self.mean).map(|(value, mean)| value - mean));
        before.push(-before.iter().sum::<f64>());
        for ((out, mean), &source) in out.iter_mut().zip(&self.mean).zip(&self.sources[turn]) {
            *out = mean + before[source];
        }
    }

    fn layout(&self) -> Layout {
        self.rows.layout()
    }

    fn source(&self) -> String {
        self.rows.source()
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(self.original(row))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Dense, Subset};

    #[test]
    fn the_mean_stays_and_a_dropped_pixel_comes_back() {
        let rows = Dense::new(&[11.0, 2.0, 4.0], 3).unwrap();
        let turned = Turned::new(&rows, &[10.0, 0.0, 0.0], &[Turn(2), Turn(4)]);
        assert_eq!(Subset::values(&turned, 0..3), [11.0, 2.0, 4.0, 12.0, 1.0, -7.0, 11.0, 4.0, 2.0]);
    }
}
