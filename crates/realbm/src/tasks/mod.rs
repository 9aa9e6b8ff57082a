//! What a density is good for: filling missing cells, explaining anomalies, and restoring and describing images.

#[cfg(feature = "clock")]
pub mod cost;
mod explain;
mod features;
mod impute;
mod restore;
mod table;

pub use explain::Cause;
pub use features::Pooling;
pub use impute::Imputed;
pub use restore::{Restored, Restorer, estimate_noise};
