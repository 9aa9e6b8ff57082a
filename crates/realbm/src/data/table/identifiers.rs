//! Columns that tell who or what a row is, which neither a model nor a synthetic copy may repeat.

use super::levels::Tally;
use super::names::words;

/// A column with no more values is a category, unless they show otherwise.
pub const FEW_NAMES: usize = 10;

/// Anywhere in a name.
const IDENTIFYING: &[&str] = &["id", "uuid", "guid", "ssn", "iban"];
/// At its end, since `phone_calls` is a count.
const NUMBERED: &[&str] =
    &["key", "serial", "phone", "telephone", "tel", "mobile", "fax", "passport", "account", "card", "mrn"];
const NUMBERS: &[&str] = &["number", "num", "nr", "no"];
const PEOPLE: &[&str] = &[
    "agent",
    "author",
    "client",
    "contact",
    "customer",
    "doctor",
    "driver",
    "employee",
    "manager",
    "member",
    "owner",
    "passenger",
    "patient",
    "person",
    "student",
    "subject",
    "teacher",
    "user",
];
const RECORDS: &[&str] =
    &["case", "invoice", "item", "order", "policy", "product", "record", "session", "transaction"];
const NAMING: &[&str] =
    &["name", "surname", "firstname", "lastname", "fullname", "username", "email", "mail", "address"];

/// Whether a column's name is that of a number or a code for one person or thing, as `userid` and `Account No.` are.
pub fn is_named_as_identifier(name: &str) -> bool {
    let words = words(name);
    let is_counted =
        |word: &str| PEOPLE.contains(&word) || RECORDS.contains(&word) || NUMBERED.contains(&word);
    let has_ending = match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        [.., thing, last] if NUMBERS.contains(last) => is_counted(thing),
        [.., last] => NUMBERED.contains(last) || last.strip_suffix("id").is_some_and(is_counted),
        [] => false,
    };
    has_ending || words.iter().any(|word| IDENTIFYING.contains(&word.as_str()))
}

fn is_email(level: &str) -> bool {
    level
        .split_once('@')
        .is_some_and(|(own, host)| !own.is_empty() && host.contains('.') && !level.contains(' '))
}

fn is_full_name(level: &str) -> bool {
    level.contains(' ') && level.split_whitespace().all(|word| word.starts_with(char::is_uppercase))
}

/// Whether a column of text with this name holds people's names or addresses.
pub fn holds_names(name: &str, tally: &Tally) -> bool {
    let words = words(name);
    let is_naming = words.iter().any(|word| NAMING.contains(&word.as_str()))
        || words.last().is_some_and(|last| PEOPLE.contains(&last.as_str()));
    let are_personal =
        || tally.distinct() > FEW_NAMES || tally.is_mostly_rare() || tally.is_mostly(is_full_name);
    tally.is_mostly(is_email) || (is_naming || is_named_as_identifier(name)) && are_personal()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_told_from_counts_by_name() {
        for name in
            ["userid", "PatientID", "id_client", "Account No.", "account_number", "MRN", "home phone", "card"]
        {
            assert!(is_named_as_identifier(name), "{name}");
        }
        for name in
            ["phone_calls", "paid", "lipid", "card_limit", "account_balance", "atomic_number", "zip_code", ""]
        {
            assert!(!is_named_as_identifier(name), "{name}");
        }
    }
}
