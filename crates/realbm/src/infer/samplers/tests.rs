//! Every move leaves a small model's exact distribution unchanged.

use rand::RngExt;

use super::contrast::Contrast;
use super::gibbs::Gibbs;
use super::hmc::Hmc;
use super::perturb::PerturbSolve;
use super::*;
use crate::base::Sampler;
use crate::energy::testing::{KINDS, random_definition};
use crate::infer::conditional::{Evidence, ObservedGibbs};
use crate::kernels::Matrix;
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::random::scalar_random;

const TILES: usize = 400;
const SWEEPS: usize = 8;
const SPACING: f32 = 0.04;

/// A distribution on a fine grid: its points, and their cumulative probabilities.
struct Exact {
    points: Vec<[f32; 2]>,
    cumulative: Vec<f64>,
}

impl Exact {
    fn new(
        network: &Network,
        lambda: f32,
        points: Vec<[f32; 2]>,
        log_evidence: impl Fn([f32; 2]) -> f32,
    ) -> Self {
        let (mut batch, mut cumulative, mut total) = (network.batch(), Vec::new(), 0.0);
        for tile in points.chunks(LANES) {
            tile.iter().enumerate().for_each(|(lane, &point)| batch.z.set_column(lane, point));
            network.respond(&mut batch);
            for (&point, free_energy) in tile.iter().zip(network.free_energy(&mut batch, lambda).0) {
                total += (f64::from(log_evidence(point)) - free_energy).exp();
                cumulative.push(total);
            }
        }
        Self { points, cumulative: cumulative.iter().map(|sum| sum / total).collect() }
    }

    fn axis() -> impl Iterator<Item = f32> + Clone {
        (-250..=250).map(|index| index as f32 * SPACING)
    }

    fn plane() -> Vec<[f32; 2]> {
        Self::axis().flat_map(|x| Self::axis().map(move |y| [x, y])).collect()
    }

    fn tile(&self, seed: u64) -> Matrix {
        let (mut random, mut tile) = (scalar_random(seed, 1), Matrix::tile(2));
        for lane in 0..LANES {
            let uniform: f64 = random.random();
            tile.set_column(lane, self.points[self.cumulative.partition_point(|&sum| sum < uniform)]);
        }
        tile
    }

    /// `run` moves exact draws. They must move, and keep their moments within five standard errors.
    fn assert_kept_by(&self, what: &str, mut run: impl FnMut(&Matrix, u64) -> Matrix) {
        let (mut draws, mut moved) = (Vec::new(), 0);
        for seed in 0..TILES as u64 {
            let (start, end) = (self.tile(seed), run(&self.tile(seed), seed));
            moved += (0..LANES).filter(|&lane| start.column(lane).ne(end.column(lane))).count();
            draws.extend((0..LANES).map(|lane| [end[0][lane], end[1][lane]]));
        }
        assert!(moved > draws.len() / 2, "{what} stands still");
        let moments: [fn([f32; 2]) -> f32; 6] = [
            |z| z[0],
            |z| z[1],
            |z| z[0] * z[0],
            |z| z[1] * z[1],
            |z| z[0] * z[1],
            |z| (2.0 * (z[0] - z[1])).cos(),
        ];
        for (index, moment) in moments.into_iter().enumerate() {
            let masses =
                self.cumulative.iter().scan(0.0, |last, &sum| Some(sum - std::mem::replace(last, sum)));
            let exact: f64 =
                masses.zip(&self.points).map(|(mass, &point)| mass * f64::from(moment(point))).sum();
            let (mean, variance) =
                mean_and_variance(&draws.iter().map(|&z| moment(z).into()).collect::<Vec<_>>());
            let error = (variance / draws.len() as f64).sqrt();
            assert!(
                (mean - exact).abs() < 5.0 * error + 1e-5,
                "{what}, moment {index}: {mean} ± {error} against {exact}"
            );
        }
    }
}

fn placed(network: &Network, start: &Matrix, seed: u64) -> ChainState {
    let mut state = ChainState::new(network, Random::new(seed, 2));
    network.place(&mut state.batch, start);
    state
}

#[test]
fn each_move_keeps_the_distribution_at_each_lambda() {
    for (kind, lambda) in KINDS.into_iter().flat_map(|kind| [(kind, 1.0), (kind, 0.4)]) {
        let network = random_definition(kind, 2, 1).network();
        let exact = Exact::new(&network, lambda, Exact::plane(), |_| 0.0);
        let mut coarse = Hmc::new(&network, 3);
        (0..25).for_each(|_| coarse.tune(1.0));
        let mut moves: Vec<(&str, Box<dyn Transition>)> = vec![
            ("Gibbs", Box::new(Gibbs::new(&network))),
            ("HMC", Box::new(coarse)),
            ("contrast", Box::new(Contrast::new(3))),
        ];
        if network.filters().is_some() {
            moves.push(("perturb and solve", Box::new(PerturbSolve::new(&network))));
            moves.push(("a truncated solve", Box::new(PerturbSolve::truncated(&network))));
        }
        for (name, mut transition) in moves {
            exact.assert_kept_by(&format!("{name} on the {kind} at lambda {lambda}"), |start, seed| {
                let mut state = placed(&network, start, seed);
                for _ in 0..SWEEPS {
                    transition.apply(&network, lambda, &mut state);
                }
                state.batch.z
            });
        }
    }
}

#[test]
fn tempering_reaches_the_distribution() {
    for kind in KINDS {
        let network = random_definition(kind, 2, 2).network();
        let moves = Moves::new(&network, Sampler::Tempering, 1, 1);
        Exact::new(&network, 1.0, Exact::plane(), |_| 0.0).assert_kept_by(
            &format!("tempering on the {kind}"),
            |_, seed| {
                let mut ladder = Ladder::new(&network, moves, seed, 0);
                (0..100).for_each(|sweep| ladder.sweep(&network, sweep < 40));
                ladder.top().sample()
            },
        );
    }
}

#[test]
fn observed_gibbs_keeps_the_posterior() {
    let basis = Matrix::from_fn(2, 2, |row, col| [[1.0, 0.5], [-0.3, 0.8]][row][col]);
    // The first entry of u = B⁻¹z.
    let first = |z: [f32; 2]| (0.8 * z[0] - 0.5 * z[1]) / 0.95;
    for (kind, precision) in KINDS.into_iter().flat_map(|kind| [(kind, 3.0), (kind, f32::INFINITY)]) {
        let network = random_definition(kind, 2, 3).network();
        let exact = if precision.is_finite() {
            Exact::new(&network, 1.0, Exact::plane(), |z| -0.5 * precision * (first(z) - 0.7).powi(2))
        } else {
            Exact::new(
                &network,
                1.0,
                Exact::axis().map(|free| [0.7 + 0.5 * free, -0.3 * 0.7 + 0.8 * free]).collect(),
                |_| 0.0,
            )
        };
        let known = |value: f32| Matrix::from_fn(2, LANES, |entry, _| if entry == 0 { value } else { 0.0 });
        let evidence = Evidence { values: known(0.7), precision: known(precision) };
        let mut sampler = ObservedGibbs::new(&network, &basis);
        exact.assert_kept_by(&format!("the {kind} seen at precision {precision}"), |start, seed| {
            let mut state = placed(&network, start, seed);
            (0..SWEEPS).for_each(|_| sampler.apply(&network, 1.0, &evidence, &mut state));
            assert!(precision.is_finite() || sampler.rows[0].iter().all(|&value| value == 0.7));
            state.batch.z
        });
    }
}
