//! Telling a table's rows of data from its blank rows, notes and totals.

use std::ops::ControlFlow;

use super::spelling::{is_number, trim};
use super::survey::Survey;
use super::{Cell, Decimal, Origin, Table};
use crate::base::{Error, Message, Result, RowRef, message};

/// Where a row is: among the rows of data, from 0, and in its source, from 1.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub row: usize,
    pub line: usize,
}

impl Place {
    /// For a message. `noun` is what the source calls a record, if it shows their numbers.
    pub fn in_source(self, source: &str, noun: Option<&str>) -> RowRef {
        match noun {
            Some(noun) => RowRef::new(source, self.row).at(format!("{noun} {}", self.line)),
            None => RowRef::new(source, self.line - 1),
        }
    }
}

type RowVisitor<'a> = dyn FnMut(Place, &[Cell<'_>]) -> Result<()> + 'a;

impl Table {
    pub(super) fn noun(&self) -> Option<&'static str> {
        match self.origin {
            Origin::Text { .. } => Some("line"),
            Origin::Workbook => Some("row"),
            Origin::Schema { .. } => None,
        }
    }

    pub(super) fn survey(&mut self) -> Result<()> {
        let (mut surveys, mut len) = (vec![Survey::default(); self.names.len()], 0);
        // The survey as it stood before the first row that says "Total", while no other row has followed it.
        let (mut before_total, mut totals_are_data) = (None, self.origin.has_schema());
        let skipped = self.each_row(&mut |place, cells| {
            if totals_are_data || !is_total(cells) {
                totals_are_data |= before_total.take().is_some();
            } else if before_total.is_none() && len > 0 {
                before_total = Some((surveys.clone(), len, place.line));
            }
            surveys.iter_mut().zip(cells).for_each(|(survey, cell)| survey.add(cell, place, &self.missing));
            len += 1;
            Ok(())
        })?;
        let noun = self.noun().unwrap_or("row");
        // A long run of such rows is a category of the data.
        if let Some((earlier, rows, line)) = before_total.filter(|(_, rows, _)| len - rows <= 3) {
            (surveys, len, self.lines.end) = (earlier, rows, line);
            self.notices.push(format!("skipped the totals from {noun} {line} on").into());
        }
        if let Some((line, count)) = skipped {
            self.notices.push(format!("skipped rows that hold no data: {count}, from {noun} {line}").into());
        }
        if len == 0 {
            return Err(Error::data(format!("{}: there are no rows of data", self.name)));
        }
        (self.surveys, self.len) = (surveys, len);
        self.settle_types();
        Ok(())
    }

    fn settle_types(&mut self) {
        let shown = |mark: Decimal| {
            self.surveys
                .iter()
                .any(|survey| survey.numbers >= survey.others && survey.decimal() == Some(mark))
        };
        self.marks_shown = (shown(Decimal::Point), shown(Decimal::Comma));
        for (at, survey) in self.surveys.iter().enumerate() {
            // A doubt about the mark is an error only if the column is read.
            let column = survey.column(&self.origin, at, self.decimal_of(at).unwrap_or(Decimal::Point));
            if survey.holds_percentages() {
                self.notices
                    .push(message![self.column_ref(at), " has per cent signs, and 12% is read as 0.12"]);
            }
            self.columns.push(column);
        }
        let garbled = self.surveys.iter().enumerate().find_map(|(at, survey)| Some((survey.garbled?, at)));
        if let (Some((place, column)), Origin::Text { .. }) = (garbled, &self.origin) {
            let advice = ": some bytes could not be read as text; if the encoding is another, name it with ";
            let line = format!("line {}, ", place.line);
            self.warnings.push(message![line, self.column_ref(column), advice, Message::setting("encoding")]);
        }
    }

    /// Show `visit` each row of data. Returns the first line and the count of the rows skipped among them.
    pub(super) fn each_row(&self, visit: &mut RowVisitor<'_>) -> Result<Option<(usize, usize)>> {
        let (width, mut row, mut outcome) = (self.names.len(), 0, Ok(()));
        let (mut skipped, mut skipped_so_far) = (None, None);
        self.sheet.scan(&mut |line, cells| {
            if !self.lines.contains(&line) {
                return ControlFlow::Continue(());
            }
            if !self.origin.has_schema() && self.holds_no_data(cells) {
                skipped_so_far.get_or_insert((line, 0)).1 += 1;
                return ControlFlow::Continue(());
            }
            skipped = skipped_so_far;
            let place = Place { row, line };
            outcome = match cells.split_at_checked(width) {
                Some((cells, extra)) if extra.iter().all(Cell::is_blank) => visit(place, cells),
                _ => Err(self.ragged(place, cells.len())),
            };
            row += 1;
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome.map(|()| skipped)
    }

    /// A blank row, a comment, or the header again, as joining files leaves.
    fn holds_no_data(&self, cells: &[Cell<'_>]) -> bool {
        const NOTES: [&str; 5] = ["# ", "```", "Source:", "Note:", "Notes:"];

        let Some((first, rest)) = cells.split_first() else { return true };
        let is_note = matches!(first, Cell::Text(text) if NOTES.iter().any(|start| text.starts_with(start)));
        let is_label = |(cell, label): (&Cell<'_>, &String)| match cell {
            Cell::Text(text) => trim(text) == label,
            _ => cell.to_string() == *label,
        };
        let repeats_header = || {
            self.has_header
                && cells.len() >= self.labels.len()
                && cells.iter().zip(&self.labels).all(is_label)
                && !self.labels.iter().all(|label| label.is_empty() || is_number(label))
        };
        (is_note && cells.len() != self.names.len())
            || ((is_note || first.is_blank()) && rest.iter().all(Cell::is_blank))
            || repeats_header()
    }

    fn ragged(&self, place: Place, count: usize) -> Error {
        let model = if self.has_header { "the header has" } else { "the other rows have" };
        let (plural, width) = (if count == 1 { "" } else { "s" }, self.names.len());
        let problem = format!(": the row has {count} cell{plural}, but {model} {width}");
        Error::data(message![place.in_source(&self.name, self.noun()), problem])
    }
}

fn is_total(cells: &[Cell<'_>]) -> bool {
    const WORDS: &[&str] = &["total", "totals", "grand total", "sum", "summe", "gesamt"];

    let says_total =
        |text: &str| WORDS.iter().any(|word| word.eq_ignore_ascii_case(text.trim_end_matches(':')));
    // The word comes first, since most rows have none and telling numbers is slow.
    let label = cells.iter().position(|cell| cell.text().is_some_and(says_total));
    let is_figure =
        |cell: &Cell<'_>| cell.is_blank() || cell.number().is_some() || cell.text().is_some_and(is_number);
    label.is_some_and(|label| cells[..label].iter().all(is_figure))
}
