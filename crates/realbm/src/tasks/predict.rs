//! Some columns given the rest.

use ndarray::{Array1, Array2, ArrayView1};

use crate::base::{Context, Error, Result, RowRef};
use crate::data::preprocess::read_finite;
use crate::data::{Layout, Rows, row_seed};
use crate::fitted::dense::check_width;
use crate::fitted::dense::partial::for_each_row;
use crate::fitted::table::{TableModel, chances};
use crate::infer::conditional::{Effort, moments, totals};

/// A column's posterior in each row. A row in which it can only be a gap has NaN, and chances of 0.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// The column's values if it is a category, or a number with few of them. Otherwise there are none.
    pub levels: Vec<f64>,
    /// For each row, each of those levels' chance.
    pub chances: Array2<f64>,
    /// The likeliest level, or else the median.
    pub likeliest: Array1<f64>,
    /// The mean. It need not be a value that the column can hold.
    pub means: Array1<f64>,
    /// The standard deviation.
    pub deviations: Array1<f64>,
    /// For each row, the quantiles that were asked for.
    pub quantiles: Array2<f64>,
}

/// Rows of `width` entries with the `targets` missing. The rows under them may lack a lone target's column.
struct Blanked<'a> {
    rows: &'a dyn Rows,
    width: usize,
    targets: &'a [usize],
}

impl Rows for Blanked<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn width(&self) -> usize {
        self.width
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        self.rows.read(row, &mut out[..self.rows.width()]);
        if self.rows.width() < self.width {
            out[self.targets[0]..].rotate_right(1);
        }
        self.targets.iter().for_each(|&target| out[target] = f64::NAN);
    }

    fn layout(&self) -> Layout {
        if self.rows.width() < self.width { Layout::Unnamed } else { self.rows.layout() }
    }

    fn source(&self) -> String {
        self.rows.source()
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(row)
    }
}

/// `sorted` has values with their chances.
fn quantile(sorted: &[(f64, f64)], mut share: f64) -> f64 {
    let reached = |own: &&(f64, f64)| {
        share -= own.1;
        share <= 0.0
    };
    sorted.iter().find(reached).or(sorted.last()).map_or(f64::NAN, |own| own.0)
}

impl TableModel {
    fn blanked<'a>(&self, rows: &'a dyn Rows, targets: &'a [usize]) -> Result<Blanked<'a>> {
        if let Some(target) = targets.iter().find(|&&target| target >= self.width()) {
            return Err(Error::setting(
                "target",
                format!("is {target}, but the model has {} columns", self.width()),
            ));
        }
        if !(targets.len() == 1 && rows.width() + 1 == self.width()) {
            check_width(rows, self.width())?;
        }
        Ok(Blanked { rows, width: self.width(), targets })
    }

    /// The posterior of the column `target` given each row's other known cells. The rows may have that column or not.
    ///
    /// ```
    /// use realbm::{Context, Kind, Model, Params, TableModel, data::Dense};
    ///
    /// // A unit normal at 0 for the first level, and at 2 for the second.
    /// let params = Params::new().with("weights", &[1, 1], [0.0]).with("hidden_bias", &[1], [0.0]);
    /// let params = params.with("level_counts", &[1], [2.0]).with("level_pull", &[1, 2], [0.0, 2.0]);
    /// let model = TableModel::from(Model::from_params(Kind::Grbm, &params)?);
    /// let found = model.predict(&Dense::new(&[0.0], 1)?, 1, &[], &Context::new())?;
    /// assert!((found.chances[[0, 1]] - 0.5).abs() < 1e-6);
    /// # Ok::<(), realbm::Error>(())
    /// ```
    pub fn predict(
        &self,
        rows: &dyn Rows,
        target: usize,
        quantiles: &[f64],
        context: &Context,
    ) -> Result<Predictions> {
        let targets = [target];
        let (given, last) = (self.blanked(rows, &targets)?, self.parts()[0].width());
        if let Some(share) = quantiles.iter().find(|share| !(**share > 0.0 && **share < 1.0)) {
            return Err(Error::setting("quantiles", format!("must be between 0 and 1, not {share}")));
        }
        if !quantiles.is_empty() && self.layout().labels(target).is_some() {
            return Err(Error::setting("quantiles", "are for numbers, and the target is a category"));
        }
        let mut values = vec![0.0; rows.width()];
        (0..rows.len()).try_for_each(|row| read_finite(rows, row, &mut values))?;
        let (observed, offsets) = (self.observed(&given)?, self.offsets(context)?);
        let levels = Some(self.listed_values(target)).filter(|listed| listed.1).unwrap_or_default().0;
        let posterior = |index: usize, row: &[f64]| {
            let (mut joint, mut each) = (Vec::new(), Vec::new());
            for part in self.possible(observed[index]) {
                let own =
                    self.parts()[part].joint().given(&row[..last], Effort::Fine, row_seed(row), context)?;
                joint.push(own.log_density + offsets[part]);
                each.push(if target == last { vec![(part as f64, 1.0)] } else { own.values(target) });
            }
            let weighted = |(values, share): (Vec<(f64, f64)>, f64)| {
                values.into_iter().map(move |own| (own.0, own.1 * share))
            };
            let mut values = totals(each.into_iter().zip(chances(&joint)).flat_map(weighted).collect());
            let total: f64 = values.iter().map(|own| own.1).sum();
            values.iter_mut().for_each(|own| own.1 /= total);
            let best = values.first().filter(|_| !levels.is_empty()).map(|best| best.0);
            values.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (mean, deviation) = moments(values.iter().map(|&(value, chance)| ((value, 0.0), chance)));
            let chance = |level: &f64| {
                values.binary_search_by(|own| own.0.total_cmp(level)).map_or(0.0, |at| values[at].1)
            };
            let asked = quantiles.iter().map(|&share| quantile(&values, share));
            Ok(Vec::from_iter(
                [best.unwrap_or_else(|| quantile(&values, 0.5)), mean, deviation]
                    .into_iter()
                    .chain(asked)
                    .chain(levels.iter().map(chance)),
            ))
        };
        let mut all = Array2::zeros([rows.len(), 3 + quantiles.len() + levels.len()]);
        let keep = |row: usize, found: Vec<f64>| all.row_mut(row).assign(&ArrayView1::from(&found));
        for_each_row(&given, &Vec::from_iter(0..rows.len()), context, posterior, keep)?;
        let [likeliest, means, deviations] = [0, 1, 2].map(|column| all.column(column).to_owned());
        let [quantiles, chances] = [3..3 + quantiles.len(), 3 + quantiles.len()..all.ncols()]
            .map(|span| all.slice(ndarray::s![.., span]).to_owned());
        Ok(Predictions { levels, chances, likeliest, means, deviations, quantiles })
    }

    /// The log density of each row's known cells among the `targets`, given its other known cells.
    pub fn score_given(&self, rows: &dyn Rows, targets: &[usize], context: &Context) -> Result<Array1<f64>> {
        let (whole, rest) =
            (self.scores(rows, context)?, self.scores(&self.blanked(rows, targets)?, context)?);
        // Both may be estimates, and a chance is at most 1.
        let most = if targets.iter().all(|&target| self.listed_values(target).1) { 0.0 } else { f64::MAX };
        Ok((whole - rest).mapv(|score| score.min(most)))
    }
}
