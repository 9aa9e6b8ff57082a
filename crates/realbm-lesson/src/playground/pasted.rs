//! Two pasted columns, read as the command line reads a table. The page has no flags, so what is ambiguous gets its
//! likelier reading, and a notice.

use realbm::data::{ColumnChoice, Decimal, Header, Rows, Table, TableOptions};
use realbm::{Error, Message, Result, Vocabulary};

use crate::geometry::Point;
use crate::problem::{Problem, Reply};

const NAME: &str = "the pasted text";

/// Marks each setting, and its value.
struct Marked;

impl Vocabulary for Marked {
    fn setting(&self, _: &str, value: Option<&str>) -> String {
        format!("\0{}\0", value.unwrap_or_default())
    }
}

/// A message without the clause that advises a setting, or what follows it.
fn without_advice(message: &Message) -> String {
    let text = message.worded(&Marked);
    let Some((before, _)) = text.split_once('\0') else { return text };
    let clause = ["; ", ": "].iter().filter_map(|mark| before.rfind(mark)).max();
    before[..clause.unwrap_or(before.len())].to_owned()
}

/// Settle what `doubt` is about, if that is still open, and say how.
fn settle(doubt: &Message, text: &str, options: &mut TableOptions) -> Option<String> {
    match doubt.settings().next()? {
        "decimal" if options.decimal.is_none() => {
            let (mark, name) =
                if text.contains('.') { (Decimal::Point, "points") } else { (Decimal::Comma, "commas") };
            options.decimal = Some(mark);
            Some(format!("took the {name} for decimal marks"))
        }
        "header" if options.header.is_none() => {
            let line = doubt.worded(&Marked).split('\0').nth(1)?.parse().ok()?;
            options.header = Some(Header::Line(line));
            Some(format!("took line {line} for column names"))
        }
        _ => None,
    }
}

pub fn read(text: &str, notices: &mut Vec<String>) -> Reply<Vec<Point>> {
    let mut options = TableOptions::default();
    loop {
        match read_table(text, &options, notices) {
            Err(Error::Data(doubt)) => {
                notices.push(
                    settle(&doubt, text, &mut options)
                        .ok_or_else(|| Problem::bad_value(without_advice(&doubt)))?,
                );
            }
            outcome => return Ok(outcome?),
        }
    }
}

fn read_table(text: &str, options: &TableOptions, notices: &mut Vec<String>) -> Result<Vec<Point>> {
    let table = Table::from_text(text, NAME, options)?;
    let selection = match table.names().len() {
        // With nothing to choose between, a column that counts up is data too.
        2 => table.choose(&ColumnChoice::new(table.names().to_vec(), Vec::new()))?,
        _ => table.choose(&ColumnChoice::default())?,
    };
    if selection.columns.len() != 2 {
        let count = selection.columns.len();
        return Err(Error::data(format!("{NAME} must have two columns of numbers, and has {count}")));
    }
    let block = table.read(&selection, &[])?;
    notices.extend(table.notices().iter().chain(&selection.notices).map(without_advice));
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

#[cfg(test)]
mod tests {
    use super::*;

    fn points() -> Vec<Point> {
        (0..40)
            .map(|row| [1013 + 137 * row, 9871 - 53 * (row * 7 % 40)].map(|at| f64::from(at) / 1000.0))
            .collect()
    }

    #[test]
    fn any_usual_spelling_gives_the_same_points() {
        for (between, mark) in [
            (",", "."),
            (", ", "."),
            (" ", "."),
            ("\t", "."),
            (";", "."),
            (";", ","),
            ("\t", ","),
            (" ", ","),
        ] {
            for header in ["", "x y", "0 1", "2019 2020", "400 500"] {
                let lines = points().into_iter().map(|[x, y]| format!("{x:.3} {y:.3}").replace('.', mark));
                let text = [header.to_owned()]
                    .into_iter()
                    .chain(lines)
                    .map(|line| line.replace(' ', between) + "\n");
                let mut notices = Vec::new();
                let found = read(&String::from_iter(text), &mut notices);
                assert_eq!(
                    found.map_err(|problem| problem.message),
                    Ok(points()),
                    "{between:?} {mark} {header}"
                );
                assert!(
                    notices.iter().all(|notice| !notice.contains(['\0', '-']) && !notice.contains("pass")),
                    "{notices:?}"
                );
            }
        }
    }

    #[test]
    fn a_refusal_names_the_place_and_no_setting() {
        let line = |(row, [x, y]): (usize, Point)| {
            if row == 30 { "1\toops\n".to_owned() } else { format!("{x}\t{y}\n") }
        };
        let message = read(&String::from_iter(points().into_iter().enumerate().map(line)), &mut Vec::new())
            .unwrap_err()
            .message;
        assert!(
            message.contains("line 31") && message.contains("oops") && !message.contains("pass"),
            "{message}"
        );
    }
}
