//! Starting values.

mod clusters;
mod patches;
mod tables;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::plan::Plan;
use crate::Kind;
use crate::kernels::Matrix;
use crate::kernels::random::ScalarRandom;
use crate::models::Network;

fn normal(random: &mut ScalarRandom) -> f32 {
    random.sample(StandardNormal)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Random orthogonal matrices, stacked, so that every direction is covered evenly.
fn orthogonal_rows(rows: usize, dim: usize, random: &mut ScalarRandom) -> Matrix {
    let mut matrix = Matrix::zeros(rows, dim);
    for row in 0..rows {
        let mut direction: Vec<f32> = (0..dim).map(|_| normal(random)).collect();
        for earlier in row - row % dim..row {
            let along = dot(&direction, &matrix[earlier]);
            direction.iter_mut().zip(&matrix[earlier]).for_each(|(entry, earlier)| *entry -= along * earlier);
        }
        let length = dot(&direction, &direction).sqrt().max(1e-12);
        matrix[row].iter_mut().zip(direction).for_each(|(entry, value)| *entry = value / length);
    }
    matrix
}

/// A network to start from. `sample` has a row for each of some training rows, in the model's space.
pub fn network(kind: Kind, plan: &Plan, sample: &Matrix, random: &mut ScalarRandom) -> Network {
    if plan.recipe.scale_mixture {
        patches::network(kind, plan, sample, random)
    } else {
        tables::network(kind, plan, sample, random)
    }
}
