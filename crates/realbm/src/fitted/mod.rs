//! Finished models, and their files.

pub mod any;
pub mod conv;
pub mod dense;
pub mod table;
