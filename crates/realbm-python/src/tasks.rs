//! The calls that are the same for a model and for a model for each category.

use pyo3::prelude::*;

use crate::by_category::ByCategory;
use crate::call::Call;
use crate::model::Model;
use crate::table::Table;
use crate::values::{Object, array, matrix, plain};

/// Either class.
#[derive(FromPyObject)]
pub enum OfRows {
    One(Py<Model>),
    ByCategory(Py<ByCategory>),
}

/// `either!(model.method(…))` calls the library's method of that name on whichever it is.
macro_rules! either {
    ($model:ident.$method:ident($($argument:expr),*)) => {
        match &$model {
            OfRows::One(one) => one.get().0.$method($($argument),*),
            OfRows::ByCategory(many) => many.get().0.$method($($argument),*),
        }
    };
}

#[pyfunction]
pub fn p_values<'py>(py: Python<'py>, model: OfRows, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
    array(py, x.run(py, &call, |rows, context| either!(model.p_values(rows, context)))?, &[x.rows().len()])
}

#[pyfunction]
pub fn explain<'py>(py: Python<'py>, model: OfRows, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
    plain(py, &x.run(py, &call, |rows, context| either!(model.explain(rows, context)))?)
}

#[pyfunction]
pub fn impute<'py>(
    py: Python<'py>,
    model: OfRows,
    x: Table<'_>,
    call: Call,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let filled = x.run(py, &call, |rows, context| either!(model.impute(rows, context)))?;
    let width = either!(model.width());
    Ok((matrix(py, filled.values, width)?, matrix(py, filled.deviations, width)?))
}

#[pyfunction]
pub fn impute_draws<'py>(
    py: Python<'py>,
    model: OfRows,
    x: Table<'_>,
    count: usize,
    seed: u64,
    call: Call,
) -> PyResult<Object<'py>> {
    let tables = x.run(py, &call, |rows, context| either!(model.impute_draws(rows, count, seed, context)))?;
    array(py, tables, &[count, x.rows().len(), either!(model.width())])
}

#[pyfunction]
pub fn sample(
    py: Python<'_>,
    model: OfRows,
    given: Vec<f64>,
    count: usize,
    seed: u64,
    call: Call,
) -> PyResult<Object<'_>> {
    let values = call.run(py, |context| either!(model.sample_given(&given, count, seed, context)))?;
    matrix(py, values, either!(model.width()))
}
