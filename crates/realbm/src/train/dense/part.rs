//! One part of a mixture, trained a stretch at a time. Between stretches it is an ordinary model.

use super::batches::map_rows;
use super::held_out::MOST_ROWS;
use super::learner::{Data, DenseLearner};
use super::plan::{Plan, Profile};
use super::prepare::taken_up;
use super::start;
use super::survey::axes;
use crate::base::{Clock, Context, Result, Settings};
use crate::data::preprocess::{Preprocessor, spread_over};
use crate::data::{Rows, Subset};
use crate::fitted::dense::{Frame, Model};
use crate::infer::conditional::has_missing;
use crate::kernels::linalg::Mat64;
use crate::kernels::random::{derive_seed, scalar_random};
use crate::train::learner::Learner;
use crate::train::options::WARM_RATE;
use crate::train::run::Run;
use crate::train::schedule::Schedule;

/// Numbers of a part's rows that its whitening is learned from.
const MOST_WHITENED: usize = 1 << 21;
/// Steps of stochastic EM for the whitening, where cells are missing.
const STEPS_FOR_GAPS: u64 = 8;
const ROWS_FOR_START: usize = 2048;

/// What a stretch starts from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// Nothing but the frame of the whole data, and their profile with the part's own count of rows.
    Whole(&'a Frame, Profile),
    /// A part of a finished mixture, for so many rows.
    Fitted(&'a Model, usize),
    /// The same part after its last stretch, whose settings it keeps.
    Underway(&'a Model),
}

#[derive(Debug, Clone, Copy)]
pub struct Stretch {
    /// Where it begins and ends, as shares of the part's training.
    pub span: [f64; 2],
    /// The multiply-adds that a budget in seconds allows it.
    pub most_work: Option<f64>,
    pub seed: u64,
}

/// z of the rows `chosen`, with training's noise, as columns. Missing cells are drawn from the Gaussian.
pub fn completed(preprocessor: &Preprocessor, rows: &dyn Rows, chosen: &[usize], seed: u64) -> Result<Mat64> {
    let mapped = map_rows(preprocessor, rows, chosen, seed)?;
    Ok(Mat64::from_fn(preprocessor.dim, chosen.len(), |entry, row| mapped[row][entry].into()))
}

/// A learner whose space is the whole's, narrowed to these rows.
fn cold(whole: &Frame, profile: Profile, rows: &dyn Rows, settings: &Settings) -> Result<DenseLearner> {
    let (some, dim) = (|most| Vec::from_iter(spread_over(rows.len(), most)), profile.dim);
    // Rows that differ in scale do so about the origin, and restoration takes every part to be centred there.
    let recentre = !(profile.patches || profile.is_scale_mixture());
    let (mut preprocessor, whitened) = (
        whole.preprocessor.finely_blurred()?.rewarped(rows, false)?,
        some((MOST_WHITENED / dim).max(4 * dim)),
    );
    let is_gapped = has_missing(&Subset::values(&preprocessor.real_part(rows), whitened.iter().copied()));
    for step in 0..if is_gapped { STEPS_FOR_GAPS } else { 1 } {
        let z = completed(&preprocessor, rows, &whitened, derive_seed(settings.seed, step))?;
        preprocessor = preprocessor.narrowed(&z, recentre, axes(settings.kind, rows))?;
    }
    let sample = map_rows(&preprocessor, rows, &some(ROWS_FOR_START), settings.seed)?;
    let plan = Plan::new(settings, profile)?;
    let searched = if profile.is_scale_mixture() { Vec::new() } else { some(MOST_ROWS) };
    let modes = start::modes::find(&preprocessor, rows, &searched, settings.seed)?;
    let network = start::network(
        settings.kind,
        &plan,
        &sample,
        modes,
        &preprocessor,
        &mut scalar_random(settings.seed, 1),
    );
    DenseLearner::new(Frame { preprocessor, ..whole.clone() }, network, plan, settings)
}

/// The multiply-adds of one update of a part that has the whole's frame, and the updates that `settings` plan for it.
pub fn planned(whole: &Frame, profile: Profile, rows: &dyn Rows, settings: &Settings) -> Result<(f64, u64)> {
    let some = Vec::from_iter(spread_over(rows.len(), ROWS_FOR_START));
    let learner = cold(whole, profile, &Subset::new(rows, &some), settings)?;
    Ok((learner.update_cost(), learner.expected_updates))
}

/// The part after one more stretch on `data`, and the updates and multiply-adds that it took. `settings` are those of
/// its whole training, and the context hears only of the stretch's progress.
pub fn advance(
    origin: Origin<'_>,
    data: Data<'_>,
    stretch: Stretch,
    settings: &Settings,
    context: &Context,
) -> Result<(Model, u64, f64)> {
    let Stretch { span, most_work, seed } = stretch;
    let past = if let Origin::Underway(part) = origin { part.training() } else { None };
    let settings = &Settings { seed, ..past.map_or(settings, |past| &past.settings).clone() };
    let profile = |part, rows| Profile { is_part: true, ..Profile::recorded(part, rows) };
    let mut learner = match origin {
        Origin::Whole(whole, profile) => cold(whole, profile, data.rows, settings)?,
        Origin::Fitted(part, rows) => taken_up(part, settings, profile(part, rows), WARM_RATE)?,
        Origin::Underway(part) => {
            taken_up(part, settings, profile(part, past.map_or(0, |past| past.rows)), 1.0)?
        }
    };
    past.inspect(|past| learner.record.choices.clone_from(&past.choices));

    let by_updates = learner.record.settings.n_updates.map(|budget| {
        let [from, to] = span.map(|share| (share * budget as f64).round() as u64);
        to - from
    });
    let by_time = most_work.map(|work| (work / learner.update_cost()) as u64);
    let count = by_updates.into_iter().chain(by_time).min().unwrap_or(0).max(1);
    let early_fall = learner.plan.recipe.scale_mixture;
    let schedule = Schedule { span, early_fall, ..Schedule::new(learner.plan.rate, Some(count), count) };
    let mut run = Run::new(learner, schedule, Clock::start());
    run.until(data, 1.0, &context.progress_only())?;

    // A rate that divergence lowered stays low.
    run.learner.record.settings.learning_rate = Some(run.peak_rate());
    let (earlier, warnings) = past.map_or((0, &[][..]), |past| (past.updates, &past.warnings));
    let part = run.learner.model(earlier + count, &[warnings, &run.warnings].concat());
    Ok((part.ok_or_else(|| run.diverged())?, count, run.work()))
}
