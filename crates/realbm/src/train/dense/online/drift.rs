//! Whether a stream has moved away from the rows that fixed its preprocessing, as a sorted one does.

use crate::data::coding::{Coded, Gaps};
use crate::data::preprocess::Preprocessor;
use crate::data::{Rows, Subset};

/// One wild cell counts as so many standard deviations at most.
const FARTHEST: f64 = 4.0;
/// How far the mean and the variance of all the rows may move, in the first rows' units.
const MOST_SHIFT: f64 = 0.2;
const MOST_WIDENING: f64 = 0.4;
/// Rows that the model holds nearly impossible: this share of all, and so many.
const MOST_STRANGE: (f64, usize) = (0.005, 16);
/// A direction that did not vary is scaled so that rounding stays well within this.
const BROKEN_TIE: f64 = 10.0;

/// Sums over the rows since the preprocessing was fixed.
#[derive(Default)]
pub(super) struct Drift {
    /// For each entry, of t and of t² − 1.
    sums: Vec<[f64; 2]>,
    strange: usize,
}

impl Drift {
    pub(super) fn add(&mut self, preprocessor: &Preprocessor, rows: &dyn Rows) {
        let (Preprocessor { coding, standardizer, basis, flat, .. }, mut coded) =
            (preprocessor, Coded::default());
        self.sums.resize(preprocessor.numbers(), [0.0; 2]);
        for row in 0..rows.len() {
            coding.encode(&Subset::values(rows, [row]), Gaps::AreUnknown, &mut coded);
            for (entry, (sums, x)) in
                self.sums.iter_mut().zip(&coded.numbers).enumerate().filter(|own| !own.1.1.is_nan())
            {
                let t =
                    ((x - standardizer.mean[entry]) / standardizer.scale[entry]).clamp(-FARTHEST, FARTHEST);
                *sums = [sums[0] + t, sums[1] + t * t - 1.0];
            }
            standardizer.standardise(&mut coded.numbers);
            let terms =
                |entry: usize| basis[entry].iter().zip(&coded.numbers).filter(|own| own.0.abs() > 1e-3);
            let y = |entry: usize| terms(entry).map(|(&factor, u)| f64::from(factor) * u).sum::<f64>();
            let breaks_a_tie = (basis.rows() - flat..basis.rows()).any(|entry| y(entry).abs() > BROKEN_TIE);
            self.strange += usize::from(coded.is_novel || breaks_a_tie);
        }
    }

    /// For a stream of so many rows in all.
    pub(super) fn is_great(&self, rows: usize) -> bool {
        let (rows, (share, fewest)) = (rows as f64, MOST_STRANGE);
        self.strange >= fewest.max((share * rows) as usize)
            || self
                .sums
                .iter()
                .any(|sums| sums[0].abs() > MOST_SHIFT * rows || sums[1] > MOST_WIDENING * rows)
    }
}
