//! What a density is good for: filling gaps, finding and explaining anomalies, joining categories, and
//! restoring and describing images.

mod by_category;
mod calibration;
mod explain;
mod features;
mod impute;
mod p_value;
mod reference;
mod restore;
mod tail;

pub use by_category::ByCategory;
pub use calibration::Calibration;
pub use explain::Cause;
pub use features::Pooling;
pub use impute::Imputed;
pub use reference::Reference;
pub use restore::{Restored, Restorer, estimate_noise};
