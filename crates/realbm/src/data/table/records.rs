//! Telling a table's rows of data from its blank rows, notes and totals.

use std::ops::ControlFlow;

use super::names::list;
use super::spelling::{is_number, trim};
use super::survey::Survey;
use super::{Cell, Decimal, Origin, Table, summaries};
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

/// Some rows: the line of the first, and how many.
#[derive(Clone, Copy, Default)]
struct Run {
    line: usize,
    count: usize,
}

impl Run {
    fn add(&mut self, line: usize, count: usize) {
        *self = Self { line: if self.count == 0 { line } else { self.line }, count: self.count + count };
    }
}

/// The rows of data so far.
#[derive(Clone)]
struct Seen {
    surveys: Vec<Survey>,
    len: usize,
    /// The line after the last.
    end: usize,
    empty: Run,
}

impl Seen {
    fn new(width: usize) -> Self {
        Self { surveys: vec![Survey::default(); width], len: 0, end: 0, empty: Run::default() }
    }

    fn add_empty(&mut self, rows: Run) {
        if rows.count > 0 {
            self.surveys.iter_mut().for_each(|survey| survey.nulls += rows.count);
            self.len += rows.count;
            self.empty.add(rows.line, rows.count);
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

    /// Learn where the rows of data end, and the types of `columns`.
    pub(super) fn survey(&mut self, columns: &[usize]) -> Result<()> {
        let (mut seen, is_written) = (Seen::new(self.names.len()), !self.origin.has_schema());
        // What was seen before the first row that sums up, and the labels, while no other row has followed.
        let (mut closing, mut summaries_are_data) = (None::<(Seen, usize, Vec<String>)>, !is_written);
        // Rows of bare delimiters are data only if more data follow.
        let mut waiting = Run::default();
        let skipped = self.each_record(columns, &mut |place, cells| {
            if is_written && cells.iter().all(Cell::is_blank) {
                waiting.add(place.line, 1);
                return Ok(());
            }
            let above = &closing.as_ref().map_or(&seen, |closing| &closing.0).surveys;
            let label =
                if summaries_are_data { None } else { summaries::label(cells, above, closing.is_some()) };
            match label {
                None => summaries_are_data |= closing.take().is_some(),
                Some(label) if seen.len > 0 => {
                    let (_, _, labels) =
                        closing.get_or_insert_with(|| (seen.clone(), place.line, Vec::new()));
                    labels.push(label.to_owned());
                    // Many rows with one label are a category of the data.
                    if labels.iter().filter(|own| *own == label).count() > 3 {
                        (closing, summaries_are_data) = (None, true);
                    }
                }
                Some(_) => {}
            }
            seen.add_empty(std::mem::take(&mut waiting));
            columns.iter().for_each(|&at| seen.surveys[at].add(&cells[at], place, &self.missing));
            (seen.len, seen.end) = (seen.len + 1, place.line + 1);
            Ok(())
        })?;
        let noun = self.noun().unwrap_or("row");
        if let Some((earlier, line, labels)) = closing {
            seen = earlier;
            self.notices.push(format!("skipped the summary from {noun} {line} on: {}", list(&labels)).into());
        }
        for (run, fate) in [
            (skipped, "skipped rows that hold no data"),
            (seen.empty, "kept rows in which every value is missing"),
            (waiting, "skipped empty rows at the end"),
        ] {
            if run.count > 0 {
                self.notices.push(format!("{fate}: {}, from {noun} {}", run.count, run.line).into());
            }
        }
        if seen.len == 0 {
            return Err(Error::data(format!("{}: there are no rows of data", self.name)));
        }
        (self.surveys, self.len, self.lines.end) = (seen.surveys, seen.len, seen.end);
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

    /// Show `visit` each row of data. It may look only at `columns`.
    pub(super) fn each_row(&self, columns: &[usize], visit: &mut RowVisitor<'_>) -> Result<()> {
        let mut columns = columns.to_vec();
        columns.sort_unstable();
        columns.dedup();
        let checked = &mut |place: Place, cells: &[Cell<'_>]| {
            for &column in &columns {
                if let Cell::Unsaved(address) = &cells[column] {
                    return Err(Error::data(message![
                        place.in_source(&self.name, self.noun()),
                        ", ",
                        self.column_ref(column),
                        format!(": the formula in cell {address} has no saved value"),
                        ": have a spreadsheet program recalculate the workbook and save it",
                    ]));
                }
            }
            visit(place, cells)
        };
        self.each_record(&columns, checked).map(drop)
    }

    /// Show `visit` each record that may be data. Returns the others, but for blank lines at the end.
    fn each_record(&self, columns: &[usize], visit: &mut RowVisitor<'_>) -> Result<Run> {
        let (width, mut row, mut outcome) = (self.names.len(), 0, Ok(()));
        let (mut skipped, mut skipped_so_far) = (Run::default(), Run::default());
        self.sheet.scan_columns(columns, &mut |line, cells| {
            if !self.lines.contains(&line) {
                return ControlFlow::Continue(());
            }
            if !self.origin.has_schema() && self.holds_no_data(cells) {
                skipped_so_far.add(line, 1);
                if !cells.iter().all(Cell::is_blank) {
                    skipped = skipped_so_far;
                }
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
        if cells.iter().all(Cell::is_blank) {
            // Bare delimiters are how a frame's row of missing values is written.
            return self.origin == Origin::Workbook || cells.len() < self.names.len();
        }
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
        is_note && (cells.len() != self.names.len() || rest.iter().all(Cell::is_blank)) || repeats_header()
    }

    fn ragged(&self, place: Place, count: usize) -> Error {
        let model = if self.has_header { "the header has" } else { "the other rows have" };
        let (plural, width) = (if count == 1 { "" } else { "s" }, self.names.len());
        let problem = format!(": the row has {count} cell{plural}, but {model} {width}");
        Error::data(message![place.in_source(&self.name, self.noun()), problem])
    }
}
