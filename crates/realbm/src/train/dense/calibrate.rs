//! The last stage: how the model ranks rows that it has not seen, for its p-values.
//!
//! A tenth of 150 rows says nothing about the rarest 1%. So a small table is fitted again without each of some
//! fifths of its rows. How that model ranks the fifth it did not see stands for how the real one ranks fresh rows.

use super::fit::{Options, finish};
use super::learner::{Data, DenseLearner};
use super::prepare::prepare;
use crate::base::{Choice, Context, Error, Result, Settings};
use crate::data::row_seed;
use crate::data::{Dense, Layout, Rows, Subset};
use crate::fitted::dense::Model;
use crate::fitted::p_values::Calibration;
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;
use crate::train::run::{Ending, Run};
use crate::train::weights::resample;

/// About the share of a budget in seconds that ranking held-out rows with missing values takes.
pub const TIME_SHARE: f64 = 0.03;
/// A fit that is cut short is calibrated as one of so many seconds would be.
const HURRIED_SECONDS: f64 = 10.0;
const FOLDS: usize = 5;
/// With this many unseen rows, no more are sought.
const ENOUGH: usize = 100;
/// With fewer rows in all, a fold is too small to be like the whole. With more, few were held out on purpose.
const SMALL_TABLE: std::ops::Range<usize> = 20..FOLDS * FOLDS * ENOUGH;

/// On the held-out rows.
pub fn calibrate(model: &mut Model, learner: &DenseLearner, ending: Ending, context: &Context) -> Result<()> {
    let Some(monitor) = &learner.monitor else { return Ok(()) };
    let seconds =
        if ending == Ending::Hurried { Some(HURRIED_SECONDS) } else { learner.record.settings.max_time };
    model.ranking =
        Calibration::new(model, &Dense::new(&monitor.unseen, model.width())?, seconds, context)?.into();
    Ok(())
}

/// Each row's fold. Copies of a row share one.
fn deal(rows: &dyn Rows, seed: u64) -> Vec<usize> {
    let mut values = vec![0.0; rows.width()];
    let key = |row: usize| {
        rows.read(row, &mut values);
        derive_seed(seed, rows.group(row).unwrap_or_else(|| row_seed(&values)))
    };
    let keys: Vec<u64> = (0..rows.len()).map(key).collect();
    let mut sorted = keys.clone();
    sorted.sort_unstable();
    keys.iter().map(|key| sorted.partition_point(|other| other < key) * FOLDS / keys.len()).collect()
}

/// How many times to fit again for a model that has only `unseen` rows behind its p-values, and why.
fn refits(unseen: usize, is_warm: bool, run: &Run<DenseLearner>) -> (usize, String) {
    let (settings, rows) = (&run.learner.record.settings, run.learner.plan.profile.rows);
    let thin = format!("{unseen} rows were held out, fewer than {ENOUGH}");
    let obstacle = if !(settings.early_stopping && settings.estimate_log_z) {
        "a fit without early stopping or log Z does no more than it must".to_owned()
    } else if !SMALL_TABLE.contains(&rows) {
        format!("refits are for tables of {} to {} rows", SMALL_TABLE.start, SMALL_TABLE.end - 1)
    } else if is_warm {
        "a warm start may have seen the others".to_owned()
    } else {
        let wanted = ((3 * ENOUGH / 2 - unseen) * FOLDS).div_ceil(rows).min(FOLDS);
        // A refit is taken to last as long as the fit has, and the refits to follow one another.
        let spent = run.began.seconds();
        let affordable = settings.max_time.map_or(wanted, |seconds| ((seconds - spent) / spent) as usize);
        if affordable >= wanted {
            return (wanted, thin);
        }
        return (
            affordable,
            format!("{thin}, but the budget in seconds left time for {affordable} refits of {wanted}"),
        );
    };
    (0, format!("{thin}, but {obstacle}"))
}

/// Add to the calibration of a model that `run` just fitted to `rows`, if it is thin.
pub fn by_refitting(
    model: &mut Model,
    rows: &dyn Rows,
    options: Options<'_>,
    run: &Run<DenseLearner>,
    context: &Context,
) -> Result<()> {
    if model.calibration_rows() >= ENOUGH || matches!(rows.layout(), Layout::Patches { .. }) {
        return Ok(());
    }
    let (count, reason) = refits(model.calibration_rows(), options.warm_start.is_some(), run);
    let chosen = if count == 0 {
        "no refits".to_owned()
    } else {
        format!("{count} of {FOLDS} refits, each without a fifth of the rows")
    };
    model.record_choices([Choice::new("calibration", chosen, reason)]);
    if count == 0 {
        return Ok(());
    }
    // The model's own sizes and updates: defaults picked from fewer rows would make another kind of fit.
    let settings = Settings {
        estimate_log_z: false,
        n_updates: Some(run.updates),
        max_time: None,
        ..run.learner.record.settings.clone()
    };
    let (folds, quiet) = (deal(rows, settings.seed), context.silent());
    let levels = |fold: usize| {
        let unseen =
            resample(&Vec::from_iter((0..rows.len()).filter(|&row| folds[row] == fold)), options.weights);
        let seen = Vec::from_iter((0..rows.len()).filter(|&row| folds[row] != fold));
        let weights = options.weights.map(|weights| Vec::from_iter(seen.iter().map(|&row| weights[row])));
        let (unseen, seen, weights) =
            (Subset::new(rows, &unseen), Subset::new(rows, &seen), weights.as_deref());
        let mut run =
            prepare(&seen, Options { valid: Some(&unseen), weights, warm_start: None }, &settings, &quiet)?;
        run.until(Data { rows: &seen, weights }, 1.0, &quiet)?;
        let twin = finish(&mut run, Ending::Planned, &quiet)?;
        twin.ranking.calibration.all_levels(&twin, &quiet)
    };
    context.progress("calibrating", 0.0);
    for levels in context.install(|| Ok(parallel::map(0..count, levels)))? {
        match levels {
            Ok(levels) => model.ranking.calibration.levels.extend(levels),
            // Without this fifth a column may be empty, say. The model itself is sound.
            Err(Error::Data(_) | Error::Diverged { .. } | Error::InvalidModel(_)) => {}
            Err(other) => return Err(other),
        }
    }
    context.progress("calibrating", 1.0);
    Ok(())
}
