//! Why a request was not answered, and the checks that most often say so.

use std::fmt::Display;
use std::ops::RangeInclusive;

use http::StatusCode;
use realbm::Error;

pub type Reply<T> = Result<T, Problem>;

#[derive(Debug)]
pub struct Problem {
    pub status: StatusCode,
    pub message: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    /// The request is well formed, but its values cannot be used.
    pub fn bad_value(message: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Io { .. } | Error::System(_) => Self::new(StatusCode::INTERNAL_SERVER_ERROR, error),
            _ => Self::bad_value(error),
        }
    }
}

/// `value`, if it lies in `range`.
pub fn within<T: PartialOrd + Display>(name: &str, value: T, range: RangeInclusive<T>) -> Reply<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Problem::bad_value(format!("{name} must be from {} to {}, not {value}", range.start(), range.end())))
}
