//! CSV, TSV and their kin: finding the delimiter.

mod encoding;
mod split;

use std::fs::File;
use std::io::{self, BufReader, Read};

use encoding_rs::{Encoding, UTF_8};

use self::split::{Fault, split};
use crate::base::limits::LINE_BYTES;
use crate::base::{Error, Message, Result, message};
use crate::data::table::header::Glance;
use crate::data::table::missing::Missing;
use crate::data::table::spelling::is_number;
use crate::data::{Cell, Origin, Sheet, Table, TableOptions, Visitor};

/// On a tie the earlier wins: a comma may be a decimal mark, and a space is common in text.
const DELIMITERS: &[u8] = b"\t;|, ";
/// Splits nothing, for a file of one column.
const NO_DELIMITER: u8 = b'\n';
const CHUNK: usize = 1 << 16;

enum Source {
    File(File, &'static Encoding),
    Text(String),
}

struct Delimited {
    name: String,
    source: Source,
    delimiter: u8,
}

pub fn open(file: File, name: &str, options: &TableOptions) -> Result<Table> {
    let failed = |cause| Error::io(name, cause);
    let encoding = match &options.encoding {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::setting("encoding", format!("must be a name such as utf-8 or shift_jis, not {label:?}"))
        })?,
        None => encoding::detect(&file).map_err(failed)?,
    };
    if encoding::decoded(&file, encoding).and_then(is_binary).map_err(failed)? {
        return Err(Error::data(message![
            format!("{name}: this is not a table, an array or a PNG, JPEG or TIFF image"),
            "; if it is UTF-16 text with no byte-order mark, pass ",
            Message::setting_to("encoding", "utf-16le"),
            " or ",
            Message::setting_to("encoding", "utf-16be"),
        ]));
    }
    let mut table = survey(Source::File(file, encoding), name, options)?;
    // Unicode shows itself. Any other encoding is a guess, and is what UTF-8 with one bad byte looks like.
    if options.encoding.is_none() && encoding.output_encoding() != UTF_8 {
        let label = encoding.name().to_lowercase();
        table.warnings.push(message![
            format!("it is not valid UTF-8, so it is read as {label}; confirm that with "),
            Message::setting_to("encoding", label),
            ", or name another encoding",
        ]);
    }
    Ok(table)
}

fn survey(source: Source, name: &str, options: &TableOptions) -> Result<Table> {
    let mut sheet = Delimited { name: name.to_owned(), source, delimiter: NO_DELIMITER };
    sheet.delimiter = match options.delimiter {
        Some(delimiter) if delimiter.is_ascii() && !b"\"\r\n".contains(&delimiter) => delimiter,
        Some(_) => {
            return Err(Error::setting("delimiter", "must be an ASCII character, and no quote or line end"));
        }
        None => sheet.guess_delimiter(),
    };
    Table::from_sheet(Box::new(sheet), name, options)
}

impl Table {
    /// As [`open`](Self::open), for delimited `text` that messages call `name`.
    pub fn from_text(text: &str, name: &str, options: &TableOptions) -> Result<Self> {
        survey(Source::Text(text.trim_start_matches('\u{feff}').to_owned()), name, options)
    }
}

/// Whether the start has more control characters than any text. Zeros may pad the end of a file.
fn is_binary(text: impl Read) -> io::Result<bool> {
    let mut start = Vec::new();
    text.take(CHUNK as u64).read_to_end(&mut start)?;
    let start = &start[..start.iter().rposition(|&byte| byte != 0).map_or(start.len(), |last| last + 1)];
    let zeros = start.iter().filter(|&&byte| byte == 0).count();
    let controls = start.iter().filter(|&&byte| byte < 0x20 && !b"\0\t\n\r\x1a\x1b".contains(&byte)).count();
    Ok(zeros > start.len() / 8 || controls > 1 + start.len() / 500)
}

impl Delimited {
    fn split(&self, delimiter: u8, visit: &mut Visitor<'_>) -> Result<()> {
        let outcome = match &self.source {
            Source::File(file, encoding) => encoding::decoded(file, encoding)
                .map_err(Fault::Io)
                .and_then(|text| split(&mut BufReader::with_capacity(CHUNK, text), delimiter, visit)),
            Source::Text(text) => split(&mut text.as_bytes(), delimiter, visit),
        };
        outcome.map_err(|fault| match fault {
            Fault::Io(cause) => Error::io(&self.name, cause),
            Fault::TooLong(line) => Error::data(format!(
                "{}, line {line}: it is over the limit of {} MiB",
                self.name,
                LINE_BYTES >> 20
            )),
            Fault::OpenQuote(line) => {
                Error::data(format!("{}, line {line}: a quote is never closed", self.name))
            }
        })
    }

    /// The first records, as this delimiter would cut them.
    fn trial(&self, delimiter: u8) -> Vec<Vec<String>> {
        let (mut records, mut glance) = (Vec::new(), Glance::default());
        // A wrong delimiter may well fail. If the right one does, reading the table says so.
        let _ = self.split(delimiter, &mut |_, cells| {
            let is_comment = matches!(cells.first(), Some(Cell::Text(first)) if first.starts_with('#'));
            if !is_comment && !cells.iter().all(Cell::is_blank) {
                records.push(cells.iter().map(Cell::level).collect());
            }
            glance.after(records.len(), cells)
        });
        records
    }

    /// The delimiter that turns up the most numbers or, among words, the one that cuts the lines most evenly.
    fn guess_delimiter(&self) -> u8 {
        let lines = self.trial(NO_DELIMITER).concat();
        if let Some(&[declared]) = lines.first().and_then(|line| line.strip_prefix("sep=")).map(str::as_bytes)
        {
            return declared;
        }
        // One name above lines such as 1,5 is one column with decimal commas.
        if let [name, values @ ..] = &lines[..]
            && !name.contains([',', ';', '\t', '|'])
            && !name.is_empty()
            && !is_number(name)
            && self.trial(b',').iter().skip(1).any(|record| record.len() > 1)
            && values.iter().all(|value| is_number(value) || Missing::default().contains(value))
        {
            return NO_DELIMITER;
        }
        if is_parted_by_tabs(&self.trial(b'\t')) {
            return b'\t';
        }
        if 2 * lines.iter().filter(|line| has_spaced_decimal_commas(line)).count() > lines.len() {
            return b' ';
        }
        let score = |delimiter: u8| {
            let records = self.trial(delimiter);
            let is_split = records.iter().filter(|record| record.len() > 1).count();
            let is_mixed = |cell: &String| !is_number(cell) && cell.contains([',', ';', '|']);
            let mixed = records.iter().filter(|record| record.iter().any(is_mixed)).count();
            let numbers = records.iter().flatten().filter(|cell| is_number(cell)).count();
            let like =
                |record: &Vec<String>| records.iter().filter(|other| other.len() == record.len()).count();
            let even = records.iter().filter(|record| record.len() > 1).map(like).max().unwrap_or(0);
            let is_likely =
                delimiter != b' ' || (2 * mixed < records.len() && (numbers > 0 || even == records.len()));
            (2 * is_split >= records.len() && is_likely).then_some((
                numbers,
                even,
                10 * even >= 9 * records.len(),
            ))
        };
        let scored = DELIMITERS.iter().rev().filter_map(|&delimiter| Some((score(delimiter)?, delimiter)));
        // A space must turn up more numbers than any other delimiter, and cut as evenly: splitting more lines is not enough.
        let best = scored.max_by_key(|&((numbers, even, is_even), delimiter)| {
            (delimiter != b' ' || is_even, numbers, delimiter != b' ', even)
        });
        best.map_or(b',', |(_, delimiter)| delimiter)
    }
}

/// Whether, in most of these records, tabs have parted every number from the next. Another delimiter may
/// still turn up more numbers, in `Day 1` or `1,5`.
fn is_parted_by_tabs(records: &[Vec<String>]) -> bool {
    const OTHERS: [char; 4] = [' ', ',', ';', '|'];

    let has_another = |cell: &String| {
        cell.ends_with(OTHERS)
            || (!is_number(cell) && cell.split(OTHERS).filter(|word| is_number(word)).count() > 1)
    };
    let is_parted = |record: &&Vec<String>| {
        record.iter().filter(|cell| !cell.is_empty()).count() > 1
            && record.iter().any(|cell| is_number(cell))
            && !record.iter().any(has_another)
    };
    2 * records.iter().filter(is_parted).count() >= records.len().max(1)
}

/// Whether it is like `1,5 2,25`, which commas would cut into as many numbers and a cell that is none.
fn has_spaced_decimal_commas(line: &str) -> bool {
    let is_whole = |word: &str| is_number(word) && !word.starts_with(',') && !word.ends_with(',');
    line.contains(',')
        && line.split_whitespace().all(is_whole)
        && !is_number(line.trim())
        && !line.split(',').all(|cell| is_number(cell.trim()))
}

impl Sheet for Delimited {
    fn origin(&self) -> Origin {
        Origin::Text { delimiter: self.delimiter }
    }

    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        self.split(self.delimiter, visit)
    }
}
