//! The monitored rows that have missing cells or fillers, each by the density of its known cells.

use crate::base::Context;
use crate::data::preprocess::{Preprocessor, spread_over};
use crate::data::row_seed;
use crate::data::{Rows, Subset};
use crate::energy::Network;
use crate::infer::conditional::{Effort, Joint, rough_cost};
use crate::kernels::parallel;

/// Whole rows' energies that a row with a missing cell costs, at the least.
const USUAL_COST: f64 = 192.0;

pub struct IncompleteRows {
    preprocessor: Preprocessor,
    /// Some of the rows, since each is an integral.
    values: Vec<f64>,
    /// Their share of all the monitored rows.
    pub share: f64,
}

impl IncompleteRows {
    /// Those of `chosen` that are whole, and the others if there are any. Empty rows say nothing, and are neither.
    pub fn part(
        preprocessor: &Preprocessor,
        rows: &dyn Rows,
        chosen: &[usize],
    ) -> (Vec<usize>, Option<Self>) {
        let (width, mut whole, mut incomplete) = (rows.width(), Vec::new(), Vec::new());
        let mut values = vec![0.0; width];
        for &row in chosen {
            rows.read(row, &mut values);
            if values.iter().any(|value| value.is_infinite()) || !preprocessor.coding.is_open(&values) {
                whole.push(row);
            } else if !values.iter().all(|value| value.is_nan()) {
                incomplete.push(row);
            }
        }
        let first = Subset::values(rows, spread_over(incomplete.len(), 16).map(|at| incomplete[at]));
        let least = if rough_cost(&preprocessor.coding, &first) < 4.0 * USUAL_COST { 64 } else { 16 };
        let usual = ((1 << 16) / preprocessor.numbers().pow(2)).clamp(least, 256);
        let cost = rough_cost(
            &preprocessor.coding,
            &Subset::values(rows, spread_over(incomplete.len(), usual).map(|at| incomplete[at])),
        );
        // Fillers alone are cheap to integrate.
        let some = spread_over(incomplete.len(), usual * (USUAL_COST / cost).max(1.0) as usize);
        let read = |index: usize| {
            rows.read(incomplete[index], &mut values);
            values.clone()
        };
        let (values, share): (Vec<f64>, _) = (
            some.flat_map(read).collect(),
            incomplete.len() as f64 / (incomplete.len() + whole.len()) as f64,
        );
        (whole, (!incomplete.is_empty()).then(|| Self { preprocessor: preprocessor.clone(), values, share }))
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.preprocessor.width()
    }

    /// Their mean log density, before log Z is taken off. NaN if the energies overflow.
    pub fn mean(&self, network: &Network) -> f64 {
        let (joint, context) = (Joint { preprocessor: &self.preprocessor, network }, Context::new());
        let log_density = |row: &[f64]| {
            joint.given(row, Effort::Rough, row_seed(row), &context).map_or(f64::NAN, |row| row.log_density)
        };
        let each = parallel::map(self.values.chunks(self.preprocessor.width()), log_density);
        each.iter().sum::<f64>() / each.len() as f64
    }
}
