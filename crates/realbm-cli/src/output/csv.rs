//! Text in a CSV cell, which must stay text when a spreadsheet opens it.

use std::io::{self, Write};

pub fn write_text(out: &mut dyn Write, text: &str) -> io::Result<()> {
    let guard = if is_formula(text) { "'" } else { "" };
    // Semicolons and tabs too, since a spreadsheet may split at them and find a formula behind.
    if text.contains([',', ';', '\t', '|', '"', '\n', '\r']) {
        write!(out, "\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        write!(out, "{guard}{text}")
    }
}

fn is_formula(text: &str) -> bool {
    let text = text.trim();
    let is_number = text == "-" || text.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite);
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number
}
