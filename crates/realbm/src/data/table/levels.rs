//! The levels of a category: their names, and finding a cell among those of a model.

use std::collections::{BTreeMap, HashMap};

use super::names::{letters, list};
use super::records::Place;
use super::spelling::number;
use super::survey::markers_are_missing;
use super::{Cell, Decimal, Moment, Selection, Table};
use crate::base::limits::LEVELS;
use crate::base::{Message, Result, message};
use crate::data::{Field, OTHER_LEVEL};

/// Past so many different values a column is free text, and no new one is counted.
const MOST_COUNTED: usize = 1 << 16;
/// With no more rare levels than this, they are no tail of names, and are kept.
const FEW_RARE: usize = 10;

/// How many cells of a column have each level.
#[derive(Default)]
pub struct Tally {
    counts: HashMap<String, usize>,
    cells: usize,
}

impl Tally {
    pub fn distinct(&self) -> usize {
        if self.counts.len() < MOST_COUNTED { self.counts.len() } else { self.cells }
    }

    /// A level with fewer cells is rare.
    fn rarity(&self) -> usize {
        (self.cells / 40).clamp(2, 5)
    }

    pub fn is_mostly_rare(&self) -> bool {
        2 * self.counts.values().filter(|&&count| count >= self.rarity()).sum::<usize>() < self.cells
    }

    pub fn is_mostly(&self, is_such: fn(&str) -> bool) -> bool {
        2 * self.counts.keys().filter(|level| is_such(level)).count() > self.counts.len()
    }

    /// The cells that a level needs to be named. A long tail of rare ones may be people's names, so it is pooled.
    pub fn fewest_to_name(&self) -> usize {
        if self.counts.values().filter(|&&count| count < self.rarity()).count() > FEW_RARE {
            self.rarity()
        } else {
            0
        }
    }

    /// The sorted levels that have so many cells, and whether there are others.
    pub fn levels(&self, fewest: usize) -> (Vec<String>, bool) {
        let mut levels =
            Vec::from_iter(self.counts.iter().filter(|own| *own.1 >= fewest).map(|own| own.0.clone()));
        levels.sort();
        let has_others = levels.len() < self.distinct();
        (levels, has_others)
    }

    /// Count words that differ only in case as the commonest of them, and give one such pair. In a code of a letter or
    /// two, case has a meaning.
    pub fn merge_cases(&mut self) -> Option<(String, String)> {
        let mut sorted = Vec::from_iter(self.counts.clone());
        sorted.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
        let (mut usual, mut example) = (HashMap::new(), None);
        for (level, count) in
            sorted.into_iter().filter(|own| own.0.chars().count() > 2 || own.0.eq_ignore_ascii_case("no"))
        {
            let kept: &String = usual.entry(String::from_iter(letters(&level))).or_insert(level.clone());
            if *kept != level {
                self.counts.remove(&level);
                *self.counts.entry(kept.clone()).or_default() += count;
                example.get_or_insert((level, kept.clone()));
            }
        }
        example
    }
}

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

    /// The level with its name or, failing that, the only one with its value or its letters: `True` for `true`, `1.0`
    /// for `1`, `north` for `North`.
    pub fn position_among(&self, levels: &[String]) -> Option<usize> {
        let find = |name: &str| levels.iter().position(|level| level == name);
        self.text().and_then(find).or_else(|| {
            let name = self.level();
            // A level that looks like a formula is written with an apostrophe before it.
            find(&name).or_else(|| find(name.strip_prefix('\'')?)).or_else(|| {
                let (value, is_ascii) = (Value::of(&name), name.is_ascii());
                let is_alike = |&at: &usize| match &value {
                    Some(value) => Value::of(&levels[at]).is_some_and(|own| own.is(value)),
                    None if is_ascii => levels[at].eq_ignore_ascii_case(&name),
                    None => letters(&levels[at]).eq(letters(&name)),
                };
                let mut alike = (0..levels.len()).filter(is_alike);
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
        let tallies = self.tallies(columns)?;
        Ok(columns
            .iter()
            .map(|column| Some(tallies[column].levels(0).0).filter(|levels| levels.len() <= LEVELS))
            .collect())
    }

    pub(super) fn tallies(&self, columns: &[usize]) -> Result<BTreeMap<usize, Tally>> {
        let mut found = BTreeMap::from_iter(columns.iter().map(|&column| (column, Tally::default())));
        if found.is_empty() {
            return Ok(found);
        }
        self.each_row(&Vec::from_iter(found.keys().copied()), &mut |_, cells| {
            for (&column, Tally { counts, cells: total }) in &mut found {
                let cell = &cells[column];
                let is_marker = || cell.text().is_some_and(|text| self.missing.is_marker(text));
                if self.missing.is_null(cell) || self.markers_are_missing(column) && is_marker() {
                    continue;
                }
                *total += 1;
                if let Some(count) = cell.text().and_then(|text| counts.get_mut(text)) {
                    *count += 1;
                } else if counts.len() < MOST_COUNTED {
                    *counts.entry(cell.level()).or_default() += 1;
                }
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// A warning for each category that has levels which the selection's model never saw.
    pub fn unseen_levels(&self, Selection { columns, layout, .. }: &Selection) -> Result<Vec<Message>> {
        self.check_positions(columns)?;
        let fields = layout.fields(columns.len() - usize::from(layout.part_labels().is_some()));
        let is_whole = |at: &usize| matches!(fields[*at], Field::Category { has_others: false, .. });
        let closed = Vec::from_iter((0..fields.len()).filter(is_whole));
        let tallies = self.tallies(&Vec::from_iter(closed.iter().map(|&at| columns[at])))?;
        let warning = |at: usize| {
            let (mut unseen, levels) = (tallies[&columns[at]].levels(0).0, layout.labels(at)?);
            unseen.retain(|own| {
                Cell::from(own.as_str()).position_among(levels).is_none() && !self.missing.is_marker(own)
            });
            let problem = format!(
                " has levels that were never seen before, and are read as {OTHER_LEVEL}: {}",
                list(&unseen)
            );
            (!unseen.is_empty()).then(|| message![self.column_ref(columns[at]), problem])
        };
        Ok(closed.into_iter().filter_map(warning).collect())
    }

    fn markers_are_missing(&self, column: usize) -> bool {
        markers_are_missing(&self.origin, &self.columns[column].kind)
    }

    /// A cell's position among a model's `levels`. A word such as `NA` is missing unless it is one of them. Any other
    /// is their count, unless they name a model's parts.
    pub(super) fn category(
        &self,
        cell: &Cell<'_>,
        place: Place,
        column: usize,
        (levels, are_parts): (&[String], bool),
    ) -> Result<f64> {
        match cell.position_among(levels) {
            Some(position) => Ok(position as f64),
            None if self.missing.is_null(cell) => Ok(f64::NAN),
            None if cell.text().is_some_and(|text| self.missing.is_marker(text)) => Ok(f64::NAN),
            None if !are_parts => Ok(levels.len() as f64),
            None => {
                let known = format!("is none of the categories {}; to have one inferred, ", list(levels));
                let problem = match self.origin.has_schema() {
                    true => message![known, "make it a missing value"],
                    false => message![known, "name it with ", Message::setting("missing")],
                };
                Err(self.bad_cell(place, column, cell, problem))
            }
        }
    }
}
