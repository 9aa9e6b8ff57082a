//! Rows with missing values: training on them, their density, and filling them in.
//!
//! `REALBM_TEST_SEED=N` moves every seed, of the data, the fits and the draws.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use realbm::data::{Dense, Layout};
use realbm::{Context, FitOptions, Kind, Model, Params, Settings, TableModel, Trainer, fit};

use crate::tables::{defaults, table};
use crate::training::{self, KINDS};

const NAN: f64 = f64::NAN;

pub fn moved(seed: u64) -> u64 {
    let offset = std::env::var("REALBM_TEST_SEED").map_or(Ok(0), |offset| offset.parse::<u64>());
    seed + 1000 * offset.expect("REALBM_TEST_SEED must be a whole number")
}

fn small(kind: Kind, updates: u64) -> Settings {
    let mut settings = training::small(kind, updates);
    settings.seed = moved(settings.seed);
    settings
}

/// For a test whose tolerance is that of its data and draws. Short fits with few chains add as much noise again.
fn steady(kind: Kind, updates: u64) -> Settings {
    let mut settings = small(kind, updates);
    (settings.n_chains, settings.batch_size) = (Some(256), Some(256));
    settings
}

fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn rows(values: &[f64], width: usize) -> Dense<'_, f64> {
    Dense::new(values, width).unwrap()
}

/// Standard normal columns, each with this correlation to the one before.
pub fn chain(count: usize, width: usize, correlation: f64, seed: u64) -> Vec<f64> {
    let (mut random, mut last) = (random(seed), 0.0);
    let next = |index: usize| {
        let kept = if index.is_multiple_of(width) { 0.0 } else { correlation };
        last = kept * last + (1.0 - kept * kept).sqrt() * random.sample::<f64, _>(StandardNormal);
        last
    };
    (0..count * width).map(next).collect()
}

pub fn with_missing(values: &[f64], share: f64, seed: u64) -> Vec<f64> {
    let mut random = random(seed);
    values.iter().map(|&value| if random.random_bool(share) { NAN } else { value }).collect()
}

fn moments(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, values.map(|value| (value - mean).powi(2)).sum::<f64>() / count)
}

fn column(values: &[f64], width: usize, column: usize) -> impl Iterator<Item = f64> + Clone {
    values.iter().skip(column).step_by(width).copied()
}

/// Unit normals at 0 and at `far` in every column, with shares 1 : e.
pub fn two_clusters(width: usize, far: f64) -> Model {
    let params = Params::new().with("weights", &[1, width], vec![far; width]);
    Model::from_params(Kind::Grbm, &params.with("hidden_bias", &[1], [1.0 - 0.5 * far * far * width as f64]))
        .unwrap()
}

#[test]
fn a_mixture_has_its_exact_marginals_means_features_and_gradients() {
    let context = Context::new();
    // The last has too many missing cells for importance sampling.
    for (width, far, tolerance) in [(2, 3.0, 0.02), (4, 3.0, 0.1), (20, 1.0, 0.25)] {
        let (model, mut row) = (two_clusters(width, far), vec![NAN; width]);
        row[0] = 1.3;
        let normal = |x: f64| (-0.5 * x * x).exp() / TAU.sqrt();
        let parts = [normal(1.3), 1f64.exp() * normal(1.3 - far)].map(|part| part / (1.0 + 1f64.exp()));
        let (row, on) = (rows(&row, width), parts[1] / (parts[0] + parts[1]));
        let (filled, slopes) = (
            model.impute(&row, &context).unwrap(),
            model.grad_log_density(&row, &context).map(Vec::from_iter).unwrap(),
        );
        let found = [
            ("score", model.score(&row, &context).unwrap()[0], (parts[0] + parts[1]).ln()),
            ("mean", filled.values[[0, 1]] / far, on),
            ("deviation", filled.deviations[[0, 1]] / far, (far.powi(-2) + on * (1.0 - on)).sqrt()),
            ("feature", model.transform(&row, &context).map(Vec::from_iter).unwrap()[0].into(), on),
            ("slope", slopes[0] / far, on - 1.3 / far),
        ];
        for (name, found, exact) in found {
            assert!(
                (found - exact).abs() < tolerance,
                "the {name} of {width} columns is {found}, not {exact}"
            );
        }
        assert_eq!((filled.values[[0, 0]], filled.deviations[[0, 0]], slopes[1]), (1.3, 0.0, 0.0));
    }
}

#[test]
fn draws_have_the_conditional_mean_and_variance() {
    let (values, context) = (chain(4000, 2, 0.9, moved(1)), Context::new());
    for kind in KINDS {
        let model = fit(&rows(&values, 2), None, &steady(kind, 1200), &context).unwrap();
        let draws =
            model.impute_draws(&rows(&[1.0, NAN], 2), 3000, moved(5), &context).map(Vec::from_iter).unwrap();
        for draws in
            [draws, model.sample_given(&[1.0, NAN], 3000, moved(6), &context).map(Vec::from_iter).unwrap()]
        {
            let (mean, variance) = moments(column(&draws, 2, 1));
            assert!(
                (mean - 0.9).abs() < 0.06 && (variance - 0.19).abs() < 0.04,
                "{kind}: {mean}, {variance}"
            );
            assert!(draws.len() == 6000 && column(&draws, 2, 0).all(|first| first == 1.0));
        }
    }
}

/// A stem along the first axis that parts into two arms, with noise of this deviation across it. Gives the share of
/// the draws that land on an arm, having checked that both get some.
fn share_on_the_arms(kind: Kind, deviation: f64, seed: u64) -> f64 {
    const DRAWS: usize = 10_000;
    let values = table(2000, seed, |dice| {
        let (along, side) = (2.0 * dice.uniform() - 1.0, dice.normal().signum());
        [along, side * along.max(0.0) + deviation * dice.normal()]
    });
    let context = Context::new();
    let model = fit(&rows(&values, 2), None, &defaults(kind, seed), &context).unwrap();
    let draws =
        model.impute_draws(&rows(&[0.7, NAN], 2), DRAWS, moved(0), &context).map(Vec::from_iter).unwrap();
    let [upper, lower] = [0.7, -0.7].map(|arm: f64| {
        column(&draws, 2, 1).filter(|across| (across - arm).abs() < 3.0 * deviation).count() as f64
            / DRAWS as f64
    });
    assert!(upper.min(lower) > 0.25, "{kind}, {deviation}, seed {seed}: {upper}, {lower}");
    upper + lower
}

fn check_forks(seeds: std::ops::Range<u64>) {
    // Only covariance units can follow the thinner arms.
    let thin = [Kind::Mcrbm, Kind::Mpot].map(|kind| (kind, 0.05));
    for (kind, deviation) in KINDS.into_iter().map(|kind| (kind, 0.1)).chain(thin) {
        let shares: Vec<f64> =
            seeds.clone().map(|seed| share_on_the_arms(kind, deviation, moved(seed))).collect();
        // The GRBM cannot narrow along a slant, so it only just reaches 0.9, and more rows or units do not help. Over
        // 30 seeds its share was 0.904, with a standard deviation of 0.007 from the data, the fit and the draws.
        // It is allowed four standard errors, in each fit and in their mean. The other models need no allowance.
        let least =
            |fits: usize| 0.9 - if kind == Kind::Grbm { 4.0 * 0.007 / (fits as f64).sqrt() } else { 0.0 };
        assert!(
            shares.iter().all(|&share| share >= least(1))
                && moments(shares.iter().copied()).0 >= least(shares.len()),
            "{kind}, {deviation}: {shares:?}"
        );
    }
}

#[test]
fn draws_land_on_both_arms_of_a_fork() {
    check_forks(2..3);
}

#[test]
#[ignore = "many fits"]
fn forks_are_found_at_any_seed() {
    check_forks(3..9);
}

#[test]
fn values_missing_at_random_bias_neither_means_nor_variances() {
    let (whole, context) = (chain(3000, 3, 0.7, moved(13)), Context::new());
    let mut values = with_missing(&whole, 0.2, moved(14));
    values[..3].fill(NAN);
    for kind in KINDS {
        let model = fit(&rows(&values, 3), None, &steady(kind, 1000), &context).unwrap();
        let drawn = Vec::from_iter(model.sample(8000, moved(0), &context).unwrap().values);
        for index in 0..3 {
            let [truth, drawn] = [&whole, &drawn].map(|values| moments(column(values, 3, index)));
            // Four standard errors of the draws and of the rows that were seen. Filling with 0 loses 20%.
            assert!(
                (drawn.0 - truth.0).abs() < 0.08 && (drawn.1 / truth.1 - 1.0).abs() < 0.12,
                "{kind}, column {index}: {drawn:?} for {truth:?}"
            );
        }
    }
}

/// Dropping these rows, or filling them with the column's mean, would put that mean at −0.45.
#[test]
fn training_is_unbiased_when_another_column_decides_what_is_missing() {
    let (whole, context) = (chain(3000, 3, 0.9, moved(3)), Context::new());
    let mut values = with_missing(&whole, 0.02, moved(4));
    values.chunks_mut(3).filter(|row| row[0] > 0.5).for_each(|row| row[1] = NAN);
    values[..3].fill(NAN);
    for kind in KINDS {
        let model = fit(&rows(&values, 3), None, &small(kind, 800), &context).unwrap();
        let filled = Vec::from_iter(model.impute(&rows(&values, 3), &context).unwrap().values);
        let drawn = Vec::from_iter(model.sample(4000, moved(0), &context).unwrap().values);
        let (truth, filled, drawn) =
            [&whole, &filled, &drawn].map(|values| moments(column(values, 3, 1))).into();
        assert!((filled.0 - truth.0).abs() < 0.08, "{kind}: filled to a mean of {}", filled.0);
        assert!(
            (drawn.0 - truth.0).abs() < 0.15 && (drawn.1 / truth.1 - 1.0).abs() < 0.25,
            "{kind}: draws have {drawn:?}"
        );
        assert!(!model.training().unwrap().history.is_empty());
    }
}

#[test]
fn rows_too_many_to_keep_chains_for_are_completed_too() {
    let (values, context) = (with_missing(&chain(80_000, 2, 0.9, moved(5)), 0.3, moved(6)), Context::new());
    let mut trainer =
        Trainer::new(&rows(&values, 2), FitOptions::default(), &steady(Kind::Mcrbm, 1200), &context).unwrap();
    (0..12).for_each(|_| trainer.step(&rows(&values, 2), 100, &context).unwrap());
    let filled = trainer.finish(&context).unwrap().impute(&rows(&[1.0, NAN], 2), &context).unwrap();
    assert!(
        (filled.values[[0, 1]] - 0.9).abs() < 0.08 && (filled.deviations[[0, 1]] - 0.436).abs() < 0.06,
        "{filled:?}"
    );
}

#[test]
fn neither_threads_nor_neighbours_change_a_result() {
    let values = with_missing(&chain(300, 4, 0.6, moved(7)), 0.2, moved(8));
    let mut settings = small(Kind::Mcrbm, 80);
    settings.batch_size = Some(256);
    let [one, three] = [1, 3].map(|threads| Context::new().with_threads(threads));
    let model = fit(&rows(&values, 4), None, &settings, &one).unwrap();
    assert_eq!(model.to_bytes(), fit(&rows(&values, 4), None, &settings, &three).unwrap().to_bytes());

    let (loaded, some) = (Model::from_bytes(&model.to_bytes()).unwrap(), &values[..160]);
    let results = |model: &Model, values: &[f64], context: &Context| {
        let rows = rows(values, 4);
        let (scores, p_values) =
            (model.score(&rows, context).unwrap(), model.p_values(&rows, context).unwrap());
        let filled = Vec::from_iter(model.impute(&rows, context).unwrap().values);
        (0..scores.len())
            .map(|row| (scores[row], p_values[row], filled[4 * row..][..4].to_vec()))
            .collect::<Vec<_>>()
    };
    let alone: Vec<_> = some.chunks(4).flat_map(|row| results(&loaded, row, &one)).collect();
    assert_eq!(results(&model, some, &three), alone);
}

#[test]
fn empty_columns_and_infinities_are_named_and_far_rows_are_finite() {
    let (mut values, context) = (chain(150, 2, 0.5, moved(9)), Context::new());
    let model = fit(&rows(&values, 2), None, &small(Kind::Mpot, 50), &context).unwrap();
    let odd = rows(&[NAN, NAN, 1e4, NAN, NAN, -1e300], 2);
    let (scores, p_values) = (model.score(&odd, &context).unwrap(), model.p_values(&odd, &context).unwrap());
    assert_eq!((scores[0], p_values[0]), (0.0, 1.0));
    assert!(
        scores[2].is_finite() && scores[2] < scores[1] && p_values[1] < 1e-4 && p_values[2] > 0.0,
        "{p_values}"
    );
    assert!(
        Vec::from_iter(model.impute(&odd, &context).unwrap().values).iter().all(|value| value.is_finite())
    );
    assert!(model.explain(&odd, &context).unwrap()[2][0].deviation.is_finite());

    let infinite = rows(&[0.0, 0.0, NAN, f64::INFINITY], 2);
    for error in [model.score(&infinite, &context).err(), model.impute(&infinite, &context).err()] {
        assert_eq!(error.unwrap().to_string(), "the data, row 2, column 2: the value is infinite");
    }
    assert!(model.free_energy(&odd, &context).unwrap_err().to_string().contains("row 1: a value is missing"));
    values.iter_mut().skip(1).step_by(2).for_each(|value| *value = NAN);
    let error = fit(&rows(&values, 2), None, &small(Kind::Grbm, 10), &context).unwrap_err();
    assert!(error.to_string().contains("column 2: every cell is missing"), "{error}");
}

#[test]
fn every_call_works_on_a_tiny_table() {
    let (values, context) = (with_missing(&chain(30, 4, 0.5, moved(10)), 0.1, moved(11)), &Context::new());
    for kind in KINDS {
        let (table, model) =
            (&rows(&values, 4), fit(&rows(&values, 4), None, &small(kind, 200), context).unwrap());
        let z = model.to_model_space(table, context).map(Vec::from_iter).unwrap();
        let results = [
            model.score(table, context).unwrap().to_vec(),
            model.p_values(table, context).unwrap().to_vec(),
            model.grad_log_density(table, context).map(Vec::from_iter).unwrap(),
            model.transform(table, context).map(Vec::from_iter).unwrap().into_iter().map(f64::from).collect(),
            Vec::from_iter(model.impute(table, context).unwrap().values),
            model.impute_draws(table, 2, moved(0), context).map(Vec::from_iter).unwrap(),
            Vec::from_iter(model.sample(30, moved(0), context).unwrap().values),
            model.sample_given(&[0.5, NAN, NAN, 0.0], 30, moved(0), context).map(Vec::from_iter).unwrap(),
            model.free_energy(&rows(&z, model.dim()), context).unwrap().to_vec(),
            model.from_model_space(&rows(&z, model.dim()), context).map(Vec::from_iter).unwrap(),
        ];
        for (call, result) in results.iter().enumerate() {
            assert!(
                result.len() >= 30 && result.iter().all(|value| value.is_finite()),
                "{kind}, call {call}"
            );
        }
        assert_eq!(model.explain(table, context).unwrap().len(), 30);
        assert!(model.evaluate(table, context).unwrap().gaussian_log_likelihood.unwrap().is_finite());
    }
}

#[test]
fn categories_keep_their_shares_and_are_inferred() {
    let (numbers, context) = (chain(800, 2, 0.5, moved(12)), Context::new());
    let row = |(index, pair): (usize, &[f64])| {
        let category = f64::from(index % 4 == 0);
        [pair[0] + 8.0 * category, pair[1], if index % 5 == 0 { NAN } else { category }]
    };
    let values: Vec<f64> = numbers.chunks(2).enumerate().flat_map(row).collect();
    let (names, labels) =
        (["x", "y", "kind"].map(String::from).to_vec(), ["near", "far"].map(String::from).to_vec());
    let table = rows(&values, 3).with_layout(Layout::WithCategory { names, labels });
    let fitted = TableModel::fit(&table, FitOptions::default(), &small(Kind::Grbm, 200), &context).unwrap();
    let both = TableModel::from_bytes(&fitted.to_bytes()).unwrap();
    // A row with no category draws one. Given y, the two are 9.2 standard deviations apart, so only a row that lies
    // over 3.5 from its own has a chance above 1 in 10,000 of the other. Most seeds have no such row.
    let is_doubtful = |pair: &&[f64]| (pair[0] - 0.5 * pair[1]).abs() > 3.5 * 0.75f64.sqrt();
    let doubtful = numbers.chunks(2).step_by(5).filter(is_doubtful).count() as f64;
    for (share, exact) in both.weights().iter().zip([0.75, 0.25]) {
        assert!((share - exact).abs() * 800.0 < doubtful + 1e-9, "{:?}", both.weights());
    }
    assert_eq!(both.weights(), fitted.weights());
    assert!(Model::from_bytes(&both.to_bytes()).unwrap_err().to_string().contains("each category"));

    let filled = both.impute(&rows(&[7.5, 0.0, NAN, NAN, 0.0, 1.0, NAN, NAN, NAN], 3), &context).unwrap();
    assert_eq!(filled.values.row(0).to_vec(), [7.5, 0.0, 1.0]);
    assert!(
        (filled.values[[1, 0]] - 8.0).abs() < 0.4 && (filled.values[[2, 0]] - 2.0).abs() < 0.3,
        "{filled:?}"
    );
    assert!(
        (filled.deviations[[2, 0]] - 13f64.sqrt()).abs() < 0.2
            && (filled.deviations[[2, 2]] - both.weights()[1]).abs() < 1e-9
    );

    let drawn = both.sample_given(&[NAN; 3], 2000, moved(1), &context).map(Vec::from_iter).unwrap();
    assert!((moments(column(&drawn, 3, 2)).0 - 0.25).abs() < 0.04);
    assert!(drawn.chunks(3).filter(|row| (row[0] > 4.0) != (row[2] == 1.0)).count() < 10);
    let probes = rows(&[8.0, 0.0, 1.0, 8.0, 0.0, NAN, 8.0, 0.0, 0.0], 3);
    let (scores, p_values) =
        (both.score(&probes, &context).unwrap(), both.p_values(&probes, &context).unwrap());
    let peak = (0.25 / (TAU * 0.75f64.sqrt())).ln();
    assert!((scores[0] - peak).abs() < 0.3 && (scores[1] - scores[0]).abs() < 1e-3, "{scores:?}");
    assert!(p_values[1] > 0.5 && p_values[2] < 0.01, "{p_values:?}");
}
