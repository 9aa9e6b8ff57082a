//! Explanations and missing cells under a table model. Where parts have labels, a row's last entry is its own.

use ndarray::{Array, Array2, Array3, ArrayView1, ArrayViewMut1, Dimension, IntoDimension, s};
use rand::RngExt;

use super::explain::explain;
use super::impute::{check_given, fill, fill_all};
use super::{Cause, Imputed};
use crate::base::limits::room;
use crate::base::{Context, Result};
use crate::data::{Dense, Rows, shaped};
use crate::fitted::dense::partial::read_incomplete;
use crate::fitted::density::Density;
use crate::fitted::table::{TableModel, blend, likeliest, pick};
use crate::infer::conditional::Effort;
use crate::kernels::random::{derive_seed, scalar_random};

/// An array of zeros, or an error that names the setting which gives its first axis.
fn zeros<D: Dimension>(setting: &str, shape: impl IntoDimension<Dim = D>) -> Result<Array<f64, D>> {
    let shape = shape.into_dimension();
    let mut values = room(setting, shape[0], shape.slice()[1..].iter().product())?;
    values.resize(shape.size(), 0.0);
    Ok(shaped(shape, values))
}

/// Write a part's draw, and its label if the row has one.
fn put(mut row: ArrayViewMut1<'_, f64>, draw: ArrayView1<'_, f64>, part: usize) {
    row.iter_mut().zip(draw.iter().copied().chain([part as f64])).for_each(|(out, value)| *out = value);
}

impl TableModel {
    /// The cells that make each row unlikely under a mixture, or else in its label's part or the likeliest one.
    pub fn explain(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<Vec<Cause>>> {
        if let Some(only) = self.single() {
            return only.explain(rows, context);
        }
        if let Some(whole) = self.whole(context)? {
            return explain(&whole, rows, &self.p_values(rows, context)?, context);
        }
        let (mut weights, mut causes) = (self.probabilities(rows, context)?, vec![Vec::new(); rows.len()]);
        for mut weights in weights.outer_iter_mut() {
            let best = likeliest(weights.view());
            weights.fill(0.0);
            weights[best] = 1.0;
        }
        self.each_part(rows, &weights, |part, chosen, own| {
            let found = self.parts()[part].explain(own, context)?;
            chosen.iter().zip(found).for_each(|(&row, found)| causes[row] = found);
            Ok(())
        })?;
        Ok(causes)
    }

    /// Posterior means, and the likeliest levels.
    pub fn impute(&self, rows: &dyn Rows, context: &Context) -> Result<Imputed> {
        if let Some(only) = self.single() {
            return only.impute(rows, context);
        }
        let (observed, offsets, last) =
            (self.observed(rows)?, self.offsets(context)?, self.parts()[0].width());
        fill_all(&self.parts()[0], rows, read_incomplete(rows)?, context, |index, row| {
            let possible = self.possible(observed[index]);
            let parts = Vec::from_iter(possible.clone().map(|part| (&self.parts()[part], offsets[part])));
            let (marginal, chances) = blend(&parts, &row[..last], Effort::Fine, context)?;
            let best = likeliest(chances.view());
            let [mut values, mut deviations] =
                fill(parts[best].0.preprocessor(), &row[..last], marginal.guesses);
            if self.labels().is_some() {
                values.push((possible.start + best) as f64);
                deviations.push(1.0 - chances[best]);
            }
            Ok([values, deviations])
        })
    }

    /// `count` copies of the rows, each with its missing cells drawn afresh, the label too.
    pub fn impute_draws(
        &self,
        rows: &dyn Rows,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array3<f64>> {
        if let Some(only) = self.single() {
            return only.impute_draws(rows, count, seed, context);
        }
        let (weights, mut random) = (self.probabilities(rows, context)?, scalar_random(seed, 0));
        let mut tables = zeros("n_draws", [count, rows.len(), self.width()])?;
        let picks =
            Array2::from_shape_fn([count, rows.len()], |(_, row)| pick(weights.row(row), random.random()));
        self.each_part(rows, &weights, |part, chosen, own| {
            let draws =
                self.parts()[part].impute_draws(own, count, derive_seed(seed, part as u64), context)?;
            let places = (0..count).flat_map(|copy| chosen.iter().map(move |&row| [copy, row]));
            for ([copy, row], draw) in places.zip(draws.rows()).filter(|(place, _)| picks[*place] == part) {
                put(tables.slice_mut(s![copy, row, ..]), draw, part);
            }
            Ok(())
        })?;
        Ok(tables)
    }

    /// `count` near-independent rows that agree with `given`, in which NaN marks the cells to draw.
    pub fn sample_given(
        &self,
        given: &[f64],
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array2<f64>> {
        if let Some(only) = self.single() {
            return only.sample_given(given, count, seed, context);
        }
        check_given(given, self.width())?;
        let weights = self.probabilities(&Dense::new(given, self.width())?, context)?;
        self.sample_parts(weights.row(0), count, seed, |part, count, seed| {
            let own = &self.parts()[part];
            own.sample_given(&given[..own.width()], count, seed, context)
        })
    }

    /// `count` rows, each from a part that is picked by these `weights`. `draw` takes a part, a count and a seed.
    pub(super) fn sample_parts(
        &self,
        weights: ArrayView1<'_, f64>,
        count: usize,
        seed: u64,
        draw: impl Fn(usize, usize, u64) -> Result<Array2<f64>>,
    ) -> Result<Array2<f64>> {
        let (mut values, mut random) = (zeros("n_samples", [count, self.width()])?, scalar_random(seed, 0));
        let picks = Vec::from_iter((0..count).map(|_| pick(weights, random.random())));
        for part in (0..weights.len()).filter(|part| picks.contains(part)) {
            let places = Vec::from_iter((0..count).filter(|&place| picks[place] == part));
            let draws = draw(part, places.len(), derive_seed(seed, part as u64))?;
            places.iter().zip(draws.rows()).for_each(|(&place, draw)| put(values.row_mut(place), draw, part));
        }
        Ok(values)
    }

    /// `count` near-independent rows.
    pub fn sample(&self, count: usize, seed: u64, context: &Context) -> Result<Array2<f64>> {
        self.sample_given(&vec![f64::NAN; self.width()], count, seed, context)
    }
}
