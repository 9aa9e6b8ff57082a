//! A model file of whatever kind.

use std::path::Path;

use super::conv::ConvModel;
use super::table::TableModel;
use crate::base::Result;
use crate::io::container::Container;

/// What a model file can hold.
///
/// ```
/// use realbm::{AnyModel, Kind, Model, Params};
///
/// let params = Params::new().with("weights", &[1, 2], [0.5, 0.5]).with("hidden_bias", &[1], [0.0]);
/// let bytes = Model::from_params(Kind::Grbm, &params)?.to_bytes();
/// assert!(matches!(AnyModel::from_bytes(&bytes)?, AnyModel::Table(model) if model.width() == 2));
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug)]
#[allow(clippy::large_enum_variant)] // There is one for each file that is opened.
pub enum AnyModel {
    /// A model of rows or patches.
    Table(TableModel),
    /// A model of whole images.
    Conv(Box<ConvModel>),
}

impl AnyModel {
    /// Read a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        crate::io::container::load(path.as_ref(), Self::from_container)
    }

    /// The model in a model file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_container(Container::from_bytes(bytes)?)
    }

    fn from_container(file: Container) -> Result<Self> {
        match file.is_convolutional() {
            true => ConvModel::from_container(file).map(|model| Self::Conv(Box::new(model))),
            false => TableModel::from_container(file).map(Self::Table),
        }
    }
}
