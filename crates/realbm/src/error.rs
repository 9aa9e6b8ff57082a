//! The library's one error type.

use std::path::{Path, PathBuf};

/// The result of a fallible call.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. Each message is one line that names the place and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The data cannot be used.
    #[error("{0}")]
    Data(String),
    /// A setting, parameter or argument is out of range.
    #[error("{name} {problem}")]
    Setting {
        /// Its name in [`Settings`](crate::Settings) or [`Params`](crate::Params).
        name: String,
        /// The rest of the sentence.
        problem: String,
    },
    /// A model file is damaged, or is none of ours.
    #[error("{0}")]
    Format(String),
    /// The model has no finite normaliser, so no density and no samples.
    #[error("{0}")]
    InvalidModel(String),
    /// Training left the finite numbers, and lower rates did not help.
    #[error(
        "training diverged at learning rate {learning_rate}, and at lower ones: choose a lower learning rate"
    )]
    Diverged {
        /// The rate that training started with.
        learning_rate: f64,
    },
    /// The work would not fit in memory.
    #[error("{0}")]
    Memory(String),
    /// The system refused a resource, such as a thread.
    #[error("{0}")]
    System(String),
    /// [`Context::stop`](crate::Context::stop) was called.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// An error about the file at `path`.
    pub fn io(path: impl AsRef<Path>, cause: std::io::Error) -> Self {
        Self::Io { path: path.as_ref().to_owned(), cause }
    }

    /// An error about the setting `name`; `problem` completes the sentence.
    pub fn setting(name: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Setting { name: name.into(), problem: problem.into() }
    }
}
