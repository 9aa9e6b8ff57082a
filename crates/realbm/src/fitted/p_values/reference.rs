//! How unlikely a model's own draws are, whole or with any cells missing.
//!
//! A row's *surprise* is minus its log density, up to a constant, which no rank depends on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::tail::Tail;
use crate::base::{Context, Result};
use crate::fitted::density::Density;
use crate::infer::conditional::rough_points;
use crate::kernels::LANES;
use crate::kernels::parallel;

const DRAWS: usize = 4096;
/// The share of an ordinary call's work that the draws may take. They need not be independent.
const PATIENCE: f64 = 0.02;
/// The share of the draws that a fitted tail stands in for.
const TAIL_SHARE: f64 = 0.04;
/// Patterns of missing cells whose tails are remembered.
const MOST_PATTERNS: usize = 2048;

#[derive(Debug)]
pub struct Reference {
    /// The most surprising first.
    draws: Vec<f64>,
    pub(super) whole: Tail,
    by_pattern: Mutex<HashMap<Vec<bool>, Arc<Tail>>>,
}

/// A wide table has more patterns, and each draw costs more. So it is with patterns that lack many cells.
fn draws_per_pattern(width: usize, missing: usize) -> usize {
    match width {
        ..=4 => DRAWS / 2,
        5..=7 => 1024,
        8..=16 if missing <= 2 => 256,
        _ => 96,
    }
}

impl Reference {
    pub fn new(model: &dyn Density, context: &Context) -> Result<Self> {
        let quiet = context.silent();
        context.progress("drawing rows to compare with", 0.0);
        let values = model.draws(DRAWS, PATIENCE, &quiet)?;
        let surprises = model.surprises(&values, &quiet)?;
        let mut order: Vec<usize> = (0..DRAWS).collect();
        order.sort_by(|&a, &b| surprises[b].total_cmp(&surprises[a]));
        Ok(Self {
            draws: order.iter().flat_map(|&row| values.row(row)).copied().collect(),
            whole: Tail::smoothed(
                surprises.iter().map(|&value| (value, 1.0)).collect(),
                TAIL_SHARE,
                (1.0, 1.0),
            ),
            by_pattern: Mutex::default(),
        })
    }

    /// About how many multiply-adds the tail of a row's pattern takes.
    pub(super) fn pattern_cost(model: &dyn Density, row: &[f64]) -> f64 {
        let (width, missing) = (row.len(), row.iter().filter(|value| value.is_nan()).count());
        // A missing category takes points too.
        let points = rough_points(missing).max((2 * width).min(24) * LANES);
        (points * draws_per_pattern(width, missing)) as f64 * model.row_cost()
    }

    /// The tail for rows that lack the cells where `pattern` is true: some, but not all.
    pub(super) fn with_missing(
        &self,
        model: &dyn Density,
        pattern: &[bool],
        context: &Context,
    ) -> Result<Arc<Tail>> {
        let known = || self.by_pattern.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tail) = known().get(pattern) {
            return Ok(tail.clone());
        }
        let (width, missing) = (pattern.len(), pattern.iter().filter(|&&missing| missing).count());
        let (count, seen) = (draws_per_pattern(width, missing), (width - missing) as f64 / width as f64);
        // The more cells are seen, the more the tail is made of draws that were surprising whole, so those
        // are taken closer together, and count for less.
        let bend = 0.9 * seen;
        let point = |index: usize| {
            let along = (index as f64 + 0.5) / count as f64;
            let rank = (along * (1.0 - bend + bend * along) * DRAWS as f64) as usize;
            let cells = self.draws[rank * width..][..width].iter().zip(pattern);
            let row: Vec<f64> =
                cells.map(|(&value, &missing)| if missing { f64::NAN } else { value }).collect();
            Ok((model.rough_surprise(&row, index as u64, context)?, 1.0 - bend + 2.0 * bend * along))
        };
        let points = parallel::try_map(0..count, point)?;
        let prior = (1.0 + (self.whole.excess - 1.0) * seen.sqrt(), 16.0);
        let tail = Arc::new(Tail::smoothed(points, TAIL_SHARE.max(10.0 / count as f64), prior));
        let mut known = known();
        if known.len() >= MOST_PATTERNS {
            known.clear();
        }
        known.insert(pattern.to_vec(), tail.clone());
        Ok(tail)
    }
}
