//! Explanations and missing cells under a table model. Where parts have labels, a row's last entry is its own.

use ndarray::{Array, Array2, Array3, ArrayView1, ArrayViewMut1, Dimension, IntoDimension, s};
use rand::RngExt;

use super::explain::explain;
use super::impute::check_given;
use super::{Cause, Imputed};
use crate::base::limits::room;
use crate::base::{Context, Result};
use crate::data::{Dense, Rows, shaped};
use crate::fitted::table::{TableModel, likeliest, pick};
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

    /// Posterior means, and the likeliest label. A label's deviation is the chance that it is wrong.
    pub fn impute(&self, rows: &dyn Rows, context: &Context) -> Result<Imputed> {
        if let Some(only) = self.single() {
            return only.impute(rows, context);
        }
        let (weights, last) = (self.probabilities(rows, context)?, self.parts()[0].width());
        let mut values = Array2::<f64>::zeros([rows.len(), self.width()]);
        let (mut deviations, mut totals) = (values.clone(), vec![0.0; rows.len()]);
        self.each_part(rows, &weights, |part, chosen, own| {
            let filled = self.parts()[part].impute(own, context)?;
            for (index, &row) in chosen.iter().enumerate() {
                totals[row] += weights[[row, part]];
                let share = weights[[row, part]] / totals[row];
                for (from, to) in (0..last).map(|column| ([index, column], [row, column])) {
                    let step = filled.values[from] - values[to];
                    let within =
                        ((1.0 - share).sqrt() * deviations[to]).hypot(share.sqrt() * filled.deviations[from]);
                    deviations[to] = within.hypot((share * (1.0 - share)).sqrt() * step);
                    values[to] += share * step;
                }
            }
            Ok(())
        })?;
        let mut given = vec![0.0; self.width()];
        for (row, (mut out, weights)) in values.outer_iter_mut().zip(weights.outer_iter()).enumerate() {
            rows.read(row, &mut given);
            let best = likeliest(weights);
            let standardizer = &self.parts()[best].joint().preprocessor.standardizer;
            for (column, (out, &given)) in out.iter_mut().zip(&given[..last]).enumerate() {
                *out = if given.is_nan() { standardizer.legalise(column, *out) } else { given };
            }
            if self.labels().is_some() {
                (out[last], deviations[[row, last]]) = (best as f64, 1.0 - weights[best]);
            }
        }
        Ok(Imputed { values, deviations })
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
        let (mut values, mut random) = (zeros("n_samples", [count, self.width()])?, scalar_random(seed, 0));
        let picks = Vec::from_iter((0..count).map(|_| pick(weights.row(0), random.random())));
        for (part, model) in self.parts().iter().enumerate().filter(|(part, _)| picks.contains(part)) {
            let places = Vec::from_iter((0..count).filter(|&place| picks[place] == part));
            let draws = model.sample_given(
                &given[..model.width()],
                places.len(),
                derive_seed(seed, part as u64),
                context,
            )?;
            places.iter().zip(draws.rows()).for_each(|(&place, draw)| put(values.row_mut(place), draw, part));
        }
        Ok(values)
    }

    /// `count` near-independent rows.
    pub fn sample(&self, count: usize, seed: u64, context: &Context) -> Result<Array2<f64>> {
        self.sample_given(&vec![f64::NAN; self.width()], count, seed, context)
    }
}
