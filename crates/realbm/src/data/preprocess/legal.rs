//! The values that a column can take, which samples and imputed values are held to.

use serde::{Deserialize, Serialize};

use super::repeats::{Repeats, Side, Tally};
use crate::base::Legal;

/// A column keeps to the values that it showed if they are this few, with this many rows for each.
const MOST_LEVELS: usize = 16;
const ROWS_PER_LEVEL: usize = 8;
/// The width of a column's last 2% of rows, over that of the 10% before them, is 0.2 where the density stops short, and
/// about 1 in a normal tail.
const SHEER: f64 = 0.4;
const FEWEST_FOR_EDGE: usize = 200;

/// A column's legal values, as learned or set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Support {
    legal: Legal,
    /// If there are any, the only values.
    levels: Vec<f64>,
    /// An atom between other values, and the distance within which a draw stands for it.
    inner: Option<(f64, f64)>,
}

/// What every row showed of a column. A sample would miss a rare value that breaks a rule.
#[derive(Debug, Clone)]
pub struct Extent {
    least: f64,
    greatest: f64,
    whole: bool,
    /// The distinct values, until there are too many.
    levels: Vec<f64>,
}

impl Default for Extent {
    fn default() -> Self {
        Self { least: f64::MAX, greatest: f64::MIN, whole: true, levels: Vec::new() }
    }
}

impl Extent {
    pub fn add(&mut self, x: f64) {
        if x.is_nan() {
            return;
        }
        (self.least, self.greatest) = (self.least.min(x), self.greatest.max(x));
        self.whole = self.whole && x == x.round();
        if self.levels.len() <= MOST_LEVELS && !self.levels.contains(&x) {
            self.levels.push(x);
        }
    }
}

impl Support {
    pub fn learn(extent: Extent, tally: &Tally, repeats: &Repeats) -> Self {
        let Extent { least, greatest, whole, mut levels } = extent;
        if levels.len() > MOST_LEVELS.min(tally.count / ROWS_PER_LEVEL).max(1) {
            levels.clear();
        }
        // An end is a bound if rows gather there, or stop short there. Otherwise a column only keeps its sign.
        let gathered =
            |end: f64| tally.runs.iter().any(|run| run.0 == end && run.1 >= (tally.count / 100).max(3));
        let bound = |end: f64, [near, far]: [f64; 2], keeps_sign: bool| {
            let (near, far) = (tally.quantile(near), tally.quantile(far));
            let is_sheer = tally.count >= FEWEST_FOR_EDGE && (end - near).abs() < SHEER * (near - far).abs();
            if gathered(end) || is_sheer { Some(end) } else { keeps_sign.then_some(end / 2.0) }
        };
        let legal = Legal {
            lower: bound(least, [0.02, 0.12], least >= 0.0),
            upper: bound(greatest, [0.98, 0.88], greatest <= 0.0),
            whole,
            zeros: false,
        };
        Self { legal, levels, inner: inner_atom(repeats) }
    }

    /// Where a quarter of the columns are bounded at the table's own least or greatest value, as readings on one scale are,
    /// hold the others to that too.
    pub fn share_bounds(each: &mut [&mut Self], extents: &[Extent]) {
        let least = extents.iter().map(|extent| extent.least).fold(f64::MAX, f64::min);
        let greatest = extents.iter().map(|extent| extent.greatest).fold(f64::MIN, f64::max);
        let is_shared = |bound: fn(&Legal) -> Option<f64>, end: f64| {
            each.iter().filter(|own| bound(&own.legal) == Some(end)).count() >= (each.len() / 4).max(3)
        };
        let (lower, upper) =
            (is_shared(|legal| legal.lower, least), is_shared(|legal| legal.upper, greatest));
        for Self { legal, .. } in each {
            legal.lower = legal.lower.or(lower.then_some(least));
            legal.upper = legal.upper.or(upper.then_some(greatest));
        }
    }

    pub fn set(legal: Legal, repeats: &Repeats) -> Self {
        Self {
            legal,
            levels: Vec::new(),
            inner: inner_atom(repeats).filter(|atom| legal.zeros && atom.0 == 0.0),
        }
    }

    /// Drop whatever rules `x` out.
    pub fn admit(&mut self, x: f64) {
        let Legal { lower, upper, whole, .. } = &mut self.legal;
        lower.take_if(|lower| x < *lower);
        upper.take_if(|upper| x > *upper);
        *whole &= x == x.round();
        if !self.levels.is_empty() && !self.levels.contains(&x) {
            self.levels.push(x);
        }
        if self.levels.len() > MOST_LEVELS {
            self.levels.clear();
        }
    }

    /// The legal value nearest to `x`.
    pub fn nearest(&self, x: f64) -> f64 {
        if x.is_nan() {
            return x;
        }
        if let Some(&level) = self.levels.iter().min_by(|a, b| (*a - x).abs().total_cmp(&(*b - x).abs())) {
            return level;
        }
        let x = self.inner.filter(|(value, reach)| (x - value).abs() <= *reach).map_or(x, |atom| atom.0);
        let (lower, upper) = self.legal.range();
        // Adding 0 turns −0 into 0.
        if self.legal.whole { x.round() } else { x }.clamp(lower, upper) + 0.0
    }
}

fn inner_atom(repeats: &Repeats) -> Option<(f64, f64)> {
    repeats.atoms.iter().find(|atom| atom.side == Side::Around).map(|atom| (atom.value, atom.spread / 2.0))
}
