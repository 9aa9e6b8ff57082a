//! Training the four dense models: [`prepare`], a run of the [`learner`], [`normalise`] and [`calibrate`].

mod average;
mod batches;
mod calibrate;
mod completion;
mod coordinates;
mod filled;
mod fit;
mod held_out;
mod incomplete;
mod learner;
mod monitor;
mod normalise;
mod online;
mod plan;
mod prepare;
mod smoothing;
mod start;
mod survey;
mod symmetry;
mod trainer;
mod update;

pub use fit::fit_part;
pub use online::Online;
pub use trainer::Trainer;
