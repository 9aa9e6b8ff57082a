//! Whether the rows are a table or patches, which decides their preprocessing, recipe and starting values.

use crate::base::{Choice, Error, Result, TakenAs};
use crate::data::coding::Coding;
use crate::data::preprocess::Spectrum;
use crate::data::preprocess::columns::is_lopsided;
use crate::data::{Layout, Rows};
use crate::fitted::dense::{Model, Training};

/// Narrower rows are never a scale mixture, and may hold clusters for a diagonal precision to follow.
pub const NARROWEST: usize = 15;
/// The spread of contrast above which rows look like patches.
const PATCH_SPREAD: f64 = 0.6;
/// With fewer rows than this per dimension, rows that are not known to be patches are taken for a table.
const FEWEST_PATCHES: usize = 30;

const ASKED: &str = "the settings say so";

/// What the defaults know of the data.
#[derive(Debug, Clone, Copy)]
pub struct Profile {
    pub rows: usize,
    pub dim: usize,
    /// Softmax units, and all their levels.
    pub categories: usize,
    pub levels: usize,
    /// Whether the rows are known to be patches of images.
    pub patches: bool,
    /// See [`Spectrum::contrast_spread`]. Where that is `overruled`, it is a value that gives the same verdict.
    pub contrast_spread: f64,
    pub overruled: Option<&'static str>,
    /// Whether the rows are those of one part of a mixture. All but their count is then of the whole data.
    pub is_part: bool,
}

impl Profile {
    pub fn new(rows: &dyn Rows, spectrum: &Spectrum, coding: &Coding, asked: TakenAs) -> Result<Self> {
        let (categories, levels) = (coding.shares().len(), coding.counts().sum());
        let (patches, dim) = (matches!(rows.layout(), Layout::Patches { .. }), spectrum.dim());
        let contrast_spread = spectrum.contrast_spread();
        let found = Self {
            rows: rows.len(),
            dim,
            categories,
            levels,
            patches,
            contrast_spread,
            overruled: None,
            is_part: false,
        };
        let reason = if asked == TakenAs::Patches {
            let asked = Self { contrast_spread: 2.0 * PATCH_SPREAD, overruled: Some(ASKED), ..found };
            return match asked.verdict() {
                (true, _) => Ok(asked),
                (false, reason) => Err(Error::setting("layout", format!("cannot be patches: {reason}"))),
            };
        } else if asked == TakenAs::Table && patches {
            return Err(Error::setting("layout", "cannot be table: the rows were cut from images"));
        } else if asked == TakenAs::Table {
            ASKED
        } else if patches || !found.is_scale_mixture() {
            return Ok(found);
        } else if rows.layout().names().is_some() {
            "the rows differ in scale as patches do, but their columns have names"
        } else if rows.len() < FEWEST_PATCHES * dim {
            "the rows differ in scale as patches do, but are too few for their width"
        } else if is_lopsided(rows) {
            "the rows differ in scale as patches do, but most columns are skewed, as pixels are not"
        } else {
            return Ok(found);
        };
        Ok(Self { contrast_spread: 0.0, overruled: Some(reason), ..found })
    }

    /// What a model recalls of its data, for so many rows.
    pub fn recorded(model: &Model, rows: usize) -> Self {
        let contrast_spread = model.training().map_or(0.0, |past| past.contrast_spread);
        let patches = matches!(model.layout(), Layout::Patches { .. });
        Self {
            rows,
            dim: model.dim(),
            categories: model.level_counts().len(),
            levels: model.level_counts().iter().sum(),
            patches,
            contrast_spread,
            overruled: None,
            is_part: false,
        }
    }

    /// For a part with so many rows, given the whole data's frame and the mixture's record.
    pub fn of_part(whole: &Model, mixture: &Training, rows: usize) -> Self {
        Self { contrast_spread: mixture.contrast_spread, is_part: true, ..Self::recorded(whole, rows) }
    }

    /// Whether rows differ mostly in scale, as image patches do, and not in place, as clusters do.
    pub fn is_scale_mixture(&self) -> bool {
        self.verdict().0
    }

    pub fn choice(&self) -> Choice {
        let (is_scale_mixture, reason) = self.verdict();
        Choice::new(
            "defaults",
            if is_scale_mixture { "those of patches" } else { "those of a table" },
            reason,
        )
    }

    fn verdict(&self) -> (bool, String) {
        let Self { dim, contrast_spread: spread, .. } = *self;
        if self.categories > 0 {
            (false, "the rows have categories or piles".to_owned())
        } else if dim < NARROWEST {
            (false, format!("patches have {NARROWEST} dimensions or more, and these rows {dim}"))
        } else if self.patches {
            // In colour patches noise fills most directions and hides the spread, so patches are taken on trust.
            (true, "the rows were cut from images".to_owned())
        } else if let Some(reason) = self.overruled {
            (spread > PATCH_SPREAD, reason.to_owned())
        } else {
            let side = if spread > PATCH_SPREAD { "over" } else { "not over" };
            (
                spread > PATCH_SPREAD,
                format!(
                    "the log of a whitened row's length has a spread of {spread:.2}, {side} {PATCH_SPREAD}"
                ),
            )
        }
    }
}
