//! The fitted model of a table: one or more parts, with weights.

mod density;
mod mixture;
mod reconstruction;
mod stored;

use ndarray::{Array1, Array2, ArrayView1};

use self::mixture::Mixture;
pub use self::mixture::Record;
use super::dense::{Model, check_width};
use super::density::{Density, Marginal};
use crate::base::{Context, Error, Result, message};
use crate::data::{Layout, Rows, Subset};
use crate::infer::conditional::{Effort, Guess};
use crate::kernels::linalg::log_sum_exp;

/// A model of rows, `p(x) = Σ weight · p(x | part)`, where each part is a whole [`Model`].
///
/// A plain fit has one part, and a [mixture](crate::Settings::mixture) learns its parts. Rows with a [`Layout::WithCategory`] give a part for each of its labels. Their last
/// entry then says which part a row is of, as a position in [`labels`](Self::labels), or is NaN where that is not
/// known.
///
/// ```
/// use realbm::data::{Dense, Layout};
/// use realbm::{Context, FitOptions, Kind, Settings, TableModel};
///
/// let row = |index: i32| [f64::from(index).sin() + f64::from(index % 2 * 9), f64::from(index % 2)];
/// let (names, labels) = (vec!["size".into(), "kind".into()], vec!["small".into(), "large".into()]);
/// let (values, context) = (Vec::from_iter((0..80).flat_map(row)), Context::new());
/// let rows = Dense::new(&values, 2)?.with_layout(Layout::WithCategory { names, labels });
///
/// let model = TableModel::fit(&rows, FitOptions::default(), &Settings::new(Kind::Grbm), &context)?;
/// assert!(model.probabilities(&Dense::new(&[9.0, f64::NAN], 2)?, &context)?[[0, 1]] > 0.99);
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TableModel {
    layout: Layout,
    weights: Vec<f64>,
    parts: Vec<Model>,
    mixture: Option<Mixture>,
}

/// A part with less probability has no say in a row's results.
const NEGLIGIBLE: f64 = 1e-6;
/// Nor has one with less than this, by a rough integral over the row's missing cells.
const WORTH_REFINING: f64 = 1e-3;

impl From<Model> for TableModel {
    fn from(model: Model) -> Self {
        Self::new(model.layout().clone(), vec![1.0], vec![model])
    }
}

/// The part that each row's label names, where it has one.
pub(crate) fn observed_parts(rows: &dyn Rows, labels: usize) -> Result<Vec<Option<usize>>> {
    let (mut values, last) = (vec![0.0; rows.width()], rows.width() - 1);
    let part = |row: usize| {
        rows.read(row, &mut values);
        match values[last] {
            code if code.is_nan() => Ok(None),
            code if code.fract() == 0.0 && (0.0..labels as f64).contains(&code) => Ok(Some(code as usize)),
            code => {
                let problem = format!(": {code} is not the position of one of the {labels} categories");
                Err(Error::data(message![rows.locate(row), ", ", rows.layout().column(last), problem]))
            }
        }
    };
    (0..rows.len()).map(part).collect()
}

/// The part that lies at the share `at` of the total weight.
pub(crate) fn pick(weights: ArrayView1<'_, f64>, mut at: f64) -> usize {
    let reached = |weight: &f64| {
        at -= weight;
        at < 0.0
    };
    weights.iter().position(reached).unwrap_or_else(|| likeliest(weights))
}

/// Each part's probability, given its joint log density with a row.
pub(crate) fn chances(joint: &[f64]) -> Array1<f64> {
    let top = joint.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let odds =
        joint.iter().map(|log| (log - top).exp()).map(|odds| if odds < NEGLIGIBLE { 0.0 } else { odds });
    let odds = Array1::from_iter(odds);
    &odds / odds.iter().sum::<f64>()
}

/// The marginal of a row under some parts, each with what turns minus its surprise into its share of the density. Beside
/// it come the parts' probabilities.
pub(crate) fn blend(
    parts: &[(&Model, f64)],
    row: &[f64],
    effort: Effort,
    context: &Context,
) -> Result<(Marginal, Array1<f64>)> {
    let is_empty = row.iter().all(|x| x.is_nan());
    // Most parts are far from any one row, which a rough integral shows.
    let first = if parts.len() > 2 && !is_empty { Effort::Rough } else { effort };
    let mut each =
        parts.iter().map(|part| part.0.marginal(row, first, context)).collect::<Result<Vec<_>>>()?;
    let mut joint = Vec::from_iter(each.iter().zip(parts).map(|(own, part)| own.log_density + part.1));
    if first != effort {
        let least = log_sum_exp(&joint) + WORTH_REFINING.ln();
        for ((own, joint), (part, offset)) in each.iter_mut().zip(&mut joint).zip(parts) {
            if *joint < least {
                *joint = f64::NEG_INFINITY;
            } else {
                *own = part.marginal(row, effort, context)?;
                *joint = own.log_density + offset;
            }
        }
    }
    // The mass of an empty row is known, and leaves the parts their weights.
    for (joint, (part, offset)) in joint.iter_mut().zip(parts).filter(|_| is_empty) {
        *joint = part.log_normaliser(context)? + offset;
    }
    let (chances, common) = (chances(&joint), parts[0].0.preprocessor());
    let in_common = |part: usize, cell: usize| {
        let (mut guess, own) = (each[part].guesses[cell].clone(), parts[part].0.preprocessor());
        if let (Some(from), Some(to)) = (own.coding.entry(guess.column), common.coding.entry(guess.column)) {
            let x = own.standardizer.backward(from, guess.standard.0);
            let stretch = (common.standardizer.log_slope(to, x) - own.standardizer.log_slope(from, x)).exp();
            guess.standard = (common.standardizer.forward(to, x), guess.standard.1 * stretch);
        }
        (guess, chances[part])
    };
    let guess = |cell| {
        Guess::blend(&Vec::from_iter(
            (0..parts.len()).filter(|&part| chances[part] > 0.0).map(|part| in_common(part, cell)),
        ))
    };
    let guesses = (0..each[0].guesses.len()).map(guess).collect();
    Ok((Marginal { log_density: log_sum_exp(&joint), guesses }, chances))
}

/// A part that is drawn by those probabilities. `key` is a hash.
pub(crate) fn draw_part(joint: &[f64], key: u64) -> usize {
    pick(chances(joint).view(), key as f64 / u64::MAX as f64)
}

pub(crate) fn likeliest(weights: ArrayView1<'_, f64>) -> usize {
    (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)
}

impl TableModel {
    pub(crate) fn new(layout: Layout, weights: Vec<f64>, parts: Vec<Model>) -> Self {
        Self { layout, weights, parts, mixture: None }
    }

    /// What a row's entries stand for.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Entries in a row, with the label if there is one.
    pub fn width(&self) -> usize {
        self.parts[0].width() + usize::from(self.labels().is_some())
    }

    /// Each part's name, if rows say which part they are of.
    pub fn labels(&self) -> Option<&[String]> {
        self.layout.part_labels()
    }

    /// Each part's share of the training rows. They add up to 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The parts.
    pub fn parts(&self) -> &[Model] {
        &self.parts
    }

    /// The only part, if that is the whole model.
    pub fn single(&self) -> Option<&Model> {
        self.parts.first().filter(|_| self.labels().is_none() && !self.is_mixture())
    }

    /// Columns of [`transform`](Self::transform).
    pub fn n_hidden(&self) -> usize {
        self.parts.iter().map(Model::n_hidden).sum()
    }

    pub(crate) fn observed(&self, rows: &dyn Rows) -> Result<Vec<Option<usize>>> {
        check_width(rows, self.width())?;
        self.labels().map_or_else(|| Ok(vec![None; rows.len()]), |labels| observed_parts(rows, labels.len()))
    }

    /// The parts that a row may be of, given the one that it is `observed` to be.
    pub(crate) fn possible(&self, observed: Option<usize>) -> std::ops::Range<usize> {
        observed.map_or(0..self.parts.len(), |part| part..part + 1)
    }

    /// What turns minus each part's surprise into its share of the density, up to a constant if there is only one.
    pub(crate) fn offsets(&self, context: &Context) -> Result<Vec<f64>> {
        if let Some(only) = self.single() {
            return only.require_valid().map(|()| vec![0.0]);
        }
        self.parts
            .iter()
            .zip(&self.weights)
            .map(|(part, weight)| Ok(weight.ln() - part.log_normaliser(context)?))
            .collect()
    }

    /// The values of a column that have a chance and no density, ascending, and whether it has no others.
    pub fn listed_values(&self, column: usize) -> (Vec<f64>, bool) {
        if column == self.parts[0].width() {
            return ((0..self.parts.len()).map(|part| part as f64).collect(), true);
        }
        let codings = || self.parts.iter().map(|part| &part.preprocessor().coding);
        let mut values = Vec::from_iter(codings().flat_map(|coding| coding.values(column)).copied());
        values.sort_by(f64::total_cmp);
        values.dedup();
        (values, codings().all(|coding| coding.entry(column).is_none()))
    }

    /// Give `work` each part with the rows that have weight in it: their numbers, and the rows without their label.
    /// `weights` has an entry for each row and part.
    pub(crate) fn each_part(
        &self,
        rows: &dyn Rows,
        weights: &Array2<f64>,
        mut work: impl FnMut(usize, &[usize], &dyn Rows) -> Result<()>,
    ) -> Result<()> {
        for (index, part) in self.parts.iter().enumerate() {
            let chosen = Vec::from_iter((0..rows.len()).filter(|&row| weights[[row, index]] > 0.0));
            if !chosen.is_empty() {
                work(index, &chosen, &Subset { width: part.width(), ..Subset::new(rows, &chosen) })?;
            }
        }
        Ok(())
    }
}
