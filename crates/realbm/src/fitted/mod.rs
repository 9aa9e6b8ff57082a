//! Finished models, and their files.

pub mod conv;
pub mod dense;
