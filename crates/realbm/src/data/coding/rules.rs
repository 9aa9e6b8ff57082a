//! Rules between columns that every training row keeps. Samples and filled cells are held to them; the density is not.

use serde::{Deserialize, Serialize};

use super::sums::{self, Sum};
use super::{Code, Coded, Coding, Gaps};
use crate::base::Choice;

/// Among more numbers, no rules are sought.
const MOST_COLUMNS: usize = 256;
/// An order is a rule if so many of its rows would break it once they were shuffled.
const LEAST_BROKEN: usize = 8;

/// Two columns, each with a state, that never go together.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Exclusion(pub [[usize; 2]; 2]);

/// One column is at most another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Order {
    lower: usize,
    upper: usize,
    is_strict: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    sums: Vec<Sum>,
    orders: Vec<Order>,
    pub exclusions: Vec<Exclusion>,
}

impl Exclusion {
    pub fn is_in(&self, columns: &[Code], row: &[f64], gaps: Gaps) -> bool {
        self.0.iter().all(|&[column, state]| columns[column].state(row[column], gaps) == Some(state))
    }
}

impl Order {
    fn is_broken_by(&self, row: &[f64]) -> bool {
        row[self.lower] > row[self.upper] || (self.is_strict && row[self.lower] == row[self.upper])
    }
}

impl Rules {
    /// The sums and orders that the rows of `sample` suggest.
    pub fn among_numbers(sample: &[f64], is_number: &[bool]) -> Self {
        let (width, columns) =
            (is_number.len(), Vec::from_iter((0..is_number.len()).filter(|&column| is_number[column])));
        if columns.len() > MOST_COLUMNS {
            return Self::default();
        }
        let is_rule = |&Order { lower, upper, .. }: &Order| {
            if sample.chunks(width).any(|row| row[lower] > row[upper]) {
                return false;
            }
            let pairs = sample.chunks(width).map(|row| [row[lower], row[upper]]);
            let pairs = Vec::from_iter(pairs.filter(|pair| !(pair[0] + pair[1]).is_nan()));
            let shuffled = pairs.iter().zip(pairs.iter().cycle().skip(pairs.len() / 2));
            lower != upper && shuffled.filter(|(a, b)| a[0] > b[1]).count() >= LEAST_BROKEN
        };
        let pairs = columns
            .iter()
            .flat_map(|&lower| columns.iter().map(move |&upper| Order { lower, upper, is_strict: true }));
        Self {
            orders: pairs.filter(is_rule).collect(),
            sums: sums::find(sample, width, &columns),
            exclusions: Vec::new(),
        }
    }

    /// Drop or weaken the sums and orders that `row` breaks.
    pub fn keep_those_of(&mut self, row: &[f64]) {
        self.sums.retain(|sum| !sum.is_broken_by(row));
        self.orders.retain_mut(|order| {
            order.is_strict &= row[order.lower] != row[order.upper];
            !order.is_broken_by(row)
        });
    }

    pub fn is_summed(&self, column: usize) -> bool {
        self.sums.iter().flat_map(|sum| &sum.terms).any(|term| term.0 == column)
    }

    /// Whether they name only columns that exist, which a damaged file's need not.
    pub fn are_within(&self, width: usize) -> bool {
        let summed = self
            .sums
            .iter()
            .flat_map(|sum| &sum.terms)
            .map(|term| if term.1 == 0.0 { width } else { term.0 });
        let ordered = self.orders.iter().flat_map(|order| [order.lower, order.upper]);
        let excluded = self.exclusions.iter().flat_map(|pair| pair.0.map(|side| side[0]));
        summed.chain(ordered).chain(excluded).all(|column| column < width)
            && self.sums.iter().all(|sum| !sum.terms.is_empty())
    }

    pub fn choice(&self, name: &dyn Fn(usize) -> String) -> Option<Choice> {
        const SHOWN: usize = 20;
        let sum = |sum: &Sum| {
            let terms = Vec::from_iter(sum.terms[1..].iter().map(|term| name(term.0)));
            format!("{} is a sum of {}", name(sum.terms[0].0), terms.join(" and "))
        };
        let order = |order: &Order| {
            format!("{} {} {}", name(order.lower), if order.is_strict { "<" } else { "≤" }, name(order.upper))
        };
        let mut all = Vec::from_iter(self.sums.iter().map(sum).chain(self.orders.iter().map(order)));
        if all.len() > SHOWN {
            let more = all.split_off(SHOWN).len();
            all.push(format!("{more} more"));
        }
        all.extend(
            (!self.exclusions.is_empty())
                .then(|| format!("{} pairs of levels never occur", self.exclusions.len())),
        );
        (!all.is_empty()).then(|| {
            Choice::new(
                "rules",
                all.join(", "),
                "every training row keeps them, so samples and filled cells do",
            )
        })
    }
}

impl Coding {
    /// How many rules a row breaks. Those with a cell that is not known are not counted.
    pub fn breaches(&self, row: &[f64], gaps: Gaps) -> usize {
        let (Rules { sums, orders, exclusions }, mut coded) = (&self.rules, Coded::default());
        if !self.is_real() {
            self.encode(row, gaps, &mut coded);
        }
        let is_in = |pair: &&Exclusion| {
            pair.0.iter().all(|&[column, state]| coded.states.get(column) == Some(&Some(state)))
        };
        usize::from(coded.is_novel)
            + exclusions.iter().filter(is_in).count()
            + sums.iter().filter(|sum| sum.is_broken_by(row)).count()
            + orders.iter().filter(|order| order.is_broken_by(row)).count()
    }

    /// Make each sum hold, by one of its cells that `is_free`: the total if that is. Gives the columns that it set.
    pub fn close_sums(&self, row: &mut [f64], is_free: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let mut set = Vec::new();
        // A term moves the totals of its other sums, so totals go last.
        for totals in [false, true] {
            for sum in self.rules.sums.iter().filter(|sum| is_free(sum.terms[0].0) == totals) {
                let free = sum.terms.iter().find(|term| is_free(term.0) && !set.contains(&term.0));
                if let Some(&(column, factor)) = free.filter(|_| sum.excess(row).is_finite()) {
                    row[column] = self.round(column, row[column] - sum.excess(row) / factor);
                    set.push(column);
                }
            }
        }
        set
    }

    /// Make each order hold, as far as moving the cells that are free can.
    pub fn mend_orders(&self, row: &mut [f64], is_free: &dyn Fn(usize) -> bool) {
        // Mending one can break another, which the second pass mends.
        for order @ &Order { lower, upper, is_strict } in self.rules.orders.iter().chain(&self.rules.orders) {
            let (moved, other, side) =
                if is_free(upper) { (upper, lower, 1.0) } else { (lower, upper, -1.0) };
            if !(order.is_broken_by(row) && is_free(moved)) {
                continue;
            }
            let is_beyond = |x: &f64| side * (x - row[other]) > 0.0 || (!is_strict && *x == row[other]);
            let step = self.step(moved).max(1e-12 * row[other].abs());
            let near = [0.0, side * step].map(|step| self.round(moved, row[other] + step));
            let candidates = if self.columns[moved].is_closed { self.values(moved) } else { &near };
            let nearest =
                candidates.iter().copied().filter(is_beyond).min_by(|a, b| (side * a).total_cmp(&(side * b)));
            row[moved] = nearest.unwrap_or(row[moved]);
        }
    }
}
