//! What a mixture answers, against exact sums.

use std::f64::consts::TAU;

use realbm::{Context, Kind, Model, Params, TableModel};

use crate::gaps::rows;
use crate::tables::{column, deviation, mean, share};

const NAN: f64 = f64::NAN;

/// A GRBM with unit precision and one hidden unit, which is two unit normals: at `centre`, and at `centre + step`.
struct Pair {
    weight: f64,
    centre: [f64; 2],
    step: [f64; 2],
    bias: f64,
}

const PAIRS: [Pair; 2] = [
    Pair { weight: 0.7, centre: [0.0, 0.0], step: [2.0, 1.0], bias: -2.0 },
    Pair { weight: 0.3, centre: [3.0, -4.0], step: [-1.0, 1.5], bias: 7.0 },
];

fn mixture_of(pairs: &[Pair]) -> TableModel {
    let part = |pair: &Pair| {
        let params = Params::new().with("weights", &[1, 2], pair.step).with("hidden_bias", &[1], [pair.bias]);
        Model::from_params(Kind::Grbm, &params.with("visible_bias", &[2], pair.centre)).unwrap()
    };
    let weights = Vec::from_iter(pairs.iter().map(|pair| pair.weight));
    TableModel::mixture(&weights, pairs.iter().map(part).collect()).unwrap()
}

/// The weight and mean of each of the four normals.
fn normals() -> Vec<(f64, [f64; 2])> {
    let both = |&Pair { weight, centre, step, bias }: &Pair| {
        let moved = [centre[0] + step[0], centre[1] + step[1]];
        let odds = (bias
            + 0.5 * (moved[0].powi(2) + moved[1].powi(2) - centre[0].powi(2) - centre[1].powi(2)))
        .exp();
        [(weight / (1.0 + odds), centre), (weight * odds / (1.0 + odds), moved)]
    };
    PAIRS.iter().flat_map(both).collect()
}

/// Each normal's joint density with the known cells of `row`.
fn joint(row: [f64; 2]) -> Vec<f64> {
    let cell =
        |x: f64, mean: f64| if x.is_nan() { 1.0 } else { (-0.5 * (x - mean).powi(2)).exp() / TAU.sqrt() };
    normals().iter().map(|(weight, mean)| weight * cell(row[0], mean[0]) * cell(row[1], mean[1])).collect()
}

/// The posterior mean of `value` of a normal's mean.
fn expected(row: [f64; 2], value: impl Fn([f64; 2]) -> f64) -> f64 {
    let joint = joint(row);
    joint.iter().zip(normals()).map(|(own, (_, mean))| own * value(mean)).sum::<f64>()
        / joint.iter().sum::<f64>()
}

#[test]
fn the_density_its_gradient_and_the_parts_chances_are_the_exact_sums() {
    let (model, context) = (mixture_of(&PAIRS), Context::new());
    for row in [[0.0, 0.0], [1.5, -1.5], [3.0, -3.0], [-4.0, 6.0], [2.0, NAN], [NAN, -1.7], [NAN, NAN]] {
        let (total, own) = (joint(row).iter().sum::<f64>(), rows(&row, 2));
        // Missing cells are integrated by importance sampling.
        let tolerance = if row.iter().any(|cell| cell.is_nan()) { 0.03 } else { 1e-4 };
        let score = model.score(&own, &context).unwrap()[0];
        assert!((score - total.ln()).abs() < tolerance, "{score} for {} at {row:?}", total.ln());
        let first = model.probabilities(&own, &context).unwrap()[[0, 0]];
        assert!((first - (joint(row)[0] + joint(row)[1]) / total).abs() < tolerance, "{first} at {row:?}");
    }
    let (row, own) = ([1.5, -1.5], rows(&[1.5, -1.5], 2));
    for (cell, slope) in model.grad_log_density(&own, &context).unwrap().into_iter().enumerate() {
        assert!((slope - expected(row, |mean| mean[cell] - row[cell])).abs() < 1e-4, "{slope}");
    }
    let (features, joint) = (model.transform(&own, &context).unwrap(), joint(row));
    for (&feature, unit_on) in features.iter().zip([joint[1], joint[3]]) {
        assert!((f64::from(feature) - unit_on / joint.iter().sum::<f64>()).abs() < 1e-4, "{features}");
    }
}

#[test]
fn samples_and_filled_cells_have_the_exact_moments() {
    const COUNT: usize = 4000;
    let (model, context) = (mixture_of(&PAIRS), Context::new());
    for given in [[NAN, NAN], [2.2, NAN]] {
        let centre = expected(given, |mean| mean[1]);
        let spread = (1.0 + expected(given, |mean| (mean[1] - centre).powi(2))).sqrt();
        let draws = [
            Vec::from_iter(model.sample_given(&given, COUNT, 1, &context).unwrap()),
            Vec::from_iter(model.impute_draws(&rows(&given, 2), COUNT, 1, &context).unwrap()),
        ];
        for drawn in draws.map(|draws| column(&draws, 2, 1)) {
            let error = 5.0 * spread / (COUNT as f64).sqrt();
            assert!(
                (mean(&drawn) - centre).abs() < error && (deviation(&drawn) - spread).abs() < error,
                "{given:?}"
            );
        }
        let filled = model.impute(&rows(&given, 2), &context).unwrap();
        assert!(
            (filled.values[[0, 1]] - centre).abs() < 0.1 && (filled.deviations[[0, 1]] - spread).abs() < 0.1
        );
    }
}

/// Unit normals at the origin, and for one row in ten at (12, 12).
fn common_and_rare() -> TableModel {
    let normal = |weight, at| Pair { weight, centre: [at; 2], step: [0.0; 2], bias: 0.0 };
    mixture_of(&[normal(0.9, 0.0), normal(0.1, 12.0)])
}

#[test]
fn p_values_come_from_the_whole_density() {
    let (model, context) = (common_and_rare(), Context::new());
    let p_values = model.p_values(&rows(&[12.0, 12.0, 1.0, 0.0, 6.0, 6.0], 2), &context).unwrap();
    // Within its part the first row would get 1. The common part has 1/9 of its mass at a lower density.
    for (found, exact) in p_values.iter().zip([0.2, 0.1 + 0.9 * (-0.5f64).exp()]) {
        assert!(
            (found - exact).abs() < 4.0 * (exact * (1.0 - exact) / 4096.0f64).sqrt(),
            "{found} for {exact}"
        );
    }
    assert!(p_values[2] < 1e-6);

    let mut fresh = Vec::from_iter(model.sample(4000, 5, &context).unwrap());
    fresh.iter_mut().step_by(4).for_each(|cell| *cell = NAN);
    let p_values = model.p_values(&rows(&fresh, 2), &context).unwrap().to_vec();
    let flagged = share(&p_values, |p| p < 0.1);
    assert!((flagged - 0.1).abs() < 4.0 * (0.09f64 / 4000.0 + 0.09 / 2048.0).sqrt(), "{flagged}");
}

#[test]
fn an_explanation_expects_what_the_other_cells_part_would_have() {
    // The bad cell puts the row nearer the common part, which would blame the good one.
    let causes = common_and_rare().explain(&rows(&[12.0, -7.0], 2), &Context::new()).unwrap().remove(0);
    assert!(
        causes.len() == 1 && causes[0].column == 1 && (causes[0].expected - 12.0).abs() < 0.2,
        "{causes:?}"
    );
}

#[test]
fn parts_and_weights_that_make_no_mixture_are_refused() {
    let part = || common_and_rare().parts()[0].clone();
    let narrow = Params::new().with("weights", &[1, 1], [0.0]).with("hidden_bias", &[1], [0.0]);
    let cases = [
        (vec![1.0], vec![part(), part()], "weights must be 2 positive"),
        (vec![1.0, 0.0], vec![part(), part()], "weights must be 2 positive"),
        (vec![-1.0, -1.0], vec![part(), part()], "weights must be 2 positive"),
        (vec![NAN], vec![part()], "weights must be 1 positive"),
        (vec![], vec![], "parts must be from 1"),
        (vec![1.0, 1.0], vec![part(), Model::from_params(Kind::Grbm, &narrow).unwrap()], "the same columns"),
    ];
    for (weights, parts, cause) in cases {
        let refusal = TableModel::mixture(&weights, parts).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
