//! Comparing the names of columns, and listing them.

use unicode_normalization::UnicodeNormalization;

use super::spelling::narrow;

/// A name without its case, spaces and underscores, or the apostrophe that keeps it from being a formula.
pub fn fold(name: &str) -> String {
    let letters =
        name.trim_start_matches('\'').nfd().map(narrow).filter(|letter| !matches!(letter, ' ' | '_'));
    // By way of capitals, in which ß is SS.
    letters.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Letters in lower case, with an accent the same whether it was stored with its letter or after it.
pub fn letters(text: &str) -> impl Iterator<Item = char> {
    text.nfd().flat_map(char::to_lowercase)
}

/// The words of a name in `snake_case`, `camelCase` or prose, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

pub fn has_word(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&word.as_str()))
}

/// Names for a message, shortened when they are many.
pub fn list(names: &[String]) -> String {
    const SHOWN: usize = 20;

    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    shown.join(", ") + &more
}
