//! Numbers and dates as people write them.

const CURRENCIES: &[char] = &['$', '€', '£', '¥', '₹'];

/// The mark between a number's whole part and its fraction. The other mark groups thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// A cell without its padding.
pub fn trim(cell: &str) -> &str {
    if let [b'!'..=b'~', .., b'!'..=b'~'] = cell.as_bytes() {
        return cell;
    }
    cell.trim_matches(|letter: char| {
        letter.is_whitespace() || matches!(letter, '\0' | '\x1a' | '\u{200b}' | '\u{feff}')
    })
}

pub fn is_percentage(cell: &str) -> bool {
    cell.trim_end_matches(')').ends_with(['%', '％'])
}

/// A trimmed cell's value with either decimal mark.
pub fn either_number(cell: &str) -> Option<f64> {
    number(cell, Decimal::Point).or_else(|| number(cell, Decimal::Comma))
}

pub fn is_number(cell: &str) -> bool {
    either_number(cell).is_some()
}

/// How many decimals a number is written to, with this mark: 2 for `1.50`, `1.5e-1` and `12%`.
pub fn decimals_after(cell: &str, mark: u8) -> u8 {
    let digits = cell.bytes().rev().take_while(u8::is_ascii_digit).count();
    let count = match cell.as_bytes()[..cell.len() - digits] {
        [] | [b'-'] => 0,
        [.., last] if last == mark => digits as i64,
        _ => {
            let (digits, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
            let fraction = digits.split_once(char::from(mark)).map_or("", |(_, fraction)| fraction);
            let shift =
                i64::from(exponent.parse::<i32>().unwrap_or(0)) - if is_percentage(cell) { 2 } else { 0 };
            fraction.chars().filter(|digit| digit.is_numeric()).count() as i64 - shift
        }
    };
    count.clamp(0, u8::MAX.into()) as u8
}

/// A trimmed cell's value with a decimal point, and with a decimal comma.
pub fn readings(cell: &str) -> (Option<f64>, Option<f64>) {
    match cell.parse::<f64>() {
        // The usual case, in one parse: only three digits after the point could be a group of thousands.
        Ok(value) if !value.is_nan() => match cell.rfind('.') {
            None => (Some(value), Some(value)),
            Some(point) if point + 4 == cell.len() => (Some(value), spelled_out(cell, Decimal::Comma)),
            Some(_) => (Some(value), None),
        },
        _ => (spelled_out(cell, Decimal::Point), spelled_out(cell, Decimal::Comma)),
    }
}

/// A trimmed cell's value, which may be infinite.
pub fn number(cell: &str, decimal: Decimal) -> Option<f64> {
    match cell.parse::<f64>() {
        Ok(value) if decimal == Decimal::Point || !cell.contains('.') => {
            Some(value).filter(|value| !value.is_nan())
        }
        _ => spelled_out(cell, decimal),
    }
}

/// A number as spreadsheets show it: `−1 234,5`, `$1,200`, `(12.50)`, `7%`.
fn spelled_out(cell: &str, decimal: Decimal) -> Option<f64> {
    if cell.starts_with(char::is_alphabetic) {
        return None;
    }
    let plain: String = cell.chars().map(narrow).filter(|letter| !CURRENCIES.contains(letter)).collect();
    let plain = plain.trim();
    let (negative, plain) = match plain.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        Some(inside) => (true, inside.trim()),
        None if plain.ends_with('-') => (true, &plain[..plain.len() - 1]),
        None => (plain.starts_with('-'), plain.strip_prefix(['-', '+']).unwrap_or(plain)),
    };
    let (plain, percent) = plain.strip_suffix('%').map_or((plain, false), |rest| (rest.trim_end(), true));
    if plain == "∞" {
        return Some(f64::INFINITY);
    }
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (digits, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, "0"));
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\'']).collect();
    let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    if !(groups.iter().all(|group| all_digits(group)) && all_digits(fraction) && well_grouped(&groups)) {
        return None;
    }
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(if percent { 2 } else { 0 });
    format!("{}{}.{fraction}e{exponent}", if negative { "-" } else { "" }, groups.concat()).parse().ok()
}

/// Thousands, or India's lakhs and crores.
fn well_grouped(groups: &[&str]) -> bool {
    match groups {
        [first, middle @ .., last] => {
            let all_of = |length: usize| middle.iter().all(|group| group.len() == length);
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && (all_of(3) || all_of(2))
        }
        _ => true,
    }
}

/// The ASCII form of a full-width or typographic character.
pub fn narrow(letter: char) -> char {
    match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(letter) - 0xfee0).unwrap_or(letter),
        '−' | '–' => '-',
        '’' => '\'',
        _ if letter.is_whitespace() => ' ',
        _ => letter,
    }
}

/// Whether a cell that is no number looks like one with its unit, such as `39.1 mm`.
pub fn looks_like_quantity(cell: &str) -> bool {
    let unit_at = cell.find(|letter: char| letter.is_alphabetic() || letter == '°');
    unit_at.is_some_and(|at| {
        is_number(trim(&cell[..at])) && cell[at..].len() <= 8 && !cell[at..].contains(char::is_numeric)
    })
}

/// Whether a cell that is no number looks like a date or a time of day.
pub fn looks_like_date(cell: &str) -> bool {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

    let parts: Vec<&str> =
        cell.split(['-', '/', '.', ':', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let is_digits = |part: &&str| part.starts_with(|first: char| first.is_ascii_digit());
    let is_month = |part: &&str| {
        MONTHS.iter().any(|month| part.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(month)))
    };
    (parts.len() >= 3 || parts.len() == 2 && cell.contains(':'))
        && parts.iter().take(3).all(|part| is_digits(part) || is_month(part))
}
