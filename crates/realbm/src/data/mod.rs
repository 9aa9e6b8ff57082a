//! Rows of data, and the files that they are read from.

mod image;
pub(crate) mod images;
mod npy;
mod npy_header;
mod npy_window;
mod patches;
pub(crate) mod picture;
pub(crate) mod preprocess;
mod rows;
mod subset;
mod table;

pub use self::image::{Image, Pixels};
pub use npy::NpyArray;
pub use patches::{Patches, Placement};
pub use rows::{Dense, Layout, Rows, Span};
pub(crate) use subset::Subset;
pub use table::{Block, ColumnChoice, Decimal, Header, Selection, Sheet, Table, TableOptions, Visitor};
