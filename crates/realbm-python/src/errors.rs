//! The library's errors, warnings and panics in Python's terms.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use realbm::Error;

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
    let message = error.to_string();
    match error {
        // Given an errno, OSError picks its own subclass, such as FileNotFoundError.
        Error::Io { path, cause } => match cause.raw_os_error() {
            Some(code) if cfg!(unix) => {
                let text = cause.to_string().replace(&format!(" (os error {code})"), "");
                PyOSError::new_err((code, text, path.into_os_string()))
            }
            _ => std::io::Error::new(cause.kind(), message).into(),
        },
        Error::Data(_) => PyValueError::new_err(with_column_indices(&message)),
        Error::Memory(_) => PyMemoryError::new_err(message),
        Error::System(_) => PyOSError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(message),
    }
}

/// The library's `column 3` counts from 1; Python's users call it `column index 2`. Quoted names stay.
pub fn with_column_indices(message: &str) -> String {
    const WORD: &str = "column ";
    let mut pieces = message.split(WORD);
    let mut out = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let quoted = (out.matches('"').count() - out.matches("\\\"").count()) % 2 == 1;
        let (digits, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        out += WORD;
        match digits.parse::<usize>() {
            Ok(number @ 1..) if !quoted => out += &format!("index {}{rest}", number - 1),
            _ => out += piece,
        }
    }
    out
}
