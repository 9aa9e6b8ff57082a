//! What a density is good for: filling gaps, finding and explaining anomalies, and joining categories.

mod by_category;
mod calibration;
mod explain;
mod impute;
mod p_value;
mod reference;
mod tail;

pub use by_category::ByCategory;
pub use calibration::Calibration;
pub use explain::Cause;
pub use impute::Imputed;
pub use reference::Reference;
