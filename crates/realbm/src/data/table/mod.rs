//! The typed table that every format and front end produces. It is surveyed once, then read as often as needed,
//! in constant memory.

mod block;
mod calendar;
mod cell;
mod columns;
mod fields;
mod formulas;
pub(crate) mod header;
mod identifiers;
mod levels;
pub(crate) mod missing;
mod moment;
mod names;
mod options;
mod records;
mod sheet;
pub(crate) mod spelling;
mod summaries;
mod survey;
mod values;

use std::collections::{HashMap, HashSet};

pub use block::Block;
pub use calendar::{Calendar, DateOrder};
pub use cell::Cell;
pub use columns::Selection;
pub use formulas::{guard_formulas, unguard_formulas};
use header::Top;
use missing::Missing;
pub use moment::{Moment, MomentKind};
pub(crate) use names::list;
pub use options::{ColumnChoice, Header, TableOptions};
use sheet::Without;
pub use sheet::{Origin, Sheet, Visitor};
pub use spelling::Decimal;
use survey::Survey;
pub use survey::{Column, ColumnType};

use crate::base::limits::check_file_columns;
use crate::base::{ColumnRef, Message, Result, message};

/// A table whose header and types of column are known.
///
/// ```
/// use realbm::data::{ColumnChoice, Rows, Table, TableOptions};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("plots.csv");
/// std::fs::write(&path, "site;depth\nnorth;1,5\nsouth;NA\n").unwrap();
/// let table = Table::open(&path, &TableOptions::default())?;
/// let rows = table.read(&table.choose(&ColumnChoice::default())?, &[])?;
/// assert_eq!(rows.layout().labels(0), Some(&["north", "south"].map(String::from)[..]));
/// assert_eq!(rows.into_values()[..3], [0.0, 1.5, 1.0]);
/// # Ok::<(), realbm::Error>(())
/// ```
pub struct Table {
    name: String,
    sheet: Box<dyn Sheet>,
    origin: Origin,
    has_header: bool,
    labels: Vec<String>,
    names: Vec<String>,
    /// The columns that the source says only label its rows.
    index: Vec<usize>,
    lines: std::ops::Range<usize>,
    len: usize,
    missing: Missing,
    decimal: Option<Decimal>,
    dates: Option<DateOrder>,
    /// Whether any column of numbers shows a decimal point, and a decimal comma.
    marks_shown: (bool, bool),
    surveys: Vec<Survey>,
    columns: Vec<Column>,
    pub(crate) notices: Vec<Message>,
    pub(crate) warnings: Vec<Message>,
}

impl Table {
    /// Survey a sheet of any format, which messages call `name`.
    pub fn from_sheet(sheet: Box<dyn Sheet>, name: &str, options: &TableOptions) -> Result<Self> {
        let sheet = Box::new(Without { sheet, lines: options.skip.clone() });
        let (missing, origin) = (Missing::new(options), sheet.origin());
        let top = match &origin {
            Origin::Schema { names, .. } => {
                Top { width: names.len(), labels: Some(names.clone()), first_line: 0, notices: Vec::new() }
            }
            _ => header::find(&*sheet, name, options, &missing)?,
        };
        check_file_columns(name, top.width)?;
        let mut table = Self {
            name: name.to_owned(),
            index: sheet.index(),
            sheet,
            origin,
            has_header: top.labels.is_some(),
            labels: top.labels.unwrap_or_else(|| vec![String::new(); top.width]),
            names: Vec::new(),
            lines: top.first_line..usize::MAX,
            len: 0,
            missing,
            decimal: options.decimal,
            dates: options.dates,
            marks_shown: (false, false),
            surveys: Vec::new(),
            columns: Vec::new(),
            notices: top.notices,
            warnings: Vec::new(),
        };
        table.name_columns();
        table.survey(&table.needed(&options.needed))?;
        Ok(table)
    }

    /// The column names, all different. A column without one is `column_1`, `column_2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each column's type and count of missing values.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// How many rows of data; at least 1.
    pub fn rows(&self) -> usize {
        self.len
    }

    /// What was skipped or renamed.
    pub fn notices(&self) -> &[Message] {
        &self.notices
    }

    /// What may have been misread.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    fn column_ref(&self, column: usize) -> ColumnRef {
        ColumnRef::new(column, Some(&self.names[column]))
    }

    fn name_columns(&mut self) {
        let (mut taken, mut copies) = (HashSet::new(), HashMap::new());
        for (column, label) in self.labels.iter().enumerate() {
            let label = label.split_whitespace().collect::<Vec<_>>().join(" ");
            let label = if label.is_empty() { default_name(column) } else { label };
            let mut name = label.clone();
            while !taken.insert(name.clone()) {
                let copy = copies.entry(label.clone()).and_modify(|copy| *copy += 1).or_insert(1);
                name = format!("{label}.{copy}");
            }
            if name != label {
                let renamed = format!(" repeats the name {label:?}, so it is called {name:?}");
                self.notices.push(message![ColumnRef::new(column, None), renamed]);
            }
            self.names.push(name);
        }
    }
}

fn default_name(column: usize) -> String {
    format!("column_{}", column + 1)
}
