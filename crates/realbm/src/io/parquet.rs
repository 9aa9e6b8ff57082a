//! Parquet files, read row by row, each cell by its column's type.

use std::fs::File;

use parquet::basic::{LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{Decimal, Int96Type};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::TypePtr;

use super::guard::guarded;
use crate::base::Result;
use crate::data::{Cell, Moment, MomentKind, Origin, Sheet, Table, TableOptions, Visitor};

const FORMAT: &str = "Parquet file";
const DAY: i128 = 86_400_000_000_000;

struct Parquet {
    name: String,
    reader: SerializedFileReader<File>,
}

pub fn open(file: File, name: &str, options: &TableOptions) -> Result<Table> {
    let reader = guarded(name, FORMAT, || SerializedFileReader::new(file))?;
    Table::from_sheet(Box::new(Parquet { name: name.to_owned(), reader }), name, options)
}

impl Parquet {
    fn fields(&self) -> &[TypePtr] {
        self.reader.metadata().file_metadata().schema().get_fields()
    }

    /// Spark's times, by position. Rows give them only to the millisecond, so their columns are read too.
    fn spark_times(
        &self,
        group: &dyn RowGroupReader,
    ) -> parquet::errors::Result<Vec<(usize, ColumnReaderImpl<Int96Type>)>> {
        let (schema, mut readers) = (group.metadata().schema_descr(), Vec::new());
        for (leaf, column) in schema.columns().iter().enumerate() {
            let is_flat = schema.get_column_root(leaf).is_primitive() && column.max_rep_level() == 0;
            if is_flat
                && column.physical_type() == Physical::INT96
                && let ColumnReader::Int96ColumnReader(reader) = group.get_column_reader(leaf)?
            {
                readers.push((schema.get_column_root_idx(leaf), reader));
            }
        }
        Ok(readers)
    }
}

impl Sheet for Parquet {
    fn origin(&self) -> Origin {
        let names = self.fields().iter().map(|field| field.name().to_owned()).collect();
        Origin::Schema { names, categories: Vec::new() }
    }

    fn scan(&self, visit: &mut Visitor<'_>) -> Result<()> {
        let (fields, mut line) = (self.fields(), 0);
        for group in 0..self.reader.num_row_groups() {
            let group = guarded(&self.name, FORMAT, || self.reader.get_row_group(group))?;
            let mut rows = guarded(&self.name, FORMAT, || group.get_row_iter(None))?;
            let mut times = guarded(&self.name, FORMAT, || self.spark_times(&*group))?;
            let mut next = || {
                let Some(row) = rows.next().transpose()? else { return Ok::<_, ParquetError>(None) };
                let typed = |((_, value), field): (_, &TypePtr)| {
                    cell(value, field.get_basic_info().logical_type_ref())
                };
                let mut cells: Vec<Cell<'_>> =
                    row.into_columns().into_iter().zip(fields).map(typed).collect();
                for (position, reader) in &mut times {
                    cells[*position] = next_spark_time(reader)?;
                }
                Ok(Some(cells))
            };
            while let Some(cells) = guarded(&self.name, FORMAT, &mut next)? {
                line += 1;
                if visit(line, &cells).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

fn next_spark_time(reader: &mut ColumnReaderImpl<Int96Type>) -> parquet::errors::Result<Cell<'static>> {
    const JULIAN_1970: i128 = 2_440_588;

    let mut values = Vec::new();
    reader.read_records(1, Some(&mut Vec::new()), None, &mut values)?;
    let Some(&[low, high, day]) = values.first().map(|value| value.data()) else { return Ok(Cell::Null) };
    let nanoseconds = (i128::from(day) - JULIAN_1970) * DAY + (i128::from(high) << 32 | i128::from(low));
    Ok(Cell::Moment(Moment { nanoseconds, kind: MomentKind::Local }))
}

fn cell(value: Field, logical: Option<&LogicalType>) -> Cell<'static> {
    let moment =
        |count: i64, unit: i128, kind| Cell::Moment(Moment { nanoseconds: i128::from(count) * unit, kind });
    let (stamp, in_nanoseconds) = match logical {
        Some(LogicalType::Timestamp(stamp)) => {
            let kind = if stamp.is_adjusted_to_u_t_c { MomentKind::Utc } else { MomentKind::Local };
            (kind, stamp.unit == TimeUnit::NANOS)
        }
        Some(LogicalType::Time(time)) => (MomentKind::Time, time.unit == TimeUnit::NANOS),
        _ => (MomentKind::Utc, false),
    };
    match value {
        Field::Null => Cell::Null,
        Field::Bool(flag) => Cell::Boolean(flag),
        // The decoder hands over nanoseconds as plain integers.
        Field::Long(count) if in_nanoseconds => moment(count, 1, stamp),
        Field::Byte(value) => Cell::Whole(value.into()),
        Field::Short(value) => Cell::Whole(value.into()),
        Field::Int(value) => Cell::Whole(value.into()),
        Field::Long(value) => Cell::Whole(value.into()),
        Field::UByte(value) => Cell::Whole(value.into()),
        Field::UShort(value) => Cell::Whole(value.into()),
        Field::UInt(value) => Cell::Whole(value.into()),
        Field::ULong(value) => Cell::Whole(value.into()),
        Field::Float16(value) => Cell::Single(value.into()),
        Field::Float(value) => Cell::Single(value),
        Field::Double(value) => Cell::Double(value),
        Field::Decimal(ref decimal) if let Some(cell) = fixed(decimal) => cell,
        Field::Str(text) => Cell::Text(text.into()),
        Field::Date(days) => moment(days.into(), DAY, MomentKind::Date),
        Field::TimeMillis(count) => moment(count.into(), 1_000_000, MomentKind::Time),
        Field::TimeMicros(count) => moment(count, 1000, MomentKind::Time),
        Field::TimestampMillis(count) => moment(count, 1_000_000, stamp),
        Field::TimestampMicros(count) => moment(count, 1000, stamp),
        Field::Bytes(bytes) if logical == Some(&LogicalType::Uuid) => {
            let digits =
                |(at, byte)| format!("{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" });
            Cell::Text(bytes.data().iter().enumerate().map(digits).collect())
        }
        other => Cell::Text(other.to_string().into()),
    }
}

/// A decimal from its big-endian two's complement, unless it has more than 38 digits.
fn fixed(decimal: &Decimal) -> Option<Cell<'static>> {
    let (&first, rest) = decimal.data().split_first()?;
    let push = |units: i128, &byte: &u8| units.checked_mul(256)?.checked_add(byte.into());
    Some(Cell::Fixed {
        units: rest.iter().try_fold((first as i8).into(), push)?,
        decimals: decimal.scale().try_into().ok()?,
    })
}
