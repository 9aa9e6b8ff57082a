//! What one pass over a table learns of each column.

use super::Decimal;
use super::cell::{Gaps, is_percentage, looks_like_date, looks_like_quantity, readings, trim};

/// How many of a column's texts are tried as dates and as quantities.
const TEXTS_TRIED: usize = 20;

/// Counts of a column's cells, in constant memory.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub numbers: usize,
    pub texts: usize,
    dates: usize,
    quantities: usize,
    percentages: usize,
    point_only: usize,
    comma_only: usize,
    /// The first cell that the two marks read differently, such as 1,234, and its line.
    pub doubtful: Option<(usize, String)>,
    pub has_fractions: bool,
    pub first: f64,
    last: f64,
    /// Numbers that are above the one before, and those that are above it by exactly 1.
    rises: usize,
    steps: usize,
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Numbers,
    Text,
    Dates,
    Nothing,
}

impl Survey {
    pub fn add(&mut self, cell: &str, line: usize, gaps: &Gaps) {
        let cell = trim(cell);
        if gaps.contains(cell) {
            return;
        }
        let (point, comma) = readings(cell);
        let Some(value) = point.or(comma) else {
            self.dates += usize::from(self.texts < TEXTS_TRIED && looks_like_date(cell));
            self.quantities += usize::from(self.texts < TEXTS_TRIED && looks_like_quantity(cell));
            self.texts += 1;
            return;
        };
        self.percentages += usize::from(is_percentage(cell));
        self.point_only += usize::from(comma.is_none());
        self.comma_only += usize::from(point.is_none());
        if self.doubtful.is_none() && point.zip(comma).is_some_and(|(point, comma)| point != comma) {
            self.doubtful = Some((line, cell.to_owned()));
        }
        if self.numbers == 0 {
            self.first = value;
        } else {
            self.rises += usize::from(value > self.last);
            self.steps += usize::from(value == self.last + 1.0);
        }
        self.has_fractions |= value.fract() != 0.0;
        (self.last, self.numbers) = (value, self.numbers + 1);
    }

    /// A column of numbers stays one despite its typos, so that they are reported.
    pub fn content(&self) -> Content {
        match (self.numbers, self.texts) {
            (0, 0) => Content::Nothing,
            (numbers, texts) if numbers >= texts => Content::Numbers,
            (_, texts) if 2 * self.dates > texts.min(TEXTS_TRIED) => Content::Dates,
            _ => Content::Text,
        }
    }

    /// The decimal mark that this column's own cells show.
    pub fn decimal(&self) -> Option<Decimal> {
        match (self.point_only, self.comma_only) {
            (0, 0) => None,
            (point, comma) => Some(if point >= comma { Decimal::Point } else { Decimal::Comma }),
        }
    }

    /// Whether most texts are numbers with a unit.
    pub fn holds_quantities(&self) -> bool {
        2 * self.quantities > self.texts.min(TEXTS_TRIED)
    }

    /// Whether most numbers have a per cent sign.
    pub fn holds_percentages(&self) -> bool {
        2 * self.percentages > self.numbers
    }

    /// Whole numbers, each above the last.
    pub fn always_rises(&self) -> bool {
        !self.has_fractions && self.rises + 1 == self.numbers
    }

    /// Whole numbers, each one more than the last.
    pub fn counts_up(&self) -> bool {
        !self.has_fractions && self.steps + 1 == self.numbers
    }
}
