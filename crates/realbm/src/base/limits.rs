//! The largest inputs and models that are accepted, and whether there is memory for one.

use std::fmt::Display;

use serde::Serialize;

use super::{Error, Result, cgroup};

/// Columns of a model. Its whitening has the square of this many entries, and takes the cube to fit.
pub const MODEL_COLUMNS: usize = 1 << 13;
/// Columns of a table or an array, used or not.
pub const FILE_COLUMNS: usize = 1 << 16;
/// Units or filters in a layer; also rows, chains and steps per update.
pub const UNITS: usize = 1 << 16;
/// Entries in one matrix of parameters, or in the responses to one batch.
pub const MATRIX_ENTRIES: usize = 1 << 27;
/// Values of the category of a [`TableModel`](crate::TableModel).
pub const CATEGORIES: usize = 100;
/// Parts of a mixture.
pub const PARTS: usize = 256;
/// Levels of one column.
pub const LEVELS: usize = 1000;
/// Levels of all of a model's columns.
pub const MODEL_LEVELS: usize = 1 << 13;
/// Bytes in one record of delimited text.
pub const LINE_BYTES: usize = 8 << 20;
/// Pixels in one image.
pub const IMAGE_PIXELS: usize = 1 << 28;
/// Bytes in the header of a `.npy` file.
pub const ARRAY_HEADER_BYTES: usize = 1 << 16;
/// Bytes in the header of a model file.
pub const MODEL_HEADER_BYTES: usize = 64 << 20;
/// Bytes that any compressed file may unpack to.
pub const UNPACKED_BYTES: u64 = 512 << 20;
/// How many times its own size a compressed file may unpack to, where that is more than [`UNPACKED_BYTES`].
pub const UNPACKED_RATIO: u64 = 100;
/// Cells that any Parquet file may have in the columns that are read.
pub const PARQUET_CELLS: u64 = 1 << 28;
/// Such cells for each byte of a Parquet file, where that is more than [`PARQUET_CELLS`].
pub const PARQUET_CELLS_PER_BYTE: u64 = 64;

/// Whether this process could have `bytes` more of memory. Rust ends a process whose allocation fails, so
/// large ones are asked about first.
#[doc(hidden)]
pub fn fits_in_memory(bytes: usize) -> bool {
    const NOT_WORTH_ASKING: usize = 1 << 22;
    bytes <= NOT_WORTH_ASKING || (bytes <= cgroup::spare_memory() && can_reserve(bytes))
}

/// A mapping that is never touched costs nothing, and is refused where an allocation would be.
#[cfg(not(target_family = "wasm"))]
fn can_reserve(bytes: usize) -> bool {
    memmap2::MmapMut::map_anon(bytes).is_ok()
}

#[cfg(target_family = "wasm")]
fn can_reserve(bytes: usize) -> bool {
    Vec::<u8>::new().try_reserve_exact(bytes).is_ok()
}

pub(crate) fn megabytes(bytes: usize) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}

/// [`Error::Memory`] unless there are `bytes` for `what`.
pub(crate) fn check_memory(bytes: usize, what: impl Display) -> Result<()> {
    if fits_in_memory(bytes) {
        return Ok(());
    }
    Err(Error::Memory(format!("{what} needs about {}, which does not fit in memory", megabytes(bytes))))
}

/// Room for `count` tables of `size` values, or an error that names the setting.
pub(crate) fn room(setting: &str, count: usize, size: usize) -> Result<Vec<f64>> {
    let (mut values, wanted) = (Vec::new(), count.saturating_mul(size));
    if fits_in_memory(wanted.saturating_mul(size_of::<f64>())) && values.try_reserve_exact(wanted).is_ok() {
        return Ok(values);
    }
    Err(Error::TooLarge { name: setting.to_owned(), problem: format!("{count} do not fit in memory") })
}

/// Refuse an image of this size, which messages call `name`, if it is too large to hold at `bytes` per pixel.
pub(crate) fn check_image(name: &str, width: usize, height: usize, bytes: usize) -> Result<()> {
    let pixels = width.saturating_mul(height);
    if pixels > IMAGE_PIXELS {
        let most = IMAGE_PIXELS / 1_000_000;
        return Err(Error::data(format!(
            "{name}: the image is {width}x{height}, over the limit of {most} megapixels"
        )));
    }
    check_memory(pixels * bytes, format_args!("{name}: the image of {width}x{height}"))
}

/// Refuse a file with too many columns.
pub(crate) fn check_file_columns(name: &str, columns: usize) -> Result<()> {
    if columns <= FILE_COLUMNS {
        return Ok(());
    }
    Err(Error::data(format!("{name}: it has {columns} columns, over the limit of {FILE_COLUMNS}")))
}

/// Refuse names that could make the header of a file of so many `models` too large to read back.
pub(crate) fn check_names(source: &str, layout: &impl Serialize, models: usize) -> Result<()> {
    // Warnings and settings repeat some of the names, and the header escapes its quotes twice.
    let (bytes, most) =
        (serde_json::to_vec(layout).map_or(0, |text| text.len()), MODEL_HEADER_BYTES / 8 / models);
    if bytes <= most {
        return Ok(());
    }
    Err(Error::data(format!("{source}: the columns' names take {bytes} bytes, over the limit of {most}")))
}
