//! Calling a decoder that panics on some damaged files.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::base::{Error, Result};

thread_local! {
    static DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Run `decode`, and turn its error or its panic into one line about the file `name`, of kind `format`.
pub fn guarded<T, E: Display>(
    name: &str,
    format: &str,
    decode: impl FnOnce() -> std::result::Result<T, E>,
) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |details| {
            if !DECODING.get() {
                usual(details);
            }
        }));
    });
    DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(false);
    let cause = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(cause)) => cause.to_string().replace('\n', " "),
        Err(_) => "it is damaged, or has a feature that is not supported".to_owned(),
    };
    Err(Error::data(format!("{name}: the {format} cannot be read: {cause}")))
}
