//! Which rows are held out. A row's own values decide, so copies stay together and no list of rows is kept.

use crate::base::Result;
use crate::data::preprocess::{Standardizer, spread_over};
use crate::data::{Rows, Subset, row_seed};
use crate::fitted::dense::Split;
use crate::kernels::random::derive_seed;

/// More held-out rows than this would tell little more.
pub const MOST_ROWS: usize = 8192;
/// With fewer distinct rows or groups than this, none can be spared.
const FEWEST_KEYS: usize = 12;
const ROWS_SURVEYED: usize = 1 << 17;
/// Values are compared to this many parts of a standard deviation, so that a change of units changes nothing.
const RESOLUTION: f64 = 4096.0;
const KEYS: f64 = u64::MAX as f64;

#[derive(Debug, Clone, Copy, Default)]
pub struct HeldOut {
    seed: u64,
    /// Rows whose keys are below this are held out.
    threshold: u64,
    /// See [`Split::as_given`]. The standardizer then has no say, since it is of the rows' real part alone.
    as_given: bool,
}

impl HeldOut {
    /// Hold out about `fraction` of the rows. Gives the numbers of up to [`MOST_ROWS`] of them.
    pub fn choose(
        rows: &dyn Rows,
        (standardizer, as_given): (&Standardizer, bool),
        fraction: f64,
        seed: u64,
    ) -> Result<(Self, Vec<usize>)> {
        let mut split = Self { seed, threshold: 0, as_given };
        let keys = split.keys(rows, standardizer)?;
        let distinct: Vec<u64> = keys.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0).collect();
        if distinct.len() < FEWEST_KEYS {
            return Ok((split, Vec::new()));
        }
        // Rows that come in groups vary by group, so a large source still gives its full share.
        let fraction = if rows.group(0).is_some() && !as_given {
            fraction
        } else {
            fraction.min((MOST_ROWS as f64 / rows.len() as f64).max(0.02))
        };
        let wanted = keys[((keys.len() as f64 * fraction) as usize).min(keys.len() - 1)].0;
        split.threshold = wanted.clamp(distinct[1], distinct[distinct.len() - 2]);
        Ok((split, split.members(&keys)))
    }

    /// Hold out what an earlier fit would have, unless that is most of these rows.
    pub fn inherit(
        rows: &dyn Rows,
        standardizer: &Standardizer,
        earlier: Split,
    ) -> Result<(Self, Vec<usize>)> {
        let split = Self::from(earlier);
        let keys = split.keys(rows, standardizer)?;
        let is_most = keys[keys.len() / 2].0 < split.threshold;
        Ok(if is_most { Default::default() } else { (split, split.members(&keys)) })
    }

    /// Some rows' keys and numbers, in order.
    fn keys(&self, rows: &dyn Rows, standardizer: &Standardizer) -> Result<Vec<(u64, usize)>> {
        let mut values = vec![0.0; rows.width()];
        let key =
            |row| standardizer.read(rows, row, &mut values).map(|()| (self.key(rows, row, &values), row));
        let mut keys = spread_over(rows.len(), ROWS_SURVEYED).map(key).collect::<Result<Vec<_>>>()?;
        keys.sort_unstable();
        Ok(keys)
    }

    fn members(&self, keys: &[(u64, usize)]) -> Vec<usize> {
        spread_over(keys.partition_point(|key| key.0 < self.threshold), MOST_ROWS)
            .map(|index| keys[index].1)
            .collect()
    }

    fn key(&self, rows: &dyn Rows, row: usize, standardised: &[f64]) -> u64 {
        let mix = |key: u64, value: &f64| {
            (key.rotate_left(23) ^ ((value * RESOLUTION + 1_000_000_000.318) as i64).cast_unsigned())
                .wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        derive_seed(
            derive_seed(self.seed, 0),
            rows.group(row).unwrap_or_else(|| match self.as_given {
                true => row_seed(&Subset::values(rows, [row])),
                false => standardised.iter().fold(0, mix),
            }),
        )
    }

    /// Cut to its leading bits, since the exact threshold is a hash of one row.
    pub fn stored(&self) -> Split {
        Split { seed: self.seed, share: (self.threshold >> 44 << 44) as f64 / KEYS, as_given: self.as_given }
    }

    pub fn is_empty(&self) -> bool {
        self.threshold == 0
    }

    pub fn holds(&self, rows: &dyn Rows, row: usize, standardised: &[f64]) -> bool {
        !self.is_empty() && self.key(rows, row, standardised) < self.threshold
    }
}

impl From<Split> for HeldOut {
    fn from(Split { seed, share, as_given }: Split) -> Self {
        Self { seed, threshold: (share * KEYS) as u64, as_given }
    }
}

/// Those of `candidates` whose row, which `row_of` gives, is not held out.
pub fn unheld(
    standardizer: &Standardizer,
    rows: &dyn Rows,
    split: HeldOut,
    candidates: impl Iterator<Item = usize>,
    row_of: impl Fn(usize) -> usize,
) -> Result<Vec<usize>> {
    if split.is_empty() {
        return Ok(candidates.collect());
    }
    let (mut values, mut kept) = (vec![0.0; rows.width()], Vec::new());
    for candidate in candidates {
        standardizer.read(rows, row_of(candidate), &mut values)?;
        if !split.holds(rows, row_of(candidate), &values) {
            kept.push(candidate);
        }
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Dense;

    #[test]
    fn copies_of_a_row_are_on_one_side() {
        let values: Vec<f64> = (0..2000).map(|index| f64::from(index % 1700).sin()).collect();
        let rows = Dense::new(&values, 2).unwrap();
        let standardizer = Standardizer::fit(&rows, 0..1000).unwrap().0;
        let held = HeldOut::choose(&rows, (&standardizer, false), 0.1, 3).unwrap().1;
        assert!((95..=105).contains(&held.len()));
        assert!(held.iter().any(|&row| row < 150));
        assert!((0..150).all(|row| held.contains(&row) == held.contains(&(row + 850))));
    }
}
