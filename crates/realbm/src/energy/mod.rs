//! The four dense models. Equation numbers are those of *Deep Learning*, section 20.5.
//!
//! Each is one [`Visible`] layer under one or two hidden layers:
//!
//! | Model | Hidden layers |
//! |---|---|
//! | GRBM | [`MeanUnits`] |
//! | mcRBM, mPoT | [`MeanUnits`] and [`CovarianceUnits`], binary or Gamma |
//! | ssRBM | [`SpikeSlabUnits`] |
//!
//! Any of them may have [`SoftmaxUnits`] beside its real visibles.
//!
//! A [`Definition`] holds checked parameters in f64 and answers questions about one state. A [`Network`]
//! is the same model in f32, for 32 rows at a time.

mod checks;
mod closed_form;
pub mod conv;
mod conversion;
mod covariance;
mod definition;
mod far_modes;
mod layer;
mod level_terms;
mod mean;
mod mean_field;
pub mod modes;
mod network;
mod softmax;
mod spike_slab;
#[cfg(test)]
pub mod testing;
mod validity;
mod visible;

pub use checks::{Range, checked};
pub use closed_form::{Gaussian, Quadratic};
pub use covariance::{CovarianceUnit, CovarianceUnits};
pub use definition::{Definition, Variant};
pub use layer::Conditional;
pub use level_terms::LevelTerms;
pub use mean::MeanUnits;
pub use mean_field::MeanField;
pub use modes::{Mode, Modes};
pub use network::{Batch, Network};
pub use softmax::SoftmaxUnits;
pub use spike_slab::SpikeSlabUnits;
pub use validity::{ROUNDING, Validity, Verdict, Witness, uncovered_share};
pub use visible::Visible;
