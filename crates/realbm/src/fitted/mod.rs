//! Finished models, and their files.

pub mod any;
pub mod conv;
pub mod dense;
pub mod density;
pub mod p_values;
pub mod table;
