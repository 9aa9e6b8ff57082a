//! One machine as a [`Density`].

use ndarray::{Array1, Array2};

use super::{Model, Training, check_width};
use crate::base::{Context, Result};
use crate::data::Rows;
use crate::data::preprocess::Preprocessor;
use crate::data::row_seed;
use crate::fitted::density::{Density, Marginal};
use crate::fitted::p_values::{Ranking, p_values};
use crate::infer::conditional::Effort;

impl Model {
    /// For each row, the chance that an ordinary row, with the same cells missing, is at least as unlikely.
    ///
    /// A model that held no rows out can only take its own draws for ordinary rows. An empty row gets 1.
    pub fn p_values(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        self.require_valid()?;
        check_width(rows, self.width())?;
        p_values(self, rows, context)
    }

    /// How many rows that training did not fit stand behind [`p_values`](Self::p_values).
    pub fn calibration_rows(&self) -> usize {
        self.ranking.calibration.rows()
    }
}

impl Density for Model {
    fn preprocessor(&self) -> &Preprocessor {
        &self.frame.preprocessor
    }

    fn ranking(&self) -> &Ranking {
        &self.ranking
    }

    fn training(&self) -> Option<&Training> {
        self.training.as_ref()
    }

    fn surprises(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        Ok(self.log_densities(0.0, Effort::Fine, rows, context)?.into_iter().map(|score| -score).collect())
    }

    fn rough_surprise(&self, row: &[f64], seed: u64, context: &Context) -> Result<f64> {
        Ok(-self.joint().given(row, Effort::Rough, seed, context)?.log_density)
    }

    fn marginal(&self, row: &[f64], effort: Effort, context: &Context) -> Result<Marginal> {
        let posterior = self.joint().given(row, effort, row_seed(row), context)?;
        Ok(Marginal { log_density: posterior.log_density, guesses: posterior.guesses(effort) })
    }

    fn draws(&self, count: usize, patience: f64, context: &Context) -> Result<Array2<f64>> {
        Ok(self.sample_within(count, 0, [patience; 2], context)?.values)
    }

    fn row_cost(&self) -> f64 {
        (self.network.response_cost() + self.network.pass_cost()) as f64
    }
}
