//! What the entries of a row stand for.

use serde::{Deserialize, Serialize};

use super::table::list;
use super::{Calendar, Cell};
use crate::base::{ColumnRef, Error, Result, message};

/// What stands for the levels that a model has no name for.
pub const OTHER_LEVEL: &str = "(other)";

/// What one column's values stand for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Field {
    /// Themselves.
    #[default]
    Number,
    /// A position in `levels`. Their count stands for any other level.
    Category {
        /// None, for an identifier or free text, of which only the gaps are modelled.
        levels: Vec<String>,
        /// Whether the training rows had other levels too, which were too rare to name.
        has_others: bool,
    },
    /// Dates or times.
    Moment(Calendar),
}

/// What a row's entries stand for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    /// Columns known by position alone.
    #[default]
    Unnamed,
    /// Columns with these names.
    Columns(Vec<String>),
    /// Named columns, of which the last is a category: see [`TableModel`](crate::TableModel).
    WithCategory {
        /// Every column's, the category's last.
        names: Vec<String>,
        /// The category's values. A row holds a position in this list.
        labels: Vec<String>,
    },
    /// Named columns, not all of which are numbers.
    Mixed {
        /// Every column's.
        names: Vec<String>,
        /// What each one's values stand for.
        fields: Vec<Field>,
        /// Whether the last is a category that gets a part for each level, as in [`WithCategory`](Self::WithCategory).
        by: bool,
    },
    /// A square patch of an image on the 0 to 1 scale, by row, then column, then channel.
    Patches {
        /// Pixels along a side.
        side: usize,
        /// 1 for grey, 3 for colour.
        channels: usize,
    },
}

impl Layout {
    /// The plainest layout of such columns. With `by` the last is a category, with a part for each level.
    pub fn of(names: Vec<String>, fields: Vec<Field>, by: bool) -> Self {
        match fields.iter().position(|field| *field != Field::Number).map(|first| &fields[first..]) {
            None => Self::Columns(names),
            Some([Field::Category { levels, .. }]) if by => {
                Self::WithCategory { names, labels: levels.clone() }
            }
            _ => Self::Mixed { names, fields, by },
        }
    }

    /// What each of `width` columns stands for.
    pub fn fields(&self, width: usize) -> Vec<Field> {
        let field = |column: usize| match self {
            Self::Mixed { fields, .. } => fields[column].clone(),
            _ => self.labels(column).map_or(Field::Number, |levels| Field::Category {
                levels: levels.to_vec(),
                has_others: false,
            }),
        };
        (0..width).map(field).collect()
    }

    /// The layout of rows that lack one of these `width` columns.
    pub fn without(&self, width: usize, column: usize) -> Self {
        let Some(names) = self.names() else { return Self::Unnamed };
        let (mut names, mut fields) = (names.to_vec(), self.fields(width));
        names.remove(column);
        fields.remove(column);
        Self::of(names, fields, self.part_labels().is_some() && column + 1 < width)
    }

    /// The labels of the last column, if a model has a part for each.
    pub fn part_labels(&self) -> Option<&[String]> {
        match self {
            Self::WithCategory { names, .. } | Self::Mixed { names, by: true, .. } => {
                self.labels(names.len().checked_sub(1)?)
            }
            _ => None,
        }
    }

    /// The position of the column that `setting` gives the `key` of: its name, or else its position from 0.
    pub fn find(&self, width: usize, setting: &str, key: &str) -> Result<usize> {
        let position = match self.names() {
            Some(names) => names.iter().position(|name| name == key),
            None => key.parse().ok().filter(|&position| position < width),
        };
        position
            .ok_or_else(|| Error::setting(setting, format!("names {key:?}, which is no column of the model")))
    }

    /// A value of a column as text: a level, a date, the shortest digits that read back the same, or nothing for NaN.
    pub fn spell(&self, column: usize, value: f64) -> String {
        match (self.labels(column), self.calendar(column)) {
            _ if value.is_nan() => String::new(),
            (Some(labels), _) => labels.get(value as usize).map_or(OTHER_LEVEL, String::as_str).to_owned(),
            (_, Some(calendar)) => calendar.spell(value),
            _ => format!("{value:?}").trim_end_matches(".0").to_owned(),
        }
    }

    /// The value that a cell, which the user has `given`, stands for in this column.
    pub fn value_of(&self, column: usize, cell: &Cell<'_>) -> Result<f64> {
        let (found, wanted) = match (self.labels(column), self.calendar(column)) {
            (Some(levels), _) => {
                (cell.position_among(levels).map(|level| level as f64), format!("one of {}", list(levels)))
            }
            (_, Some(calendar)) => {
                (calendar.value(cell), format!("a date or time such as {}", calendar.spell(0.0)))
            }
            _ => {
                let number = cell
                    .text()
                    .and_then(|text| text.parse().ok())
                    .or(cell.number())
                    .or(cell.boolean().map(f64::from));
                (number.filter(|value| value.is_finite()), "a finite number".to_owned())
            }
        };
        let problem = || {
            message![format!("needs {wanted} for "), self.column(column), format!(", not {:?}", cell.level())]
        };
        found.ok_or_else(|| Error::setting("given", problem()))
    }

    /// How this column's values stand for dates or times, if they do.
    pub fn calendar(&self, column: usize) -> Option<&Calendar> {
        let Self::Mixed { fields, .. } = self else { return None };
        if let Field::Moment(calendar) = fields.get(column)? { Some(calendar) } else { None }
    }

    /// Check that this describes rows of `width` entries.
    pub(crate) fn check(&self, width: usize) -> Result<()> {
        let described = match self {
            Self::Unnamed => width,
            Self::Mixed { names, fields, .. } if names.len() != fields.len() => usize::MAX,
            Self::Columns(names) | Self::WithCategory { names, .. } | Self::Mixed { names, .. } => {
                names.len()
            }
            Self::Patches { side, channels } => side.saturating_mul(*side).saturating_mul(*channels),
        };
        if described == width {
            return Ok(());
        }
        Err(Error::data(format!("the layout describes {described} columns, but there are {width}")))
    }

    /// The side and channels of the square patch that a row of `width` entries is, or may be if it has no names.
    pub(crate) fn patch_shape(&self, width: usize) -> Option<(usize, usize)> {
        match *self {
            Self::Patches { side, channels } => Some((side, channels)),
            Self::Unnamed => [1, 3]
                .into_iter()
                .map(|channels| ((width / channels).isqrt(), channels))
                .find(|&(side, channels)| side * side * channels == width),
            _ => None,
        }
        .filter(|&(side, channels)| side > 1 && matches!(channels, 1 | 3))
    }

    /// A column, for a message.
    pub fn column(&self, index: usize) -> ColumnRef {
        ColumnRef::new(index, self.names().and_then(|names| names.get(index)).map(String::as_str))
    }

    /// The columns' names, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        match self {
            Self::Columns(names) | Self::WithCategory { names, .. } | Self::Mixed { names, .. } => {
                Some(names)
            }
            _ => None,
        }
    }

    /// The labels that the values in this column stand for, if it is a category.
    pub fn labels(&self, column: usize) -> Option<&[String]> {
        match self {
            Self::WithCategory { names, labels } if column + 1 == names.len() => Some(labels),
            Self::Mixed { fields, .. } => match fields.get(column)? {
                Field::Category { levels, .. } => Some(levels),
                _ => None,
            },
            _ => None,
        }
    }
}
