//! Rows of data, and the files that they are read from.

mod image;
mod npy;
mod npy_header;
mod npy_window;
mod patches;
mod rows;
mod subset;
mod table;

pub use self::image::{Image, Pixels};
pub use npy::NpyArray;
pub use patches::{Patches, Placement};
pub use rows::{Dense, Layout, Rows, Span};
pub(crate) use subset::Subset;
pub use table::{Block, ColumnChoice, Decimal, Header, Selection, Sheet, Table, TableOptions, Visitor};
