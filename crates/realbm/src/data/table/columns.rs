//! Choosing a table's columns: for a fit, for a model that exists, and by the user's names.

use super::spelling::narrow;
use super::{ColumnChoice, ColumnType, Table};
use crate::base::limits::LEVELS;
use crate::base::{Error, Message, Result, message};
use crate::data::Layout;

/// Columns to read as numbers, and what the user should hear about the choice.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Positions in the table, from 0, in the model's order.
    pub columns: Vec<usize>,
    /// What the chosen columns stand for.
    pub layout: Layout,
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

    /// The columns to fit: those asked for, or else every column of measurements.
    pub fn choose(&self, choice: &ColumnChoice) -> Result<Selection> {
        self.choose_numbers(choice).map(|selection| self.noting_markers(selection))
    }

    /// As [`choose`](Self::choose), and then the column `by` as a category.
    pub fn choose_by(&self, choice: &ColumnChoice, by: &str) -> Result<Selection> {
        let [column] = self.find("by", &[by.to_owned()])?[..] else {
            return Err(Error::setting("by", format!("takes one column, not {by:?}")));
        };
        let ignore = [&choice.ignore[..], &self.names[column..=column]].concat();
        let mut selection = self.choose_numbers(&ColumnChoice { ignore, ..choice.clone() })?;
        let labels = self.levels(&[column])?.pop().flatten().ok_or_else(|| {
            let problem = format!(" has over {LEVELS} values");
            Error::setting("by", message!["needs a category, but ", self.column_ref(column), problem])
        })?;
        selection.columns.push(column);
        selection.layout = Layout::WithCategory { names: self.names_of(&selection.columns), labels };
        Ok(self.noting_markers(selection))
    }

    /// The columns that a model of this layout and width needs: by name, in any order, or else by position.
    pub fn choose_for(&self, layout: &Layout, width: usize, choice: &ColumnChoice) -> Result<Selection> {
        self.match_columns(layout, width, choice).map(|selection| self.noting_markers(selection))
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

    fn choose_numbers(&self, choice: &ColumnChoice) -> Result<Selection> {
        let (asked, ignored) = (self.find("columns", &choice.columns)?, self.find("ignore", &choice.ignore)?);
        let mut selection = Selection::default();
        if asked.is_empty() {
            self.choose_measurements(&ignored, &mut selection);
        } else {
            selection.columns = asked.into_iter().filter(|column| !ignored.contains(column)).collect();
        }
        if selection.columns.is_empty() {
            let problem = Message::from(format!("{}: no column of numbers is left to use", self.name));
            let problem = Message::join([problem].into_iter().chain(selection.notices), "; ");
            let [columns, delimiter] = ["columns", "delimiter"].map(Message::setting);
            return Err(Error::data(message![problem, " (see ", columns, " and ", delimiter, ")"]));
        }
        // Without a header, names are needed only to remember which columns were passed over.
        if self.has_header || !selection.columns.iter().copied().eq(0..selection.columns.len()) {
            selection.layout = Layout::Columns(self.names_of(&selection.columns));
        }
        Ok(selection)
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
        let candidates = match self.choose_numbers(choice) {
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

    fn choose_measurements(&self, ignored: &[usize], selection: &mut Selection) {
        let mut left_out: Vec<(&str, Vec<usize>)> = Vec::new();
        for column in (0..self.names.len()).filter(|column| !ignored.contains(column)) {
            let (kind, survey) = (&self.columns[column].kind, &self.surveys[column]);
            match self.reason_to_leave_out(column) {
                // A warning says so.
                _ if *kind == ColumnType::Empty => {}
                Some(reason) => match left_out.iter_mut().find(|(known, _)| *known == reason) {
                    Some((_, columns)) => columns.push(column),
                    None => left_out.push((reason, vec![column])),
                },
                None => selection.columns.push(column),
            }
            let warning = match kind {
                ColumnType::Empty => " is empty, and is left out".into(),
                ColumnType::Category if survey.holds_quantities() => {
                    " is left out as text; if its cells are numbers with a unit, remove the unit".into()
                }
                ColumnType::Category if survey.numbers > 0 && 10 * survey.numbers >= survey.others => {
                    message![
                        format!(
                            " is left out as text, though {} of its cells are numbers (see ",
                            survey.numbers
                        ),
                        Message::setting(if self.origin.has_schema() { "columns" } else { "missing" }),
                        ")",
                    ]
                }
                _ if selection.columns.last() == Some(&column) && self.looks_like_identifier(column) => {
                    message![
                        " looks like an identifier; if it is one, leave it out with ",
                        Message::setting("ignore")
                    ]
                }
                _ => continue,
            };
            selection.warnings.push(message![self.column_ref(column), warning]);
        }
        let describe = |(reason, columns): (&str, Vec<usize>)| {
            format!("left out as {reason}: {}", list(&self.names_of(&columns))).into()
        };
        selection.notices.extend(left_out.into_iter().map(describe));
    }

    fn reason_to_leave_out(&self, column: usize) -> Option<&'static str> {
        const INDEX_NAMES: &[&str] = &["rownames", "row.names", "unnamed:0", "indexlevel0"];

        let (name, survey) = (&self.names[column], &self.surveys[column]);
        let is_named_index = INDEX_NAMES.contains(&fold(name).as_str())
            || (column == 0 && self.has_header && *name == super::default_name(0));
        let counts_rows = survey.counts_up() && survey.numbers >= 4 && (0.0..=1.0).contains(&survey.first);
        let is_index = is_named_index && !survey.has_fractions && self.names.len() > 1;
        match self.columns[column].kind {
            ColumnType::Category => Some("text"),
            ColumnType::Boolean { .. } => Some("true or false"),
            ColumnType::Date => Some("dates"),
            ColumnType::Empty => None,
            _ if survey.others > 0 => None,
            _ if counts_rows || (is_index && !self.names_are_all_default()) => Some("row numbers"),
            // Spreadsheets count days from 1900, and other dates are written 20240131.
            _ if has_word(name, &["date", "datetime", "timestamp"]) && survey.first > 20_000.0 => {
                Some("dates")
            }
            _ => None,
        }
    }

    fn names_are_all_default(&self) -> bool {
        self.names.iter().enumerate().all(|(column, name)| *name == super::default_name(column))
    }

    fn looks_like_identifier(&self, column: usize) -> bool {
        let (name, survey) = (&self.names[column], &self.surveys[column]);
        let lower = name.to_lowercase();
        let is_named = has_word(name, &["id", "key", "code", "zip", "serial", "index", "subject"])
            || [" number", "_number", " no.", "_no", "#"].iter().any(|ending| lower.ends_with(ending));
        !survey.has_fractions && (is_named || (survey.always_rises() && survey.numbers >= 20))
    }

    /// The column with this name or, failing that, the only one with it in another spelling.
    fn named(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name).or_else(|| {
            let folded = fold(name);
            let mut alike = (0..self.names.len()).filter(|&column| fold(&self.names[column]) == folded);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.names[column].clone()).collect()
    }
}

/// A name without its case, spaces and underscores, or the apostrophe that keeps it from being a formula.
fn fold(name: &str) -> String {
    let letters = name.trim_start_matches('\'').chars().map(narrow);
    letters.filter(|letter| !matches!(letter, ' ' | '_')).flat_map(char::to_lowercase).collect()
}

/// Whether one of a name's words, in `snake_case`, `camelCase` or prose, is among `words`.
fn has_word(name: &str, words: &[&str]) -> bool {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced.to_lowercase().split(|letter: char| !letter.is_alphanumeric()).any(|word| words.contains(&word))
}

/// Names for a message, shortened when they are many.
pub(super) fn list(names: &[String]) -> String {
    const SHOWN: usize = 20;

    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    shown.join(", ") + &more
}
