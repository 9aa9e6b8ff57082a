//! Rows with a wild cell, such as a slipped decimal point. One of them would set its column's scale, so they are left out.

use crate::base::{Message, message};
use crate::data::preprocess::LARGEST_TRAINING_VALUE;
use crate::data::{Layout, Rows};

/// With fewer known cells, any of them may stand far out by chance.
const FEWEST_CELLS: usize = 30;
/// The gap before a wild value, over the range of the others.
const FAR: f64 = 5.0;
const ROWS_PER_WILD_CELL: usize = 1000;
const MOST_WILD_CELLS: usize = 64;

/// A column's greatest values, descending.
#[derive(Clone, Default)]
struct End(Vec<f64>);

impl End {
    fn add(&mut self, x: f64, most: usize) {
        if self.0.len() < most || self.0.last().is_some_and(|&least| x > least) {
            self.0.insert(self.0.partition_point(|&other| other > x), x);
            self.0.truncate(most);
        }
    }

    /// The greatest value that is not wild, if any is. The `other` end holds the negated values.
    fn limit(&self, other: &Self) -> Option<f64> {
        let floor = -other.0.last()?;
        self.0
            .windows(2)
            .rfind(|pair| pair[1] > floor && pair[0] - pair[1] > FAR * (pair[1] - floor))
            .map(|pair| pair[1])
    }
}

/// The rows that have no wild cell, and a warning, if any row has one.
pub fn tame_rows(rows: &dyn Rows) -> Option<(Vec<usize>, Message)> {
    let (layout, width) = (rows.layout(), rows.width());
    if matches!(layout, Layout::Patches { .. }) || rows.len() < FEWEST_CELLS {
        return None;
    }
    let most = 1 + (rows.len() / ROWS_PER_WILD_CELL).clamp(2, MOST_WILD_CELLS);
    let (mut values, mut ends) = (vec![0.0; width], vec![(0, End::default(), End::default()); width]);
    for row in 0..rows.len() {
        rows.read(row, &mut values);
        // Larger values are refused later, by name.
        for ((known, high, low), &x) in
            ends.iter_mut().zip(&values).filter(|own| own.1.abs() <= LARGEST_TRAINING_VALUE)
        {
            *known += 1;
            high.add(x, most);
            low.add(-x, most);
        }
    }
    let limits = |(column, (known, high, low)): (usize, &(usize, End, End))| {
        let limits = [high.limit(low), low.limit(high)];
        let is_number = *known >= FEWEST_CELLS.max(4 * most) && layout.labels(column).is_none();
        (is_number && limits != [None; 2]).then(|| (column, limits.map(|limit| limit.unwrap_or(f64::MAX))))
    };
    let limits = Vec::from_iter(ends.iter().enumerate().filter_map(limits));
    let (mut tame, mut first) = (Vec::new(), None);
    for row in 0..if limits.is_empty() { 0 } else { rows.len() } {
        rows.read(row, &mut values);
        let is_wild =
            |x: f64, [high, low]: [f64; 2]| (x > high || -x > low) && x.abs() <= LARGEST_TRAINING_VALUE;
        match limits.iter().find(|&&(column, limits)| is_wild(values[column], limits)) {
            Some(&(column, _)) => first = first.or(Some((row, column, values[column]))),
            None => tame.push(row),
        }
    }
    let (row, column, value) = first?;
    let more = match rows.len() - tame.len() - 1 {
        0 => String::new(),
        count => format!(", with {count} more like it"),
    };
    let value = layout.spell(column, value);
    let problem =
        format!(": {value} is far from every other value, so the row was left out of the fit{more}");
    // In a very wide table with long tails, every row may have such a cell.
    (10 * tame.len() >= 9 * rows.len())
        .then(|| (tame, message![rows.locate(row), ", ", layout.column(column), problem]))
}
