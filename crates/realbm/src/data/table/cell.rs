//! One value of a table, in the type that its source gave it.

use std::borrow::Cow;
use std::fmt;

use super::Moment;
use super::spelling::trim;

/// A value as a source holds it. It prints as that source would write it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// Text. Whether it may spell a number, or a missing value, depends on the sheet's [`Origin`](super::Origin).
    Text(Cow<'a, str>),
    /// True or false.
    Boolean(bool),
    /// An integer.
    Whole(i128),
    /// A float. NaN is a missing value.
    Double(f64),
    /// A float of 32 bits, which needs fewer digits.
    Single(f32),
    /// `units` × 10^−`decimals`, exactly.
    Fixed {
        /// The digits, without their decimal mark.
        units: i128,
        /// How many of them follow the mark.
        decimals: u8,
    },
    /// A date, a time or both.
    Moment(Moment),
    /// A formula whose value was not saved, by its address, such as `C2`. To use it is an error.
    Unsaved(String),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl Cell<'_> {
    /// The same value, borrowing nothing.
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Boolean(flag) => Cell::Boolean(flag),
            Self::Whole(value) => Cell::Whole(value),
            Self::Double(value) => Cell::Double(value),
            Self::Single(value) => Cell::Single(value),
            Self::Fixed { units, decimals } => Cell::Fixed { units, decimals },
            Self::Moment(moment) => Cell::Moment(moment),
            Self::Unsaved(address) => Cell::Unsaved(address),
        }
    }

    /// Its text without padding, if it is text.
    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(trim(text)) } else { None }
    }

    pub(crate) fn is_blank(&self) -> bool {
        matches!(self, Self::Null) || self.text() == Some("")
    }

    /// Its value, if its type is a number.
    pub(crate) fn number(&self) -> Option<f64> {
        match *self {
            Self::Whole(value) => Some(value as f64),
            Self::Double(value) => Some(value),
            Self::Single(value) => Some(value.into()),
            // A division would round twice.
            Self::Fixed { units, decimals } => format!("{units}e-{decimals}").parse().ok(),
            _ => None,
        }
    }

    /// Its value, if it is a boolean or spells one in any case.
    pub fn boolean(&self) -> Option<bool> {
        match (self, self.text()) {
            (&Self::Boolean(flag), _) => Some(flag),
            (_, Some(text)) if text.eq_ignore_ascii_case("true") => Some(true),
            (_, Some(text)) if text.eq_ignore_ascii_case("false") => Some(false),
            _ => None,
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null | Self::Unsaved(_) => Ok(()),
            Self::Text(text) => out.write_str(text),
            Self::Boolean(flag) => write!(out, "{flag}"),
            Self::Whole(units) | Self::Fixed { units, decimals: 0 } => write!(out, "{units}"),
            Self::Double(value) => write!(out, "{value:?}"),
            Self::Single(value) => write!(out, "{value:?}"),
            &Self::Fixed { units, decimals } => {
                let digits = format!("{:01$}", units.unsigned_abs(), usize::from(decimals) + 1);
                let (whole, fraction) = digits.split_at(digits.len() - usize::from(decimals));
                write!(out, "{}{whole}.{fraction}", if units < 0 { "-" } else { "" })
            }
            Self::Moment(moment) => write!(out, "{moment}"),
        }
    }
}
