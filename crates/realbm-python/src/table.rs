//! A NumPy array as the library's rows, read in place whatever its type and strides.

use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use realbm::data::{Described, Layout, Real, Rows};

use crate::call::Call;

/// Python's `realbm._input.Table`.
#[derive(FromPyObject)]
pub struct Table<'py> {
    #[pyo3(from_py_with = borrow)]
    values: Box<dyn Values + 'py>,
    #[pyo3(from_py_with = described)]
    layout: Layout,
    name: String,
    /// How much each row counts in a fit.
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl Table<'_> {
    /// A view that may be used without the GIL.
    pub fn rows(&self) -> Box<dyn Rows + '_> {
        self.values.rows(self)
    }

    pub fn weights(&self) -> PyResult<Option<&[f64]>> {
        Ok(self.weights.as_ref().map(|weights| weights.as_slice()).transpose()?)
    }

    /// Run `work` on the rows, without the GIL.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        call: &Call,
        work: impl FnOnce(&dyn Rows, &realbm::Context) -> realbm::Result<T> + Send,
    ) -> PyResult<T> {
        let rows = self.rows();
        call.run(py, |context| work(&*rows, context))
    }
}

/// Raise an error that names the first cell that training would refuse.
#[pyfunction]
pub fn check_finite(py: Python<'_>, table: Table<'_>, call: Call) -> PyResult<()> {
    let rows = table.rows();
    call.run(py, |context| realbm::Online::check(&*rows, context))
}

trait Values {
    fn rows<'a>(&'a self, table: &Table<'_>) -> Box<dyn Rows + 'a>;
}

impl<T: Real + Element> Values for PyReadonlyArray2<'_, T> {
    fn rows<'a>(&'a self, table: &Table<'_>) -> Box<dyn Rows + 'a> {
        Box::new(Described {
            rows: self.as_array(),
            layout: table.layout.clone(),
            source: table.name.clone(),
        })
    }
}

fn described(layout: &Bound<'_, PyAny>) -> PyResult<Layout> {
    let (names, fields, by): (_, Option<String>, _) = layout.extract()?;
    crate::frame::layout(names, fields.as_deref(), by)
}

fn borrow<'py>(array: &Bound<'py, PyAny>) -> PyResult<Box<dyn Values + 'py>> {
    macro_rules! try_each {
        ($($real:ty),+) => {
            $(if let Ok(array) = array.extract::<PyReadonlyArray2<'py, $real>>() {
                return Ok(Box::new(array));
            })+
        };
    }
    try_each!(f64, f32, i64, i32, i16, i8, u64, u32, u16, u8);
    Err(PyTypeError::new_err("expected a 2-D array of native floats or integers"))
}
