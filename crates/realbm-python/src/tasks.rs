//! p-values, explanations, missing cells and samples.

use pyo3::prelude::*;

use crate::call::Call;
use crate::model::Model;
use crate::table::Table;
use crate::values::{Object, numpy, plain};

#[pyfunction]
pub fn p_values<'py>(py: Python<'py>, model: &Model, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
    x.run(py, &call, |rows, context| model.0.p_values(rows, context)).map(|p_values| numpy(py, p_values))
}

#[pyfunction]
pub fn explain<'py>(py: Python<'py>, model: &Model, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
    plain(py, &x.run(py, &call, |rows, context| model.0.explain(rows, context))?)
}

#[pyfunction]
pub fn impute<'py>(
    py: Python<'py>,
    model: &Model,
    x: Table<'_>,
    call: Call,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let filled = x.run(py, &call, |rows, context| model.0.impute(rows, context))?;
    Ok((numpy(py, filled.values), numpy(py, filled.deviations)))
}

#[pyfunction]
pub fn impute_draws<'py>(
    py: Python<'py>,
    model: &Model,
    x: Table<'_>,
    count: usize,
    seed: u64,
    call: Call,
) -> PyResult<Object<'py>> {
    let tables = x.run(py, &call, |rows, context| model.0.impute_draws(rows, count, seed, context))?;
    Ok(numpy(py, tables))
}

#[pyfunction]
pub fn sample<'py>(
    py: Python<'py>,
    model: &Model,
    given: Vec<f64>,
    count: usize,
    seed: u64,
    call: Call,
) -> PyResult<Object<'py>> {
    let values = call.run(py, |context| model.0.sample_given(&given, count, seed, context))?;
    Ok(numpy(py, values))
}
