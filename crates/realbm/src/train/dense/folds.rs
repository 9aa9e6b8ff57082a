//! More unseen rows for a small table's p-values: a tenth of 150 rows says nothing about the rarest 1%.
//!
//! The same fit is made again without each of some fifths of the rows. How that model ranks the fifth it did
//! not see stands for how the real one ranks fresh rows.

use super::Trainer;
use crate::base::{Context, Error, Result, Settings};
use crate::data::{Layout, Rows, Subset};
use crate::fitted::dense::Model;
use crate::fitted::dense::partial::row_seed;
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;

const FOLDS: usize = 5;
/// With this many unseen rows, no more are sought.
const ENOUGH: usize = 100;
/// With fewer rows in all, a fold is too small to be like the whole.
const FEWEST_ROWS: usize = 50;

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

/// Add to the calibration of a model that was just fitted to `rows`, if it is thin and the settings allow the work.
pub fn strengthen(model: &mut Model, rows: &dyn Rows, settings: &Settings, context: &Context) -> Result<()> {
    let allowed = settings.early_stopping && settings.estimate_log_z && settings.max_time.is_none();
    let small = (FEWEST_ROWS..FOLDS * FOLDS * ENOUGH).contains(&rows.len());
    if !(allowed && small)
        || model.calibration_rows() >= ENOUGH
        || matches!(rows.layout(), Layout::Patches { .. })
    {
        return Ok(());
    }
    let (folds, quiet) = (deal(rows, settings.seed), context.silent());
    // The model's own sizes and updates: defaults picked from fewer rows would make another kind of fit.
    let resolved = model.training().map_or(settings, |training| &training.settings);
    let settings = Settings { estimate_log_z: false, ..resolved.clone() };
    let levels = |fold: usize| {
        let (unseen, seen): (Vec<usize>, Vec<usize>) = (0..rows.len()).partition(|&row| folds[row] == fold);
        let (unseen, seen) = (Subset::new(rows, &unseen), Subset::new(rows, &seen));
        let mut trainer = Trainer::new(&seen, Some(&unseen), &settings, &quiet)?;
        trainer.run(&seen, 1.0, &quiet)?;
        let twin = trainer.finish(&quiet)?;
        twin.calibration.all_levels(&twin, &quiet)
    };
    let count = ((3 * ENOUGH / 2 - model.calibration_rows()) * FOLDS).div_ceil(rows.len()).min(FOLDS);
    context.progress("calibrating", 0.0);
    for levels in context.install(|| Ok(parallel::map(0..count, levels)))? {
        match levels {
            Ok(levels) => model.calibration.levels.extend(levels),
            // Without this fifth a column may be empty, say. The model itself is sound.
            Err(Error::Data(_) | Error::Diverged { .. } | Error::InvalidModel(_)) => {}
            Err(other) => return Err(other),
        }
    }
    context.progress("calibrating", 1.0);
    Ok(())
}
