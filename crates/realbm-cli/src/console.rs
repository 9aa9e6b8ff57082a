//! Standard error: the progress bar, notices, warnings and errors.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use realbm::{Context, Event};
use realbm_report::Flags;

use crate::Shared;

const BAR_STEPS: u64 = 1000;
/// How often progress is written to a log, where a bar cannot be redrawn.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// What every command is handed: the shared flags, and a way to talk to the user.
#[derive(Clone)]
pub struct Console {
    pub seed: u64,
    is_seeded: bool,
    threads: usize,
    quiet: bool,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    stage: Option<Stage>,
    held_out: Option<f64>,
    said: Vec<String>,
}

struct Stage {
    name: &'static str,
    started: Instant,
    /// Where the stage began, which is not 0 in a resumed fit.
    first_fraction: f64,
    logged: Instant,
    bar: Option<ProgressBar>,
}

impl Console {
    pub(super) fn new(shared: &Shared) -> Self {
        let threads = shared.threads.unwrap_or(0);
        Self {
            seed: shared.seed.unwrap_or(0),
            is_seeded: shared.seed.is_some(),
            threads,
            quiet: shared.quiet,
            state: Arc::default(),
        }
    }

    /// A context with the user's threads, whose progress and warnings are shown.
    pub fn context(&self) -> Context {
        let console = self.clone();
        self.silent_context().with_observer(move |event| match event {
            Event::Progress { stage, fraction } => console.progress(stage, fraction),
            Event::HeldOut { log_likelihood, .. } => console.state().held_out = Some(log_likelihood),
            Event::Resumed => console.notice("going on from the checkpoint"),
            Event::Warning(message) => console.warn(&message.worded(&Flags)),
            _ => {}
        })
    }

    /// A context for one of several images, whose progress is shown as this part of a `stage`.
    pub fn context_within(&self, stage: &'static str, part: std::ops::Range<f64>) -> Context {
        let console = self.clone();
        self.silent_context().with_observer(move |event| match event {
            Event::Progress { fraction, .. } => {
                console.progress(stage, part.start + fraction * (part.end - part.start))
            }
            Event::Warning(message) => console.warn(&message.worded(&Flags)),
            _ => {}
        })
    }

    /// A context that shows only warnings, for work whose progress the command tracks itself.
    pub fn warning_context(&self) -> Context {
        let console = self.clone();
        self.silent_context().with_observer(move |event| {
            if let Event::Warning(message) = event {
                console.warn(&message.worded(&Flags));
            }
        })
    }

    /// A context with the user's threads, which shows nothing.
    pub fn silent_context(&self) -> Context {
        Context::new().with_threads(self.threads)
    }

    /// Say something that `--quiet` hides.
    pub fn notice(&self, message: impl Display) {
        if !self.quiet {
            self.print(message);
        }
    }

    /// The same, unless it has been said.
    pub fn notice_once(&self, message: &str) {
        if self.is_new(message) {
            self.notice(message);
        }
    }

    /// For a command that draws rows.
    pub fn mention_seed(&self) {
        if !self.is_seeded {
            self.notice("the default seed is 0, so every run repeats these rows; pass --seed N for others");
        }
    }

    /// Say, once, that the result needs care.
    pub fn warn(&self, message: &str) {
        if self.is_new(message) {
            self.print(format_args!("warning: {message}"));
        }
    }

    fn is_new(&self, message: &str) -> bool {
        let said = &mut self.state().said;
        let is_new = !said.iter().any(|earlier| earlier == message);
        said.extend(is_new.then(|| message.to_owned()));
        is_new
    }

    pub fn error(&self, message: impl Display) {
        self.clear();
        self.print(format_args!("error: {message}"));
    }

    /// Take the bar away, before results are printed.
    pub fn clear(&self) {
        self.state().stage = None;
    }

    pub fn progress(&self, name: &'static str, fraction: f64) {
        if self.quiet {
            return;
        }
        let mut state = self.state();
        let held_out = state.held_out.map(|nats| format!(", held-out {nats:.2} nats")).unwrap_or_default();
        state.stage.take_if(|stage| stage.name != name);
        let stage = state.stage.get_or_insert_with(|| Stage::new(name, fraction));
        let status = format!("{:3.0}%{}{held_out}", 100.0 * fraction, stage.time_left(fraction));
        if let Some(bar) = &stage.bar {
            bar.set_message(status);
            bar.set_position((fraction * BAR_STEPS as f64) as u64);
        } else if stage.logged.elapsed() >= LOG_INTERVAL {
            stage.logged = Instant::now();
            write_line(format_args!("{name} {status}"));
        }
    }

    fn print(&self, message: impl Display) {
        match self.state().stage.as_ref().and_then(|stage| stage.bar.as_ref()) {
            Some(bar) => bar.suspend(|| write_line(message)),
            None => write_line(message),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stage {
    fn new(name: &'static str, first_fraction: f64) -> Self {
        let bar = io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{prefix} [{bar:24}] {wide_msg}")
                .expect("the template is well formed")
                .progress_chars("=> ");
            ProgressBar::new(BAR_STEPS)
                .with_style(style)
                .with_prefix(name)
                .with_finish(ProgressFinish::AndClear)
        });
        Self { name, started: Instant::now(), first_fraction, logged: Instant::now(), bar }
    }

    fn time_left(&self, fraction: f64) -> String {
        let spent = self.started.elapsed().as_secs_f64();
        if spent < 1.0 || fraction <= self.first_fraction {
            return String::new();
        }
        let seconds = (spent * (1.0 - fraction) / (fraction - self.first_fraction)).ceil() as u64;
        format!(", {}:{:02} left", seconds / 60, seconds % 60)
    }
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn write_line(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
