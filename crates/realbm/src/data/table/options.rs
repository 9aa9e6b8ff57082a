//! What settles an ambiguous table.

use super::{DateOrder, Decimal};
use crate::base::Categories;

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
    /// Which comes first in dates that could be read either way.
    pub dates: Option<DateOrder>,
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
    /// The columns that will be chosen, if that is known. Parquet's others are not decoded, and are given as empty
    /// by [`Table::columns`](super::Table::columns).
    pub needed: ColumnChoice,
}

/// Which columns to use. An entry is a name or a position from 1, or several with commas between.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ColumnChoice {
    /// Exactly these, in this order. When empty, every column but identifiers and free text.
    pub columns: Vec<String>,
    /// Never these.
    pub ignore: Vec<String>,
    /// Which are categories. With none, the default is every column of measurements.
    pub categories: Categories,
    /// Have identifiers, free text and empty columns as categories without levels, for a synthetic copy.
    pub placeholders: bool,
    /// Take a column that counts up, or is empty, for a measurement, as suits a data frame. Identifiers still go.
    pub counters: bool,
}

impl ColumnChoice {
    /// Exactly `columns`, or with none the default ones, but never those of `ignore`.
    pub fn new(columns: Vec<String>, ignore: Vec<String>) -> Self {
        Self { columns, ignore, ..Self::default() }
    }
}
