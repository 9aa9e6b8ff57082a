//! Rows with their gaps drawn from a Gaussian that EM fits, for the whitening and the starting values.
//!
//! Draws, unlike means, keep the covariance right. Training itself draws the gaps from the model.

use std::sync::OnceLock;

use faer::Side;
use faer::linalg::solvers::DenseSolveCore;
use rand_distr::{Distribution, StandardNormal};

use super::held_out::HeldOut;
use crate::base::Context;
use crate::base::RowRef;
use crate::data::preprocess::{Standardizer, spread_over};
use crate::data::{Layout, Rows};
use crate::fitted::dense::partial::has_missing;
use crate::kernels::linalg::{Mat64, dot, invert_definite, product};
use crate::kernels::random::scalar_random;

const MOST_ROWS: usize = 8192;
const ITERATIONS: std::ops::RangeInclusive<usize> = 4..=40;
/// Multiply-adds for all the iterations.
const BUDGET: usize = 1 << 28;

pub struct Filled<'a> {
    rows: &'a dyn Rows,
    standardizer: Standardizer,
    constant: &'a [usize],
    split: HeldOut,
    context: &'a Context,
    /// Fitted when the first gap is met, so whole rows pay nothing.
    normal: OnceLock<Normal>,
}

/// Of u.
struct Normal {
    mean: Vec<f64>,
    precision: Mat64,
}

impl<'a> Filled<'a> {
    pub fn new(
        rows: &'a dyn Rows,
        standardizer: &Standardizer,
        constant: &'a [usize],
        split: HeldOut,
        context: &'a Context,
    ) -> Self {
        Self { rows, standardizer: standardizer.clone(), constant, split, context, normal: OnceLock::new() }
    }

    /// Whether a row that was just read, as the u in `values`, is held out. Its gaps decide, and not their draws.
    pub fn is_held_out(&self, row: usize, values: &[f64]) -> bool {
        if self.normal.get().is_none() {
            return self.split.holds(self.rows, row, values);
        }
        let mut given = values.to_vec();
        self.standardizer.read(self.rows, row, &mut given).is_ok() && self.split.holds(self.rows, row, &given)
    }

    /// The mean of u with its gaps filled, if it has any. The known cells' mean is off when gaps follow a column.
    pub fn centre(&self) -> Option<Vec<f64>> {
        let mut values = vec![0.0; self.width()];
        let is_incomplete = |row: usize| {
            self.rows.read(row, &mut values);
            has_missing(&values)
        };
        let mut centre = spread_over(self.len(), MOST_ROWS).any(is_incomplete).then(|| self.fit().mean)?;
        self.constant.iter().for_each(|&column| centre[column] = 0.0);
        Some(centre)
    }

    fn fit(&self) -> Normal {
        let (width, mut row, mut sample) = (self.width(), vec![0.0; self.width()], Vec::new());
        for index in spread_over(self.len(), MOST_ROWS.min((1 << 22) / width)) {
            if self.standardizer.read(self.rows, index, &mut row).is_ok()
                && !self.split.holds(self.rows, index, &row)
            {
                sample.extend_from_slice(&row);
            }
        }
        let mut normal = Normal { mean: vec![0.0; width], precision: Mat64::identity(width, width) };
        for _ in
            0..(BUDGET / (sample.len() * (width + 200)).max(1)).clamp(*ITERATIONS.start(), *ITERATIONS.end())
        {
            let Some(better) = self.context.check().ok().and_then(|()| normal.improved(&sample)) else {
                break;
            };
            normal = better;
        }
        normal
    }
}

impl Normal {
    /// Put the conditional mean in the gaps of u. Gives their columns, and their covariance.
    fn condition(&self, row: &mut [f64]) -> Option<(Vec<usize>, Mat64)> {
        let gaps: Vec<usize> = (0..row.len()).filter(|&column| row[column].is_nan()).collect();
        let pull = |&gap: &usize| {
            let terms = self.precision.col_as_slice(gap).iter().zip(&*row).zip(&self.mean);
            terms.filter(|((_, u), _)| !u.is_nan()).map(|((factor, u), mean)| factor * (mean - u)).sum()
        };
        let pulls: Vec<f64> = gaps.iter().map(pull).collect();
        let block = Mat64::from_fn(gaps.len(), gaps.len(), |a, b| self.precision[(gaps[a], gaps[b])]);
        let covariance = block.llt(Side::Lower).ok()?.inverse();
        for (index, &gap) in gaps.iter().enumerate() {
            row[gap] = self.mean[gap] + dot(covariance.col_as_slice(index), &pulls);
        }
        Some((gaps, covariance))
    }

    /// One step of EM.
    fn improved(&self, sample: &[f64]) -> Option<Self> {
        let (width, mut rows) = (self.mean.len(), sample.to_vec());
        let (count, mut scatter) = ((sample.len() / width).max(1) as f64, Mat64::zeros(width, width));
        for row in rows.chunks_exact_mut(width).filter(|row| has_missing(row)) {
            let (gaps, covariance) = self.condition(row)?;
            for (a, b) in (0..gaps.len()).flat_map(|a| (0..gaps.len()).map(move |b| (a, b))) {
                scatter[(gaps[a], gaps[b])] += covariance[(a, b)];
            }
        }
        let mean: Vec<f64> =
            (0..width).map(|column| rows.iter().skip(column).step_by(width).sum::<f64>() / count).collect();
        let centred = Mat64::from_fn(width, rows.len() / width, |column, row| {
            rows[row * width + column] - mean[column]
        });
        scatter += product(centred.as_ref(), centred.transpose());
        // As if some rows of independent columns had been seen too: many when rows are few for the columns.
        let prior = ((width * width) as f64 / count).min(width as f64).max(1e-7 * count);
        let entry = |a, b| (scatter[(a, b)] + prior * f64::from(a == b)) / (count + prior);
        Some(Self { mean, precision: invert_definite(Mat64::from_fn(width, width, entry).as_ref())?.0 })
    }
}

impl Rows for Filled<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        self.rows.read(row, out);
        if !has_missing(out) || out.iter().any(|value| value.is_infinite()) {
            return;
        }
        let to_u =
            |(column, &x): (usize, &f64)| if x.is_nan() { x } else { self.standardizer.forward(column, x) };
        let mut standard: Vec<f64> = out.iter().enumerate().map(to_u).collect();
        let Some((gaps, covariance)) = self.normal.get_or_init(|| self.fit()).condition(&mut standard) else {
            return;
        };
        let (factor, mut random) = (covariance.llt(Side::Lower).ok(), scalar_random(row as u64, 0));
        let noise: Vec<f64> = gaps.iter().map(|_| StandardNormal.sample(&mut random)).collect();
        for (index, &gap) in gaps.iter().enumerate() {
            let shift = factor
                .as_ref()
                .map_or(0.0, |factor| (0..=index).map(|at| factor.L()[(index, at)] * noise[at]).sum());
            let u = if self.constant.contains(&gap) { 0.0 } else { standard[gap] + shift };
            out[gap] = self.standardizer.backward(gap, u).clamp(f64::MIN, f64::MAX);
        }
    }

    fn layout(&self) -> Layout {
        self.rows.layout()
    }

    fn source(&self) -> String {
        self.rows.source()
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(row)
    }
}
