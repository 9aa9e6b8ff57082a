//! The record of a convolutional model's training.

use serde::{Deserialize, Serialize};

use crate::base::Choice;
use crate::base::Settings;

/// The model at one point in training. Free energies are in nats per value, less their constant, and since they
/// lack log Z only their differences mean anything.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// Updates made by then.
    pub update: u64,
    /// That of some crops of the training images.
    pub train_free_energy: f64,
    /// That of the chains. It meets the training crops' as the model converges.
    pub chain_free_energy: f64,
    /// That of some crops of the validation images, if there are any.
    pub held_out_free_energy: Option<f64>,
}

/// How a convolutional model was trained.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Training {
    /// The settings, with every default filled in.
    pub settings: Settings,
    /// Images given.
    pub images: usize,
    /// The height and width of the first.
    pub size: [usize; 2],
    /// Their lowest value and their highest.
    pub range: [f64; 2],
    /// Updates made.
    pub updates: u64,
    /// The learning curve.
    pub history: Vec<Measurement>,
    /// What the user was warned of.
    pub warnings: Vec<String>,
    /// What was chosen for the user, and why.
    #[serde(default)]
    pub choices: Vec<Choice>,
    pub(crate) texture: Texture,
    pub(crate) sweeps: u16,
}

impl Training {
    pub(super) fn sweeps(&self) -> usize {
        self.sweeps.max(1).into()
    }
}

/// What kind of image the defaults were picked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Texture {
    /// It repeats at a short period, as a weave does.
    Regular,
    /// It has long straight edges, as a wall does.
    Lined,
    Rough,
}
