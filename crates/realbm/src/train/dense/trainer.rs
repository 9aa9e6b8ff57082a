//! A fit that its caller drives.

use super::fit::{Options, finish};
use super::learner::{Data, DenseLearner};
use super::prepare::prepare;
use crate::base::{Context, Result, Settings};
use crate::data::{Rows, Subset};
use crate::fitted::dense::Model;
use crate::train::run::{Ending, Run};
use crate::train::weights::positive;

/// A fit in progress, for data that come in blocks or for watching a model learn. [`fit`](crate::fit) does it
/// all at once.
///
/// ```
/// use realbm::{Context, FitOptions, Kind, Settings, Trainer, data::Dense};
///
/// let values: Vec<f64> = (0..600).map(|index| f64::from(index * index % 101).sqrt()).collect();
/// let (rows, context) = (Dense::new(&values, 3)?, Context::new());
/// let mut settings = Settings::new(Kind::Grbm);
/// (settings.n_components, settings.n_updates) = (Some(4), Some(100));
///
/// let mut trainer = Trainer::new(&rows, FitOptions::default(), &settings, &context)?;
/// trainer.run(&rows, None, 0.5, &context)?;
/// assert_eq!(trainer.model()?.training().map(|half| half.updates), Some(50));
/// trainer.run(&rows, None, 1.0, &context)?;
/// let model = trainer.finish(&context)?;
/// # Ok::<(), realbm::Error>(())
/// ```
pub struct Trainer(Run<DenseLearner>);

/// Do `work` on those of the rows that have any weight.
fn counted<T>(
    rows: &dyn Rows,
    weights: Option<&[f64]>,
    work: impl FnOnce(Data<'_>) -> Result<T>,
) -> Result<T> {
    let Some(weights) = weights else { return work(Data { rows, weights: None }) };
    let (chosen, weights) = positive(weights, rows.len(), |row| rows.locate(row).into())?;
    work(Data { rows: &Subset::new(rows, &chosen), weights: Some(&weights) })
}

impl Trainer {
    /// Fix the preprocessing, the held-out rows and the sizes from `rows`.
    pub fn new(
        rows: &dyn Rows,
        options: Options<'_>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        counted(rows, options.weights, |Data { rows, weights }| {
            let options = Options {
                valid: options.valid.map(|valid| valid as _),
                weights,
                warm_start: options.warm_start,
            };
            prepare(rows, options, settings, context).map(Self)
        })
    }

    /// Train on `rows` until the share `until` of the budget is spent. Rows that are held out are passed over.
    pub fn run(
        &mut self,
        rows: &dyn Rows,
        weights: Option<&[f64]>,
        until: f64,
        context: &Context,
    ) -> Result<()> {
        counted(rows, weights, |data| self.0.until(data, until, context))
    }

    /// Make `updates` updates on `rows`. Past the budget, they are made at a low, steady rate.
    pub fn step(&mut self, rows: &dyn Rows, updates: u64, context: &Context) -> Result<()> {
        self.0.step(Data { rows, weights: None }, updates, context)
    }

    /// The share of the budget that is spent, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.0.progress()
    }

    /// Updates so far.
    pub fn updates(&self) -> u64 {
        self.0.updates
    }

    /// The model as it stands. Its log Z is estimated on first need.
    pub fn model(&self) -> Result<Model> {
        self.0.model()
    }

    /// The last model, or an earlier one that was clearly better on the held-out rows, normalised and calibrated.
    pub fn finish(mut self, context: &Context) -> Result<Model> {
        finish(&mut self.0, Ending::Planned, context)
    }
}
