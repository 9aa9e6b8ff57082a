//! Starting values.

mod patches;
mod ridges;
mod splits;
mod tables;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::plan::Plan;
use crate::base::Kind;
use crate::energy::Network;
use crate::kernels::Matrix;
use crate::kernels::random::{ScalarRandom, orthogonal_rows};

fn normal(random: &mut ScalarRandom) -> f32 {
    random.sample(StandardNormal)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A network to start from. `sample` has a row for each of some training rows, in the model's space.
pub fn network(kind: Kind, plan: &Plan, sample: &Matrix, random: &mut ScalarRandom) -> Network {
    if plan.recipe.scale_mixture {
        patches::network(kind, plan, sample.cols(), random)
    } else {
        tables::network(kind, plan, sample, random)
    }
}
