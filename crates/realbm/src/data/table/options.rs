//! What settles an ambiguous table.

use super::Decimal;

/// Where the column names are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Header {
    /// Nowhere: every row is data.
    Absent,
    /// On this line, counting from 1. Lines above it are skipped.
    Line(usize),
}

/// How to read a table. Whatever is left at its default is worked out from the file.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TableOptions {
    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Where the column names are.
    pub header: Option<Header>,
    /// Lines to pass over, counting from 1.
    pub skip: Vec<usize>,
    /// An encoding's label, such as `utf-16le` or `shift_jis`.
    pub encoding: Option<String>,
    /// More cells that mean "missing", such as `-999`.
    pub missing: Vec<String>,
    /// Words that usually mean "missing" in text, but here are values, such as a level called `None`.
    pub not_missing: Vec<String>,
    /// Which sheet of a workbook: its name, or its position from 1.
    pub sheet: Option<String>,
    /// Which file of a zip archive, or array of a `.npz`.
    pub array: Option<String>,
}

/// Which columns to use. An entry is a name or a position from 1, or several with commas between.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ColumnChoice {
    /// Exactly these, in this order. When empty, every column of measurements.
    pub columns: Vec<String>,
    /// Never these.
    pub ignore: Vec<String>,
}

impl ColumnChoice {
    /// Exactly `columns`, or with none every column of measurements, but never those of `ignore`.
    pub fn new(columns: Vec<String>, ignore: Vec<String>) -> Self {
        Self { columns, ignore }
    }
}
