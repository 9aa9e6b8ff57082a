//! Flips and turns of square patches, used as extra training rows where the data show that they are symmetries.

use crate::base::Choice;
use crate::data::preprocess::Preprocessor;
use crate::data::{Layout, Square, Turn};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, product};

/// A map counts as a symmetry if it changes the data's Gaussian by fewer nats than this, for each entry of z.
const TOLERANCE: f64 = 0.003;
/// Scrambling the pixels must change it this many times more, or the covariance is no evidence.
const CONTRAST: f64 = 10.0;

/// The map on z that gives each entry of a patch the value of its source.
fn in_model_space(preprocessor: &Preprocessor, sources: &[usize]) -> Mat64 {
    let (width, dim, scale) = (preprocessor.width(), preprocessor.dim, &preprocessor.standardizer.scale);
    // A dropped pixel is minus the sum of the others.
    let on_x =
        |row: usize, col: usize| if sources[row] == width { -1.0 } else { f64::from(sources[row] == col) };
    let on_u = Mat64::from_fn(width, width, |row, col| on_x(row, col) * scale[col] / scale[row]);
    let to_z = product(preprocessor.basis.to_f64().subrows(0, dim), on_u.as_ref());
    product(to_z.as_ref(), preprocessor.inverse().subcols(0, dim))
}

/// The Kullback-Leibler divergence that a map with determinant ±1 makes in a standard normal, for each entry.
fn distortion(map: &Mat64) -> f64 {
    0.5 * (map.squared_norm_l2() / map.nrows() as f64 - 1.0).abs()
}

/// Those of a square's seven flips and turns that leave the data's covariance as it is, each with its map on z.
pub fn symmetries(layout: &Layout, preprocessor: &Preprocessor) -> Vec<(Turn, Matrix)> {
    let Some(square @ Square { side, .. }) = Square::of(layout, preprocessor.width()) else {
        return Vec::new();
    };
    let scrambled = square.sources(|row, col| (row, (col + row * side / 2) % side));
    if distortion(&in_model_space(preprocessor, &scrambled)) < CONTRAST * TOLERANCE {
        return Vec::new();
    }
    let maps = Turn::all().map(|turn| (turn, in_model_space(preprocessor, &square.turned(turn))));
    maps.filter(|(_, map)| distortion(map) < TOLERANCE)
        .map(|(turn, map)| (turn, Matrix::from_f64(&map)))
        .collect()
}

pub fn turns_choice(count: usize) -> Choice {
    let reason = "those that leave the rows' covariance as it is are used as more rows";
    Choice::new("symmetries", format!("{count} of 7 flips and turns"), reason)
}
