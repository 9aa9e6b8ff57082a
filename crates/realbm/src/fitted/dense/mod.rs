//! A finished model: a network, the map into its space, and its log Z.

mod as_density;
mod density;
mod inspect;
pub(crate) mod partial;
mod reconstruction;
mod sampling;
mod stored;
mod trained;

use std::sync::OnceLock;

pub use density::Evaluation;
pub use inspect::FilterBank;
pub(crate) use reconstruction::check_units;
pub use sampling::Samples;
pub(crate) use trained::Split;
pub use trained::{Measurement, Training};

use crate::base::{Context, Error, Kind, Params, Result};
use crate::data::coding::Coding;
use crate::data::preprocess::Preprocessor;
use crate::data::{Layout, Rows};
use crate::energy::{Definition, Mode, Network, Validity};
use crate::fitted::p_values::Ranking;
use crate::infer::normalizer::{self, Budget, LogZ, Path};
use crate::kernels::Matrix;

/// What a model knows about its data.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    pub layout: Layout,
    pub preprocessor: Preprocessor,
    /// The full Gaussian of the training data.
    pub gaussian: Option<Preprocessor>,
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
    pub(crate) ranking: Ranking,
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
            ranking: Ranking::default(),
        }
    }

    fn with_modes(mut self, modes: impl IntoIterator<Item = Mode>) -> Self {
        self.network.set_modes(modes);
        self
    }

    /// A model with the given parameters, and `z = x`. Any softmax units' levels, from 0, follow z in a row.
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
        let coding = Coding::direct(definition.dim(), definition.level_counts().iter().copied());
        let preprocessor = Preprocessor::identity(definition.dim()).with_coding(coding);
        let frame = Frame { layout: Layout::Unnamed, preprocessor, gaussian: None };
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

    /// How many levels each softmax unit has.
    pub fn level_counts(&self) -> &[usize] {
        self.definition.level_counts()
    }

    /// Columns of [`transform`](Self::transform): mean units or spikes, and covariance units.
    pub fn n_hidden(&self) -> usize {
        self.definition.hidden_bias.len() + self.definition.covariance_units()
    }

    pub(crate) fn n_mean_units(&self) -> usize {
        self.definition.hidden_bias.len()
    }

    /// How the model was trained, if it was.
    pub fn training(&self) -> Option<&Training> {
        self.training.as_ref()
    }

    /// Whether an ssRBM has a finite normaliser. The other models always have.
    pub fn validity(&self) -> Option<Validity> {
        self.validity.clone()
    }

    pub(crate) fn frame(&self) -> &Frame {
        &self.frame
    }

    /// A standard normal in `frame`, which lets a frame be stored.
    pub(crate) fn carrying(frame: Frame) -> Result<Self> {
        let dim = frame.preprocessor.dim;
        let mut params =
            Params::new().with("weights", &[1, dim], vec![0.0; dim]).with("hidden_bias", &[1], [0.0]);
        let counts = Vec::from_iter(frame.preprocessor.coding.counts().map(|count| count as f64));
        if !counts.is_empty() {
            params = params.with("level_counts", &[counts.len()], counts);
        }
        Ok(Self::new(Definition::from_params(Kind::Grbm, &params)?, frame, Vec::new(), None))
    }

    pub(crate) fn require_valid(&self) -> Result<()> {
        self.validity.as_ref().map_or(Ok(()), Validity::require)
    }

    /// log Z, if it has been found already.
    pub fn known_log_z(&self) -> Option<LogZ> {
        self.log_z.get().copied()
    }

    /// log Z, found on first need and then kept. The context is warned if it is uncertain.
    pub fn log_z(&self, context: &Context) -> Result<LogZ> {
        let found = self.find_log_z(context)?;
        found.warning().inspect(|warning| context.warn(warning.as_str()));
        Ok(found)
    }

    pub(crate) fn find_log_z(&self, context: &Context) -> Result<LogZ> {
        let estimate = || self.estimate_log_z(Budget::Ample(normalizer::DEFAULT_BUDGET), context);
        self.known_log_z().map_or_else(|| context.install(estimate), Ok)
    }

    /// What is taken off minus a surprise to give a log density.
    pub(crate) fn log_normaliser(&self, context: &Context) -> Result<f64> {
        Ok(self.find_log_z(context)?.value + self.definition.free_energy_constant())
    }

    fn seed(&self) -> u64 {
        self.training.as_ref().map_or(0, |training| training.settings.seed)
    }

    pub(crate) fn estimate_log_z(&self, budget: Budget, context: &Context) -> Result<LogZ> {
        self.require_valid()?;
        let found =
            normalizer::log_z(&self.definition, &self.network, &self.starts, budget, self.seed(), context)?;
        Ok(*self.log_z.get_or_init(|| found))
    }

    /// By a short run from the chains of a model that was just trained, after a pilot that spaces its steps.
    pub(crate) fn estimate_log_z_roughly(&self, budget: f64, context: &Context) -> Result<()> {
        let (mut path, starts) = (Path::default(), &self.starts[..1]);
        path.rough(&self.network, starts, 0.15 * budget, !self.seed(), context)?;
        let found = path.rough(&self.network, starts, 0.85 * budget, self.seed(), context)?;
        self.log_z.get_or_init(|| found.shifted(-self.definition.free_energy_constant()));
        Ok(())
    }

    /// The same model without its [far modes](Definition::remove_far_modes) or its log Z, if it has both.
    pub(crate) fn without_far_modes(&self) -> Option<Self> {
        let (LogZ { forward, reverse, .. }, mut definition) = (self.known_log_z()?, self.definition.clone());
        definition.remove_far_modes(forward.min(reverse)).then(|| {
            Self::new(definition, self.frame.clone(), self.starts.clone(), self.training.clone())
                .with_modes(self.network.groups())
        })
    }

    pub(crate) fn set_log_z(&mut self, log_z: Option<LogZ>) {
        self.log_z = log_z.map_or_else(OnceLock::new, OnceLock::from);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::base::Event;
    use crate::data::Dense;
    use crate::energy::testing::random_definition;
    use crate::fitted::table::TableModel;

    #[test]
    fn a_saved_model_states_an_uncertain_log_z_with_every_density() {
        for (error, wanted) in [(0.1, 0), (2.0, 4)] {
            let mut model =
                Model::from_params(Kind::Mcrbm, &random_definition(Kind::Mcrbm, 3, 0).params()).unwrap();
            model.set_log_z(Some(LogZ { error, exact: false, ..LogZ::exactly(1.0) }));
            let mixture = TableModel::mixture(&[1.0, 1.0], vec![model.clone(); 2]).unwrap();
            let (heard, rows) = (Arc::new(AtomicUsize::new(0)), Dense::new(&[0.0; 3], 3).unwrap());
            let own = Arc::clone(&heard);
            let context = Context::new().with_observer(move |event| {
                own.fetch_add(usize::from(matches!(event, Event::Warning(_))), Ordering::Relaxed);
            });
            for bytes in [model.to_bytes(), mixture.to_bytes()] {
                let saved = TableModel::from_bytes(&bytes).unwrap();
                saved.score(&rows, &context).and(saved.evaluate(&rows, &context)).unwrap();
            }
            assert_eq!(heard.load(Ordering::Relaxed), wanted);
        }
    }
}
