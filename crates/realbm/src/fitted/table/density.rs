//! What a table model computes for each row: the result of its part, or a blend where the part is not known.

use ndarray::{Array1, Array2, s};

use super::{TableModel, likeliest};
use crate::base::{Context, Error, Result};
use crate::data::{Rows, Subset};
use crate::fitted::dense::{Evaluation, Model};
use crate::kernels::linalg::{log_sum_exp, mean_and_variance};

/// A part with less probability has no say in a row's results.
const NEGLIGIBLE: f64 = 1e-6;

type Score<'a> = &'a dyn Fn(&Model, &dyn Rows) -> Result<Array1<f64>>;

impl TableModel {
    /// For each row and part, 1 unless the row's label names another part.
    fn allowed(&self, observed: &[Option<usize>]) -> Array2<f64> {
        let shape = [observed.len(), self.parts.len()];
        Array2::from_shape_fn(shape, |(row, part)| f64::from(observed[row].is_none_or(|own| own == part)))
    }

    /// `ln weight + score` for each row and part; −∞ where the row is known to be of another.
    fn joint(&self, rows: &dyn Rows, score: Score<'_>) -> Result<Array2<f64>> {
        let mut joint = Array2::from_elem([rows.len(), self.parts.len()], f64::NEG_INFINITY);
        self.each_part(rows, &self.allowed(&self.observed(rows)?), |part, chosen, own| {
            for (&row, score) in chosen.iter().zip(score(&self.parts[part], own)?) {
                joint[[row, part]] = self.weights[part].ln() + score;
            }
            Ok(())
        })?;
        Ok(joint)
    }

    fn mixed(&self, rows: &dyn Rows, score: Score<'_>) -> Result<Vec<f64>> {
        Ok(self.joint(rows, score)?.outer_iter().map(|joint| log_sum_exp(&joint.to_vec())).collect())
    }

    /// The probability of each part for each row: 1 and 0 where its label is known.
    pub fn probabilities(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        let observed = self.observed(rows)?;
        let mut weights = self.allowed(&observed);
        let unknown =
            Vec::from_iter((0..rows.len()).filter(|&row| self.parts.len() > 1 && observed[row].is_none()));
        let joint = self.joint(&Subset::new(rows, &unknown), &|model, rows| model.score(rows, context))?;
        for (&row, joint) in unknown.iter().zip(joint.outer_iter()) {
            let top = joint[likeliest(joint)];
            let odds =
                joint.mapv(|log| (log - top).exp()).mapv(|odds| if odds < NEGLIGIBLE { 0.0 } else { odds });
            weights.row_mut(row).assign(&(&odds / odds.iter().sum::<f64>()));
        }
        Ok(weights)
    }

    /// The log density of each row's known cells, the label among them.
    pub fn score(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        if let Some(only) = self.single() {
            return only.score(rows, context);
        }
        self.mixed(rows, &|model, rows| model.score(rows, context)).map(Array1::from)
    }

    /// The mean log density, beside that of a Gaussian for each part. log Z is averaged by the weights.
    pub fn evaluate(&self, rows: &dyn Rows, context: &Context) -> Result<Evaluation> {
        if let Some(only) = self.single() {
            return only.evaluate(rows, context);
        }
        if rows.is_empty() {
            return Err(Error::data(format!("{}: there are no rows", rows.source())));
        }
        let (mean, variance) = mean_and_variance(&self.score(rows, context)?.to_vec());
        let gaussian =
            self.mixed(rows, &|model, rows| model.gaussian_scores(rows, context).map(Array1::from))?;
        let mut result = Evaluation {
            rows: rows.len(),
            log_likelihood: mean,
            standard_error: (variance.min(f64::MAX) / rows.len() as f64).sqrt(),
            log_z_forward: 0.0,
            log_z_reverse: 0.0,
            log_z_error: 0.0,
            gaussian_log_likelihood: Some(mean_and_variance(&gaussian).0),
        };
        for (model, share) in self.parts.iter().zip(&self.weights) {
            let log_z = model.log_z(context)?;
            result.log_z_forward += share * log_z.forward;
            result.log_z_reverse += share * log_z.reverse;
            result.log_z_error += share * log_z.error;
        }
        Ok(result)
    }

    /// Each row's p-value within its part, so a rare label is not odd in itself.
    pub fn p_values(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        if let Some(only) = self.single() {
            return only.p_values(rows, context);
        }
        let (weights, mut blended) = (self.probabilities(rows, context)?, Array1::<f64>::zeros(rows.len()));
        self.each_part(rows, &weights, |part, chosen, own| {
            for (&row, p) in chosen.iter().zip(self.parts[part].p_values(own, context)?) {
                blended[row] = (blended[row] + weights[[row, part]] * p).min(1.0);
            }
            Ok(())
        })?;
        Ok(blended)
    }

    /// Every part's features side by side, each times that part's probability.
    pub fn transform(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        if let Some(only) = self.single() {
            return only.transform(rows, context);
        }
        let (weights, mut features) =
            (self.probabilities(rows, context)?, Array2::zeros([rows.len(), self.n_hidden()]));
        self.each_part(rows, &weights, |part, chosen, own| {
            let start: usize = self.parts[..part].iter().map(Model::n_hidden).sum();
            for (&row, units) in chosen.iter().zip(self.parts[part].transform(own, context)?.outer_iter()) {
                features
                    .slice_mut(s![row, start..start + units.len()])
                    .scaled_add(weights[[row, part]] as f32, &units);
            }
            Ok(())
        })?;
        Ok(features)
    }
}
