//! The three ways to train: at once, block by block within a budget, and on an open-ended stream.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use realbm::{Error, FitOptions, TableModel};

use crate::call::Call;
use crate::errors::guard;
use crate::model::Model;
use crate::settings;
use crate::table::Table;

/// Fit a model to a table.
#[pyfunction]
pub fn fit(
    x: Table<'_>,
    valid: Option<Table<'_>>,
    warm_start: Option<&Model>,
    settings: &Bound<'_, PyDict>,
    call: Call,
) -> PyResult<Model> {
    let (py, settings) = (settings.py(), settings::read(settings)?);
    let (rows, valid) = (x.rows(), valid.as_ref().map(Table::rows));
    let options = FitOptions {
        valid: valid.as_deref(),
        weights: x.weights()?,
        warm_start: warm_start.map(|model| &model.0),
    };
    call.run(py, |context| TableModel::fit(&*rows, options, &settings, context)).map(Model)
}

/// One fit whose rows arrive in blocks.
#[pyclass(module = "realbm._native")]
pub struct Trainer(std::sync::Mutex<Option<realbm::Trainer>>);

impl Trainer {
    fn slot(&mut self) -> &mut Option<realbm::Trainer> {
        self.0.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn active(&mut self) -> PyResult<&mut realbm::Trainer> {
        self.slot().as_mut().ok_or_else(finished)
    }
}

fn finished() -> PyErr {
    PyValueError::new_err("this fit has finished")
}

#[pymethods]
impl Trainer {
    #[new]
    fn new(
        x: Table<'_>,
        valid: Option<Table<'_>>,
        warm_start: Option<&Model>,
        settings: &Bound<'_, PyDict>,
        call: Call,
    ) -> PyResult<Self> {
        let (py, settings) = (settings.py(), settings::read(settings)?);
        let (rows, valid) = (x.rows(), valid.as_ref().map(Table::rows));
        let options = FitOptions {
            valid: valid.as_deref(),
            weights: x.weights()?,
            warm_start: warm_start.map(Model::single).transpose()?,
        };
        let trainer = call.run(py, |context| realbm::Trainer::new(&*rows, options, &settings, context))?;
        Ok(Self(Some(trainer).into()))
    }

    fn run(&mut self, py: Python<'_>, x: Table<'_>, until: f64, call: Call) -> PyResult<()> {
        let (trainer, rows, weights) = (self.active()?, x.rows(), x.weights()?);
        call.run(py, |context| trainer.run(&*rows, weights, until, context))
    }

    fn progress(&mut self) -> PyResult<f64> {
        Ok(self.active()?.progress())
    }

    fn model(&mut self) -> PyResult<Model> {
        let trainer = self.active()?;
        guard(|| trainer.model()).map(Model::from)
    }

    fn finish(&mut self, py: Python<'_>, call: Call) -> PyResult<Model> {
        let trainer = self.slot().take().ok_or_else(finished)?;
        call.run(py, |context| trainer.finish(context)).map(Model::from)
    }
}

/// The state behind `partial_fit`. Threads may share it, as they may share a fitted estimator.
#[pyclass(frozen, module = "realbm._native")]
pub struct Online(std::sync::Mutex<realbm::Online>);

impl Online {
    /// Never wait for this lock while holding the GIL: its holder may be waiting for the GIL.
    fn lock(&self) -> realbm::Result<std::sync::MutexGuard<'_, realbm::Online>> {
        self.0
            .lock()
            .map_err(|_| Error::System("an earlier partial_fit failed; call fit to start again".into()))
    }
}

#[pymethods]
impl Online {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guard(|| Ok(Self(realbm::Online::from_bytes(bytes)?.into()))))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let bytes = py.detach(|| guard(|| self.lock()?.to_bytes()))?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &bytes),)))
    }

    #[staticmethod]
    fn start(settings: &Bound<'_, PyDict>, model: Option<&Model>) -> PyResult<Self> {
        let settings = settings::read(settings)?;
        let model = model.map(Model::single).transpose()?;
        let online = guard(|| realbm::Online::new(&settings, model))?;
        Ok(Self(online.into()))
    }

    fn learn(&self, py: Python<'_>, x: Table<'_>, call: Call) -> PyResult<()> {
        let rows = x.rows();
        call.run(py, |context| self.lock()?.learn(&*rows, context))
    }

    fn has_fitted(&self, py: Python<'_>) -> PyResult<bool> {
        py.detach(|| guard(|| Ok(self.lock()?.has_fitted())))
    }

    fn settle(&self, py: Python<'_>, call: Call) -> PyResult<bool> {
        call.run(py, |context| self.lock()?.settle(context))
    }

    fn model(&self, py: Python<'_>, call: Call) -> PyResult<Model> {
        call.run(py, |context| self.lock()?.model(context)).map(Model::from)
    }
}
