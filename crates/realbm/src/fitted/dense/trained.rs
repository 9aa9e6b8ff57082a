//! The record of a model's training, and a network's passage out of training and back in.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Frame, Model};
use crate::base::Choice;
use crate::base::{Error, Form, Kind, Legal, Result, Settings};
use crate::data::Rows;
use crate::data::coding::Numbers;
use crate::data::preprocess::Preprocessor;
use crate::data::preprocess::columns::admit;
use crate::energy::{Definition, Network, Variant};
use crate::kernels::{Lanes, Matrix};

/// The model as it was measured at one point in training.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// Updates made by then.
    pub update: u64,
    /// Mean log density of some training rows.
    pub train_log_likelihood: f64,
    /// Mean log density of the held-out rows.
    pub held_out_log_likelihood: f64,
    /// The error of the log Z behind both. These use short runs, so it can be large.
    pub error: f64,
}

impl Measurement {
    /// The held-out figure, less its error.
    pub(crate) fn assured(&self) -> f64 {
        self.held_out_log_likelihood - self.error
    }
}

/// How a model was trained.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Training {
    /// The settings, with every default filled in.
    pub settings: Settings,
    /// Rows given, the held-out ones included.
    pub rows: usize,
    /// Updates made.
    pub updates: u64,
    /// The update whose model was kept.
    pub kept_update: u64,
    /// The learning curve; empty if no rows were held out.
    pub history: Vec<Measurement>,
    /// What the user was warned of.
    pub warnings: Vec<String>,
    /// What was chosen for the user, and why.
    #[serde(default)]
    pub choices: Vec<Choice>,
    /// The kept model's mean log density on the held-out rows.
    pub held_out_log_likelihood: Option<f64>,
    /// That of a full Gaussian, on the same rows.
    pub held_out_gaussian_log_likelihood: Option<f64>,
    pub(crate) contrast_spread: f64,
    /// The first release did not store it.
    #[serde(default)]
    pub(crate) split: Option<Split>,
}

/// Which rows were held out, so that a warm start holds out no others: those whose hash under `seed` is in the
/// lowest `share` of all hashes. The share is 0 once the model may have seen any row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub seed: u64,
    pub share: f64,
    /// Whether the hash is of the row as it was given, and not as it is standardised.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_given: bool,
}

impl Training {
    pub(crate) fn new(settings: Settings, rows: usize, contrast_spread: f64) -> Self {
        Self {
            settings,
            rows,
            updates: 0,
            kept_update: 0,
            history: Vec::new(),
            warnings: Vec::new(),
            held_out_log_likelihood: None,
            held_out_gaussian_log_likelihood: None,
            contrast_spread,
            choices: Vec::new(),
            split: None,
        }
    }

    /// Record the kept model's last measurement, beside the Gaussian's.
    pub(crate) fn conclude(&mut self, last: Measurement, gaussian: f64) {
        if (last.held_out_log_likelihood + gaussian).is_finite() {
            self.held_out_log_likelihood = Some(last.held_out_log_likelihood);
            self.held_out_gaussian_log_likelihood = Some(gaussian);
            self.history
                .iter_mut()
                .filter(|point| point.update == last.update)
                .for_each(|point| *point = last);
        }
    }

    /// The record to go on with in a stream, which holds nothing out.
    pub(crate) fn before_more_rows(&self) -> Self {
        let split = Some(Split { seed: 0, share: 0.0, as_given: false });
        Self { held_out_log_likelihood: None, held_out_gaussian_log_likelihood: None, split, ..self.clone() }
    }
}

/// Rewrite a network with one shared β and diagonal pooling in the book's terms, β = 1 and P = I, for z times
/// the returned factor.
fn into_book_form(network: &mut Network) -> f32 {
    let factor = network.visible.precision[0].sqrt();
    network.visible.precision.fill(1.0);
    network.visible.bias.iter_mut().for_each(|bias| *bias /= factor);
    for layer in network.softmax.iter_mut() {
        let rows = 1..=network.visible.bias.len();
        layer.change(|weights| rows.for_each(|row| weights[row].iter_mut().for_each(|pull| *pull /= factor)));
    }
    if let Some(layer) = &mut network.mean {
        layer.weights.scale_lanes(&Lanes::from_fn(|_| factor.recip()));
    }
    if let Some(layer) = &mut network.covariance {
        for (filter, weight) in layer.own.iter_mut().enumerate() {
            let length = std::mem::replace(weight, 1.0).sqrt() / factor;
            layer.filters[filter].iter_mut().for_each(|entry| *entry *= length);
        }
    }
    factor
}

/// Training keeps an ssRBM's margin positive, but f32 rounding can use up a very small one.
fn restore_margin(definition: &mut Definition) {
    if let Some(margin) = definition.margin().filter(|&margin| margin < 1e-6) {
        definition.weights *= faer::Scale((1.0 + 2e-6 - margin).sqrt().recip());
    }
}

impl Frame {
    /// Widen the legal values and drop the rules that were learned, so that they allow all of `rows`.
    pub fn admit(&mut self, legal: &BTreeMap<String, Legal>, rows: &dyn Rows) -> Result<()> {
        let Preprocessor { coding, standardizer, .. } = &mut self.preprocessor;
        Arc::make_mut(coding).admit(rows);
        admit(&mut standardizer.columns, legal, &Numbers { rows, coding }, &coding.real_layout(&self.layout))
    }
}

impl Model {
    /// Fails if the parameters are out of range.
    pub(crate) fn from_training(
        frame: &Frame,
        network: &Network,
        samples: &[Matrix],
        training: Training,
    ) -> Result<Self> {
        let (mut frame, mut network, mut samples) = (frame.clone(), network.clone(), samples.to_vec());
        let Settings { kind, form, self_term, .. } = training.settings;
        let mut modes = network.groups();
        if form == Form::Book && network.covariance.is_some() {
            let factor = into_book_form(&mut network);
            modes = modes.into_iter().map(|mode| mode.scaled(factor.into())).collect();
            frame.preprocessor = frame.preprocessor.with_z_scaled(factor)?;
            for sample in &mut samples {
                (0..network.dim()).for_each(|entry| sample[entry].iter_mut().for_each(|z| *z *= factor));
            }
        }
        let mut definition =
            Definition::from_params(kind, &Definition::from_network(&network, self_term).params())?;
        restore_margin(&mut definition);
        let model = Self::new(definition, frame, samples, Some(training)).with_modes(modes);
        model.require_valid().map(|()| model)
    }

    /// What turns this model's log Z into that of the network which was trained in `frame`.
    pub(crate) fn log_z_shift_from(&self, frame: &Frame) -> f64 {
        self.definition.free_energy_constant() + frame.preprocessor.log_jacobian()
            - self.frame.preprocessor.log_jacobian()
    }

    pub(crate) fn record_choices(&mut self, choices: impl IntoIterator<Item = Choice>) {
        if let Some(training) = &mut self.training {
            training.choices.extend(choices);
        }
    }

    /// Record the last warnings, and any figures to [conclude](Training::conclude) with.
    pub(crate) fn conclude_training(&mut self, figures: Option<(Measurement, f64)>, warnings: Vec<String>) {
        let Some(training) = &mut self.training else { return };
        training.warnings.extend(warnings);
        figures.into_iter().for_each(|(last, gaussian)| training.conclude(last, gaussian));
    }

    /// Widen the legal values that were learned, so that they allow all of `rows`.
    pub(crate) fn admit(&mut self, rows: &dyn Rows) -> Result<()> {
        let rules = self.kept_settings().legal;
        self.frame.admit(&rules, rows)
    }

    /// The frame, the network, and `settings` made to agree with them.
    pub(crate) fn for_more_training(&self, settings: &Settings) -> Result<(Frame, Network, Settings)> {
        self.require_valid()?;
        if self.definition.hidden_bias.is_empty() {
            return Err(Error::InvalidModel("a model with no mean units or spikes cannot be trained".into()));
        }
        let mut unpenalised = self.definition.clone();
        if let Variant::SpikeSlab { penalty, .. } = &mut unpenalised.variant {
            penalty.fill(0.0);
        }
        if unpenalised.margin().is_some_and(|margin| margin < -1e-3) {
            return Err(Error::InvalidModel(
                "this ssRBM is valid only through its penalty, and training needs one that is valid without"
                    .into(),
            ));
        }
        let mut network = self.network.clone();
        network.covariance.iter_mut().for_each(|layer| layer.fold_blocks());
        let kept = self.kept_settings();
        let is_open = self.kind() == Kind::Grbm && self.training.is_none();
        let Settings {
            kind,
            form,
            self_term,
            n_components,
            n_cov,
            n_factors,
            legal,
            categories,
            keep_gaps,
            ..
        } = kept;
        let precision = if is_open { settings.precision } else { kept.precision };
        let settings = Settings {
            kind,
            form,
            precision,
            self_term,
            n_components,
            n_cov,
            n_factors,
            legal,
            categories,
            keep_gaps,
            target: settings.target.clone().or(kept.target),
            ..settings.clone()
        };
        Ok((self.frame.clone(), network, settings))
    }

    /// Settings with the kind, form, sizes and legal values that more training keeps.
    pub(crate) fn kept_settings(&self) -> Settings {
        let covariance = self.network.covariance.as_ref();
        Settings {
            kind: self.kind(),
            self_term: matches!(self.definition.variant, Variant::Gaussian { self_term: true }),
            n_components: Some(self.definition.hidden_bias.len()),
            n_cov: covariance.map(|layer| layer.strength.len()),
            n_factors: covariance.map(|layer| layer.filters.rows()),
            ..self.training.as_ref().map(|training| training.settings.clone()).unwrap_or_default()
        }
    }
}
