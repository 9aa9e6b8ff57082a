//! p-values, explanations, missing cells, predictions, samples and synthetic copies.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use realbm::Condition;
use realbm::output::{check_writable, write_atomically};
use realbm_report::page;
use std::path::PathBuf;

use crate::call::Call;
use crate::errors::guard;
use crate::frame::cell;
use crate::model::Model;
use crate::table::Table;
use crate::values::{Object, numpy, plain};

#[pyfunction]
pub fn p_values<'py>(py: Python<'py>, model: &Model, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
    model.check_room::<f64>(x.rows().len(), 1)?;
    x.run(py, &call, |rows, context| model.0.p_values(rows, context)).map(|p_values| numpy(py, p_values))
}

#[pyfunction]
pub fn explain<'py>(py: Python<'py>, model: &Model, x: Table<'_>, call: Call) -> PyResult<Object<'py>> {
    // A row has a list in the library, in JSON and in Python.
    model.check_room::<f64>(x.rows().len(), 16)?;
    plain(py, &x.run(py, &call, |rows, context| model.0.explain(rows, context))?)
}

#[pyfunction]
pub fn impute<'py>(
    py: Python<'py>,
    model: &Model,
    x: Table<'_>,
    call: Call,
) -> PyResult<(Object<'py>, Object<'py>)> {
    model.check_room::<f64>(x.rows().len(), 2 * model.0.width())?;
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
    model.check_room::<f64>(x.rows().len().saturating_mul(count.saturating_add(1)), model.0.width())?;
    let tables = x.run(py, &call, |rows, context| model.0.impute_draws(rows, count, seed, context))?;
    Ok(numpy(py, tables))
}

#[pyfunction]
pub fn multiple_impute<'py>(
    py: Python<'py>,
    model: &Model,
    x: Table<'_>,
    count: usize,
    seed: u64,
    call: Call,
) -> PyResult<Object<'py>> {
    let tables =
        x.run(py, &call, |rows, context| model.0.multiple_impute(rows, None, count, seed, context))?;
    Ok(numpy(py, tables))
}

/// What `realbm._tasks` makes of a value of `given`: text, a list of values, or the ends of a range.
#[derive(FromPyObject)]
pub enum Given<'py> {
    Text(String),
    Between(Bound<'py, PyTuple>),
    Among(Vec<Object<'py>>),
}

impl Given<'_> {
    fn condition(&self, model: &Model, column: usize) -> PyResult<Condition> {
        let layout = model.0.layout();
        let value =
            |value: &Object<'_>| cell(value).and_then(|cell| guard(|| layout.value_of(column, &cell)));
        let bound = |end: Object<'_>, open: f64| if end.is_none() { Ok(open) } else { value(&end) };
        match self {
            Self::Text(text) => guard(|| Condition::parse(layout, column, text)),
            Self::Between(ends) => Ok(Condition::Between(
                bound(ends.get_item(0)?, f64::NEG_INFINITY)?,
                bound(ends.get_item(1)?, f64::INFINITY)?,
            )),
            Self::Among(values) if values.is_empty() => Ok(Condition::Any),
            Self::Among(values) => values.iter().map(value).collect::<PyResult<_>>().map(Condition::Among),
        }
    }
}

#[pyfunction]
pub fn sample<'py>(
    py: Python<'py>,
    model: &Model,
    given: Vec<Given<'_>>,
    count: usize,
    seed: u64,
    call: Call,
) -> PyResult<Object<'py>> {
    let given = given
        .iter()
        .enumerate()
        .map(|(column, own)| own.condition(model, column))
        .collect::<PyResult<Vec<_>>>()?;
    model.check_room::<f64>(count, model.0.width())?;
    let values = call.run(py, |context| model.0.sample_where(&given, count, seed, context))?;
    Ok(numpy(py, values))
}

/// The levels, their chances, the means, the deviations and the quantiles.
#[pyfunction]
pub fn predict<'py>(
    py: Python<'py>,
    model: &Model,
    x: Table<'_>,
    target: usize,
    quantiles: Vec<f64>,
    call: Call,
) -> PyResult<(Vec<f64>, Object<'py>, Object<'py>, Object<'py>, Object<'py>)> {
    let levels = (target < model.0.width()).then(|| model.0.layout().labels(target)).flatten();
    model.check_room::<f64>(x.rows().len(), 2 + quantiles.len() + levels.map_or(0, |levels| levels.len()))?;
    let found = x.run(py, &call, |rows, context| model.0.predict(rows, target, &quantiles, context))?;
    Ok((
        found.levels,
        numpy(py, found.chances),
        numpy(py, found.means),
        numpy(py, found.deviations),
        numpy(py, found.quantiles),
    ))
}

#[pyfunction]
pub fn synthesize<'py>(
    py: Python<'py>,
    model: &Model,
    x: Table<'_>,
    count: usize,
    seed: u64,
    call: Call,
) -> PyResult<Object<'py>> {
    let weights = x.weights()?;
    model.check_room::<f64>(count, model.0.width())?;
    x.run(py, &call, |rows, context| model.0.synthesize(rows, weights, count, seed, context))
        .map(|copy| numpy(py, copy))
}

#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    real: Table<'_>,
    synthetic: Table<'_>,
    holdout: Option<Table<'_>>,
    report: Option<PathBuf>,
    seed: u64,
    call: Call,
) -> PyResult<Object<'py>> {
    let (synthetic, holdout) = (synthetic.rows(), holdout.as_ref().map(Table::rows));
    let found = real.run(py, &call, |real, context| {
        report.as_deref().map(check_writable).transpose()?;
        let found = realbm::compare(real, &*synthetic, holdout.as_deref(), seed, context)?;
        let page = || page::of_comparison("the synthetic copy", real, &*synthetic, &found);
        report
            .as_ref()
            .map(|path| write_atomically(path, |out| out.write_all(page().as_bytes())))
            .transpose()?;
        Ok(found)
    })?;
    plain(py, &found)
}
