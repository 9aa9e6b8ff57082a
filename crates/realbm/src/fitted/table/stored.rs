//! A table model in a model file. One that is a single model is stored as that.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Mixture, Record, TableModel};
use crate::base::Result;
use crate::data::Layout;
use crate::fitted::dense::Model;
use crate::fitted::p_values::Calibration;
use crate::io::container::{Container, Joining};

#[derive(Serialize, Deserialize)]
struct Header {
    layout: Layout,
    shares: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct MixtureHeader {
    weights: Vec<f64>,
    record: Option<Record>,
}

fn add_up(shares: &[f64]) -> bool {
    shares.iter().all(|&share| share > 0.0) && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9
}

impl TableModel {
    /// The model file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        if let Some(only) = self.single() {
            return only.to_bytes();
        }
        let (weights, parts) = (self.weights.clone(), self.parts.iter().map(Model::to_container));
        let Some(Mixture { record, ranking }) = &self.mixture else {
            let header = Header { layout: self.layout.clone(), shares: weights };
            return Container::joined(Joining::ByCategory, &header, [], parts).to_bytes();
        };
        let header = MixtureHeader { weights, record: record.clone() };
        Container::joined(Joining::Mixture, &header, ranking.calibration.arrays(), parts).to_bytes()
    }

    /// The model in a model file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_container(Container::from_bytes(bytes)?)
    }

    pub(crate) fn from_container(file: Container) -> Result<Self> {
        if !file.is_joined() {
            return Model::from_container(file).map(Self::from);
        }
        if file.is_mixture() {
            return Self::mixture_from(file);
        }
        let (Header { layout, shares }, parts) = file.split()?;
        let models = parts.into_iter().map(Model::from_container).collect::<Result<Vec<_>>>()?;
        let agree = layout.part_labels().is_some_and(|labels| labels.len() == models.len())
            && shares.len() == models.len()
            && add_up(&shares)
            && models.iter().all(|model| model.width() == models[0].width() && model.training().is_some());
        if !agree {
            return Err(Container::damaged("its categories, shares and models do not agree"));
        }
        layout.check(models[0].width() + 1).map_err(Container::damaged)?;
        Ok(Self::new(layout, shares, models))
    }

    fn mixture_from(mut file: Container) -> Result<Self> {
        let ranking = Calibration::take_from(&mut file)?.into();
        let (MixtureHeader { weights, record }, parts) = file.split()?;
        let parts = parts.into_iter().map(Model::from_container).collect::<Result<Vec<_>>>()?;
        let model = Self::mixture(&weights, parts).map_err(Container::damaged)?;
        let fits = |Record { standardizer, .. }: &Record| {
            let is_trained = |part: &Model| part.training().is_some() && part.frame().gaussian.is_some();
            [standardizer.mean.len(), standardizer.scale.len()]
                == [model.parts[0].frame().preprocessor.numbers(); 2]
                && standardizer.is_sound()
                && model.parts.iter().all(is_trained)
        };
        if !(add_up(&weights) && record.as_ref().is_none_or(fits)) {
            return Err(Container::damaged("its weights, record and parts do not agree"));
        }
        Ok(Self { weights, mixture: Some(Mixture { record, ranking }), ..model })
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
