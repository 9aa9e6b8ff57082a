//! Starting values.

pub mod clusters;
pub mod modes;
mod patches;
mod ridges;
mod splits;
mod tables;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::plan::Plan;
use crate::base::Kind;
use crate::data::preprocess::Preprocessor;
use crate::energy::{Mode, Network};
use crate::kernels::Matrix;
use crate::kernels::random::{ScalarRandom, orthogonal_rows};

fn normal(random: &mut ScalarRandom) -> f32 {
    random.sample(StandardNormal)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// A network to start from. `sample` has a row for each of some training rows, in the model's space.
pub fn network(
    kind: Kind,
    plan: &Plan,
    sample: &Matrix,
    modes: Vec<Mode>,
    preprocessor: &Preprocessor,
    random: &mut ScalarRandom,
) -> Network {
    if plan.recipe.scale_mixture {
        return patches::network(kind, plan, preprocessor.dim, random);
    }
    let z = Matrix::from_fn(sample.rows(), preprocessor.dim, |row, entry| sample[row][entry]);
    let mut network = tables::network(kind, plan, &z, random).with_levels(preprocessor.coding.shares());
    if let Some(layer) = &mut network.softmax {
        // Units that are all alike would learn the same relation between levels.
        layer.change(|weights| {
            for row in (1 + preprocessor.dim..).take(plan.sizes.hidden) {
                weights[row].iter_mut().for_each(|weight| *weight = 0.1 * normal(random));
            }
        });
    }
    network.set_modes(modes);
    network
}
