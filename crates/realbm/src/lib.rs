//! Boltzmann machines for real-valued data: the Gaussian-Bernoulli RBM, the mcRBM, the mPoT and the spike and
//! slab RBM of Goodfellow, Bengio and Courville's *Deep Learning*, section 20.5.
//!
//! [`fit`] turns [`data::Rows`], such as a 2-D [`ndarray`] array, and [`Settings`] into a [`Model`], which gives
//! normalised log densities, samples and features as arrays. [`Model::from_params`] builds one by hand. A
//! [`TableModel`] has one or more of them as parts, and its fit takes row weights and a warm start. A [`Context`] sets
//! the threads of a long call, hears of its progress and can stop it. [`conv`] has the convolutional ssRBM, for
//! whole images.
//!
//! Items that are hidden from these docs serve the command line and the Python package, and may change in any
//! release.

#![warn(missing_docs)]

mod base;
pub mod data;
mod energy;
mod fitted;
mod infer;
mod io;
mod kernels;
mod tasks;
mod train;

pub use ndarray;

#[doc(hidden)]
pub use base::set_clock;
pub use base::{
    Array, Border, Categories, CheckpointFile, Choice, ColumnRef, Context, Error, Event, Form, Kind, Legal,
    Message, Method, Params, Parts, Precision, Result, RowRef, Sampler, Settings, TakenAs, Vocabulary,
    limits,
};
pub use energy::{Gaussian, Validity, Verdict, Witness};
pub use fitted::any::AnyModel;
pub use fitted::dense::{Evaluation, FilterBank, Measurement, Model, Samples, Training};
pub use fitted::table::TableModel;
pub use infer::normalizer::LogZ;
pub use infer::samplers::draw::Mixing;
#[doc(hidden)]
pub use infer::samplers::trace::Step;
#[cfg(feature = "images")]
pub use io::image::{Pages, TiffStack};
#[doc(hidden)]
pub use io::output;
#[cfg(feature = "clock")]
pub use tasks::cost;
pub use tasks::{
    Cause, Comparison, Condition, Detector, Giveaway, Imputed, Noise, Outliers, Pooling, Predictions,
    Restored, Restorer, compare, estimate_noise,
};
pub use train::dense::{Online, Trainer};
#[doc(hidden)]
pub use train::mixture::{Pile, Rounds, Trained, Watched};
pub use train::{FitOptions, fit};

/// The convolutional spike and slab RBM: a model of whole images, of any size.
///
/// ```
/// use realbm::conv::{self, ImageRows};
/// use realbm::{Context, Kind, Settings, data::Dense};
///
/// let stripes: Vec<f64> = (0..32 * 32).map(|at| f64::from(at % 32).sin() + f64::from(at * at % 7) / 20.0).collect();
/// let rows = Dense::new(&stripes, 32 * 32)?;
/// let (mut settings, context) = (Settings::new(Kind::ConvSsrbm), Context::new());
/// (settings.kernel_size, settings.n_updates, settings.estimate_log_z) = (Some(5), Some(50), false);
/// let model = conv::fit(&ImageRows::new(&rows, [32, 32, 1])?, None, &settings, &context)?;
/// let tile = model.sample(1, [24, 40], model.sweeps(), 0, &context)?;
/// assert_eq!(tile.len(), 24 * 40);
/// # Ok::<(), realbm::Error>(())
/// ```
pub mod conv {
    pub use crate::data::images::{ImageRows, Images};
    pub use crate::fitted::conv::{ConvModel, Measurement, Scoring, Training};
    pub use crate::train::conv::{Online, fit};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reading-data.md")]
struct Manual;
