//! Choosing a table's columns: for a fit, for a model that exists, and by the user's names.

use super::names::{fold, list};
use super::{ColumnChoice, ColumnType, Table};
use crate::base::limits::LEVELS;
use crate::base::{Categories, Error, Message, Result, message};
use crate::data::{Field, Layout};

/// Columns to read, and what the user should hear about the choice.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Positions in the table, from 0, in the model's order.
    pub columns: Vec<usize>,
    /// What the chosen columns stand for.
    pub layout: Layout,
    /// The choice's categories, as [`Settings`](crate::Settings) takes them.
    pub categories: Categories,
    /// What was left out, and why.
    pub notices: Vec<Message>,
    /// What was used, but perhaps should not be.
    pub warnings: Vec<Message>,
}

impl Selection {
    /// These columns, standing for this.
    pub fn new(columns: Vec<usize>, layout: Layout) -> Self {
        Self { columns, layout, ..Self::default() }
    }
}

impl Table {
    /// The positions of the columns that `entries` name: see [`ColumnChoice`]. `setting` is for the error.
    pub fn find(&self, setting: &str, entries: &[String]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for entry in entries {
            let whole = self.named(entry).map(|_| vec![entry.as_str()]);
            for name in whole.unwrap_or_else(|| entry.split(',').collect()) {
                let position =
                    || name.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < self.names.len());
                let column = self.named(name).or_else(position).ok_or_else(|| {
                    let (table, names) = (&self.name, list(&self.names));
                    Error::setting(setting, format!("names {name:?}, which {table} lacks; it has {names}"))
                })?;
                if !found.contains(&column) {
                    found.push(column);
                }
            }
        }
        Ok(found)
    }

    /// Every column that `choice` may take. An entry that names none is reported when the choice is made.
    pub(super) fn needed(&self, choice: &ColumnChoice) -> Vec<usize> {
        let mark = |is_needed: &mut [bool], entries: &[String], value: bool| {
            let found = entries.chunks(1).flat_map(|entry| self.find("columns", entry).unwrap_or_default());
            found.for_each(|column| is_needed[column] = value);
        };
        let mut is_needed = vec![true; self.names.len()];
        if self.origin.has_schema() {
            is_needed.fill(choice.columns.is_empty());
            mark(&mut is_needed, &choice.columns, true);
            mark(&mut is_needed, &choice.ignore, false);
        }
        (0..is_needed.len()).filter(|&column| is_needed[column]).collect()
    }

    /// The columns to fit: those asked for, or else all but identifiers and free text.
    pub fn choose(&self, choice: &ColumnChoice) -> Result<Selection> {
        self.choose_fields(choice).map(|selection| self.noting_markers(selection))
    }

    /// As [`choose`](Self::choose), and then the column `by` as a category.
    pub fn choose_by(&self, choice: &ColumnChoice, by: &str) -> Result<Selection> {
        let [column] = self.find("by", &[by.to_owned()])?[..] else {
            return Err(Error::setting("by", format!("takes one column, not {by:?}")));
        };
        let ignore = [&choice.ignore[..], &self.names[column..=column]].concat();
        let mut selection = self.choose_fields(&ColumnChoice { ignore, ..choice.clone() })?;
        let labels = self.levels(&[column])?.pop().flatten().ok_or_else(|| {
            let problem = format!(" has over {LEVELS} values");
            Error::setting("by", message!["needs a category, but ", self.column_ref(column), problem])
        })?;
        let mut fields = selection.layout.fields(selection.columns.len());
        fields.push(Field::Category { levels: labels, has_others: false });
        selection.columns.push(column);
        selection.layout = Layout::of(self.names_of(&selection.columns), fields, true);
        Ok(self.noting_markers(selection))
    }

    /// The columns that a model of this layout and width needs: by name, in any order, or else by position.
    pub fn choose_for(&self, layout: &Layout, width: usize, choice: &ColumnChoice) -> Result<Selection> {
        let mut selection = self.match_columns(layout, width, choice)?;
        selection.warnings.extend(self.unseen_levels(&selection)?);
        Ok(self.noting_markers(selection))
    }

    /// Say which words will be read as missing values. In a category, one may have been meant as a level.
    fn noting_markers(&self, mut selection: Selection) -> Selection {
        let mut among_numbers = Vec::new();
        for (at, &column) in selection.columns.iter().enumerate() {
            let mut markers = self.surveys[column].markers.clone();
            let Some(levels) = selection.layout.labels(at) else {
                among_numbers.append(&mut markers);
                continue;
            };
            markers.retain(|marker| !levels.contains(marker));
            if !markers.is_empty() {
                let read =
                    format!(": read as missing: {}; to fit a level of that name, pass ", list(&markers));
                let undo = Message::setting_to("not_missing", &markers[0]);
                selection.notices.push(message![self.column_ref(column), read, undo]);
            }
        }
        among_numbers.sort();
        among_numbers.dedup();
        if !among_numbers.is_empty() {
            selection.notices.push(format!("read as missing: {}", list(&among_numbers)).into());
        }
        selection
    }

    fn match_columns(&self, layout: &Layout, width: usize, choice: &ColumnChoice) -> Result<Selection> {
        let mut selection = Selection { layout: layout.clone(), ..Selection::default() };
        let ignored = self.find("ignore", &choice.ignore)?;
        if let (Some(wanted), true) = (layout.names(), choice.columns.is_empty()) {
            if let Some(name) =
                wanted.iter().find(|name| self.named(name).is_some_and(|column| ignored.contains(&column)))
            {
                return Err(Error::setting("ignore", format!("leaves out {name:?}, which the model needs")));
            }
            let found: Vec<Option<usize>> = wanted
                .iter()
                .map(|name| self.named(name).filter(|column| !ignored.contains(column)))
                .collect();
            selection.columns = found.iter().flatten().copied().collect();
            // Two of the model's names may differ only in spelling, and must not share one column.
            let is_absent = |&at: &usize| {
                found[at].is_none_or(|column| {
                    self.names[column] != wanted[at]
                        && selection.columns.iter().filter(|&&other| other == column).count() > 1
                })
            };
            let absent: Vec<String> =
                (0..wanted.len()).filter(is_absent).map(|at| wanted[at].clone()).collect();
            if absent.is_empty() {
                return Ok(selection);
            }
            if self.has_header {
                let (table, absent, names) = (&self.name, list(&absent), list(&self.names));
                return Err(Error::data(message![
                    format!("{table}: the model needs {absent}, but the columns are {names}"),
                    "; if they were renamed, list them in the model's order with ",
                    Message::setting("columns"),
                ]));
            }
            selection.notices.push("there is no header, so columns are taken in the model's order".into());
        }
        let all: Vec<usize> = (0..self.names.len()).filter(|column| !ignored.contains(column)).collect();
        let is_numeric = |&column: &usize| {
            let kind = &self.columns[column].kind;
            kind.is_number() || *kind == ColumnType::Empty
        };
        let numeric: Vec<usize> = all.iter().copied().filter(is_numeric).collect();
        let categories = if let Layout::Mixed { .. } = layout { Categories::Auto } else { Categories::None };
        let candidates =
            match self.choose_fields(&ColumnChoice { categories, placeholders: false, ..choice.clone() }) {
                Ok(chosen) if choice.columns.is_empty() => vec![chosen.columns, numeric, all],
                Err(_) if choice.columns.is_empty() => vec![numeric, all],
                chosen => vec![chosen?.columns],
            };
        let count = candidates[0].len();
        selection.columns =
            candidates.into_iter().find(|columns| columns.len() == width).ok_or_else(|| {
                let (table, plural) = (&self.name, if count == 1 { "" } else { "s" });
                Error::data(format!(
                    "{table}: it has {count} column{plural} of numbers, but the model has {width}"
                ))
            })?;
        Ok(selection)
    }

    /// The column with this name or, failing that, the only one with it in another spelling.
    fn named(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name).or_else(|| {
            let folded = fold(name);
            let mut alike = (0..self.names.len()).filter(|&column| fold(&self.names[column]) == folded);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    pub(super) fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.names[column].clone()).collect()
    }
}
