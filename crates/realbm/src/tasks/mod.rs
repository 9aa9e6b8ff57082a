//! What a density is good for: filling missing cells, predicting, making synthetic copies, explaining anomalies, and
//! restoring and describing images.

mod compare;
#[cfg(feature = "clock")]
pub mod cost;
mod explain;
mod features;
mod gibbs;
mod given;
mod impute;
mod multiple;
mod outliers;
mod predict;
mod restore;
mod synthesize;
mod table;

pub use compare::{Comparison, Giveaway, compare};
pub use explain::Cause;
pub use features::Pooling;
pub use given::Condition;
pub use impute::Imputed;
pub use outliers::{Detector, Outliers};
pub use predict::Predictions;
pub use restore::{Noise, Restored, Restorer, estimate_noise};
