//! Why a command stopped, in the command line's words, and the exit status that says so.

use std::fmt;
use std::io::{self, ErrorKind};

use realbm::Error;
use realbm_report::Flags;

pub const WRONG_USAGE: u8 = 2;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The command line itself is wrong.
    Usage(String),
    /// Anything else.
    Library(Error),
}

impl Failure {
    pub fn status(&self) -> u8 {
        match self {
            Self::Usage(_) => WRONG_USAGE,
            Self::Library(_) => 1,
        }
    }

    /// Whether one input is at fault, so that others might succeed.
    pub fn is_about_the_data(&self) -> bool {
        matches!(self, Self::Library(Error::Data(_) | Error::Format(_) | Error::Memory(_) | Error::Io { .. }))
    }

    /// Whether the reader of our output has had enough, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Library(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Setting { .. } | Error::TooLarge { .. } => Self::Usage(error.message().worded(&Flags)),
            error => Self::Library(error),
        }
    }
}

/// A bare `?` on a write is for standard output; errors of files name their path with [`Error::io`].
impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        cause.downcast::<Error>().unwrap_or_else(|cause| Error::io("standard output", cause)).into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) => message.fmt(out),
            Self::Library(error) => error.message().worded(&Flags).fmt(out),
        }
    }
}
