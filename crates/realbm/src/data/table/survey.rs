//! What one pass over a table learns of each column, and the rules that then give it a type.

use std::collections::BTreeSet;

use super::missing::Missing;
use super::records::Place;
use super::spelling::{decimals_after, is_percentage, looks_like_date, looks_like_quantity, readings, trim};
use super::summaries::Moments;
use super::{Cell, Decimal, Origin};

/// How many of a column's texts are tried as dates and as quantities.
const TEXTS_TRIED: usize = 20;
/// Numbers with more decimals were not rounded.
const MOST_DECIMALS: u8 = 14;
/// Whole numbers that differ by a smaller share of their size are lost in the rounding of floats.
const FINEST: f64 = 1e-12;

/// A column of a [`Table`](super::Table).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// What its values are.
    pub kind: ColumnType,
    /// How many of its values are missing.
    pub nulls: usize,
}

/// What a column's values are.
#[derive(Debug, Clone, PartialEq)]
pub enum ColumnType {
    /// Real numbers.
    Number {
        /// The most that the source gives any of them, or `None` if they were not rounded.
        decimals: Option<u8>,
    },
    /// Integers, by type or as they are written.
    Whole,
    /// Text, or whatever is declared a category. [`Table::levels`](super::Table::levels) lists its levels.
    Category,
    /// A category of two levels, which as numbers are 0 and 1.
    Boolean {
        /// False and true, as the source spells them.
        levels: [String; 2],
    },
    /// Dates, times or both.
    Date,
    /// Every value is missing.
    Empty,
}

impl ColumnType {
    /// Whether the values are numbers, whole or not.
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number { .. } | Self::Whole)
    }
}

/// Counts of a column's cells, in constant memory.
#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub nulls: usize,
    /// Formulas without their values.
    unsaved: usize,
    /// Words such as `NA`: how many, and the different ones.
    marked: usize,
    pub markers: Vec<String>,
    /// Numbers, and those of them that are spelled in text.
    pub numbers: usize,
    spelled: usize,
    /// Every other value.
    pub others: usize,
    /// Booleans, and those of them that are spelled in text.
    booleans: usize,
    spelled_booleans: usize,
    boolean_levels: [Option<String>; 2],
    dates: usize,
    quantities: usize,
    /// The different ones among the texts that were tried.
    texts: BTreeSet<String>,
    /// The first text with bytes that could not be decoded.
    pub garbled: Option<Place>,
    percentages: usize,
    point_only: usize,
    comma_only: usize,
    /// The first cell that the two marks read differently, such as 1,234.
    pub doubtful: Option<(Place, String)>,
    /// The most decimals of typed numbers, and of text by each mark.
    typed_decimals: Option<u8>,
    point_decimals: u8,
    comma_decimals: u8,
    /// The fewest of any text.
    pub fewest_decimals: Option<u8>,
    /// The length of the shortest number in text, and whether any starts with a needless 0.
    pub fewest_letters: Option<usize>,
    pub is_padded: bool,
    pub has_fractions: bool,
    /// Or 0.
    pub greatest: f64,
    pub first: f64,
    last: f64,
    pub moments: Moments,
    /// The first whole number of over 12 digits, and whether there is another.
    long: Option<(i128, bool)>,
    /// Numbers that are above the one before, and those that are above it by exactly 1.
    rises: usize,
    steps: usize,
}

impl Survey {
    pub fn add(&mut self, cell: &Cell<'_>, place: Place, missing: &Missing) {
        match cell {
            Cell::Text(text) => self.add_text(trim(text), place, missing),
            Cell::Unsaved(_) => self.unsaved += 1,
            _ if missing.is_null(cell) => self.nulls += 1,
            _ => match cell.number() {
                Some(value) => {
                    self.count_decimals(cell, value);
                    self.add_number(cell, value);
                }
                None => self.add_other(cell),
            },
        }
    }

    fn add_text(&mut self, text: &str, place: Place, missing: &Missing) {
        if missing.is_null_text(text) {
            self.nulls += 1;
            return;
        }
        if missing.is_marker(text) {
            self.marked += 1;
            if !self.markers.iter().any(|known| known.eq_ignore_ascii_case(text)) {
                self.markers.push(text.to_owned());
            }
            return;
        }
        let (point, comma) = readings(text);
        let Some(value) = point.or(comma) else {
            if self.garbled.is_none() && !text.is_ascii() && text.contains(char::REPLACEMENT_CHARACTER) {
                self.garbled = Some(place);
            }
            return self.add_other(&text.into());
        };
        self.spelled += 1;
        self.fewest_letters = Some(self.fewest_letters.map_or(text.len(), |fewest| fewest.min(text.len())));
        self.is_padded |= matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        self.percentages += usize::from(is_percentage(text));
        self.point_only += usize::from(comma.is_none());
        self.comma_only += usize::from(point.is_none());
        if self.doubtful.is_none() && point.zip(comma).is_some_and(|(point, comma)| point != comma) {
            self.doubtful = Some((place, text.to_owned()));
        }
        if point.is_some() && self.point_decimals <= MOST_DECIMALS {
            self.point_decimals = self.point_decimals.max(decimals_after(text, b'.'));
        }
        if comma.is_some() && self.comma_decimals <= MOST_DECIMALS {
            self.comma_decimals = self.comma_decimals.max(decimals_after(text, b','));
        }
        if self.fewest_decimals != Some(0) {
            let own = decimals_after(text, if point.is_some() { b'.' } else { b',' });
            self.fewest_decimals = Some(self.fewest_decimals.map_or(own, |fewest| fewest.min(own)));
        }
        self.add_number(&text.into(), value);
    }

    fn add_number(&mut self, cell: &Cell<'_>, value: f64) {
        if value.abs() * FINEST > 1.0
            && self.long.is_none_or(|(_, differ)| !differ)
            && let Ok(digits) = cell.to_string().parse::<i128>()
        {
            let (first, differ) = self.long.get_or_insert((digits, false));
            *differ = digits != *first;
        }
        self.moments.add(value);
        if self.numbers == 0 {
            self.first = value;
        } else {
            self.rises += usize::from(value > self.last);
            self.steps += usize::from(value == self.last + 1.0);
        }
        self.has_fractions = self.has_fractions || value.fract() != 0.0;
        self.greatest = self.greatest.max(value);
        (self.last, self.numbers) = (value, self.numbers + 1);
    }

    fn add_other(&mut self, cell: &Cell<'_>) {
        if let Some(flag) = cell.boolean() {
            self.booleans += 1;
            self.spelled_booleans += usize::from(cell.text().is_some());
            self.boolean_levels[usize::from(flag)].get_or_insert_with(|| cell.level());
        } else if self.others < TEXTS_TRIED {
            self.dates +=
                usize::from(matches!(cell, Cell::Moment(_)) || cell.text().is_some_and(looks_like_date));
            self.quantities += usize::from(cell.text().is_some_and(looks_like_quantity));
            self.texts.extend(cell.text().map(str::to_owned));
        }
        self.others += 1;
    }

    /// A float has the fewest decimals that round to it.
    fn count_decimals(&mut self, cell: &Cell<'_>, value: f64) {
        let least = self.typed_decimals.unwrap_or(0);
        let suffice = |&decimals: &u8| {
            let scale = 10f64.powi(decimals.into());
            let rounded = (value * scale).round() / scale;
            rounded == value || *cell == Cell::Single(rounded as f32)
        };
        self.typed_decimals = match *cell {
            Cell::Whole(_) => return,
            Cell::Fixed { decimals, .. } => Some(least.max(decimals)),
            _ => Some((least..=MOST_DECIMALS).find(suffice).unwrap_or(u8::MAX)),
        };
    }

    /// The type of the column at `position`, whose text has the decimal mark `mark`.
    pub fn column(&self, origin: &Origin, position: usize, mark: Decimal) -> Column {
        let is_category = match origin {
            Origin::Schema { categories, .. } => {
                categories.contains(&position) || self.spelled + self.spelled_booleans + self.marked > 0
            }
            _ => false,
        };
        // In a column that people wrote, a typo is to be reported, and does not make the numbers text.
        let typos = if origin.has_schema() || self.holds_codes() { 0 } else { self.numbers };
        let kind = if is_category {
            ColumnType::Category
        } else if self.numbers + self.others == 0 {
            if self.unsaved > 0 { ColumnType::Number { decimals: None } } else { ColumnType::Empty }
        } else if self.others <= typos {
            let written = if mark == Decimal::Point { self.point_decimals } else { self.comma_decimals };
            match self.typed_decimals.max((written > 0).then_some(written)) {
                None => ColumnType::Whole,
                most => ColumnType::Number { decimals: most.filter(|&most| most <= MOST_DECIMALS) },
            }
        } else if self.booleans == self.others && self.numbers == 0 {
            let level =
                |flag: bool| self.boolean_levels[usize::from(flag)].clone().unwrap_or(flag.to_string());
            ColumnType::Boolean { levels: [level(false), level(true)] }
        } else if 2 * self.dates > self.others.min(TEXTS_TRIED) {
            ColumnType::Date
        } else {
            ColumnType::Category
        };
        Column { nulls: self.nulls + if markers_are_missing(origin, &kind) { self.marked } else { 0 }, kind }
    }

    /// The decimal mark that this column's own text shows.
    pub fn decimal(&self) -> Option<Decimal> {
        match (self.point_only, self.comma_only) {
            (0, 0) => None,
            (point, comma) => Some(if point >= comma { Decimal::Point } else { Decimal::Comma }),
        }
    }

    /// Whether texts are too many and too varied for typos among whole numbers, as where some tickets have letters.
    pub fn holds_codes(&self) -> bool {
        2 * self.texts.len() > TEXTS_TRIED
            && 10 * self.others > self.numbers
            && !self.has_fractions
            && !self.holds_quantities()
    }

    /// Whether most texts are numbers with a unit.
    pub fn holds_quantities(&self) -> bool {
        2 * self.quantities > self.others.min(TEXTS_TRIED)
    }

    /// Whether most numbers have a per cent sign.
    pub fn holds_percentages(&self) -> bool {
        2 * self.percentages > self.numbers
    }

    /// Whether this is among its first texts.
    pub fn has_seen(&self, text: &str) -> bool {
        self.texts.contains(text)
    }

    /// Whether its first texts are many and all different, as the names of rows are.
    pub fn never_repeats(&self) -> bool {
        2 * self.texts.len() >= TEXTS_TRIED && self.texts.len() == self.others.min(TEXTS_TRIED)
    }

    /// Whether it has whole numbers that differ, but in digits that floats do not keep.
    pub fn is_too_fine(&self) -> bool {
        self.long.is_some_and(|(_, differ)| differ)
            && self.moments.most - self.moments.least < FINEST * self.first.abs()
    }

    /// Numbers, each above the last.
    pub fn always_rises(&self) -> bool {
        self.rises + 1 == self.numbers
    }

    /// Whole numbers, each one more than the last.
    pub fn counts_up(&self) -> bool {
        !self.has_fractions && self.steps + 1 == self.numbers
    }
}

/// Whether a word such as `NA` is a missing value. A typed source has nulls for that, so its categories keep it.
pub fn markers_are_missing(origin: &Origin, kind: &ColumnType) -> bool {
    matches!(origin, Origin::Text { .. }) || *kind != ColumnType::Category
}
