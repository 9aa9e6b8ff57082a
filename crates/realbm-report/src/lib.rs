//! A model in words, JSON, pictures and pages. It serves the command line and the Python package, and may change
//! in any release.

mod description;
pub mod facts;
mod flags;
pub mod page;
pub mod picture;

pub use description::describe;
pub use flags::Flags;
