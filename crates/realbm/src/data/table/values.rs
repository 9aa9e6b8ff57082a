//! Reading a table's cells as numbers.

use super::cell::{self, trim};
use super::survey::Content;
use super::{Block, Decimal, Selection, Table};
use crate::base::limits::check_memory;
use crate::base::{Error, Result};

impl Table {
    /// Every row: the selected columns as numbers, and the columns `texts` as they are written.
    pub fn read(&self, selection: &Selection, texts: &[usize]) -> Result<Block> {
        let mut whole = None;
        self.read_in_blocks(selection, texts, usize::MAX, &mut |block| {
            whole = Some(block);
            Ok(())
        })?;
        whole.ok_or_else(|| Error::data(format!("{}: the file changed while it was read", self.name)))
    }

    /// As [`read`](Self::read), handing `take` at most `rows` rows at a time.
    pub fn read_in_blocks(
        &self,
        selection: &Selection,
        texts: &[usize],
        rows: usize,
        take: &mut dyn FnMut(Block) -> Result<()>,
    ) -> Result<()> {
        if let Some(column) =
            selection.columns.iter().chain(texts).find(|&&column| column >= self.names.len())
        {
            return Err(Error::data(format!("{}: there is no column {}", self.name, column + 1)));
        }
        let mark = |(at, &column): (usize, &usize)| match selection.layout.labels(at) {
            Some(_) => Ok(Decimal::Point),
            None => self.decimal_of(column),
        };
        let marks = selection.columns.iter().enumerate().map(mark).collect::<Result<Vec<_>>>()?;
        let empty = Block {
            source: self.name.clone(),
            place: self.place,
            layout: selection.layout.clone(),
            width: selection.columns.len(),
            lines: Vec::new(),
            values: Vec::new(),
            texts: Vec::new(),
        };
        let (mut block, held) = (empty.clone(), rows.min(self.len));
        let advice =
            format_args!("{}: unlike a .npy array, a table is held, and one of {held} rows", self.name);
        check_memory(held * (block.width + 1) * size_of::<f64>(), advice)?;
        block.values.reserve_exact(held * block.width);
        block.lines.reserve_exact(held);
        self.each_row(&mut |line, cells| {
            for (at, (&column, &mark)) in selection.columns.iter().zip(&marks).enumerate() {
                block.values.push(match selection.layout.labels(at) {
                    Some(labels) => self.category(trim(cells[column]), line, column, labels)?,
                    None => self.value(trim(cells[column]), line, column, mark)?,
                });
            }
            block.texts.extend(texts.iter().map(|&column| cells[column].to_owned()));
            block.lines.push(line);
            if block.lines.len() >= rows {
                take(std::mem::replace(&mut block, empty.clone()))
            } else {
                Ok(())
            }
        })?;
        if block.lines.is_empty() { Ok(()) } else { take(block) }
    }

    /// The user's mark, or the column's own, or that of the other columns, or the one that goes with the delimiter.
    fn decimal_of(&self, column: usize) -> Result<Decimal> {
        let survey = &self.surveys[column];
        let settled = self.decimal.or(survey.decimal());
        let (None, Some((line, cell))) = (settled, &survey.doubtful) else {
            return Ok(settled.unwrap_or(Decimal::Point));
        };
        let shown = |mark: Decimal| {
            self.surveys
                .iter()
                .any(|other| other.content() == Content::Numbers && other.decimal() == Some(mark))
        };
        match (shown(Decimal::Point), shown(Decimal::Comma)) {
            (true, false) => Ok(Decimal::Point),
            // In a workbook, 1.234 may be a true number beside text with decimal commas.
            (false, true) if self.delimiter.is_some() || !cell.contains('.') => Ok(Decimal::Comma),
            (false, false) if cell.contains('.') && self.delimiter != Some(b';') => Ok(Decimal::Point),
            _ => Err(self.bad_cell(
                *line,
                column,
                cell,
                "may have a decimal mark or a thousands mark: pass --decimal point or --decimal comma",
            )),
        }
    }

    fn value(&self, cell: &str, line: usize, column: usize, mark: Decimal) -> Result<f64> {
        if self.gaps.contains(cell) {
            return Ok(f64::NAN);
        }
        let problem = match cell::number(cell, mark) {
            Some(value)
                if value != 0.0 && cell::is_percentage(cell) != self.surveys[column].holds_percentages() =>
            {
                "is on another scale than the rest: give every cell of the column a per cent sign, or none"
            }
            Some(value) if value.is_finite() => return Ok(value),
            Some(_) => "is infinite; only finite numbers can be used",
            None if cell::is_number(cell) && mark == Decimal::Point => {
                "has a decimal comma, but the column has decimal points"
            }
            None if cell::is_number(cell) => "has a decimal point, but the column has decimal commas",
            None => {
                "is not a number: correct it, name it with --missing, or leave out the line with --skip or the column with --ignore"
            }
        };
        Err(self.bad_cell(line, column, cell, problem))
    }

    pub(super) fn bad_cell(&self, line: usize, column: usize, cell: &str, problem: &str) -> Error {
        let shown: String = cell.chars().take(60).collect();
        let column =
            if self.has_header { format!("{:?}", self.names[column]) } else { (column + 1).to_string() };
        Error::data(format!("{}, {} {line}, column {column}: {shown:?} {problem}", self.name, self.place))
    }
}
