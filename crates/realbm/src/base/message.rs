//! Errors and warnings that keep their facts apart from their words, so that each front end can use its own names.

use std::fmt;

/// A row of the data.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowRef {
    /// Where the rows come from: a file's name, say.
    pub source: String,
    /// Its position among them, from 0.
    pub index: usize,
    /// Where it is in the source's own terms, if those are better: `line 12`, say.
    pub place: Option<String>,
}

impl RowRef {
    /// The row at `index`, from 0.
    pub fn new(source: impl Into<String>, index: usize) -> Self {
        Self { source: source.into(), index, place: None }
    }

    /// Say where it is in the source's own terms.
    pub fn at(self, place: impl Into<String>) -> Self {
        Self { place: Some(place.into()), ..self }
    }
}

/// A column of the data.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnRef {
    /// Its position, from 0.
    pub index: usize,
    /// Its name, if it has one.
    pub name: Option<String>,
}

impl ColumnRef {
    /// The column at `index`, from 0.
    pub fn new(index: usize, name: Option<&str>) -> Self {
        Self { index, name: name.map(str::to_owned) }
    }
}

/// A front end's names for things. The defaults count from 1 and name settings as their Rust fields do.
pub trait Vocabulary {
    /// A row or a column, as `noun` says, that is known only by its position from 0.
    fn position(&self, noun: &str, index: usize) -> String {
        format!("{noun} {}", index + 1)
    }

    /// A setting, or the choice of a value for it.
    fn setting(&self, name: &str, value: Option<&str>) -> String {
        value.map_or_else(|| name.to_owned(), |value| format!("{name} = {value}"))
    }
}

pub(super) struct Plain;

impl Vocabulary for Plain {}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Piece {
    Text(String),
    Row(RowRef),
    Column(ColumnRef),
    Setting { name: String, value: Option<String> },
}

/// One line of text, in which rows, columns and settings are yet to be named. [`message!`](crate::message) makes one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Message(Vec<Piece>);

/// Join text, rows, columns and other messages into a [`Message`].
///
/// ```
/// use realbm::{ColumnRef, Message, RowRef, Vocabulary, message};
///
/// struct Flags;
/// impl Vocabulary for Flags {
///     fn setting(&self, name: &str, _: Option<&str>) -> String {
///         format!("--{name}")
///     }
/// }
///
/// let (row, column) = (RowRef::new("plots", 4), ColumnRef::new(0, Some("pH")));
/// let message = message![row, ", ", column, ": see ", Message::setting("missing")];
/// assert_eq!(message.worded(&Flags), r#"plots, row 5, column "pH": see --missing"#);
/// assert_eq!(message.row().map(|row| row.index), Some(4));
/// ```
#[macro_export]
macro_rules! message {
    ($($piece:expr),+ $(,)?) => {
        $crate::Message::default()$(.then($piece))+
    };
}

impl Message {
    /// The name of a setting or an option.
    pub fn setting(name: impl Into<String>) -> Self {
        Self(vec![Piece::Setting { name: name.into(), value: None }])
    }

    /// The choice of a value for one.
    pub fn setting_to(name: impl Into<String>, value: impl ToString) -> Self {
        Self(vec![Piece::Setting { name: name.into(), value: Some(value.to_string()) }])
    }

    /// This, followed by more.
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.append(&mut more.into().0);
        self
    }

    /// Several, with text between them.
    pub fn join(parts: impl IntoIterator<Item = impl Into<Self>>, between: &str) -> Self {
        parts.into_iter().map(Into::into).reduce(|all, next| all.then(between).then(next)).unwrap_or_default()
    }

    /// The first row that it names.
    pub fn row(&self) -> Option<&RowRef> {
        self.0.iter().find_map(|piece| if let Piece::Row(row) = piece { Some(row) } else { None })
    }

    /// The first column that it names.
    pub fn column(&self) -> Option<&ColumnRef> {
        self.0.iter().find_map(|piece| if let Piece::Column(column) = piece { Some(column) } else { None })
    }

    /// Every setting that it names.
    pub fn settings(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Setting { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    /// The text, in a front end's words.
    pub fn worded(&self, words: &dyn Vocabulary) -> String {
        let word = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Row(RowRef { source, index, place }) => {
                format!("{source}, {}", place.clone().unwrap_or_else(|| words.position("row", *index)))
            }
            Piece::Column(ColumnRef { name: Some(name), .. }) => format!("column {name:?}"),
            Piece::Column(ColumnRef { index, .. }) => words.position("column", *index),
            Piece::Setting { name, value } => words.setting(name, value.as_deref()),
        };
        self.0.iter().map(word).collect()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.worded(&Plain))
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<RowRef> for Message {
    fn from(row: RowRef) -> Self {
        Self(vec![Piece::Row(row)])
    }
}

impl From<ColumnRef> for Message {
    fn from(column: ColumnRef) -> Self {
        Self(vec![Piece::Column(column)])
    }
}
