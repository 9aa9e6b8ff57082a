//! Each result for a row: that of its category's model, or a blend where the category is not known.

use rand::RngExt;

use super::{ByCategory, likeliest, pick};
use crate::base::limits::room;
use crate::base::{Context, Error, Result};
use crate::data::{Dense, Rows};
use crate::fitted::dense::{Evaluation, Model};
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::random::{derive_seed, scalar_random};
use crate::tasks::impute::check_given;
use crate::tasks::{Cause, Imputed};

impl ByCategory {
    /// The log density of each row's known cells, the category among them.
    pub fn score(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        self.mixed(rows, |model, rows| model.score(rows, context))
    }

    /// The mean log density, beside that of a Gaussian for each category. log Z is averaged by the shares.
    pub fn evaluate(&self, rows: &dyn Rows, context: &Context) -> Result<Evaluation> {
        if rows.is_empty() {
            return Err(Error::data(format!("{}: there are no rows", rows.source())));
        }
        let (mean, variance) = mean_and_variance(&self.score(rows, context)?);
        let gaussian = self.mixed(rows, |model, rows| model.gaussian_scores(rows, context))?;
        let mut result = Evaluation {
            rows: rows.len(),
            log_likelihood: mean,
            standard_error: (variance.min(f64::MAX) / rows.len() as f64).sqrt(),
            log_z_forward: 0.0,
            log_z_reverse: 0.0,
            log_z_error: 0.0,
            gaussian_log_likelihood: Some(mean_and_variance(&gaussian).0),
        };
        for (model, share) in self.models.iter().zip(&self.shares) {
            let log_z = model.log_z(context)?;
            result.log_z_forward += share * log_z.forward;
            result.log_z_reverse += share * log_z.reverse;
            result.log_z_error += share * log_z.error;
        }
        Ok(result)
    }

    /// Each row's p-value within its category, so a rare category is not odd in itself.
    pub fn p_values(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        let (weights, mut blended) = (self.probabilities(rows, context)?, vec![0.0; rows.len()]);
        self.each_category(rows, &weights, |category, chosen, own| {
            for (&row, p) in chosen.iter().zip(self.models[category].p_values(own, context)?) {
                blended[row] = (blended[row] + weights[row * self.models.len() + category] * p).min(1.0);
            }
            Ok(())
        })?;
        Ok(blended)
    }

    /// The cells that make each row unlikely in its category, or in the likeliest one.
    pub fn explain(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<Vec<Cause>>> {
        let (mut weights, mut causes) = (self.probabilities(rows, context)?, vec![Vec::new(); rows.len()]);
        for weights in weights.chunks_exact_mut(self.models.len()) {
            let best = likeliest(weights);
            weights.fill(0.0);
            weights[best] = 1.0;
        }
        self.each_category(rows, &weights, |category, chosen, own| {
            let found = self.models[category].explain(own, context)?;
            chosen.iter().zip(found).for_each(|(&row, found)| causes[row] = found);
            Ok(())
        })?;
        Ok(causes)
    }

    /// Columns of [`transform`](Self::transform).
    pub fn n_hidden(&self) -> usize {
        self.models.iter().map(Model::n_hidden).sum()
    }

    /// Every model's features side by side, each times its category's probability.
    pub fn transform(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f32>> {
        let (weights, width) = (self.probabilities(rows, context)?, self.n_hidden());
        let mut features = vec![0.0; rows.len() * width];
        self.each_category(rows, &weights, |category, chosen, own| {
            let (model, start) =
                (&self.models[category], self.models[..category].iter().map(Model::n_hidden).sum::<usize>());
            for (&row, units) in
                chosen.iter().zip(model.transform(own, context)?.chunks_exact(model.n_hidden()))
            {
                let weight = weights[row * self.models.len() + category] as f32;
                features[row * width + start..]
                    .iter_mut()
                    .zip(units)
                    .for_each(|(out, unit)| *out = weight * unit);
            }
            Ok(())
        })?;
        Ok(features)
    }

    /// Posterior means, and the likeliest category. A category's deviation is the chance that it is wrong.
    pub fn impute(&self, rows: &dyn Rows, context: &Context) -> Result<Imputed> {
        let (weights, count, last) =
            (self.probabilities(rows, context)?, self.models.len(), self.width() - 1);
        let mut values = vec![0.0; rows.len() * self.width()];
        let (mut deviations, mut totals) = (values.clone(), vec![0.0; rows.len()]);
        self.each_category(rows, &weights, |category, chosen, own| {
            let filled = self.models[category].impute(own, context)?;
            for (index, &row) in chosen.iter().enumerate() {
                totals[row] += weights[row * count + category];
                let share = weights[row * count + category] / totals[row];
                for (from, to) in (0..last).map(|column| (index * last + column, row * self.width() + column))
                {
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
        for (row, (out, weights)) in
            values.chunks_exact_mut(self.width()).zip(weights.chunks_exact(count)).enumerate()
        {
            rows.read(row, &mut given);
            let best = likeliest(weights);
            let standardizer = &self.models[best].space().0.standardizer;
            for (column, (out, &given)) in out[..last].iter_mut().zip(&given).enumerate() {
                *out = if given.is_nan() { standardizer.legalise(column, *out) } else { given };
            }
            (out[last], deviations[row * self.width() + last]) = (best as f64, 1.0 - weights[best]);
        }
        Ok(Imputed { values, deviations })
    }

    /// `count` copies of the rows, each with its gaps drawn afresh, the category's too.
    pub fn impute_draws(
        &self,
        rows: &dyn Rows,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Vec<f64>> {
        let (weights, width, mut random) =
            (self.probabilities(rows, context)?, self.width(), scalar_random(seed, 0));
        let mut tables = room("n_draws", count, rows.len() * width)?;
        tables.resize(count * rows.len() * width, 0.0);
        let picks: Vec<usize> = (0..count)
            .flat_map(|_| weights.chunks_exact(self.models.len()))
            .map(|weights| pick(weights, random.random()))
            .collect();
        self.each_category(rows, &weights, |category, chosen, own| {
            let draws = self.models[category].impute_draws(
                own,
                count,
                derive_seed(seed, category as u64),
                context,
            )?;
            let places = (0..count).flat_map(|copy| chosen.iter().map(move |row| copy * rows.len() + row));
            for (place, draw) in
                places.zip(draws.chunks_exact(width - 1)).filter(|(place, _)| picks[*place] == category)
            {
                tables[place * width..][..width - 1].copy_from_slice(draw);
                tables[(place + 1) * width - 1] = category as f64;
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
    ) -> Result<Vec<f64>> {
        let (width, mut random) = (self.width(), scalar_random(seed, 0));
        check_given(given, width)?;
        let weights = self.probabilities(&Dense::new(given, width)?, context)?;
        let mut values = room("n_samples", count, width)?;
        values.resize(count * width, 0.0);
        let picks: Vec<usize> = (0..count).map(|_| pick(&weights, random.random())).collect();
        for (category, model) in
            self.models.iter().enumerate().filter(|(category, _)| picks.contains(category))
        {
            let places: Vec<usize> = (0..count).filter(|&place| picks[place] == category).collect();
            let draws = model.sample_given(
                &given[..width - 1],
                places.len(),
                derive_seed(seed, category as u64),
                context,
            )?;
            for (place, draw) in places.iter().zip(draws.chunks_exact(width - 1)) {
                values[place * width..][..width - 1].copy_from_slice(draw);
                values[(place + 1) * width - 1] = category as f64;
            }
        }
        Ok(values)
    }
}
