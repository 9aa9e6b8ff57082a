//! A fitted model. Each method converts its arguments, makes one library call, and converts the result.

use std::path::PathBuf;

use numpy::Element;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use realbm::data::{Layout, Rows};
use realbm::{Context, Error};

use crate::call::Call;
use crate::errors::guard;
use crate::params;
use crate::table::Table;
use crate::values::{Object, array, check_room, gaussian, matrix, plain, validity};

/// The library's model. It pickles as the bytes of its file.
#[pyclass(frozen, module = "realbm._native")]
pub struct Model(pub realbm::Model);

impl Model {
    /// Run `work` over a table, without a watching thread if it will be over in milliseconds.
    fn over<T: Send>(
        &self,
        py: Python<'_>,
        table: &Table<'_>,
        call: &Call,
        work: impl FnOnce(&realbm::Model, &dyn Rows, &Context) -> realbm::Result<T> + Send,
    ) -> PyResult<T> {
        const BRIEF_PRODUCTS: usize = 1 << 22;
        let rows = table.rows();
        let products = rows.len().saturating_mul(self.0.width() * self.0.n_hidden());
        let brief = products <= BRIEF_PRODUCTS && self.0.known_log_z().is_some();
        call.run_sized(py, brief, |context| work(&self.0, &*rows, context))
    }

    /// As [`over`](Self::over), for work that gives an array of `row_shape` for each row.
    fn each_row<'py, T: Element>(
        &self,
        py: Python<'py>,
        table: &Table<'_>,
        call: &Call,
        row_shape: &[usize],
        work: impl FnOnce(&realbm::Model, &dyn Rows, &Context) -> realbm::Result<Vec<T>> + Send,
    ) -> PyResult<Object<'py>> {
        let shape = [&[table.rows().len()], row_shape].concat();
        check_room::<T>(&shape)?;
        array(py, self.over(py, table, call, work)?, &shape)
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guard(|| realbm::Model::from_bytes(bytes))).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let bytes = guard(|| Ok(self.0.to_bytes()))?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &bytes),)))
    }

    #[staticmethod]
    fn from_params(
        py: Python<'_>,
        kind: &str,
        arrays: params::Arrays<'_>,
        self_term: bool,
    ) -> PyResult<Self> {
        let params = params::read(&arrays, self_term);
        py.detach(|| guard(|| realbm::Model::from_params(kind.parse()?, &params))).map(Self)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| guard(|| self.0.save(&path)))
    }

    #[getter]
    fn kind(&self) -> String {
        self.0.kind().to_string()
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    #[getter]
    fn n_hidden(&self) -> usize {
        self.0.n_hidden()
    }

    #[getter]
    fn columns(&self) -> Option<Vec<String>> {
        if let Layout::Columns(names) = self.0.layout() { Some(names.clone()) } else { None }
    }

    #[getter]
    fn patch_shape(&self) -> Option<(usize, usize, usize)> {
        if let Layout::Patches { side, channels } = *self.0.layout() {
            Some((side, side, channels))
        } else {
            None
        }
    }

    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        params::write(py, self.0.kind(), guard(|| Ok(self.0.params()))?)
    }

    fn training<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        plain(py, &self.0.training())
    }

    fn filters<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&'static str, Object<'py>)>> {
        let banks = py.detach(|| guard(|| Ok(self.0.filters())))?;
        banks.into_iter().map(|bank| Ok((bank.name, matrix(py, bank.values, self.0.width())?))).collect()
    }

    fn log_z(&self, py: Python<'_>, call: Call) -> PyResult<(f64, f64)> {
        let log_z = call.run_sized(py, self.0.known_log_z().is_some(), |context| self.0.log_z(context))?;
        Ok((log_z.value, log_z.error))
    }

    fn score<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, &[], realbm::Model::score)
    }

    fn evaluate<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        plain(py, &self.over(py, &x, &call, realbm::Model::evaluate)?)
    }

    fn transform<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, &[self.0.n_hidden()], realbm::Model::transform)
    }

    fn grad_log_density<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, &[self.0.width()], realbm::Model::grad_log_density)
    }

    #[pyo3(name = "to_model_space")]
    fn encode<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, &[self.0.dim()], realbm::Model::to_model_space)
    }

    #[pyo3(name = "from_model_space")]
    fn decode<'py>(&self, py: Python<'py>, z: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &z, &call, &[self.0.width()], realbm::Model::from_model_space)
    }

    fn free_energy<'py>(&self, py: Python<'py>, z: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &z, &call, &[], realbm::Model::free_energy)
    }

    /// The energy of each row of `z`, with the same row of `hidden` and of `extra`.
    fn energy<'py>(
        &self,
        py: Python<'py>,
        z: Table<'_>,
        hidden: Table<'_>,
        extra: Option<Table<'_>>,
        call: Call,
    ) -> PyResult<Object<'py>> {
        let (hidden, extra) = (hidden.rows(), extra.as_ref().map(Table::rows));
        self.each_row(py, &z, &call, &[], |model, z, context| {
            let energy = |index| {
                context.check()?;
                let extra = extra.as_deref().map(|extra| paired_row(extra, z, index)).transpose()?;
                model.energy(&paired_row(z, z, index)?, &paired_row(&*hidden, z, index)?, extra.as_deref())
            };
            (0..z.len()).map(energy).collect()
        })
    }

    fn visible_given_hidden<'py>(
        &self,
        py: Python<'py>,
        hidden: Vec<f64>,
        cov_units: Option<Vec<f64>>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        gaussian(py, py.detach(|| guard(|| self.0.visible_given_hidden(&hidden, cov_units.as_deref())))?)
    }

    fn validity<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let found = py.detach(|| {
            guard(|| self.0.validity().ok_or_else(|| Error::setting("validity", "applies only to the ssRBM")))
        })?;
        validity(py, found)
    }
}

/// The row of `rows` that goes with row `index` of `z`. A single row goes with all of them.
fn paired_row(rows: &dyn Rows, z: &dyn Rows, index: usize) -> realbm::Result<Vec<f64>> {
    if rows.len() != 1 && rows.len() != z.len() {
        let problem = format!("must have 1 row or the {} of {}, not {}", z.len(), z.source(), rows.len());
        return Err(Error::setting(rows.source(), problem));
    }
    let mut values = vec![0.0; rows.width()];
    rows.read(index % rows.len(), &mut values);
    Ok(values)
}
