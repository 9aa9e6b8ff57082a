//! Clusters in a table's rows. Near a Gaussian the pull toward them is weak, so units must start on them.

use rand::RngExt;

use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, eigen, product};
use crate::kernels::random::ScalarRandom;

/// The share of an entry's variance that may be left within two groups: a Gaussian leaves 0.36, a uniform 0.25.
const MOST_WITHIN: f64 = 0.18;
const FEWEST_ROWS: usize = 8;
const LLOYD_ROUNDS: usize = 12;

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

/// The rows of one k-means cluster, as a Gaussian.
pub struct Cluster {
    pub share: f64,
    pub centre: Vec<f64>,
    /// Ascending.
    pub variances: Vec<f64>,
    /// A column for each variance.
    pub axes: Mat64,
}

fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Greedy k-means++ (Arthur and Vassilvitskii 2007): each centre is the best of a few draws.
fn seed_centres(sample: &Matrix, count: usize, random: &mut ScalarRandom) -> Matrix {
    let (mut centres, mut nearest) = (Matrix::zeros(count, sample.cols()), vec![1e6f32; sample.rows()]);
    for centre in 0..count {
        let draw = |_| {
            let mut left = random.random::<f32>() * nearest.iter().sum::<f32>();
            let passed = |distance: &f32| {
                left -= distance;
                left <= 0.0
            };
            let chosen = nearest.iter().position(passed).unwrap_or(0);
            let then = |(row, distance): (usize, &f32)| {
                distance.min(squared_distance(&sample[row], &sample[chosen]))
            };
            let distances: Vec<f32> = nearest.iter().enumerate().map(then).collect();
            (distances.iter().sum::<f32>(), chosen, distances)
        };
        if let Some((_, chosen, distances)) = (0..4).map(draw).min_by(|a, b| a.0.total_cmp(&b.0)) {
            centres[centre].copy_from_slice(&sample[chosen]);
            nearest = distances;
        }
    }
    centres
}

/// `count` clusters. A small one's covariance leans on that of all the rows, which is the identity.
pub fn k_means(sample: &Matrix, count: usize, random: &mut ScalarRandom) -> Vec<Cluster> {
    let (dim, mut centres, mut members) =
        (sample.cols(), seed_centres(sample, count, random), vec![Vec::new(); count]);
    for _ in 0..LLOYD_ROUNDS {
        members.iter_mut().for_each(Vec::clear);
        for row in 0..sample.rows() {
            let distances =
                (0..count).map(|centre| (squared_distance(&sample[row], &centres[centre]), centre));
            if let Some((_, centre)) = distances.min_by(|a, b| a.0.total_cmp(&b.0)) {
                members[centre].push(row);
            }
        }
        for (centre, rows) in members.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            for (entry, mean) in centres[centre].iter_mut().enumerate() {
                *mean = rows.iter().map(|&row| sample[row][entry]).sum::<f32>() / rows.len() as f32;
            }
        }
    }
    let cluster = |(centre, rows): (usize, &Vec<usize>)| {
        let offsets = Mat64::from_fn(dim, rows.len(), |entry, index| {
            (sample[rows[index]][entry] - centres[centre][entry]).into()
        });
        let (sums, axes) = eigen(product(offsets.as_ref(), offsets.transpose()).as_ref())
            .unwrap_or_else(|| (vec![0.0; dim], Mat64::identity(dim, dim)));
        let (size, prior) = (rows.len() as f64, (dim * dim) as f64 / 8.0);
        Cluster {
            share: (size + 0.5) / sample.rows() as f64,
            centre: centres[centre].iter().map(|&mean| mean.into()).collect(),
            variances: sums.iter().map(|sum| (sum.max(0.0) + prior) / (size + prior)).collect(),
            axes,
        }
    };
    members.iter().enumerate().map(cluster).collect()
}
