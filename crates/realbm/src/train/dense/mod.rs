//! Training: contrastive divergence, persistent or plain, with Adam.

mod average;
mod completion;
mod coordinates;
mod feed;
mod filled;
mod fit;
mod folds;
mod held_out;
mod incomplete;
mod learner;
mod monitor;
mod online;
mod plan;
mod setup;
mod smoothing;
mod start;
mod symmetry;
mod trainer;

pub use fit::{fit, fit_recorded};
pub use online::Online;
pub use trainer::Trainer;
