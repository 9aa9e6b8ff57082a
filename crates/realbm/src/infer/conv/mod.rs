//! Gibbs sampling and annealing on whole images.

pub mod annealing;
pub mod gibbs;
