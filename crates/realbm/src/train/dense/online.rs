//! Training on a stream of chunks whose end is unknown.

mod drift;
mod replay;
mod state;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use self::drift::Drift;
use self::replay::Replay;
use super::learner::{Data, DenseLearner};
use super::prepare::follow;
use crate::base::{Context, Error, Result, Settings};
use crate::data::preprocess::Standardizer;
use crate::data::{Dense, Layout, Rows, Span, Subset};
use crate::fitted::dense::Model;
use crate::fitted::density::Density;
use crate::kernels::random::derive_seed;
use crate::train::fit;
use crate::train::stream::Stream;

/// How many times training uses a row of the stream, on average.
const REPLAYS: u64 = 32;
/// A long chunk enters the buffer in pieces of this many rows, so that none is replaced before its turn.
const PIECE: usize = 1024;
/// The share of the usual work that draws may take when they stand in for rows.
const PATIENCE: f64 = 0.02;

/// Learns from chunks of any size, in bounded memory.
///
/// The first rows are only kept, because a few rows would fix poor preprocessing and sizes for good.
/// They get an ordinary [`fit`], with the settings' budget, once there are a few thousand of them, or
/// earlier if the [`model`](Self::model) is wanted. From then on each chunk earns updates in proportion
/// to its rows, which draw on a buffer of recent rows: so chunks of one row learn as well as large ones.
///
/// If later rows are unlike the first, as in a sorted stream, the buffer becomes an even sample of all the rows, and is
/// fitted afresh when the model is next wanted. That is never done to a model that the stream was given.
///
/// ```
/// use realbm::{Context, Kind, Online, Settings, data::Dense};
///
/// let values: Vec<f64> = (0..600).map(|index| f64::from(index * index % 101).sqrt()).collect();
/// let (mut settings, context) = (Settings::new(Kind::Grbm), Context::new());
/// settings.n_updates = Some(50);
/// let mut online = Online::new(&settings, None)?;
/// for chunk in values.chunks(30) {
///     online.learn(&Dense::new(chunk, 3)?, &context)?;
/// }
/// assert_eq!(online.model(&context)?.width(), 3);
/// # Ok::<(), realbm::Error>(())
/// ```
pub struct Online {
    stream: Stream<DenseLearner>,
    replay: Replay,
    stage: Stage,
    /// `None` if the stream went on from a model.
    drift: Option<Drift>,
    /// Whether the model waits to be fitted afresh.
    is_stale: bool,
    /// Whether a model has been given out. From then on no row is saved.
    has_fitted: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    /// The model is a fit to this many of the first rows.
    Gathering { fitted_rows: usize },
    /// The preprocessing is fixed. Updates are paid for in uses of a row, and may run into debt.
    Stepping { credit: i64 },
}

impl Online {
    /// Start from nothing, or go on from a model with its preprocessing and sizes.
    pub fn new(settings: &Settings, model: Option<&Model>) -> Result<Self> {
        settings.validate_for_one_model()?;
        let (replay, stage) = match model {
            Some(model) => {
                (Replay::new(model.width(), model.layout().clone()), Stage::Stepping { credit: 0 })
            }
            None => (Replay::default(), Stage::Gathering { fitted_rows: 0 }),
        };
        let (stream, drift) = (Stream::new(settings, model.cloned()), model.is_none().then(Drift::default));
        Ok(Self { stream, replay, stage, drift, is_stale: false, has_fitted: model.is_some() })
    }

    /// An error that names the first cell that training cannot use, if there is one.
    #[doc(hidden)]
    pub fn check(rows: &dyn Rows, context: &Context) -> Result<()> {
        Standardizer::fit(rows, (0..rows.len()).take_while(|_| context.check().is_ok()))?;
        context.check()
    }

    /// Learn from one chunk. A chunk that is refused changes nothing.
    pub fn learn(&mut self, rows: &dyn Rows, context: &Context) -> Result<()> {
        Self::check(rows, context)?;
        self.replay.accept(rows)?;
        self.recall(context)?;
        // Shuffled, so that a long sorted chunk is not learned one end after the other.
        let mut order: Vec<usize> = (0..rows.len()).collect();
        let mut random =
            Xoshiro256PlusPlus::seed_from_u64(derive_seed(self.stream.settings.seed, self.replay.seen()));
        if rows.len() > PIECE {
            order.shuffle(&mut random);
        }
        let mut rest = order.as_slice();
        if let Stage::Gathering { fitted_rows } = self.stage {
            // A full buffer that could not be fitted must still let new rows in.
            let gathered;
            (gathered, rest) = order.split_at(order.len().min(self.replay.room().max(PIECE)));
            self.replay.add(rows, gathered, &mut random);
            self.fit_when_ready(fitted_rows, context)?;
        }
        for (index, piece) in rest.chunks(PIECE).enumerate() {
            self.replay.add(rows, piece, &mut random);
            self.step(&Subset::new(rows, piece), context)?;
            context.progress("learning the chunk", ((index + 1) * PIECE) as f64 / rest.len() as f64);
        }
        Ok(())
    }

    /// The model so far. While rows are still being gathered, or after they have drifted, this fits them.
    pub fn model(&mut self, context: &Context) -> Result<Model> {
        if let Some(old) = self.is_stale.then(|| self.stream.current()).transpose()?.flatten() {
            // A caller may count on the number of features.
            let Settings { n_components, n_cov, n_factors, .. } = old.kept_settings();
            let settings = Settings { n_components, n_cov, n_factors, ..self.stream.settings.clone() };
            self.stream =
                Stream::new(&self.stream.settings, Some(fit(&self.replay, None, &settings, context)?));
            (self.drift, self.is_stale) = (Some(Drift::default()), false);
        }
        let fitted_rows = if let Stage::Gathering { fitted_rows } = self.stage { fitted_rows } else { 0 };
        let model =
            self.stream.model_or(|settings| fit_first(&self.replay, fitted_rows, settings, context))?;
        self.has_fitted = true;
        Ok(model)
    }

    /// Whether there has been a model to use.
    #[doc(hidden)]
    pub fn has_fitted(&self) -> bool {
        self.has_fitted
    }

    /// Call before [`to_bytes`](Self::to_bytes). Once there has been a model, this brings it up to date, so that it can
    /// stand for every row. Gives whether it does.
    pub fn settle(&mut self, context: &Context) -> Result<bool> {
        match self.stage {
            Stage::Gathering { .. } if !self.has_fitted => return Ok(false),
            Stage::Gathering { fitted_rows } if fitted_rows < self.replay.len() => {
                (self.stream.model, self.stage) = (None, Stage::Gathering { fitted_rows: self.replay.len() });
            }
            _ => {}
        }
        self.model(context).map(|_| true)
    }

    /// In a stream that was saved without its rows, have the model's draws stand in for them.
    fn recall(&mut self, context: &Context) -> Result<()> {
        let count = self.replay.room().min(self.replay.seen() as usize);
        if let (Some(model), Some(_), true) = (&self.stream.model, &self.drift, self.replay.is_empty()) {
            self.replay.values = Vec::from_iter(model.draws(count, PATIENCE, &context.silent())?);
        }
        Ok(())
    }

    fn fit_when_ready(&mut self, fitted_rows: usize, context: &Context) -> Result<()> {
        let count = self.replay.len();
        if self.replay.is_ample() {
            self.stream.model = Some(fit_first(&self.replay, count, &self.stream.settings, context)?);
            self.stage = Stage::Stepping { credit: 0 };
        } else if count > fitted_rows + fitted_rows / 8 {
            // Waiting for an eighth more rows spares a caller who scores after every row a fit each time.
            (self.stream.model, self.stage) = (None, Stage::Gathering { fitted_rows: count });
        }
        Ok(())
    }

    fn step(&mut self, new: &Subset<'_>, context: &Context) -> Result<()> {
        let (Stage::Stepping { credit }, false) = (self.stage, self.is_stale) else { return Ok(()) };
        let DenseLearner { frame, plan, record, .. } = self.stream.learner(follow)?;
        frame.admit(&record.settings.legal, new)?;
        if let Some(drift) = self.drift.as_mut().filter(|_| !matches!(frame.layout, Layout::Patches { .. })) {
            drift.add(&frame.preprocessor, new);
            self.is_stale = drift.is_great(self.replay.seen() as usize);
            self.replay.is_even |= self.is_stale;
        }
        let (batch, credit) = (plan.sizes.batch as u64, credit + (REPLAYS * new.len() as u64) as i64);
        let updates = u64::try_from(credit).unwrap_or(0).div_ceil(batch);
        self.stage = Stage::Stepping { credit: credit - (updates * batch) as i64 };
        self.stream.step(Data { rows: &self.replay, weights: None }, updates, context)
    }
}

/// A fit to the first `count` rows.
fn fit_first(replay: &Replay, count: usize, settings: &Settings, context: &Context) -> Result<Model> {
    if count == 0 {
        return Err(Error::data("there is no model before the first row"));
    }
    let Some(row) = replay.only_row(count).filter(|_| !replay.is_ample()) else {
        return fit(&Span::new(replay, 0..count), None, settings, context);
    };
    // One point has no spread to learn, yet a caller may use the model after any chunk.
    context.warn(
        "only one distinct row has been seen: until there is another, the model is a wide guess around it",
    );
    let mut random = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let layout = replay.layout();
    let jitter = |(column, &value): (usize, &f64)| {
        let noise: f64 = StandardNormal.sample(&mut random);
        if layout.labels(column).is_some() { value } else { value + noise * value.abs().max(1.0) }
    };
    let values: Vec<f64> = row.iter().enumerate().cycle().take(PIECE * row.len()).map(jitter).collect();
    let rows = Dense::new(&values, row.len())?.with_layout(replay.layout());
    fit(&rows, None, &Settings { n_updates: Some(1), ..settings.clone() }, &context.silent())
}
