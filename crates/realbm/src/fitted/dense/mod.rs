//! A finished model: a network, the map into its space, and its log Z.

mod density;
mod inspect;
mod p_values;
pub(crate) mod partial;
mod sampling;
mod stored;
mod trained;

use std::sync::{Arc, OnceLock};

pub use density::Evaluation;
pub use inspect::FilterBank;
pub use p_values::Calibration;
use p_values::Reference;
pub use sampling::Samples;
pub(crate) use trained::Split;
pub use trained::{Measurement, Training};

use crate::base::{Context, Error, Kind, Params, Result};
use crate::data::preprocess::Preprocessor;
use crate::data::{Layout, Rows};
use crate::energy::{Definition, Network, Validity};
use crate::infer::normalizer::{self, LogZ};
use crate::kernels::Matrix;

/// What a model knows about its data.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub layout: Layout,
    pub preprocessor: Preprocessor,
    /// The full Gaussian of the training data.
    pub gaussian: Option<Preprocessor>,
    pub examples: Vec<f64>,
}

/// A GRBM, mcRBM, mPoT or ssRBM, ready to use.
///
/// Densities, samples and gradients are in the data's own units. Parameters, energies and log Z are in the
/// model's space z, which [`to_model_space`](Self::to_model_space) maps to.
///
/// ```
/// use realbm::{Context, Kind, Model, Settings, data::Dense};
///
/// let row = |index: i32| [f64::from(index).sin(), 2.0 * f64::from(index).sin() + 0.1 * f64::from(7 * index).cos()];
/// let (values, context) = (Vec::from_iter((0..100).flat_map(row)), Context::new());
/// let model = realbm::fit(&Dense::new(&values, 2)?, None, &Settings::new(Kind::Grbm), &context)?;
///
/// let scores = model.score(&Dense::new(&[0.5, 1.0, 0.5, -1.0], 2)?, &context)?;
/// assert!(scores[0] > scores[1]);
/// let filled = model.impute(&Dense::new(&[0.5, f64::NAN], 2)?, &context)?;
/// assert!((filled.values[[0, 1]] - 1.0).abs() < 0.2);
/// let copy = Model::from_bytes(&model.to_bytes())?;
/// assert_eq!(copy.sample(10, 0, &context)?.values.len(), 20);
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Model {
    definition: Definition,
    network: Network,
    frame: Frame,
    /// Tiles of samples that training left, to start chains from.
    starts: Vec<Matrix>,
    training: Option<Training>,
    validity: Option<Validity>,
    log_z: OnceLock<LogZ>,
    pub(crate) calibration: Calibration,
    /// Draws that p-values rank a row among, made on first need.
    reference: Arc<OnceLock<Reference>>,
}

pub(crate) fn check_width(rows: &dyn Rows, width: usize) -> Result<()> {
    if rows.width() == width {
        return Ok(());
    }
    Err(Error::data(format!("{}: has {} columns, but the model takes {width}", rows.source(), rows.width())))
}

impl Model {
    fn new(definition: Definition, frame: Frame, starts: Vec<Matrix>, training: Option<Training>) -> Self {
        let mut network = definition.network();
        match training {
            Some(_) => network.cover_whitened_data(),
            None => network.visible.base_precision = definition.covering_precision(),
        }
        Self {
            validity: definition.validity(),
            definition,
            network,
            frame,
            starts,
            training,
            log_z: OnceLock::new(),
            calibration: Calibration::default(),
            reference: Arc::default(),
        }
    }

    /// A model with the given parameters, and `z = x`.
    ///
    /// ```
    /// use realbm::{Context, Kind, Model, Params, data::Dense};
    ///
    /// let params = Params::new().with("weights", &[1, 1], [0.0]).with("hidden_bias", &[1], [0.0]);
    /// let standard_normal = Model::from_params(Kind::Grbm, &params)?;
    /// let at_zero = standard_normal.score(&Dense::new(&[0.0], 1)?, &Context::new())?[0];
    /// assert!((at_zero + 0.5 * std::f64::consts::TAU.ln()).abs() < 1e-6);
    /// # Ok::<(), realbm::Error>(())
    /// ```
    pub fn from_params(kind: Kind, params: &Params) -> Result<Self> {
        let definition = Definition::from_params(kind, params)?;
        let preprocessor = Preprocessor::identity(definition.dim());
        let frame = Frame { layout: Layout::Unnamed, preprocessor, gaussian: None, examples: Vec::new() };
        Ok(Self::new(definition, frame, Vec::new(), None))
    }

    /// The parameters, with every optional one filled in.
    pub fn params(&self) -> Params {
        self.definition.params()
    }

    /// Which model this is.
    pub fn kind(&self) -> Kind {
        self.definition.kind()
    }

    /// What a row's entries stand for.
    pub fn layout(&self) -> &Layout {
        &self.frame.layout
    }

    /// The same model, with other names for its columns.
    pub fn with_layout(mut self, layout: Layout) -> Result<Self> {
        layout.check(self.width())?;
        self.frame.layout = layout;
        Ok(self)
    }

    /// Entries in a row of data.
    pub fn width(&self) -> usize {
        self.frame.preprocessor.width()
    }

    /// Entries of z: fewer than [`width`](Self::width) when a patch's mean, or a direction in which the data do
    /// not vary, is modelled apart.
    pub fn dim(&self) -> usize {
        self.definition.dim()
    }

    /// Columns of [`transform`](Self::transform): mean units or spikes, and covariance units.
    pub fn n_hidden(&self) -> usize {
        self.definition.hidden_bias.len() + self.definition.covariance_units()
    }

    /// How the model was trained, if it was.
    pub fn training(&self) -> Option<&Training> {
        self.training.as_ref()
    }

    /// A few of a patch model's training patches, one after another. Other models keep no data.
    #[doc(hidden)]
    pub fn examples(&self) -> Vec<f64> {
        self.frame.examples.clone()
    }

    /// Whether an ssRBM has a finite normaliser. The other models always have.
    pub fn validity(&self) -> Option<Validity> {
        self.validity.clone()
    }

    fn reference(&self, context: &Context) -> Result<&Reference> {
        if let Some(known) = self.reference.get() {
            return Ok(known);
        }
        let drawn = Reference::new(self, context)?;
        Ok(self.reference.get_or_init(|| drawn))
    }

    pub(crate) fn require_valid(&self) -> Result<()> {
        self.validity.as_ref().map_or(Ok(()), Validity::require)
    }

    /// log Z, if it has been found already.
    pub fn known_log_z(&self) -> Option<LogZ> {
        self.log_z.get().copied()
    }

    /// log Z, found on first need and then kept.
    pub fn log_z(&self, context: &Context) -> Result<LogZ> {
        if let Some(known) = self.known_log_z() {
            return Ok(known);
        }
        let found = context.install(|| self.estimate_log_z(normalizer::DEFAULT_BUDGET, context))?;
        found.warning().inspect(|warning| context.warn(warning.as_str()));
        Ok(found)
    }

    pub(crate) fn estimate_log_z(&self, budget: f64, context: &Context) -> Result<LogZ> {
        self.require_valid()?;
        let seed = self.training.as_ref().map_or(0, |training| training.settings.seed);
        let found = normalizer::log_z(&self.definition, &self.network, &self.starts, budget, seed, context)?;
        Ok(*self.log_z.get_or_init(|| found))
    }
}
