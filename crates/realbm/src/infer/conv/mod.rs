//! Gibbs sampling and annealing on whole images.

pub mod annealing;
mod draw;
pub mod gibbs;
