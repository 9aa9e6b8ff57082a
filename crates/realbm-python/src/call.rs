//! Runs library work without the GIL, while Python still hears of progress, warnings and Ctrl-C.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use realbm::{CheckpointFile, Context, Event};

use crate::errors::{Keywords, guard};

const POLL: Duration = Duration::from_millis(50);

/// Python's `realbm._call.Call`: a thread count, and who is told of what.
#[derive(FromPyObject)]
pub struct Call {
    threads: usize,
    progress: Option<Py<PyAny>>,
    warn: Py<PyAny>,
    /// With one, a fit that is interrupted still gives its model, and the exception goes to `put_off`.
    checkpoint: Option<PathBuf>,
    put_off: Py<PyAny>,
}

/// What the library has said. Its threads only write here, so they never wait for the GIL.
#[derive(Default)]
struct News {
    /// The latest fraction of each stage that Python has not yet been shown.
    stages: Vec<(&'static str, f64)>,
    held_out: Option<f64>,
    warnings: Vec<String>,
}

#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<News>>);

impl Mailbox {
    fn open(&self) -> MutexGuard<'_, News> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, event: Event<'_>) {
        let mut news = self.open();
        match event {
            Event::Progress { stage, fraction } => {
                news.stages.retain(|entry| entry.0 != stage);
                news.stages.push((stage, fraction));
            }
            Event::HeldOut { log_likelihood, .. } => news.held_out = Some(log_likelihood),
            Event::Warning(message) => news.warnings.push(message.worded(&Keywords)),
            _ => {}
        }
    }
}

impl Call {
    /// Run `work` on another thread, and stop it if a signal handler raises.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> realbm::Result<T> + Send,
    ) -> PyResult<T> {
        self.run_sized(py, false, work)
    }

    /// As [`run`](Self::run), but `brief` work is spared the extra thread, and so is not interrupted.
    pub fn run_sized<T: Send>(
        &self,
        py: Python<'_>,
        brief: bool,
        work: impl FnOnce(&Context) -> realbm::Result<T> + Send,
    ) -> PyResult<T> {
        let mailbox = Mailbox::default();
        let sender = mailbox.clone();
        let context =
            Context::new().with_threads(self.threads).with_observer(move |event| sender.post(event));
        let checkpoint = self.checkpoint.as_ref().map(|path| CheckpointFile::new(path).resuming());
        let context = checkpoint.iter().cloned().fold(context, Context::with_checkpoint);
        let work = || {
            guard(|| {
                let result = work(&context)?;
                checkpoint.iter().filter(|_| context.check().is_ok()).try_for_each(CheckpointFile::remove)?;
                Ok(result)
            })
        };
        let result = py.detach(|| if brief { work() } else { self.watch(&context, &mailbox, work) })?;

        self.show_progress(py, &mailbox)?;
        let warnings = std::mem::take(&mut mailbox.open().warnings);
        for message in warnings {
            self.warn.call1(py, (message,))?;
        }
        Ok(result)
    }

    fn watch<T: Send>(
        &self,
        context: &Context,
        mailbox: &Mailbox,
        work: impl FnOnce() -> PyResult<T> + Send,
    ) -> PyResult<T> {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(1);
            thread::Builder::new().spawn_scoped(scope, move || sender.send(work()))?;
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => unreachable!("guarded work always answers"),
                }
                // The scope waits for the worker, so the arrays that it borrows outlive it.
                Python::attach(|py| self.listen(py, context, mailbox)).inspect_err(|_| context.stop())?;
            }
        })
    }

    fn listen(&self, py: Python<'_>, context: &Context, mailbox: &Mailbox) -> PyResult<()> {
        // A signal can also be heard while progress is printed.
        match py.check_signals().and_then(|()| self.show_progress(py, mailbox)) {
            Err(raised) if self.checkpoint.is_some() && context.check().is_ok() => {
                context.cut_short();
                self.put_off.call1(py, (raised,)).map(drop)
            }
            heard => heard,
        }
    }

    fn show_progress(&self, py: Python<'_>, mailbox: &Mailbox) -> PyResult<()> {
        let Some(progress) = &self.progress else { return Ok(()) };
        let (stages, held_out) = {
            let mut news = mailbox.open();
            (std::mem::take(&mut news.stages), news.held_out)
        };
        for (stage, fraction) in stages {
            progress.call1(py, (stage, fraction, held_out))?;
        }
        Ok(())
    }
}
