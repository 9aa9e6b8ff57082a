//! Small random models for tests.

use rand::RngExt;

use super::{Definition, Network, Verdict};
use crate::base::{Kind, Params};
use crate::kernels::Matrix;
use crate::kernels::random::scalar_random;

pub const KINDS: [Kind; 4] = [Kind::Grbm, Kind::Mcrbm, Kind::Mpot, Kind::Ssrbm];

/// A valid model in the full form, with three units a layer and four filters.
pub fn random_definition(kind: Kind, dim: usize, seed: u64) -> Definition {
    let mut random = scalar_random(seed, 0);
    let mut ranges = vec![
        ("weights", vec![3, dim], -1.2..1.2),
        ("hidden_bias", vec![3], -1.5..0.5),
        ("precision", vec![dim], 0.6..2.0),
        ("visible_bias", vec![dim], -0.5..0.5),
    ];
    let filters = [
        ("filters", vec![4, dim], -1.5..1.5),
        ("offsets", vec![4], -0.7..0.7),
        ("pooling", vec![3, 4], 0.0..1.0),
    ];
    match kind {
        Kind::Grbm => {}
        Kind::Mcrbm => ranges.extend(filters.into_iter().chain([("cov_bias", vec![3], -1.0..2.0)])),
        Kind::Mpot => ranges.extend(filters.into_iter().chain([("shape", vec![3], 0.3..2.0)])),
        Kind::Ssrbm | Kind::ConvSsrbm => {
            ranges.extend([
                ("slab_precision", vec![3], 1.0..3.0),
                ("slab_mean", vec![3], -0.8..0.8),
                ("penalty", vec![3, dim], 0.0..0.3),
            ]);
        }
    }
    let mut params = Params::new();
    params.self_term = kind == Kind::Grbm && seed % 2 == 1;
    for (name, shape, range) in ranges {
        params = params.with(
            name,
            &shape,
            (0..shape.iter().product()).map(|_: usize| random.random_range(range.clone())),
        );
    }
    let mut definition = Definition::from_params(kind, &params).unwrap();
    while definition
        .validity()
        .is_some_and(|validity| validity.verdict != Verdict::Valid || validity.margin < 0.3)
    {
        definition.weights *= faer::Scale(0.9);
    }
    definition
}

/// The same network with two softmax units, of two levels and of three.
pub fn with_random_levels(mut network: Network, seed: u64) -> Network {
    let shares = [vec![0.5; 2], vec![1.0 / 3.0; 3]];
    network = network.with_levels(&shares);
    let mut random = scalar_random(seed, 1);
    // Negative, as those of Gamma units must be.
    network.softmax.as_mut().unwrap().change(|weights| {
        *weights = Matrix::from_fn(weights.rows(), weights.cols(), |_, _| random.random_range(-0.9..-0.1));
    });
    network
}
