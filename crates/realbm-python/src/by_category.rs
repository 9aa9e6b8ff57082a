//! A model for each category. Its methods are those of [`Model`], on rows whose last entry is the category.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::call::Call;
use crate::errors::guard;
use crate::model::Model;
use crate::settings;
use crate::table::Table;
use crate::values::{Object, array, matrix, plain};

/// The library's joined models. They pickle as the bytes of their file.
#[pyclass(frozen, module = "realbm._native")]
pub struct ByCategory(pub realbm::ByCategory);

#[pymethods]
impl ByCategory {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guard(|| realbm::ByCategory::from_bytes(bytes))).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &guard(|| Ok(self.0.to_bytes()))?),)))
    }

    #[staticmethod]
    fn fit(
        x: Table<'_>,
        valid: Option<Table<'_>>,
        settings: &Bound<'_, PyDict>,
        call: Call,
    ) -> PyResult<Self> {
        let (py, settings) = (settings.py(), settings::read(settings)?);
        let (rows, valid) = (x.rows(), valid.as_ref().map(Table::rows));
        call.run(py, |context| realbm::ByCategory::fit(&*rows, valid.as_deref(), &settings, context))
            .map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| guard(|| self.0.save(&path)))
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    #[getter]
    fn columns(&self) -> Vec<String> {
        self.0.layout().names().unwrap_or_default().to_vec()
    }

    #[getter]
    fn labels(&self) -> Vec<String> {
        self.0.labels().to_vec()
    }

    #[getter]
    fn shares(&self) -> Vec<f64> {
        self.0.shares().to_vec()
    }

    fn models(&self) -> Vec<Model> {
        self.0.models().iter().cloned().map(Model).collect()
    }

    fn probabilities<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        matrix(
            py,
            x.run(py, &call, |rows, context| self.0.probabilities(rows, context))?,
            self.0.labels().len(),
        )
    }

    fn score<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        array(py, x.run(py, &call, |rows, context| self.0.score(rows, context))?, &[x.rows().len()])
    }

    fn evaluate<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        plain(py, &x.run(py, &call, |rows, context| self.0.evaluate(rows, context))?)
    }

    fn transform<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        matrix(py, x.run(py, &call, |rows, context| self.0.transform(rows, context))?, self.0.n_hidden())
    }
}
