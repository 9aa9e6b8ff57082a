//! A fitted model. Each method converts its arguments, makes one library call, and converts the result.

use std::path::PathBuf;

use numpy::Element;
use numpy::ndarray::{Array, Array1, Dimension};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use realbm::data::{Field, Layout, Rows};
use realbm::{Context, Error, TableModel};

use crate::call::Call;
use crate::errors::guard;
use crate::frame::fields_to_json;
use crate::params;
use crate::table::Table;
use crate::values::{Object, check_room, gaussian, matrix, numpy, plain, validity};

/// The library's table model. It pickles as the bytes of its file.
#[pyclass(frozen, module = "realbm._native")]
pub struct Model(pub TableModel);

impl From<realbm::Model> for Model {
    fn from(model: realbm::Model) -> Self {
        Self(model.into())
    }
}

impl Model {
    /// For the calls that only one machine can answer.
    pub fn single(&self) -> PyResult<&realbm::Model> {
        self.0
            .single()
            .ok_or_else(|| PyValueError::new_err("this needs one model, and not one of several parts"))
    }

    /// Run `work` over a table, without a watching thread if it will be over in milliseconds.
    fn over<T: Send>(
        &self,
        py: Python<'_>,
        table: &Table<'_>,
        call: &Call,
        work: impl FnOnce(&dyn Rows, &Context) -> realbm::Result<T> + Send,
    ) -> PyResult<T> {
        const BRIEF_PRODUCTS: usize = 1 << 22;
        let rows = table.rows();
        let products = rows.len().saturating_mul(
            self.0.width()
                * self.0.n_hidden()
                * if self.0.parts()[0].level_counts().is_empty() { 1 } else { 256 },
        );
        let brief = products <= BRIEF_PRODUCTS && self.0.known_log_z().is_some();
        call.run_sized(py, brief, |context| work(&*rows, context))
    }

    /// `MemoryError` unless there is room for `width` results for each of so many rows, and for the work behind them.
    pub fn check_room<T>(&self, rows: usize, width: usize) -> PyResult<()> {
        // A row with gaps is listed. Among several parts it also has a label, and a few numbers for each part.
        let words = if self.0.single().is_some() { 2 } else { 6 + 3 * self.0.parts().len() };
        check_room::<T>(&[rows, width.saturating_add(words * size_of::<f64>() / size_of::<T>())])
            .map_err(|_| PyMemoryError::new_err(format!("the result for {rows} rows does not fit in memory")))
    }

    /// As [`over`](Self::over), for work that gives `width` values for each row.
    fn each_row<'py, T: Element, D: Dimension>(
        &self,
        py: Python<'py>,
        table: &Table<'_>,
        call: &Call,
        width: usize,
        work: impl FnOnce(&dyn Rows, &Context) -> realbm::Result<Array<T, D>> + Send,
    ) -> PyResult<Object<'py>> {
        self.check_room::<T>(table.rows().len(), width)?;
        Ok(numpy(py, self.over(py, table, call, work)?))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guard(|| TableModel::from_bytes(bytes))).map(Self)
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
        py.detach(|| guard(|| realbm::Model::from_params(kind.parse()?, &params))).map(Self::from)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| guard(|| self.0.save(&path)))
    }

    #[getter]
    fn kind(&self) -> String {
        self.0.parts()[0].kind().to_string()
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
        self.0.layout().names().map(<[_]>::to_vec)
    }

    /// As JSON, unless every column is a plain number.
    #[getter]
    fn fields(&self) -> Option<String> {
        let fields = self.0.layout().fields(self.0.width());
        fields.iter().any(|field| *field != Field::Number).then(|| fields_to_json(&fields))
    }

    #[getter]
    fn labels(&self) -> Option<Vec<String>> {
        self.0.labels().map(<[_]>::to_vec)
    }

    #[getter]
    fn weights(&self) -> Vec<f64> {
        self.0.weights().to_vec()
    }

    #[getter]
    fn is_mixture(&self) -> bool {
        self.0.is_mixture()
    }

    fn parts(&self) -> Vec<Self> {
        self.0.parts().iter().cloned().map(Self::from).collect()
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
        let model = self.single()?;
        params::write(py, model.kind(), guard(|| Ok(model.params()))?)
    }

    fn training<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        plain(py, &self.0.training())
    }

    fn filters<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&'static str, Object<'py>)>> {
        let model = self.single()?;
        let banks = py.detach(|| guard(|| Ok(model.filters())))?;
        banks.into_iter().map(|bank| Ok((bank.name, matrix(py, bank.values, self.0.width())?))).collect()
    }

    fn log_z(&self, py: Python<'_>, call: Call) -> PyResult<(f64, f64)> {
        let log_z = call.run_sized(py, self.0.known_log_z().is_some(), |context| self.0.log_z(context))?;
        Ok((log_z.value, log_z.error))
    }

    fn score<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, 1, |rows, context| self.0.score(rows, context))
    }

    fn score_given<'py>(
        &self,
        py: Python<'py>,
        x: Table<'_>,
        targets: Vec<usize>,
        call: Call,
    ) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, 1, |rows, context| self.0.score_given(rows, &targets, context))
    }

    fn probabilities<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, self.0.parts().len(), |rows, context| {
            self.0.probabilities(rows, context)
        })
    }

    fn evaluate<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.check_room::<f64>(x.rows().len(), 3)?;
        plain(py, &self.over(py, &x, &call, |rows, context| self.0.evaluate(rows, context))?)
    }

    fn transform<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, self.0.n_hidden(), |rows, context| self.0.transform(rows, context))
    }

    fn inverse_transform<'py>(&self, py: Python<'py>, h: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.check_room::<f64>(h.rows().len(), self.0.width() + self.0.n_hidden())?;
        Ok(numpy(py, h.run(py, &call, |hidden, context| self.0.inverse_transform(hidden, context))?))
    }

    fn gibbs<'py>(
        &self,
        py: Python<'py>,
        x: Table<'_>,
        steps: usize,
        seed: u64,
        call: Call,
    ) -> PyResult<Object<'py>> {
        self.check_room::<f64>(x.rows().len(), 3 * self.0.width())?;
        Ok(numpy(py, x.run(py, &call, |rows, context| self.0.gibbs(rows, steps, seed, context))?))
    }

    fn components<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(numpy(py, py.detach(|| guard(|| Ok(self.0.components())))?))
    }

    /// Each value moved to the nearest that its column can hold.
    fn legalise<'py>(&self, py: Python<'py>, x: Table<'_>) -> PyResult<Object<'py>> {
        let rows = x.rows();
        Ok(numpy(py, guard(|| self.0.legalise(&*rows))?))
    }

    fn grad_log_density<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        self.each_row(py, &x, &call, self.0.width(), |rows, context| self.0.grad_log_density(rows, context))
    }

    #[pyo3(name = "to_model_space")]
    fn encode<'py>(&self, py: Python<'py>, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        let model = self.single()?;
        self.each_row(py, &x, &call, model.dim(), |rows, context| model.to_model_space(rows, context))
    }

    #[pyo3(name = "from_model_space")]
    fn decode<'py>(&self, py: Python<'py>, z: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        let model = self.single()?;
        self.each_row(py, &z, &call, model.width(), |rows, context| model.from_model_space(rows, context))
    }

    fn free_energy<'py>(&self, py: Python<'py>, z: Table<'_>, call: Call) -> PyResult<Object<'py>> {
        let model = self.single()?;
        self.each_row(py, &z, &call, 1, |rows, context| model.free_energy(rows, context))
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
        let model = self.single()?;
        self.each_row(py, &z, &call, 1, |z, context| {
            let energy = |index| {
                context.check()?;
                let extra = extra.as_deref().map(|extra| paired_row(extra, z, index)).transpose()?;
                model.energy(&paired_row(z, z, index)?, &paired_row(&*hidden, z, index)?, extra.as_deref())
            };
            (0..z.len()).map(energy).collect::<realbm::Result<Array1<f64>>>()
        })
    }

    fn visible_given_hidden<'py>(
        &self,
        py: Python<'py>,
        hidden: Vec<f64>,
        cov_units: Option<Vec<f64>>,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        let model = self.single()?;
        gaussian(py, py.detach(|| guard(|| model.visible_given_hidden(&hidden, cov_units.as_deref())))?)
    }

    fn validity<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let model = self.single()?;
        let found = py.detach(|| {
            guard(|| model.validity().ok_or_else(|| Error::setting("validity", "applies only to the ssRBM")))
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
