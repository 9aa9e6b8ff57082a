//! The second pass of a call over rows, for those with gaps, which the first marks with NaN.

use super::check_width;
use super::partial::{Partial, Space, for_each_row, has_missing};
use crate::base::message;
use crate::base::{Context, Error, Result};
use crate::data::{Dense, Rows};
use crate::infer::conditional::Effort;

/// A type of number that results come in.
pub trait Real: Copy + Default + Send + Sync + Into<f64> {
    fn narrow(value: f64) -> Self;
}

impl Real for f32 {
    fn narrow(value: f64) -> Self {
        value as Self
    }
}

impl Real for f64 {
    fn narrow(value: f64) -> Self {
        value
    }
}

fn marked<T: Real>(results: &[T], outputs: usize) -> Vec<usize> {
    let firsts = results.iter().step_by(outputs.max(1)).enumerate();
    firsts.filter(|(_, first)| (**first).into().is_nan()).map(|(row, _)| row).collect()
}

/// Give each marked row the log density of its known cells. With none known, that is 0.
pub fn integrate(
    space: Space<'_>,
    log_z: f64,
    rows: &dyn Rows,
    scores: &mut [f64],
    context: &Context,
) -> Result<()> {
    let work = |_, row: &[f64]| match row.iter().all(|value| value.is_nan()) {
        true => Ok(0.0),
        false => Ok(Partial::new(space, row, Effort::Fine, context)?.log_density - log_z),
    };
    for_each_row(rows, &marked(scores, 1), context, work, |row, score| scores[row] = score)
}

impl super::Model {
    /// The rows' values, checked, and the numbers of the rows with gaps.
    pub(crate) fn read_incomplete(&self, rows: &dyn Rows) -> Result<(Vec<f64>, Vec<usize>)> {
        self.require_valid()?;
        check_width(rows, self.width())?;
        let (mut values, mut incomplete) = (vec![0.0; rows.len() * self.width()], Vec::new());
        for (row, out) in values.chunks_exact_mut(self.width()).enumerate() {
            self.space().0.standardizer.read(rows, row, out)?;
            rows.read(row, out);
            incomplete.extend(has_missing(out).then_some(row));
        }
        Ok((values, incomplete))
    }

    /// `compute` for each row, which is averaged over the posterior of a row's gaps. It gives `outputs` values a row.
    pub(super) fn averaged<T: Real>(
        &self,
        rows: &dyn Rows,
        outputs: usize,
        context: &Context,
        compute: impl Fn(&dyn Rows) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let mut results = compute(rows)?;
        let work = |_, row: &[f64]| {
            self.require_valid()?;
            let completions = Partial::new(self.space(), row, Effort::Fine, context)?.completions(row);
            let completions = Dense::new(&completions, row.len())?;
            let (each, count) = (compute(&completions)?, completions.len() as f64);
            let mean = |output: usize| {
                each[output..].iter().step_by(outputs).map(|&value| value.into() / count).sum()
            };
            Ok((0..outputs).map(mean).map(T::narrow).collect::<Vec<T>>())
        };
        for_each_row(rows, &marked(&results, outputs), context, work, |row, means| {
            results[row * outputs..][..outputs].copy_from_slice(&means);
        })?;
        Ok(results)
    }
}

/// A point in the model's space has no gaps.
pub fn refuse(z: &dyn Rows, results: Vec<f64>, outputs: usize) -> Result<Vec<f64>> {
    match marked(&results, outputs).first() {
        Some(&row) => {
            Err(Error::data(message![z.locate(row), ": a value is missing (NaN), which z cannot be"]))
        }
        None => Ok(results),
    }
}
