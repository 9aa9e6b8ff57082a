//! Columns that are exact weighted sums of others.

use serde::{Deserialize, Serialize};

use crate::kernels::linalg::{dot, mean_and_variance};

/// A sum holds if it is off by less than this share of its terms, which allows for 32 bits.
const TOLERANCE: f64 = 4e-7;
/// A column is tried as a sum if the others leave it less than this share of its spread.
const LEFT_OVER: f64 = 1e-4;
const SPARE_ROWS: usize = 10;
const MOST_ROWS: usize = 2048;

/// `constant + Σ factor · column = 0`. The first term is the total, whose factor is −1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    pub terms: Vec<(usize, f64)>,
    constant: f64,
}

impl Sum {
    /// How far a row is from keeping it; NaN if a term is missing.
    pub fn excess(&self, row: &[f64]) -> f64 {
        self.terms.iter().fold(self.constant, |sum, &(column, factor)| sum + factor * row[column])
    }

    pub fn is_broken_by(&self, row: &[f64]) -> bool {
        self.excess(row).abs()
            > TOLERANCE * self.terms.iter().map(|&(column, factor)| (factor * row[column]).abs()).sum::<f64>()
    }
}

/// The shortest decimal within `slack` of `x`.
fn simplest(x: f64, slack: f64) -> f64 {
    (0..12).map(|decimals| super::rounded(x, decimals)).find(|near| (near - x).abs() <= slack).unwrap_or(x)
}

/// Those that the whole rows of `sample` suggest, among some of its `width` columns. No total is a term of another.
pub fn find(sample: &[f64], width: usize, columns: &[usize]) -> Vec<Sum> {
    let is_whole = |row: &&[f64]| columns.iter().all(|&column| !row[column].is_nan());
    let rows = Vec::from_iter(sample.chunks(width).filter(is_whole).take(MOST_ROWS));
    if rows.len() < columns.len() + SPARE_ROWS {
        return Vec::new();
    }
    let values = |column: usize| Vec::from_iter(rows.iter().map(|row| row[column]));
    let mut order =
        Vec::from_iter(columns.iter().map(|&column| (column, mean_and_variance(&values(column)))));
    order.retain(|(_, (_, variance))| variance.is_normal());
    // A total varies more than its terms, so it comes after them.
    order.sort_by(|a, b| a.1.1.total_cmp(&b.1.1));
    // Gram and Schmidt's method. Each vector is followed by the factors of the columns that make it.
    let (mut basis, mut sums, count) = (Vec::<Vec<f64>>::new(), Vec::new(), rows.len());
    for (place, &(total, (mean, variance))) in order.iter().enumerate() {
        let mut vector = Vec::from_iter(rows.iter().map(|row| row[total] - mean));
        vector.extend((0..order.len()).map(|other| f64::from(other == place)));
        for earlier in &basis {
            let along = dot(&earlier[..count], &vector);
            vector.iter_mut().zip(earlier).for_each(|(own, earlier)| *own -= along * earlier);
        }
        let (length, slack) = (dot(&vector[..count], &vector).sqrt(), LEFT_OVER * variance.sqrt());
        if length > slack * (count as f64).sqrt() {
            basis.push(vector.iter().map(|entry| entry / length).collect());
            continue;
        }
        let term = |(&(column, (_, own)), &factor): (&(usize, (f64, f64)), &f64)| {
            (column, simplest(-factor, 0.1 * slack / own.sqrt()))
        };
        let terms = order[..place].iter().zip(&vector[count..]).map(term).filter(|term| term.1 != 0.0);
        let mut sum = Sum { terms: [(total, -1.0)].into_iter().chain(terms).collect(), constant: 0.0 };
        sum.constant =
            simplest(-rows.iter().map(|row| sum.excess(row)).sum::<f64>() / count as f64, 0.1 * slack);
        sums.push(sum);
    }
    sums
}
