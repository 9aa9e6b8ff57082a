//! Which cells are missing values.

use super::spelling::{either_number, number, trim};
use super::{Cell, Decimal, TableOptions};

/// What people write for a missing value, in any case.
const MARKERS: &[&str] = &[
    "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "none", "\\n", "?", ".", "-",
    "--", "–", "—",
];

/// The user's rules on top of the usual ones.
#[derive(Debug, Clone, Default)]
pub struct Missing {
    words: Vec<String>,
    /// So that `-999` covers `-999.0`.
    codes: Vec<f64>,
    exempt: Vec<String>,
}

impl Missing {
    pub fn new(options: &TableOptions) -> Self {
        let trimmed = |words: &[String]| words.iter().map(|word| trim(word).to_owned()).collect::<Vec<_>>();
        let (words, exempt) = (trimmed(&options.missing), trimmed(&options.not_missing));
        Self { codes: words.iter().filter_map(|word| number(word, Decimal::Point)).collect(), words, exempt }
    }

    /// Whether the cell is missing in any source: it is null, blank or NaN, or the user named it.
    pub fn is_null(&self, cell: &Cell<'_>) -> bool {
        let is_code = |code: &f64| match *cell {
            Cell::Single(value) => value == *code as f32,
            _ => cell.number() == Some(*code),
        };
        match cell {
            Cell::Null => true,
            Cell::Text(text) => self.is_null_text(trim(text)),
            Cell::Double(value) if value.is_nan() => true,
            Cell::Single(value) if value.is_nan() => true,
            Cell::Moment(_) | Cell::Boolean(_) => {
                !self.words.is_empty() && self.words.contains(&cell.to_string())
            }
            _ => self.codes.iter().any(is_code),
        }
    }

    /// `text` is trimmed.
    pub fn is_null_text(&self, text: &str) -> bool {
        let is_code = || either_number(text).is_some_and(|value| self.codes.contains(&value));
        text.is_empty() || self.words.iter().any(|word| word == text) || (!self.codes.is_empty() && is_code())
    }

    /// Whether trimmed text is a word such as `NA`, which in a typed source may be a level like any other.
    pub fn is_marker(&self, text: &str) -> bool {
        !text.ends_with(|last: char| last.is_ascii_digit())
            && MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(text))
            && !self.exempt.iter().any(|word| word.eq_ignore_ascii_case(text))
    }

    /// Whether trimmed text is missing where a number is expected.
    pub fn contains(&self, text: &str) -> bool {
        self.is_null_text(text) || self.is_marker(text)
    }
}
