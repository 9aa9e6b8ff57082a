//! CSV, TSV and their kin: finding the encoding and the delimiter.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cell::{is_blank, is_number, trim};
use super::header::Glance;
use super::split::{Fault, split};
use super::{Sheet, TableOptions, Visitor};
use crate::base::limits::LINE_BYTES;
use crate::base::{Error, Result};

/// On a tie the earlier wins: a comma may be a decimal mark, and a space is common in text.
const DELIMITERS: &[u8] = b"\t;|, ";
/// Splits nothing, for a file of one column.
const NO_DELIMITER: u8 = b'\n';
const CHUNK: usize = 1 << 16;

pub struct Delimited {
    name: String,
    file: File,
    encoding: &'static Encoding,
    pub delimiter: u8,
}

impl Delimited {
    pub fn new(mut file: File, name: &str, options: &TableOptions) -> Result<Self> {
        let encoding = match &options.encoding {
            Some(label) => Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::setting(
                    "encoding",
                    format!("must be a name such as utf-8 or shift_jis, not {label:?}"),
                )
            })?,
            None => guess_encoding(&mut file).map_err(|cause| Error::io(name, cause))?.ok_or_else(|| {
                Error::data(format!("{name}: this is not a table, an array or a PNG, JPEG or TIFF image"))
            })?,
        };
        let mut sheet = Self { name: name.to_owned(), file, encoding, delimiter: NO_DELIMITER };
        sheet.delimiter = match options.delimiter {
            Some(delimiter) if delimiter.is_ascii() && !b"\"\r\n".contains(&delimiter) => delimiter,
            Some(_) => {
                return Err(Error::setting(
                    "delimiter",
                    "must be an ASCII character, and no quote or line end",
                ));
            }
            None => sheet.guess_delimiter(),
        };
        Ok(sheet)
    }

    fn split(&self, delimiter: u8, visit: &mut Visitor<'_>) -> Result<()> {
        (&self.file).rewind().map_err(|cause| Error::io(&self.name, cause))?;
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.encoding(Some(self.encoding)).bom_override(true).strip_bom(true).build(&self.file);
        split(&mut BufReader::with_capacity(CHUNK, text), delimiter, visit).map_err(|fault| match fault {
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
            let is_comment = cells.first().is_some_and(|first| first.starts_with('#'));
            if !is_comment && !cells.iter().all(|cell| is_blank(cell)) {
                records.push(cells.iter().map(|cell| trim(cell).to_owned()).collect());
            }
            glance.after(records.len(), cells)
        });
        records
    }

    /// The delimiter that turns up the most numbers.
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
            && values.iter().all(|value| is_number(value) || super::cell::Gaps::default().contains(value))
        {
            return NO_DELIMITER;
        }
        if is_parted_by_tabs(&self.trial(b'\t')) {
            return b'\t';
        }
        let score = |delimiter: u8| {
            let records = self.trial(delimiter);
            let is_split = records.iter().filter(|record| record.len() > 1).count();
            let is_mixed = |cell: &String| !is_number(cell) && cell.contains([',', ';', '|']);
            let mixed = records.iter().filter(|record| record.iter().any(is_mixed)).count();
            let plausible = 2 * is_split >= records.len() && (delimiter != b' ' || 2 * mixed < records.len());
            plausible.then(|| (records.iter().flatten().filter(|cell| is_number(cell)).count(), is_split))
        };
        let scored = DELIMITERS.iter().rev().filter_map(|&delimiter| Some((score(delimiter)?, delimiter)));
        // A space must turn up more numbers than any other delimiter: splitting more lines is not enough.
        let best = scored.max_by_key(|&((numbers, lines), delimiter)| (numbers, delimiter != b' ', lines));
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

impl Sheet for Delimited {
    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        self.split(self.delimiter, visit)
    }
}

/// The encoding of a text file, or `None` for a binary one.
fn guess_encoding(file: &mut File) -> io::Result<Option<&'static Encoding>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(CHUNK as u64).read_to_end(&mut bytes)?;
    if let Some((encoding, _)) = Encoding::for_bom(&bytes) {
        return Ok(Some(encoding));
    }
    let mostly_zero = |offset: usize| {
        4 * bytes.iter().skip(offset).step_by(2).filter(|&&byte| byte == 0).count() > bytes.len()
    };
    let controls = bytes.iter().filter(|&&byte| byte < 0x20 && !b"\0\t\n\r\x1a\x1b".contains(&byte)).count();
    match (mostly_zero(0), mostly_zero(1)) {
        (false, true) => return Ok(Some(UTF_16LE)),
        (true, false) => return Ok(Some(UTF_16BE)),
        (true, true) => return Ok(None),
        _ if controls > 1 + bytes.len() / 500 => return Ok(None),
        _ => {}
    }
    // The first byte that is not UTF-8 may be anywhere.
    loop {
        match std::str::from_utf8(&bytes) {
            Ok(_) => bytes.clear(),
            Err(flaw) if flaw.error_len().is_none() => drop(bytes.drain(..flaw.valid_up_to())),
            Err(_) => return Ok(Some(WINDOWS_1252)),
        }
        if file.take(CHUNK as u64).read_to_end(&mut bytes)? == 0 {
            return Ok(Some(if bytes.is_empty() { UTF_8 } else { WINDOWS_1252 }));
        }
    }
}
