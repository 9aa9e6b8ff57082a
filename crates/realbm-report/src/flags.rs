//! Settings as flags: for the command's messages, and for the line that says how to repeat a fit.

use realbm::Vocabulary;

/// The command line's names: flags, and positions from 1.
pub struct Flags;

impl Vocabulary for Flags {
    fn setting(&self, name: &str, value: Option<&str>) -> String {
        value.map_or_else(|| flag_for(name), |value| flag_with(name, value))
    }
}

/// The flag that sets the library's setting `name`.
pub(crate) fn flag_for(name: &str) -> String {
    match name {
        "n_updates" => "--updates".to_owned(),
        "kernel_size" => "--kernel".to_owned(),
        "layout" => "--as".to_owned(),
        "max_time" => "--time".to_owned(),
        _ => format!("--{}", name.replace('_', "-")),
    }
}

/// That flag with a value, as a shell needs it.
pub(crate) fn flag_with(name: &str, value: &str) -> String {
    // Only a NUL cannot be quoted, and no command line holds one.
    let word = shlex::try_quote(value).unwrap_or(value.into());
    // A word of its own that starts with a dash would be taken for a flag.
    format!("{}{}{word}", flag_for(name), if value.starts_with('-') { '=' } else { ' ' })
}
