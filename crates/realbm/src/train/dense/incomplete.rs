//! The monitored rows that have missing cells, each by the density of its known cells.

use crate::base::Context;
use crate::data::Rows;
use crate::data::preprocess::{Preprocessor, spread_over};
use crate::energy::Network;
use crate::fitted::dense::partial::row_seed;
use crate::infer::conditional::{Effort, Joint, has_missing};
use crate::kernels::parallel;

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
            if !has_missing(&values) || values.iter().any(|value| value.is_infinite()) {
                whole.push(row);
            } else if !values.iter().all(|value| value.is_nan()) {
                incomplete.push(row);
            }
        }
        let some = spread_over(incomplete.len(), ((1 << 16) / (width * width)).clamp(16, 256));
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
