//! Which rows to keep out of a fit, before there is a model to ask.

use super::cloud::{Cloud, Scales};
use crate::base::{Context, Result};
use crate::data::preprocess::spread_over;

const MOST_COMPARED: usize = 2048;
/// A group with a greater share of the rows vouches for itself.
const LARGEST_ODD_GROUP: f64 = 0.04;
const FEWEST_NEIGHBOURS: usize = 5;
/// The share at each end of a column that has no say in its spread.
const TAIL: f64 = 0.05;
/// The share of the rows that can be told apart, and the share of those that may be ordinary.
const MOST_APART: f64 = 0.1;
const FALSE_DISCOVERIES: f64 = 0.05;
/// How many times its usual width a gap must have. In a hundred gaps, one has that by chance once in 200 tables.
const WIDE_GAP: f64 = 10.0;

/// The values that are too great for an exponential tail on the others, by Benjamini and Hochberg's rule, or that lie
/// beyond a gap which such a tail would not leave.
pub fn apart(values: &[f64]) -> Vec<bool> {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let most = (MOST_APART * values.len() as f64) as usize;
    let (edge, scale) = (sorted[most], (sorted[most] - sorted[4 * most]) / 4f64.ln());
    let is_apart = |&rank: &usize| {
        MOST_APART * ((edge - sorted[rank]) / scale).exp()
            < FALSE_DISCOVERIES * (rank + 1) as f64 / values.len() as f64
    };
    let is_before_gap = |&rank: &usize| {
        // The values beyond may show a longer tail than the others do.
        let own_scale =
            sorted[..rank].iter().map(|value| value - sorted[rank]).sum::<f64>() / rank.max(1) as f64;
        (rank + 1) as f64 * (sorted[rank] - sorted[rank + 1]) > WIDE_GAP * scale.max(own_scale)
    };
    let last = (0..most).rfind(is_apart).max((0..most).rfind(is_before_gap));
    let least = last.filter(|_| scale > 0.0).map_or(f64::INFINITY, |rank| sorted[rank]);
    values.iter().map(|&value| value >= least).collect()
}

/// The rows that are much farther from their neighbours than those are from their own.
pub fn isolated(values: &[f64], is_category: &[bool], context: &Context) -> Result<Vec<bool>> {
    let width = is_category.len();
    let some =
        spread_over(values.len() / width, MOST_COMPARED).flat_map(|row| &values[row * width..][..width]);
    let some = Vec::from_iter(some.copied());
    let cloud = Cloud::new(&some, &Scales::new(&some, is_category, TAIL));
    let count = ((2.0 * LARGEST_ODD_GROUP * (some.len() / width) as f64) as usize).max(FEWEST_NEIGHBOURS);
    let reach = |nearest: &[(f64, usize)]| nearest[nearest.len() - 1].0;
    let reaches = cloud.each_row(&some, count, context, reach)?;
    let median = |mut each: Vec<f64>| {
        let middle = each.len() / 2;
        *each.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    // So that rows beside a heap of copies are not all isolated.
    let usual = median(reaches.clone()).max(0.1);
    let ratio = |nearest: &[(f64, usize)]| {
        (reach(nearest) + usual) / (median(nearest.iter().map(|own| reaches[own.1]).collect()) + usual)
    };
    Ok(apart(&cloud.each_row(values, count, context, ratio)?))
}
