//! Closing rows that sum up the others: totals, averages and the like.

use super::Cell;
use super::spelling::{decimals_after, either_number};
use super::survey::Survey;

/// These are seldom anything else.
const TOTALS: &[&str] = &["total", "totals", "grand total", "sum", "summe", "gesamt"];
const MEANS: &[&str] = &["average", "averages", "avg", "mean", "median", "mittelwert", "durchschnitt"];
/// Each of these may be a level or a name, so the row's numbers must bear it out.
const STATISTICS: [(&[&str], Statistic); 7] = [
    (MEANS, |own| own.mean),
    (&["all", "overall"], |own| own.mean),
    (&["all", "overall"], |own| own.mean * own.count),
    (&["min", "minimum"], |own| own.least),
    (&["max", "maximum"], |own| own.most),
    (&["sd", "std", "stdev", "std dev", "standard deviation"], Moments::deviation),
    (&["count", "n"], |own| own.count),
];

type Statistic = fn(&Moments) -> f64;

/// Running statistics of a column's numbers.
#[derive(Debug, Clone, Default)]
pub struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
    pub least: f64,
    pub most: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        (self.least, self.most) =
            if self.count == 0.0 { (value, value) } else { (self.least.min(value), self.most.max(value)) };
        self.count += 1.0;
        let step = value - self.mean;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }

    fn deviation(&self) -> f64 {
        (self.squares / (self.count - 1.0)).sqrt()
    }
}

/// The row's label, if it sums up the rows that `above` has surveyed. After one such row, the word is enough.
pub fn label<'a>(cells: &'a [Cell<'_>], above: &[Survey], follows_another: bool) -> Option<&'a str> {
    let is_figure =
        |cell: &Cell<'_>| cell.is_blank() || matches!(cell, Cell::Unsaved(_)) || value(cell).is_some();
    let is_word = |cell: &Cell<'_>| cell.text().is_some_and(|text| text.starts_with(char::is_alphabetic));
    // The word comes first, since most rows have none and telling numbers is slow.
    let at = cells.iter().position(is_word)?;
    let word = cells[at].text()?.trim_end_matches([':', '.']);
    let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let mut statistics = STATISTICS.iter().filter(|own| is_among(own.0)).map(|own| own.1).peekable();
    let is_summary = is_among(TOTALS)
        || statistics.peek().is_some()
            && !above[at].has_seen(word)
            && (follows_another
                || at == 0 && above[at].others == 0 && above[at].numbers > 0
                || is_among(MEANS) && above[at].never_repeats()
                || statistics.any(|statistic| bears_out(cells, above, statistic)));
    (is_summary && cells[..at].iter().all(is_figure)).then_some(word)
}

fn value(cell: &Cell<'_>) -> Option<f64> {
    cell.number().or_else(|| either_number(cell.text()?))
}

/// Whether most of the row's numbers are this statistic of their columns, but for rounding.
fn bears_out(cells: &[Cell<'_>], above: &[Survey], statistic: Statistic) -> bool {
    const FEWEST_ROWS: usize = 3;

    let agrees = |(cell, survey): (&Cell<'_>, &Survey)| {
        let (value, text) = (value(cell).filter(|_| survey.numbers >= FEWEST_ROWS)?, cell.level());
        let decimals = decimals_after(&text, b'.').max(decimals_after(&text, b','));
        let room = (0.5 * 0.1f64.powi(decimals.into())).max(0.02 * survey.moments.deviation());
        Some((value - statistic(&survey.moments)).abs() <= room)
    };
    let verdicts = Vec::from_iter(cells.iter().zip(above).filter_map(agrees));
    2 * verdicts.iter().filter(|&&agrees| agrees).count() > verdicts.len()
}
