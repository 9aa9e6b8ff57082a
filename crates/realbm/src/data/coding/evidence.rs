//! What one row says of the visible units.

use rand::RngExt;

use super::{Code, Coding, Place};
use crate::kernels::random::ScalarRandom;

/// What a missing cell means, in a column whose gaps were learned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    /// As in training and in samples.
    AreStates,
    /// As in a question.
    AreUnknown,
}

/// A row as visible units.
#[derive(Debug, Clone, Default)]
pub struct Coded {
    /// NaN where it is missing or a filler.
    pub numbers: Vec<f64>,
    /// For each level of each unit, whether the row agrees with it.
    pub allowed: Vec<bool>,
    /// The log chance of whatever the units do not account for.
    pub log_aside: f64,
    /// Whether more than fillers is uncertain.
    pub has_unknown: bool,
    /// Whether it has a value or a pair of them that training never saw.
    pub is_novel: bool,
    /// Each column's, if it is known.
    pub(super) states: Vec<Option<usize>>,
}

impl Code {
    /// The state to take an unseen value for, and the log chance of the difference.
    fn unseen(&self, x: f64) -> (Option<usize>, f64) {
        let log_novelty = self.novelty.max(1e-12).ln();
        let (false, Some(state), [least, .., greatest]) =
            (self.is_nominal, self.nearest(x), &self.values[..])
        else {
            return (None, log_novelty);
        };
        let steps = (x - self.values[state]).abs() / (greatest - least) * (self.values.len() - 1) as f64;
        let steps = steps.ceil().clamp(1.0, 1e150);
        (Some(state), log_novelty - (2.0 * steps * (steps + 1.0)).ln())
    }
}

impl Place {
    fn levels(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.unit.map_or(0, |_| self.free.len())
    }
}

impl Coding {
    /// `row` has no infinity.
    pub fn encode(&self, row: &[f64], gaps: Gaps, out: &mut Coded) {
        (out.log_aside, out.is_novel) = (0.0, false);
        out.states.clear();
        out.allowed.clear();
        out.allowed.resize(self.counts().sum(), true);
        for ((code, place), &x) in self.columns.iter().zip(&self.places).zip(row) {
            let mut state = code.state(x, gaps);
            if state.is_none() && !x.is_nan() {
                let log_chance;
                (state, log_chance) = code.unseen(x);
                (out.log_aside, out.is_novel) = (out.log_aside + log_chance, true);
            } else if code.is_closed && state.is_some() {
                out.log_aside += (-code.novelty).ln_1p();
            }
            if let Some(state) =
                state.filter(|state| place.unit.is_some() && place.free.binary_search(state).is_ok())
            {
                out.allowed[place.levels()]
                    .iter_mut()
                    .zip(&place.free)
                    .for_each(|(level, &own)| *level = own == state);
            }
            out.states.push(state);
        }
        (0..self.width()).for_each(|column| self.tell_parent(column, out));
        out.has_unknown = out.states.contains(&None);
        out.numbers.clear();
        let number = |&column: &usize| {
            if out.states[column] == self.columns[column].rest() { row[column] } else { f64::NAN }
        };
        out.numbers.extend(self.entries.iter().map(number));
        out.numbers.resize(self.numbers(), f64::NAN);
    }

    /// Narrow a column's parent to the states that agree with it. If none does, the column is taken to be wrong.
    fn tell_parent(&self, column: usize, out: &mut Coded) {
        let (code, place) = (&self.columns[column], &self.places[column]);
        let (Some((parent, forced)), Some(state)) = (&code.parent, out.states[column]) else { return };
        let wanted = place.free.binary_search(&state).is_err().then_some(state);
        let allowed = &mut out.allowed[self.places[*parent].levels()];
        if allowed.iter().zip(forced).any(|(&allowed, &forced)| allowed && forced == wanted) {
            allowed.iter_mut().zip(forced).for_each(|(allowed, &forced)| *allowed &= forced == wanted);
            out.log_aside += (-code.novelty).ln_1p();
            return;
        }
        let is_forced = allowed.iter().zip(forced).any(|(&allowed, forced)| allowed && forced.is_some());
        let wrong_states = code.count() - if is_forced { 1 } else { place.free.len() };
        out.log_aside += (code.novelty.max(1e-12) / wrong_states as f64).ln();
        out.allowed[place.levels()].fill(true);
        (out.states[column], out.is_novel) = (None, true);
    }

    /// For each unit, which of its levels are `allowed`.
    pub fn by_unit<'a>(&'a self, mut allowed: &'a [bool]) -> impl Iterator<Item = &'a [bool]> {
        self.counts().map(move |count| allowed.split_off(..count).unwrap_or_default())
    }

    /// Give each unit that is a filler one level, by their shares.
    pub fn draw_fillers(&self, coded: &mut Coded, random: &mut ScalarRandom) {
        for (place, state) in self.places.iter().zip(&coded.states) {
            let Some(unit) = place.unit else { continue };
            if state.is_some_and(|state| place.free.binary_search(&state).is_err()) {
                let mut left: f64 = random.random();
                let reached = |share: &f64| {
                    left -= share;
                    left < 0.0
                };
                let drawn = self.shares[unit].iter().position(reached).unwrap_or(0);
                (0..)
                    .zip(&mut coded.allowed[place.levels()])
                    .for_each(|(level, allowed)| *allowed = level == drawn);
            }
        }
    }

    /// For each entry, whether it is a filler in this row.
    pub fn fillers(&self, coded: &Coded) -> impl Iterator<Item = bool> {
        let is_filler = |&column: &usize| {
            coded.states[column].is_some_and(|state| Some(state) != self.columns[column].rest())
        };
        self.entries.iter().map(is_filler).chain(self.has_spare.then_some(true))
    }

    /// Whether a row leaves any visible unit uncertain.
    pub fn is_open(&self, row: &[f64]) -> bool {
        if self.is_real() {
            return row.iter().any(|x| x.is_nan());
        }
        let mut coded = Coded::default();
        self.encode(row, Gaps::AreUnknown, &mut coded);
        coded.numbers.iter().any(|x| x.is_nan())
            || coded.allowed.iter().filter(|&&level| level).count() > self.shares.len()
    }

    /// Whether training takes any of a row's cells for missing.
    pub fn lacks_cells(&self, row: &[f64]) -> bool {
        row.iter().zip(&self.columns).any(|(x, code)| x.is_nan() && !code.has_gap)
    }
}
