//! Row weights.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use realbm::data::{Dense, Layout};
use realbm::{CheckpointFile, Context, FitOptions, Kind, Model, Result, Settings, TableModel};

use crate::resuming::{assert_resumes, ended_at};
use crate::training::{KINDS, small};

/// Rows of two unit normals: the even ones around the origin, and the odd ones 6 further along each axis.
pub fn two_clusters(rows: usize, seed: u64) -> Vec<f64> {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..2 * rows).map(|at| random.sample::<f64, _>(StandardNormal) + (6 * (at / 2 % 2)) as f64).collect()
}

fn fit(values: &[f64], weights: Option<&[f64]>, settings: &Settings, context: &Context) -> Result<Model> {
    let options = FitOptions { weights, ..FitOptions::default() };
    Ok(TableModel::fit(&Dense::new(values, 2)?, options, settings, context)?.parts()[0].clone())
}

fn alternating(rows: usize, even: f64, odd: f64) -> Vec<f64> {
    (0..rows).map(|row| if row % 2 == 0 { even } else { odd }).collect()
}

/// The share of a model's samples in the second cluster is `expected`, within four standard errors of the draws and
/// of the fit, whose share varies by 0.012 from seed to seed.
fn assert_share(model: &Model, expected: f64) {
    const DRAWS: usize = 4000;
    let values = Vec::from_iter(model.sample(DRAWS, 1, &Context::new()).unwrap().values);
    let share = values.chunks(2).filter(|row| row[0] + row[1] > 6.0).count() as f64 / DRAWS as f64;
    let error = (expected * (1.0 - expected) / DRAWS as f64).sqrt().hypot(0.012);
    assert!((share - expected).abs() < 4.0 * error, "the {} draws {share} for {expected}", model.kind());
}

#[test]
fn a_cluster_with_four_times_the_weight_gives_four_fifths_of_the_samples() {
    let (values, counts) = (two_clusters(1000, 0), alternating(1000, 1.0, 4.0));
    let shares =
        Vec::from_iter(counts.iter().enumerate().map(|(row, count)| count * [0.07, 0.13][row / 2 % 2]));
    for (kind, weights) in KINDS.into_iter().flat_map(|kind| [(kind, &counts), (kind, &shares)]) {
        assert_share(&fit(&values, Some(weights), &Settings::new(kind), &Context::new()).unwrap(), 0.8);
    }
}

#[test]
fn early_stopping_keeps_no_model_whose_lead_was_a_missed_mode() {
    let far = Vec::from_iter(
        two_clusters(1000, 7).iter().enumerate().map(|(at, value)| value + (4 * (at / 2 % 2)) as f64),
    );
    for seed in 0..6 {
        let mut settings = Settings::new(Kind::Mcrbm);
        settings.seed = seed;
        let model = fit(&far, Some(&alternating(1000, 1.0, 4.0)), &settings, &Context::new()).unwrap();
        let training = model.training().unwrap();
        // The truth has about −3.3 nats, and a Gaussian −4.6.
        assert!(
            training.held_out_log_likelihood
                > training.held_out_gaussian_log_likelihood.map(|nats| nats + 0.8),
            "seed {seed}"
        );
    }
}

#[test]
fn weights_hold_for_more_rows_than_are_kept_mapped() {
    let (values, weights) = (two_clusters(140_000, 1), alternating(140_000, 0.3, 0.7));
    let mut settings = Settings::new(Kind::Grbm);
    settings.n_updates = Some(4000);
    assert_share(&fit(&values, Some(&weights), &settings, &Context::new()).unwrap(), 0.7);
}

#[test]
fn only_the_ratios_matter_and_whole_weights_are_copies() {
    let (values, settings) = (two_clusters(200, 2), small(Kind::Mcrbm, 60));
    let params = |values: &[f64], weights| fit(values, weights, &settings, &Context::new()).unwrap().params();
    let [equal, zeros, counts, uneven, halved] =
        [(0.3, 0.3), (0.0, 5.0), (1.0, 3.0), (1.0, 2.5), (0.5, 1.25)]
            .map(|(even, odd)| alternating(200, even, odd));
    let copies = |weights: &[f64]| -> Vec<f64> {
        values.chunks(2).zip(weights).flat_map(|(row, &count)| row.repeat(count as usize)).collect()
    };
    assert_eq!(params(&values, Some(&equal)), params(&values, None));
    assert_eq!(params(&values, Some(&zeros)), params(&copies(&alternating(200, 0.0, 1.0)), None));
    assert_eq!(params(&values, Some(&counts)), params(&copies(&counts), None));
    assert_eq!(params(&values, Some(&uneven)), params(&values, Some(&halved)));
    assert_ne!(params(&values, Some(&uneven)), params(&values, None));
}

#[test]
fn counts_do_not_make_fresh_rows_look_odd() {
    const TABLES: u64 = 8;
    let mut rate = 0.0;
    for seed in 0..TABLES {
        let (counts, mut settings) =
            (Vec::from_iter((0..200).map(|row| f64::from(1 + row / 2 % 8))), small(Kind::Grbm, 300));
        (settings.estimate_log_z, settings.n_components, settings.seed) = (true, Some(4), seed);
        let model = fit(&two_clusters(200, 10 + seed), Some(&counts), &settings, &Context::new()).unwrap();
        let p_values =
            model.p_values(&Dense::new(&two_clusters(4000, 99), 2).unwrap(), &Context::new()).unwrap();
        rate += p_values.iter().filter(|&&p| p < 0.01).count() as f64 / 4000.0 / TABLES as f64;
    }
    // Each table's threshold rests on about 150 unseen rows.
    assert!(rate < 0.01 + 4.0 * (0.01 / (150 * TABLES) as f64).sqrt(), "{rate}");
}

#[test]
fn rows_that_happen_to_be_equal_each_keep_their_weight() {
    let values = Vec::from_iter(two_clusters(1000, 8).iter().map(|value| value.round()));
    let model =
        fit(&values, Some(&alternating(1000, 1.0, 1.5)), &small(Kind::Grbm, 5), &Context::new()).unwrap();
    let choices = &model.training().unwrap().choices;
    assert_eq!(choices.last().unwrap().chosen, "1000 rows, which the other choices count as 962");
}

#[test]
fn light_rows_still_show_what_a_column_can_hold() {
    let mut values = two_clusters(1000, 6);
    values.chunks_mut(2).enumerate().for_each(|(row, cells)| cells[1] = f64::from(row % 100 == 1));
    let (weights, context) = (alternating(1000, 1.0, 1e-3), Context::new());
    let model = fit(&values, Some(&weights), &small(Kind::Grbm, 100), &context).unwrap();
    assert_eq!(model.dim(), 2);
    assert!(
        model.score(&Dense::new(&values, 2).unwrap(), &context).unwrap().iter().all(|&score| score > -1e4)
    );
}

#[test]
fn the_parts_of_a_category_get_their_weight() {
    let row = |(row, pair): (usize, &[f64])| [pair[0], pair[1], (row % 2) as f64];
    let values = Vec::from_iter(two_clusters(200, 3).chunks(2).enumerate().flat_map(row));
    let (names, labels) = (["x", "y", "by"].map(String::from).into(), ["a", "b"].map(String::from).into());
    let rows = Dense::new(&values, 3).unwrap().with_layout(Layout::WithCategory { names, labels });
    for odd in [3.0, 1.5] {
        let weights = alternating(200, 1.0, odd);
        let options = FitOptions { weights: Some(&weights), ..FitOptions::default() };
        let model = TableModel::fit(&rows, options, &small(Kind::Grbm, 20), &Context::new()).unwrap();
        assert!((model.weights()[1] - odd / (1.0 + odd)).abs() < 1e-12);
    }
}

#[test]
fn bad_weights_are_refused_with_their_row() {
    let (values, settings) = (two_clusters(20, 4), small(Kind::Grbm, 10));
    let refusal =
        |weights: &[f64]| fit(&values, Some(weights), &settings, &Context::new()).unwrap_err().message();
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let mut weights = [1.0; 20];
        weights[7] = bad;
        assert_eq!(refusal(&weights).row().map(|row| row.index), Some(7));
    }
    assert!(refusal(&[1.0; 19]).settings().eq(["weights"]));
    assert!(refusal(&[0.0; 20]).to_string().contains("every weight is zero"));
    let mut lopsided = [1e-9; 20];
    lopsided[0] = 1.0;
    assert!(refusal(&lopsided).to_string().contains("on one row"));
}

#[test]
fn a_weighted_fit_resumes_only_with_its_weights() {
    let (values, settings, weights) =
        (two_clusters(300, 5), small(Kind::Grbm, 300), alternating(300, 1.0, 2.5));
    assert_resumes("weighted", |context| Ok(fit(&values, Some(&weights), &settings, context)?.to_bytes()));

    let folder = tempfile::tempdir().unwrap();
    let file = CheckpointFile::new(folder.path().join("fit")).resuming();
    fit(&values, Some(&weights), &settings, &ended_at(5, Context::stop).with_checkpoint(file.clone()))
        .unwrap_err();
    let refusal = fit(&values, None, &settings, &Context::new().with_checkpoint(file)).unwrap_err();
    assert!(refusal.to_string().contains("other weights"), "{refusal}");
}
