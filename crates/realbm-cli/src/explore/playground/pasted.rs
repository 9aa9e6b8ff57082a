//! Two pasted columns, read as the command line reads a table.

use std::io::{Seek, Write};

use realbm::data::{ColumnChoice, Rows, Table, TableOptions};
use realbm::{Error, Message, Result};
use realbm_report::Flags;

use crate::explore::geometry::Point;
use crate::explore::problem::Reply;

const NAME: &str = "the pasted text";

pub fn read(text: &str, notices: &mut Vec<String>) -> Reply<Vec<Point>> {
    read_table(text, notices).map_err(|error| match error {
        // The reader's advice names settings, which the page does not have.
        Error::Data(message) if message.settings().next().is_some() => {
            let advice =
                "Those are flags of the command line; here, edit the text to two columns of plain numbers";
            Error::data(format!("{}. {advice}.", message.worded(&Flags))).into()
        }
        error => error.into(),
    })
}

fn read_table(text: &str, notices: &mut Vec<String>) -> Result<Vec<Point>> {
    let spool = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(text.as_bytes())?;
        file.rewind().map(|()| file)
    };
    let file = spool().map_err(|cause| Error::io(std::env::temp_dir(), cause))?;
    let mut options = TableOptions::default();
    options.encoding = Some("utf-8".to_owned());
    let table = Table::from_file(file, NAME, &options)?;
    let selection = match table.names().len() {
        // With nothing to choose between, a column that counts up is data too.
        2 => table.choose(&ColumnChoice::new(vec!["1,2".to_owned()], Vec::new()))?,
        _ => table.choose(&ColumnChoice::default())?,
    };
    if selection.columns.len() != 2 {
        let count = selection.columns.len();
        return Err(Error::data(format!("{NAME} must have two columns of numbers, and has {count}")));
    }
    notices.extend(
        table.notices().iter().chain(&selection.notices).map(|notice: &Message| notice.worded(&Flags)),
    );

    let block = table.read(&selection, &[])?;
    let mut points = vec![[0.0; 2]; block.len()];
    for (row, point) in points.iter_mut().enumerate() {
        block.read(row, point);
    }
    points.retain(|point| !point.iter().any(|entry| entry.is_nan()));
    if points.len() < block.len() {
        notices.push(format!("rows left out for a missing cell: {}", block.len() - points.len()));
    }
    Ok(points)
}
