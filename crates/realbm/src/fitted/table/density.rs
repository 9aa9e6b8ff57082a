//! What a table model computes for each row: the result of its part, or a blend where the part is not known.

use ndarray::{Array1, Array2, s};

use super::{TableModel, chances};
use crate::base::{Context, Error, Result};
use crate::data::{Rows, Span, Subset};
use crate::fitted::dense::{Evaluation, Model, check_width};
use crate::fitted::p_values::p_values;
use crate::infer::conditional::Effort;
use crate::infer::normalizer::LogZ;
use crate::kernels::linalg::{log_sum_exp, mean_and_variance};

const ROWS_AT_ONCE: usize = 1 << 14;

fn rough(part: &Model, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
    part.log_densities(part.log_normaliser(context)?, Effort::Rough, rows, context).map(Array1::from)
}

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

    /// In pieces, so that memory does not grow as the rows times the parts.
    fn mixed(&self, rows: &dyn Rows, score: Score<'_>, context: &Context) -> Result<Vec<f64>> {
        check_width(rows, self.width())?;
        let mut scores = Vec::with_capacity(rows.len());
        for first in (0..rows.len()).step_by(ROWS_AT_ONCE) {
            let joint = self.joint(&Span::new(rows, first..first + ROWS_AT_ONCE), score)?;
            scores.extend(joint.outer_iter().map(|joint| log_sum_exp(&joint.to_vec())));
            if rows.len() > ROWS_AT_ONCE {
                context.progress("working through the rows", scores.len() as f64 / rows.len() as f64);
            }
        }
        Ok(scores)
    }

    /// Each row's joint log density with each part, with missing cells integrated roughly.
    pub(crate) fn rough_joint(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        self.joint(rows, &|part, rows| rough(part, rows, context))
    }

    /// As [`score`](Self::score), with missing cells integrated roughly.
    pub(crate) fn rough_scores(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        self.mixed(rows, &|part, rows| rough(part, rows, context), context)
    }

    /// The parts' log Z and its errors, averaged by the weights. Any that is not known yet is estimated, and the context is
    /// warned if they are uncertain.
    pub fn log_z(&self, context: &Context) -> Result<LogZ> {
        self.log_z_warning(context)?.into_iter().for_each(|warning| context.warn(warning));
        Ok(LogZ::mean(&self.each_log_z(context)?, &self.weights))
    }

    pub(super) fn each_log_z(&self, context: &Context) -> Result<Vec<LogZ>> {
        self.parts.iter().map(|part| part.find_log_z(context)).collect()
    }

    /// The same, if every part's has been found already.
    pub fn known_log_z(&self) -> Option<LogZ> {
        Some(LogZ::mean(
            &self.parts.iter().map(Model::known_log_z).collect::<Option<Vec<_>>>()?,
            &self.weights,
        ))
    }

    /// The probability of each part for each row: 1 and 0 where its label is known.
    pub fn probabilities(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        let observed = self.observed(rows)?;
        let mut weights = self.allowed(&observed);
        let unknown =
            Vec::from_iter((0..rows.len()).filter(|&row| self.parts.len() > 1 && observed[row].is_none()));
        let joint = self.joint(&Subset::new(rows, &unknown), &|model, rows| model.scores(rows, context))?;
        for (&row, joint) in unknown.iter().zip(joint.outer_iter()) {
            weights.row_mut(row).assign(&chances(&joint.to_vec()));
        }
        Ok(weights)
    }

    /// The log density of each row's known cells, the label among them.
    pub fn score(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        check_width(rows, self.width())?;
        self.log_z(context)?;
        self.scores(rows, context)
    }

    /// The same, with no word of log Z.
    pub(crate) fn scores(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        if let Some(only) = self.single() {
            return only.scores(rows, context);
        }
        self.mixed(rows, &|model, rows| model.scores(rows, context), context).map(Array1::from)
    }

    /// The mean log density, beside that of a Gaussian, or of one for each label. log Z is averaged by the weights.
    pub fn evaluate(&self, rows: &dyn Rows, context: &Context) -> Result<Evaluation> {
        if let Some(only) = self.single() {
            return only.evaluate(rows, context);
        }
        if rows.is_empty() {
            return Err(Error::data(format!("{}: there are no rows", rows.source())));
        }
        let (mean, variance) = mean_and_variance(&self.scores(rows, context)?.to_vec());
        let under_gaussian =
            |part: &Model, rows: &dyn Rows| part.gaussian_scores(rows, context).map(Array1::from);
        let gaussian = match (self.record(), self.is_mixture()) {
            // Every part keeps the whole data's.
            (Some(_), _) => Some(under_gaussian(&self.parts[0], rows)?.to_vec()),
            (None, true) => None,
            (None, false) => Some(self.mixed(rows, &under_gaussian, context)?),
        };
        let log_z = self.log_z(context)?;
        Ok(Evaluation {
            rows: rows.len(),
            log_likelihood: mean,
            standard_error: (variance.min(f64::MAX) / rows.len() as f64).sqrt(),
            log_z_forward: log_z.forward,
            log_z_reverse: log_z.reverse,
            log_z_error: log_z.error,
            gaussian_log_likelihood: gaussian.map(|scores| mean_and_variance(&scores).0),
        })
    }

    /// The gradient of each row's log density: the parts', by their probabilities. It is 0 in a missing cell or a label.
    pub fn grad_log_density(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        if let Some(only) = self.single() {
            return only.grad_log_density(rows, context);
        }
        let (weights, mut slopes) =
            (self.probabilities(rows, context)?, Array2::zeros([rows.len(), self.width()]));
        self.each_part(rows, &weights, |part, chosen, own| {
            for (&row, own) in
                chosen.iter().zip(self.parts[part].grad_log_density(own, context)?.outer_iter())
            {
                slopes.slice_mut(s![row, ..own.len()]).scaled_add(weights[[row, part]], &own);
            }
            Ok(())
        })?;
        Ok(slopes)
    }

    /// Each row's p-value: under a mixture's whole density, or within its label, so that a rare one is not odd in itself.
    pub fn p_values(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        if let Some(only) = self.single() {
            return only.p_values(rows, context);
        }
        if let Some(whole) = self.whole(context)? {
            return check_width(rows, self.width()).and_then(|()| p_values(&whole, rows, context));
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
