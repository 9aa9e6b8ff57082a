//! Steadier estimates of the parts' log Z between rounds.
//!
//! A short annealing run can be out by several nats, which would hand one part its neighbours' rows, or starve it. But
//! a part has just been trained on the rows that it was dealt, so it should still claim about the same share of them
//! (Geyer 1994). Each estimate is weighed against that, by its own error.

use ndarray::{Array1, Array2, ArrayView1};

use crate::fitted::table::chances;

/// How many rows the last round's shares count for.
const WORTH: f64 = 1000.0;
const STEPS: usize = 40;

/// Each part's mean probability `r`, and mean of `r(1 − r)`, once `shifts` are added to the columns of `joint`.
fn moments(joint: &Array2<f64>, shifts: &Array1<f64>) -> [Array1<f64>; 2] {
    let mut sums = [(); 2].map(|()| Array1::zeros(shifts.len()));
    for row in joint.outer_iter() {
        let chances = chances(&(&row + shifts).to_vec());
        sums[1] += &chances.mapv(|chance| chance * (1.0 - chance));
        sums[0] += &chances;
    }
    sums.map(|sum| sum / joint.nrows().max(1) as f64)
}

/// What to add to each part's log densities, and the shares that the parts then have. `joint` has a row for each of some
/// rows, of which they had the shares `earlier`, and `errors` are those of their log Z.
pub fn steady(joint: &Array2<f64>, earlier: &[f64], errors: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let earlier = &ArrayView1::from(earlier) / earlier.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut shifts = Array1::zeros(errors.len());
    for _ in 0..if earlier.is_empty() { 0 } else { STEPS } {
        let [shares, slopes] = moments(joint, &shifts);
        for (part, shift) in shifts.iter_mut().enumerate() {
            let trust = WORTH * errors[part].powi(2);
            let newton = (trust * (earlier[part] - shares[part]) - *shift) / (trust * slopes[part] + 1.0);
            // The parts move at once, so each goes half way.
            *shift += 0.5 * newton.clamp(-2.0, 2.0);
        }
    }
    let [shares, _] = moments(joint, &shifts);
    (shifts.to_vec(), shares.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_estimate_gives_way_and_an_exact_one_does_not() {
        // Two unit normals at ∓1, the second with a log Z that is 5 too high.
        let at = |row: usize| (row as f64 - 49.5) / 20.0;
        let joint = Array2::from_shape_fn([100, 2], |(row, part)| [-at(row), at(row) - 5.0][part]);
        let (shifts, shares) = steady(&joint, &[0.5, 0.5], &[0.0, 3.0]);
        assert!(
            shifts[0] == 0.0 && (shifts[1] - 5.0).abs() < 0.02 && (shares[1] - 0.5).abs() < 0.005,
            "{shifts:?}"
        );
        assert_eq!(steady(&joint, &[0.5, 0.5], &[0.0, 0.0]).0, [0.0, 0.0]);
    }
}
