//! The convolutional ssRBM, and its training on a stream.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use realbm::conv::{self, ImageRows, Images, Scoring};
use realbm::{Context, Error, Evaluation, FitOptions, Kind};

use crate::call::Call;
use crate::errors::guard;
use crate::table::Table;
use crate::values::{Object, array, gaussian, numpy, plain, validity};
use crate::{params, settings};

/// Python's `realbm._conv.Images`: a row for each image, and their shape.
#[derive(FromPyObject)]
pub struct Stack<'py> {
    table: Table<'py>,
    shape: [usize; 3],
}

impl Stack<'_> {
    /// Run `work` on the images, without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        call: &Call,
        work: impl FnOnce(&dyn Images, &Context) -> realbm::Result<T> + Send,
    ) -> PyResult<T> {
        let shape = self.shape;
        self.table.run(py, call, |rows, context| work(&ImageRows::new(rows, shape)?, context))
    }
}

/// The library's model. It pickles as the bytes of its file.
#[pyclass(frozen, module = "realbm._native")]
pub struct ConvModel(pub conv::ConvModel);

impl ConvModel {
    fn scores(
        &self,
        py: Python<'_>,
        x: &[Stack<'_>],
        gaussian: bool,
        call: &Call,
    ) -> PyResult<(Vec<f64>, Evaluation)> {
        let stacks = Vec::from_iter(x.iter().map(|stack| (stack.table.rows(), stack.shape)));
        let stacks = &stacks;
        call.run(py, |context| {
            let (mut scoring, mut scores) = (Scoring::new(&self.0, gaussian, context)?, Vec::new());
            for (rows, shape) in stacks {
                scores.extend(scoring.add(&ImageRows::new(&**rows, *shape)?)?);
            }
            Ok((scores, scoring.finish()?))
        })
    }
}

#[pymethods]
impl ConvModel {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guard(|| conv::ConvModel::from_bytes(bytes))).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &self.0.to_bytes()),))
    }

    #[staticmethod]
    fn fit(
        x: Stack<'_>,
        valid: Option<Stack<'_>>,
        warm_start: Option<&Self>,
        settings: &Bound<'_, PyDict>,
        call: Call,
    ) -> PyResult<Self> {
        let (py, settings) = (settings.py(), settings::read(settings)?);
        let valid = valid.as_ref().map(|valid| (valid.table.rows(), valid.shape));
        let (weights, warm_start) = (x.table.weights()?, warm_start.map(|model| &model.0));
        x.run(py, &call, |images, context| {
            let valid = valid.as_ref().map(|(rows, shape)| ImageRows::new(&**rows, *shape)).transpose()?;
            let options = FitOptions { valid: valid.as_ref().map(|valid| valid as _), weights, warm_start };
            conv::ConvModel::fit(images, options, &settings, context).map(Self)
        })
    }

    #[staticmethod]
    fn from_params(
        py: Python<'_>,
        arrays: params::Arrays<'_>,
        stride: usize,
        border: &str,
    ) -> PyResult<Self> {
        let params = params::read(&arrays, false);
        py.detach(|| guard(|| conv::ConvModel::from_params(&params, stride, border.parse()?))).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| guard(|| self.0.save(&path)))
    }

    /// The constructor arguments that the parameters fix.
    fn sizes<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let model = &self.0;
        let sizes = serde_json::json!({
            "n_components": model.n_kernels(), "kernel_size": model.kernel_size(), "stride": model.stride(), "border": model.border(),
        });
        plain(py, &sizes)
    }

    #[getter]
    fn channels(&self) -> usize {
        self.0.channels()
    }

    #[getter]
    fn sweeps(&self) -> usize {
        self.0.sweeps()
    }

    #[getter]
    fn was_fitted_to_files(&self) -> bool {
        self.0.was_fitted_to_files()
    }

    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let dict = params::write(py, Kind::ConvSsrbm, self.0.params())?;
        dict.set_item("stride", self.0.stride())?;
        dict.set_item("border", self.0.border().to_string())?;
        Ok(dict)
    }

    fn training<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        plain(py, &self.0.training())
    }

    fn validity<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        validity(py, self.0.validity().clone())
    }

    fn log_z(&self, py: Python<'_>, size: [usize; 2], call: Call) -> PyResult<(f64, f64)> {
        call.run(py, |context| self.0.log_z(size, context)).map(|log_z| (log_z.value, log_z.error))
    }

    fn score<'py>(&self, py: Python<'py>, x: Vec<Stack<'_>>, call: Call) -> PyResult<Object<'py>> {
        let (scores, _) = self.scores(py, &x, false, &call)?;
        let count = scores.len();
        array(py, scores, &[count])
    }

    fn evaluate<'py>(&self, py: Python<'py>, x: Vec<Stack<'_>>, call: Call) -> PyResult<Object<'py>> {
        plain(py, &self.scores(py, &x, true, &call)?.1)
    }

    fn transform<'py>(&self, py: Python<'py>, x: Stack<'_>, call: Call) -> PyResult<Object<'py>> {
        Ok(numpy(py, x.run(py, &call, |x, context| self.0.transform(x, context))?))
    }

    fn inverse_transform<'py>(&self, py: Python<'py>, h: Stack<'_>, call: Call) -> PyResult<Object<'py>> {
        Ok(numpy(py, h.run(py, &call, |maps, context| self.0.inverse_transform(maps, context))?))
    }

    fn reconstruct<'py>(&self, py: Python<'py>, x: Stack<'_>, call: Call) -> PyResult<Object<'py>> {
        Ok(numpy(py, x.run(py, &call, |x, context| self.0.reconstruct(x, context))?))
    }

    fn gibbs<'py>(
        &self,
        py: Python<'py>,
        x: Stack<'_>,
        steps: usize,
        seed: u64,
        call: Call,
    ) -> PyResult<Object<'py>> {
        Ok(numpy(py, x.run(py, &call, |x, context| self.0.gibbs(x, steps, seed, context))?))
    }

    fn components<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(numpy(py, guard(|| Ok(self.0.components()))?))
    }

    fn grad_log_density<'py>(&self, py: Python<'py>, x: Stack<'_>, call: Call) -> PyResult<Object<'py>> {
        Ok(numpy(py, x.run(py, &call, |x, context| self.0.grad_log_density(x, context))?))
    }

    #[pyo3(name = "to_model_space")]
    fn encode<'py>(&self, py: Python<'py>, x: Stack<'_>, call: Call) -> PyResult<Object<'py>> {
        Ok(numpy(py, x.run(py, &call, |x, context| self.0.to_model_space(x, context))?))
    }

    #[pyo3(name = "from_model_space")]
    fn decode<'py>(&self, py: Python<'py>, z: Stack<'_>, call: Call) -> PyResult<Object<'py>> {
        Ok(numpy(py, z.run(py, &call, |z, context| self.0.from_model_space(z, context))?))
    }

    fn free_energy<'py>(&self, py: Python<'py>, z: Stack<'_>, call: Call) -> PyResult<Object<'py>> {
        Ok(numpy(py, z.run(py, &call, |z, context| self.0.free_energy(z, context))?))
    }

    fn energy<'py>(
        &self,
        py: Python<'py>,
        z: Stack<'_>,
        h: Stack<'_>,
        slabs: Stack<'_>,
        call: Call,
    ) -> PyResult<Object<'py>> {
        let [h, slabs] = [&h, &slabs].map(|states| (states.table.rows(), states.shape));
        let energies = z.run(py, &call, |z, context| {
            self.0.energy(z, &ImageRows::new(&*h.0, h.1)?, &ImageRows::new(&*slabs.0, slabs.1)?, context)
        })?;
        Ok(numpy(py, energies))
    }

    fn visible_given_hidden<'py>(
        &self,
        py: Python<'py>,
        positions: [usize; 2],
        h: Vec<f64>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        gaussian(py, py.detach(|| guard(|| self.0.visible_given_hidden(positions, &h)))?)
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        size: [usize; 2],
        sweeps: usize,
        seed: u64,
        call: Call,
    ) -> PyResult<Object<'py>> {
        let values = call.run(py, |context| self.0.sample(count, size, sweeps, seed, context))?;
        Ok(numpy(py, values))
    }
}

/// The state behind `partial_fit`.
#[pyclass(frozen, module = "realbm._native")]
pub struct ConvOnline(Mutex<conv::Online>);

impl ConvOnline {
    /// Never wait for this lock while holding the GIL: its holder may be waiting for the GIL.
    fn lock(&self) -> realbm::Result<MutexGuard<'_, conv::Online>> {
        self.0
            .lock()
            .map_err(|_| Error::System("an earlier partial_fit failed; call fit to start again".into()))
    }
}

#[pymethods]
impl ConvOnline {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guard(|| Ok(Self(conv::Online::from_bytes(bytes)?.into()))))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let bytes = py.detach(|| guard(|| self.lock()?.to_bytes()))?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &bytes),)))
    }

    #[staticmethod]
    fn start(settings: &Bound<'_, PyDict>, model: Option<&ConvModel>) -> PyResult<Self> {
        let settings = settings::read(settings)?;
        guard(|| conv::Online::new(&settings, model.map(|model| &model.0))).map(|online| Self(online.into()))
    }

    fn learn(&self, py: Python<'_>, x: Stack<'_>, call: Call) -> PyResult<()> {
        x.run(py, &call, |images, context| self.lock()?.learn(images, context))
    }

    fn model(&self, py: Python<'_>, call: Call) -> PyResult<ConvModel> {
        call.run(py, |context| self.lock()?.model(context)).map(ConvModel)
    }
}
