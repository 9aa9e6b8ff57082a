//! Reading a table's cells as the numbers that a model takes.

use super::records::Place;
use super::spelling::{self, trim};
use super::{Block, Calendar, Cell, Decimal, Origin, Selection, Table};
use crate::base::limits::check_memory;
use crate::base::{ColumnRef, Error, Message, Result, message};

/// How one column's cells become numbers.
enum Reading<'a> {
    Number(Decimal),
    /// With whether the levels name a model's parts.
    Level(&'a [String], bool),
    Moment(Calendar),
}

impl Table {
    /// Every row: the selected columns as numbers, and the columns `kept` as the source has them.
    pub fn read(&self, selection: &Selection, kept: &[usize]) -> Result<Block> {
        let mut whole = None;
        self.read_in_blocks(selection, kept, usize::MAX, &mut |block| {
            whole = Some(block);
            Ok(())
        })?;
        whole.ok_or_else(|| Error::data(format!("{}: the file changed while it was read", self.name)))
    }

    /// As [`read`](Self::read), handing `take` at most `rows` rows at a time.
    pub fn read_in_blocks(
        &self,
        selection: &Selection,
        kept: &[usize],
        rows: usize,
        take: &mut dyn FnMut(Block) -> Result<()>,
    ) -> Result<()> {
        self.check_positions(&selection.columns).and_then(|()| self.check_positions(kept))?;
        let (layout, width) = (&selection.layout, selection.columns.len());
        let reading = |(at, &column): (usize, &usize)| match (layout.labels(at), layout.calendar(at)) {
            (Some(levels), _) => {
                Ok(Reading::Level(levels, at + 1 == width && layout.part_labels().is_some()))
            }
            (_, Some(own)) => Ok(Reading::Moment(
                self.calendar(column, Some(own))?.map_or(own.clone(), |found| own.spelled_as(found)),
            )),
            _ => self.decimal_of(column).map(Reading::Number),
        };
        let readings = selection.columns.iter().enumerate().map(reading).collect::<Result<Vec<_>>>()?;
        let mut empty = Block {
            source: self.name.clone(),
            noun: self.noun(),
            layout: selection.layout.clone(),
            width: selection.columns.len(),
            first_row: 0,
            lines: Vec::new(),
            values: Vec::new(),
            kept: Vec::new(),
        };
        let (mut block, held) = (empty.clone(), rows.min(self.len));
        let advice =
            format_args!("{}: unlike a .npy array, a table is held, and one of {held} rows", self.name);
        check_memory(held * (block.width + 1) * size_of::<f64>(), advice)?;
        block.values.reserve_exact(held * block.width);
        block.lines.reserve_exact(held);
        self.each_row(&[&selection.columns, kept].concat(), &mut |place, cells| {
            for (&column, reading) in selection.columns.iter().zip(&readings) {
                block.values.push(match *reading {
                    Reading::Number(mark) => self.value(&cells[column], place, column, mark)?,
                    Reading::Level(levels, are_parts) => {
                        self.category(&cells[column], place, column, (levels, are_parts))?
                    }
                    Reading::Moment(ref calendar) => self.moment(&cells[column], place, column, calendar)?,
                });
            }
            block.kept.extend(kept.iter().map(|&column| cells[column].clone().into_owned()));
            block.lines.push(place.line);
            if block.lines.len() < rows {
                return Ok(());
            }
            empty.first_row = place.row + 1;
            take(std::mem::replace(&mut block, empty.clone()))
        })?;
        if block.lines.is_empty() { Ok(()) } else { take(block) }
    }

    pub(super) fn check_positions(&self, columns: &[usize]) -> Result<()> {
        match columns.iter().find(|&&column| column >= self.names.len()) {
            Some(&column) => {
                Err(Error::data(message![self.name.as_str(), ": there is no ", ColumnRef::new(column, None)]))
            }
            None => Ok(()),
        }
    }

    /// The user's mark, or the column's own, or that of the other columns, or the one that goes with the delimiter.
    pub(super) fn decimal_of(&self, column: usize) -> Result<Decimal> {
        let survey = &self.surveys[column];
        let settled = self.decimal.or(survey.decimal());
        let (None, Some((place, text))) = (settled, &survey.doubtful) else {
            return Ok(settled.unwrap_or(Decimal::Point));
        };
        match self.marks_shown {
            (true, false) => Ok(Decimal::Point),
            (false, true) => Ok(Decimal::Comma),
            (false, false) if text.contains('.') && self.origin != (Origin::Text { delimiter: b';' }) => {
                Ok(Decimal::Point)
            }
            _ => {
                let [point, comma] = ["point", "comma"].map(|mark| Message::setting_to("decimal", mark));
                let problem =
                    message!["may have a decimal mark or a thousands mark: pass ", point, " or ", comma];
                Err(self.bad_cell(*place, column, &text.as_str().into(), problem))
            }
        }
    }

    fn value(&self, cell: &Cell<'_>, place: Place, column: usize, mark: Decimal) -> Result<f64> {
        let (text, value) = match cell {
            Cell::Text(text) => match trim(text) {
                text if self.missing.contains(text) => return Ok(f64::NAN),
                text => (text, spelling::number(text, mark)),
            },
            _ if self.missing.is_null(cell) => return Ok(f64::NAN),
            _ => ("", cell.number()),
        };
        // A stray `true` among numbers is a typo.
        let flag = || cell.boolean().filter(|_| self.surveys[column].numbers == 0).map(f64::from);
        let problem: Message = match value.or_else(flag) {
            Some(value)
                if value != 0.0
                    && spelling::is_percentage(text) != self.surveys[column].holds_percentages() =>
            {
                "is on another scale than the rest: give every cell of the column a per cent sign, or none"
                    .into()
            }
            Some(value) if value.is_finite() => return Ok(value),
            Some(_) => "is infinite; only finite numbers can be used".into(),
            None if spelling::is_number(text) && mark == Decimal::Point => {
                "has a decimal comma, but the column has decimal points".into()
            }
            None if spelling::is_number(text) => {
                "has a decimal point, but the column has decimal commas".into()
            }
            None => message![
                "is not a number: correct it, name it with ",
                Message::setting("missing"),
                ", or leave out the line with ",
                Message::setting("skip"),
                " or the column with ",
                Message::setting("ignore"),
            ],
        };
        Err(self.bad_cell(place, column, cell, problem))
    }

    fn moment(&self, cell: &Cell<'_>, place: Place, column: usize, calendar: &Calendar) -> Result<f64> {
        if self.missing.is_null(cell) || cell.text().is_some_and(|text| self.missing.is_marker(text)) {
            return Ok(f64::NAN);
        }
        calendar.value(cell).ok_or_else(|| {
            let problem =
                format!("is no date or time such as {}: correct it, or name it with ", calendar.spell(0.0));
            self.bad_cell(place, column, cell, message![problem, Message::setting("missing")])
        })
    }

    pub(super) fn bad_cell(&self, place: Place, column: usize, cell: &Cell<'_>, problem: Message) -> Error {
        let shown: String = cell.level().chars().take(60).collect();
        let column = ColumnRef::new(column, self.has_header.then(|| self.names[column].as_str()));
        Error::data(message![
            place.in_source(&self.name, self.noun()),
            ", ",
            column,
            format!(": {shown:?} "),
            problem
        ])
    }
}
