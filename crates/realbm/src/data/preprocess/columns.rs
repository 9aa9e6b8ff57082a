//! What each of a table's columns needs beyond a mean and a scale: a warp, noise, and its legal values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::legal::{Extent, Support};
use super::repeats::{Repeats, Tally};
use super::warp::{self, Candidate, Warp};
use super::{Standardizer, spread_over};
use crate::base::{Context, Legal, Result};
use crate::data::{Layout, Rows};
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::parallel;
use crate::kernels::random::{ScalarRandom, scalar_random};

const ROWS_TALLIED: usize = 4096;
const ROWS_FOR_WARPS: usize = 2048;
/// A table with more columns than this gives each a smaller share of those rows, down to a quarter.
const WIDE: usize = 192;
/// A column with no more values than this has no tail to draw in.
const FEW_VALUES: usize = 8;
/// The narrowest warp, in standard deviations.
const LEAST_WIDTH: f64 = 1e-6;

/// With t the standardised value, `u = (warp(t) − shift)/spread`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    warp: Option<Warp>,
    shift: f64,
    spread: f64,
    /// In units of t.
    repeats: Repeats,
    pub(super) support: Support,
}

impl Column {
    pub(super) fn forward(&self, t: f64) -> f64 {
        (self.warp.map_or(t, |warp| warp.forward(t)) - self.shift) / self.spread
    }

    pub(super) fn backward(&self, u: f64) -> f64 {
        let v = u * self.spread + self.shift;
        self.warp.map_or(v, |warp| warp.backward(v))
    }

    pub(super) fn log_slope(&self, t: f64) -> f64 {
        self.warp.map_or(0.0, |warp| warp.log_slope(t)) - self.spread.ln()
    }

    /// The same, given u.
    pub(super) fn log_slope_at(&self, u: f64) -> f64 {
        self.log_slope(self.backward(u))
    }

    pub(super) fn curvature(&self, t: f64) -> f64 {
        self.warp.map_or(0.0, |warp| warp.curvature(t))
    }

    pub(super) fn recentre(&mut self, centre: f64) {
        self.shift += centre * self.spread;
    }

    pub(super) fn is_noisy(&self) -> bool {
        !self.repeats.is_none()
    }

    pub(super) fn is_warped(&self) -> bool {
        self.warp.is_some()
    }

    /// Whether u is t, in training too.
    pub(super) fn is_plain(&self) -> bool {
        self.warp.is_none() && !self.is_noisy()
    }

    pub(super) fn add_noise(&self, u: f64, random: &mut ScalarRandom) -> f64 {
        /// Rounded, so that the data's units leave no trace in the last digits.
        const PARTS: f64 = 65_536.0;
        (self.forward(self.repeats.add_noise(self.backward(u), random)) * PARTS).round() / PARTS
    }

    /// Whether the map can be inverted, which a damaged file's need not be.
    pub(super) fn is_sound(&self) -> bool {
        self.spread > 0.0 && self.warp.is_none_or(|warp| warp.width > 0.0)
    }
}

/// Up to `most` of the rows, a column at a time.
fn by_column(rows: &dyn Rows, most: usize) -> Vec<Vec<f64>> {
    let (mut columns, mut row) = (vec![Vec::new(); rows.width()], vec![0.0; rows.width()]);
    for index in spread_over(rows.len(), most) {
        rows.read(index, &mut row);
        columns.iter_mut().zip(&row).for_each(|(column, &value)| column.push(value));
    }
    columns
}

/// Whether the typical column leans to one side, as a table's often do and a patch's pixels do not.
pub fn is_lopsided(rows: &dyn Rows) -> bool {
    let leans = |mut values: Vec<f64>| {
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f64::total_cmp);
        let at = |percent: usize| values.get(values.len() * percent / 100).copied().unwrap_or(0.0);
        (at(95) + at(5) - 2.0 * at(50)).abs() >= 0.3 * (at(95) - at(5))
    };
    2 * by_column(rows, 1024).into_iter().map(leans).filter(|&leans| leans).count() > rows.width()
}

/// Whether a column's missing values fall on one side of its `mean`. Its known cells are then skewed, where it need not be.
fn is_lopped(values: &[f64], mean: f64, scale: f64) -> bool {
    let known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    (mean_and_variance(&known).0 - mean).abs() > scale * (0.1 + 1.5 / (known.len() as f64).sqrt())
}

/// The rule that the user set for each column.
fn rules_by_position(
    rules: &BTreeMap<String, Legal>,
    rows: &dyn Rows,
    layout: &Layout,
) -> Result<Vec<Option<Legal>>> {
    let mut by_position = vec![None; rows.width()];
    for (key, &rule) in rules {
        by_position[layout.find(rows.width(), "legal", key)?] = Some(rule);
    }
    Ok(by_position)
}

/// Widen the legal values that were learned for the `columns` of this layout, so that they allow all of `rows`.
pub fn admit(
    columns: &mut [Column],
    rules: &BTreeMap<String, Legal>,
    rows: &dyn Rows,
    layout: &Layout,
) -> Result<()> {
    let (rules, mut row) = (rules_by_position(rules, rows, layout)?, vec![0.0; rows.width()]);
    for index in 0..if columns.is_empty() { 0 } else { rows.len() } {
        rows.read(index, &mut row);
        let learned =
            columns.iter_mut().zip(&row).zip(&rules).filter(|((_, x), rule)| rule.is_none() && !x.is_nan());
        learned.for_each(|((column, &x), _)| column.support.admit(x));
    }
    Ok(())
}

/// The same standardizer, with noise on every column that has repeated values, however fine its resolution.
pub fn finely_blurred(mut standardizer: Standardizer) -> Standardizer {
    for Column { repeats, .. } in &mut standardizer.columns {
        repeats.step = repeats.step.max(repeats.fine_step);
    }
    standardizer
}

/// The standardizer of a whole table, with its warps fitted again to some of its `rows`, or with none if they are to be
/// `straight`. A warp that draws a table's clusters together would bend each one out of shape. Those rows' u keeps its
/// mean and spread.
pub fn rewarped(whole: &Standardizer, rows: &dyn Rows, straight: bool) -> Standardizer {
    let candidate = |(index, (values, column)): (usize, (Vec<f64>, &Column))| {
        let (mean, scale, mut random) =
            (whole.mean[index], whole.scale[index], scalar_random(0, index as u64));
        Candidate {
            values: values
                .iter()
                .map(|x| column.repeats.add_noise((x - mean) / scale, &mut random))
                .collect(),
            least_width: (column.is_warped() && !straight).then(|| column.repeats.grain().max(LEAST_WIDTH)),
        }
    };
    let candidates = Vec::from_iter(
        by_column(rows, ROWS_FOR_WARPS).into_iter().zip(&whole.columns).enumerate().map(candidate),
    );
    let mut own = whole.clone();
    for ((column, warp), candidate) in own.columns.iter_mut().zip(warp::fit(&candidates)).zip(&candidates) {
        let known = || candidate.values.iter().filter(|t| !t.is_nan());
        let moments =
            |column: &Column| mean_and_variance(&Vec::from_iter(known().map(|&t| column.forward(t))));
        let bare = Column { warp, shift: 0.0, spread: 1.0, ..column.clone() };
        let ((mean, variance), (new_mean, new_variance)) = (moments(column), moments(&bare));
        let spread = (new_variance / variance).sqrt();
        if column.is_warped() && spread.is_normal() {
            *column = Column { shift: new_mean - mean * spread, spread, ..bare };
        }
    }
    own
}

/// Learn each column of `rows`, which `linear` standardises. Those that `tied` marks stay straight, so that the
/// linear rule between them holds. With `plain` all do, get no noise, and keep only to the `rules` and to whole numbers.
/// `filled` are the same rows without their missing values.
pub fn learn(
    [rows, filled]: [&dyn Rows; 2],
    linear: &Standardizer,
    tied: &[bool],
    plain: bool,
    rules: &BTreeMap<String, Legal>,
    context: &Context,
) -> Result<Vec<Column>> {
    let rules = rules_by_position(rules, rows, &rows.layout())?;
    let straight = |repeats, support| Column { warp: None, shift: 0.0, spread: 1.0, repeats, support };
    if plain {
        let is_whole = |x: &f64| x.is_nan() || *x == x.round();
        let whole = !matches!(rows.layout(), Layout::Patches { .. })
            && by_column(rows, 1024).iter().flatten().all(is_whole);
        let support = |rule: &Option<Legal>| {
            Support::set(rule.unwrap_or(Legal { whole, ..Legal::default() }), &Repeats::default())
        };
        let columns = rules.iter().map(|rule| straight(Repeats::default(), support(rule)));
        return Ok(if whole || rules.iter().any(Option::is_some) { columns.collect() } else { Vec::new() });
    }
    let (mut extents, mut row) = (vec![Extent::default(); rows.width()], vec![0.0; rows.width()]);
    for index in 0..rows.len() {
        context.check()?;
        rows.read(index, &mut row);
        extents.iter_mut().zip(&row).for_each(|(extent, &x)| extent.add(x));
    }
    let width = rows.width();
    let share = |most: usize| most * WIDE / width.clamp(WIDE, 4 * WIDE);
    let [known, filled] = [rows, filled].map(|rows| by_column(rows, share(ROWS_TALLIED)));
    let survey = |(index, extent): (usize, Extent)| {
        let (known, filled) = (&known[index], &filled[index]);
        let (tally, mean, scale) = (Tally::new(known), linear.mean[index], linear.scale[index]);
        let values = if is_lopped(known, mean, scale) { filled } else { known };
        let repeats = Repeats::find(&tally);
        let support = match rules[index] {
            Some(rule) => Support::set(rule, &repeats),
            None => Support::learn(extent, &tally, &repeats),
        };
        let (repeats, mut random) = (repeats.standardised(mean, scale), scalar_random(0, index as u64));
        let noisy = |row: usize| repeats.add_noise((values[row] - mean) / scale, &mut random);
        let candidate = Candidate {
            values: spread_over(values.len(), share(ROWS_FOR_WARPS)).map(noisy).collect(),
            least_width: (!tied[index] && tally.runs.len() > FEW_VALUES)
                .then(|| repeats.grain().max(LEAST_WIDTH)),
        };
        (straight(repeats, support), candidate)
    };
    let (mut columns, candidates): (Vec<Column>, Vec<Candidate>) =
        parallel::map(extents.iter().cloned().enumerate(), survey).into_iter().unzip();
    let learned = columns.iter_mut().zip(&rules).filter(|own| own.1.is_none());
    Support::share_bounds(&mut Vec::from_iter(learned.map(|own| &mut own.0.support)), &extents);
    for (((column, warp), candidate), &tied) in
        columns.iter_mut().zip(warp::fit(&candidates)).zip(&candidates).zip(tied)
    {
        column.warp = warp;
        if !(tied || column.is_plain()) {
            let seen = candidate.values.iter().filter(|t| !t.is_nan());
            let (shift, variance) = mean_and_variance(&seen.map(|&t| column.forward(t)).collect::<Vec<_>>());
            if variance > 0.0 {
                (column.shift, column.spread) = ((shift as f32).into(), (variance.sqrt() as f32).into());
            }
        }
    }
    context.check().map(|()| columns)
}
