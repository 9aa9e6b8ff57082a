//! The calls that take or give a model of any kind, and the cost of covariance.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use realbm::data::Image;
use realbm::output::{check_writable, write_atomically};
use realbm::{AnyModel, Context};
use realbm_report::describe;
use realbm_report::page::{self, Sampling};

use crate::call::Call;
use crate::conv::{ConvModel, Stack};
use crate::errors::guard;
use crate::model::Model;
use crate::table::Table;
use crate::values::{Object, plain};

/// Either class.
#[derive(FromPyObject)]
pub enum Fitted {
    Table(Py<Model>),
    Conv(Py<ConvModel>),
}

/// Data for a report.
#[derive(FromPyObject)]
pub enum Shown<'py> {
    Images(Stack<'py>),
    Rows(Table<'py>),
}

#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Object<'_>> {
    match py.detach(|| guard(|| AnyModel::load(&path)))? {
        AnyModel::Table(model) => Model(model).into_bound_py_any(py),
        AnyModel::Conv(model) => ConvModel(*model).into_bound_py_any(py),
    }
}

#[pyfunction]
pub fn info(py: Python<'_>, model: Fitted) -> PyResult<Object<'_>> {
    let copy = || match &model {
        Fitted::Table(model) => AnyModel::Table(model.get().0.clone()),
        Fitted::Conv(model) => AnyModel::Conv(Box::new(model.get().0.clone())),
    };
    plain(py, &py.detach(|| guard(|| Ok(describe(&copy()))))?)
}

#[pyfunction]
pub fn report(
    py: Python<'_>,
    model: Fitted,
    path: PathBuf,
    x: Option<Shown<'_>>,
    seed: u64,
    call: Call,
) -> PyResult<()> {
    /// No more are shown.
    const IMAGES: usize = 64;

    let write = |rows: Option<&dyn realbm::data::Rows>, images: &[Image], context: &Context| {
        check_writable(&path)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let page = match &model {
            Fitted::Table(model) => page::of_table(&name, &model.get().0, rows, Sampling { seed, context })?,
            Fitted::Conv(model) => {
                page::of_images(&name, &model.get().0, images, Sampling { seed, context })?
            }
        };
        write_atomically(&path, |out| out.write_all(page.as_bytes()))
    };
    match x {
        None => call.run(py, |context| write(None, &[], context)),
        Some(Shown::Rows(table)) => table.run(py, &call, |rows, context| write(Some(rows), &[], context)),
        Some(Shown::Images(stack)) => stack.run(py, &call, |images, context| {
            let image = |index| {
                let values: Vec<f32> = images.values(index).into_iter().map(|value| value as f32).collect();
                Image::from_values(
                    &images.describe(index).worded(&crate::errors::Keywords),
                    images.shape(index),
                    None,
                    &values,
                )
            };
            write(None, &(0..images.len().min(IMAGES)).map(image).collect::<Result<Vec<_>, _>>()?, context)
        }),
    }
}

#[pyfunction]
pub fn cost(
    py: Python<'_>,
    model: Option<Py<Model>>,
    dims: Option<Vec<usize>>,
    seconds_each: f64,
    call: Call,
) -> PyResult<Object<'_>> {
    let model = model.as_ref().map(|model| model.get().single()).transpose()?;
    let rows = call.run(py, |context| match model {
        Some(model) => realbm::cost::measure_model(model, seconds_each, context),
        None => realbm::cost::measure(dims.as_deref().unwrap_or(realbm::cost::DIMS), seconds_each, context),
    })?;
    plain(py, &rows)
}
