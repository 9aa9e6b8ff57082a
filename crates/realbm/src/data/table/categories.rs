//! A column of categories, read as each cell's position among their labels.

use std::collections::BTreeSet;

use super::cell::trim;
use super::{ColumnChoice, Selection, Table};
use crate::base::{Error, Result};
use crate::data::Layout;

/// More distinct cells than this are not counted.
const MOST_LABELS: usize = 1000;

impl Table {
    /// As [`choose`](Self::choose), and then the column `by` as a category.
    pub fn choose_by(&self, choice: &ColumnChoice, by: &str) -> Result<Selection> {
        let [column] = self.find("by", &[by.to_owned()])?[..] else {
            return Err(Error::setting("by", format!("takes one column, not {by:?}")));
        };
        let ignore = [&choice.ignore[..], &self.names[column..=column]].concat();
        let mut selection = self.choose(&ColumnChoice { ignore, ..choice.clone() })?;
        let mut labels = BTreeSet::new();
        self.each_row(&mut |_, cells| {
            let cell = trim(cells[column]);
            if !self.gaps.contains(cell) && labels.insert(cell.to_owned()) && labels.len() > MOST_LABELS {
                let name = &self.names[column];
                return Err(Error::setting(
                    "by",
                    format!("needs a category, but {name:?} has over {MOST_LABELS} values"),
                ));
            }
            Ok(())
        })?;
        selection.columns.push(column);
        let names = selection.columns.iter().map(|&column| self.names[column].clone()).collect();
        selection.layout = Layout::WithCategory { names, labels: labels.into_iter().collect() };
        Ok(selection)
    }

    pub(super) fn category(&self, cell: &str, line: usize, column: usize, labels: &[String]) -> Result<f64> {
        // A label that looks like a formula is written with an apostrophe before it.
        let find = |cell: &str| labels.iter().position(|label| label == cell);
        match find(cell).or_else(|| find(cell.strip_prefix('\'')?)) {
            Some(position) => Ok(position as f64),
            None if self.gaps.contains(cell) => Ok(f64::NAN),
            None => {
                let known = super::columns::list(labels);
                let problem =
                    format!("is none of the categories {known}; name it with --missing to have one inferred");
                Err(self.bad_cell(line, column, cell, &problem))
            }
        }
    }
}
