//! Well-separated clusters are found and kept in proportion, at default settings.

use std::f64::consts::FRAC_PI_4;

use realbm::{Kind, Settings};

use crate::tables::{Dice, defaults, fit, sample, share};
use crate::training::KINDS;

const SAMPLES: usize = 4000;

/// Samples from a model of `rows` rows, shared equally among the centres.
fn samples_of(centres: &[[f64; 2]], deviation: f64, rows: usize, settings: &Settings) -> Vec<f64> {
    let mut dice = Dice::new(settings.seed);
    let values: Vec<f64> = centres
        .iter()
        .cycle()
        .take(rows)
        .flatten()
        .map(|centre| centre + deviation * dice.normal())
        .collect();
    sample(&fit(&values, 2, settings), SAMPLES)
}

fn check_two_clusters(rows: usize, seed: u64) {
    let mut two_units = defaults(Kind::Grbm, seed);
    two_units.n_components = Some(2);
    for settings in KINDS.map(|kind| defaults(kind, seed)).iter().chain([&two_units]) {
        for angle in [0.0, FRAC_PI_4] {
            let far = [0.45 * f64::cos(angle), 0.45 * f64::sin(angle)];
            let drawn = samples_of(&[[0.0, 0.0], far], 0.03, rows, settings);
            let along: Vec<f64> =
                drawn.chunks(2).map(|row| (row[0] * far[0] + row[1] * far[1]) / 0.45f64.powi(2)).collect();
            let (first, middle) =
                (share(&along, |way| way < 0.5), share(&along, |way| (way - 0.5).abs() < 1.0 / 6.0));
            assert!(
                (0.4..=0.6).contains(&first) && middle < 0.02,
                "{} with {:?} units, {rows} rows, seed {seed}, angle {angle}: {first} in one, {middle} between",
                settings.kind,
                settings.n_components
            );
        }
    }
}

fn check_ring(rows: usize, seed: u64) {
    let centres: Vec<[f64; 2]> =
        (0..8).map(|index| f64::from(index) * FRAC_PI_4).map(|angle| [angle.cos(), angle.sin()]).collect();
    for kind in [Kind::Grbm, Kind::Mcrbm] {
        let drawn = samples_of(&centres, 0.1, rows, &defaults(kind, seed));
        let near = |centre: &[f64; 2]| {
            let distances: Vec<f64> =
                drawn.chunks(2).map(|row| (row[0] - centre[0]).hypot(row[1] - centre[1])).collect();
            share(&distances, |distance| distance < 0.3)
        };
        let shares: Vec<f64> = centres.iter().map(near).collect();
        assert!(
            shares.iter().sum::<f64>() >= 0.9 && shares.iter().all(|&share| share >= 0.06),
            "{kind}, {rows} rows, seed {seed}: {shares:?}"
        );
    }
}

#[test]
fn two_tight_clusters_are_kept_apart() {
    check_two_clusters(400, 0);
}

#[test]
fn eight_clusters_on_a_ring_each_get_their_share() {
    check_ring(800, 0);
}

#[test]
#[ignore = "many fits"]
fn clusters_are_found_at_any_size_and_seed() {
    for (seed, rows) in (1..).zip([304, 304, 1000, 1000, 4000, 4000]) {
        check_two_clusters(rows, seed);
        check_ring(rows, seed);
    }
}
