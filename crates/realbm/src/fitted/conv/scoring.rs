//! Log densities of images, which may come a few at a time.

use ndarray::Array1;

use super::ConvModel;
use crate::base::{Context, Error, Result};
use crate::data::images::Images;
use crate::fitted::dense::Evaluation;
use crate::infer::normalizer::LogZ;
use crate::kernels::linalg::mean_and_variance;

/// Scores images in batches, so that they need not all be in memory, and warns once for them all.
pub struct Scoring<'a> {
    model: &'a ConvModel,
    context: &'a Context,
    scores: Vec<f64>,
    log_z: Vec<LogZ>,
    loosest: Option<LogZ>,
    /// The sum of the Gaussian's scores, if they are wanted.
    gaussian: Option<f64>,
}

impl<'a> Scoring<'a> {
    /// With `gaussian`, the evaluation has the stationary Gaussian's figure.
    pub fn new(model: &'a ConvModel, gaussian: bool, context: &'a Context) -> Result<Self> {
        model.validity.require()?;
        let gaussian = model.whitening().filter(|_| gaussian).map(|_| 0.0);
        Ok(Self { model, context, scores: Vec::new(), log_z: Vec::new(), loosest: None, gaussian })
    }

    /// The log densities of some more images.
    pub fn add(&mut self, images: &dyn Images) -> Result<&[f64]> {
        let (model, context, before, border) =
            (self.model, self.context, self.scores.len(), self.model.border());
        let unnormalised = model.one_each(images, context, |image| {
            let log_jacobian = model.whitening().map_or(0.0, |map| map.log_jacobian(image.size, border));
            log_jacobian - model.whole_free_energy(&model.encode(image))
        })?;
        if before == 0 {
            model.warn_of_other_units(images, context)?;
        }
        for (score, size) in unnormalised.into_iter().zip(model.sizes(images)?) {
            let log_z = model.quiet_log_z(size, context)?;
            if log_z.warning().is_some() && self.loosest.is_none_or(|own| own.error < log_z.error) {
                self.loosest = Some(log_z);
            }
            self.scores.push(score - log_z.value);
            self.log_z.push(log_z);
        }
        if let Some((sum, whitening)) = self.gaussian.as_mut().zip(model.whitening()) {
            let scores =
                model.one_each(images, context, |image| whitening.gaussian_log_density(image, border))?;
            *sum = scores.into_iter().fold(*sum, |sum, score| sum + score);
        }
        Ok(&self.scores[before..])
    }

    /// Warn if log Z is uncertain, and give the means over all the images.
    pub fn finish(self) -> Result<Evaluation> {
        if self.scores.is_empty() {
            return Err(Error::data("there are no images"));
        }
        self.loosest.and_then(|log_z| log_z.warning()).into_iter().for_each(|text| self.context.warn(text));
        let ((log_likelihood, variance), count) = (mean_and_variance(&self.scores), self.scores.len() as f64);
        let mean = |part: fn(&LogZ) -> f64| self.log_z.iter().map(part).sum::<f64>() / count;
        Ok(Evaluation {
            rows: self.scores.len(),
            log_likelihood,
            standard_error: (variance / count).sqrt(),
            log_z_forward: mean(|log_z| log_z.forward),
            log_z_reverse: mean(|log_z| log_z.reverse),
            log_z_error: mean(|log_z| log_z.error),
            gaussian_log_likelihood: self.gaussian.map(|sum| sum / count),
        })
    }
}

impl ConvModel {
    /// Each image's log density in nats. [log Z](Self::log_z) is estimated on first need.
    pub fn score(&self, images: &dyn Images, context: &Context) -> Result<Array1<f64>> {
        let mut scoring = Scoring::new(self, false, context)?;
        let scores = scoring.add(images)?.to_vec();
        scoring.finish().map(|_| scores.into())
    }

    /// The mean log density, in nats per image, beside that of a stationary Gaussian with the training data's
    /// spectrum. With several sizes, the figures for log Z are means too.
    pub fn evaluate(&self, images: &dyn Images, context: &Context) -> Result<Evaluation> {
        let mut scoring = Scoring::new(self, true, context)?;
        scoring.add(images)?;
        scoring.finish()
    }
}
