//! A convolutional model in a model file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ConvModel, Training, Whitening, locked};
use crate::base::{Border, Error, Kind, Result};
use crate::data::picture::Size;
use crate::energy::conv::definition::Definition;
use crate::infer::normalizer::LogZ;
use crate::io::container::Container;

#[derive(Serialize, Deserialize)]
struct Header {
    kind: Kind,
    stride: usize,
    border: Border,
    log_z: Vec<(Size, LogZ)>,
    training: Option<Training>,
}

impl ConvModel {
    /// The model file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_container().to_bytes()
    }

    pub(crate) fn to_container(&self) -> Container {
        let header = Header {
            kind: Kind::ConvSsrbm,
            stride: self.stride(),
            border: self.border(),
            log_z: self.known_log_z(),
            training: self.training().cloned(),
        };
        let whitening = self.whitening().into_iter().flat_map(Whitening::arrays);
        Container::new(&header, whitening.chain(self.params().arrays).collect())
    }

    /// The model in a model file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_container(Container::from_bytes(bytes)?)
    }

    pub(crate) fn from_container(mut file: Container) -> Result<Self> {
        if !file.is_convolutional() {
            return Err(Error::Format(
                "this file holds a model of rows, and a conv-ssrbm is needed here".into(),
            ));
        }
        let Header { stride, border, log_z, training, .. } = file.header()?;
        let trained = training
            .map(|training| Whitening::take_from(&mut file).map(|map| (map, training)))
            .transpose()?;
        let definition =
            Definition::from_params(&file.into_params(), stride, border).map_err(Container::damaged)?;
        if trained.as_ref().is_some_and(|(whitening, _)| whitening.channels() != definition.geometry.channels)
        {
            return Err(Container::damaged("its kernels and its data have different channels"));
        }
        let model = Self::new(definition, trained);
        // An invalid model has no log Z, whatever the file says.
        if model.validity.require().is_ok() {
            locked(&model.log_z).extend(log_z);
        }
        Ok(model)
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
