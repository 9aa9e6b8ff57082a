//! Boltzmann machines for real-valued data: the Gaussian-Bernoulli RBM, the mcRBM, the mPoT and the spike and
//! slab RBM of Goodfellow, Bengio and Courville's *Deep Learning*, section 20.5.
//!
//! [`fit`] turns [`data::Rows`] and [`Settings`] into a [`Model`], which gives normalised log densities, samples
//! and features. [`Model::from_params`] builds one by hand. A [`Context`] sets the threads of a long call,
//! hears of its progress and can stop it. [`conv`] has the convolutional ssRBM, for whole images.
//!
//! Items that are hidden from these docs serve the command line and the Python package, and may change in any
//! release.

#![warn(missing_docs)]

mod any_model;
mod checkpoint_file;
mod context;
pub mod conv;
pub mod cost;
pub mod data;
mod error;
mod format;
mod kernels;
pub mod limits;
mod model;
mod models;
mod normalizer;
#[doc(hidden)]
pub mod output;
mod params;
mod preprocess;
mod samplers;
mod settings;
mod tape;
mod tasks;
mod train;

pub use any_model::AnyModel;
pub use checkpoint_file::CheckpointFile;
pub use context::{Context, Event};
pub use error::{Error, Result};
pub use model::{Evaluation, FilterBank, Measurement, Model, Samples, Training};
pub use models::{Gaussian, Validity, Verdict, Witness};
pub use normalizer::LogZ;
pub use params::{Array, Params};
pub use preprocess::Legal;
pub use samplers::draw::Mixing;
#[doc(hidden)]
pub use samplers::trace::Step;
pub use settings::{Border, Form, Kind, Method, Precision, Sampler, Settings};
pub use tasks::{ByCategory, Cause, Imputed, Pooling, Restored, Restorer, estimate_noise};
pub use train::{Online, Trainer, fit};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reading-data.md")]
struct Manual;
