//! The steps of a mixture's fit, which `realbm._dask_mixture` runs as tasks. Rows come and go as arrays.

use numpy::PyReadonlyArray1;
use numpy::ndarray::Array1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};
use realbm::data::Rows;
use realbm::{FitOptions, Pile, Trained, Watched};

use crate::call::Call;
use crate::errors::guard;
use crate::model::Model;
use crate::settings;
use crate::table::Table;
use crate::values::{Object, matrix, numpy};

/// For each part, its rows and their weights.
type Piles<'py> = Vec<(Object<'py>, Option<Object<'py>>)>;
/// The rows that are held out, and some that are not.
type Watching<'py> = (PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>);

fn watched((held_out, seen): &Watching<'_>) -> Watched {
    Watched { held_out: held_out.as_array().to_vec(), seen: seen.as_array().to_vec() }
}

fn machine(model: &Py<Model>) -> PyResult<realbm::Model> {
    model.get().single().cloned()
}

#[pyclass(frozen, module = "realbm._native")]
pub struct Rounds(realbm::Rounds);

impl Rounds {
    fn written_out<'py>(&self, py: Python<'py>, piles: &[Pile], x: &Table<'_>) -> PyResult<Piles<'py>> {
        let rows = x.rows();
        let copy = |own: &dyn Rows, weights: Option<&[f64]>| {
            let mut values = vec![0.0; own.len() * own.width()];
            values.chunks_mut(own.width()).enumerate().for_each(|(row, out)| own.read(row, out));
            (values, weights.map(|weights| Array1::from(weights.to_vec())))
        };
        let copies =
            py.detach(|| Vec::from_iter(piles.iter().map(|pile| self.0.with_pile(pile, &*rows, copy))));
        let arrays = |(values, weights): (_, Option<_>)| {
            Ok((matrix(py, values, rows.width())?, weights.map(|weights| numpy(py, weights))))
        };
        copies.into_iter().map(arrays).collect()
    }
}

#[pymethods]
impl Rounds {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| guard(|| realbm::Rounds::from_bytes(bytes))).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &py.detach(|| self.0.to_bytes())),))
    }

    /// Whether a fit with these arguments is a mixture's.
    #[staticmethod]
    fn are_needed(x: Table<'_>, warm_start: Option<&Model>, settings: &Bound<'_, PyDict>) -> PyResult<bool> {
        let (rows, settings) = (x.rows(), settings::read(settings)?);
        guard(|| realbm::Rounds::are_needed(&*rows, &settings, warm_start.map(|model| &model.0)))
    }

    #[staticmethod]
    fn start<'py>(
        x: Table<'_>,
        valid: Option<Table<'_>>,
        warm_start: Option<&Model>,
        total_rows: usize,
        settings: &Bound<'py, PyDict>,
        call: Call,
    ) -> PyResult<(Self, Piles<'py>, (Object<'py>, Object<'py>))> {
        let (py, settings) = (settings.py(), settings::read(settings)?);
        let (rows, valid) = (x.rows(), valid.as_ref().map(Table::rows));
        let options = FitOptions {
            valid: valid.as_deref(),
            weights: x.weights()?,
            warm_start: warm_start.map(|model| &model.0),
        };
        let (rounds, piles, Watched { held_out, seen }) =
            call.run(py, |context| realbm::Rounds::start(&*rows, options, total_rows, &settings, context))?;
        let rounds = Self(rounds);
        let piles = rounds.written_out(py, &piles, &x)?;
        Ok((rounds, piles, (numpy(py, Array1::from(held_out)), numpy(py, Array1::from(seen)))))
    }

    #[getter]
    fn progress(&self) -> f64 {
        self.0.progress()
    }

    #[getter]
    fn n_parts(&self) -> usize {
        self.0.parts().len()
    }

    /// The same state, so many seconds into the fit.
    fn at(&self, seconds: f64) -> Self {
        let mut rounds = self.0.clone();
        rounds.set_time(seconds);
        Self(rounds)
    }

    fn rival(
        &self,
        py: Python<'_>,
        x: Table<'_>,
        valid: Option<Table<'_>>,
        call: Call,
    ) -> PyResult<Option<Model>> {
        let (rows, valid) = (x.rows(), valid.as_ref().map(Table::rows));
        let options = FitOptions { valid: valid.as_deref(), weights: x.weights()?, warm_start: None };
        Ok(call.run(py, |context| self.0.fit_rival(&*rows, options, context))?.map(Model::from))
    }

    fn deal<'py>(
        &self,
        py: Python<'py>,
        x: Table<'_>,
        block: u64,
        share: f64,
        call: Call,
    ) -> PyResult<Piles<'py>> {
        let weights = x.weights()?;
        let piles = x.run(py, &call, |rows, context| self.0.deal(rows, weights, block, share, context))?;
        self.written_out(py, &piles, &x)
    }

    fn train(
        &self,
        py: Python<'_>,
        part: usize,
        x: Table<'_>,
        call: Call,
    ) -> PyResult<(Option<Model>, f64, f64, u64)> {
        let weights = x.weights()?;
        let Trained { part, mass, work, updates } =
            x.run(py, &call, |rows, context| self.0.train(part, rows, weights, context))?;
        Ok((part.map(Model::from), mass, work, updates))
    }

    fn gather(
        &self,
        py: Python<'_>,
        trained: Vec<(Option<Py<Model>>, f64, f64, u64)>,
        watching: Watching<'_>,
        call: Call,
    ) -> PyResult<Self> {
        let one = |(part, mass, work, updates): (Option<_>, _, _, _)| {
            Ok(Trained { part: part.as_ref().map(machine).transpose()?, mass, work, updates })
        };
        let (trained, watched) = (trained.into_iter().map(one).collect::<PyResult<_>>()?, watched(&watching));
        call.run(py, |context| self.0.gather(trained, &watched, context)).map(Self)
    }

    fn normalise(&self, py: Python<'_>, part: usize, call: Call) -> PyResult<Model> {
        call.run(py, |context| self.0.normalise(part, context)).map(Model::from)
    }

    fn finish(
        &self,
        py: Python<'_>,
        parts: Vec<Py<Model>>,
        rival: Option<Py<Model>>,
        watching: Watching<'_>,
        call: Call,
    ) -> PyResult<Model> {
        let (parts, watched) = (parts.iter().map(machine).collect::<PyResult<Vec<_>>>()?, watched(&watching));
        let rival = rival.as_ref().map(machine).transpose()?;
        call.run(py, |context| self.0.finish(&parts, rival, &watched, context)).map(Model)
    }
}
