//! Values such as −999, which many cells share and which lie far from all the others.

use crate::base::{Message, message};
use crate::data::preprocess::{Tally, spread_over};
use crate::data::{Layout, Rows, Subset};

const MOST_CELLS: usize = 1 << 19;
const FEWEST_COPIES: usize = 3;
/// Fewer other values have no spread to compare with.
const FEWEST_OTHERS: usize = 4;
/// The gap before a placeholder, over the spread of the other values.
const FAR: f64 = 3.0;
/// At each end of a column, as with −999 and −9999.
const MOST: usize = 3;

pub struct Placeholder {
    pub column: usize,
    pub value: f64,
    /// Of the known cells.
    pub share: f64,
}

/// The placeholders among a column's distinct values, which come from one end inward.
fn at_end(runs: &[(f64, usize)], count: usize) -> &[(f64, usize)] {
    let is_far = |&taken: &usize| {
        let (own, others) = runs.split_at(taken);
        // The far end may have placeholders too.
        let spread = (others[0].0 - others[others.len() * 3 / 4].0).abs() * 4.0 / 3.0;
        own.iter().all(|run| run.1 >= FEWEST_COPIES && 2 * run.1 <= count)
            && (own[taken - 1].0 - others[0].0).abs() > FAR * spread
    };
    &runs[..(1..=MOST.min(runs.len().saturating_sub(FEWEST_OTHERS))).rfind(is_far).unwrap_or(0)]
}

impl Placeholder {
    pub fn find(rows: &dyn Rows) -> Vec<Self> {
        let (layout, width, mut found) = (rows.layout(), rows.width(), Vec::new());
        if matches!(layout, Layout::Patches { .. }) {
            return found;
        }
        let sample = Subset::values(rows, spread_over(rows.len(), (MOST_CELLS / width).max(1024)));
        for column in (0..width).filter(|&column| layout.labels(column).is_none()) {
            let Tally { mut runs, count } =
                Tally::new(&Vec::from_iter(sample[column..].iter().step_by(width).copied()));
            for _ in 0..2 {
                let each = at_end(&runs, count).iter().filter(|run| run.0.is_finite());
                found.extend(each.map(|&(value, copies)| Self {
                    column,
                    value,
                    share: copies as f64 / count as f64,
                }));
                runs.reverse();
            }
        }
        found
    }

    pub fn warning(&self, layout: &Layout) -> Message {
        let value = layout.spell(self.column, self.value);
        let value = value.trim_end_matches(".0");
        message![
            layout.column(self.column),
            format!(
                ": {:.1}% of the cells are {value}, far from every other value. It counts as a number; if it stands \
                 for a missing cell, make it NaN or empty, or read the table with --missing {value}",
                100.0 * self.share
            )
        ]
    }
}
