//! Which cells make a row unlikely.
//!
//! Each known cell is compared with its posterior given the others. The oddest is then treated as missing and
//! the search repeats, so that one bad cell does not make its correlated neighbours look bad too. Cells that are far out
//! in their own columns are all taken out first, since several may vouch for each other. At the end, any that fit the rest
//! are put back.

use std::f64::consts::TAU;

use ndarray::Array1;
use serde::Serialize;

use super::impute::fill;
use crate::base::{Context, Result};
use crate::data::Rows;
use crate::data::preprocess::Preprocessor;
use crate::fitted::dense::Model;
use crate::fitted::dense::partial::for_each_row;
use crate::fitted::density::{Density, Marginal};
use crate::infer::conditional::Effort;
use crate::kernels::linalg::log_sum_exp;

/// A cell is named if it is as odd as a normal value this many standard deviations out.
const NAMED_FROM: f64 = 3.0;
/// A rough integral puts it no farther off than this.
const ROUGH_ERROR: f64 = 1.0;
/// A row with a smaller p-value has its oddest cell named in any case.
const UNLIKELY: f64 = 0.05;
/// A normal value's excess is about this much less than minus the log of its tail's chance.
const TAIL_OFFSET: f64 = 1.4;
/// Standard deviations from its column's mean at which a cell is taken out first.
const FAR_OUT: f64 = 3.5;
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

/// The cells that are farthest out in their own columns, as long as another is left.
fn far_out(model: &dyn Density, row: &[f64]) -> Vec<usize> {
    let Preprocessor { coding, standardizer, .. } = model.preprocessor();
    let distance = |column: usize| {
        let entry = coding.entry(column).filter(|_| !coding.lists(column, row[column]))?;
        Some((standardizer.forward(entry, row[column]).abs(), column)).filter(|own| own.0 > FAR_OUT)
    };
    let mut far = Vec::from_iter((0..row.len()).filter_map(distance));
    far.sort_by(|a, b| b.0.total_cmp(&a.0));
    let others = row.iter().filter(|x| !x.is_nan()).count().saturating_sub(1);
    far.into_iter().take(MOST_CAUSES.min(others)).map(|own| own.1).collect()
}

fn blanked(row: &[f64], columns: &[usize]) -> Vec<f64> {
    (0..row.len()).map(|column| if columns.contains(&column) { f64::NAN } else { row[column] }).collect()
}

fn causes(
    model: &dyn Density,
    row: &[f64],
    whole: f64,
    is_unlikely: bool,
    context: &Context,
) -> Result<Vec<Cause>> {
    let log_density = |named: &[usize]| match named {
        [] => Ok(whole),
        _ => model.marginal(&blanked(row, named), Effort::Fine, context).map(|own| own.log_density),
    };
    let deviation = |excess: f64| (2.0 * excess.max(0.0)).sqrt();
    let mut named = far_out(model, row);
    let mut known = log_density(&named)?;
    while named.len() < MOST_CAUSES {
        let (rest, mut oddest) = (blanked(row, &named), None);
        for column in (0..row.len()).filter(|&column| !rest[column].is_nan()) {
            let excess = without(model, &rest, column, known, Effort::Rough, context)?.0;
            if oddest.is_none_or(|(most, _)| excess > most) {
                oddest = Some((excess, column));
            }
        }
        let is_owed = is_unlikely && named.is_empty();
        let Some((_, column)) = oddest.filter(|own| is_owed || deviation(own.0) > NAMED_FROM - ROUGH_ERROR)
        else {
            break;
        };
        let (excess, found) = without(model, &rest, column, known, Effort::Fine, context)?;
        if deviation(excess) < NAMED_FROM && !is_owed {
            break;
        }
        named.push(column);
        known = found.log_density;
    }
    // Each is weighed against the cells that are not named, and the least odd is put back if it fits them.
    loop {
        let weigh = |&column: &usize| {
            let others = Vec::from_iter(named.iter().copied().filter(|&other| other != column));
            let (excess, found) =
                without(model, &blanked(row, &others), column, log_density(&others)?, Effort::Fine, context)?;
            Ok((
                Cause { column, value: row[column], expected: f64::NAN, deviation: deviation(excess) },
                found.guesses,
            ))
        };
        let mut each = named.iter().map(weigh).collect::<Result<Vec<_>>>()?;
        each.sort_by(|a, b| b.0.deviation.total_cmp(&a.0.deviation));
        let Some((least, guesses)) = each.last() else { return Ok(Vec::new()) };
        if least.deviation < NAMED_FROM && !(is_unlikely && each.len() == 1) {
            named.retain(|&column| column != least.column);
            continue;
        }
        let [means, spreads] = fill(model.preprocessor(), &blanked(row, &named), guesses.clone());
        let expect = |cause: Cause| {
            let Cause { column, value, .. } = cause;
            let (mean, spread, own) = (means[column], spreads[column], model.preprocessor());
            // The mean of two modes may be the very value that is odd.
            let is_between = !own.coding.is_nominal(column) && (mean - value).abs() < 0.5 * spread;
            let expected =
                if is_between { own.legalise(column, mean + spread.copysign(mean - value)) } else { mean };
            (expected != value).then_some(Cause { expected, ..cause })
        };
        return Ok(each.iter().filter_map(|own| expect(own.0)).collect());
    }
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
