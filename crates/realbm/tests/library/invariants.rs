//! What must hold of any fit at default settings, whatever the data's units, size or order.

use realbm::data::Dense;
use realbm::{Context, Error, Kind, Model, Params, Sampler};

use crate::tables::{column, defaults, deviation, fit, mean, normals, sample, score, table};
use crate::training::KINDS;

/// The mean log density of a standard normal.
const NORMAL: f64 = -1.418_938_5;

/// A skewed column, one that depends on it, and one with few values.
fn mixed(count: usize, seed: u64) -> Vec<f64> {
    table(count, seed, |dice| {
        let common = dice.normal();
        [common.exp(), common + dice.normal(), (common + dice.normal()).round()]
    })
}

#[test]
fn samples_have_each_columns_spread() {
    let values = table(200, 1, |dice| [0.001, 1.0, 1000.0].map(|spread| spread * dice.normal()));
    for kind in KINDS {
        let model = fit(&values, 3, &defaults(kind, 0));
        assert!(
            model.params().arrays.values().flat_map(|array| &array.values).all(|value| value.is_finite())
        );
        let drawn = sample(&model, 4000);
        for index in 0..3 {
            // Holding a tenth of the rows out moves a spread by 1.7%, and the samples' own error is 1.1%.
            let ratio = deviation(&column(&drawn, 3, index)) / deviation(&column(&values, 3, index));
            assert!((ratio - 1.0).abs() < 0.12, "{kind}, column {index}: {ratio}");
        }
    }
}

#[test]
fn a_change_of_units_only_shifts_the_log_density() {
    let values = mixed(300, 2);
    let moved: Vec<f64> = values.iter().map(|value| 100.0 * value + 1000.0).collect();
    for kind in KINDS {
        let [before, after] =
            [&values, &moved].map(|values| score(&fit(values, 3, &defaults(kind, 0)), values));
        for (before, after) in before.iter().zip(after) {
            assert!((before - after - 3.0 * 100f64.ln()).abs() < 1e-3, "{kind}: {before} and {after}");
        }
    }
}

#[test]
fn a_rows_score_does_not_depend_on_its_company() {
    let values = mixed(100, 3);
    for kind in KINDS {
        let model = fit(&values, 3, &defaults(kind, 0));
        let in_pieces =
            |rows: usize| values.chunks(3 * rows).flat_map(|piece| score(&model, piece)).collect::<Vec<_>>();
        let mut reversed = score(&model, &values.rchunks(3).flatten().copied().collect::<Vec<_>>());
        reversed.reverse();
        for other in [in_pieces(1), in_pieces(7), in_pieces(100), reversed] {
            assert_eq!(other, score(&model, &values), "{kind}");
        }
    }
}

fn uncoupled_grbm() -> Model {
    let params = Params::new().with("weights", &[1, 1], [0.0]).with("hidden_bias", &[1], [0.0]).with(
        "precision",
        &[1],
        [0.25],
    );
    Model::from_params(Kind::Grbm, &params).unwrap()
}

#[test]
fn a_grbm_without_weights_samples_its_own_variance() {
    let variance = deviation(&sample(&uncoupled_grbm(), 20_000)).powi(2);
    assert!((variance - 4.0).abs() < 5.0 * 4.0 * (2.0 / 20_000f64).sqrt(), "{variance}");
}

#[test]
fn sweeps_use_fresh_noise_and_reruns_match() {
    let run = || {
        uncoupled_grbm()
            .trace(&[0.0], Sampler::Gibbs, 2000, 5)
            .unwrap()
            .iter()
            .map(|step| step.proposal[0])
            .collect::<Vec<_>>()
    };
    let chain = run();
    let correlation = mean(&chain.windows(2).map(|pair| pair[0] * pair[1] / 4.0).collect::<Vec<_>>());
    assert!(correlation.abs() < 5.0 / 2000f64.sqrt() && deviation(&chain) > 1.8, "{correlation}");
    assert_eq!(chain, run());
    for kind in KINDS {
        let [first, second, other] = [7, 7, 8].map(|seed| fit(&mixed(60, 4), 3, &defaults(kind, seed)));
        assert!(first.to_bytes() == second.to_bytes() && sample(&first, 50) == sample(&second, 50), "{kind}");
        assert_ne!(first.params(), other.params());
    }
}

fn check_huge_rate(seeds: std::ops::Range<u64>) {
    let values = mixed(150, 5);
    let rows = Dense::new(&values, 3).unwrap();
    for kind in KINDS {
        let usual = fit(&values, 3, &defaults(kind, 0)).training().unwrap().settings.learning_rate.unwrap();
        for seed in seeds.clone() {
            let mut settings = defaults(kind, seed);
            settings.learning_rate = Some(100.0 * usual);
            match realbm::fit(&rows, None, &settings, &Context::new()) {
                Ok(model) => assert!(
                    score(&model, &values).iter().all(|score| score.is_finite()),
                    "{kind}, seed {seed}"
                ),
                Err(error) => assert!(
                    matches!(error, Error::Diverged { .. }) && error.to_string().contains("rate"),
                    "{error}"
                ),
            }
        }
    }
}

#[test]
fn a_huge_rate_gives_a_finite_model_or_names_the_rate() {
    check_huge_rate(0..1);
}

#[test]
#[ignore = "many fits"]
fn a_huge_rate_is_safe_at_any_seed() {
    check_huge_rate(1..21);
}

#[test]
fn a_row_far_out_scores_lowest() {
    let values = mixed(100, 6);
    for kind in KINDS {
        let model = fit(&values, 3, &defaults(kind, 0));
        for (index, sign) in (0..3).flat_map(|index| [(index, 1.0), (index, -1.0)]) {
            let mut narrow: Vec<f32> = values.iter().map(|&value| value as f32).collect();
            narrow[index] = sign * 1e4 * deviation(&column(&values, 3, index)) as f32;
            let scores = model.score(&Dense::new(&narrow, 3).unwrap(), &Context::new()).unwrap();
            assert!(
                scores[0].is_finite() && scores.iter().skip(1).all(|&other| other > scores[0]),
                "{kind}: {}",
                scores[0]
            );
        }
    }
}

/// Nats a column that the model loses to the true density, on fresh standard normal rows.
fn loss_on_noise(kind: Kind, rows: usize, width: usize) -> f64 {
    let (model, fresh) =
        (fit(&normals(rows * width, 7), width, &defaults(kind, 0)), normals(2000 * width, 8));
    let truth = NORMAL + 0.5 - 0.5 * mean(&fresh.iter().map(|value| value * value).collect::<Vec<_>>());
    truth - mean(&score(&model, &fresh)) / width as f64
}

#[test]
fn independent_normal_columns_score_as_they_should() {
    for kind in KINDS {
        let loss = loss_on_noise(kind, 2000, 10);
        assert!(loss.abs() < 0.01, "{kind}: {loss}");
    }
}

#[test]
#[ignore = "wide fits"]
fn a_thousand_independent_normal_columns_score_as_they_should() {
    for kind in KINDS {
        let loss = loss_on_noise(kind, 10_000, 1000);
        assert!(loss.abs() < 0.01, "{kind}: {loss}");
    }
}

#[test]
fn small_and_wide_tables_do_not_overfit() {
    for (kind, (rows, width)) in KINDS.into_iter().flat_map(|kind| [(kind, (60, 5)), (kind, (20, 40))]) {
        let loss = loss_on_noise(kind, rows, width);
        assert!(loss < 0.2, "{kind}, {rows} rows of {width}: {loss}");
    }
}

#[test]
fn a_long_time_budget_does_not_overfit_a_small_table() {
    let mut settings = defaults(Kind::Mcrbm, 0);
    settings.max_time = Some(600.0);
    let model = fit(&normals(500, 9), 5, &settings);
    assert!(model.training().unwrap().updates < 10_000);
    assert!(mean(&score(&model, &normals(10_000, 10))) / 5.0 > NORMAL - 0.1);
}
