//! The library's errors, warnings and panics in Python's terms.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use realbm::{Error, Vocabulary};

/// Run library code, so that an error or a panic becomes an ordinary exception. Needs no GIL.
pub fn guard<T>(work: impl FnOnce() -> realbm::Result<T>) -> PyResult<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(exception),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(PyRuntimeError::new_err(format!("internal error in realbm; please report it: {text}")))
        }
    }
}

fn exception(error: Error) -> PyErr {
    let message = error.message().worded(&Keywords);
    match error {
        // Given an errno, OSError picks its own subclass, such as FileNotFoundError.
        Error::Io { path, cause } => match cause.raw_os_error() {
            Some(code) if cfg!(unix) => {
                let text = cause.to_string().replace(&format!(" (os error {code})"), "");
                PyOSError::new_err((code, text, path.into_os_string()))
            }
            _ => std::io::Error::new(cause.kind(), message).into(),
        },
        Error::Memory(_) | Error::TooLarge { .. } => PyMemoryError::new_err(message),
        Error::System(_) => PyOSError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(message),
    }
}

/// Python's names: keyword arguments, and indices from 0.
pub struct Keywords;

impl Vocabulary for Keywords {
    fn position(&self, noun: &str, index: usize) -> String {
        format!("{noun} index {index}")
    }

    fn setting(&self, name: &str, value: Option<&str>) -> String {
        let name = if name == "mixture" { "n_parts" } else { name };
        value.map_or_else(|| name.to_owned(), |value| format!("{name}={value}"))
    }
}
