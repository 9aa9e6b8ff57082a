//! What a density is good for: filling gaps, explaining anomalies, joining categories, and
//! restoring and describing images.

mod by_category;
mod explain;
mod features;
mod impute;
mod restore;

pub use by_category::ByCategory;
pub use explain::Cause;
pub use features::Pooling;
pub use impute::Imputed;
pub use restore::{Restored, Restorer, estimate_noise};
