//! Inference: Markov chains, log Z, and some cells given the others.

pub mod conditional;
pub mod conv;
pub mod normalizer;
pub mod samplers;
