//! A Gaussian that EM fits to rows with missing cells, and its conditionals, which are exact.

use faer::Side;
use faer::linalg::solvers::DenseSolveCore;
use rand_distr::{Distribution, StandardNormal};

use super::has_missing;
use crate::base::Context;
use crate::kernels::linalg::{Mat64, dot, gram, invert_definite};
use crate::kernels::parallel;
use crate::kernels::random::scalar_random;

const ITERATIONS: std::ops::RangeInclusive<usize> = 4..=40;
/// Multiply-adds for all the iterations.
const BUDGET: usize = 1 << 28;
const STRIPES: usize = 4;

pub struct Normal {
    pub mean: Vec<f64>,
    precision: Mat64,
}

impl Normal {
    /// `sample` holds roughly standard rows of this `width`, one after another.
    pub fn fit(sample: &[f64], width: usize, context: &Context) -> Self {
        let mut normal = Self { mean: vec![0.0; width], precision: Mat64::identity(width, width) };
        let affordable = BUDGET / (sample.len() * (width + 200)).max(1);
        for _ in 0..affordable.clamp(*ITERATIONS.start(), *ITERATIONS.end()) {
            let Some(better) = context.check().ok().and_then(|()| normal.improved(sample)) else { break };
            normal = better;
        }
        normal
    }

    /// Draw the missing cells of `row` given the others. Gives their columns, or none if that cannot be done.
    pub fn complete(&self, row: &mut [f64], seed: u64) -> Vec<usize> {
        let Some((missing, covariance)) = self.condition(row) else { return Vec::new() };
        if let Ok(factor) = covariance.llt(Side::Lower) {
            let mut random = scalar_random(seed, 0);
            let noise: Vec<f64> = missing.iter().map(|_| StandardNormal.sample(&mut random)).collect();
            for (index, &column) in missing.iter().enumerate() {
                row[column] += (0..=index).map(|at| factor.L()[(index, at)] * noise[at]).sum::<f64>();
            }
        }
        missing
    }

    /// Put the conditional mean in the missing cells. Gives their columns, and their covariance.
    fn condition(&self, row: &mut [f64]) -> Option<(Vec<usize>, Mat64)> {
        let missing: Vec<usize> = (0..row.len()).filter(|&column| row[column].is_nan()).collect();
        let gaps = Vec::from_iter(
            row.iter().zip(&self.mean).map(|(u, mean)| if u.is_nan() { 0.0 } else { mean - u }),
        );
        let pulls =
            Vec::from_iter(missing.iter().map(|&column| dot(self.precision.col_as_slice(column), &gaps)));
        let block =
            Mat64::from_fn(missing.len(), missing.len(), |a, b| self.precision[(missing[a], missing[b])]);
        let covariance = block.llt(Side::Lower).ok()?.inverse();
        for (index, &column) in missing.iter().enumerate() {
            row[column] = self.mean[column] + dot(covariance.col_as_slice(index), &pulls);
        }
        Some((missing, covariance))
    }

    /// One step of EM.
    fn improved(&self, sample: &[f64]) -> Option<Self> {
        let (width, mut rows) = (self.mean.len(), sample.to_vec());
        let count = (sample.len() / width).max(1) as f64;
        let stripe = |rows: &mut [f64]| {
            let mut scatter = Mat64::zeros(width, width);
            for row in rows.chunks_exact_mut(width).filter(|row| has_missing(row)) {
                let (missing, covariance) = self.condition(row)?;
                for (&column, own) in missing.iter().zip(covariance.col_iter()) {
                    let sums = scatter.col_as_slice_mut(column);
                    missing.iter().zip(own.iter()).for_each(|(&row, entry)| sums[row] += entry);
                }
            }
            Some(scatter)
        };
        let stripes = parallel::map(rows.chunks_mut((count as usize).div_ceil(STRIPES) * width), stripe);
        let mut scatter =
            stripes.into_iter().try_fold(Mat64::zeros(width, width), |sum, own| Some(sum + own?))?;
        let mean: Vec<f64> =
            (0..width).map(|column| rows.iter().skip(column).step_by(width).sum::<f64>() / count).collect();
        let centred = Mat64::from_fn(width, rows.len() / width, |column, row| {
            rows[row * width + column] - mean[column]
        });
        scatter += gram(centred.as_ref());
        // As if some rows of independent columns had been seen too: many when rows are few for the columns.
        let prior = ((width * width) as f64 / count).min(width as f64).max(1e-7 * count);
        let entry = |a, b| (scatter[(a, b)] + prior * f64::from(a == b)) / (count + prior);
        Some(Self { mean, precision: invert_definite(Mat64::from_fn(width, width, entry).as_ref())?.0 })
    }
}
