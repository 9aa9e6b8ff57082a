//! The first stage: everything that a fit settles before its first update.

use super::fit::Options;
use super::held_out::HeldOut;
use super::learner::{Data, DenseLearner};
use super::monitor::Monitor;
use super::plan::{Plan, Profile};
use super::start;
use super::survey::{Survey, check_data, hold_out, seen_rows};
use crate::base::{Choice, Clock, Context, Message, Result, Settings};
use crate::data::Rows;
use crate::data::Subset;
use crate::data::coding::{Coded, Gaps};
use crate::data::preprocess::{Preprocessor, spread_over};
use crate::fitted::dense::{Model, check_width};
use crate::kernels::random::scalar_random;
use crate::train::options::{WARM_RATE, check_warm_start, warm_choice};
use crate::train::run::Run;
use crate::train::schedule::{LOG_Z_SHARE, Schedule};
use crate::train::weights::resample;

const FAR: &str = "some rows lie far from those that fixed the model's preprocessing, which a warm start keeps: \
                   a fit from scratch will do better";
const SEEN: &str = "the model to go on from may have seen the rows that are held out now, so their likelihood and \
                    the p-values may flatter it";

/// Fix the preprocessing, the held-out rows, the sizes and the starting values. The weights are positive.
pub fn prepare(
    rows: &dyn Rows,
    options: Options<'_>,
    settings: &Settings,
    context: &Context,
) -> Result<Run<DenseLearner>> {
    let began = Clock::start();
    settings.validate_for_one_model()?;
    let data = Data { rows, weights: options.weights };
    check_data(data)?;
    context.install(|| {
        let (mut learner, warnings) = match options.warm_start {
            Some(model) => warm(model, data, options.valid, settings, context)?,
            None => cold(data, options.valid, settings, context)?,
        };
        learner.record.rows = rows.len();
        let schedule = schedule(&learner, &began);
        let mut run = Run::new(learner, schedule, began);
        warnings.into_iter().for_each(|warning| run.warn(warning, context));
        Ok(run)
    })
}

/// A run that goes on past a model's budget, at a steady rate. The model's kind, form and sizes override the settings'.
pub fn follow(model: &Model, settings: &Settings) -> Result<Run<DenseLearner>> {
    let past = model.training();
    let mut learner =
        taken_up(model, settings, Profile::recorded(model, past.map_or(0, |past| past.rows)), 1.0)?;
    let schedule = schedule(&learner, &Clock::start());
    let Some(past) = past else { return Ok(Run::new(learner, schedule, Clock::start())) };
    learner.record = past.before_more_rows();
    // A budget in seconds may have ended the fit short of its updates.
    let planned = past.settings.n_updates.filter(|_| past.settings.max_time.is_none());
    Ok(Run::new(learner, schedule, Clock::start()).following(past.updates, planned, &past.warnings))
}

fn schedule(DenseLearner { plan, record, expected_updates, .. }: &DenseLearner, began: &Clock) -> Schedule {
    let share = if record.settings.estimate_log_z { 1.0 - LOG_Z_SHARE } else { 0.98 };
    let schedule = Schedule::new(plan.rate, record.settings.n_updates, *expected_updates);
    Schedule { early_fall: plan.recipe.scale_mixture, ..schedule }.within(
        record.settings.max_time,
        share,
        began,
    )
}

/// A learner, and what to warn of.
type Start = Result<(DenseLearner, Vec<Message>)>;

fn cold(data: Data<'_>, valid: Option<&dyn Rows>, settings: &Settings, context: &Context) -> Start {
    let Survey { frame, split, held, profile, sample, has_discriminants, warnings } =
        Survey::new(data, valid, settings, context)?;
    // Parts of the survey end early when they are interrupted, and say nothing.
    context.check()?;
    let mut plan = Plan::new(settings, profile)?;
    let seen =
        if profile.is_scale_mixture() { Vec::new() } else { seen_rows(&frame.preprocessor, data, split)? };
    let mut network = start::network(
        settings.kind,
        &plan,
        &sample,
        start::modes::find(&frame.preprocessor, data.rows, &seen, settings.seed)?,
        &frame.preprocessor,
        &mut scalar_random(settings.seed, 1),
    );
    if has_discriminants && plan.suit_groups(&network, settings) {
        start::clusters::place(&mut network, plan.recipe.resting);
    }
    let mut learner = DenseLearner::new(frame, network, plan, settings)?;
    learner.record.choices.extend(learner.frame.preprocessor.coding.choices(&learner.frame.layout));
    watch(&mut learner, split, &held, data, valid)?;
    Ok((learner, warnings))
}

fn warm(
    model: &Model,
    data: Data<'_>,
    valid: Option<&dyn Rows>,
    settings: &Settings,
    context: &Context,
) -> Start {
    let (rows, past, mut warnings) = (data.rows, model.training(), Vec::new());
    check_warm_start(settings, &model.kept_settings())?;
    check_width(rows, model.width())?;
    super::Online::check(rows, context)?;
    let mut learner = taken_up(model, settings, Profile::recorded(model, data.effective_rows()), WARM_RATE)?;
    learner.record.choices.insert(0, warm_choice(past.map_or(0, |past| past.updates), settings));
    learner.frame.admit(&learner.record.settings.legal, rows)?;
    let preprocessor = &learner.frame.preprocessor;
    if is_far(preprocessor, rows)? {
        warnings.push(FAR.into());
    }
    let stored = past.and_then(|past| past.split).filter(|split| split.share > 0.0);
    let (split, held) = match (stored, past) {
        _ if valid.is_some() || !settings.early_stopping => {
            hold_out(rows, valid, (&preprocessor.standardizer, &preprocessor.coding), settings)?
        }
        (Some(earlier), _) => HeldOut::inherit(rows, &preprocessor.standardizer, earlier)?,
        // Where no split was stored, the same rows and settings give the same one.
        (None, Some(past)) if past.split.is_none() && past.settings.early_stopping => {
            hold_out(rows, None, (&preprocessor.standardizer, &preprocessor.coding), &past.settings)?
        }
        _ => hold_out(rows, None, (&preprocessor.standardizer, &preprocessor.coding), settings)?,
    };
    watch(&mut learner, split, &held, data, valid)?;
    if let (Some(past), Some(monitor), None, None) = (past, &learner.monitor, stored, valid) {
        let is_same = |earlier: f64| (earlier - monitor.held_out_gaussian).abs() < 1e-6;
        let was_unseen = past.split.is_none() && past.held_out_gaussian_log_likelihood.is_some_and(is_same);
        if !was_unseen {
            learner.record.split = Some(HeldOut::default().stored());
            warnings.push(SEEN.into());
        }
    }
    Ok((learner, warnings))
}

/// A learner at a model's parameters, whose default rate is the share `rate` of the usual.
pub fn taken_up(model: &Model, settings: &Settings, profile: Profile, rate: f64) -> Result<DenseLearner> {
    let (frame, network, settings) = model.for_more_training(settings)?;
    let mut plan = Plan::new(&settings, profile)?;
    plan.rate = settings.learning_rate.unwrap_or(rate * plan.rate);
    DenseLearner::new(frame, network, plan, &settings)
}

/// Have the learner pass over the rows that `split` holds out, and monitor the rows `held`, of `valid` if it is given.
fn watch(
    learner: &mut DenseLearner,
    split: HeldOut,
    held: &[usize],
    data: Data<'_>,
    valid: Option<&dyn Rows>,
) -> Result<()> {
    (learner.split, learner.record.split) = (split, Some(split.stored()));
    if !held.is_empty() {
        let seen = seen_rows(&learner.frame.preprocessor, data, split)?;
        let held = resample(held, data.weights.filter(|_| valid.is_none()));
        learner.monitor =
            Some(Monitor::new(&learner.frame, (data.rows, &seen), (valid.unwrap_or(data.rows), &held))?);
    } else if learner.record.settings.early_stopping {
        learner.record.choices.push(Choice::new(
            "held-out rows",
            "none",
            "of so few distinct rows, none could be spared",
        ));
    }
    Ok(())
}

/// Whether most of a column lies over 5 deviations from where it is expected, a row varies where none did, or 1% of
/// them have a level that is new.
fn is_far(preprocessor: &Preprocessor, rows: &dyn Rows) -> Result<bool> {
    const DEVIATIONS: f64 = 5.0;
    let (width, mut breaks_a_tie, mut coded, mut novel) =
        (preprocessor.numbers(), false, Coded::default(), 0);
    let (mut row, mut balance) = (vec![0.0; width], vec![0i32; width]);
    for index in spread_over(rows.len(), 512) {
        preprocessor.standardizer.read(&preprocessor.real_part(rows), index, &mut row)?;
        preprocessor.coding.encode(&Subset::values(rows, [index]), Gaps::AreStates, &mut coded);
        novel += usize::from(coded.is_novel);
        balance
            .iter_mut()
            .zip(&row)
            .for_each(|(sum, u)| *sum += i32::from(u.abs() > DEVIATIONS) - i32::from(u.abs() <= DEVIATIONS));
        let y = |entry: usize| {
            preprocessor.basis[entry].iter().zip(&row).map(|(&factor, u)| f64::from(factor) * u).sum::<f64>()
        };
        breaks_a_tie |= (width - preprocessor.flat..width).any(|entry| y(entry).abs() > 2.0 * DEVIATIONS);
    }
    Ok(breaks_a_tie || 100 * novel > rows.len().min(512) || balance.into_iter().any(|sum| sum > 0))
}
