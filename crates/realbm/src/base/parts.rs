//! How many parts a mixture is asked to have.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::limits::PARTS;
use super::{Error, Result};

/// How many parts a mixture has. It reads and prints as `auto` or a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Parts {
    /// As many as the held-out rows favour and the budget pays for. That may be one.
    Auto,
    /// So many, less any that starve.
    #[serde(untagged)]
    Count(usize),
}

fn refusal(found: impl fmt::Display) -> Error {
    Error::setting("mixture", format!("must be auto or from 1 to {PARTS} parts, not {found}"))
}

impl Parts {
    pub(crate) fn check(self) -> Result<Self> {
        match self {
            Self::Count(count) if !(1..=PARTS).contains(&count) => Err(refusal(count)),
            _ => Ok(self),
        }
    }
}

impl FromStr for Parts {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        if word.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        word.parse()
            .map_err(|_| refusal(format_args!("{word:?}")))
            .and_then(|count| Self::Count(count).check())
    }
}

impl fmt::Display for Parts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => out.pad("auto"),
            Self::Count(count) => count.fmt(out),
        }
    }
}
