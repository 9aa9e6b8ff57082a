//! A model file of whatever kind.

use std::path::Path;

use super::ByCategory;
use crate::base::Result;
use crate::fitted::conv::ConvModel;
use crate::fitted::dense::Model;
use crate::io::container::Container;

/// What a model file can hold.
///
/// ```
/// use realbm::{AnyModel, Kind, Model, Params};
///
/// let params = Params::new().with("weights", &[1, 2], [0.5, 0.5]).with("hidden_bias", &[1], [0.0]);
/// let bytes = Model::from_params(Kind::Grbm, &params)?.to_bytes();
/// assert!(matches!(AnyModel::from_bytes(&bytes)?, AnyModel::Rows(model) if model.width() == 2));
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum AnyModel {
    /// One model of rows or patches.
    Rows(Box<Model>),
    /// A model for each category.
    ByCategory(ByCategory),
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
        Ok(if file.is_joined() {
            Self::ByCategory(ByCategory::from_container(file)?)
        } else if file.is_convolutional() {
            Self::Conv(Box::new(ConvModel::from_container(file)?))
        } else {
            Self::Rows(Box::new(Model::from_container(file)?))
        })
    }
}
