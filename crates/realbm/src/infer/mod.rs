//! Inference: Markov chains, log Z, and some cells given the others.

pub mod conditional;
pub mod conv;
mod energy;
pub mod normalizer;
pub mod samplers;
#[cfg(test)]
mod tests;

pub use energy::{AnnealingStep, Energy, TileEnergy};
