//! The odd rows of a table that may itself be dirty.
//!
//! A density sees a row that breaks a relation, but it piles up on repeated values and can pass over a plain extreme. So a
//! row's p-value is joined to its distance from the model's own draws, and the sum is calibrated again.

mod cloud;
mod screen;

use std::sync::OnceLock;

use ndarray::Array1;
use serde::{Deserialize, Serialize};

use self::cloud::{Cloud, Scales};
use self::screen::{apart, isolated};
use super::Cause;
use crate::base::{Choice, Context, Error, Result, Settings};
use crate::data::preprocess::spread_over;
use crate::data::{Rows, Subset};
use crate::fitted::dense::partial::read_incomplete;
use crate::fitted::density::Density;
use crate::fitted::p_values::{Doubt, Tail};
use crate::fitted::table::TableModel;
use crate::train::FitOptions;
use crate::train::dense::check_size;
use crate::train::weights::check_weights;

/// With fewer rows, none can be told apart.
const FEWEST_SCREENED: usize = 20;
/// With fewer, a first fit could not calibrate itself.
const FEWEST_FOR_FIRST_FIT: usize = 200;
const FIRST_ROWS: usize = 8192;
const FIRST_UPDATES: u64 = 800;
/// The first fit's share of a budget.
const FIRST_SHARE: f64 = 0.2;
const DRAWS: usize = 4096;
/// The share of the usual work that they may take, since they need not be independent.
const PATIENCE: f64 = 0.02;
/// So many that a small heap of draws, where the model learned some outliers, does not vouch for them.
const NEIGHBOURS: usize = 200;
/// Rows whose figures are kept to rank among.
const MOST_RANKED: usize = 16_384;

/// What a [`Detector`] keeps beside its model: figures of the rows, and none of their values.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Ranks {
    scales: Scales,
    /// From the model's draws, of rows that were trained on.
    distances: Vec<f64>,
    /// Of ordinary rows, as if they were fresh.
    joined: Vec<f64>,
}

/// A model that is fitted to the ordinary rows among some that may be odd, and that gives any row a calibrated p-value.
///
/// ```
/// use realbm::{Context, Detector, FitOptions, Kind, Settings, data::Dense};
///
/// let row = |index: i32| [f64::from(index).sin(), f64::from(index).sin() + 0.1 * f64::from(7 * index).cos()];
/// let values = Vec::from_iter((0..150).flat_map(row).chain([0.9, -0.9]));
/// let (rows, context) = (Dense::new(&values, 2)?, Context::new());
/// let detector = Detector::fit(&rows, FitOptions::default(), &Settings::new(Kind::Mcrbm), &context)?;
/// assert!(detector.outliers(&rows, 0.01, &context)?.flags[150]);
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug)]
pub struct Detector {
    model: TableModel,
    ranks: Ranks,
    draws: OnceLock<Cloud>,
}

/// What [`Detector::outliers`] finds, for each row.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outliers {
    /// The threshold.
    pub alpha: f64,
    /// See [`Detector::p_values`].
    pub p_values: Array1<f64>,
    /// Whether it is below the threshold.
    pub flags: Vec<bool>,
    /// The cells to blame, if it is.
    pub causes: Vec<Vec<Cause>>,
}

fn chosen(flags: &[bool], wanted: bool) -> Vec<usize> {
    (0..flags.len()).filter(|&row| flags[row] == wanted).collect()
}

fn ranked(values: &[f64]) -> Tail {
    Tail::by_rank(values.to_vec(), (1e-6, 1e-6))
}

fn some(values: &[f64], rows: &[usize]) -> Vec<f64> {
    spread_over(rows.len(), MOST_RANKED).map(|at| values[rows[at]]).collect()
}

impl Detector {
    /// Rows that stand apart are left out of the fit: first by their neighbours, and then by a short fit without those.
    pub fn fit<'a>(
        rows: &dyn Rows,
        options: FitOptions<'a, dyn Rows + 'a, TableModel>,
        settings: &Settings,
        context: &Context,
    ) -> Result<Self> {
        settings.validate_for_rows()?;
        check_size(rows)?;
        check_weights(options.weights, rows)?;
        let is_category =
            Vec::from_iter((0..rows.width()).map(|column| rows.layout().labels(column).is_some()));
        let (mut left_out, mut share) = (vec![false; rows.len()], 1.0);
        let sharing = |share: f64| Settings {
            max_time: settings.max_time.map(|seconds| share * seconds),
            ..settings.clone()
        };
        let fit = |kept: &[usize], settings: &Settings, context: &Context| {
            let weights = options.weights.map(|all| Vec::from_iter(kept.iter().map(|&row| all[row])));
            let valid = options.valid.map(|valid| valid as _);
            let own = FitOptions { valid, weights: weights.as_deref(), warm_start: options.warm_start };
            TableModel::fit(&Subset::new(rows, kept), own, settings, context)
        };
        if rows.len() >= FEWEST_SCREENED {
            left_out = isolated(&read_incomplete(rows)?.0, &is_category, context)?;
        }
        if rows.len() >= FEWEST_FOR_FIRST_FIT {
            let updates =
                settings.n_updates.map_or(FIRST_UPDATES, |all| (FIRST_SHARE * all as f64).ceil() as u64);
            let brief = Settings { n_updates: Some(updates), estimate_log_z: false, ..sharing(FIRST_SHARE) };
            let (kept, quiet) = (chosen(&left_out, false), context.progress_only());
            let kept = Vec::from_iter(spread_over(kept.len(), FIRST_ROWS).map(|at| kept[at]));
            // Some of the rows may lack a whole column or category, which all of them need not.
            match fit(&kept, &brief, &quiet)
                .and_then(|model| Self::ranking(model, rows, &is_category, &left_out, &quiet))
            {
                Ok((_, joined)) => left_out = apart(&joined),
                Err(Error::Data(_)) => {}
                Err(other) => return Err(other),
            }
            share -= FIRST_SHARE;
        }
        let mut model = fit(&chosen(&left_out, false), &sharing(share), context)?;
        let count = chosen(&left_out, true).len();
        model.record_choices(&[Choice::new("rows left out", count, "they stood apart from the others")]);
        Ok(Self::ranking(model, rows, &is_category, &left_out, context)?.0)
    }

    /// The detector of a model that was fitted to the rows that are not `left_out`, and each row's joined evidence.
    fn ranking(
        model: TableModel,
        rows: &dyn Rows,
        is_category: &[bool],
        left_out: &[bool],
        context: &Context,
    ) -> Result<(Self, Vec<f64>)> {
        let kept = chosen(left_out, false);
        let values = Subset::values(rows, spread_over(kept.len(), MOST_RANKED).map(|at| kept[at]));
        let ranks = Ranks {
            scales: Scales::new(&values, is_category, 0.0),
            distances: Vec::new(),
            joined: Vec::new(),
        };
        let mut detector = Self { model, ranks, draws: OnceLock::new() };
        let [mut levels, distances] = detector.evidence(rows, context)?;
        // Rows that were trained on look too likely, but are in about the right order.
        let among_kept = ranked(&some(&levels, &kept));
        let lift = |row: usize, level: &mut f64| {
            *level = if left_out[row] { *level } else { level.max(among_kept.level(*level)) }
        };
        levels.iter_mut().enumerate().for_each(|(row, level)| lift(row, level));
        detector.ranks.distances = some(&distances, &kept);
        let joined = detector.join([levels, distances]);
        // Only rows that even a power law cannot account for are outliers to the calibration, or a long tail would be cut off.
        let are_outliers = apart(&Vec::from_iter(joined.iter().map(|level| (level + 4.0).ln())));
        detector.ranks.joined = some(&joined, &chosen(&are_outliers, false));
        Ok((detector, joined))
    }

    fn draws(&self, context: &Context) -> Result<&Cloud> {
        if let Some(known) = self.draws.get() {
            return Ok(known);
        }
        let (model, quiet) = (&self.model, context.silent());
        let draws = match (model.single(), model.whole(&quiet)?) {
            (Some(only), _) => only.draws(DRAWS, PATIENCE, &quiet)?,
            (_, Some(whole)) => whole.draws(DRAWS, PATIENCE, &quiet)?,
            _ => model.sample(DRAWS, 0, &quiet)?,
        };
        Ok(self.draws.get_or_init(|| Cloud::new(&Vec::from_iter(draws), &self.ranks.scales)))
    }

    /// For each row, minus the log of the model's p-value, and its distance from the model's draws with any gaps filled.
    fn evidence(&self, rows: &dyn Rows, context: &Context) -> Result<[Vec<f64>; 2]> {
        let levels = self.model.p_values(rows, context)?.iter().map(|p| -p.ln()).collect();
        let filled = Vec::from_iter(self.model.impute(rows, &context.progress_only())?.values);
        let mean =
            |nearest: &[(f64, usize)]| nearest.iter().map(|own| own.0).sum::<f64>() / nearest.len() as f64;
        Ok([levels, self.draws(context)?.each_row(&filled, NEIGHBOURS, context, mean)?])
    }

    fn join(&self, [levels, distances]: [Vec<f64>; 2]) -> Vec<f64> {
        let tail = ranked(&self.ranks.distances);
        levels.into_iter().zip(distances).map(|(level, distance)| level + tail.level(distance)).collect()
    }

    /// For each row, the chance that an ordinary one is at least as odd.
    pub fn p_values(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        let tail = Tail::by_rank(self.ranks.joined.clone(), (2.0, 2.0)).starting_at_zero();
        let doubt = Doubt::new(self.model.training(), self.model.calibration_rows(), rows.width());
        let p_value = |joined: f64| (-doubt.lower(tail.level(joined))).exp().max(f64::MIN_POSITIVE);
        Ok(self.join(self.evidence(rows, context)?).into_iter().map(p_value).collect())
    }

    /// The rows whose p-value is below `alpha`, and why.
    pub fn outliers(&self, rows: &dyn Rows, alpha: f64, context: &Context) -> Result<Outliers> {
        Self::check_alpha(alpha)?;
        let p_values = self.p_values(rows, context)?;
        let (flags, mut causes) =
            (Vec::from_iter(p_values.iter().map(|&p| p < alpha)), vec![Vec::new(); rows.len()]);
        let flagged = chosen(&flags, true);
        let found = self.model.explain(&Subset::new(rows, &flagged), &context.progress_only())?;
        flagged.iter().zip(found).for_each(|(&row, found)| causes[row] = found);
        Ok(Outliers { alpha, p_values, flags, causes })
    }

    /// Refuse a threshold that is no chance.
    pub fn check_alpha(alpha: f64) -> Result<()> {
        let problem = || Error::setting("alpha", format!("must be between 0 and 1, not {alpha}"));
        (alpha > 0.0 && alpha < 1.0).then_some(()).ok_or_else(problem)
    }

    /// The model of the ordinary rows. Its own p-values know nothing of those that were left out.
    pub fn model(&self) -> &TableModel {
        &self.model
    }

    /// What the detector has beside its model, as JSON.
    #[doc(hidden)]
    pub fn ranks(&self) -> String {
        serde_json::to_string(&self.ranks).unwrap_or_default()
    }

    /// The detector that gave these [`ranks`](Self::ranks).
    #[doc(hidden)]
    pub fn from_parts(model: TableModel, ranks: &str) -> Result<Self> {
        let is_sound = |Ranks { scales, distances, joined }: &Ranks| {
            scales.0.len() == model.width()
                && scales.0.iter().flatten().all(|own| own[1] > 0.0)
                && !(distances.is_empty() || joined.is_empty())
        };
        let ranks = serde_json::from_str(ranks).ok().filter(is_sound);
        let ranks = ranks.ok_or_else(|| Error::Format("the saved detector is damaged".into()))?;
        Ok(Self { model, ranks, draws: OnceLock::new() })
    }
}
