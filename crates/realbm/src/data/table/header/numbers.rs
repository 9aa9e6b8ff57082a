//! Column names that are numbers: 0, 1, 2, years, or wavelengths.

use super::{Head, Record, Top};
use crate::base::{Error, Message, Result, message};
use crate::data::table::spelling::{either_number, number};

/// With fewer rows below, a first row that is unlike them may be chance.
const AMPLE: usize = 8;

fn rises(values: &[f64]) -> bool {
    values.len() >= 2 && values.is_sorted_by(|left, right| left < right)
}

fn is_ordered(values: &[f64]) -> bool {
    rises(values) || values.len() >= 2 && values.is_sorted_by(|left, right| left > right)
}

fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.fract() == 0.0)
}

fn are_years(values: &[f64]) -> bool {
    !values.is_empty() && are_whole(values) && values.iter().all(|value| (1800.0..=2100.0).contains(value))
}

impl Head<'_> {
    fn value(&self, cell: &str) -> Option<f64> {
        self.decimal.and_then(|mark| number(cell, mark)).or_else(|| either_number(cell))
    }

    fn values(&self, record: &Record) -> Vec<f64> {
        let cells = self.numeric.iter().filter_map(|&column| record.cells.get(column));
        cells.filter_map(|cell| self.value(cell)).collect()
    }

    /// Whether record `at` has such numbers, and hardly any below it has.
    fn is_alone_in(&self, at: usize, are_such: fn(&[f64]) -> bool) -> bool {
        let (is_such, below) = (|record: &Record| are_such(&self.values(record)), &self.records[at + 1..]);
        is_such(&self.records[at]) && 10 * below.iter().filter(|row| is_such(row)).count() < below.len()
    }

    pub(super) fn has_years(&self, at: usize) -> bool {
        self.is_alone_in(at, are_years)
    }

    /// Whether every number of record `at` is further from those below it than they are from each other.
    fn lies_apart(&self, at: usize) -> bool {
        let is_apart = |&column: &usize| {
            let value = |record: &Record| self.value(record.cells.get(column)?);
            let below = self.records[at + 1..].iter().filter_map(value);
            let (least, most) =
                below.fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)));
            value(&self.records[at]).is_none_or(|own| (least - own).max(own - most) > most - least)
        };
        self.numeric.iter().all(is_apart)
    }

    /// The table under record `at`, if the numbers there are names. Where they only may be, the user must say.
    pub(super) fn numbers_as_names(&self, at: usize) -> Result<Option<Top>> {
        let (record, below) = (&self.records[at], &self.records[at + 1..]);
        let (first, is_ample) = (self.values(record), below.len() >= AMPLE);
        let counts_from_zero = record.filled().enumerate().all(|(index, cell)| *cell == index.to_string());
        let has_fractions = below.iter().any(|row| !are_whole(&self.values(row)));
        if counts_from_zero && !below.is_empty() && (has_fractions || first.len() >= 5)
            || is_ample && is_ordered(&first) && self.has_years(at)
        {
            let has_units = below[0].looks_like_units() && !self.is_data(&below[0]);
            let mut top = self.with_header(at, at + usize::from(has_units));
            let taken = format!("took line {} for column names; pass ", record.line);
            top.notices.push(message![taken, Message::setting_to("header", "none"), " if it is data"]);
            return Ok(Some(top));
        }
        let is_even = first.windows(3).all(|three| three[1] - three[0] == three[2] - three[1]);
        let is_axis = rises(&first)
            && 2 * below.iter().filter(|row| rises(&self.values(row))).count() < below.len()
            && first[0] >= 100.0
            && (first.len() >= 3 && is_even || first.len() >= 8);
        let is_unlike = is_ample
            && is_ordered(&first)
            && (self.lies_apart(at) || first.len() >= 3 && self.is_alone_in(at, are_whole));
        if !(is_axis || is_unlike || self.has_years(at) && (first.len() >= 2 || self.lies_apart(at))) {
            return Ok(None);
        }
        Err(Error::data(message![
            format!("{}, line {}: these numbers may be column names: pass ", self.name, record.line),
            Message::setting_to("header", record.line),
            " or ",
            Message::setting_to("header", "none"),
        ]))
    }
}
