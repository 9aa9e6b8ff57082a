//! A table model whose parts have no labels. Its p-values and explanations come from the whole density.

use ndarray::{Array2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use super::{TableModel, blend};
use crate::base::limits::PARTS;
use crate::base::{Context, Error, Result};
use crate::data::preprocess::{Preprocessor, Standardizer};
use crate::data::{Rows, Turn};
use crate::fitted::dense::{Model, Training};
use crate::fitted::density::{Density, Marginal};
use crate::fitted::p_values::{Calibration, Ranking};
use crate::infer::conditional::Effort;
use crate::infer::normalizer::LogZ;
use crate::kernels::linalg::log_sum_exp;

/// An error of log Z that is worth naming a part for, however small its weight.
const LOOSE: f64 = 0.8;

/// What a mixture has beside its parts and weights.
#[derive(Debug, Clone, Default)]
pub(super) struct Mixture {
    pub record: Option<Record>,
    pub ranking: Ranking,
}

/// How a mixture was fitted, and what its fit settled once for all the parts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub training: Training,
    /// The whole data's, by which a row is known to be held out.
    pub standardizer: Standardizer,
    /// The whole data's symmetries.
    pub turns: Vec<Turn>,
}

/// A mixture as a [`Density`].
pub struct Whole<'a> {
    model: &'a TableModel,
    ranking: &'a Ranking,
    /// What turns minus each part's surprise into its share of the mixture's density.
    offsets: Vec<f64>,
}

impl TableModel {
    /// The mixture of these parts, whose weights are positive and are scaled to add up to 1.
    ///
    /// ```
    /// use realbm::{Context, Kind, Model, Params, TableModel, data::Dense};
    ///
    /// let normal = |mean: f64| {
    ///     let unit = Params::new().with("weights", &[1, 1], [0.0]).with("hidden_bias", &[1], [0.0]);
    ///     Model::from_params(Kind::Grbm, &unit.with("visible_bias", &[1], [mean]))
    /// };
    /// let both = TableModel::mixture(&[3.0, 1.0], vec![normal(-1.0)?, normal(1.0)?])?;
    /// assert!((both.probabilities(&Dense::new(&[0.0], 1)?, &Context::new())?[[0, 0]] - 0.75).abs() < 1e-6);
    /// # Ok::<(), realbm::Error>(())
    /// ```
    pub fn mixture(weights: &[f64], parts: Vec<Model>) -> Result<Self> {
        if !(1..=PARTS).contains(&parts.len()) {
            return Err(Error::setting(
                "parts",
                format!("must be from 1 to {PARTS} models, not {}", parts.len()),
            ));
        }
        let like = |part: &Model| {
            (part.kind(), part.width(), part.layout().clone(), part.preprocessor().coding.listed())
        };
        if parts.iter().any(|part| like(part) != like(&parts[0])) {
            return Err(Error::setting("parts", "must be models of one kind, with the same columns"));
        }
        let shares = Vec::from_iter(weights.iter().map(|weight| weight / weights.iter().sum::<f64>().abs()));
        if shares.len() != parts.len() || !shares.iter().all(|&share| share > 0.0) {
            return Err(Error::setting("weights", format!("must be {} positive numbers", parts.len())));
        }
        parts.iter().try_for_each(Model::require_valid)?;
        Ok(Self::unlabelled(shares, parts))
    }

    pub(crate) fn unlabelled(weights: Vec<f64>, parts: Vec<Model>) -> Self {
        Self { layout: parts[0].layout().clone(), weights, parts, mixture: Some(Mixture::default()) }
    }

    /// Whether its parts are not named by a column, but learned.
    pub fn is_mixture(&self) -> bool {
        self.mixture.is_some()
    }

    pub(crate) fn record(&self) -> Option<&Record> {
        self.mixture.as_ref()?.record.as_ref()
    }

    /// How a mixture, or the only part, was trained.
    pub fn training(&self) -> Option<&Training> {
        self.single().map_or(self.record().map(|record| &record.training), Model::training)
    }

    /// How many rows that training did not fit stand behind the [`p_values`](Self::p_values).
    pub fn calibration_rows(&self) -> usize {
        let own = self.mixture.as_ref().map(|mixture| mixture.ranking.calibration.rows());
        own.unwrap_or_else(|| self.parts.iter().map(Model::calibration_rows).sum())
    }

    pub(crate) fn record_choices(&mut self, choices: &[crate::base::Choice]) {
        match self.mixture.as_mut().and_then(|mixture| mixture.record.as_mut()) {
            Some(record) => record.training.choices.extend_from_slice(choices),
            None => self.parts.iter_mut().for_each(|part| part.record_choices(choices.iter().cloned())),
        }
    }

    pub(crate) fn record_warning(&mut self, warning: String) {
        match self.mixture.as_mut().and_then(|mixture| mixture.record.as_mut()) {
            Some(record) => record.training.warnings.push(warning),
            None => self.parts[0].conclude_training(None, vec![warning]),
        }
    }

    /// The mixture with its record, and with p-values that are calibrated on rows which training did not fit.
    pub(crate) fn concluded(self, record: Record, unseen: &dyn Rows, context: &Context) -> Result<Self> {
        let seconds = record.training.settings.max_time;
        let calibration =
            self.whole(context)?.map(|whole| Calibration::new(&whole, unseen, seconds, context));
        let ranking = calibration.transpose()?.unwrap_or_default().into();
        Ok(Self { mixture: Some(Mixture { record: Some(record), ranking }), ..self })
    }

    /// What to tell the user if a mixture's log Z is too loose to trust, on the whole or in some parts.
    pub(crate) fn log_z_warning(&self, context: &Context) -> Result<Option<String>> {
        let each = self.each_log_z(context)?;
        let errors = Vec::from_iter(each.iter().map(|own| own.error));
        let loose = Vec::from_iter((0..errors.len()).filter(|&part| errors[part] > LOOSE));
        let (share, worst) = loose
            .iter()
            .fold((0.0, 0.0), |(share, worst), &part| (share + self.weights[part], errors[part].max(worst)));
        let in_parts = format!(
            "log Z is uncertain in {} of the parts, so the log densities of {:.1}% of the rows may be off by up to \
             {worst:.2} nats",
            loose.len(),
            100.0 * share
        );
        Ok(LogZ::mean(&each, &self.weights).warning().or((!loose.is_empty()).then_some(in_parts)))
    }

    /// `None` unless this is a mixture.
    pub(crate) fn whole(&self, context: &Context) -> Result<Option<Whole<'_>>> {
        let Some(Mixture { ranking, .. }) = &self.mixture else { return Ok(None) };
        Ok(Some(Whole { model: self, ranking, offsets: self.offsets(context)? }))
    }
}

impl Density for Whole<'_> {
    fn preprocessor(&self) -> &Preprocessor {
        self.model.parts[0].preprocessor()
    }

    fn ranking(&self) -> &Ranking {
        self.ranking
    }

    fn training(&self) -> Option<&Training> {
        self.model.training()
    }

    fn surprises(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        Ok(self.model.scores(rows, context)?.iter().map(|score| -score).collect())
    }

    fn rough_surprise(&self, row: &[f64], seed: u64, context: &Context) -> Result<f64> {
        let each = self.model.parts.iter().zip(&self.offsets);
        let joint = each.map(|(part, offset)| Ok(offset - part.rough_surprise(row, seed, context)?));
        Ok(-log_sum_exp(&joint.collect::<Result<Vec<_>>>()?))
    }

    fn marginal(&self, row: &[f64], effort: Effort, context: &Context) -> Result<Marginal> {
        let parts = Vec::from_iter(self.model.parts.iter().zip(self.offsets.iter().copied()));
        Ok(blend(&parts, row, effort, context)?.0)
    }

    fn draws(&self, count: usize, patience: f64, context: &Context) -> Result<Array2<f64>> {
        let (mut passed, mut taken, mut draws) = (0.0, 0, Vec::new());
        for (part, weight) in self.model.parts.iter().zip(&self.model.weights) {
            passed += weight;
            let end = ((passed * count as f64).round() as usize).min(count);
            draws.push(part.draws(end - taken, patience * weight.sqrt(), context)?);
            taken = end;
        }
        concatenate(Axis(0), &Vec::from_iter(draws.iter().map(|draws| draws.view())))
            .map_err(|cause| Error::InvalidModel(cause.to_string()))
    }

    fn row_cost(&self) -> f64 {
        self.model.parts.iter().map(Model::row_cost).sum()
    }
}
