//! Filling missing cells, with posterior means or with draws.

use ndarray::{Array2, Array3};

use crate::base::RowRef;
use crate::base::limits::room;
use crate::base::{Context, Error, Result};
use crate::data::shaped;
use crate::data::{Dense, Rows};
use crate::fitted::dense::Model;
use crate::fitted::dense::partial::{for_each_row, row_seed};
use crate::infer::conditional::{Effort, has_missing};
use crate::kernels::LANES;
use crate::kernels::random::derive_seed;

/// Rows with their missing cells filled.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Imputed {
    /// The rows. Known cells are as they were given.
    pub values: Array2<f64>,
    /// The posterior standard deviation of each value; 0 for a known cell.
    pub deviations: Array2<f64>,
}

impl Model {
    /// Each NaN replaced by its posterior mean, moved to the nearest value that its column can hold.
    ///
    /// ```
    /// use realbm::{Context, Kind, Model, Params, data::Dense};
    ///
    /// // Two clusters, at (0, 0) and (6, 6).
    /// let params = Params::new().with("weights", &[1, 2], [6.0, 6.0]).with("hidden_bias", &[1], [-36.0]);
    /// let model = Model::from_params(Kind::Grbm, &params)?;
    /// let filled = model.impute(&Dense::new(&[5.5, f64::NAN], 2)?, &Context::new())?;
    /// assert!((filled.values[[0, 1]] - 6.0).abs() < 0.1 && (filled.deviations[[0, 1]] - 1.0).abs() < 0.1);
    /// # Ok::<(), realbm::Error>(())
    /// ```
    pub fn impute(&self, rows: &dyn Rows, context: &Context) -> Result<Imputed> {
        let (mut values, incomplete) = self.read_incomplete(rows)?;
        let mut deviations = vec![0.0; values.len()];
        let work = |_, row: &[f64]| {
            let posterior = self.joint().given(row, Effort::Fine, row_seed(row), context)?;
            Ok(posterior.missing().iter().copied().zip(posterior.moments()).collect::<Vec<_>>())
        };
        for_each_row(rows, &incomplete, context, work, |row, cells| {
            for (column, moments) in cells {
                let at = row * self.width() + column;
                (values[at], deviations[at]) = moments;
            }
        })?;
        let [values, deviations] =
            [values, deviations].map(|cells| shaped([rows.len(), self.width()], cells));
        Ok(Imputed { values, deviations })
    }

    /// `count` copies of the rows, each with its missing cells drawn afresh from their posterior.
    pub fn impute_draws(
        &self,
        rows: &dyn Rows,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array3<f64>> {
        let ((table, incomplete), width) = (self.read_incomplete(rows)?, self.width());
        let mut tables = room("n_draws", count, table.len())?;
        (0..count).for_each(|_| tables.extend_from_slice(&table));
        for first in (0..count).step_by(LANES) {
            let work = |index: usize, row: &[f64]| {
                self.draw_tile(row, derive_seed(derive_seed(seed, first as u64), index as u64), context)
            };
            for_each_row(rows, &incomplete, context, work, |row, draws| {
                for (copy, draw) in (first..count).zip(draws.chunks_exact(width)) {
                    tables[copy * table.len() + row * width..][..width].copy_from_slice(draw);
                }
            })?;
        }
        Ok(shaped([count, rows.len(), width], tables))
    }

    /// `count` near-independent rows that agree with `given`, in which NaN marks the cells to draw.
    pub fn sample_given(
        &self,
        given: &[f64],
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array2<f64>> {
        check_given(given, self.width())?;
        if given.iter().all(|value| value.is_nan()) {
            return Ok(self.sample(count, seed, context)?.values);
        }
        self.require_valid()?;
        let (mut values, row) = (room("n_samples", count, given.len())?, Dense::new(given, given.len())?);
        if !has_missing(given) {
            (0..count).for_each(|_| values.extend_from_slice(given));
            return Ok(shaped([count, given.len()], values));
        }
        // Each tile of draws has a posterior of its own, so that the errors of one do not bias them all.
        let tiles: Vec<usize> = (0..count.div_ceil(LANES)).collect();
        let work = |tile: usize, _: &[f64]| self.draw_tile(given, derive_seed(seed, tile as u64), context);
        for_each_row(&Repeated(row), &tiles, context, work, |_, draws| {
            values.extend(draws.into_iter().take(count * given.len() - values.len()));
        })?;
        Ok(shaped([count, given.len()], values))
    }

    fn draw_tile(&self, row: &[f64], seed: u64, context: &Context) -> Result<Vec<f64>> {
        let seed = derive_seed(seed, row_seed(row));
        Ok(self.joint().given(row, Effort::Fine, seed, context)?.draws(derive_seed(seed, 2)))
    }
}

pub(super) fn check_given(given: &[f64], width: usize) -> Result<()> {
    if given.len() != width {
        return Err(Error::setting("given", format!("must have {width} entries, not {}", given.len())));
    }
    if given.iter().any(|value| value.is_infinite()) {
        return Err(Error::setting("given", "must hold finite values"));
    }
    Ok(())
}

/// One row, without end.
struct Repeated<'a>(Dense<'a, f64>);

impl Rows for Repeated<'_> {
    fn len(&self) -> usize {
        usize::MAX
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    fn read(&self, _: usize, out: &mut [f64]) {
        self.0.read(0, out);
    }

    fn locate(&self, _: usize) -> RowRef {
        RowRef::new("the sample", 0).at("at the given values")
    }
}
