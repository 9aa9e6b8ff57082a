//! Training: contrastive divergence, persistent or plain, with Adam.

pub mod checkpoints;
pub mod conv;
pub mod dense;
mod schedule;
