//! What a density is good for: filling gaps, explaining anomalies, joining categories, and
//! restoring and describing images.

mod any_model;
mod by_category;
pub mod cost;
mod explain;
mod features;
mod impute;
mod restore;

pub use any_model::AnyModel;
pub use by_category::ByCategory;
pub use explain::Cause;
pub use features::Pooling;
pub use impute::Imputed;
pub use restore::{Restored, Restorer, estimate_noise};
