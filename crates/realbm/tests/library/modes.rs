//! Far clusters of very different weights, in few dimensions and in many.

use realbm::data::Dense;
use realbm::{Context, Kind, Model};

use crate::tables::{Dice, defaults, fit, mean, sample, score};
use crate::training::KINDS;

const WEIGHTS: [f64; 3] = [0.9, 0.09, 0.01];
const APART: f64 = 12.0;
const ROWS: usize = 2000;
const SAMPLES: usize = 6000;

/// The cosine of the angle between the small clusters, as the large one sees them.
const RIGHT: f64 = 0.0;
const ACUTE: f64 = 0.5;
const IN_A_ROW: f64 = -1.0;

/// The first is at 0, and the others along two directions that favour no column.
fn centres(dim: usize, cosine: f64) -> [Vec<f64>; 3] {
    let along = |wave: f64| {
        let entries = (0..dim).map(|at| (wave * std::f64::consts::PI * (at as f64 + 0.5) / dim as f64).cos());
        let length = entries.clone().map(|entry| entry * entry).sum::<f64>().sqrt();
        entries.map(|entry| APART * entry / length).collect::<Vec<_>>()
    };
    let sine = (1.0 - cosine * cosine).sqrt();
    let third = along(0.0).into_iter().zip(along(1.0)).map(|(first, second)| cosine * first + sine * second);
    [vec![0.0; dim], along(0.0), third.collect()]
}

fn around(centre: &[f64], count: usize, dice: &mut Dice) -> Vec<f64> {
    centre.repeat(count).iter().map(|entry| entry + dice.normal()).collect()
}

fn squared_distance(row: &[f64], centre: &[f64]) -> f64 {
    row.iter().zip(centre).map(|(x, c)| (x - c) * (x - c)).sum()
}

fn fit_clusters(kind: Kind, dim: usize, cosine: f64, seed: u64) -> Model {
    let mut dice = Dice::new(seed);
    let each = centres(dim, cosine).into_iter().zip(WEIGHTS);
    let values =
        each.flat_map(|(centre, weight)| around(&centre, (weight * ROWS as f64).round() as usize, &mut dice));
    Model::from_bytes(&fit(&Vec::from_iter(values), dim, &defaults(kind, seed)).to_bytes()).unwrap()
}

fn check_weights(kind: Kind, dim: usize, cosine: f64, seed: u64) {
    let (model, centres, mut shares) =
        (fit_clusters(kind, dim, cosine, seed), centres(dim, cosine), [0.0; 3]);
    for row in sample(&model, SAMPLES).chunks(dim) {
        let [a, b, c] = centres.each_ref().map(|centre| squared_distance(row, centre));
        shares[if a < b.min(c) { 0 } else { 1 + usize::from(c < b) }] += 1.0 / SAMPLES as f64;
    }
    let case = format!("{kind}, D = {dim}, cosine {cosine}, seed {seed}: {shares:?}");
    assert!(shares.iter().zip(WEIGHTS).all(|(share, weight)| (share - weight).abs() < 0.02), "{case}");
    assert!((0.004..0.02).contains(&shares[2]), "{case}");
    for (centre, weight) in centres.iter().zip(WEIGHTS) {
        let fresh = around(centre, 2000, &mut Dice::new(!seed));
        let truth = |row: &[f64]| {
            weight.ln() - 0.5 * (squared_distance(row, centre) + dim as f64 * std::f64::consts::TAU.ln())
        };
        let excess = mean(&score(&model, &fresh)) - mean(&Vec::from_iter(fresh.chunks(dim).map(truth)));
        // Which rows were held out moves a cluster's share by about this.
        let by_chance = 3.0 * (0.1 / (weight * ROWS as f64)).sqrt();
        assert!(
            excess < model.known_log_z().unwrap().error + by_chance,
            "{case}: {excess} nats over the truth"
        );
    }
}

#[test]
fn far_clusters_get_their_shares() {
    check_weights(Kind::Mcrbm, 13, ACUTE, 0);
    check_weights(Kind::Grbm, 5, RIGHT, 0);
    check_weights(Kind::Grbm, 40, IN_A_ROW, 0);
}

#[test]
#[ignore = "many fits"]
fn far_clusters_get_their_shares_at_any_width_and_seed() {
    for dim in [2, 5, 13, 40] {
        for (seed, cosine) in (1..).zip([RIGHT, ACUTE, IN_A_ROW, RIGHT, ACUTE]) {
            KINDS.into_iter().for_each(|kind| check_weights(kind, dim, cosine, seed));
        }
    }
}

#[test]
fn one_cell_that_only_a_small_far_cluster_explains_leads_to_it() {
    const DIM: usize = 20;
    let (mut dice, context) = (Dice::new(0), Context::new());
    let values = [around(&[0.0; DIM], 900, &mut dice), around(&[7.0; DIM], 100, &mut dice)].concat();
    let mut settings = defaults(Kind::Mcrbm, 0);
    settings.n_updates = Some(1000);
    let model = fit(&values, DIM, &settings);
    // With 19 cells missing the posterior is annealed, and with 12 it is sampled.
    for (known, value) in [(1, 7.0), (1, 0.0), (8, 7.0)] {
        let given = Vec::from_iter((0..DIM).map(|at| if at < known { value } else { f64::NAN }));
        let draws = model.sample_given(&given, 128, 0, &context).unwrap();
        let astray = draws.outer_iter().filter(|row| (row.mean().unwrap() - value).abs() > 2.0).count();
        assert!(astray <= 3, "{astray} of 128 given {known} at {value}");
        let filled = model.impute(&Dense::new(&given, DIM).unwrap(), &context).unwrap().values;
        assert!((filled.mean().unwrap() - value).abs() < 0.5, "{filled}");
    }
}
