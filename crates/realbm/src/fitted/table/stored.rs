//! A table model in a model file. One without a label is stored as its only part.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::TableModel;
use crate::base::Result;
use crate::data::Layout;
use crate::fitted::dense::Model;
use crate::io::container::Container;

#[derive(Serialize, Deserialize)]
struct Header {
    layout: Layout,
    shares: Vec<f64>,
}

impl TableModel {
    /// The model file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        if let Some(only) = self.single() {
            return only.to_bytes();
        }
        let header = Header { layout: self.layout.clone(), shares: self.weights.clone() };
        Container::joined(&header, self.parts.iter().map(Model::to_container)).to_bytes()
    }

    /// The model in a model file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_container(Container::from_bytes(bytes)?)
    }

    pub(crate) fn from_container(file: Container) -> Result<Self> {
        if !file.is_joined() {
            return Model::from_container(file).map(Self::from);
        }
        let (Header { layout, shares }, parts) = file.split()?;
        let models = parts.into_iter().map(Model::from_container).collect::<Result<Vec<_>>>()?;
        let agree = matches!(&layout, Layout::WithCategory { labels, .. } if labels.len() == models.len())
            && shares.len() == models.len()
            && shares.iter().all(|&share| share > 0.0)
            && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9
            && models.iter().all(|model| model.width() == models[0].width() && model.training().is_some());
        if !agree {
            return Err(Container::damaged("its categories, shares and models do not agree"));
        }
        layout.check(models[0].width() + 1).map_err(Container::damaged)?;
        Ok(Self::new(layout, shares, models))
    }

    /// Write a model file. A failure leaves any old file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::io::output::write_atomically(path, |out| out.write_all(&self.to_bytes()))
    }

    /// Read a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        crate::io::container::load(path.as_ref(), Self::from_container)
    }
}
