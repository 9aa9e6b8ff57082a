//! Text in a CSV cell, which must stay text when a spreadsheet opens it.

use std::io::{self, Write};

use realbm::data::guard_formulas;

pub fn write_text(out: &mut dyn Write, text: &str, delimiter: u8) -> io::Result<()> {
    let text = guard_formulas(text, delimiter);
    // Every usual delimiter, so that a reader which guesses it is not misled.
    if text.contains([',', ';', '\t', '|', '"', '\n', '\r']) {
        write!(out, "\"{}\"", text.replace('"', "\"\""))
    } else {
        out.write_all(text.as_bytes())
    }
}
