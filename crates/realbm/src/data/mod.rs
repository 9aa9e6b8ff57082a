//! Rows of data, and the files that they are read from.

mod rows;

pub use rows::{Dense, Layout, Rows, Span};
