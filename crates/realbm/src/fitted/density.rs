//! What p-values and explanations need of a model, whether it is one machine or a mixture.

use ndarray::Array2;

use super::dense::Training;
use super::p_values::Ranking;
use crate::base::{Context, Result};
use crate::data::Rows;
use crate::data::preprocess::Preprocessor;
use crate::infer::conditional::{Effort, Guess};

/// A row with missing cells.
pub struct Marginal {
    /// Of its known cells, on the scale of minus a surprise.
    pub log_density: f64,
    /// One for each missing cell. Its u is that of [`Density::preprocessor`].
    pub guesses: Vec<Guess>,
}

pub trait Density: Sync {
    fn preprocessor(&self) -> &Preprocessor;

    fn ranking(&self) -> &Ranking;

    fn training(&self) -> Option<&Training>;

    /// Minus each row's log density, up to a constant.
    fn surprises(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>>;

    /// The surprise of one row that has a missing cell, roughly.
    fn rough_surprise(&self, row: &[f64], seed: u64, context: &Context) -> Result<f64>;

    /// For a row that has a missing cell.
    fn marginal(&self, row: &[f64], effort: Effort, context: &Context) -> Result<Marginal>;

    /// `count` rows, with the share `patience` of the usual work allowed for burn-in and thinning.
    fn draws(&self, count: usize, patience: f64, context: &Context) -> Result<Array2<f64>>;

    /// About how many multiply-adds a whole row's surprise takes.
    fn row_cost(&self) -> f64;
}
