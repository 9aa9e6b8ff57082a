//! How a long call runs: on how many threads, who hears of its progress, and how it is stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{CheckpointFile, Error, Message, Result};

/// Something that a long call tells its observer.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A stage of the work has advanced.
    Progress {
        /// A few words, such as `training` or `estimating log Z`.
        stage: &'static str,
        /// From 0 to 1.
        fraction: f64,
    },
    /// Training has measured the model on its held-out rows.
    HeldOut {
        /// Updates so far.
        update: u64,
        /// Mean log density in nats.
        log_likelihood: f64,
    },
    /// A fit goes on from its [`CheckpointFile`].
    Resumed,
    /// The result needs care.
    Warning(&'a Message),
}

type Observer = dyn Fn(Event<'_>) + Send + Sync;

/// Threads, an observer, a checkpoint file, and switches that end a call. Clones share the switches.
///
/// ```
/// use realbm::{Context, Event};
///
/// let context = Context::new().with_threads(2).with_observer(|event| {
///     if let Event::Warning(message) = event {
///         eprintln!("warning: {message}");
///     }
/// });
/// context.clone().stop();
/// assert!(context.check().is_err());
/// ```
#[derive(Clone, Default)]
pub struct Context {
    threads: usize,
    observer: Option<Arc<Observer>>,
    checkpoint: Option<CheckpointFile>,
    stopped: Arc<AtomicBool>,
    cut_short: Arc<AtomicBool>,
}

impl Context {
    /// All cores, and no observer.
    pub fn new() -> Self {
        Self::default()
    }

    /// Use this many threads; 0 means one a core. Results do not depend on it.
    pub fn with_threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Send events to `observer`, which may be called often and from any thread.
    pub fn with_observer(mut self, observer: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// Have a fit keep its progress in this file.
    pub fn with_checkpoint(mut self, file: CheckpointFile) -> Self {
        self.checkpoint = Some(file);
        self
    }

    /// Make calls that use this context, or a clone of it, return [`Error::Interrupted`] soon. A fit first
    /// writes its checkpoint.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    /// As [`stop`](Self::stop), but a fit that has made an update ends within seconds with the model as it
    /// stands. The model's record of training has a warning that says so.
    pub fn cut_short(&self) {
        self.cut_short.store(true, Ordering::Relaxed);
    }

    /// [`Error::Interrupted`] once [`stop`](Self::stop) or [`cut_short`](Self::cut_short) has been called.
    pub fn check(&self) -> Result<()> {
        let is_over = self.stopped.load(Ordering::Relaxed) || self.cut_short.load(Ordering::Relaxed);
        if is_over { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// The context to finish a fit in, if it was cut short and not stopped.
    pub(crate) fn after_the_cut(&self) -> Option<Self> {
        let calm = Self { cut_short: Arc::default(), checkpoint: None, ..self.clone() };
        (self.check().is_err() && calm.check().is_ok()).then_some(calm)
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    pub(crate) fn checkpoint(&self) -> Option<&CheckpointFile> {
        self.checkpoint.as_ref()
    }

    /// The same threads and switches with no observer and no checkpoint, for a call inside another.
    pub(crate) fn silent(&self) -> Self {
        Self { observer: None, checkpoint: None, ..self.clone() }
    }

    /// As [`silent`](Self::silent), but the observer still hears of progress.
    pub(crate) fn progress_only(&self) -> Self {
        let outer = self.clone();
        self.silent().with_observer(move |event| {
            if let Event::Progress { .. } = event {
                outer.tell(event);
            }
        })
    }

    pub(crate) fn tell(&self, event: Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }

    pub(crate) fn progress(&self, stage: &'static str, fraction: f64) {
        self.tell(Event::Progress { stage, fraction: fraction.clamp(0.0, 1.0) });
    }

    pub(crate) fn warn(&self, message: impl Into<Message>) {
        self.tell(Event::Warning(&message.into()));
    }
}
