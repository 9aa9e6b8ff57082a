//! Parquet's values as cells, each by its column's type.

use parquet::basic::{LogicalType, TimeUnit};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{Decimal, Int96Type};
use parquet::record::Field;

use crate::data::{Cell, Moment, MomentKind};

const DAY: i128 = 86_400_000_000_000;

pub fn next_spark_time(reader: &mut ColumnReaderImpl<Int96Type>) -> parquet::errors::Result<Cell<'static>> {
    const JULIAN_1970: i128 = 2_440_588;

    let mut values = Vec::new();
    reader.read_records(1, Some(&mut Vec::new()), None, &mut values)?;
    let Some(&[low, high, day]) = values.first().map(|value| value.data()) else { return Ok(Cell::Null) };
    let nanoseconds = (i128::from(day) - JULIAN_1970) * DAY + (i128::from(high) << 32 | i128::from(low));
    Ok(Cell::Moment(Moment { nanoseconds, kind: MomentKind::Local }))
}

pub fn cell(value: Field, logical: Option<&LogicalType>) -> Cell<'static> {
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
