//! Text that a spreadsheet would run as a formula. It is written behind an apostrophe, and read without it.

use std::borrow::Cow;

use super::spelling::is_number;

const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// A cell for a file with this `delimiter`, with an apostrophe wherever a spreadsheet could find a formula in it.
///
/// ```
/// use realbm::data::{guard_formulas, unguard_formulas};
///
/// assert_eq!(guard_formulas("-5%", b','), "-5%");
/// assert_eq!(guard_formulas("x;=1+1", b','), "x;'=1+1");
/// assert_eq!(unguard_formulas("x;'=1+1", b','), "x;=1+1");
/// ```
pub fn guard_formulas(text: &str, delimiter: u8) -> Cow<'_, str> {
    if !text.contains(SIGNS) {
        return text.into();
    }
    let guard = |(piece, is_formula)| [if is_formula { "'" } else { "" }, piece];
    pieces(text, delimiter).flat_map(guard).collect()
}

/// The text that [`guard_formulas`] was given.
pub fn unguard_formulas(text: &str, delimiter: u8) -> Cow<'_, str> {
    if !(text.contains('\'') && text.contains(SIGNS)) {
        return text.into();
    }
    pieces(text, delimiter)
        .map(|(piece, is_formula)| piece.strip_prefix('\'').filter(|_| is_formula).unwrap_or(piece))
        .collect()
}

/// The cells that a spreadsheet may make of one, and whether each starts a formula. One that expects another delimiter
/// pays no heed to the quotes.
fn pieces(text: &str, delimiter: u8) -> impl Iterator<Item = (&str, bool)> {
    let parts =
        move |letter| matches!(letter, ';' | '\t' | '\n' | '\r') || letter == ',' && delimiter != b',';
    let mut rest = text;
    text.split_inclusive(parts).map(move |piece| {
        // Apostrophes are passed over, so that text which has one already gets another.
        let start = rest.trim_start_matches(['\'', '"', ' ']);
        rest = &rest[piece.len()..];
        (piece, start.starts_with(SIGNS) && !is_harmless(start))
    })
}

/// A number, a dash or a telephone number: there is nothing in it to work out.
fn is_harmless(text: &str) -> bool {
    /// More than the digits of any float.
    const LONGEST: usize = 400;

    let is_telephone = |text: &str| {
        let Some(digits) = text.strip_prefix('+') else { return false };
        let has_sum =
            digits.contains('-') && (!digits.contains(' ') || digits.contains(" -") || digits.contains("- "));
        !has_sum && digits.chars().all(|letter| letter.is_ascii_digit() || " ().-".contains(letter))
    };
    text.len() <= LONGEST && {
        let text = text.trim_end_matches(' ');
        is_number(text) || text.bytes().all(|byte| byte == b'-') || is_telephone(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_text_comes_back() {
        const LETTERS: [char; 9] = ['=', '-', '+', '\'', '"', ' ', ';', ',', '1'];
        for (code, delimiter) in (0..9usize.pow(5)).flat_map(|code| [(code, b','), (code, b'\t')]) {
            let text: String = (0..5).map(|place| LETTERS[code / 9usize.pow(place) % 9]).collect();
            let guarded = guard_formulas(&text, delimiter);
            assert_eq!(unguard_formulas(&guarded, delimiter), text);
            assert!(
                !guarded.split(';').any(|cell| cell.trim_start_matches('"').starts_with('=')),
                "{guarded}"
            );
        }
    }
}
