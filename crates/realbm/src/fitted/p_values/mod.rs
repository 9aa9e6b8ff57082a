//! Calibrated p-values, in two steps.
//!
//! A row is first ranked among the model's own draws, with the same cells missing. That would be exact if the
//! model were. The rank is then itself ranked among those of real rows that training did not fit.

mod calibration;
mod doubt;
mod reference;
mod tail;

use ndarray::Array1;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

pub use self::calibration::Calibration;
pub use self::doubt::Doubt;
use self::reference::Reference;
pub use self::tail::Tail;
use super::density::Density;
use crate::base::{Context, Result};
use crate::data::{Rows, Span};
use crate::kernels::parallel;

const ROWS_PER_ROUND: usize = 1 << 14;
/// With this many whole unseen rows, a whole row is ranked among them alone, which spares the draws.
const AMPLE: usize = 512;

/// What a model ranks a row among.
#[derive(Debug, Clone, Default)]
pub struct Ranking {
    pub calibration: Calibration,
    /// Made on first need.
    reference: Arc<OnceLock<Reference>>,
}

impl From<Calibration> for Ranking {
    fn from(calibration: Calibration) -> Self {
        Self { calibration, reference: Arc::default() }
    }
}

fn reference<'a>(model: &'a dyn Density, context: &Context) -> Result<&'a Reference> {
    let slot = &model.ranking().reference;
    if let Some(known) = slot.get() {
        return Ok(known);
    }
    let drawn = Reference::new(model, context)?;
    Ok(slot.get_or_init(|| drawn))
}

/// For rows of the model's width.
pub fn p_values(model: &dyn Density, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
    let (calibration, mut p_values) = (&model.ranking().calibration, Vec::with_capacity(rows.len()));
    let direct = (calibration.surprises.len() >= AMPLE)
        .then(|| Tail::by_rank(calibration.surprises.clone(), (1.0, 1.0)));
    let (doubt, mut among_unseen) = (Doubt::new(model.training(), calibration.rows(), rows.width()), None);
    doubt.warning().into_iter().for_each(|warning| context.warn(warning));
    for first in (0..rows.len()).step_by(ROWS_PER_ROUND) {
        let piece = Span::new(rows, first..first + ROWS_PER_ROUND);
        let (found, are_final) = levels(model, &piece, direct.as_ref(), context)?;
        if among_unseen.is_none() && calibration.rows() > 0 && are_final.contains(&false) {
            let unseen = calibration.all_levels(model, context)?;
            among_unseen = Some(Tail::by_rank(unseen, (1.0, 2.0)).starting_at_zero());
        }
        p_values.extend(found.into_iter().zip(are_final).map(|(level, is_final)| {
            let level = among_unseen.as_ref().filter(|_| !is_final).map_or(level, |tail| tail.level(level));
            (-doubt.lower(level)).exp().max(f64::MIN_POSITIVE)
        }));
    }
    Ok(p_values.into())
}

/// Each row's level, and whether that came from `direct`, which whole rows use if it is given.
fn levels(
    model: &dyn Density,
    rows: &dyn Rows,
    direct: Option<&Tail>,
    context: &Context,
) -> Result<(Vec<f64>, Vec<bool>)> {
    let surprises = model.surprises(rows, context)?;
    let (mut levels, mut are_direct) = (vec![0.0; rows.len()], vec![false; rows.len()]);
    let (mut values, mut by_pattern) = (vec![0.0; rows.width()], BTreeMap::<Vec<bool>, Vec<usize>>::new());
    for (row, &surprise) in surprises.iter().enumerate() {
        rows.read(row, &mut values);
        match (values.iter().filter(|value| value.is_nan()).count(), direct) {
            (0, Some(tail)) => (levels[row], are_direct[row]) = (tail.level(surprise), true),
            (0, None) => levels[row] = reference(model, context)?.whole.level(surprise),
            (missing, _) if missing == values.len() => {}
            _ => by_pattern.entry(values.iter().map(|value| value.is_nan()).collect()).or_default().push(row),
        }
    }
    let patterns: Vec<_> = by_pattern.into_iter().collect();
    for (index, round) in patterns.chunks(32).enumerate() {
        let drawn = reference(model, context)?;
        let tail = |(pattern, _): &(Vec<bool>, _)| drawn.with_missing(model, pattern, context);
        let tails = context.install(|| parallel::try_map(round, tail))?;
        for ((_, members), tail) in round.iter().zip(tails) {
            members.iter().for_each(|&row| levels[row] = tail.level(surprises[row]));
        }
        context
            .progress("ranking rows with missing values", ((index + 1) * 32) as f64 / patterns.len() as f64);
    }
    Ok((levels, are_direct))
}
