//! What a model remembers of rows that it was not trained on: how unlikely they were, and none of their values.

use super::{Reference, levels, reference};
use crate::base::{Array, Context, Result};
use crate::data::{Rows, Subset};
use crate::fitted::dense::partial::read_incomplete;
use crate::fitted::density::Density;
use crate::io::container::Container;

/// Incomplete rows are dear to rank: no more are used than this, and none if there are this many whole rows.
const ENOUGH: usize = 200;
/// Multiply-adds that ranking them may take: a few seconds.
const BUDGET: f64 = 2e11;
/// The same for each second of a fit that is given a time.
const BUDGET_PER_SECOND: f64 = 2e9;
const ARRAYS: [&str; 2] = ["unseen.surprises", "unseen.levels"];

#[derive(Debug, Clone, Default)]
pub struct Calibration {
    /// Of whole rows, which are ranked among the model's draws only if a p-value is ever wanted.
    pub surprises: Vec<f64>,
    /// Of other rows, among the draws of the model that did not see them.
    pub levels: Vec<f64>,
}

impl Calibration {
    /// `rows` took no part in the model's training.
    pub fn new(
        model: &dyn Density,
        rows: &dyn Rows,
        max_time: Option<f64>,
        context: &Context,
    ) -> Result<Self> {
        let budget = max_time.map_or(BUDGET, |seconds| seconds * BUDGET_PER_SECOND);
        let (values, mut incomplete) = read_incomplete(rows)?;
        let whole: Vec<usize> =
            (0..rows.len()).filter(|row| incomplete.binary_search(row).is_err()).collect();
        let is_empty =
            |row: usize| values[row * rows.width()..][..rows.width()].iter().all(|value| value.is_nan());
        incomplete.retain(|&row| whole.len() < ENOUGH && !is_empty(row));
        let spend = |spent: &mut f64, &row: &usize| {
            *spent += Reference::pattern_cost(model, &values[row * rows.width()..][..rows.width()]);
            (*spent <= budget).then_some(row)
        };
        let incomplete = Vec::from_iter(incomplete.iter().scan(0.0, spend).take(ENOUGH));
        let narrow = |values: Vec<f64>| {
            values.into_iter().map(|value| f64::from(value.clamp(-1e30, 1e30) as f32)).collect()
        };
        Ok(Self {
            surprises: narrow(model.surprises(&Subset::new(rows, &whole), context)?),
            levels: narrow(levels(model, &Subset::new(rows, &incomplete), None, context)?.0),
        })
    }

    /// How many rows it rests on.
    pub fn rows(&self) -> usize {
        self.surprises.len() + self.levels.len()
    }

    /// Every row's level among the model's draws.
    pub fn all_levels(&self, model: &dyn Density, context: &Context) -> Result<Vec<f64>> {
        let whole = &reference(model, context)?.whole;
        Ok(self
            .surprises
            .iter()
            .map(|&surprise| whole.level(surprise))
            .chain(self.levels.iter().copied())
            .collect())
    }

    pub fn arrays(&self) -> impl Iterator<Item = (&'static str, Array)> {
        let array = |values: &Vec<f64>| Array { shape: vec![values.len()], values: values.clone() };
        ARRAYS.into_iter().zip([array(&self.surprises), array(&self.levels)])
    }

    pub fn take_from(file: &mut Container) -> Result<Self> {
        let [surprises, levels] = ARRAYS.map(|name| file.take(name, &[None]));
        let (surprises, levels) = (surprises?.values, levels?.values);
        if surprises.iter().any(|value| value.abs() > 2e30)
            || levels.iter().any(|value| !(0.0..2e30).contains(value))
        {
            return Err(Container::damaged("its calibration is out of range"));
        }
        Ok(Self { surprises, levels })
    }
}
