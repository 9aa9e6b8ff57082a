//! Which cells make a row unlikely.
//!
//! Each known cell is compared with its posterior given the others. The oddest is then treated as missing and
//! the search repeats, so that one bad cell does not make its correlated neighbours look bad too.

use std::f64::consts::TAU;

use ndarray::Array1;
use serde::Serialize;

use super::impute::fill;
use crate::base::{Context, Result};
use crate::data::Rows;
use crate::fitted::dense::Model;
use crate::fitted::dense::partial::for_each_row;
use crate::fitted::density::{Density, Marginal};
use crate::infer::conditional::Effort;
use crate::kernels::linalg::log_sum_exp;

/// A cell is named if it is as odd as a normal value this many standard deviations out.
const NAMED_FROM: f64 = 3.0;
/// A row with a smaller p-value has its oddest cell named in any case.
const UNLIKELY: f64 = 0.05;
/// A normal value's excess is about this much less than minus the log of its tail's chance.
const TAIL_OFFSET: f64 = 1.4;
const MOST_CAUSES: usize = 5;

/// A cell that does not fit the rest of its row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// Its column, from 0.
    pub column: usize,
    /// What it holds.
    pub value: f64,
    /// Its posterior mean, or a category's likeliest level, given the row's cells that are not named.
    pub expected: f64,
    /// How odd it is: the standard deviations out at which a normal value would be as unlikely.
    pub deviation: f64,
}

impl Model {
    /// For each row, up to five cells that make it unlikely, the oddest first. Most ordinary rows have none.
    pub fn explain(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<Vec<Cause>>> {
        explain(self, rows, &self.p_values(rows, context)?, context)
    }
}

/// For rows that have these p-values.
pub(super) fn explain(
    model: &dyn Density,
    rows: &dyn Rows,
    p_values: &Array1<f64>,
    context: &Context,
) -> Result<Vec<Vec<Cause>>> {
    let (surprises, all, mut found) =
        (model.surprises(rows, context)?, Vec::from_iter(0..rows.len()), Vec::new());
    let work = |row: usize, values: &[f64]| {
        causes(model, values, -surprises[row], p_values[row] < UNLIKELY, context)
    };
    for_each_row(rows, &all, context, work, |_, causes| found.push(causes))?;
    Ok(found)
}

fn causes(
    model: &dyn Density,
    row: &[f64],
    mut log_density: f64,
    is_unlikely: bool,
    context: &Context,
) -> Result<Vec<Cause>> {
    let (mut rest, mut causes, mut guesses) = (row.to_vec(), Vec::new(), Vec::new());
    while causes.len() < MOST_CAUSES {
        let mut oddest = None;
        for column in (0..row.len()).filter(|&column| !rest[column].is_nan()) {
            let excess = without(model, &rest, column, log_density, Effort::Rough, context)?.0;
            if oddest.is_none_or(|(most, _)| excess > most) {
                oddest = Some((excess, column));
            }
        }
        let Some((_, column)) = oddest else { break };
        let (excess, found) = without(model, &rest, column, log_density, Effort::Fine, context)?;
        let deviation = (2.0 * excess.max(0.0)).sqrt();
        if deviation < NAMED_FROM && !(is_unlikely && causes.is_empty()) {
            break;
        }
        causes.push(Cause { column, value: row[column], expected: f64::NAN, deviation });
        (rest[column], log_density, guesses) = (f64::NAN, found.log_density, found.guesses);
    }
    let [expected, _] = fill(model.preprocessor(), &rest, guesses);
    causes.iter_mut().for_each(|cause| cause.expected = expected[cause.column]);
    Ok(causes)
}

fn missing_before(row: &[f64], column: usize) -> usize {
    row[..column].iter().filter(|value| value.is_nan()).count()
}

/// By how many nats a cell's posterior density falls short of the peak of a normal with the same spread,
/// and the row without that cell. Unlike a distance from the mean, this sees a value between two modes. A level is as
/// odd as the normal value whose tail has the chance of all the levels that are no likelier.
fn without(
    model: &dyn Density,
    row: &[f64],
    column: usize,
    log_density: f64,
    effort: Effort,
    context: &Context,
) -> Result<(f64, Marginal)> {
    let mut rest = row.to_vec();
    rest[column] = f64::NAN;
    let marginal = model.marginal(&rest, effort, context)?;
    let (guess, own) = (&marginal.guesses[missing_before(row, column)], log_density - marginal.log_density);
    let (preprocessor, x) = (model.preprocessor(), row[column]);
    let in_tail = |log_chance: f64| {
        let others = guess.chances.iter().filter(|other| other.0 != x).map(|other| other.1);
        let rarer: f64 = others.filter(|chance| chance.ln() <= log_chance).sum();
        -log_sum_exp(&[log_chance, rarer.ln()]) - TAIL_OFFSET
    };
    let excess = match preprocessor.coding.entry(column).filter(|_| !preprocessor.coding.lists(column, x)) {
        Some(entry) => {
            let log_peak = preprocessor.standardizer.log_slope(entry, x)
                - (guess.standard.1.max(1e-6) * TAU.sqrt()).ln();
            let log_unlisted = guess.unlisted().max(1e-12).ln();
            (log_peak + log_unlisted - own).max(in_tail(log_unlisted))
        }
        None => in_tail(own),
    };
    Ok((excess, marginal))
}
