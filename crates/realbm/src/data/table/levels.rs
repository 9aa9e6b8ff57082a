//! The levels of a category: their names, and finding a cell among those of a model.

use std::collections::BTreeSet;

use super::records::Place;
use super::spelling::number;
use super::survey::markers_are_missing;
use super::{Cell, Decimal, Moment, Table};
use crate::base::limits::LEVELS;
use crate::base::{Message, Result, message};

impl Cell<'_> {
    /// Its name as a level. A whole float has its integer's name, since one missing value makes floats of
    /// a frame's integers.
    pub fn level(&self) -> String {
        let name = self.text().map_or_else(|| self.to_string(), str::to_owned);
        match name.strip_suffix(".0") {
            Some("-0") if self.text().is_none() => "0".to_owned(),
            Some(whole) if self.text().is_none() => whole.to_owned(),
            _ => name,
        }
    }

    /// The level with its name or, failing that, the only one with its value: `True` for `true`, `1.0` for `1`.
    pub fn position_among(&self, levels: &[String]) -> Option<usize> {
        let find = |name: &str| levels.iter().position(|level| level == name);
        self.text().and_then(find).or_else(|| {
            let name = self.level();
            // A level that looks like a formula is written with an apostrophe before it.
            find(&name).or_else(|| find(name.strip_prefix('\'')?)).or_else(|| {
                let value = Value::of(&name)?;
                let mut alike =
                    (0..levels.len()).filter(|&at| Value::of(&levels[at]).is_some_and(|own| own.is(&value)));
                alike.next().filter(|_| alike.next().is_none())
            })
        })
    }
}

/// What a level's name stands for.
#[derive(PartialEq)]
enum Value {
    Boolean(bool),
    Whole(i128),
    Fraction(f64),
    Nanoseconds(i128),
}

impl Value {
    fn of(name: &str) -> Option<Self> {
        let whole = name.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'));
        let fraction =
            || name.parse().ok().or_else(|| number(name, Decimal::Comma).filter(|_| name.contains(',')));
        (Cell::from(name).boolean().map(Self::Boolean))
            .or_else(|| whole.map_or(name, |(whole, _)| whole).parse().ok().map(Self::Whole))
            .or_else(|| fraction().map(Self::Fraction))
            .or_else(|| Moment::parse(name).map(|moment| Self::Nanoseconds(moment.nanoseconds)))
    }

    fn is(&self, cell: &Self) -> bool {
        let narrowed = |value: f64| f64::from(value as f32);
        match (self, cell) {
            // Either may have passed through 32 bits.
            (&Self::Fraction(a), &Self::Fraction(b)) => a == b || narrowed(a) == b || a == narrowed(b),
            // Python's times, and those in some model files, end at the microsecond.
            (&Self::Nanoseconds(a), &Self::Nanoseconds(b)) => a == b || a == b - b % 1000,
            _ => self == cell,
        }
    }
}

impl Table {
    /// The sorted levels of each of `columns`, whatever its type, in one pass. `None` stands for more than
    /// [`LEVELS`].
    pub fn levels(&self, columns: &[usize]) -> Result<Vec<Option<Vec<String>>>> {
        self.check_positions(columns)?;
        let mut found = vec![BTreeSet::new(); columns.len()];
        self.each_row(&mut |_, cells| {
            for (levels, &column) in
                found.iter_mut().zip(columns).filter(|(levels, _)| levels.len() <= LEVELS)
            {
                let cell = &cells[column];
                let is_marker = || cell.text().is_some_and(|text| self.missing.is_marker(text));
                if !(self.missing.is_null(cell) || self.markers_are_missing(column) && is_marker()) {
                    levels.insert(cell.level());
                }
            }
            Ok(())
        })?;
        Ok(found.into_iter().map(|levels| (levels.len() <= LEVELS).then(|| Vec::from_iter(levels))).collect())
    }

    fn markers_are_missing(&self, column: usize) -> bool {
        markers_are_missing(&self.origin, &self.columns[column].kind)
    }

    /// A cell's position among a model's `levels`. A word such as `NA` is missing unless it is one of them.
    pub(super) fn category(
        &self,
        cell: &Cell<'_>,
        place: Place,
        column: usize,
        levels: &[String],
    ) -> Result<f64> {
        match cell.position_among(levels) {
            Some(position) => Ok(position as f64),
            None if self.missing.is_null(cell) => Ok(f64::NAN),
            None if cell.text().is_some_and(|text| self.missing.is_marker(text)) => Ok(f64::NAN),
            None => {
                let known =
                    format!("is none of the categories {}; name it with ", super::columns::list(levels));
                let problem = message![known, Message::setting("missing"), " to have one inferred"];
                Err(self.bad_cell(place, column, cell, problem))
            }
        }
    }
}
