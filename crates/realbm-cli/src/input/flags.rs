//! The flags that say how to read DATA.

use clap::Args;
use realbm::data::{ColumnChoice, DateOrder, Decimal, Header, TableOptions};

#[derive(Args)]
#[command(next_help_heading = "Reading tables")]
pub struct ReadingFlags {
    /// Use exactly these columns, by name or by position from 1
    #[arg(long, value_name = "A,B")]
    columns: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B")]
    ignore: Vec<String>,
    /// More cells that mean "missing", such as -999
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Words that usually mean "missing" but here are values, such as None
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true)]
    not_missing: Vec<String>,
    /// The character between cells, or tab, or space [default: found from the file]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter, alias = "sep")]
    delimiter: Option<u8>,
    /// The decimal mark [default: found from the file]
    #[arg(long, value_name = "point|comma", value_parser = decimal)]
    decimal: Option<Decimal>,
    /// Which comes first in dates such as 01/02/2024 [default: found from the file]
    #[arg(long, value_name = "day-first|month-first", value_parser = date_order)]
    dates: Option<DateOrder>,
    /// The line with the column names [default: found from the file]
    #[arg(long, value_name = "LINE|none", value_parser = header)]
    header: Option<Header>,
    /// Pass over these lines, such as a row of units or a footnote
    #[arg(long, value_name = "LINE,LINE", value_delimiter = ',')]
    skip: Vec<usize>,
    /// The text's encoding, such as shift_jis [default: found from the file]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Which sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Which array of a .npz file, or file of an archive
    #[arg(long, value_name = "NAME")]
    array: Option<String>,
}

impl ReadingFlags {
    pub(super) fn options(&self) -> TableOptions {
        let mut options = TableOptions::default();
        options.delimiter = self.delimiter;
        options.decimal = self.decimal;
        options.dates = self.dates;
        options.header = self.header;
        options.skip = self.skip.clone();
        options.encoding = self.encoding.clone();
        options.missing = self.missing.clone();
        options.not_missing = self.not_missing.clone();
        options.sheet = self.sheet.clone();
        options.array = self.array.clone();
        options
    }

    pub(super) fn choice(&self) -> ColumnChoice {
        ColumnChoice::new(self.columns.clone(), self.ignore.clone())
    }

    /// The first flag given that only a table can obey.
    pub(super) fn for_tables_only(&self) -> Option<&'static str> {
        let given = [
            ("delimiter", self.delimiter.is_some()),
            ("decimal", self.decimal.is_some()),
            ("dates", self.dates.is_some()),
            ("header", self.header.is_some()),
            ("skip", !self.skip.is_empty()),
            ("encoding", self.encoding.is_some()),
            ("missing", !self.missing.is_empty()),
            ("not_missing", !self.not_missing.is_empty()),
            ("sheet", self.sheet.is_some()),
        ];
        given.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }
}

fn delimiter(word: &str) -> Result<u8, &'static str> {
    match word.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, tab or space"),
    }
}

fn decimal(word: &str) -> Result<Decimal, &'static str> {
    match word {
        "point" | "." => Ok(Decimal::Point),
        "comma" | "," => Ok(Decimal::Comma),
        _ => Err("expected point or comma"),
    }
}

fn date_order(word: &str) -> Result<DateOrder, &'static str> {
    match word {
        "day-first" => Ok(DateOrder::DayFirst),
        "month-first" => Ok(DateOrder::MonthFirst),
        _ => Err("expected day-first or month-first"),
    }
}

fn header(word: &str) -> Result<Header, &'static str> {
    match word.parse() {
        Ok(line @ 1..) => Ok(Header::Line(line)),
        _ if word == "none" => Ok(Header::Absent),
        _ => Err("expected a line's number, from 1, or none"),
    }
}
