//! Telling a table's rows of data from its blank rows, notes and totals.

use std::ops::ControlFlow;

use super::Table;
use super::cell::{self, is_blank, trim};
use super::survey::Survey;
use crate::base::{Error, Result};

impl Table {
    pub(super) fn survey(&mut self) -> Result<()> {
        let (mut surveys, mut len) = (vec![Survey::default(); self.names.len()], 0);
        // The survey as it stood before the first row that says "Total", while no other row has followed it.
        let (mut before_total, mut totals_are_data) = (None, self.is_strict);
        let skipped = self.each_row(&mut |line, cells| {
            if !is_total(cells) {
                totals_are_data |= before_total.take().is_some();
            } else if before_total.is_none() && !totals_are_data && len > 0 {
                before_total = Some((surveys.clone(), len, line));
            }
            surveys.iter_mut().zip(cells).for_each(|(survey, cell)| survey.add(cell, line, &self.gaps));
            len += 1;
            Ok(())
        })?;
        // A long run of such rows is a category of the data.
        if let Some((earlier, rows, line)) = before_total.filter(|(_, rows, _)| len - rows <= 3) {
            (surveys, len, self.lines.end) = (earlier, rows, line);
            self.notices.push(format!("skipped the totals from {} {line} on", self.place));
        }
        if let Some((line, count)) = skipped {
            self.notices.push(format!("skipped rows that hold no data: {count}, from {} {line}", self.place));
        }
        if len == 0 {
            return Err(Error::data(format!("{}: there are no rows of data", self.name)));
        }
        for (name, _) in self.names.iter().zip(&surveys).filter(|(_, survey)| survey.holds_percentages()) {
            self.notices.push(format!("column {name:?} has per cent signs, and 12% is read as 0.12"));
        }
        (self.surveys, self.len) = (surveys, len);
        Ok(())
    }

    /// Show `visit` each row of data. Returns the first line and the count of the rows skipped among them.
    pub(super) fn each_row(
        &self,
        visit: &mut dyn FnMut(usize, &[&str]) -> Result<()>,
    ) -> Result<Option<(usize, usize)>> {
        let (width, mut outcome) = (self.names.len(), Ok(()));
        let (mut skipped, mut skipped_so_far) = (None, None);
        self.sheet.scan(&mut |line, cells| {
            if !self.lines.contains(&line) {
                return ControlFlow::Continue(());
            }
            if !self.is_strict && self.holds_no_data(cells) {
                skipped_so_far.get_or_insert((line, 0)).1 += 1;
                return ControlFlow::Continue(());
            }
            skipped = skipped_so_far;
            outcome = match cells.split_at_checked(width) {
                Some((cells, extra)) if extra.iter().all(|cell| is_blank(cell)) => visit(line, cells),
                _ => Err(self.ragged(line, cells.len())),
            };
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome.map(|()| skipped)
    }

    /// A blank row, a comment, or the header again, as joining files leaves.
    fn holds_no_data(&self, cells: &[&str]) -> bool {
        let Some((first, rest)) = cells.split_first() else { return true };
        let is_note =
            ["# ", "```", "Source:", "Note:", "Notes:"].iter().any(|start| first.starts_with(start));
        let repeats_header = || {
            self.has_header
                && cells.iter().map(|cell| trim(cell)).take(self.labels.len()).eq(&self.labels)
                && !self.labels.iter().all(|label| label.is_empty() || cell::is_number(label))
        };
        (is_note && cells.len() != self.names.len())
            || ((is_note || is_blank(first)) && rest.iter().all(|cell| is_blank(cell)))
            || repeats_header()
    }

    fn ragged(&self, line: usize, count: usize) -> Error {
        let (name, place, width) = (&self.name, self.place, self.names.len());
        let model = if self.has_header { "the header has" } else { "the other rows have" };
        let plural = if count == 1 { "" } else { "s" };
        Error::data(format!("{name}, {place} {line}: the row has {count} cell{plural}, but {model} {width}"))
    }
}

fn is_total(cells: &[&str]) -> bool {
    const WORDS: &[&str] = &["total", "totals", "grand total", "sum", "summe", "gesamt"];

    let label = cells.iter().map(|cell| trim(cell)).find(|cell| !cell.is_empty() && !cell::is_number(cell));
    label.is_some_and(|label| WORDS.iter().any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':'))))
}
