//! Part 5: models trained a few updates at a time.
//!
//! A run advances only inside a request, so a page that has closed leaves no work behind.

mod pasted;
mod points;
mod run;
mod shapes;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::StatusCode;

use realbm::{Context, Kind};
use serde::{Deserialize, Serialize};

use super::problem::{Problem, Reply, within};
pub use points::Source;
use run::{Frame, Run};

/// Enough for a few open pages; past it, the run that has rested longest is forgotten.
const MOST_RUNS: usize = 20;
const MOST_UPDATES_A_STEP: u64 = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartOnPoints {
    source: Source,
    model: Kind,
    units: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartOnPatches {
    model: Kind,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    run: u32,
    updates: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Close {
    runs: Vec<u32>,
}

#[derive(Serialize)]
pub struct Started {
    run: u32,
    frame: Frame,
}

#[derive(Serialize)]
pub struct Closed {
    closed: usize,
}

type Entry = (u32, Arc<Mutex<Run>>);

/// The runs of every open page, the latest to be used last.
#[derive(Default)]
pub struct Runs(Mutex<VecDeque<Entry>>);

impl Runs {
    pub fn start_on_points(&self, request: &StartOnPoints, name: u32, ctx: &Context) -> Reply<Started> {
        let units = within("units", request.units, 1..=8)?;
        self.keep(Run::on_points(&request.source, request.model, units, ctx)?, name, ctx)
    }

    pub fn start_on_patches(&self, request: &StartOnPatches, name: u32, ctx: &Context) -> Reply<Started> {
        self.keep(Run::on_patches(request.model, ctx)?, name, ctx)
    }

    pub fn step(&self, request: &Step, ctx: &Context) -> Reply<Frame> {
        let updates = within("updates", request.updates, 1..=MOST_UPDATES_A_STEP)?;
        let gone = || Problem::new(StatusCode::GONE, "this training run has been closed; press Restart");
        let run = self.touch(request.run).ok_or_else(gone)?;
        let mut run = run.lock().map_err(|_| gone())?;
        run.advance(updates, ctx)?;
        run.frame(ctx)
    }

    pub fn close(&self, request: &Close) -> Closed {
        let mut runs = self.runs();
        let before = runs.len();
        runs.retain(|(name, _)| !request.runs.contains(name));
        Closed { closed: before - runs.len() }
    }

    /// The name is random, so that a page left open over a restart cannot take another's run for its own.
    fn keep(&self, run: Run, name: u32, ctx: &Context) -> Reply<Started> {
        let frame = run.frame(ctx)?;
        ctx.check()?;
        let mut runs = self.runs();
        if runs.len() == MOST_RUNS {
            runs.pop_front();
        }
        runs.push_back((name, Arc::new(Mutex::new(run))));
        Ok(Started { run: name, frame })
    }

    fn touch(&self, name: u32) -> Option<Arc<Mutex<Run>>> {
        let mut runs = self.runs();
        let place = runs.iter().position(|entry| entry.0 == name)?;
        let (_, run) = runs.remove(place)?;
        runs.push_back((name, Arc::clone(&run)));
        Some(run)
    }

    fn runs(&self) -> MutexGuard<'_, VecDeque<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
