//! Spreadsheets: xlsx, and with the same decoder xls, xlsb and ods.

use std::fs::File;
use std::io::{Cursor, Read, Seek};

use calamine::{Data, Range, Reader, SheetType, SheetVisible};
use realbm::data::{Sheet, Visitor};
use realbm::{Error, Result};

use super::guard::guarded;

/// One sheet, held in memory: the format allows about a million rows.
pub struct Worksheet(Range<Data>);

/// The sheet called `wanted`, or else the only visible one with anything on it.
pub fn open(mut file: File, name: &str, wanted: Option<&str>) -> Result<Worksheet> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(|cause| Error::io(name, cause))?;
    let mut book =
        guarded(name, "workbook", || calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])))?;
    let (titles, sheets) = (book.sheet_names(), book.sheets_metadata().to_vec());
    let mut read = |title: &str| guarded(name, "workbook", || book.worksheet_range(title));
    if let Some(wanted) = wanted {
        let by_position = || titles.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let title = titles.iter().find(|title| *title == wanted).or_else(by_position).ok_or_else(|| {
            Error::setting("sheet", format!("names {wanted:?}, which {name} lacks; it has {titles:?}"))
        })?;
        return read(title).map(Worksheet);
    }
    let mut filled = Vec::new();
    for sheet in &sheets {
        if sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet {
            filled.push((&sheet.name, read(&sheet.name)?));
        }
    }
    // A cover page or a sheet of notes is no rival to the one with the numbers.
    let has_numbers =
        |range: &Range<Data>| range.used_cells().any(|cell| matches!(cell.2, Data::Int(_) | Data::Float(_)));
    let any_numbers = filled.iter().any(|(_, range)| has_numbers(range));
    filled.retain(|(_, range)| if any_numbers { has_numbers(range) } else { !range.is_empty() });
    if filled.len() > 1 {
        let titles: Vec<_> = filled.iter().map(|(title, _)| title).collect();
        return Err(Error::data(format!("{name}: it has the sheets {titles:?}: choose one with --sheet")));
    }
    filled
        .pop()
        .map(|(_, range)| Worksheet(range))
        .ok_or_else(|| Error::data(format!("{name}: the workbook is empty")))
}

impl Sheet for Worksheet {
    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        let first_row = self.0.start().map_or(0, |(row, _)| row as usize) + 1;
        for (index, row) in self.0.rows().enumerate() {
            let cells: Vec<String> = row.iter().map(text_of).collect();
            if visit(first_row + index, &cells.iter().map(String::as_str).collect::<Vec<_>>()).is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn text_of(cell: &Data) -> String {
    let Data::DateTime(moment) = cell else { return cell.to_string() };
    match moment.to_ymd_hms_milli() {
        _ if moment.is_duration() || moment.as_f64() < 1.0 => {
            let seconds = (moment.as_f64() * 86_400.0).round() as i64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        (year, month, day, 0, 0, 0, 0) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
