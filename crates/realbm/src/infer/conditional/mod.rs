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
//! A [filler](crate::data::coding) is integrated out as a missing cell is, so a whole row may need these calls too.

mod annealing;
mod completion;
mod few_free;
mod gibbs;
mod guess;
mod importance;
mod laplace;
mod modes;
mod normal;
mod particles;
mod posterior;
mod redraw;
mod subspace;
#[cfg(test)]
mod tests;

pub use completion::has_incomplete_lane;
pub use gibbs::{Evidence, ObservedGibbs};
pub use guess::{Guess, moments, totals};
pub use importance::rough_points;
pub use normal::Normal;

use crate::data::coding::Coding;
use crate::data::preprocess::Preprocessor;
use crate::energy::Network;
use crate::kernels::LANES;

/// The distribution of all the cells of a row: the map into a network's space, and the network.
#[derive(Clone, Copy)]
pub struct Joint<'a> {
    pub preprocessor: &'a Preprocessor,
    pub network: &'a Network,
}

/// The network of a row that is as its whitening and its levels' shares have it, and no more.
pub fn baseline(preprocessor: &Preprocessor) -> Network {
    Network::standard(preprocessor.dim).with_levels(preprocessor.coding.shares())
}

/// How closely to integrate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// For one of many rows that are summed up.
    Rough,
    /// For a row's own answer.
    Fine,
}

/// About how many whole rows' energies it costs to integrate one of these rows roughly.
pub fn rough_cost(coding: &Coding, values: &[f64]) -> f64 {
    let cost = |row: &[f64]| match row.iter().filter(|value| value.is_nan()).count() {
        0 if coding.is_open(row) => LANES,
        count => importance::rough_points(count),
    };
    let rows = values.chunks(coding.width());
    (rows.clone().map(cost).sum::<usize>() as f64 / rows.len().max(1) as f64).max(1.0)
}

pub fn has_missing(row: &[f64]) -> bool {
    row.iter().any(|value| value.is_nan())
}
