//! Training: contrastive divergence, persistent or plain, with Adam.
//!
//! A fit has four stages: prepare, train, normalise and calibrate. The second is one loop for every model, a
//! [`Run`](run::Run) of a [`Learner`](learner::Learner). The others are in [`dense`] and [`conv`].

mod checkpoints;
pub mod conv;
pub mod dense;
mod learner;
pub mod mixture;
mod options;
mod recovery;
mod run;
mod schedule;
mod stream;
mod table;
pub mod weights;
pub mod wild;

pub use options::FitOptions;
pub use table::fit;
