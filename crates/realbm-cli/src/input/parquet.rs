//! Parquet files, read row by row.

use std::fs::File;

use parquet::basic::LogicalType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use realbm::Result;
use realbm::data::{Sheet, Visitor};

use super::guard::guarded;

const FORMAT: &str = "Parquet file";

pub struct Parquet {
    name: String,
    reader: SerializedFileReader<File>,
}

pub fn open(file: File, name: &str) -> Result<Parquet> {
    Ok(Parquet { name: name.to_owned(), reader: guarded(name, FORMAT, || SerializedFileReader::new(file))? })
}

impl Parquet {
    fn fields(&self) -> &[parquet::schema::types::TypePtr] {
        self.reader.metadata().file_metadata().schema().get_fields()
    }
}

impl Sheet for Parquet {
    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        let types: Vec<_> =
            self.fields().iter().map(|field| field.get_basic_info().logical_type_ref()).collect();
        let mut rows = guarded(&self.name, FORMAT, || self.reader.get_row_iter(None))?;
        let mut next = || {
            let Some(row) = rows.next().transpose()? else { return Ok::<_, ParquetError>(None) };
            let cells =
                row.get_column_iter().zip(&types).map(|((_, field), &logical)| text_of(field, logical));
            Ok(Some(cells.collect::<Vec<String>>()))
        };
        for number in 1.. {
            let Some(cells) = guarded(&self.name, FORMAT, &mut next)? else { break };
            if visit(number, &cells.iter().map(String::as_str).collect::<Vec<_>>()).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn names(&self) -> Option<Vec<String>> {
        Some(self.fields().iter().map(|field| field.name().to_owned()).collect())
    }
}

fn text_of(field: &Field, logical: Option<&LogicalType>) -> String {
    match (field, logical) {
        (Field::Null, _) => String::new(),
        (Field::Str(text), _) => text.clone(),
        (Field::Float(value), _) => format!("{value:?}"),
        (Field::Double(value), _) => format!("{value:?}"),
        // The decoder hands over nanoseconds as plain integers.
        (Field::Long(nanoseconds), Some(LogicalType::Timestamp(_))) => {
            Field::TimestampMicros(nanoseconds / 1000).to_string()
        }
        (Field::Long(nanoseconds), Some(LogicalType::Time(_))) => {
            Field::TimeMicros(nanoseconds / 1000).to_string()
        }
        _ => field.to_string(),
    }
}
