//! How well a synthetic table passes for a real one, and whether it copies rows. No model takes part, so the copy may be
//! anyone's.

mod boosting;

use std::collections::HashSet;

use rand::seq::SliceRandom;
use serde::Serialize;

use crate::base::{Context, Error, Result};
use crate::data::{Rows, row_seed};
use crate::fitted::dense::check_width;
use crate::fitted::dense::partial::read_incomplete;
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::parallel;
use crate::kernels::random::scalar_random;

/// Rows of each table that the detector and the search for neighbours take, at most.
const MOST_DETECTED: usize = 25_000;
const MOST_SEARCHED: usize = 3000;
const MOST_NEIGHBOURS: usize = 20_000;
const FEWEST_ROWS: usize = 20;

/// What [`compare`] finds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The area under the ROC curve of boosted trees that tell synthetic rows from real ones, which are the holdout's if
    /// there is one. At 0.5 they cannot.
    pub detection: f64,
    /// The mean of [`distances`](Self::distances).
    pub shape: f64,
    /// The share of synthetic rows that are nearer to a real row than to any of as many holdout rows. Over 0.5 is copying.
    pub nearer: Option<f64>,
    /// The share of synthetic rows that equal a real one.
    pub copies: f64,
    /// The share that would by chance: that of the holdout's rows, or else of real rows that equal another.
    pub chance_copies: f64,
    /// For each column, in per cent: the Kolmogorov distance of a number, or the total variation of a category.
    #[serde(skip)]
    pub distances: Vec<f64>,
    /// What the trees split on, the most telling first.
    #[serde(skip)]
    pub giveaways: Vec<Giveaway>,
}

/// A column, or a pair of them, by which synthetic rows can be told.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Giveaway {
    /// Both are the same for one column.
    pub columns: [usize; 2],
    /// Its share of all that the trees gained.
    pub share: f64,
}

/// A table's rows, shuffled.
type Shuffled<'a> = Vec<&'a [f64]>;

/// In per cent. A gap counts as a value.
fn distance(tables: [&Shuffled<'_>; 2], column: usize, is_category: bool) -> f64 {
    let signed = |(rows, sign): (&Shuffled<'_>, f64)| {
        Vec::from_iter(rows.iter().map(|row| {
            (if row[column].is_nan() { f64::INFINITY } else { row[column] }, sign / rows.len() as f64)
        }))
    };
    let mut cells = Vec::from_iter(tables.into_iter().zip([1.0, -1.0]).flat_map(signed));
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    let steps = cells.chunk_by(|a, b| a.0 == b.0).map(|same| same.iter().map(|cell| cell.1).sum::<f64>());
    let running = |total: &mut f64, step: f64| {
        *total += step;
        Some(total.abs())
    };
    100.0
        * if is_category {
            steps.map(f64::abs).sum::<f64>() / 2.0
        } else {
            steps.scan(0.0, running).fold(0.0, f64::max)
        }
}

/// Numbers count in standard deviations. Another level, or a gap beside a value, counts as 1.
fn nearer(
    synthetic: &[&[f64]],
    sides: [&[&[f64]]; 2],
    is_category: &[bool],
    context: &Context,
) -> Result<f64> {
    let scale = |(column, &is_category): (usize, &bool)| {
        let known = Vec::from_iter(sides[0].iter().map(|row| row[column]).filter(|x| !x.is_nan()));
        Some(mean_and_variance(&known).1.recip()).filter(|scale| scale.is_finite() && !is_category)
    };
    let scales = Vec::from_iter(is_category.iter().enumerate().map(scale));
    let squared = |((a, b), scale): ((&f64, &f64), &Option<f64>)| match scale {
        _ if a.is_nan() || b.is_nan() => f64::from(a.is_nan() != b.is_nan()),
        Some(scale) => scale * (a - b) * (a - b),
        None => f64::from(a != b),
    };
    let vote = |row: &&[f64]| {
        let apart = |other: &&[f64]| row.iter().zip(*other).zip(&scales).map(squared).sum::<f64>();
        let [real, fresh] = sides.map(|rows| rows.iter().map(apart).fold(f64::MAX, f64::min));
        context.check().map(|()| f64::from(real < fresh) + 0.5 * f64::from(real == fresh))
    };
    context.progress("finding the nearest rows", 0.0);
    Ok(mean_and_variance(&parallel::try_map(synthetic, vote)?).0)
}

/// Compare a `synthetic` table with the `real` one that it was made from. A `holdout` has real rows that it was not made
/// from. All have the real one's [layout](Rows::layout).
pub fn compare(
    real: &dyn Rows,
    synthetic: &dyn Rows,
    holdout: Option<&dyn Rows>,
    seed: u64,
    context: &Context,
) -> Result<Comparison> {
    let (width, layout, mut random) = (real.width(), real.layout(), scalar_random(seed, 0));
    let read = |rows: &dyn Rows| {
        check_width(rows, width)?;
        if rows.len() < FEWEST_ROWS {
            return Err(Error::data(format!(
                "{}: a comparison needs {FEWEST_ROWS} rows, and it has {}",
                rows.source(),
                rows.len()
            )));
        }
        Ok(read_incomplete(rows)?.0)
    };
    let tables =
        [Some(real), Some(synthetic), holdout].into_iter().flatten().map(read).collect::<Result<Vec<_>>>()?;
    let mut tables = Vec::from_iter(tables.iter().map(|values| Vec::from_iter(values.chunks(width))));
    tables.iter_mut().for_each(|rows| rows.shuffle(&mut random));
    let (real, synthetic, holdout) = (&tables[0], &tables[1], tables.get(2));
    let is_category = Vec::from_iter((0..width).map(|column| layout.labels(column).is_some()));

    let distances =
        Vec::from_iter((0..width).map(|column| distance([real, synthetic], column, is_category[column])));
    let known: HashSet<u64> = real.iter().map(|row| row_seed(row)).collect();
    let copies = |rows: &Shuffled<'_>| {
        rows.iter().filter(|row| known.contains(&row_seed(row))).count() as f64 / rows.len() as f64
    };
    let fresh = holdout.unwrap_or(real);
    let (count, neighbours) = (
        fresh.len().min(synthetic.len()).min(MOST_DETECTED),
        fresh.len().min(real.len()).min(MOST_NEIGHBOURS),
    );
    context.install(|| {
        let kinds = [&fresh[..count], &synthetic[..count]];
        let mut found = boosting::detect(kinds, &is_category, false, context)?;
        // Where a copy reuses the real values, what the trees learn of one half's is wrong for the other half, and hides
        // what else they find. So they also try with the columns' shapes made equal.
        if holdout.is_none() {
            let other = boosting::detect(kinds, &is_category, true, context)?;
            found = if other.0 > found.0 { other } else { found };
        }
        let (detection, giveaways) = found;
        let searched = &synthetic[..synthetic.len().min(MOST_SEARCHED)];
        let nearer = holdout
            .map(|_| nearer(searched, [&real[..neighbours], &fresh[..neighbours]], &is_category, context));
        Ok(Comparison {
            detection,
            shape: mean_and_variance(&distances).0,
            nearer: nearer.transpose()?,
            copies: copies(synthetic),
            chance_copies: holdout.map_or(1.0 - known.len() as f64 / real.len() as f64, copies),
            distances,
            giveaways,
        })
    })
}
