//! How a table's cells become what a network has visible: real *numbers*, and the levels of softmax *units*.
//!
//! Each cell is in one of its column's *states*: one of its listed values, any other number, or a gap. A category lists
//! its levels, and a number the values that rows pile up on. The state is a unit's level, and the other numbers are an
//! entry of the real part. Where the state leaves that entry no meaning, it is a *filler*: training draws it, and a
//! density integrates it out.
//!
//! A state that occurs exactly when another column is in certain states is *forced* by that parent. It gets no level, since
//! chains could not cross into it, and its column's unit is then a filler too.

mod evidence;
mod forcing;
mod learning;
mod numbers;
mod placeholders;
mod rules;
mod sums;

use serde::{Deserialize, Serialize};

pub use evidence::{Coded, Gaps};
pub use numbers::Numbers;
pub use placeholders::Placeholder;
use rules::Rules;

use crate::base::limits::MODEL_LEVELS;

/// One column's part.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Code {
    /// The first states, ascending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<f64>,
    /// Whether the values are positions among a category's levels, which have no order.
    is_nominal: bool,
    /// Whether the values are all that there is. Otherwise the next state is any other number.
    is_closed: bool,
    /// Whether the last state is a missing cell.
    has_gap: bool,
    /// Each state's share of the rows, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    shares: Vec<f64>,
    /// The chance of what training never saw: another value, or a state that the parent rules out.
    novelty: f64,
    /// A column that has no parent itself, and the state that each of its own forces here.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<(usize, Vec<Option<usize>>)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decimals: Option<u8>,
}

/// Where a column lies among the visible units.
#[derive(Debug, Clone, Default, PartialEq)]
struct Place {
    entry: Option<usize>,
    unit: Option<usize>,
    /// The states that are not forced, which are the unit's levels, from number `first` of all the levels.
    free: Vec<usize>,
    first: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    columns: Vec<Code>,
    rules: Rules,
    /// Whether a last entry is always a filler, since a network needs a real one that varies.
    has_spare: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Coding {
    columns: Vec<Code>,
    rules: Rules,
    has_spare: bool,
    places: Vec<Place>,
    /// The column of each entry but the spare.
    entries: Vec<usize>,
    /// Each unit's levels' shares.
    shares: Vec<Vec<f64>>,
}

impl Code {
    fn count(&self) -> usize {
        self.values.len() + usize::from(!self.is_closed) + usize::from(self.has_gap)
    }

    /// The state of any other number.
    fn rest(&self) -> Option<usize> {
        (!self.is_closed).then_some(self.values.len())
    }

    fn nearest(&self, x: f64) -> Option<usize> {
        let above = self.values.partition_point(|&value| value < x);
        let around = above.saturating_sub(1)..self.values.len().min(above + 1);
        around.min_by(|&a, &b| (self.values[a] - x).abs().total_cmp(&(self.values[b] - x).abs()))
    }

    /// The state that lists `x`. Either may have passed through 32 bits.
    fn listed(&self, x: f64) -> Option<usize> {
        let is_same = |value: f64| value == x || (x.fract() != 0.0 && value as f32 == x as f32);
        self.nearest(x).filter(|&state| is_same(self.values[state]))
    }

    /// `None` for a cell that is not known, or that training never saw.
    fn state(&self, x: f64, gaps: Gaps) -> Option<usize> {
        if x.is_nan() {
            return (self.has_gap && gaps == Gaps::AreStates).then(|| self.count() - 1);
        }
        self.listed(x).or(self.rest())
    }

    fn is_sound(&self, columns: &[Self]) -> bool {
        let has_sound_parent = self.parent.as_ref().is_none_or(|(parent, forced)| {
            let is_free = |state: usize| !forced.contains(&Some(state));
            columns.get(*parent).is_some_and(|own| own.parent.is_none() && own.count() == forced.len())
                && forced.len() > 1
                && forced.iter().flatten().all(|&state| state < self.count())
                && forced.contains(&None) == (0..self.count()).any(is_free)
        });
        (1..=MODEL_LEVELS).contains(&self.count())
            && self.values.is_sorted_by(|a, b| a < b)
            && (self.count() == 1 || self.shares.len() == self.count())
            && self.shares.iter().all(|&share| share > 0.0 && share <= 1.0)
            && (0.0..1.0).contains(&self.novelty)
            && self.decimals.is_none_or(|decimals| decimals < 16)
            && has_sound_parent
    }
}

impl From<Coding> for Stored {
    fn from(Coding { columns, rules, has_spare, .. }: Coding) -> Self {
        Self { columns, rules, has_spare }
    }
}

impl TryFrom<Stored> for Coding {
    type Error = &'static str;

    fn try_from(Stored { columns, rules, has_spare }: Stored) -> Result<Self, Self::Error> {
        let is_sound = columns.iter().all(|code| code.is_sound(&columns)) && rules.are_within(columns.len());
        is_sound.then(|| Self::new(columns, rules, has_spare)).ok_or("the columns' states do not agree")
    }
}

impl Coding {
    fn new(columns: Vec<Code>, rules: Rules, has_spare: bool) -> Self {
        let (mut places, mut entries, mut shares, mut first) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (column, code) in columns.iter().enumerate() {
            let is_free =
                |&state: &usize| code.parent.as_ref().is_none_or(|own| !own.1.contains(&Some(state)));
            let free = Vec::from_iter((0..code.count()).filter(is_free));
            let (entry, unit) =
                (code.rest().map(|_| entries.len()), (free.len() > 1).then_some(shares.len()));
            entries.extend(entry.map(|_| column));
            places.push(Place { entry, unit, free: free.clone(), first });
            if unit.is_some() {
                let total: f64 = free.iter().map(|&state| code.shares[state]).sum();
                shares.push(free.iter().map(|&state| code.shares[state] / total).collect());
                first += free.len();
            }
        }
        Self { columns, rules, has_spare, places, entries, shares }
    }

    /// For rows that are so many numbers, and then a level from 0 of units that have these `counts` of them.
    pub fn direct(numbers: usize, counts: impl IntoIterator<Item = usize>) -> Self {
        let category = |count: usize| Code {
            values: (0..count).map(|level| level as f64).collect(),
            is_nominal: true,
            is_closed: true,
            shares: vec![(count as f64).recip(); count],
            ..Code::default()
        };
        let columns = std::iter::repeat_n(Code::default(), numbers).chain(counts.into_iter().map(category));
        Self::new(columns.collect(), Rules::default(), false)
    }

    /// Cells in a row.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Entries in the real part.
    pub fn numbers(&self) -> usize {
        self.entries.len() + usize::from(self.has_spare)
    }

    /// For each unit, its levels' shares of the training rows.
    pub fn shares(&self) -> &[Vec<f64>] {
        &self.shares
    }

    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.shares.iter().map(Vec::len)
    }

    /// Whether a row is its own real part.
    pub fn is_real(&self) -> bool {
        self.shares.is_empty() && self.entries.len() == self.columns.len()
    }

    /// Whether it changes nothing at all.
    pub fn is_plain(&self) -> bool {
        self.rules == Rules::default() && self.columns.iter().all(|code| *code == Code::default())
    }

    pub fn has_gaps(&self) -> bool {
        self.columns.iter().any(|code| code.has_gap)
    }

    /// Whether any row can have a filler.
    pub fn has_fillers(&self) -> bool {
        let may_be_one = |(code, place): (&Code, &Place)| {
            (place.entry.is_some() && code.count() > 1) || (place.unit.is_some() && code.parent.is_some())
        };
        self.has_spare || self.columns.iter().zip(&self.places).any(may_be_one)
    }

    pub fn entry(&self, column: usize) -> Option<usize> {
        self.places[column].entry
    }

    pub fn unit(&self, column: usize) -> Option<usize> {
        self.places[column].unit
    }

    /// The values that are states of this column.
    pub fn values(&self, column: usize) -> &[f64] {
        &self.columns[column].values
    }

    /// Each column's, and whether it has other numbers too. Densities can be compared only if these agree.
    pub fn listed(&self) -> Vec<(Vec<f64>, bool)> {
        self.columns.iter().map(|code| (code.values.clone(), code.is_closed)).collect()
    }

    /// Whether `x` is one of a column's.
    pub fn lists(&self, column: usize, x: f64) -> bool {
        self.columns[column].listed(x).is_some()
    }

    /// The one of a column's that is nearest to `x`.
    pub fn nearest(&self, column: usize, x: f64) -> Option<f64> {
        self.columns[column].nearest(x).map(|state| self.values(column)[state])
    }

    /// Whether the column's values have no order, and so no mean.
    pub fn is_nominal(&self, column: usize) -> bool {
        self.columns[column].is_nominal
    }

    /// The distance from one of a column's values to the next, or 0 if they are not rounded.
    pub fn step(&self, column: usize) -> f64 {
        self.columns[column].decimals.map_or(0.0, |decimals| 10f64.powi(decimals.into()).recip())
    }

    /// `x` with the column's decimals.
    pub fn round(&self, column: usize, x: f64) -> f64 {
        self.columns[column].decimals.map_or(x, |decimals| rounded(x, decimals))
    }

    /// A column's cell, given each unit's level and each entry's number. It is NaN for a gap.
    pub fn cell(
        &self,
        column: usize,
        level: &dyn Fn(usize) -> f32,
        number: impl FnOnce(usize) -> f64,
    ) -> f64 {
        let own = |column: usize| {
            let Place { unit, free, .. } = &self.places[column];
            free[unit.map_or(0, |unit| level(unit) as usize).min(free.len() - 1)]
        };
        let code = &self.columns[column];
        let forced = code.parent.as_ref().and_then(|(parent, forced)| forced[own(*parent)]);
        let state = forced.unwrap_or_else(|| own(column));
        match self.entry(column) {
            Some(entry) if state == code.values.len() => number(entry),
            _ => code.values.get(state).copied().unwrap_or(f64::NAN),
        }
    }
}

fn rounded(x: f64, decimals: u8) -> f64 {
    let scale = 10f64.powi(decimals.into());
    // Adding 0 turns −0 into 0.
    if (x * scale).abs() < 1e15 { (x * scale).round() / scale + 0.0 } else { x }
}
