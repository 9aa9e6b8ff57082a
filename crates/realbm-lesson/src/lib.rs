//! Section 20.5 of the book as a lesson. Its [pages](realbm_pages) send their settings to a [`Lesson`], which answers
//! with numbers from the library: behind `realbm explore`, or as WebAssembly in a worker.

mod api;
pub mod browser;
mod density;
mod geometry;
mod parts;
pub mod photographs;
mod playground;
mod problem;
mod quiz;
mod seeds;

pub use api::Lesson;
pub use problem::{Problem, Reply};
pub use quiz::{Progress, Store};
