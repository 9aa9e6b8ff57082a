//! Clusters in a table's rows. Near a Gaussian the pull toward them is weak, so units must start on them.

use crate::kernels::Matrix;

/// The share of an entry's variance that may be left within two groups: a Gaussian leaves 0.36, and a ring
/// of clusters as little as 0.16.
const MOST_WITHIN: f64 = 0.11;
const FEWEST_ROWS: usize = 8;

/// Two groups along one entry of z.
#[derive(Debug, Clone, Copy)]
pub struct Split {
    pub entry: usize,
    pub low: f32,
    pub high: f32,
    /// One over the variance within the groups.
    pub precision: f32,
    /// Of the high group.
    pub log_odds: f32,
}

/// The entries whose values fall in two clear groups, clearest first.
pub fn splits(sample: &Matrix) -> Vec<Split> {
    let split = |entry: usize| {
        let mut values: Vec<f64> = sample.column(entry).map(f64::from).collect();
        values.sort_unstable_by(f64::total_cmp);
        let (count, total) = (values.len() as f64, values.iter().sum::<f64>());
        let squares: f64 = values.iter().map(|value| value * value).sum();
        let (mut below, mut best) = (0.0, (f64::MAX, 0.0, 0.0));
        for (index, value) in values[..values.len().saturating_sub(FEWEST_ROWS)].iter().enumerate() {
            below += value;
            let low = (index + 1) as f64;
            let within = squares - below * below / low - (total - below).powi(2) / (count - low);
            if index + 1 >= FEWEST_ROWS && within < best.0 {
                best = (within, low, below);
            }
        }
        let (within, low, below) = best;
        (within < MOST_WITHIN * (squares - total * total / count)).then(|| Split {
            entry,
            low: (below / low) as f32,
            high: ((total - below) / (count - low)) as f32,
            precision: (within / count).max(1e-3).recip() as f32,
            log_odds: ((count - low) / low).ln() as f32,
        })
    };
    let mut splits: Vec<Split> = (0..sample.cols()).filter_map(split).collect();
    splits.sort_by(|a, b| b.precision.total_cmp(&a.precision));
    splits
}
