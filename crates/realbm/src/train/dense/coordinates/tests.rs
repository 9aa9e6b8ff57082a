//! Gradients against finite differences, through every layer and its coordinates.

use super::*;
use crate::base::{Kind, Settings};
use crate::energy::testing::{KINDS, random_definition, with_random_levels};
use crate::energy::{Batch, Definition, Verdict};
use crate::kernels::{LANES, Lanes, Matrix, Random};
use crate::train::dense::plan::{Plan, Profile};

const DIM: usize = 3;

fn recipe(kind: Kind) -> Recipe {
    Plan::new(
        &Settings::new(kind),
        Profile {
            rows: 100,
            dim: DIM,
            patches: false,
            contrast_spread: 0.1,
            overruled: None,
            is_part: false,
            categories: 0,
            levels: 0,
        },
    )
    .unwrap()
    .recipe
}

fn network(kind: Kind) -> Network {
    let mut network = random_definition(kind, DIM, 4).network();
    if let Some(layer) = &mut network.covariance {
        layer.own = vec![0.7, 1.3];
        layer.strength.extend([0.6, 1.1]);
    }
    network
}

/// Each kind, without softmax units and with them.
fn networks() -> impl Iterator<Item = (Kind, Network)> {
    KINDS.into_iter().flat_map(|kind| [(kind, network(kind)), (kind, with_random_levels(network(kind), 2))])
}

fn coordinates(kind: Kind, network: &Network) -> Coordinates {
    let shares = [vec![0.3, 0.7], vec![0.2, 0.3, 0.5]];
    Coordinates::new(network, &shares[..network.categories()], &recipe(kind))
}

/// Some rows, moved by `step` in one `entry` of z, and their weights.
fn moved_rows(network: &Network, entry: usize, step: f32) -> (Batch, Lanes) {
    let (mut sample, mut random) = (Matrix::tile(DIM + network.categories()), Random::new(1, 0));
    random.fill_normal(&mut sample.lanes_mut()[..DIM]);
    sample[entry].iter_mut().for_each(|z| *z += step);
    for (unit, codes) in sample.lanes_mut()[DIM..].iter_mut().enumerate() {
        *codes = Lanes::from_fn(|lane| (lane % (2 + unit)) as f32);
    }
    let mut batch = network.batch();
    network.place(&mut batch, &sample);
    (batch, Lanes(random.uniform_lanes().0.map(|uniform| (uniform - 0.4) / 4.0)))
}

fn rows(network: &Network) -> (Batch, Lanes) {
    moved_rows(network, 0, 0.0)
}

fn tallied(network: &Network) -> Batch {
    let (mut batch, weights) = rows(network);
    network.tally(&mut batch, &weights);
    batch
}

fn objective(network: &Network) -> f64 {
    let (mut batch, weights) = rows(network);
    -network
        .free_energy(&mut batch, 1.0)
        .0
        .iter()
        .zip(weights.0)
        .map(|(energy, weight)| energy * f64::from(weight))
        .sum::<f64>()
}

#[test]
fn coordinates_reproduce_their_network() {
    for (kind, mut network) in networks() {
        let before = objective(&network);
        coordinates(kind, &network).write(&mut network);
        assert!((objective(&network) - before).abs() < 1e-4, "{kind}");
    }
}

#[test]
fn parameter_gradients_match_finite_differences() {
    const STEP: f32 = 1.0 / 400.0;
    for (kind, mut network) in networks() {
        let mut coordinates = coordinates(kind, &network);
        if let (Some(softmax), Some(levels)) = (&mut coordinates.softmax, &tallied(&network).levels) {
            softmax.recentre(&levels.partners, true);
        }
        coordinates.write(&mut network);
        let (batch, mut gradient) = (tallied(&network), network.for_gradients());
        coordinates.climb(&network, &mut gradient, (1, |_| &batch), (0.0, 1));

        let slopes: Vec<Matrix> = coordinates.learned().map(|learned| learned.gradient.clone()).collect();
        // The last of the softmax units' is where they are centred, which is not learned.
        let learned = slopes.len() - usize::from(network.categories() > 0);
        for (index, slopes) in slopes[..learned].iter().enumerate() {
            for (row, col) in (0..slopes.rows()).flat_map(|row| (0..slopes.cols()).map(move |col| (row, col)))
            {
                let [far_down, down, up, far_up] = [-2.0 * STEP, -STEP, STEP, 2.0 * STEP].map(|step| {
                    let mut moved = coordinates.clone();
                    moved.learned().nth(index).unwrap().value[row][col] += step;
                    moved.write(&mut network);
                    objective(&network)
                });
                let (numeric, analytic) = (
                    (8.0 * (up - down) - (far_up - far_down)) / f64::from(12.0 * STEP),
                    f64::from(slopes[row][col]),
                );
                assert!(
                    (numeric - analytic).abs() < 1e-3 + 3e-3 * analytic.abs(),
                    "{kind}, matrix {index}: {analytic} against {numeric}"
                );
            }
        }
    }
}

#[test]
fn blocks_of_pooling_act_and_learn_as_the_full_matrix() {
    let mut full = network(Kind::Mcrbm);
    let layer = full.covariance.as_mut().unwrap();
    layer.filters = Matrix::from_fn(128, DIM, |filter, entry| ((filter * DIM + entry) as f32).sin());
    layer.pooling = Matrix::from_fn(6, 128, |pool, filter| {
        f32::from(pool / 3 == filter / 64) * ((pool + filter) % 5) as f32 / 100.0
    });
    (layer.offsets, layer.own, layer.strength) = (None, Vec::new(), vec![0.5; 6]);
    let mut folded = full.clone();
    folded.covariance.as_mut().unwrap().fold_blocks();
    let [full, folded] = [full, folded].map(|network| {
        let (batch, mut gradient) = (tallied(&network), network.for_gradients());
        gradient.collect_gradient(1, |_| &batch);
        gradient.covariance.unwrap()
    });
    assert_eq!(folded.filters, full.filters);
    assert_eq!(
        folded.pooling,
        Matrix::from_fn(6, 64, |pool, member| full.pooling[pool][pool / 3 * 64 + member])
    );
}

#[test]
fn forces_match_finite_differences_at_each_lambda() {
    for ((kind, network), lambda) in networks().flat_map(|each| [(each.clone(), 1.0), (each, 0.3)]) {
        let (mut batch, mut force) = (rows(&network).0, Matrix::tile(DIM));
        network.force(&mut batch, lambda, &mut force);
        for entry in 0..DIM {
            let [down, up] = [-0.005, 0.005]
                .map(|step| network.free_energy(&mut moved_rows(&network, entry, step).0, lambda).0);
            assert!((0..LANES).all(|lane| ((down[lane] - up[lane]) / 0.01 - f64::from(force[entry][lane])).abs() < 3e-3), "{kind}");
        }
    }
}

#[test]
fn any_spike_and_slab_coordinates_are_valid() {
    let mut network = network(Kind::Ssrbm);
    let mut coordinates = coordinates(Kind::Ssrbm, &network);
    for learned in coordinates.spike_slab.as_mut().unwrap().learned().into_iter().take(2) {
        learned.value[0][0] += 3.0;
    }
    coordinates.write(&mut network);
    let validity = Definition::from_network(&network, false).validity().unwrap();
    assert!(validity.verdict == Verdict::Valid && validity.margin > 0.0, "{validity:?}");
}
