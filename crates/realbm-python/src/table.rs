//! A NumPy array as the library's rows, read in place whatever its type and strides.

use numpy::ndarray::ArrayView2;
use numpy::{Element, PyReadonlyArray2};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use realbm::data::{Layout, Rows};

use crate::call::Call;

/// Python's `realbm._input.Table`.
#[derive(FromPyObject)]
pub struct Table<'py> {
    #[pyo3(from_py_with = borrow)]
    values: Box<dyn Values + 'py>,
    columns: Option<Vec<String>>,
    /// What the last column's values stand for, if it is a category.
    labels: Option<Vec<String>>,
    name: String,
}

impl Table<'_> {
    /// A view that may be used without the GIL.
    pub fn rows(&self) -> Box<dyn Rows + '_> {
        self.values.rows(self)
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
    fn rows<'a>(&'a self, table: &'a Table<'_>) -> Box<dyn Rows + 'a>;
}

impl<T: Real> Values for PyReadonlyArray2<'_, T> {
    fn rows<'a>(&'a self, table: &'a Table<'_>) -> Box<dyn Rows + 'a> {
        Box::new(View {
            values: self.as_array(),
            columns: table.columns.as_deref(),
            labels: table.labels.as_deref(),
            name: &table.name,
        })
    }
}

trait Real: Element + Copy + 'static {
    fn widen(self) -> f64;
}

macro_rules! reals {
    ($($real:ty),+) => {
        $(impl Real for $real {
            fn widen(self) -> f64 {
                self as f64
            }
        })+

        fn borrow<'py>(array: &Bound<'py, PyAny>) -> PyResult<Box<dyn Values + 'py>> {
            $(if let Ok(array) = array.extract::<PyReadonlyArray2<'py, $real>>() {
                return Ok(Box::new(array));
            })+
            Err(PyTypeError::new_err("expected a 2-D array of native floats or integers"))
        }
    };
}

reals!(f64, f32, i64, i32, i16, i8, u64, u32, u16, u8);

struct View<'a, T> {
    values: ArrayView2<'a, T>,
    columns: Option<&'a [String]>,
    labels: Option<&'a [String]>,
    name: &'a str,
}

impl<T: Real> Rows for View<'_, T> {
    fn len(&self) -> usize {
        self.values.nrows()
    }

    fn width(&self) -> usize {
        self.values.ncols()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        let row = self.values.row(row);
        match row.as_slice() {
            // A slice lets the copy be vectorised.
            Some(row) => out.iter_mut().zip(row).for_each(|(out, value)| *out = value.widen()),
            None => out.iter_mut().zip(row).for_each(|(out, value)| *out = value.widen()),
        }
    }

    fn layout(&self) -> Layout {
        match (self.columns, self.labels) {
            (Some(names), Some(labels)) => {
                Layout::WithCategory { names: names.to_vec(), labels: labels.to_vec() }
            }
            (Some(names), None) => Layout::Columns(names.to_vec()),
            (None, _) => Layout::Unnamed,
        }
    }

    fn source(&self) -> String {
        self.name.to_owned()
    }
}
