//! A fit's progress, kept in its checkpoint file.
//!
//! A fit is the same every time, so a resumed one starts from the beginning and skips what the checkpoints has: the
//! models that were finished, and the state of the training that was under way. Any trainer can use it:
//!
//! 1. build the trainer as a fresh fit does, and [`restore`](Checkpoints::restore) it;
//! 2. [`tick`](Checkpoints::tick) after each update, and [`note`](Checkpoints::note) where the updates end;
//! 3. [`suspend`](Checkpoints::suspend) if anything is interrupted.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::state::{self, CheckpointState};
use crate::base::{CheckpointFile, Context, Error, Event, Result};
use crate::data::Rows;
use crate::fitted::dense::Model;
use crate::io::output::write_atomically;
use crate::io::sealed::CHECKPOINT;

const USUAL_INTERVAL: Duration = Duration::from_secs(5);
/// Unless an interval is given, the wait after a write is at least this many times as long as the write.
const WAIT_PER_WRITE: u32 = 100;
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What a fit's result depends on.
#[derive(Serialize, Deserialize)]
struct Subject {
    release: String,
    settings: Value,
    /// Of the training data and of the validation data. They take a pass, so a short fit never finds them.
    fingerprints: Option<[u64; 2]>,
}

type Fingerprints<'a> = Box<dyn Fn() -> [u64; 2] + Send + 'a>;

/// The default records nothing.
#[derive(Default)]
pub struct Checkpoints<'a> {
    keeper: Option<Keeper<'a>>,
    /// Model files, of which the fit has come past `passed`.
    finished: Vec<Vec<u8>>,
    passed: usize,
    /// Empty between trainings.
    under_way: Vec<u8>,
    is_ahead_of_file: bool,
}

/// Reads and writes the file.
struct Keeper<'a> {
    file: CheckpointFile,
    context: Context,
    subject: Subject,
    fingerprints: Fingerprints<'a>,
    written: Instant,
    interval: Duration,
    has_warned: bool,
}

impl<'a> Checkpoints<'a> {
    /// For a fit to rows.
    pub fn of_rows(
        rows: &'a dyn Rows,
        valid: Option<&'a dyn Rows>,
        settings: &impl Serialize,
        context: &Context,
    ) -> Result<Self> {
        Self::open(settings, move || [rows.fingerprint(), valid.map_or(0, Rows::fingerprint)], context)
    }

    /// The checkpoints that `context` asks for. `fingerprints` hashes the training data and the validation data.
    pub fn open(
        settings: &impl Serialize,
        fingerprints: impl Fn() -> [u64; 2] + Send + 'a,
        context: &Context,
    ) -> Result<Self> {
        let Some(file) = context.checkpoint() else { return Ok(Self::default()) };
        let settings = serde_json::to_value(settings).unwrap_or_default();
        let mut keeper = Keeper {
            file: file.clone(),
            context: context.clone(),
            subject: Subject { release: RELEASE.to_owned(), settings, fingerprints: None },
            fingerprints: Box::new(fingerprints),
            written: Instant::now(),
            interval: file.interval.unwrap_or(USUAL_INTERVAL),
            has_warned: false,
        };
        let mut finished = if file.exists()? && file.resume { keeper.read()? } else { Vec::new() };
        let under_way = finished.pop().unwrap_or_default();
        Ok(Self { keeper: Some(keeper), finished, under_way, ..Self::default() })
    }

    /// The next model of a fit that has several: from the file if it was finished, and otherwise from `fit`.
    pub fn remember(&mut self, fit: impl FnOnce(&mut Self) -> Result<Model>) -> Result<Model> {
        if let Some(bytes) = self.finished.get(self.passed) {
            self.passed += 1;
            return Model::from_bytes(bytes);
        }
        let model = fit(self)?;
        self.passed += 1;
        if self.keeper.is_some() {
            self.finished.push(model.to_bytes());
            (self.under_way, self.is_ahead_of_file) = (Vec::new(), true);
        }
        Ok(model)
    }

    /// Whether [`remember`](Self::remember) has given one.
    pub fn has_given_a_model(&self) -> bool {
        self.passed > 0
    }

    /// Bring a trainer that was just built to where it was saved, if it was.
    pub fn restore(&self, trainer: &mut impl CheckpointState) -> Result<()> {
        match &self.keeper {
            Some(keeper) if !self.under_way.is_empty() && !state::restore(trainer, &self.under_way) => {
                Err(keeper.refusal("the checkpoint does not fit the model that this realbm builds"))
            }
            _ => Ok(()),
        }
    }

    /// Write a checkpoint, if one is due.
    pub fn tick(&mut self, trainer: &mut impl CheckpointState) {
        if self.keeper.as_ref().is_some_and(|keeper| keeper.written.elapsed() >= keeper.interval) {
            let began = Instant::now();
            self.note(trainer);
            self.write(began);
        }
    }

    /// Keep the trainer's state for the next write.
    pub fn note(&mut self, trainer: &mut impl CheckpointState) {
        if self.keeper.is_some() {
            (self.under_way, self.is_ahead_of_file) = (state::save(trainer), true);
        }
    }

    /// Write what has been noted, and record nothing more: what follows is no part of an unbroken fit.
    pub fn suspend(&mut self) {
        if self.is_ahead_of_file {
            self.write(Instant::now());
        }
        self.keeper = None;
    }

    fn write(&mut self, began: Instant) {
        if let Some(keeper) = &mut self.keeper {
            keeper.write(self.finished.iter().chain([&self.under_way]).map(Vec::as_slice), began);
            self.is_ahead_of_file = false;
        }
    }
}

impl Keeper<'_> {
    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::Format(format!("{}: {cause}; remove it to start afresh", self.file.path().display()))
    }

    /// The parts that follow the subject.
    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        let bytes = std::fs::read(self.file.path()).map_err(|cause| Error::io(self.file.path(), cause))?;
        let parts = CHECKPOINT.open(&bytes).map_err(|error| self.refusal(error))?;
        let saved = parts.first().and_then(|subject| serde_json::from_slice(subject).ok());
        self.compare(&saved.ok_or_else(|| self.refusal(CHECKPOINT.damaged()))?)?;
        self.context.tell(Event::Resumed);
        Ok(parts[1..].iter().map(|part| part.to_vec()).collect())
    }

    fn compare(&mut self, saved: &Subject) -> Result<()> {
        if saved.release != RELEASE {
            let release = saved.release.escape_debug();
            return Err(
                self.refusal(format!("the checkpoint is from realbm {release}, and this is {RELEASE}"))
            );
        }
        let (now, then) = (&self.subject.settings, &saved.settings);
        let mut names = [now, then].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
        if let Some(name) = names.find(|&name| now[name] != then[name]) {
            let word =
                |value: &Value| if value.is_null() { "the default".to_owned() } else { value.to_string() };
            let (now, then, path) = (word(&now[name]), word(&then[name]), self.file.path().display());
            return Err(Error::setting(
                name,
                format!("is {now}, but the checkpoint {path} was made with {then}"),
            ));
        }
        let now = *self.subject.fingerprints.insert((self.fingerprints)());
        match saved.fingerprints.map(|then| [0, 1].map(|which| then[which] == now[which])) {
            Some([true, true]) => Ok(()),
            Some([true, false]) => Err(self.refusal("the checkpoint was made with other validation data")),
            _ => Err(self.refusal("the checkpoint was made from other data, or from other columns")),
        }
    }

    /// A checkpoint that cannot be written is no reason to lose the fit.
    fn write<'b>(&mut self, parts: impl Iterator<Item = &'b [u8]>, began: Instant) {
        let hashing = Instant::now();
        self.subject.fingerprints.get_or_insert_with(&self.fingerprints);
        let hashing = hashing.elapsed();
        let subject = serde_json::to_vec(&self.subject).unwrap_or_default();
        let mut all = vec![subject.as_slice()];
        parts.for_each(|part| all.push(part));
        let outcome = write_atomically(self.file.path(), |out| out.write_all(&CHECKPOINT.close(all)));
        if let (Err(error), false) = (outcome, self.has_warned) {
            self.context.warn(format!("a checkpoint could not be written: {error}"));
            self.has_warned = true;
        }
        let by_cost = WAIT_PER_WRITE * began.elapsed().saturating_sub(hashing);
        (self.written, self.interval) =
            (Instant::now(), self.file.interval.unwrap_or(USUAL_INTERVAL.max(by_cost)));
    }
}
