//! Spreadsheets: xlsx, and with the same decoder xls, xlsb and ods.

mod book;

use std::fs::File;
use std::io::{Read, Seek};

use calamine::{CellErrorType, Data, ExcelDateTime, Range, SheetType, SheetVisible};
use chrono::NaiveDate;

use self::book::{Book, UNSAVED};
use crate::base::{Error, Message, Result, message};
use crate::data::{Cell, Moment, MomentKind, Origin, Sheet, Table, TableOptions, Visitor};

/// One sheet, held in memory: the format allows about a million rows.
struct Worksheet(Range<Data>);

pub fn open(mut file: File, name: &str, options: &TableOptions) -> Result<Table> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(|cause| Error::io(name, cause))?;
    let mut book = Book::open(&bytes, name)?;
    let mut table =
        Table::from_sheet(Box::new(worksheet(&mut book, name, options.sheet.as_deref())?), name, options)?;
    if book.hides_merges() {
        let problem =
            "it has merged cells, and in an ods file only the first of them has the value: save it as xlsx";
        table.warnings.push(problem.into());
    }
    Ok(table)
}

/// The sheet called `wanted`, or else the only visible one with anything on it.
fn worksheet(book: &mut Book<'_>, name: &str, wanted: Option<&str>) -> Result<Worksheet> {
    let sheets = book.sheets();
    let titles = Vec::from_iter(sheets.iter().map(|sheet| &sheet.name));
    if let Some(wanted) = wanted {
        let by_position = || titles.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let title = titles.iter().find(|title| **title == wanted).or_else(by_position).ok_or_else(|| {
            Error::setting("sheet", format!("names {wanted:?}, which {name} lacks; it has {titles:?}"))
        })?;
        return book.read(title).map(Worksheet);
    }
    let mut filled = Vec::new();
    for sheet in &sheets {
        if sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet {
            filled.push((&sheet.name, book.read(&sheet.name)?));
        }
    }
    // A cover page or a sheet of notes is no rival to the one with the numbers.
    let has_numbers = |range: &Range<Data>| {
        range.used_cells().any(|cell| matches!(cell.2, Data::Int(_) | Data::Float(_)) || *cell.2 == UNSAVED)
    };
    let any_numbers = filled.iter().any(|(_, range)| has_numbers(range));
    filled.retain(|(_, range)| if any_numbers { has_numbers(range) } else { !range.is_empty() });
    if filled.len() > 1 {
        let titles: Vec<_> = filled.iter().map(|(title, _)| title).collect();
        return Err(Error::data(message![
            format!("{name}: it has the sheets {titles:?}: choose one with "),
            Message::setting("sheet")
        ]));
    }
    filled
        .pop()
        .map(|(_, range)| Worksheet(range))
        .ok_or_else(|| Error::data(format!("{name}: the workbook is empty")))
}

impl Sheet for Worksheet {
    fn origin(&self) -> Origin {
        Origin::Workbook
    }

    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        let (top, left) = self.0.start().unwrap_or_default();
        let _ = (top as usize + 1..).zip(self.0.rows()).try_for_each(|(line, row)| {
            let cells = row.iter().zip(left..).map(|(data, column)| match *data == UNSAVED {
                true => Cell::Unsaved(format!("{}{line}", letters(column))),
                false => cell(data),
            });
            visit(line, &Vec::from_iter(cells))
        });
        Ok(())
    }
}

/// A column's name in a spreadsheet: A, B and so on to Z, then AA.
fn letters(column: u32) -> String {
    let before = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

fn cell(data: &Data) -> Cell<'_> {
    match data {
        Data::Empty | Data::Error(CellErrorType::NA) => Cell::Null,
        Data::String(text) => text.as_str().into(),
        &Data::Bool(flag) => Cell::Boolean(flag),
        &Data::Int(value) => Cell::Whole(value.into()),
        // Most formats store every number as a float.
        &Data::Float(value) if value.fract() == 0.0 && value.abs() < 1e18 => Cell::Whole(value as i128),
        &Data::Float(value) => Cell::Double(value),
        Data::DateTime(serial) if let Some(moment) = moment(serial) => Cell::Moment(moment),
        Data::DateTimeIso(text) if let Some(moment) = Moment::parse(text) => Cell::Moment(moment),
        // Whatever is left must not pass for a number.
        Data::DateTime(serial) => Cell::Text(format!("day {serial}").into()),
        other => Cell::Text(other.to_string().into()),
    }
}

/// A count of days, which holds no more than milliseconds.
fn moment(serial: &ExcelDateTime) -> Option<Moment> {
    const DAY: i64 = 86_400_000;
    const DAYS_TO_YEAR_10000: f64 = 2_958_466.0;

    let days = Some(serial.as_f64()).filter(|days| days.abs() < DAYS_TO_YEAR_10000)?;
    let (milliseconds, kind) = if serial.is_duration() || days < 1.0 {
        ((days * DAY as f64).round() as i64, MomentKind::Time)
    } else {
        let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
        let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?;
        let time =
            ((i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second)) * 1000 + i64::from(milli);
        (
            i64::from(date.to_epoch_days()) * DAY + time,
            if time == 0 { MomentKind::Date } else { MomentKind::Local },
        )
    };
    Some(Moment { nanoseconds: i128::from(milliseconds) * 1_000_000, kind })
}
