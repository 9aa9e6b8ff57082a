//! A finished convolutional ssRBM.

mod completion;
pub(crate) mod density;
mod filter;
mod inspect;
mod normalizer;
mod reconstruction;
pub(crate) mod sampling;
mod scoring;
mod stored;
#[cfg(test)]
mod tests;
mod training;
mod units;
mod whitening;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use normalizer::SMALL_IMAGE;
pub use scoring::Scoring;
pub use training::{Measurement, Texture, Training};
pub(crate) use whitening::Whitening;

use crate::base::{Border, Error, Params, Result};
use crate::data::picture::{Picture, Size};
use crate::energy::Validity;
use crate::energy::conv::definition::Definition;
use crate::energy::conv::network::Network;
use crate::infer::normalizer::LogZ;

/// The longest side of an image that is scored, transformed or drawn. Training takes any size.
const LONGEST_SIDE: usize = 8192;

/// A convolutional ssRBM, ready to use.
///
/// Densities, samples and gradients are in the data's own units. Parameters, energies and log Z are in the
/// model's space z, which [`to_model_space`](Self::to_model_space) maps to. Sizes are `[height, width]`.
#[derive(Debug, Clone)]
pub struct ConvModel {
    pub(crate) definition: Definition,
    network: Network,
    validity: Validity,
    /// A model that was built by hand has `z = x`.
    pub(crate) trained: Option<(Whitening, Training)>,
    log_z: Estimates<Size>,
    /// By size, whether it wraps around, and budget.
    anchors: Estimates<(Size, bool, u64)>,
}

type Estimates<K> = Arc<Mutex<BTreeMap<K, LogZ>>>;

fn locked<K>(estimates: &Estimates<K>) -> MutexGuard<'_, BTreeMap<K, LogZ>> {
    estimates.lock().unwrap_or_else(PoisonError::into_inner)
}

impl ConvModel {
    pub(crate) fn new(definition: Definition, trained: Option<(Whitening, Training)>) -> Self {
        let (network, validity) = (Network::new(&definition), definition.validity());
        Self { definition, network, validity, trained, log_z: Arc::default(), anchors: Arc::default() }
    }

    /// A model with `z = x`, and the parameters of an ssRBM in which `weights` and `penalty` have the shape
    /// (units, k, k, channels), and `precision` and `visible_bias` have one entry per channel.
    pub fn from_params(params: &Params, stride: usize, border: Border) -> Result<Self> {
        Ok(Self::new(Definition::from_params(params, stride, border)?, None))
    }

    /// The parameters, with every optional one filled in.
    pub fn params(&self) -> Params {
        self.definition.params()
    }

    /// How many kernels, and so feature maps.
    pub fn n_kernels(&self) -> usize {
        self.definition.units()
    }

    /// Pixels along a kernel's side.
    pub fn kernel_size(&self) -> usize {
        self.definition.geometry.kernel
    }

    /// Values in a pixel.
    pub fn channels(&self) -> usize {
        self.definition.geometry.channels
    }

    /// Pixels from one position to the next.
    pub fn stride(&self) -> usize {
        self.definition.geometry.stride
    }

    /// What the kernels do at an image's edge.
    pub fn border(&self) -> Border {
        self.definition.geometry.border
    }

    /// The size of the feature maps of an image of this size.
    pub fn positions(&self, size: [usize; 2]) -> Result<[usize; 2]> {
        self.check_size(size).map(|()| self.definition.geometry.positions(size))
    }

    /// How the model was trained, if it was.
    pub fn training(&self) -> Option<&Training> {
        self.trained.as_ref().map(|(_, training)| training)
    }

    /// Whether the normaliser is finite at every size. A witness is a square image and its spikes, and its
    /// `eigenvalue` is the precision along that image.
    pub fn validity(&self) -> &Validity {
        &self.validity
    }

    fn check_size(&self, size: Size) -> Result<()> {
        let kernel = self.kernel_size();
        match size.iter().find(|side| !(kernel..=LONGEST_SIDE).contains(side)) {
            Some(side) => {
                let problem =
                    format!("must have sides from the kernel's {kernel} to {LONGEST_SIDE}, not {side}");
                Err(Error::setting("size", problem))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn whitening(&self) -> Option<&Whitening> {
        self.trained.as_ref().map(|(whitening, _)| whitening)
    }

    fn encode(&self, image: Picture<f64>) -> Picture<f64> {
        match self.whitening() {
            Some(whitening) => whitening.encode(image, self.border()),
            None => image,
        }
    }

    fn decode(&self, z: Picture<f64>) -> Picture<f64> {
        match self.whitening() {
            Some(whitening) => whitening.decode(z, self.border()),
            None => z,
        }
    }
}
