//! The softmax units' parameters in f64, and their passage to and from [`Params`].

use std::ops::Range as Span;

use super::checks::{Range, checked};
use super::{Definition, SoftmaxUnits};
use crate::base::limits::MODEL_LEVELS;
use crate::base::{Error, Kind, Params, Result};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, from_rows, to_rows};

const COUNTS: &str = "level_counts";

/// See [`SoftmaxUnits`].
#[derive(Debug, Clone)]
pub struct LevelTerms {
    pub counts: Vec<usize>,
    pub weights: Mat64,
}

/// Each named block of W's rows, and the sign that it has there.
fn blocks(real: &Definition) -> impl Iterator<Item = (&'static str, Span<usize>, f64)> {
    let (z, hidden) = (1 + real.dim(), 1 + real.dim() + real.hidden_bias.len());
    let rates = if real.kind() == Kind::Mpot { -1.0 } else { 1.0 };
    let all = [
        ("level_bias", 0..1, 1.0),
        ("level_pull", 1..z, 1.0),
        ("level_weights", z..hidden, 1.0),
        ("level_cov_weights", hidden..hidden + real.covariance_units(), rates),
    ];
    all.into_iter().filter(|(_, rows, _)| !rows.is_empty())
}

fn shape(rows: &Span<usize>, levels: usize) -> Vec<usize> {
    if rows.start == 0 { vec![levels] } else { vec![rows.len(), levels] }
}

impl LevelTerms {
    /// Those that go with the rest of a model, if `params` has any.
    pub(super) fn from_params(real: &Definition, params: &Params) -> Result<Option<Self>> {
        let Some(counts) = params.arrays.get(COUNTS) else { return Ok(None) };
        let is_count = |count: &f64| count.fract() == 0.0 && *count >= 2.0;
        let total: f64 = counts.values.iter().sum();
        if !(counts.values.iter().all(is_count) && (2.0..=MODEL_LEVELS as f64).contains(&total)) {
            let problem = format!("must be whole numbers from 2 up, which add up to at most {MODEL_LEVELS}");
            return Err(Error::setting(COUNTS, problem));
        }
        let (levels, mut values) = (total as usize, Vec::new());
        for (name, rows, sign) in blocks(real) {
            let range = if sign < 0.0 { Range::NonNegative } else { Range::Any };
            let block = checked(params, name, &shape(&rows, levels), range, Some(&|_| 0.0))?;
            values.extend(block.iter().map(|value| sign * value));
        }
        let counts = counts.values.iter().map(|&count| count as usize).collect();
        Ok(Some(Self { counts, weights: from_rows(&values, values.len() / levels, levels) }))
    }

    pub(super) fn add_to(&self, real: &Definition, params: Params) -> Params {
        let params = params.with(COUNTS, &[self.counts.len()], self.counts.iter().map(|&count| count as f64));
        blocks(real).fold(params, |params, (name, rows, sign)| {
            let values = to_rows(self.weights.subrows(rows.start, rows.len()));
            params.with(
                name,
                &shape(&rows, self.weights.ncols()),
                values.iter().map(|value| sign * value + 0.0),
            )
        })
    }

    pub(super) fn layer(&self) -> SoftmaxUnits {
        let mut layer = SoftmaxUnits::zeros(self.counts.iter().copied(), self.weights.nrows() - 1);
        layer.change(|weights| *weights = Matrix::from_f64(&self.weights));
        layer
    }

    pub(super) fn from_layer(layer: &SoftmaxUnits) -> Self {
        Self { counts: layer.spans.iter().map(Span::len).collect(), weights: layer.weights().to_f64() }
    }

    /// `−pᵀWy`. `partners` is p without its 1.
    pub(super) fn energy(&self, partners: impl Iterator<Item = f64>, codes: &[f64]) -> Result<f64> {
        let (partners, mut first, mut energy) = (Vec::from_iter([1.0].into_iter().chain(partners)), 0, 0.0);
        for (&code, &count) in codes.iter().zip(&self.counts) {
            if code.fract() != 0.0 || !(0.0..count as f64).contains(&code) {
                return Err(Error::setting(
                    "z",
                    format!("has {code} for a level, which is from 0 to {}", count - 1),
                ));
            }
            let weights = self.weights.col_as_slice(first + code as usize);
            energy -= weights.iter().zip(&partners).map(|(weight, partner)| weight * partner).sum::<f64>();
            first += count;
        }
        Ok(energy)
    }
}
