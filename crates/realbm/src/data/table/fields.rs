//! What a fit makes of each column: a number, a category, a date, or nothing.

use super::identifiers::{FEW_NAMES, holds_names, is_named_as_identifier};
use super::levels::Tally;
use super::names::{fold, has_word, list, words};
use super::{Cell, ColumnChoice, ColumnType, Selection, Table};
use crate::base::limits::LEVELS;
use crate::base::{Categories, Error, Message, Result, message};
use crate::data::{Field, Layout};

const INDEX_NAMES: &[&str] = &["rownames", "row.names", "unnamed:0", "indexlevel0", "nulldaskindex"];
/// Text with fewer values is a category, even if none of them repeats.
const FEWEST_FREE: usize = 5;
/// Whole numbers that can be dates, as 20240131 is.
const PACKED_DATES: std::ops::Range<f64> = 1.9e7..2.1e7;

const TEXT: &str = "text";
const FREE_TEXT: &str = "free text";
const IDENTIFIERS: &str = "identifiers";
const EMPTY: &str = "empty";
const INDEX: &str = "the index";
const TOO_FINE: &str = "whole numbers that differ only in digits which floats do not keep";

/// A column's field, or the reason to leave it out.
type Verdict = std::result::Result<Field, &'static str>;

impl Table {
    pub(super) fn choose_fields(&self, choice: &ColumnChoice) -> Result<Selection> {
        let (asked, ignored) = (self.find("columns", &choice.columns)?, self.find("ignore", &choice.ignore)?);
        let mut selection = Selection { categories: choice.categories.clone(), ..Selection::default() };
        let named = if let Categories::Named(entries) = &choice.categories {
            self.find("categories", entries)?
        } else {
            Vec::new()
        };
        let mut considered = if asked.is_empty() { (0..self.names.len()).collect() } else { asked.clone() };
        considered.retain(|column| !ignored.contains(column));
        let counted = considered.iter().copied().filter(|&column| {
            !self.columns[column].kind.is_number()
                || self.looks_like_identifier(column)
                || self.surveys[column].is_too_fine()
        });
        let mut tallies =
            self.tallies(&Vec::from_iter(counted.filter(|_| choice.categories != Categories::None)))?;
        let (mut fields, mut left_out) = (Vec::new(), Vec::<(&str, Vec<usize>)>::new());
        for column in considered {
            let (is_asked, tally) = (!asked.is_empty(), tallies.remove(&column).unwrap_or_default());
            let verdict = match &choice.categories {
                Categories::Named(_) if named.contains(&column) => Ok(self.as_named(column, tally)?),
                _ if self.index.contains(&column) && !is_asked => Err(INDEX),
                _ if self.is_too_fine(column) => self.as_long_codes(column, tally, choice)?,
                Categories::None if is_asked => Ok(Field::Number),
                Categories::None => self.as_measurement(column),
                _ => self.by_default(column, tally, choice, &mut selection)?,
            };
            selection.warnings.extend(
                self.doubt(column, &verdict, choice).map(|doubt| message![self.column_ref(column), doubt]),
            );
            if let Err(reason) = verdict {
                match left_out.iter_mut().find(|(known, _)| *known == reason) {
                    Some((_, columns)) => columns.push(column),
                    None => left_out.push((reason, vec![column])),
                }
            }
            let placeholder =
                choice.placeholders.then_some(Field::Category { levels: Vec::new(), has_others: true });
            if let Some(field) = verdict.ok().or(placeholder) {
                selection.columns.push(column);
                fields.push(field);
            }
        }
        let describe = |(reason, columns): (&str, Vec<usize>)| {
            let fate = if choice.placeholders { "made up, as" } else { "left out as" };
            format!("{fate} {reason}: {}", list(&self.names_of(&columns))).into()
        };
        // A warning tells of the empty ones.
        selection.notices.extend(left_out.into_iter().filter(|own| own.0 != EMPTY).map(describe));
        if fields.iter().all(|field| matches!(field, Field::Category { levels, .. } if levels.is_empty())) {
            let what = if choice.categories.is_auto() { "numbers, categories or dates" } else { "numbers" };
            let problem = Message::from(format!("{}: no column of {what} is left to use", self.name));
            let problem = Message::join([problem].into_iter().chain(selection.notices), "; ");
            let [columns, delimiter] = ["columns", "delimiter"].map(Message::setting);
            return Err(Error::data(message![problem, " (see ", columns, " and ", delimiter, ")"]));
        }
        if let Categories::Named(keys) = &mut selection.categories {
            *keys = self.names_of(&Vec::from_iter(
                named.into_iter().filter(|column| selection.columns.contains(column)),
            ));
        }
        // Without a header, names are needed only to remember which columns were passed over, or are no plain numbers.
        let is_plain = fields.iter().all(|field| *field == Field::Number)
            && !matches!(choice.categories, Categories::Named(_));
        if self.has_header || !is_plain || !selection.columns.iter().copied().eq(0..selection.columns.len()) {
            selection.layout = Layout::of(self.names_of(&selection.columns), fields, false);
        }
        Ok(selection)
    }

    /// Where numbers alone are modelled.
    fn as_measurement(&self, column: usize) -> Verdict {
        match self.columns[column].kind {
            ColumnType::Category => Err(TEXT),
            ColumnType::Boolean { .. } => Err("true or false"),
            ColumnType::Date => Err("dates"),
            ColumnType::Empty => Err(EMPTY),
            _ if self.counts_rows(column) => Err("row numbers"),
            _ if self.is_named_as_date(column) => Err("dates"),
            _ => Ok(Field::Number),
        }
    }

    /// A column that the user calls a category keeps all its levels. Numbers stay numbers, which the model lists.
    fn as_named(&self, column: usize, tally: Tally) -> Result<Field> {
        if self.columns[column].kind.is_number() && !self.is_too_fine(column) {
            return Ok(Field::Number);
        }
        self.category_of(column, tally.levels(0))
    }

    /// As floats these would pass for a constant. A few of them are levels, which keep every digit.
    fn as_long_codes(&self, column: usize, tally: Tally, choice: &ColumnChoice) -> Result<Verdict> {
        if choice.categories.is_auto() && tally.distinct() <= FEW_NAMES && !tally.is_mostly_rare() {
            return self.category_of(column, tally.levels(0)).map(Ok);
        }
        if choice.columns.is_empty() {
            return Ok(Err(TOO_FINE));
        }
        let problem = format!(": it has {TOO_FINE}: subtract the least from all, or leave it out");
        Err(Error::data(message![self.name.as_str(), ", ", self.column_ref(column), problem]))
    }

    fn is_too_fine(&self, column: usize) -> bool {
        self.columns[column].kind.is_number() && self.surveys[column].is_too_fine()
    }

    fn category_of(&self, column: usize, (levels, has_others): (Vec<String>, bool)) -> Result<Field> {
        if levels.len() > LEVELS {
            let problem = format!(": it has over {LEVELS} levels, which is the limit; leave it out with ");
            return Err(Error::data(message![
                self.name.as_str(),
                ", ",
                self.column_ref(column),
                problem,
                Message::setting("ignore")
            ]));
        }
        Ok(Field::Category { levels, has_others })
    }

    fn by_default(
        &self,
        column: usize,
        mut tally: Tally,
        choice: &ColumnChoice,
        selection: &mut Selection,
    ) -> Result<Verdict> {
        let (name, survey, kind) = (&self.names[column], &self.surveys[column], &self.columns[column].kind);
        let (is_asked, takes_text) = (!choice.columns.is_empty(), choice.categories.is_auto());
        let may_be_packed = [survey.first, survey.greatest].iter().all(|end| PACKED_DATES.contains(end))
            && (self.is_named_as_date(column) || (survey.numbers >= 20 && !self.is_named_as_code(column)));
        if (*kind == ColumnType::Date || (*kind == ColumnType::Whole && may_be_packed))
            && let Some(calendar) = self.calendar(column, None)?
        {
            return Ok(Ok(Field::Moment(calendar)));
        }
        let is_varied = tally.distinct() > FEW_NAMES;
        let is_identifier = is_varied && !survey.has_fractions && is_named_as_identifier(name);
        // A frame may hold numbers as text. Whole ones are codes, unless they are asked for.
        let is_spelled =
            survey.others == 0 && survey.numbers > 0 && (is_asked || survey.has_fractions) && is_varied;
        Ok(match kind {
            ColumnType::Empty if !is_asked && !choice.counters => Err(EMPTY),
            _ if kind.is_number() && is_asked => Ok(Field::Number),
            _ if kind.is_number() && self.counts_rows(column) && !choice.counters => Err("row numbers"),
            _ if is_identifier && !is_asked => Err(IDENTIFIERS),
            _ if kind.is_number()
                && self.is_named_as_code(column)
                && is_varied
                && tally.distinct() == survey.numbers =>
            {
                Err(IDENTIFIERS)
            }
            _ if kind.is_number() || is_spelled || *kind == ColumnType::Empty => Ok(Field::Number),
            _ if !takes_text && !is_asked => Err(TEXT),
            ColumnType::Boolean { levels } => {
                Ok(Field::Category { levels: levels.to_vec(), has_others: false })
            }
            _ if holds_names(name, &tally) && !is_asked => Err(IDENTIFIERS),
            _ if tally.distinct() >= FEWEST_FREE && tally.is_mostly_rare() && !is_asked => Err(FREE_TEXT),
            _ => {
                if let Some((rare, usual)) =
                    (!self.origin.has_schema()).then(|| tally.merge_cases()).flatten()
                {
                    selection.notices.push(message![
                        self.column_ref(column),
                        format!(": levels that differ only in case are one, as {rare:?} is {usual:?}")
                    ]);
                }
                Ok(self.category_of(column, tally.levels(tally.fewest_to_name()))?)
            }
        })
    }

    /// A made-up value for row number `row` of a synthetic copy, in a column that is not modelled. It is none of the real
    /// ones, unless those only count the rows.
    pub fn stand_in(&self, column: usize, row: usize) -> Cell<'static> {
        let survey = &self.surveys[column];
        let first = match self.counts_rows(column) && !self.is_named_as_code(column) {
            true => survey.first,
            false => (survey.greatest + 1.0).max(survey.greatest.next_up()).ceil(),
        };
        match self.columns[column].kind.is_number() {
            true => Cell::Whole(first as i128 + row as i128),
            false => Cell::Text(format!("made-up-{}", row + 1).into()),
        }
    }

    /// The decimals that every number in a column is written to, if they are the same.
    pub fn fixed_decimals(&self, column: usize) -> Option<usize> {
        let ColumnType::Number { decimals } = self.columns[column].kind else { return None };
        decimals.filter(|_| decimals == self.surveys[column].fewest_decimals).map(usize::from)
    }

    /// The digits that every whole number in a column is padded to with zeros, as postcodes are.
    pub fn fixed_digits(&self, column: usize) -> Option<usize> {
        let survey = &self.surveys[column];
        survey.fewest_letters.filter(|_| survey.is_padded && self.columns[column].kind == ColumnType::Whole)
    }

    /// What to warn of, after the column's name.
    fn doubt(&self, column: usize, verdict: &Verdict, choice: &ColumnChoice) -> Option<Message> {
        let (survey, is_asked) = (&self.surveys[column], !choice.columns.is_empty() || choice.counters);
        Some(match verdict {
            Err(EMPTY) if choice.placeholders => return None,
            Err(EMPTY) => " is empty, and is left out".into(),
            Err(TEXT | FREE_TEXT) if survey.holds_quantities() => {
                " is left out as text; if its cells are numbers with a unit, remove the unit".into()
            }
            Ok(Field::Category { levels, .. }) if levels.len() > FEW_NAMES && survey.holds_quantities() => {
                " is modelled as a category; if its cells are numbers with a unit, remove the unit".into()
            }
            Err(TEXT | FREE_TEXT) if survey.holds_codes() => return None,
            Err(TEXT | FREE_TEXT) if survey.numbers > 0 && 10 * survey.numbers >= survey.others => message![
                format!(" is left out as text, though {} of its cells are numbers (see ", survey.numbers),
                Message::setting(if self.origin.has_schema() { "columns" } else { "missing" }),
                ")",
            ],
            Ok(Field::Number) if !is_asked && self.looks_like_identifier(column) => {
                message![
                    " looks like an identifier; if it is one, leave it out with ",
                    Message::setting("ignore")
                ]
            }
            _ => return None,
        })
    }

    fn counts_rows(&self, column: usize) -> bool {
        let (name, survey) = (&self.names[column], &self.surveys[column]);
        // A first column may lack its name by accident, so with fractions it must rise too.
        let is_nameless = column == 0 && self.has_header && *name == super::default_name(0);
        let is_index = self.names.len() > 1
            && (INDEX_NAMES.contains(&fold(name).as_str())
                || is_nameless && (!survey.has_fractions || survey.always_rises() && survey.numbers >= 8));
        let all_default =
            || self.names.iter().enumerate().all(|(column, name)| *name == super::default_name(column));
        let counts_up = survey.counts_up() && survey.numbers >= 4 && (0.0..=1.0).contains(&survey.first);
        survey.others == 0 && (counts_up || (is_index && !all_default()))
    }

    /// Whether its name says that it is a date, as `sales_to_date` does not, and its numbers could be dates.
    fn is_named_as_date(&self, column: usize) -> bool {
        /// Spreadsheets count days from 1900, and clocks count seconds or less from 1970.
        const SPANS: [std::ops::Range<f64>; 3] = [1e4..1e5, PACKED_DATES, 1e8..1e19];
        const PREPOSITIONS: &[&str] = &["to", "at", "on", "by", "of", "per", "since", "until", "till"];

        let (survey, words) = (&self.surveys[column], words(&self.names[column]));
        let at = words.iter().position(|word| ["date", "datetime", "timestamp"].contains(&word.as_str()));
        let is_named = at.is_some_and(|at| at < 2 || !PREPOSITIONS.contains(&words[at - 1].as_str()));
        let spans =
            |span: &std::ops::Range<f64>| span.contains(&survey.first) && span.contains(&survey.greatest);
        survey.others == 0 && is_named && SPANS.iter().any(spans)
    }

    fn is_named_as_code(&self, column: usize) -> bool {
        let (name, lower) = (&self.names[column], self.names[column].to_lowercase());
        let is_named = is_named_as_identifier(name)
            || has_word(name, &["code", "zip", "index", "subject", "account"])
            || [" number", "_number", " no.", "_no", "#"].iter().any(|ending| lower.ends_with(ending));
        is_named && !self.surveys[column].has_fractions
    }

    fn looks_like_identifier(&self, column: usize) -> bool {
        let survey = &self.surveys[column];
        self.is_named_as_code(column)
            || (survey.always_rises() && !survey.has_fractions && survey.numbers >= 20)
    }
}
