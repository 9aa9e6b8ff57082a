//! Well-separated groups of rows, as Gaussians in the model's space. They are no part of the density: chains use them to
//! jump where Gibbs cannot walk.

use std::f64::consts::TAU;

use faer::linalg::triangular_inverse::invert_lower_triangular;
use serde::{Deserialize, Serialize};

use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, column_mean, gram, inverse_factor, product};

/// More would leave each too few jumps.
pub const MOST_MODES: usize = 16;
const LEAST_VARIANCE: f64 = 1e-8;

/// A Gaussian over the real entries, and independent levels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mode {
    /// Of the rows. It is 0 for a stray row, which only training may know of.
    pub share: f64,
    pub centre: Vec<f64>,
    /// The lower triangle of `L⁻¹`, by rows, where `LLᵀ` is the covariance.
    whitening: Vec<f64>,
    /// For each softmax unit, the chances of its levels.
    pub levels: Vec<Vec<f64>>,
}

/// The mean of some points, which are columns, and their covariance.
pub fn moments(points: &Mat64) -> (Vec<f64>, Mat64) {
    let mean = column_mean(points.as_ref());
    let centred =
        Mat64::from_fn(points.nrows(), points.ncols(), |at, point| points[(at, point)] - mean[(at, 0)]);
    let mut covariance = gram(centred.as_ref()) / points.ncols() as f64;
    (0..points.nrows()).for_each(|at| covariance[(at, at)] += LEAST_VARIANCE);
    (mean.col_as_slice(0).to_vec(), covariance)
}

/// Each level's share among some `codes`, as if half a row more had each.
pub fn level_chances(count: usize, codes: impl Iterator<Item = f32>) -> Vec<f64> {
    let mut tally = vec![0.5; count];
    codes.for_each(|code| tally[code as usize] += 1.0);
    let total: f64 = tally.iter().sum();
    tally.iter().map(|own| own / total).collect()
}

impl Mode {
    /// `None` unless the covariance is positive definite.
    pub fn new(share: f64, centre: Vec<f64>, covariance: &Mat64, levels: Vec<Vec<f64>>) -> Option<Self> {
        let factor = &inverse_factor(covariance.as_ref())?;
        let whitening =
            (0..centre.len()).flat_map(|row| (0..=row).map(move |col| factor[(row, col)])).collect();
        Some(Self { share, centre, whitening, levels })
    }

    pub fn whitening(&self) -> Mat64 {
        let entry =
            |row: usize, col| if col <= row { self.whitening[row * (row + 1) / 2 + col] } else { 0.0 };
        Mat64::from_fn(self.centre.len(), self.centre.len(), entry)
    }

    /// L.
    pub fn root(&self) -> Mat64 {
        let mut root = Mat64::zeros(self.centre.len(), self.centre.len());
        invert_lower_triangular(root.as_mut(), self.whitening().as_ref(), faer::Par::Seq);
        root
    }

    /// Of each entry.
    pub fn variances(&self) -> Vec<f64> {
        self.root().row_iter().map(|row| row.squared_norm_l2()).collect()
    }

    /// The Gaussian's log density at its centre.
    pub fn log_peak(&self) -> f64 {
        (0..self.centre.len()).map(|at| self.whitening[at * (at + 3) / 2].ln() - 0.5 * TAU.ln()).sum()
    }

    /// Each point's squared distance from the centre, in standard deviations.
    pub fn squared_distances(&self, points: &Mat64) -> Vec<f64> {
        let away =
            Mat64::from_fn(points.nrows(), points.ncols(), |at, point| points[(at, point)] - self.centre[at]);
        product(self.whitening().as_ref(), away.as_ref())
            .col_iter()
            .map(|white| white.squared_norm_l2())
            .collect()
    }

    /// The same mode, for z times `factor`.
    pub fn scaled(mut self, factor: f64) -> Self {
        self.centre.iter_mut().for_each(|entry| *entry *= factor);
        self.whitening.iter_mut().for_each(|entry| *entry /= factor);
        self
    }

    /// Whether it suits a network of these sizes, which a damaged file's need not.
    pub fn is_sound(&self, dim: usize, level_counts: &[usize]) -> bool {
        let is_moderate = |value: &f64| value.abs() < 1e12;
        self.centre.len() == dim
            && self.whitening.len() == dim * (dim + 1) / 2
            && self.centre.iter().chain(&self.whitening).all(is_moderate)
            && self.log_peak().is_finite()
            && self.root().norm_max() < 1e12
            && self.levels.iter().map(Vec::len).eq(level_counts.iter().copied())
            && self.levels.iter().flatten().chain([&self.share]).all(|&chance| chance > 0.0 && chance <= 1.0)
    }
}

/// A column for each mode.
fn centres(modes: &[Mode]) -> Mat64 {
    let dim = modes.first().map_or(0, |first| first.centre.len());
    Mat64::from_fn(dim, modes.len(), |at, mode| modes[mode].centre[at])
}

/// Whether so little of each mode is nearer to another that its share can be counted by where points lie.
pub fn are_far_apart(modes: &[Mode]) -> bool {
    const DEVIATIONS: f64 = 7.0;
    let centres = centres(modes);
    let near = |mode: &Mode| {
        mode.squared_distances(&centres).into_iter().filter(|square| square.sqrt() < DEVIATIONS).count()
    };
    modes.iter().all(|mode| near(mode) == 1)
}

/// Two or more modes, laid out for tiles.
#[derive(Debug)]
pub struct Modes {
    pub each: Vec<Mode>,
    /// Each one's `L⁻¹` and L.
    pub maps: Vec<[Matrix; 2]>,
    /// A point is in the region of the mode that is nearest by the first one's covariance. That is the greatest entry of
    /// `borders · point + offsets`.
    pub borders: Matrix,
    pub offsets: Vec<f32>,
    pub log_peaks: Vec<f64>,
}

impl Modes {
    /// `None` if there is nowhere to jump to.
    pub fn new(each: Vec<Mode>) -> Option<Self> {
        let [first, _, ..] = &each[..] else { return None };
        let metric = first.whitening();
        let white = product(metric.as_ref(), centres(&each).as_ref());
        Some(Self {
            borders: Matrix::from_f64(&product(white.transpose(), metric.as_ref())),
            offsets: white.col_iter().map(|centre| -0.5 * centre.squared_norm_l2() as f32).collect(),
            maps: each
                .iter()
                .map(|mode| [mode.whitening(), mode.root()].map(|map| Matrix::from_f64(&map)))
                .collect(),
            log_peaks: each.iter().map(Mode::log_peak).collect(),
            each,
        })
    }

    pub fn dim(&self) -> usize {
        self.borders.cols()
    }

    /// Those that are no stray row.
    pub fn groups(&self) -> impl Iterator<Item = &Mode> {
        self.each.iter().filter(|mode| mode.share > 0.0)
    }
}
