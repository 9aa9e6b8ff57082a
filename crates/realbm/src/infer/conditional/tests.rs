use super::particles::Particles;
use super::subspace::Subspace;
use super::*;
use crate::base::Context;
use crate::data::coding::{Coded, Coding, Gaps};
use crate::energy::testing::{KINDS, random_definition, with_random_levels};
use crate::kernels::linalg::{log_sum_exp, mean_and_variance};
use crate::kernels::random::scalar_random;
use crate::kernels::{LANES, Matrix};

/// Four entries, of which the last is set aside.
fn basis() -> Matrix {
    let rows = [[1.0, 0.5, 0.0, -0.4], [-0.3, 0.8, 0.6, 0.1], [0.2, -0.5, 1.1, 0.3], [0.4, 0.3, -0.2, 1.5]];
    Matrix::from_fn(4, 4, |row, col| rows[row][col])
}

/// The log mass and the mean of entry 1, by a sum over a grid of entries 1 and 3.
fn on_a_grid(network: &Network, row: [f64; 4]) -> (f64, f64) {
    const SIDE: usize = 160;
    const STEP: f32 = 0.15;
    let at = |index: usize| (index as f32 - SIDE as f32 / 2.0) * STEP;
    let (basis, mut batch, mut logs) = (basis(), network.batch(), Vec::new());
    for first in (0..SIDE * SIDE).step_by(LANES) {
        let y = |entry: usize, lane: usize| {
            let u = [row[0] as f32, at((first + lane) / SIDE), row[2] as f32, at((first + lane) % SIDE)];
            basis[entry].iter().zip(u).map(|(factor, u)| factor * u).sum::<f32>()
        };
        network.place(&mut batch, &Matrix::from_fn(3, LANES, y));
        let energies = network.free_energy(&mut batch, 1.0).0;
        logs.extend((0..LANES).map(|lane| -energies[lane] - 0.5 * f64::from(y(3, lane)).powi(2)));
    }
    let total = log_sum_exp(&logs);
    let mean =
        logs.iter().enumerate().map(|(index, log)| (log - total).exp() * f64::from(at(index / SIDE))).sum();
    (total + 2.0 * f64::from(STEP).ln(), mean)
}

/// `row` has four numbers, and then the network's levels.
fn subspace<'a>(network: &'a Network, row: &[f64]) -> Subspace<'a> {
    let (coding, mut coded) =
        (Coding::direct(4, [2, 3].into_iter().take(network.categories())), Coded::default());
    coding.encode(row, Gaps::AreUnknown, &mut coded);
    Subspace::new(network, &basis(), &coding, coded)
}

fn assert_centred(what: &str, estimates: &[f64], exact: f64, most_deviation: f64) {
    let (mean, variance) = mean_and_variance(estimates);
    let error = (variance / estimates.len() as f64).sqrt();
    assert!((mean - exact).abs() < 5.0 * error + 0.003, "{what}: {mean} ± {error}, not {exact}");
    assert!(variance.sqrt() < most_deviation, "{what}: one estimate is off by {}", variance.sqrt());
}

#[test]
fn both_methods_match_a_grid() {
    let (row, context) = ([0.9, f64::NAN, -1.3, f64::NAN], Context::new());
    for kind in KINDS {
        let mut network = random_definition(kind, 3, 5).network();
        network.cover_whitened_data();
        let (subspace, (log_mass, mean)) = (subspace(&network, &row), on_a_grid(&network, row));
        let by_importance =
            |seed| importance::explore(&subspace, Effort::Fine, &mut scalar_random(seed, 0)).unwrap();
        let by_annealing = |seed| annealing::explore(&subspace, Effort::Fine, seed, &context).unwrap();
        let methods = [
            ("importance", &by_importance as &dyn Fn(u64) -> Particles, 0.03),
            ("annealing", &by_annealing, 0.1),
        ];
        for (name, method, most) in methods {
            let runs: Vec<Particles> = (0..40).map(method).collect();
            let masses: Vec<f64> =
                runs.iter().map(|particles| particles.log_mass + subspace.log_volume).collect();
            assert_centred(&format!("the {kind}'s mass by {name}"), &masses, log_mass, most);
            let drawn = |(seed, particles)| subspace.cells(&subspace.draw(particles, seed))[0].to_vec();
            let draws: Vec<f64> = (100..).zip(&runs).flat_map(drawn).map(f64::from).collect();
            assert_centred(&format!("the {kind}'s draws by {name}"), &draws, mean, 3.0);
        }
    }
}

#[test]
fn annealing_over_missing_levels_gives_the_sum_over_them() {
    for kind in KINDS {
        let mut network = with_random_levels(random_definition(kind, 3, 5).network(), 1);
        network.cover_whitened_data();
        let with = |level: f64| subspace(&network, &[0.9, f64::NAN, -1.3, 0.2, 1.0, level]);
        let each = [0.0, 1.0, 2.0].map(|level| {
            importance::explore(&with(level), Effort::Fine, &mut scalar_random(0, 0)).unwrap().log_mass
        });
        let mass =
            |seed| annealing::explore(&with(f64::NAN), Effort::Fine, seed, &Context::new()).unwrap().log_mass;
        assert_centred(
            &format!("the {kind}'s mass"),
            &Vec::from_iter((0..40).map(mass)),
            log_sum_exp(&each),
            0.1,
        );
    }
}
