//! Normalised densities along a line and over the plane, all through [`Model::score`].

use realbm::data::Dense;
use realbm::{Context, Kind, Model, Params, Result};
use serde::Serialize;

use super::geometry::spaced;

/// The share of the probability inside each contour, from the outermost.
const SHARES: [f64; 6] = [0.99, 0.95, 0.8, 0.6, 0.4, 0.2];
const GRID_SIDE: usize = 81;

/// The density of a model with one visible unit at each of `x`.
pub fn curve(model: &Model, x: &[f64], ctx: &Context) -> Result<Vec<f64>> {
    Ok(model.score(&Dense::new(x, 1)?, ctx)?.into_iter().map(f64::exp).collect())
}

/// A Gaussian's density, which is that of a Gaussian-Bernoulli RBM without weights.
pub fn gaussian_curve(mean: f64, variance: f64, x: &[f64], ctx: &Context) -> Result<Vec<f64>> {
    let params = Params::new()
        .with("weights", &[1, 1], [0.0])
        .with("hidden_bias", &[1], [0.0])
        .with("precision", &[1], [1.0 / variance])
        .with("visible_bias", &[1], [mean / variance]);
    curve(&Model::from_params(Kind::Grbm, &params)?, x, ctx)
}

/// The part of the plane that a picture shows.
#[derive(Clone, Copy, Serialize)]
pub struct Window {
    pub x: [f64; 2],
    pub y: [f64; 2],
}

impl Window {
    /// The same for every picture of two visible units.
    pub const STANDARD: Self = Self { x: [-4.0, 4.0], y: [-4.0, 4.0] };
}

/// Log densities on a square grid, by rows from the bottom, and the levels to draw contours at.
#[derive(Serialize)]
pub struct Grid {
    window: Window,
    side: usize,
    values: Vec<f32>,
    levels: Vec<f32>,
    /// The probability that lies above each level and in the window, and all that lies in the window.
    shares: Vec<f64>,
    inside: f64,
}

impl Grid {
    pub fn of(model: &Model, window: Window, ctx: &Context) -> Result<Self> {
        let (xs, ys) = (spaced(window.x, GRID_SIDE), spaced(window.y, GRID_SIDE));
        let nodes: Vec<f64> = ys.iter().flat_map(|&y| xs.iter().flat_map(move |&x| [x, y])).collect();
        let scores = model.score(&Dense::new(&nodes, 2)?, ctx)?;
        let (contours, inside) = contours(&scores.to_vec(), ((xs[1] - xs[0]) * (ys[1] - ys[0])).ln());
        // JSON has no infinity, and nothing is drawn so far down.
        let values = scores.iter().map(|&score| score.max(-1e6) as f32).collect();
        let (levels, shares) = contours.into_iter().unzip();
        Ok(Self { window, side: GRID_SIDE, values, levels, shares, inside })
    }
}

/// The log density above which each of [`SHARES`] lies, with that share, and then the share in the window. Where the
/// window holds less than a share, one contour at a thousandth of the peak stands for it.
fn contours(scores: &[f64], log_cell_area: f64) -> (Vec<(f32, f64)>, f64) {
    let mut descending = scores.to_vec();
    descending.sort_unstable_by(|a, b| b.total_cmp(a));
    let mut inside = 0.0;
    let masses: Vec<f64> = (descending.iter())
        .map(|score| {
            inside += (score + log_cell_area).exp();
            inside
        })
        .collect();
    let floor = descending[0] - 1000f64.ln();
    let above_floor = descending.partition_point(|&score| score >= floor).max(1) - 1;
    let contour = |share: &f64| {
        let last = Some(masses.partition_point(|mass| mass < share)).filter(|&last| last < masses.len());
        last.map_or((floor as f32, masses[above_floor]), |last| (descending[last] as f32, *share))
    };
    let mut contours = Vec::from_iter(SHARES.iter().map(contour));
    contours.sort_by(|a, b| a.0.total_cmp(&b.0));
    contours.dedup_by_key(|contour| contour.0);
    (contours, inside.min(1.0))
}
