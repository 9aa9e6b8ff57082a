//! Parquet files, read row by row. Only the columns that are asked for are decoded.

mod cells;
mod folder;

use std::collections::HashSet;
use std::fs::File;
use std::ops::ControlFlow;

use parquet::basic::Type as Physical;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::Int96Type;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::schema::types::{Type, TypePtr};

use self::cells::{cell, next_spark_time};
pub use self::folder::open_folder;
use super::guard::guarded;
use crate::base::limits::{PARQUET_CELLS, PARQUET_CELLS_PER_BYTE, UNPACKED_BYTES, UNPACKED_RATIO};
use crate::base::{Error, Result};
use crate::data::{Cell, Origin, Sheet, Table, TableOptions, Visitor};

const FORMAT: &str = "Parquet file";

struct Parquet {
    name: String,
    size: u64,
    reader: SerializedFileReader<File>,
}

/// A record of the table that a file is all or part of.
struct Record {
    line: usize,
    cells: Vec<Cell<'static>>,
}

pub fn open(file: File, name: &str, options: &TableOptions) -> Result<Table> {
    Table::from_sheet(Box::new(Parquet::new(file, name)?), name, options)
}

impl Parquet {
    fn new(file: File, name: &str) -> Result<Self> {
        let size = file.metadata().map_err(|cause| Error::io(name, cause))?.len();
        let reader = guarded(name, FORMAT, || SerializedFileReader::new(file))?;
        let (own, mut seen) = (Self { name: name.to_owned(), size, reader }, HashSet::new());
        // The decoder finds columns by name, and would give one of them twice.
        match own.names().into_iter().find(|column| !seen.insert(column.clone())) {
            Some(column) => {
                Err(Error::data(format!("{name}: two columns are called {column:?}: rename one")))
            }
            None => Ok(own),
        }
    }

    fn fields(&self) -> &[TypePtr] {
        self.reader.metadata().file_metadata().schema().get_fields()
    }

    fn names(&self) -> Vec<String> {
        self.fields().iter().map(|field| field.name().to_owned()).collect()
    }

    fn rows(&self) -> u64 {
        let counts = self.reader.metadata().row_groups().iter().map(|group| group.num_rows() as u64);
        counts.fold(0, u64::saturating_add)
    }

    /// A few bytes can stand for any number of rows, so the counts are checked before anything is decoded.
    fn check_size(&self, is_wanted: &[bool]) -> Result<()> {
        let (metadata, name, rows) = (self.reader.metadata(), &self.name, self.rows());
        let width = is_wanted.iter().filter(|&&is_wanted| is_wanted).count().max(1);
        let most = PARQUET_CELLS.max(self.size.saturating_mul(PARQUET_CELLS_PER_BYTE));
        let advice = "use fewer columns, or split it";
        if rows.saturating_mul(width as u64) > most {
            return Err(Error::data(format!(
                "{name}: its {rows} rows are over the limit of {most} cells for a file of this size: {advice}"
            )));
        }
        let schema = metadata.file_metadata().schema_descr();
        let chunks =
            metadata.row_groups().iter().flat_map(|group| (0..schema.num_columns()).zip(group.columns()));
        let wanted = chunks.filter(|(leaf, _)| is_wanted[schema.get_column_root_idx(*leaf)]);
        let bytes =
            wanted.fold(0, |sum: u64, (_, chunk)| sum.saturating_add(chunk.uncompressed_size() as u64));
        let most = UNPACKED_BYTES.max(self.size.saturating_mul(UNPACKED_RATIO));
        if bytes > most {
            let most = most >> 20;
            return Err(Error::data(format!(
                "{name}: it unpacks to more than the limit of {most} MiB: {advice}"
            )));
        }
        Ok(())
    }

    /// Show `visit` each row. `places` has, for each of the file's columns that is wanted, its place in the `record`.
    fn scan_into(
        &self,
        places: &[Option<usize>],
        record: &mut Record,
        visit: &mut Visitor<'_>,
    ) -> Result<ControlFlow<()>> {
        self.check_size(&Vec::from_iter(places.iter().map(Option::is_some)))?;
        let wanted =
            self.fields().iter().zip(places).filter_map(|(field, &place)| Some((field.clone(), place?)));
        let (fields, targets): (Vec<TypePtr>, Vec<usize>) = wanted.unzip();
        let root = self.reader.metadata().file_metadata().schema().name();
        let projection = guarded(&self.name, FORMAT, || {
            Type::group_type_builder(root).with_fields(fields.clone()).build()
        })?;
        for group in 0..self.reader.num_row_groups() {
            // Writers leave out the pages of a group without rows.
            if self.reader.metadata().row_group(group).num_rows() == 0 {
                continue;
            }
            let group = guarded(&self.name, FORMAT, || self.reader.get_row_group(group))?;
            let mut rows = guarded(&self.name, FORMAT, || group.get_row_iter(Some(projection.clone())))?;
            let mut times = guarded(&self.name, FORMAT, || spark_times(&*group, places))?;
            let mut next = |cells: &mut [Cell<'static>]| {
                let Some(row) = rows.next().transpose()? else { return Ok::<_, ParquetError>(false) };
                for (((_, value), field), &place) in row.into_columns().into_iter().zip(&fields).zip(&targets)
                {
                    cells[place] = cell(value, field.get_basic_info().logical_type_ref());
                }
                for (place, reader) in &mut times {
                    cells[*place] = next_spark_time(reader)?;
                }
                Ok(true)
            };
            while guarded(&self.name, FORMAT, || next(&mut record.cells))? {
                record.line += 1;
                if visit(record.line, &record.cells).is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Spark's times, by their places. Rows give them only to the millisecond, so their columns are read too.
fn spark_times(
    group: &dyn RowGroupReader,
    places: &[Option<usize>],
) -> parquet::errors::Result<Vec<(usize, ColumnReaderImpl<Int96Type>)>> {
    let (schema, mut readers) = (group.metadata().schema_descr(), Vec::new());
    for (leaf, column) in schema.columns().iter().enumerate() {
        let is_flat = schema.get_column_root(leaf).is_primitive() && column.max_rep_level() == 0;
        if is_flat
            && column.physical_type() == Physical::INT96
            && let Some(place) = places[schema.get_column_root_idx(leaf)]
            && let ColumnReader::Int96ColumnReader(reader) = group.get_column_reader(leaf)?
        {
            readers.push((place, reader));
        }
    }
    Ok(readers)
}

impl Sheet for Parquet {
    fn origin(&self) -> Origin {
        Origin::Schema { names: self.names(), categories: Vec::new() }
    }

    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        self.scan_columns(&Vec::from_iter(0..self.fields().len()), visit)
    }

    fn scan_columns(&self, columns: &[usize], visit: &mut Visitor<'_>) -> Result<()> {
        let mut places = vec![None; self.fields().len()];
        columns.iter().for_each(|&column| places[column] = Some(column));
        self.scan_into(&places, &mut Record { line: 0, cells: vec![Cell::Null; places.len()] }, visit)
            .map(drop)
    }

    /// pandas and Dask list them in the file's notes.
    fn index(&self) -> Vec<usize> {
        let mut notes = self.reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let text = notes.find(|note| note.key == "pandas").and_then(|note| note.value.as_deref());
        let note: serde_json::Value =
            text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let listed = note["index_columns"].as_array().into_iter().flatten();
        listed.filter_map(|name| self.fields().iter().position(|field| *name == field.name())).collect()
    }
}
