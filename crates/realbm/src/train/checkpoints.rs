//! A fit's progress, kept in its checkpoint file.
//!
//! A fit is the same every time, so a resumed one starts from the beginning and skips what the file has: the
//! models that were finished, and the state of the run that was under way.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::state::{self, CheckpointState};
use crate::base::{CheckpointFile, Clock, Context, Error, Event, Result};
use crate::fitted::dense::Model;
use crate::io::output::write_atomically;
use crate::io::sealed::CHECKPOINT;

const USUAL_SECONDS: f64 = 5.0;
/// Unless an interval is given, the wait after a write is at least this many times as long as the write.
const WAIT_PER_WRITE: f64 = 100.0;
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What a fit's result depends on.
#[derive(Serialize, Deserialize)]
struct Subject {
    release: String,
    settings: Value,
    /// They take a pass over the data, so a short fit never finds them.
    fingerprints: Option<Fingerprints>,
}

/// Hashes of a fit's inputs, in the order of [`INPUTS`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Fingerprints([u64; 4]);

const INPUTS: [&str; 4] = [
    "from other data, or from other columns",
    "with other validation data",
    "with other weights",
    "with another warm start",
];

impl Fingerprints {
    pub fn new([data, valid]: [u64; 2], weights: Option<&[f64]>, warm_start: Option<Vec<u8>>) -> Self {
        let hash = |bytes: Option<&[u8]>| bytes.map_or(0, crc32fast::hash).into();
        Self([data, valid, hash(weights.map(bytemuck::cast_slice)), hash(warm_start.as_deref())])
    }
}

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
    fingerprints: Box<dyn Fn() -> Fingerprints + Send + 'a>,
    written: Clock,
    /// Seconds until the next write.
    interval: f64,
    has_warned: bool,
}

impl<'a> Checkpoints<'a> {
    /// Those that `context` asks for.
    pub fn open(
        settings: &impl Serialize,
        fingerprints: impl Fn() -> Fingerprints + Send + 'a,
        context: &Context,
    ) -> Result<Self> {
        let Some(file) = context.checkpoint() else { return Ok(Self::default()) };
        let settings = serde_json::to_value(settings).unwrap_or_default();
        let mut keeper = Keeper {
            file: file.clone(),
            context: context.clone(),
            subject: Subject { release: RELEASE.to_owned(), settings, fingerprints: None },
            fingerprints: Box::new(fingerprints),
            written: Clock::start(),
            interval: file.interval.map_or(USUAL_SECONDS, |interval| interval.as_secs_f64()),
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

    /// Bring a run that was just built to where it was saved, if it was.
    pub fn restore(&self, run: &mut impl CheckpointState) -> Result<()> {
        match &self.keeper {
            Some(keeper) if !self.under_way.is_empty() && !state::restore(run, &self.under_way) => {
                Err(keeper.refusal("the checkpoint does not fit the model that this realbm builds"))
            }
            _ => Ok(()),
        }
    }

    /// Write a checkpoint, if one is due.
    pub fn tick(&mut self, run: &mut impl CheckpointState) {
        if self.keeper.as_ref().is_some_and(|keeper| keeper.written.seconds() >= keeper.interval) {
            let began = Clock::start();
            self.note(run);
            self.write(began);
        }
    }

    /// Keep the run's state for the next write.
    pub fn note(&mut self, run: &mut impl CheckpointState) {
        if self.keeper.is_some() {
            (self.under_way, self.is_ahead_of_file) = (state::save(run), true);
        }
    }

    /// Write what has been noted, and record nothing more: what follows is no part of an unbroken fit.
    pub fn suspend(&mut self) {
        if self.is_ahead_of_file {
            self.write(Clock::start());
        }
        self.keeper = None;
    }

    fn write(&mut self, began: Clock) {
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
        match (0..INPUTS.len())
            .find(|&input| saved.fingerprints.is_none_or(|then| then.0[input] != now.0[input]))
        {
            Some(input) => Err(self.refusal(format!("the checkpoint was made {}", INPUTS[input]))),
            None => Ok(()),
        }
    }

    /// A checkpoint that cannot be written is no reason to lose the fit.
    fn write<'b>(&mut self, parts: impl Iterator<Item = &'b [u8]>, began: Clock) {
        let hashing = Clock::start();
        self.subject.fingerprints.get_or_insert_with(&self.fingerprints);
        let hashing = hashing.seconds();
        let subject = serde_json::to_vec(&self.subject).unwrap_or_default();
        let mut all = vec![subject.as_slice()];
        parts.for_each(|part| all.push(part));
        let outcome = write_atomically(self.file.path(), |out| out.write_all(&CHECKPOINT.close(all)));
        if let (Err(error), false) = (outcome, self.has_warned) {
            self.context.warn(format!("a checkpoint could not be written: {error}"));
            self.has_warned = true;
        }
        let by_cost = WAIT_PER_WRITE * (began.seconds() - hashing);
        (self.written, self.interval) = (
            Clock::start(),
            self.file.interval.map_or(USUAL_SECONDS.max(by_cost), |interval| interval.as_secs_f64()),
        );
    }
}
