//! Rows of results, as CSV, TSV or a `.npy` array.

use std::fmt::Debug;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use realbm::output::write_npy_header;
use realbm::{Error, Result};
use tempfile::SpooledTempFile;

use super::SPOOLED_IN_MEMORY;
use super::csv::write_text;

#[derive(Clone, Copy, PartialEq)]
pub enum RowFormat {
    Delimited(u8),
    Npy,
}

impl RowFormat {
    pub const ENDINGS: [(&str, Self); 4] = [
        ("csv", Self::Delimited(b',')),
        ("tsv", Self::Delimited(b'\t')),
        ("txt", Self::Delimited(b',')),
        ("npy", Self::Npy),
    ];
}

type WriteHeader = fn(&mut dyn Write, &[usize]) -> io::Result<()>;

/// A type of number that results come in.
pub trait Number: Copy + Debug {
    const WRITE_HEADER: WriteHeader;

    fn write_bytes(self, out: &mut impl Write) -> io::Result<()>;
}

impl Number for f32 {
    const WRITE_HEADER: WriteHeader = write_npy_header::<Self>;

    fn write_bytes(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.to_ne_bytes())
    }
}

impl Number for f64 {
    const WRITE_HEADER: WriteHeader = write_npy_header::<Self>;

    fn write_bytes(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&self.to_ne_bytes())
    }
}

pub struct RowWriter<'a> {
    out: &'a mut dyn Write,
    name: &'a Path,
    format: RowFormat,
    /// An array's values, which wait here because its header starts with their count.
    values: BufWriter<SpooledTempFile>,
    write_header: WriteHeader,
    rows: usize,
    width: usize,
    /// The shape of each entry along an array's first axis, if that is not one row.
    entry: Option<Vec<usize>>,
}

impl<'a> RowWriter<'a> {
    pub(super) fn new(out: &'a mut dyn Write, name: &'a Path, format: RowFormat) -> Self {
        let values = BufWriter::with_capacity(1 << 16, tempfile::spooled_tempfile(SPOOLED_IN_MEMORY));
        Self { out, name, format, values, write_header: f64::WRITE_HEADER, rows: 0, width: 0, entry: None }
    }

    pub fn is_array(&self) -> bool {
        self.format == RowFormat::Npy
    }

    /// In an array, gather the rows' values into entries of this shape.
    pub fn stack_as(&mut self, shape: &[usize]) {
        self.entry = Some(shape.to_vec());
    }

    /// Add rows of `names.len()` values. In text, each follows its labels; an array has no place for those.
    pub fn add<T: Number>(
        &mut self,
        (label_names, labels): (&[String], &dyn Fn(usize) -> Vec<String>),
        names: &[String],
        values: &[T],
    ) -> Result<()> {
        let written = match self.format {
            RowFormat::Npy => values.iter().try_for_each(|value| value.write_bytes(&mut self.values)),
            RowFormat::Delimited(delimiter) => self.add_text(delimiter, (label_names, labels), names, values),
        };
        (self.write_header, self.width) = (T::WRITE_HEADER, names.len());
        self.rows += values.len() / names.len();
        written.map_err(|cause| Error::io(self.name, cause))
    }

    /// Add one row of cells under the header `names`. For an array, each must be a number.
    pub fn add_cells(&mut self, names: &[String], cells: &[String]) -> Result<()> {
        let RowFormat::Delimited(delimiter) = self.format else {
            let number = |(name, cell): (&String, &String)| {
                let problem = || {
                    format!("must end in .csv or .tsv: an array cannot hold {cell:?} of the column {name:?}")
                };
                if cell.is_empty() { Ok(f64::NAN) } else { cell.trim().parse() }
                    .map_err(|_| Error::setting("output", problem()))
            };
            let values = names.iter().zip(cells).map(number).collect::<Result<Vec<f64>>>()?;
            return self.add((&[], &|_| Vec::new()), names, &values);
        };
        for line in [names, cells].into_iter().skip(usize::from(self.rows > 0)) {
            for (index, cell) in line.iter().enumerate() {
                let end = if index + 1 == line.len() { b'\n' } else { delimiter };
                let written = match line {
                    // A blank line would be read as no row.
                    [only] if only.is_empty() => self.out.write_all(b"\"\""),
                    _ => write_text(self.out, cell, delimiter),
                };
                written
                    .and_then(|()| self.out.write_all(&[end]))
                    .map_err(|cause| Error::io(self.name, cause))?;
            }
        }
        self.rows += 1;
        Ok(())
    }

    fn add_text<T: Number>(
        &mut self,
        delimiter: u8,
        (label_names, labels): (&[String], &dyn Fn(usize) -> Vec<String>),
        names: &[String],
        values: &[T],
    ) -> io::Result<()> {
        let mut line = Vec::new();
        let mut write_line = |texts: &[String], values: &[T]| {
            line.clear();
            for text in texts {
                write_text(&mut line, text, delimiter)?;
                line.push(delimiter);
            }
            for value in values {
                // The shortest digits that read back as the same number.
                write!(line, "{value:?}")?;
                line.push(delimiter);
            }
            line.pop();
            line.push(b'\n');
            self.out.write_all(&line)
        };
        if self.rows == 0 {
            write_line(&[label_names, names].concat(), &[])?;
        }
        values.chunks(names.len()).enumerate().try_for_each(|(row, values)| {
            write_line(&if label_names.is_empty() { Vec::new() } else { labels(row) }, values)
        })
    }

    pub(super) fn finish(self) -> io::Result<()> {
        if self.format != RowFormat::Npy {
            return Ok(());
        }
        let entry = self.entry.unwrap_or_else(|| vec![self.width]);
        let count = (self.rows * self.width).checked_div(entry.iter().product()).unwrap_or(self.rows);
        (self.write_header)(self.out, &[vec![count], entry].concat())?;
        let mut values = self.values.into_inner()?;
        values.rewind()?;
        io::copy(&mut values, self.out).map(drop)
    }
}
