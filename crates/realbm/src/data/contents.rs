//! What a file of any format turns out to hold.

use super::{NpyArray, Table};

/// The data in one file.
pub enum Contents {
    /// Delimited text, Parquet or a workbook.
    Table(Box<Table>),
    /// A `.npy` array, alone or out of a `.npz`.
    Array(NpyArray),
    /// The bytes of a PNG, JPEG or TIFF file, not yet decoded.
    Image(Vec<u8>),
}
