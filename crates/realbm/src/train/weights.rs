//! Row weights. Updates draw each row in proportion to its weight, and whatever is measured on some rows sees a
//! resample of them. The preprocessing counts rows equally, so that it misses no rare value.

use std::cmp::Ordering;

use crate::base::{Choice, Error, Message, Result, message};
use crate::data::preprocess::spread_over;
use crate::data::{Rows, Subset};

/// A larger table is left in its own order.
const MOST_CELLS_SORTED: usize = 1 << 22;
/// A row with more copies is a common value, and no weight that was written out.
const MOST_COPIES: f64 = 8.0;

/// The rows of a weighted fit.
pub struct Weighted {
    /// Those that count.
    pub rows: Vec<usize>,
    /// As shares of the greatest, unless they are all equal.
    pub weights: Option<Vec<f64>>,
    pub choice: Option<Choice>,
}

/// The positions and weights of those of `count` rows or images that have any, as shares of the greatest.
pub fn positive(
    weights: &[f64],
    count: usize,
    place: impl Fn(usize) -> Message,
) -> Result<(Vec<usize>, Vec<f64>)> {
    if weights.len() != count {
        return Err(Error::setting("weights", format!("must have {count} entries, not {}", weights.len())));
    }
    if let Some(bad) = weights.iter().position(|weight| !(0.0..=f64::MAX).contains(weight)) {
        let found = if weights[bad].is_nan() { "missing".to_owned() } else { weights[bad].to_string() };
        return Err(Error::data(message![
            place(bad),
            format!(": its weight is {found}, and must be a finite number, 0 or more")
        ]));
    }
    let greatest = weights.iter().copied().fold(0.0, f64::max);
    if greatest == 0.0 && count > 0 {
        return Err(Error::data("every weight is zero, so there is nothing to fit"));
    }
    Ok(weights.iter().map(|weight| weight / greatest).enumerate().filter(|&(_, weight)| weight > 0.0).unzip())
}

/// Refuse any `weights` of these rows that [`positive`] would.
pub fn check_weights(weights: Option<&[f64]>, rows: &dyn Rows) -> Result<()> {
    weights.map_or(Ok(()), |weights| positive(weights, rows.len(), |row| rows.locate(row).into()).map(drop))
}

/// How many rows of equal weight these are worth (Kish 1965).
pub fn effective_size(weights: &[f64]) -> f64 {
    let greatest = weights.iter().copied().fold(0.0, f64::max);
    let moment = |power| weights.iter().map(|weight| (weight / greatest).powi(power)).sum::<f64>();
    moment(1).powi(2) / moment(2)
}

impl Weighted {
    /// `None` if the rows are to be fitted as they stand. Weights give the same model as copies of distinct rows do,
    /// since both are put in the order of their values.
    pub fn new(rows: &dyn Rows, weights: Option<&[f64]>) -> Result<Option<Self>> {
        let Some(weights) = weights else { return Ok(Self::of_copies(rows)) };
        let (chosen, shares) = positive(weights, rows.len(), |row| rows.locate(row).into())?;
        let mut counted = Vec::from_iter(chosen.into_iter().zip(shares));
        if can_sort(rows) && counted.iter().any(|&(_, share)| share < 1.0) {
            let order = by_values(rows);
            counted.sort_by(|a, b| order(a.0, b.0));
        }
        Ok(Some(Self::of(counted, None)))
    }

    fn of_copies(rows: &dyn Rows) -> Option<Self> {
        let order = is_written_out(rows).then(|| by_values(rows))?;
        let mut sorted = Vec::from_iter(0..rows.len());
        sorted.sort_by(|&a, &b| order(a, b));
        let copies = sorted.chunk_by(|&a, &b| order(a, b).is_eq());
        let counts = Vec::from_iter(copies.map(|copies| (copies[0], copies.len() as f64)));
        let reason =
            format!("a quarter of the rows repeat the one before, and none has over {MOST_COPIES} copies");
        (counts.len() > 1 && counts.iter().all(|&(_, count)| count <= MOST_COPIES))
            .then(|| Self::of(counts, Some(reason)))
    }

    /// `from_copies` says why copies were taken for weights, if they were.
    fn of(counted: Vec<(usize, f64)>, from_copies: Option<String>) -> Self {
        let greatest = counted.iter().map(|&(_, weight)| weight).fold(0.0, f64::max);
        let (rows, weights): (Vec<_>, Vec<_>) =
            counted.into_iter().map(|(row, weight)| (row, weight / greatest)).unzip();
        let weights = weights.iter().any(|&weight| weight < 1.0).then_some(weights);
        let worth = weights.as_deref().map_or(rows.len() as f64, effective_size);
        let chosen = format!("{} rows, which the other choices count as {worth:.0}", rows.len());
        let reason =
            from_copies.or(weights.as_ref().map(|_| "uneven weights are worth fewer equal rows".to_owned()));
        Self { rows, weights, choice: reason.map(|reason| Choice::new("weights", chosen, reason)) }
    }
}

fn can_sort(rows: &dyn Rows) -> bool {
    (1..=MOST_CELLS_SORTED).contains(&rows.len().saturating_mul(rows.width())) && rows.group(0).is_none()
}

fn compare(a: &[f64], b: &[f64]) -> Ordering {
    a.iter().zip(b).map(|(a, b)| a.total_cmp(b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Whether a quarter of the rows repeat the one before, as they do where counts were written out.
fn is_written_out(rows: &dyn Rows) -> bool {
    let is_copy = |&row: &usize| {
        let pair = Subset::values(rows, [row, row + 1]);
        compare(&pair[..rows.width()], &pair[rows.width()..]).is_eq()
    };
    let looked_at = spread_over(rows.len().saturating_sub(1), 1024);
    can_sort(rows) && 4 * looked_at.clone().filter(is_copy).count() >= looked_at.count().max(1)
}

/// The order of two rows, given by number.
fn by_values(rows: &dyn Rows) -> impl Fn(usize, usize) -> Ordering {
    let (values, width) = (Subset::values(rows, 0..rows.len()), rows.width());
    move |a, b| compare(&values[a * width..][..width], &values[b * width..][..width])
}

/// Running totals of some weights, to pick by.
#[derive(Debug, Clone)]
pub struct Shares(Vec<f64>);

impl Shares {
    pub fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        let add = |total: &mut f64, weight| {
            *total += weight;
            Some(*total)
        };
        Self(weights.into_iter().scan(0.0, add).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The one that lies at the share `at` of the total.
    pub fn pick(&self, at: f64) -> usize {
        let last = self.0.len() - 1;
        self.0.partition_point(|&total| total <= at * self.0[last]).min(last)
    }

    /// Pick number `position` of an endless sequence in which every stretch is close to the weights.
    pub fn pick_in_turn(&self, position: u64) -> usize {
        const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
        self.pick(position.wrapping_mul(GOLDEN) as f64 / u64::MAX as f64)
    }
}

/// The rows `chosen` in the proportions of their weights, as many as those are worth.
pub fn resample(chosen: &[usize], weights: Option<&[f64]>) -> Vec<usize> {
    let Some(weights) = weights.filter(|_| !chosen.is_empty()) else { return chosen.to_vec() };
    let own = Vec::from_iter(chosen.iter().map(|&row| weights[row]));
    let (count, shares) = (effective_size(&own).round() as usize, Shares::new(own));
    (0..count).map(|index| chosen[shares.pick((index as f64 + 0.5) / count as f64)]).collect()
}
