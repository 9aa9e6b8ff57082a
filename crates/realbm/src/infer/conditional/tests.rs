use super::particles::Particles;
use super::subspace::Subspace;
use super::*;
use crate::base::Context;
use crate::data::coding::{Coded, Coding, Gaps};
use crate::energy::testing::{KINDS, random_definition, with_random_levels};
use crate::infer::samplers::ChainState;
use crate::kernels::linalg::{Mat64, invert_definite, log_sum_exp, mean_and_variance, product};
use crate::kernels::random::scalar_random;
use crate::kernels::{LANES, Matrix, Random};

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

/// A Gaussian of 40 entries that is near the standard one, with a row that lacks every fifth.
struct Plain {
    network: Network,
    basis: Matrix,
    row: Vec<f64>,
}

impl Plain {
    fn new() -> Self {
        let mut network = Network::standard(40);
        network.visible.precision = (0..40).map(|at| 1.0 + 0.3 * (at as f32).sin()).collect();
        network.visible.bias = (0..40).map(|at| 0.5 * (at as f32).cos()).collect();
        let basis = Matrix::from_fn(40, 40, |row, col| {
            f32::from(row == col) + 0.1 * ((row * 7 + col * col) as f32).sin()
        });
        let row = (0..40).map(|at| if at % 5 == 1 { f64::NAN } else { f64::from(at).sin() }).collect();
        Self { network, basis, row }
    }

    /// The log mass, and the first missing entry's mean and variance.
    fn exact(&self) -> [f64; 3] {
        let (basis, visible) = (self.basis.to_f64(), &self.network.visible);
        let known = Mat64::from_fn(40, 1, |at, _| if self.row[at].is_nan() { 0.0 } else { self.row[at] });
        let z = product(basis.as_ref(), known.as_ref());
        let (free, beta) = (Mat64::from_fn(40, 8, |row, at| basis[(row, 5 * at + 1)]), |at: usize| {
            f64::from(visible.precision[at])
        });
        let force = Mat64::from_fn(40, 1, |at, _| f64::from(visible.bias[at]) - beta(at) * z[(at, 0)]);
        let precision =
            product(free.transpose(), Mat64::from_fn(40, 8, |row, at| beta(row) * free[(row, at)]).as_ref());
        let ((covariance, log_determinant), pull) =
            (invert_definite(precision.as_ref()).unwrap(), product(free.transpose(), force.as_ref()));
        let mean = product(covariance.as_ref(), pull.as_ref());
        let at_zero: f64 =
            (0..40).map(|at| z[(at, 0)] * (f64::from(visible.bias[at]) - 0.5 * beta(at) * z[(at, 0)])).sum();
        let gain = 0.5 * (product(pull.transpose(), mean.as_ref())[(0, 0)] - log_determinant);
        [at_zero + gain + 4.0 * std::f64::consts::TAU.ln(), mean[(0, 0)], covariance[(0, 0)]]
    }
}

#[test]
fn the_short_way_is_exact_for_a_gaussian_and_declines_a_bent_subspace() {
    let mut plain = Plain::new();
    let mass = |Plain { network, basis, row }: &Plain| {
        let (coding, mut coded) = (Coding::direct(40, [0; 0]), Coded::default());
        coding.encode(row, Gaps::AreUnknown, &mut coded);
        let subspace = Subspace::new(network, basis, &coding, coded);
        laplace::explore(&subspace, Effort::Rough, 0).map(|found| found.log_mass + subspace.log_volume)
    };
    assert!((mass(&plain).unwrap() - plain.exact()[0]).abs() < 1e-3);
    plain.network.visible.precision.fill(3.0);
    assert_eq!(mass(&plain), None);
}

#[test]
fn a_few_free_entries_are_drawn_from_their_conditional() {
    let plain @ Plain { network, basis, row } = &Plain::new();
    // The odd lanes lack other entries, and more of them.
    let is_free =
        |at: usize, lane: usize| if lane.is_multiple_of(2) { row[at].is_nan() } else { at.is_multiple_of(4) };
    let evidence = Evidence {
        values: Matrix::from_fn(40, LANES, |at, _| if row[at].is_nan() { 0.0 } else { row[at] as f32 }),
        precision: Matrix::from_fn(40, LANES, |at, lane| if is_free(at, lane) { 0.0 } else { f32::INFINITY }),
    };
    assert!(few_free::FewFree::of(&evidence).is_some());
    let (mut gibbs, mut state) =
        (ObservedGibbs::new(network, basis), ChainState::new(network, Random::new(1, 0)));
    let sweep = |_| {
        gibbs.apply(network, 1.0, &evidence, &mut state);
        assert_eq!(gibbs.rows[2], evidence.values[2]);
        Vec::from_iter(gibbs.rows[1].iter().step_by(2).map(|&value| f64::from(value)))
    };
    let (draws, [_, mean, variance]) = (Vec::from_iter((0..600).flat_map(sweep)), plain.exact());
    assert_centred("the mean", &draws, mean, 3.0);
    assert_centred(
        "the variance",
        &Vec::from_iter(draws.iter().map(|value| (value - mean).powi(2))),
        variance,
        9.0,
    );
}
