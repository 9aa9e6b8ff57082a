//! Which of a table's columns are categories.

use serde::{Deserialize, Serialize};

/// Which columns are modelled as categories.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Categories {
    /// Text, booleans and, in columns that have names, numbers with few values.
    #[default]
    Auto,
    /// None: numbers alone are modelled, each as a real value.
    None,
    /// These and no others. A column without a name goes by its position from 0.
    #[serde(untagged)]
    Named(Vec<String>),
}

impl Categories {
    /// `auto`, `none`, or else the names of columns.
    pub fn from_words(words: Vec<String>) -> Self {
        match &words[..] {
            [] => Self::Auto,
            [word] if word.eq_ignore_ascii_case("auto") => Self::Auto,
            [word] if word.eq_ignore_ascii_case("none") => Self::None,
            _ => Self::Named(words),
        }
    }

    pub(crate) fn is_auto(&self) -> bool {
        *self == Self::Auto
    }
}
