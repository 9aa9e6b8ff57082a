//! A data frame as the library's typed table, so that its columns and levels follow the rules of a file's.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyList, PyString};
use realbm::data::{
    Cell, ColumnChoice, ColumnType, Field, Layout, Moment, Origin, Selection, Sheet, Table, TableOptions,
    Visitor,
};

use crate::errors::{Keywords, guard};
use crate::model::Model;
use crate::values::{Object, matrix};
use pyo3::exceptions::PyValueError;
use realbm::{Categories, Message};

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
pub fn cell(value: &Object<'_>) -> PyResult<Cell<'static>> {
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

    /// The positions and fields of the columns to fit, and what to warn of. `by` goes last.
    fn choose(
        &self,
        py: Python<'_>,
        categories: Vec<String>,
        by: Option<&str>,
        placeholders: bool,
    ) -> PyResult<(Vec<usize>, String, Vec<String>)> {
        let mut choice = ColumnChoice::default();
        (choice.categories, choice.placeholders, choice.counters) =
            (Categories::from_words(categories), placeholders, !placeholders);
        let Selection { columns, layout, mut notices, warnings, .. } = py.detach(|| {
            guard(|| by.map_or_else(|| self.0.choose(&choice), |by| self.0.choose_by(&choice, by)))
        })?;
        // A copy has every column, so nothing is lost.
        notices.retain(|_| !placeholders);
        let fields = layout.fields(columns.len());
        Ok((
            columns,
            fields_to_json(&fields),
            worded(notices.iter().chain(warnings.iter().filter(|_| !placeholders))),
        ))
    }

    /// These columns as numbers, and what to warn of. Without `fields`, they are all plain ones.
    fn read<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<usize>,
        fields: Option<&str>,
        by: bool,
    ) -> PyResult<(Object<'py>, Vec<String>)> {
        let (names, width) = (
            columns.iter().filter_map(|&column| self.0.names().get(column).cloned()).collect(),
            columns.len(),
        );
        let selection = Selection::new(columns, layout(Some(names), fields, by)?);
        let (block, unseen) =
            py.detach(|| guard(|| Ok((self.0.read(&selection, &[])?, self.0.unseen_levels(&selection)?))))?;
        Ok((matrix(py, block.into_values(), width)?, worded(unseen.iter())))
    }

    /// Made-up values for so many rows of a column that is not modelled.
    fn stand_ins(&self, column: usize, count: usize) -> PyResult<Vec<String>> {
        guard(|| Ok((0..count).map(|row| self.0.stand_in(column, row).to_string()).collect()))
    }
}

fn worded<'a>(messages: impl Iterator<Item = &'a Message>) -> Vec<String> {
    messages.map(|message| message.worded(&Keywords)).collect()
}

/// Python holds fields as this text.
pub fn fields_to_json(fields: &[Field]) -> String {
    serde_json::json!(fields).to_string()
}

pub fn layout(names: Option<Vec<String>>, fields: Option<&str>, by: bool) -> PyResult<Layout> {
    let fields = fields
        .map(serde_json::from_str::<Vec<Field>>)
        .transpose()
        .map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    Ok(match (names, fields) {
        (Some(names), Some(fields)) if names.len() == fields.len() => Layout::of(names, fields, by),
        (Some(names), None) => Layout::Columns(names),
        (None, None) => Layout::Unnamed,
        _ => return Err(PyValueError::new_err("each field needs a column with a name")),
    })
}

/// Each value of one of a model's columns as text.
#[pyfunction]
pub fn spell(model: &Model, column: usize, values: PyReadonlyArray1<'_, f64>) -> Vec<String> {
    values.as_array().iter().map(|&value| model.0.layout().spell(column, value)).collect()
}

/// The position of a value among a model's levels.
#[pyfunction]
pub fn find_level(value: Object<'_>, levels: Vec<String>) -> PyResult<Option<usize>> {
    Ok(cell(&value)?.position_among(&levels))
}
