//! The real binary, and the readers behind it.

mod arrays;
mod awkward;
mod bad_input;
mod batches;
mod commands;
mod conv;
mod cost;
mod fit_options;
mod formats;
mod gaps;
mod images;
mod interruption;
mod limits;
mod mixtures;
mod output;
mod picture_files;
mod restore;
mod shell;
mod support;
mod tables;
#[cfg(target_os = "linux")]
mod threads;
mod typed;
mod whole_tables;
