//! A model for each value of a category, joined by their shares.

mod fitting;
mod rows;
mod stored;

use crate::base::message;
use crate::base::{Context, Error, Result};
use crate::data::{Layout, Rows, Subset};
use crate::fitted::dense::{Model, check_width};
use crate::kernels::linalg::log_sum_exp;

/// A category with less probability takes no part in a row's results.
const NEGLIGIBLE: f64 = 1e-6;

/// A model for each value of a category: `p(x, category) = share · p(x | category)`.
///
/// A row has one more entry than the models take. The last is its category, as a position in
/// [`labels`](Self::labels), or NaN where that is not known. The methods are those of [`Model`].
///
/// ```
/// use realbm::data::{Dense, Layout};
/// use realbm::{ByCategory, Context, Kind, Settings};
///
/// let row = |index: i32| [f64::from(index).sin() + f64::from(index % 2 * 9), f64::from(index % 2)];
/// let (names, labels) = (vec!["size".into(), "kind".into()], vec!["small".into(), "large".into()]);
/// let (values, context) = (Vec::from_iter((0..80).flat_map(row)), Context::new());
/// let rows = Dense::new(&values, 2)?.with_layout(Layout::WithCategory { names, labels });
///
/// let models = ByCategory::fit(&rows, None, &Settings::new(Kind::Grbm), &context)?;
/// assert!(models.probabilities(&Dense::new(&[9.0, f64::NAN], 2)?, &context)?[1] > 0.99);
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ByCategory {
    layout: Layout,
    shares: Vec<f64>,
    models: Vec<Model>,
}

/// Each row's category, where it has one.
fn categories(rows: &dyn Rows, count: usize) -> Result<Vec<Option<usize>>> {
    let (mut values, last) = (vec![0.0; rows.width()], rows.width() - 1);
    let category = |row: usize| {
        rows.read(row, &mut values);
        match values[last] {
            code if code.is_nan() => Ok(None),
            code if code.fract() == 0.0 && (0.0..count as f64).contains(&code) => Ok(Some(code as usize)),
            code => Err(Error::data(message![
                rows.locate(row),
                ", ",
                rows.layout().column(last),
                format!(": {code} is not the position of one of the {count} categories")
            ])),
        }
    };
    (0..rows.len()).map(category).collect()
}

/// The `chosen` rows without their category.
fn numbers<'a>(rows: &'a dyn Rows, chosen: &'a [usize]) -> Subset<'a> {
    Subset { width: rows.width() - 1, ..Subset::new(rows, chosen) }
}

/// The category that lies at the share `at` of the total weight.
fn pick(weights: &[f64], mut at: f64) -> usize {
    let reached = |weight: &f64| {
        at -= weight;
        at < 0.0
    };
    weights.iter().position(reached).unwrap_or_else(|| likeliest(weights))
}

fn likeliest(weights: &[f64]) -> usize {
    (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)
}

impl ByCategory {
    /// What a row's entries stand for, the category last.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Entries in a row, with the category.
    pub fn width(&self) -> usize {
        self.models[0].width() + 1
    }

    /// The categories' names.
    pub fn labels(&self) -> &[String] {
        self.layout.labels(self.width() - 1).unwrap_or_default()
    }

    /// Each category's share of the training rows.
    pub fn shares(&self) -> &[f64] {
        &self.shares
    }

    /// Each category's model.
    pub fn models(&self) -> &[Model] {
        &self.models
    }

    /// The probability of each category for each row: 1 and 0 where it is known.
    pub fn probabilities(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        check_width(rows, self.width())?;
        let (count, known) = (self.models.len(), categories(rows, self.models.len())?);
        let one_hot = |known: &Option<usize>| {
            (0..count).map(move |category| f64::from(*known == Some(category))).collect::<Vec<_>>()
        };
        let mut weights: Vec<f64> = known.iter().flat_map(one_hot).collect();
        let unknown: Vec<usize> = (0..rows.len()).filter(|&row| known[row].is_none()).collect();
        let joint = self.joint(&Subset::new(rows, &unknown), |model, rows| model.score(rows, context))?;
        for (row, joint) in unknown.iter().zip(joint.chunks_exact(count)) {
            let top = joint[likeliest(joint)];
            let kept: Vec<f64> = joint
                .iter()
                .map(|log| (log - top).exp())
                .map(|odds| if odds < NEGLIGIBLE { 0.0 } else { odds })
                .collect();
            let total: f64 = kept.iter().sum();
            weights[row * count..][..count].iter_mut().zip(kept).for_each(|(out, odds)| *out = odds / total);
        }
        Ok(weights)
    }

    /// `ln share + score` for each row and category; −∞ where the row is known to be of another.
    fn joint(
        &self,
        rows: &dyn Rows,
        score: impl Fn(&Model, &dyn Rows) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        check_width(rows, self.width())?;
        let (count, known) = (self.models.len(), categories(rows, self.models.len())?);
        let mut joint = vec![f64::NEG_INFINITY; rows.len() * count];
        for (category, model) in self.models.iter().enumerate() {
            let chosen: Vec<usize> =
                (0..rows.len()).filter(|&row| known[row].is_none_or(|own| own == category)).collect();
            if !chosen.is_empty() {
                for (row, score) in chosen.iter().zip(score(model, &numbers(rows, &chosen))?) {
                    joint[row * count + category] = self.shares[category].ln() + score;
                }
            }
        }
        Ok(joint)
    }

    fn mixed(
        &self,
        rows: &dyn Rows,
        score: impl Fn(&Model, &dyn Rows) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        Ok(self.joint(rows, score)?.chunks_exact(self.models.len()).map(log_sum_exp).collect())
    }

    /// Give `work` each category with the rows that have weight in it: their numbers, and the rows themselves.
    fn each_category(
        &self,
        rows: &dyn Rows,
        weights: &[f64],
        mut work: impl FnMut(usize, &[usize], &dyn Rows) -> Result<()>,
    ) -> Result<()> {
        for category in 0..self.models.len() {
            let chosen: Vec<usize> =
                (0..rows.len()).filter(|row| weights[row * self.models.len() + category] > 0.0).collect();
            if !chosen.is_empty() {
                work(category, &chosen, &numbers(rows, &chosen))?;
            }
        }
        Ok(())
    }
}
