//! A network's [modes](Modes) as they cut a subspace.

use std::sync::Arc;

use super::subspace::Subspace;
use crate::energy::{Mode, Modes};
use crate::kernels::linalg::{Mat64, invert_definite, product};

/// A mode whose Gaussian gives the known cells so many nats less than another's is not worth a search of its own.
const IMPLAUSIBLE: f64 = 20.0;
const MOST_SEARCHED: usize = 4;

/// A mode's posterior over w and the open levels, and the log density that it gives the known cells, up to a constant.
fn cut(subspace: &Subspace<'_>, mode: &Mode) -> Option<(f64, Mode)> {
    let (dim, count, mut map) = (mode.centre.len(), subspace.missing.len(), subspace.to_y.to_f64());
    (0..dim).for_each(|at| map[(at, count)] -= mode.centre[at]);
    let white = product(mode.whitening().as_ref(), map.subrows(0, dim));
    map.subrows_mut(0, dim).copy_from(&white);
    let moments = product(map.transpose(), map.as_ref());
    let (covariance, log_determinant) = invert_definite(moments.submatrix(0, 0, count, count))?;
    let pull = moments.submatrix(0, count, count, 1);
    let centre: Mat64 = -product(covariance.as_ref(), pull);
    let least_square = moments[(count, count)] + product(pull.transpose(), centre.as_ref())[(0, 0)];
    let mut log_density = mode.share.ln() + mode.log_peak() - 0.5 * (least_square + log_determinant);

    let (mut allowed, mut levels) = (subspace.allowed.iter(), Vec::new());
    for (unit, chances) in mode.levels.iter().enumerate() {
        let kept = Vec::from_iter(
            chances.iter().zip(&mut allowed).map(|(chance, &allowed)| chance * f64::from(allowed)),
        );
        let total: f64 = kept.iter().sum();
        log_density += total.ln();
        if subspace.open.iter().any(|open| open.unit == unit) {
            levels.push(kept.iter().map(|chance| chance / total).collect());
        }
    }
    let mode = Mode::new(mode.share, centre.col_as_slice(0).to_vec(), &covariance, levels)?;
    log_density.is_finite().then_some((log_density, mode))
}

/// Those of a subspace, the likeliest first.
pub struct Cuts(Vec<(f64, Mode)>);

impl Cuts {
    pub fn new(subspace: &Subspace<'_>) -> Self {
        let modes = subspace.network.modes.iter().filter(|_| !subspace.missing.is_empty());
        let mut each =
            Vec::from_iter(modes.flat_map(|modes| modes.groups()).filter_map(|mode| cut(subspace, mode)));
        each.sort_by(|a, b| b.0.total_cmp(&a.0));
        Self(each)
    }

    pub fn all(&self) -> Option<Arc<Modes>> {
        Modes::new(self.0.iter().map(|own| own.1.clone()).collect()).map(Arc::new)
    }

    /// Those that the known cells leave a chance. Ones that overlap here are searched as one.
    pub fn plausible(&self) -> Vec<Mode> {
        let mut apart = Vec::<Mode>::new();
        for (_, mode) in self.0.iter().filter(|own| own.0 > self.0[0].0 - IMPLAUSIBLE) {
            let centre = Mat64::from_fn(mode.centre.len(), 1, |at, _| mode.centre[at]);
            if apart.iter().all(|other| other.squared_distances(&centre)[0] > 9.0) {
                apart.push(mode.clone());
            }
        }
        apart.truncate(MOST_SEARCHED);
        apart
    }
}
