//! A user's rule for the values of a column.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// What a user says a column's values can be, in place of what would be learned from it.
///
/// It is written as any of `LOW..HIGH` (either end may be left out), `whole` and `zeros`, with commas between,
/// or as `any`.
///
/// ```
/// let age: realbm::Legal = "0..120,whole".parse()?;
/// assert_eq!((age.lower, age.upper, age.whole), (Some(0.0), Some(120.0), true));
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct Legal {
    /// The least value.
    pub lower: Option<f64>,
    /// The greatest value.
    pub upper: Option<f64>,
    /// Whole numbers only.
    pub whole: bool,
    /// Draws that stand for the column's exact zeros become 0, where those lie between other values.
    pub zeros: bool,
}

impl Legal {
    pub(crate) fn range(&self) -> (f64, f64) {
        let (lower, upper) = (self.lower.unwrap_or(f64::MIN), self.upper.unwrap_or(f64::MAX));
        if self.whole { (lower.ceil(), upper.floor()) } else { (lower, upper) }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (lower, upper) = self.range();
        if lower.is_finite() && upper.is_finite() && lower <= upper {
            return Ok(());
        }
        Err(Error::setting(
            "legal",
            format!("must have finite bounds with a value between them, not \"{self}\""),
        ))
    }
}

impl FromStr for Legal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unreadable = || {
            Error::setting("legal", format!("must be made of LOW..HIGH, whole, zeros or any, not {text:?}"))
        };
        let bound = |end: &str| match end.trim() {
            "" => Ok(None),
            number => number.parse().map(Some).map_err(|_| unreadable()),
        };
        let mut legal = Self::default();
        for word in text.split(',').map(str::trim) {
            match (word, word.split_once("..")) {
                ("any", _) => {}
                ("whole", _) => legal.whole = true,
                ("zeros", _) => legal.zeros = true,
                (_, Some((lower, upper))) if !word.contains("...") => {
                    (legal.lower, legal.upper) = (bound(lower)?, bound(upper)?)
                }
                _ => return Err(unreadable()),
            }
        }
        legal.check().map(|()| legal)
    }
}

impl fmt::Display for Legal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = |bound: Option<f64>| bound.map(|bound| bound.to_string()).unwrap_or_default();
        let range = self.lower.or(self.upper).map(|_| format!("{}..{}", end(self.lower), end(self.upper)));
        let words = [range.as_deref(), self.whole.then_some("whole"), self.zeros.then_some("zeros")];
        let text = words.into_iter().flatten().collect::<Vec<_>>().join(",");
        out.pad(if text.is_empty() { "any" } else { &text })
    }
}

impl TryFrom<String> for Legal {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Legal> for String {
    fn from(legal: Legal) -> Self {
        legal.to_string()
    }
}
