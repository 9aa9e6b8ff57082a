//! Training on a stream of chunks whose end is unknown.

mod replay;
mod state;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use self::replay::Replay;
use super::{Trainer, fit};
use crate::base::{Context, Error, Event, Result, Settings};
use crate::data::preprocess::Standardizer;
use crate::data::{Dense, Rows, Span};
use crate::fitted::dense::Model;
use crate::kernels::random::derive_seed;

/// How many times training uses a row of the stream, on average.
const REPLAYS: u64 = 32;
/// A long chunk enters the buffer in pieces of this many rows, so that none is replaced before its turn.
const PIECE: usize = 1024;

/// Learns from chunks of any size, in bounded memory.
///
/// The first rows are only kept, because a few rows would fix poor preprocessing and sizes for good.
/// They get an ordinary [`fit`], with the settings' budget, once there are a few thousand of them, or
/// earlier if the [`model`](Self::model) is wanted. From then on each chunk earns updates in proportion
/// to its rows, which draw on a buffer of recent rows: so chunks of one row learn as well as large ones.
///
/// ```
/// use realbm::{Context, Kind, Online, Settings, data::Dense};
///
/// let values: Vec<f64> = (0..600).map(|index| f64::from(index * index % 101).sqrt()).collect();
/// let (mut settings, context) = (Settings::new(Kind::Grbm), Context::new());
/// settings.n_updates = Some(50);
/// let mut online = Online::new(&settings)?;
/// for chunk in values.chunks(30) {
///     online.learn(&Dense::new(chunk, 3)?, &context)?;
/// }
/// assert_eq!(online.model(&context)?.width(), 3);
/// # Ok::<(), realbm::Error>(())
/// ```
pub struct Online {
    settings: Settings,
    replay: Replay,
    stage: Stage,
    /// The latest model, if it has been asked for. It keeps its log Z.
    model: Option<Model>,
    /// Made from the model when it is first needed.
    trainer: Option<Trainer>,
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
    /// Start from nothing. log Z is always left until it is needed.
    pub fn new(settings: &Settings) -> Result<Self> {
        settings.validate_for_rows()?;
        Ok(Self {
            settings: Settings { estimate_log_z: false, ..settings.clone() },
            replay: Replay::default(),
            stage: Stage::Gathering { fitted_rows: 0 },
            model: None,
            trainer: None,
        })
    }

    /// Go on from a model, keeping its preprocessing and sizes.
    pub fn from_model(model: &Model, settings: &Settings) -> Result<Self> {
        Ok(Self {
            replay: Replay::new(model.width(), model.layout().clone()),
            stage: Stage::Stepping { credit: 0 },
            model: Some(model.clone()),
            ..Self::new(settings)?
        })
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
        // Shuffled, so that a long sorted chunk is not learned one end after the other.
        let mut order: Vec<usize> = (0..rows.len()).collect();
        let mut random =
            Xoshiro256PlusPlus::seed_from_u64(derive_seed(self.settings.seed, self.replay.seen()));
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
            self.step(piece.len(), context)?;
            context.progress("learning the chunk", ((index + 1) * PIECE) as f64 / rest.len() as f64);
        }
        Ok(())
    }

    /// The model so far. While rows are still being gathered, this fits them.
    pub fn model(&mut self, context: &Context) -> Result<Model> {
        let model = match (self.model.take(), &self.trainer, self.stage) {
            (Some(model), ..) => model,
            (None, Some(trainer), _) => trainer.model()?,
            (None, None, Stage::Gathering { fitted_rows }) => self.fit_first(fitted_rows, context)?,
            (None, None, Stage::Stepping { .. }) => unreachable!("stepping starts from a model"),
        };
        Ok(self.model.insert(model).clone())
    }

    fn fit_when_ready(&mut self, fitted_rows: usize, context: &Context) -> Result<()> {
        let count = self.replay.len();
        if self.replay.is_ample() {
            self.model = Some(self.fit_first(count, context)?);
            self.stage = Stage::Stepping { credit: 0 };
        } else if count > fitted_rows + fitted_rows / 8 {
            // Waiting for an eighth more rows spares a caller who scores after every row a fit each time.
            (self.model, self.stage) = (None, Stage::Gathering { fitted_rows: count });
        }
        Ok(())
    }

    fn fit_first(&self, count: usize, context: &Context) -> Result<Model> {
        if count == 0 {
            return Err(Error::data("there is no model before the first row"));
        }
        let rows = Span::new(&self.replay, 0..count);
        match self.replay.only_row(count) {
            Some(row) if !self.replay.is_ample() => self.fit_around(row, context),
            _ => fit(&rows, None, &self.settings, context),
        }
    }

    /// One point has no spread to learn, yet a caller may use the model after any chunk.
    fn fit_around(&self, row: &[f64], context: &Context) -> Result<Model> {
        context.warn(
            "only one distinct row has been seen: until there is another, the model is a wide guess around it",
        );
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.settings.seed);
        let jitter = |&value: &f64| {
            let noise: f64 = StandardNormal.sample(&mut random);
            value + noise * value.abs().max(1.0)
        };
        let values: Vec<f64> = row.iter().cycle().take(PIECE * row.len()).map(jitter).collect();
        let rows = Dense::new(&values, row.len())?.with_layout(self.replay.layout());
        let settings = Settings { n_updates: Some(1), ..self.settings.clone() };
        fit(&rows, None, &settings, &context.silent())
    }

    fn step(&mut self, new_rows: usize, context: &Context) -> Result<()> {
        let Stage::Stepping { credit } = self.stage else { return Ok(()) };
        let trainer = match self.trainer.take() {
            Some(trainer) => trainer,
            None => Trainer::from_model(&self.model(context)?, &self.settings)?,
        };
        let trainer = self.trainer.insert(trainer);
        let batch = trainer.batch_size() as u64;
        let credit = credit + (REPLAYS * new_rows as u64) as i64;
        let updates = u64::try_from(credit).unwrap_or(0).div_ceil(batch);
        self.stage = Stage::Stepping { credit: credit - (updates * batch) as i64 };
        if updates > 0 {
            self.model = None;
            // Only warnings are passed on: the trainer's own progress is that of a budget long spent.
            let warner = context.clone();
            let context = context.clone().with_observer(move |event| {
                if let Event::Warning(message) = event {
                    warner.warn(message.clone());
                }
            });
            trainer.step(&self.replay, updates, &context)?;
        }
        Ok(())
    }
}
