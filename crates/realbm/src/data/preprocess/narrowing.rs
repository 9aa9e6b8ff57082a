//! The space of one part of a mixture: that of the whole data, whitened again for the part's own rows.
//!
//! Legal values and flat directions stay the whole's, and so does the noise, which keeps a part from collapsing onto a
//! repeated value.

use super::Preprocessor;
use super::columns::{finely_blurred, rewarped};
use super::spectrum::shrink;
use super::whitening::{Axes, MOST_INDEPENDENT, kurtosis_axes};
use crate::base::{Error, Result};
use crate::data::Rows;
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, column_mean, eigen, gram, product};

impl Preprocessor {
    /// The same map, with the noise that a part needs.
    pub fn finely_blurred(&self) -> Result<Self> {
        self.remapped(finely_blurred(self.standardizer.clone()), self.basis.clone())
    }

    /// The same map, with [other warps](rewarped).
    pub fn rewarped(&self, rows: &dyn Rows, straight: bool) -> Result<Self> {
        if !self.standardizer.is_warped() {
            return Ok(self.clone());
        }
        self.remapped(rewarped(&self.standardizer, &self.real_part(rows), straight), self.basis.clone())
    }

    /// The map under which the columns of `z`, which are in this map's space, are white. With `recentre` their mean
    /// is 0 too.
    pub fn narrowed(&self, z: &Mat64, recentre: bool, axes: Axes) -> Result<Self> {
        let (dim, width, count) = (self.dim, self.numbers(), z.ncols() as f64);
        let centre = if recentre { column_mean(z.as_ref()) } else { Mat64::zeros(dim, 1) };
        let centred = Mat64::from_fn(dim, z.ncols(), |entry, row| z[(entry, row)] - centre[(entry, 0)]);
        let (variances, rotation) = eigen((gram(centred.as_ref()) / count).as_ref())
            .ok_or_else(|| Error::data("the covariance of a part's rows cannot be computed"))?;
        let projected = product(rotation.transpose(), centred.as_ref());
        let variances = shrink(&variances, &projected, count);
        let whitened = |matrix: faer::MatRef<'_, f64>| {
            Mat64::from_fn(dim, matrix.ncols(), |row, col| matrix[(row, col)] / variances[row].sqrt())
        };
        let independent = (axes == Axes::Independent && dim <= MOST_INDEPENDENT)
            .then(|| kurtosis_axes(&whitened(projected.as_ref())));
        let turn = independent.flatten().unwrap_or_else(|| rotation.clone());
        let inner = product(turn.as_ref(), whitened(rotation.transpose()).as_ref());
        let to_z = product(inner.as_ref(), self.basis.to_f64().subrows(0, dim));
        let entry = |row, col| if row < dim { to_z[(row, col)] as f32 } else { self.basis[row][col] };
        let mut standardizer = self.standardizer.clone();
        standardizer.recentre(product(self.inverse().subcols(0, dim), centre.as_ref()).col_as_slice(0));
        self.remapped(standardizer, Matrix::from_fn(width, width, entry))
    }
}
