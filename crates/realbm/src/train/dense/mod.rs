//! Training the four dense models: [`prepare`], a run of the [`learner`], [`normalise`] and [`calibrate`].

mod average;
mod batches;
mod calibrate;
mod completion;
mod coordinates;
mod filled;
mod fit;
mod groups;
mod held_out;
mod incomplete;
mod learner;
mod monitor;
mod normalise;
mod online;
pub mod part;
mod plan;
mod prepare;
mod refit;
mod shares;
mod smoothing;
mod start;
mod survey;
mod symmetry;
mod target;
mod trainer;
mod update;

pub use fit::fit_part;
pub use held_out::{HeldOut, unheld};
pub use learner::Data;
pub use monitor::{MOST_UNSEEN, chance_gain};
pub use online::Online;
pub use plan::{PLANNED_SPEED, Profile};
pub use refit::refit;
pub use survey::{Survey, check_data, check_size, hold_out};
pub use symmetry::{symmetries, turns_choice};
pub use trainer::Trainer;
