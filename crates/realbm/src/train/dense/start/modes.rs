//! A table's [modes](Mode): a Gaussian for each group of its rows.

use super::super::batches::map_rows;
use super::super::groups::{FEWEST_ROWS, WIDEST, partition, select};
use crate::base::Result;
use crate::data::Rows;
use crate::data::preprocess::{Preprocessor, spread_over};
use crate::energy::Mode;
use crate::energy::modes::{level_chances, moments};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, inverse_factor, product};

/// Numbers that are searched for groups.
const MOST_SEARCHED: usize = 1 << 18;
/// A row is a stray if it is so many standard deviations farther from every mode than is usual.
const ASTRAY: f64 = 5.0;
const MOST_STRAYS: usize = 4;

/// A group's covariance, drawn toward a multiple of `usual` as far as its points cannot tell the two apart (Chen et al. 2010).
fn shrunk(own: &Mat64, count: usize, usual: &Mat64) -> Option<Mat64> {
    let (whitening, dim) = (inverse_factor(usual.as_ref())?, own.nrows() as f64);
    let white = product(product(whitening.as_ref(), own.as_ref()).as_ref(), whitening.transpose());
    let (trace, squares) = (white.diagonal().column_vector().sum(), white.squared_norm_l2());
    let pull =
        ((squares + trace * trace) / (count as f64 * (squares - trace * trace / dim).max(1e-300))).min(1.0);
    Some(own * (1.0 - pull) + usual * (pull * trace / dim))
}

fn real_part(sample: &Matrix, dim: usize) -> Mat64 {
    Mat64::from_fn(dim, sample.rows(), |at, row| sample[row][at].into())
}

/// One for each group of a sample's rows, the largest first.
fn groups(sample: &Matrix, preprocessor: &Preprocessor) -> Option<Vec<Mode>> {
    let (dim, total) = (preprocessor.dim, sample.rows() as f64);
    let (points, to_columns) = (real_part(sample, dim), preprocessor.inverse().subcols(0, dim).to_owned());
    let whole = partition(&points, &to_columns);
    let each = Vec::from_iter(whole.iter().map(|group| moments(&select(&points, group))));
    let pooled = whole
        .iter()
        .zip(&each)
        .map(|(group, own)| &own.1 * (group.len() as f64 / total))
        .reduce(|a, b| a + b)?;
    let mode = |(group, (centre, covariance)): (&Vec<usize>, (Vec<f64>, Mat64))| {
        let levels = (dim..).zip(preprocessor.coding.counts());
        let levels = levels.map(|(at, count)| level_chances(count, group.iter().map(|&row| sample[row][at])));
        Mode::new(
            group.len() as f64 / total,
            centre,
            &shrunk(&covariance, group.len(), &pooled)?,
            levels.collect(),
        )
    };
    whole.iter().zip(each).map(mode).collect()
}

/// The modes of the rows `seen`, and after them a mode at each of the farthest stray rows. Training would otherwise raise
/// the density at a stray without end, since no chain is there to lower it.
pub fn find(preprocessor: &Preprocessor, rows: &dyn Rows, seen: &[usize], seed: u64) -> Result<Vec<Mode>> {
    let dim = preprocessor.dim;
    if dim > WIDEST || seen.len() < 2 * FEWEST_ROWS {
        return Ok(Vec::new());
    }
    let some =
        Vec::from_iter(spread_over(seen.len(), (MOST_SEARCHED / dim).max(4 * WIDEST)).map(|at| seen[at]));
    let sample = map_rows(preprocessor, rows, &some, seed)?;
    let (points, mut modes) = (real_part(&sample, dim), groups(&sample, preprocessor).unwrap_or_default());
    let (mut nearest, known) = (vec![(f64::INFINITY, 0); some.len()], modes.len());
    for mode in 0..if known == 0 { 0 } else { known + MOST_STRAYS } {
        if mode >= known {
            let Some((row, &(square, host))) =
                nearest.iter().enumerate().max_by(|a, b| a.1.0.total_cmp(&b.1.0))
            else {
                break;
            };
            if square.sqrt() < (dim as f64).sqrt() + ASTRAY {
                break;
            }
            let mut stray = modes[host].clone();
            (stray.share, stray.centre) = (0.0, points.col_as_slice(row).to_vec());
            modes.push(stray);
        }
        let nearer = nearest
            .iter_mut()
            .zip(modes[mode].squared_distances(&points))
            .filter(|(best, own)| *own < best.0);
        nearer.for_each(|(best, own)| *best = (own, mode));
    }
    Ok(modes)
}
