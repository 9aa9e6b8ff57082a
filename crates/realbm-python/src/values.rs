//! The library's results as Python objects.

use numpy::ndarray::{Array, Dimension};
use numpy::{Element, IntoPyArray, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use realbm::limits::fits_in_memory;
use serde::Serialize;
use serde_json::Value;

/// Any Python object.
pub type Object<'py> = Bound<'py, PyAny>;

/// A row-major array that takes over `values` without a copy.
pub fn array<'py, T: Element>(py: Python<'py>, values: Vec<T>, shape: &[usize]) -> PyResult<Object<'py>> {
    Ok(values.into_pyarray(py).reshape(shape)?.into_any())
}

/// The same array, without a copy.
pub fn numpy<T: Element, D: Dimension>(py: Python<'_>, values: Array<T, D>) -> Object<'_> {
    values.into_pyarray(py).into_any()
}

/// `MemoryError` unless an array of this shape fits.
pub fn check_room<T>(shape: &[usize]) -> PyResult<()> {
    if fits_in_memory(shape.iter().fold(size_of::<T>(), |bytes, &length| length.saturating_mul(bytes))) {
        return Ok(());
    }
    Err(PyMemoryError::new_err(format!("a result of shape {shape:?} does not fit in memory")))
}

/// A matrix with rows of `width` entries.
pub fn matrix<T: Element>(py: Python<'_>, values: Vec<T>, width: usize) -> PyResult<Object<'_>> {
    let height = values.len() / width.max(1);
    array(py, values, &[height, width])
}

/// `(mean, covariance)`.
pub fn gaussian(py: Python<'_>, gaussian: realbm::Gaussian) -> PyResult<(Object<'_>, Object<'_>)> {
    let dim = gaussian.mean.len();
    Ok((array(py, gaussian.mean, &[dim])?, matrix(py, gaussian.covariance, dim)?))
}

/// `(verdict, margin, witness)`, where a witness is `(spikes, direction, eigenvalue)`.
pub fn validity(py: Python<'_>, validity: realbm::Validity) -> PyResult<Object<'_>> {
    let witness = validity.witness.map(|witness| {
        (witness.spikes.into_pyarray(py), witness.direction.into_pyarray(py), witness.eigenvalue)
    });
    (validity.verdict.to_string(), validity.margin, witness).into_bound_py_any(py)
}

/// Dicts, lists and numbers, with the same keys as the command line's JSON.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Object<'py>> {
    let value = serde_json::to_value(value).map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    from_json(py, &value)
}

fn from_json<'py>(py: Python<'py>, value: &Value) -> PyResult<Object<'py>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            items.iter().map(|item| from_json(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(entries) => {
            let dict = PyDict::new(py);
            for (key, item) in entries {
                dict.set_item(key, from_json(py, item)?)?;
            }
            Ok(dict.into_any())
        }
    }
}
