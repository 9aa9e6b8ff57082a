//! A dense model in a model file.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Frame, Model, Training};
use crate::base::{Array, Error, Kind, Result};
use crate::data::Layout;
use crate::data::coding::Coding;
use crate::data::preprocess::columns::Column;
use crate::data::preprocess::{Preprocessor, Standardizer};
use crate::energy::modes::MOST_MODES;
use crate::energy::{Definition, Mode};
use crate::fitted::p_values::Calibration;
use crate::infer::normalizer::LogZ;
use crate::io::container::Container;
use crate::kernels::{LANES, Matrix};

#[derive(Serialize, Deserialize)]
struct Header {
    kind: Kind,
    self_term: bool,
    layout: Layout,
    flat_directions: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    columns: Vec<Column>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    coding: Option<Coding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    modes: Vec<Mode>,
    log_z: Option<LogZ>,
    training: Option<Training>,
}

fn array(shape: &[usize], values: impl IntoIterator<Item = f64>) -> Array {
    Array { shape: shape.to_vec(), values: values.into_iter().collect() }
}

fn square(matrix: &Matrix) -> Array {
    array(&[matrix.rows(), matrix.cols()], matrix.entries().map(f64::from))
}

impl Model {
    /// The model file's contents.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_container().to_bytes()
    }

    pub(crate) fn to_container(&self) -> Container {
        let (Frame { layout, preprocessor, gaussian }, params) = (&self.frame, self.params());
        let header = Header {
            kind: self.kind(),
            self_term: params.self_term,
            layout: layout.clone(),
            flat_directions: preprocessor.flat,
            columns: preprocessor.standardizer.columns.clone(),
            coding: (!preprocessor.coding.is_plain()).then(|| Coding::clone(&preprocessor.coding)),
            modes: self.network.groups(),
            log_z: self.known_log_z(),
            training: self.training.clone(),
        };
        let starts = self.starts.iter().flat_map(|tile| (0..LANES).flat_map(|lane| tile.column(lane)));
        let frame = [
            ("data.mean", array(&[preprocessor.numbers()], preprocessor.standardizer.mean.iter().copied())),
            ("data.scale", array(&[preprocessor.numbers()], preprocessor.standardizer.scale.iter().copied())),
            ("data.basis", square(&preprocessor.basis)),
            (
                "data.samples",
                array(&[self.starts.len() * LANES, preprocessor.visibles()], starts.map(f64::from)),
            ),
        ];
        let gaussian = gaussian.as_ref().map(|gaussian| ("data.gaussian_basis", square(&gaussian.basis)));
        let arrays = frame
            .into_iter()
            .chain(gaussian)
            .chain(self.ranking.calibration.arrays())
            .map(|(name, array)| (name.to_owned(), array))
            .chain(params.arrays);
        Container::new(&header, arrays.collect())
    }

    /// The model in a model file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_container(Container::from_bytes(bytes)?)
    }

    pub(crate) fn from_container(mut file: Container) -> Result<Self> {
        if file.is_joined() {
            let held = if file.is_mixture() { "a mixture" } else { "a model for each category" };
            return Err(Error::Format(format!("this file holds {held}, and one model is needed here")));
        }
        if file.is_convolutional() {
            return Err(Error::Format(
                "this file holds a conv-ssrbm, and a model of rows or patches is needed here".into(),
            ));
        }
        let header: Header = file.header()?;
        let calibration = Calibration::take_from(&mut file)?;
        let mean = file.take("data.mean", &[None])?.values;
        let (width, side) = (mean.len(), Some(mean.len()));
        let standardizer =
            Standardizer { mean, scale: file.take("data.scale", &[side])?.values, columns: header.columns };
        let mut take_basis = |name| {
            file.take(name, &[side, side])
                .map(|array| Matrix::from_fn(width, width, |row, col| array.values[row * width + col] as f32))
        };
        let basis = take_basis("data.basis")?;
        let gaussian = take_basis("data.gaussian_basis").ok();
        let coding = Arc::new(header.coding.unwrap_or_else(|| Coding::direct(width, [])));
        // Format 1 held some training patches.
        drop(file.take("data.examples", &[None, None]));
        let samples = file.take("data.samples", &[None, None])?;

        let mut params = file.into_params();
        params.self_term = header.self_term;
        let definition = Definition::from_params(header.kind, &params).map_err(Container::damaged)?;
        if coding.numbers() != width || !coding.counts().eq(definition.level_counts().iter().copied()) {
            return Err(Container::damaged("its columns and its visible units do not agree"));
        }
        let (dim, visibles) = (definition.dim(), definition.dim() + coding.shares().len());
        if samples.shape[1] != visibles || samples.values.iter().any(|&value| !(value as f32).is_finite()) {
            return Err(Container::damaged("its stored samples have the wrong width or range"));
        }
        if header.modes.len() > MOST_MODES
            || !header.modes.iter().all(|mode| mode.is_sound(dim, definition.level_counts()))
        {
            return Err(Container::damaged("its modes have the wrong width or range"));
        }
        header.layout.check(coding.width()).map_err(Container::damaged)?;
        let tile = |values: &[f64]| {
            Matrix::from_fn(visibles, LANES, |entry, lane| values[lane * visibles + entry] as f32)
        };
        let frame = Frame {
            layout: header.layout,
            gaussian: gaussian
                .map(|basis| Preprocessor::new(standardizer.linear_part(), basis, width, 0))
                .transpose()?
                .map(|gaussian| gaussian.with_coding(coding.clone())),
            preprocessor: Preprocessor::new(standardizer, basis, dim, header.flat_directions)?
                .with_coding(coding),
        };
        let mut model = Self::new(
            definition,
            frame,
            samples.values.chunks_exact(LANES * visibles).map(tile).collect(),
            header.training,
        )
        .with_modes(header.modes);
        model.ranking = calibration.into();
        // An invalid ssRBM has no log Z, whatever the file says.
        if let (Some(log_z), Ok(())) = (header.log_z, model.require_valid()) {
            model.log_z = log_z.into();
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
