//! Some cells of a row given the others. A missing cell is NaN, and [`Joint`] is the way in:
//!
//! | Call | Gives | For |
//! |---|---|---|
//! | [`Joint::given`] | one row's [`Posterior`](posterior::Posterior): the density of its known cells, and moments and draws of the rest | scores, p-values, explanations, imputation, conditional samples |
//! | [`Joint::complete`] | one more step of a chain on the missing cells of each of 32 rows | training |
//!
//! Before there is a network, [`Normal`] stands in for it. Restoration, whose evidence may be noisy, drives
//! [`ObservedGibbs`] itself, which is the move under both calls.
//!
//! Softmax visible units would change neither call. [`Evidence`] would also hold the known levels, and
//! [`ObservedGibbs`] would draw the others in each sweep. A particle would carry its levels, which importance
//! sampling would propose beside the real cells, and [`Posterior`](posterior::Posterior) would give their chances.

mod annealing;
mod completion;
mod gibbs;
mod importance;
mod normal;
mod particles;
mod posterior;
mod subspace;
#[cfg(test)]
mod tests;

pub use completion::has_incomplete_lane;
pub use gibbs::{Evidence, ObservedGibbs};
pub use normal::Normal;

use crate::data::preprocess::Preprocessor;
use crate::energy::Network;

/// The distribution of all the cells of a row: the map into a network's space, and the network.
#[derive(Clone, Copy)]
pub struct Joint<'a> {
    pub preprocessor: &'a Preprocessor,
    pub network: &'a Network,
}

/// How closely to integrate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// For one of many rows that are summed up.
    Rough,
    /// For a row's own answer.
    Fine,
}

/// About how many whole rows' energies it costs to integrate a row roughly. `values` holds rows of this `width`.
pub fn rough_cost(values: &[f64], width: usize) -> f64 {
    let cost = |row: &[f64]| importance::rough_points(row.iter().filter(|value| value.is_nan()).count());
    (values.chunks(width).map(cost).sum::<usize>() as f64 / (values.len() / width).max(1) as f64).max(1.0)
}

pub fn has_missing(row: &[f64]) -> bool {
    row.iter().any(|value| value.is_nan())
}
