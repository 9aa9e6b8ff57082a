//! The second pass of a call over rows, for those with missing cells or fillers, which the first marks with NaN.

use super::{Model, check_width};
use crate::base::message;
use crate::base::{Context, Error, Result};
use crate::data::coding::Coding;
use crate::data::preprocess::read_finite;
use crate::data::{Dense, Rows, row_seed};
use crate::infer::conditional::{Effort, Joint, has_missing};
use crate::kernels::parallel;

const ROWS_PER_ROUND: usize = 512;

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

/// Do `work` on each of the `chosen` rows, on all threads, and hand `keep` the results in order.
pub fn for_each_row<T: Send>(
    rows: &dyn Rows,
    chosen: &[usize],
    context: &Context,
    work: impl Fn(usize, &[f64]) -> Result<T> + Sync,
    mut keep: impl FnMut(usize, T),
) -> Result<()> {
    let one = |&row: &usize| {
        let mut values = vec![0.0; rows.width()];
        rows.read(row, &mut values);
        work(row, &values).map_err(|error| match error {
            Error::Data(cause) => Error::Data(message![rows.locate(row), ": ", cause]),
            other => other,
        })
    };
    for (index, round) in chosen.chunks(ROWS_PER_ROUND).enumerate() {
        let results = context.install(|| parallel::try_map(round, one))?;
        for (&row, result) in round.iter().zip(results) {
            keep(row, result);
        }
        if chosen.len() > ROWS_PER_ROUND {
            context.progress(
                "working through the rows",
                ((index + 1) * ROWS_PER_ROUND) as f64 / chosen.len() as f64,
            );
        }
    }
    Ok(())
}

fn marked<T: Real>(results: &[T], outputs: usize) -> Vec<usize> {
    let firsts = results.iter().step_by(outputs.max(1)).enumerate();
    firsts.filter(|(_, first)| (**first).into().is_nan()).map(|(row, _)| row).collect()
}

/// Give each marked row the log density of its known cells. With none known, that is 0.
pub fn integrate(
    joint: Joint<'_>,
    log_z: f64,
    effort: Effort,
    rows: &dyn Rows,
    scores: &mut [f64],
    context: &Context,
) -> Result<()> {
    let work = |_, row: &[f64]| match row.iter().all(|value| value.is_nan()) {
        true => Ok(0.0),
        false => Ok(joint.given(row, effort, row_seed(row), context)?.log_density - log_z),
    };
    for_each_row(rows, &marked(scores, 1), context, work, |row, score| scores[row] = score)
}

/// The rows' values, checked, and the numbers of the rows with missing cells.
pub fn read_incomplete(rows: &dyn Rows) -> Result<(Vec<f64>, Vec<usize>)> {
    let (mut values, mut incomplete) = (vec![0.0; rows.len() * rows.width()], Vec::new());
    for (row, out) in values.chunks_exact_mut(rows.width()).enumerate() {
        read_finite(rows, row, out)?;
        incomplete.extend(has_missing(out).then_some(row));
    }
    Ok((values, incomplete))
}

impl Model {
    /// [`read_incomplete`], for rows that this model can fill.
    pub(crate) fn read_incomplete(&self, rows: &dyn Rows) -> Result<(Vec<f64>, Vec<usize>)> {
        self.require_valid()?;
        check_width(rows, self.width())?;
        read_incomplete(rows)
    }

    /// `compute` for each row, which is averaged over the posterior of its missing cells and fillers. It gives `outputs`
    /// values for each row, as the preprocessor that it is handed reads them.
    pub(super) fn averaged<T: Real>(
        &self,
        rows: &dyn Rows,
        outputs: usize,
        context: &Context,
        compute: impl Fn(Joint<'_>, &dyn Rows) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let mut results = compute(self.joint(), rows)?;
        let incomplete = marked(&results, outputs);
        if incomplete.is_empty() {
            return Ok(results);
        }
        let own = &self.frame.preprocessor;
        let direct = own.clone().with_coding(Coding::direct(own.numbers(), own.coding.counts()));
        let work = |_, row: &[f64]| {
            self.require_valid()?;
            let completions = self.joint().given(row, Effort::Fine, row_seed(row), context)?.completions();
            let completions = Dense::new(&completions, direct.width())?;
            let (each, count) = (
                compute(Joint { preprocessor: &direct, ..self.joint() }, &completions)?,
                completions.len() as f64,
            );
            let mean = |output: usize| {
                each[output..].iter().step_by(outputs).map(|&value| value.into() / count).sum()
            };
            Ok((0..outputs).map(mean).map(T::narrow).collect::<Vec<T>>())
        };
        for_each_row(rows, &incomplete, context, work, |row, means| {
            results[row * outputs..][..outputs].copy_from_slice(&means);
        })?;
        Ok(results)
    }
}

/// A point in the model's space has no missing values.
pub fn refuse(z: &dyn Rows, results: Vec<f64>, outputs: usize) -> Result<Vec<f64>> {
    match marked(&results, outputs).first() {
        Some(&row) => {
            Err(Error::data(message![z.locate(row), ": a value is missing (NaN), which z cannot be"]))
        }
        None => Ok(results),
    }
}
