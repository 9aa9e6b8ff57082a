//! A workbook's sheets as they look: a merged cell has its value throughout, and a formula that lacks one is marked.

use std::io::{self, Cursor};

use calamine::{
    Cell, CellErrorType, Data, DataRef, Dimensions, Ods, OdsError, Range, Reader, Sheet, Sheets, Xls,
    XlsError, Xlsx, XlsxError,
};
use zip::ZipArchive;

use crate::base::Result;
use crate::io::guard::guarded;

/// Stands for a formula that no program has worked out.
pub const UNSAVED: Data = Data::Error(CellErrorType::GettingData);
const FORMAT: &str = "workbook";

type Bytes<'a> = Cursor<&'a [u8]>;

pub struct Book<'a> {
    name: &'a str,
    bytes: &'a [u8],
    sheets: Sheets<Bytes<'a>>,
}

impl<'a> Book<'a> {
    pub fn open(bytes: &'a [u8], name: &'a str) -> Result<Self> {
        let open = || {
            calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| match has_password(bytes) {
                true => "it is protected by a password: save a copy without one",
                false => "it is damaged, or is another kind of document",
            })
        };
        Ok(Self { name, bytes, sheets: guarded(name, FORMAT, open)? })
    }

    pub fn sheets(&self) -> Vec<Sheet> {
        self.sheets.sheets_metadata().to_vec()
    }

    pub fn read(&mut self, title: &str) -> Result<Range<Data>> {
        let is_stale = self.text_of("xl/workbook.xml").contains("fullCalcOnLoad=\"1\"");
        guarded(self.name, FORMAT, || {
            let (mut range, merges) = match &mut self.sheets {
                Sheets::Xlsx(book) => {
                    (with_unsaved(book, title, is_stale)?, book.merge_cells_by_sheet_name(title)?)
                }
                Sheets::Xls(book) => (book.worksheet_range(title)?, book.merge_cells_by_sheet_name(title)?),
                Sheets::Xlsb(book) => (book.worksheet_range(title)?, book.merge_cells_by_sheet_name(title)?),
                Sheets::Ods(book) => (book.worksheet_range(title)?, Vec::new()),
            };
            spread(&mut range, &merges).map(|()| range)
        })
    }

    /// Whether cells are merged down the rows, in the format for which the decoder does not say where.
    pub fn hides_merges(&self) -> bool {
        let text = self.text_of("content.xml");
        text.split("number-rows-spanned=\"").skip(1).any(|rest| !rest.starts_with("1\""))
    }

    /// Empty if the workbook has no such member.
    fn text_of(&self, member: &str) -> String {
        let read =
            || io::read_to_string(ZipArchive::new(Cursor::new(self.bytes)).ok()?.by_name(member).ok()?).ok();
        read().unwrap_or_default()
    }
}

fn has_password(bytes: &[u8]) -> bool {
    matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password))
        || matches!(Xls::new(Cursor::new(bytes)), Err(XlsError::Password))
        || matches!(Ods::new(Cursor::new(bytes)), Err(OdsError::Password))
}

/// Libraries write formulas with no value or, in a workbook that they mark as stale, with 0 for every one.
fn with_unsaved(
    book: &mut Xlsx<Bytes<'_>>,
    title: &str,
    is_stale: bool,
) -> std::result::Result<Range<Data>, calamine::Error> {
    let (mut reader, mut cells, mut formulas) = (book.worksheet_cells_reader(title)?, Vec::new(), Vec::new());
    while let Some(record) = reader.next_cell_with_formula_metadata()? {
        formulas.extend(record.formula.as_ref().map(|_| cells.len()));
        match record.value {
            DataRef::Empty if record.formula.is_none() => {}
            DataRef::Empty => cells.push(Cell::new(record.pos, UNSAVED)),
            value => cells.push(Cell::new(record.pos, value.into())),
        }
    }
    let is_zero = |&at: &usize| match cells[at].get_value() {
        Data::DateTime(serial) => serial.as_f64() == 0.0,
        value => *value == Data::Float(0.0),
    };
    if is_stale && formulas.iter().all(is_zero) {
        formulas.into_iter().for_each(|at| cells[at] = Cell::new(cells[at].get_position(), UNSAVED));
    }
    Range::from_sparse(cells).map_err(|_| calamine::Error::Msg("it has over 100 million cells"))
}

/// Give every cell of a merged region the value of its first, but for a title or a note across the table.
fn spread(range: &mut Range<Data>, merges: &[Dimensions]) -> std::result::Result<(), calamine::Error> {
    let (Some(start), Some(end)) = (range.start(), range.end()) else { return Ok(()) };
    let filled = |row: &[Data]| row.iter().filter(|data| **data != Data::Empty).count();
    let (filled, mut room) = (Vec::from_iter(range.rows().map(filled)), range.height() * range.width());
    for &Dimensions { start: (top, left), end: (bottom, right) } in merges {
        let Some(value) = range.get_value((top, left)).filter(|data| **data != Data::Empty).cloned() else {
            continue;
        };
        if right > left && filled[(top - start.0) as usize] == 1 {
            continue;
        }
        for place in
            (top..=bottom.min(end.0)).flat_map(|row| (left..=right.min(end.1)).map(move |at| (row, at)))
        {
            room = room.checked_sub(1).ok_or(calamine::Error::Msg("its merged cells overlap"))?;
            range.set_value(place, value.clone());
        }
    }
    Ok(())
}
