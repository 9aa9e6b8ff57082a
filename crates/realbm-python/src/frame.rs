//! A data frame as the library's typed table, so that its columns and levels follow the rules of a file's.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyList, PyString};
use realbm::data::{
    Cell, ColumnType, Layout, Moment, Origin, Selection, Sheet, Table, TableOptions, Visitor,
};

use crate::errors::guard;
use crate::values::{Object, matrix};

enum Values {
    /// Plain floats are the usual case, and take a sixth of the room.
    Doubles(Vec<f64>),
    Cells(Vec<Cell<'static>>),
}

impl Values {
    fn of(column: &Object<'_>) -> PyResult<Self> {
        let Ok(cells) = column.cast::<PyList>() else {
            return Ok(Self::Doubles(column.extract::<PyReadonlyArray1<'_, f64>>()?.as_array().to_vec()));
        };
        cells.iter().map(|value| cell(&value)).collect::<PyResult<_>>().map(Self::Cells)
    }

    fn get(&self, row: usize) -> Option<Cell<'_>> {
        match self {
            Self::Doubles(values) => values.get(row).copied().map(Cell::Double),
            Self::Cells(cells) => cells.get(row).cloned(),
        }
    }
}

/// One of the values that `realbm._frames.plain` gives.
fn cell(value: &Object<'_>) -> PyResult<Cell<'static>> {
    Ok(if value.is_none() {
        Cell::Null
    } else if value.is_instance_of::<PyBool>() {
        Cell::Boolean(value.extract()?)
    } else if value.is_instance_of::<PyString>() {
        Cell::Text(value.to_string().into())
    } else if value.is_instance_of::<PyInt>()
        && let Ok(whole) = value.extract()
    {
        Cell::Whole(whole)
    } else if let Ok(number) = value.extract() {
        Cell::Double(number)
    } else {
        let text = value.to_string();
        Moment::parse(&text).map_or(Cell::Text(text.into()), Cell::Moment)
    })
}

struct Columns {
    origin: Origin,
    values: Vec<Values>,
}

impl Sheet for Columns {
    fn origin(&self) -> Origin {
        self.origin.clone()
    }

    fn scan(&self, visit: &mut Visitor<'_>) -> realbm::Result<()> {
        let record = |row| self.values.iter().map(|column| column.get(row)).collect::<Option<Vec<_>>>();
        let records = (0..).map_while(record).take_while(|cells| !cells.is_empty());
        let _ = (1..).zip(records).try_for_each(|(line, cells)| visit(line, &cells));
        Ok(())
    }
}

/// A typed table of a frame's columns.
#[pyclass(frozen, module = "realbm._native")]
pub struct Frame(Table);

#[pymethods]
impl Frame {
    #[new]
    fn new(
        py: Python<'_>,
        name: &str,
        names: Vec<String>,
        columns: Vec<Object<'_>>,
        categories: Vec<usize>,
    ) -> PyResult<Self> {
        let values = columns.iter().map(Values::of).collect::<PyResult<_>>()?;
        let sheet = Box::new(Columns { origin: Origin::Schema { names, categories }, values });
        py.detach(|| guard(|| Table::from_sheet(sheet, name, &TableOptions::default()))).map(Self)
    }

    /// Whether a column can be read as numbers.
    fn is_numeric(&self, column: usize) -> bool {
        self.0
            .columns()
            .get(column)
            .is_some_and(|column| !matches!(column.kind, ColumnType::Category | ColumnType::Date))
    }

    fn levels(&self, column: usize) -> PyResult<Option<Vec<String>>> {
        guard(|| Ok(self.0.levels(&[column])?.pop().flatten()))
    }

    /// Every column as numbers. With `labels`, the last is a position among them.
    fn read<'py>(&self, py: Python<'py>, labels: Option<Vec<String>>) -> PyResult<Object<'py>> {
        let (names, width) = (self.0.names().to_vec(), self.0.names().len());
        let layout = labels.map_or(Layout::Unnamed, |labels| Layout::WithCategory { names, labels });
        let block =
            py.detach(|| guard(|| self.0.read(&Selection::new((0..width).collect(), layout), &[])))?;
        matrix(py, block.into_values(), width)
    }
}

/// The position of a value among a model's levels.
#[pyfunction]
pub fn find_level(value: Object<'_>, levels: Vec<String>) -> PyResult<Option<usize>> {
    Ok(cell(&value)?.position_among(&levels))
}
