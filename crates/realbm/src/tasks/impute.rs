//! Filling missing cells, with posterior means or with draws.

use ndarray::{Array2, Array3};

use crate::base::RowRef;
use crate::base::limits::room;
use crate::base::{Context, Error, Result, message};
use crate::data::coding::Gaps;
use crate::data::preprocess::Preprocessor;
use crate::data::shaped;
use crate::data::{Dense, Rows, row_seed};
use crate::fitted::dense::Model;
use crate::fitted::dense::partial::for_each_row;
use crate::fitted::density::Density;
use crate::infer::conditional::{Effort, Guess, has_missing};
use crate::kernels::LANES;
use crate::kernels::random::derive_seed;

/// A cell is wild at so many of its column's standard deviations from the mean, and from what the other cells expect.
const WILD: f64 = 6.0;
/// They can contradict it only if they leave it less than this share of that deviation.
const WELL_PREDICTED: f64 = 0.6;

/// Rows with their missing cells filled.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Imputed {
    /// The rows. Known cells are as they were given.
    pub values: Array2<f64>,
    /// The posterior standard deviation of each value; 0 for a known cell. For a category it is the chance that
    /// the level is wrong.
    pub deviations: Array2<f64>,
}

/// A row with the best value for each of its `guesses`, and their deviations. Categories are settled first, the surest
/// first, and a value that would break a rule gives way to the next best.
pub(super) fn fill(preprocessor: &Preprocessor, given: &[f64], mut guesses: Vec<Guess>) -> [Vec<f64>; 2] {
    let (coding, mut row, mut deviations) = (&preprocessor.coding, given.to_vec(), vec![0.0; given.len()]);
    let sureness = |guess: &Guess| {
        guess.chances.first().filter(|_| coding.is_nominal(guess.column)).map_or(0.0, |best| best.1)
    };
    guesses.sort_by(|a, b| sureness(b).total_cmp(&sureness(a)));
    for guess @ &Guess { column, mean, spread, standard, ref chances } in &guesses {
        let mean = (!coding.is_nominal(column)).then_some(mean);
        let unlisted =
            coding.entry(column).map(|entry| preprocessor.standardizer.backward(entry, standard.0));
        let candidates =
            mean.into_iter().chain(chances.iter().map(|own| own.0)).chain(unlisted).filter(|x| x.is_finite());
        let tried = |x: f64| {
            row[column] = preprocessor.legalise(column, x);
            coding.mend_orders(&mut row, &|other| other == column);
            (coding.breaches(&row, Gaps::AreUnknown), row[column])
        };
        row[column] = candidates.map(tried).min_by_key(|tried| tried.0).map_or(f64::NAN, |tried| tried.1);
        deviations[column] =
            if mean.is_some() { spread } else { (1.0 - guess.chance_of(row[column])).max(0.0) };
    }
    preprocessor.mend(&mut row, &|column| given[column].is_nan());
    [row, deviations]
}

/// A row's values, and their deviations.
type Filled = [Vec<f64>; 2];

/// If a row's farthest number is wild, and the others say that it is wrong: its column, and the row as `work` fills it
/// without that cell. Relying on a slipped decimal point would make the filled cells wild too.
fn despite_wild_cell(
    own: &Preprocessor,
    row: &[f64],
    work: impl Fn(&[f64]) -> Result<Filled>,
) -> Result<Option<(usize, Filled)>> {
    let numbers =
        (0..own.width()).filter(|&column| !(row[column].is_nan() || own.coding.lists(column, row[column])));
    let standard = |column: usize, x: f64| {
        own.coding.entry(column).map_or(0.0, |entry| own.standardizer.forward(entry, x))
    };
    let farthest = numbers
        .map(|column| (column, standard(column, row[column])))
        .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
    let Some((column, wild)) = farthest.filter(|far| far.1.abs() > WILD) else { return Ok(None) };
    let mut rest = row.to_vec();
    rest[column] = f64::NAN;
    let [mut values, mut deviations] = work(&rest)?;
    let expected = standard(column, values[column]);
    let spread = standard(column, values[column] + deviations[column]) - expected;
    (values[column], deviations[column]) = (row[column], 0.0);
    own.mend(&mut values[..own.width()], &|column| row[column].is_nan());
    Ok((spread < WELL_PREDICTED && (wild - expected).abs() > WILD).then_some((column, [values, deviations])))
}

/// The rows, with each of those that are `incomplete` filled by `work`. `part` is the model, or any of its parts.
pub(super) fn fill_all(
    part: &Model,
    rows: &dyn Rows,
    (values, incomplete): (Vec<f64>, Vec<usize>),
    context: &Context,
    work: impl Fn(usize, &[f64]) -> Result<Filled> + Sync,
) -> Result<Imputed> {
    let (width, zeros, mut wild_cells) = (rows.width(), vec![0.0; values.len()], Vec::new());
    let mut both = [values, zeros];
    let warily = |index: usize, row: &[f64]| {
        // A model that was built by hand knows nothing of what is usual.
        let wild =
            part.training().map(|_| despite_wild_cell(part.preprocessor(), row, |rest| work(index, rest)));
        match wild.transpose()?.flatten() {
            Some((column, filled)) => Ok((Some(column), filled)),
            None => Ok((None, work(index, row)?)),
        }
    };
    for_each_row(rows, &incomplete, context, warily, |row, (wild, filled)| {
        wild_cells.extend(wild.map(|column| (row, column)));
        both.iter_mut().zip(filled).for_each(|(all, own)| all[row * width..][..width].copy_from_slice(&own));
    })?;
    if let [(row, column), others @ ..] = &wild_cells[..] {
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" (and so in {} more rows)", others.len())
        };
        let problem = ": the value is far out and the row's other cells contradict it, so the gaps were filled without it";
        context.warn(message![rows.locate(*row), ", ", part.layout().column(*column), problem, more]);
    }
    let [values, deviations] = both.map(|cells| shaped([rows.len(), width], cells));
    Ok(Imputed { values, deviations })
}

impl Model {
    /// Each NaN replaced by its posterior mean, moved to the nearest value that its column can hold, or by the likeliest
    /// level of a category.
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
        fill_all(self, rows, self.read_incomplete(rows)?, context, |_, row| {
            Ok(fill(self.preprocessor(), row, self.marginal(row, Effort::Fine, context)?.guesses))
        })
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
