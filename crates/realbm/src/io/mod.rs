//! Files: the container that models are stored in, and readers and writers of data.

mod checkpoint_file;
pub mod container;
pub mod output;
pub mod sealed;
