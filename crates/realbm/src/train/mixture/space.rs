//! The space that rows are clustered in.

use crate::base::Result;
use crate::data::preprocess::{Preprocessor, spread_over};
use crate::data::{Rows, Subset};
use crate::infer::conditional::has_missing;
use crate::kernels::linalg::{Mat64, eigen, mean_and_variance, product};
use crate::train::dense::part::completed;

/// Wider rows are clustered in this many of their leading directions.
const MOST_CLUSTERED: usize = 96;
const ROWS_COMPARED: usize = 2048;

/// Entries in a point, for a z of so many.
pub fn clustered_dim(dim: usize) -> usize {
    dim.min(MOST_CLUSTERED)
}

/// A cluster of fewer has no covariance to speak of.
pub fn fewest_points(dim: usize) -> usize {
    clustered_dim(dim) + 10
}

pub struct Space {
    preprocessor: Preprocessor,
    /// From z to a point.
    directions: Mat64,
}

/// The map from z to what is clustered.
fn leading_directions(preprocessor: &Preprocessor) -> Mat64 {
    let (dim, to_u) = (preprocessor.dim, preprocessor.inverse().subcols(0, preprocessor.dim));
    let found = (dim > MOST_CLUSTERED).then(|| eigen(product(to_u.transpose(), to_u).as_ref())).flatten();
    let leading =
        |(_, axes): (_, Mat64)| axes.subcols(dim - MOST_CLUSTERED, MOST_CLUSTERED).transpose().to_owned();
    found.map_or_else(|| Mat64::identity(dim, dim), leading)
}

impl Space {
    /// The whole data's z. Where that is warped, also the straight one, in which clusters may keep their shape better.
    pub fn candidates(whole: &Preprocessor, rows: &dyn Rows) -> Result<Vec<Self>> {
        let has_other = whole.standardizer.is_warped() && whole.dim <= MOST_CLUSTERED;
        let straight = has_other.then(|| whole.rewarped(rows, true)).transpose()?;
        let space = |preprocessor| Self { directions: leading_directions(&preprocessor), preprocessor };
        Ok([whole.clone()].into_iter().chain(straight).map(space).collect())
    }

    /// A column for each row.
    pub fn points(&self, rows: &dyn Rows, chosen: &[usize], seed: u64) -> Result<Mat64> {
        Ok(product(self.directions.as_ref(), completed(&self.preprocessor, rows, chosen, seed)?.as_ref()))
    }

    /// What makes the points' log densities comparable between the candidates.
    pub fn log_bends(&self, points: &Mat64) -> Vec<f64> {
        let to_u = product(
            self.preprocessor.inverse().subcols(0, self.preprocessor.dim),
            self.directions.transpose(),
        );
        let u = product(to_u.as_ref(), points.as_ref());
        (0..u.ncols()).map(|point| self.preprocessor.standardizer.log_bend(u.col_as_slice(point))).collect()
    }
}

/// The places in `chosen` of the rows to cluster. Cells that are filled from one Gaussian blur the clusters, so rows that
/// lack any are left for later, unless they are most or are unlike the others, as a cluster that lacks a column is.
pub fn clear_rows(rows: &dyn Rows, chosen: &[usize]) -> Vec<usize> {
    const STANDARD_ERRORS: f64 = 4.5;
    let is_whole = |&place: &usize| !has_missing(&Subset::values(rows, [chosen[place]]));
    let (whole, gapped): (Vec<_>, Vec<_>) = (0..chosen.len()).partition(is_whole);
    if gapped.is_empty() {
        return whole;
    }
    let some = |places: &[usize]| {
        Subset::values(rows, spread_over(places.len(), ROWS_COMPARED).map(|at| chosen[places[at]]))
    };
    let sides = [some(&whole), some(&gapped)];
    let differs = |column: usize| {
        let [(mean, variance, count), (other_mean, other_variance, others)] =
            sides.each_ref().map(|values| {
                let known = Vec::from_iter(
                    values.iter().skip(column).step_by(rows.width()).copied().filter(|x| !x.is_nan()),
                );
                let (mean, variance) = mean_and_variance(&known);
                (mean, variance, known.len() as f64)
            });
        (mean - other_mean).abs()
            > STANDARD_ERRORS * (variance.max(other_variance) * (1.0 / count + 1.0 / others)).sqrt()
    };
    if whole.len() < gapped.len() || (0..rows.width()).any(differs) {
        (0..chosen.len()).collect()
    } else {
        whole
    }
}
