//! What lets a long fit survive: its checkpoint, and Ctrl-C.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use clap::Args;
use realbm::output::is_replaceable;
use realbm::{CheckpointFile, Context, Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::is_standard_stream;
use crate::output::{Destination, is_same_place};

const POLL: Duration = Duration::from_millis(20);
/// `timeout` and the like send a signal twice, which must not count as a second Ctrl-C.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Args)]
#[command(next_help_heading = "Checkpoints (Ctrl-C writes one, and the model as it stands)")]
pub struct CheckpointFlags {
    /// Go on from the checkpoint, if there is one. Give the same data and flags as before
    #[arg(long)]
    resume: bool,
    /// Start afresh, and give up the checkpoint of an unfinished fit
    #[arg(long, conflicts_with = "resume")]
    restart: bool,
    /// Where to keep progress until the fit ends [default: MODEL.checkpoint]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Seconds between checkpoints [default: 5, or more if writing is slow]
    #[arg(long, value_name = "SECONDS", value_parser = duration, allow_negative_numbers = true)]
    checkpoint_every: Option<Duration>,
}

/// Watches over one fit.
pub struct Lifeline {
    context: Context,
    checkpoint: Option<CheckpointFile>,
    console: Console,
}

impl CheckpointFlags {
    /// Check the checkpoint of a fit that writes `output` now, before any long work.
    pub fn lifeline(&self, output: &Path, console: &Console) -> Result<Lifeline> {
        let (checkpoint, mut context) = (self.file(output)?, console.context());
        if let Some(file) = &checkpoint {
            let path = file.path().display();
            match (file.exists()?, self.resume) {
                (false, true) => console.notice(format_args!("there is no {path}, so the fit starts afresh")),
                (true, false) if !self.restart => {
                    return Err(Error::System(format!(
                        "{path} holds an unfinished fit: pass --resume to go on from it, or --restart to give it up"
                    )));
                }
                _ => {}
            }
            context = context.with_checkpoint(file.clone());
        }
        Ok(Lifeline { context, checkpoint, console: console.clone() })
    }

    fn file(&self, output: &Path) -> Result<Option<CheckpointFile>> {
        let path = match &self.checkpoint {
            Some(path) if is_same_place(path, output) => {
                return Err(Error::setting("checkpoint", "must not be the output"));
            }
            Some(path) => path.clone(),
            None if !is_standard_stream(output) && is_replaceable(output) => {
                output.with_added_extension("checkpoint")
            }
            None if self.resume || self.checkpoint_every.is_some() => {
                return Err(Error::setting("checkpoint", "is needed when the output is not a file"));
            }
            None => return Ok(None),
        };
        let file = CheckpointFile::new(path);
        let file = self.checkpoint_every.into_iter().fold(file, CheckpointFile::every);
        Ok(Some(if self.resume { file.resuming() } else { file }))
    }
}

impl Lifeline {
    pub fn has_checkpoint(&self) -> bool {
        self.checkpoint.is_some()
    }

    /// The context to fit in. From now on Ctrl-C cuts the fit short, and a second one ends the process.
    pub fn start(&self) -> Result<&Context> {
        let [pressed, impatient] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
        let refused = |cause| Error::System(format!("cannot listen for Ctrl-C: {cause}"));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, impatient.clone()).map_err(refused)?;
            flag::register(signal, pressed.clone()).map_err(refused)?;
        }
        let (context, console) = (self.context.clone(), self.console.clone());
        let listen = move || {
            while !pressed.load(Ordering::Relaxed) {
                thread::sleep(POLL);
            }
            context.cut_short();
            console.notice("saving the model as it stands; Ctrl-C again gives it up");
            thread::sleep(ECHO);
            impatient.store(true, Ordering::Relaxed);
        };
        thread::Builder::new().spawn(listen).map_err(refused)?;
        Ok(&self.context)
    }

    /// Write the model, if it is to be kept. A fit that was cut short is a failure: it keeps its checkpoint, and its
    /// model replaces no file.
    pub fn end(self, kept: Option<(&Path, &Destination, &[u8])>) -> Outcome {
        if self.context.check().is_ok() {
            kept.map(|(_, destination, model)| destination.write_bytes(model)).transpose()?;
            return Ok(self.checkpoint.iter().try_for_each(CheckpointFile::remove)?);
        }
        let place = match kept {
            Some((path, _, model)) if is_taken(path) => {
                let beside = path.with_added_extension("unfinished");
                Destination::new(Some(&beside), &[], &self.console)?.write_bytes(model)?;
                format!(": {} holds the model so far, and {} is as it was", beside.display(), path.display())
            }
            Some((path, destination, model)) => {
                destination.write_bytes(model)?;
                format!(": {} holds the model so far", path.display())
            }
            None => String::new(),
        };
        let advice = if self.checkpoint.is_some() { "; the same command with --resume goes on" } else { "" };
        Err(Error::System(format!("interrupted{place}{advice}")).into())
    }
}

fn is_taken(path: &Path) -> bool {
    !is_standard_stream(path) && is_replaceable(path) && path.metadata().is_ok_and(|file| file.len() > 0)
}

fn duration(word: &str) -> std::result::Result<Duration, &'static str> {
    word.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected 0 or more seconds")
}
