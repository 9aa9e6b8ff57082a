//! Parameters as a dict of NumPy arrays, in both directions.

use std::collections::BTreeMap;

use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use realbm::{Kind, Params};

use crate::values::array;

/// Arrays by name.
pub type Arrays<'py> = BTreeMap<String, PyReadonlyArrayDyn<'py, f64>>;

/// Copy the arrays; the library checks their names, shapes and values.
pub fn read(arrays: &Arrays<'_>, self_term: bool) -> Params {
    let mut params = arrays.iter().fold(Params::new(), |params, (name, values)| {
        let values = values.as_array();
        params.with(name, values.shape(), values.iter().copied())
    });
    params.self_term = self_term;
    params
}

/// The keywords that `from_params` takes.
pub fn write(py: Python<'_>, kind: Kind, params: Params) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for (name, entry) in params.arrays {
        dict.set_item(name, array(py, entry.values, &entry.shape)?)?;
    }
    if kind == Kind::Grbm {
        dict.set_item("self_term", params.self_term)?;
    }
    Ok(dict)
}
