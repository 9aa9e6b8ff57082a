//! The library's one error type.

use std::path::{Path, PathBuf};

use super::{Message, message};

/// The result of a fallible call.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. Each prints as one line that names the place and the cause, and
/// [`message`](Self::message) gives that line's row, column and settings.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The data cannot be used.
    Data(Message),
    /// A setting, parameter or argument is out of range.
    Setting {
        /// Its name in [`Settings`](crate::Settings) or [`Params`](crate::Params).
        name: String,
        /// The rest of the sentence.
        problem: Message,
    },
    /// A model file is damaged, or is none of ours.
    Format(String),
    /// The model has no finite normaliser, so no density and no samples.
    InvalidModel(String),
    /// Training left the finite numbers, and lower rates did not help.
    Diverged {
        /// The rate that training started with.
        learning_rate: f64,
    },
    /// The work would not fit in memory.
    Memory(String),
    /// The same, because a setting or an argument is too large.
    TooLarge {
        /// Its name.
        name: String,
        /// What does not fit.
        problem: String,
    },
    /// The system refused a resource, such as a thread.
    System(String),
    /// [`Context::stop`](crate::Context::stop) was called.
    Interrupted,
}

impl Error {
    /// An error about the file at `path`.
    pub fn io(path: impl AsRef<Path>, cause: std::io::Error) -> Self {
        Self::Io { path: path.as_ref().to_owned(), cause }
    }

    /// An error about the data.
    pub fn data(message: impl Into<Message>) -> Self {
        Self::Data(message.into())
    }

    /// An error about the setting `name`; `problem` completes the sentence.
    pub fn setting(name: impl Into<String>, problem: impl Into<Message>) -> Self {
        Self::Setting { name: name.into(), problem: problem.into() }
    }

    /// What to tell the user, for a front end to word with its own names.
    pub fn message(&self) -> Message {
        match self {
            Self::Io { path, cause } => format!("{}: {cause}", path.display()).into(),
            Self::Data(message) => message.clone(),
            Self::Setting { name, problem } => message![Message::setting(name), " ", problem.clone()],
            Self::TooLarge { name, problem } => {
                message![Message::setting(name), format!(" is too large: {problem}")]
            }
            Self::Diverged { learning_rate } => message![
                format!(
                    "training diverged at learning rate {learning_rate}, and at lower ones: choose a lower "
                ),
                Message::setting("learning_rate"),
            ],
            Self::Format(text) | Self::InvalidModel(text) | Self::Memory(text) | Self::System(text) => {
                text.as_str().into()
            }
            Self::Interrupted => "interrupted".into(),
        }
    }
}
