//! A robust fit, and the odd rows that it finds.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};
use realbm::FitOptions;
use realbm_report::facts;

use crate::call::Call;
use crate::errors::guard;
use crate::model::Model;
use crate::settings;
use crate::table::Table;
use crate::values::{Object, numpy};

#[pyclass(frozen, module = "realbm._native")]
pub struct Detector(realbm::Detector);

#[pymethods]
impl Detector {
    #[new]
    fn from_parts(model: &Model, ranks: &str) -> PyResult<Self> {
        guard(|| realbm::Detector::from_parts(model.0.clone(), ranks)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Model, String)) {
        (py.get_type::<Self>(), (self.model(), self.0.ranks()))
    }

    #[staticmethod]
    fn fit(x: Table<'_>, settings: &Bound<'_, PyDict>, call: Call) -> PyResult<Self> {
        let (py, settings) = (settings.py(), settings::read(settings)?);
        x.run(py, &call, |rows, context| {
            realbm::Detector::fit(rows, FitOptions::default(), &settings, context)
        })
        .map(Self)
    }

    fn model(&self) -> Model {
        Model(self.0.model().clone())
    }

    fn p_values<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        x.run(py, &call, |rows, context| self.0.p_values(rows, context)).map(|p_values| numpy(py, p_values))
    }

    /// The p-values, and each row's causes in words.
    fn outliers<'py>(
        &self,
        py: Python<'py>,
        x: Table<'_>,
        alpha: f64,
        call: Call,
    ) -> PyResult<(Object<'py>, Vec<String>)> {
        let found = x.run(py, &call, |rows, context| self.0.outliers(rows, alpha, context))?;
        let causes = found.causes.iter().map(|causes| facts::causes(causes, self.0.model())).collect();
        Ok((numpy(py, found.p_values), causes))
    }
}
