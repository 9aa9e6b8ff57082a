//! Tables, arrays and images, and the view that models have of them. Each type's `open` reads its files.

#[cfg_attr(not(feature = "npy"), allow(dead_code))]
pub(crate) mod array;
pub(crate) mod coding;
mod contents;
mod image;
pub(crate) mod images;
mod layout;
mod matrices;
mod patches;
pub(crate) mod picture;
pub(crate) mod preprocess;
mod rows;
mod scale;
mod subset;
pub(crate) mod table;

pub use array::NpyArray;
pub use contents::Contents;
pub use layout::{Field, Layout, OTHER_LEVEL};
pub use matrices::Real;
pub(crate) use matrices::shaped;
pub use patches::{Patches, Placement};
pub(crate) use rows::row_seed;
pub use rows::{Dense, Described, Rows, Span};
#[doc(hidden)]
pub use subset::Subset;
#[doc(hidden)]
pub use table::spelling::readings;
pub use table::{
    Block, Calendar, Cell, Column, ColumnChoice, ColumnType, DateOrder, Decimal, Header, Moment, MomentKind,
    Origin, Selection, Sheet, Table, TableOptions, Visitor, guard_formulas, unguard_formulas,
};

pub use self::image::{Image, Pixels};
#[cfg(feature = "images")]
pub(crate) use self::image::{Length, Resolution};
mod turned;
pub(crate) use turned::{Square, Turn, Turned};
