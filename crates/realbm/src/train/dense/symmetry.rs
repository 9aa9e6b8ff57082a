//! Flips and turns of square patches, used as extra training rows where the data show that they are symmetries.

use crate::data::Layout;
use crate::data::preprocess::Preprocessor;
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, product};

/// A map counts as a symmetry if it changes the data's Gaussian by fewer nats than this, for each entry of z.
const TOLERANCE: f64 = 0.003;
/// Scrambling the pixels must change it this many times more, or the covariance is no evidence.
const CONTRAST: f64 = 10.0;

/// The side and channels of the patch that a row may be. Plain rows may be a grey patch, whole or in the
/// usual form for density models: with its mean removed and its last pixel dropped.
fn geometry(layout: &Layout, width: usize) -> Option<(usize, usize)> {
    match layout {
        Layout::Patches { side, channels } => Some((*side, *channels)),
        _ => [width, width + 1]
            .into_iter()
            .find(|pixels| pixels.isqrt().pow(2) == *pixels)
            .map(|pixels| (pixels.isqrt(), 1)),
    }
}

/// The map on z that gives each entry of a patch the value at `source(entry)`.
fn in_model_space(preprocessor: &Preprocessor, source: impl Fn(usize) -> usize) -> Mat64 {
    let (width, dim, scale) = (preprocessor.width(), preprocessor.dim, &preprocessor.standardizer.scale);
    // A dropped pixel is minus the sum of the others.
    let on_x =
        |row: usize, col: usize| if source(row) == width { -1.0 } else { f64::from(source(row) == col) };
    let on_u = Mat64::from_fn(width, width, |row, col| on_x(row, col) * scale[col] / scale[row]);
    let to_z = product(preprocessor.basis.to_f64().subrows(0, dim), on_u.as_ref());
    product(to_z.as_ref(), preprocessor.inverse().subcols(0, dim))
}

/// The Kullback-Leibler divergence that a map with determinant ±1 makes in a standard normal, for each entry.
fn distortion(map: &Mat64) -> f64 {
    0.5 * (map.squared_norm_l2() / map.nrows() as f64 - 1.0).abs()
}

/// Those of a square's seven flips and turns that leave the data's covariance as it is, as maps on z.
pub fn symmetries(layout: &Layout, preprocessor: &Preprocessor) -> Vec<Matrix> {
    let Some((side, channels)) = geometry(layout, preprocessor.width()) else { return Vec::new() };
    let moved = |place: &dyn Fn(usize, usize) -> (usize, usize)| {
        in_model_space(preprocessor, |entry| {
            let (row, col) = place(entry / channels / side, entry / channels % side);
            (row * side + col) * channels + entry % channels
        })
    };
    if distortion(&moved(&|row, col| (row, (col + row * side / 2) % side))) < CONTRAST * TOLERANCE {
        return Vec::new();
    }
    let candidate = |code: usize| {
        let mirror = |index: usize, bit: usize| if code & bit == 0 { index } else { side - 1 - index };
        moved(&|row, col| {
            if code & 4 == 0 { (mirror(row, 1), mirror(col, 2)) } else { (mirror(col, 1), mirror(row, 2)) }
        })
    };
    let kept = (1..8).map(candidate).filter(|map| distortion(map) < TOLERANCE);
    kept.map(|map| Matrix::from_fn(map.nrows(), map.ncols(), |row, col| map[(row, col)] as f32)).collect()
}
