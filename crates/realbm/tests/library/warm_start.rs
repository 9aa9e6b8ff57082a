//! A fit that goes on from a fitted model.

use realbm::data::Dense;
use realbm::{Context, FitOptions, Form, Kind, Model, Result, Settings, TableModel, fit};

use crate::resuming::assert_resumes;
use crate::training::{KINDS, scale_mixture, small};
use crate::weights::two_clusters;

fn go_on(start: &Model, values: &[f64], settings: &Settings, context: &Context) -> Result<Model> {
    let (rows, start) = (Dense::new(values, start.width())?, TableModel::from(start.clone()));
    let options = FitOptions { warm_start: Some(&start), ..FitOptions::default() };
    Ok(TableModel::fit(&rows, options, settings, context)?.parts()[0].clone())
}

fn cold(values: &[f64], width: usize, settings: &Settings) -> Model {
    fit(&Dense::new(values, width).unwrap(), None, settings, &Context::new()).unwrap()
}

#[test]
fn a_short_warm_fit_keeps_what_a_short_cold_one_cannot_learn() {
    let (values, test, context) = (scale_mixture(3000, 2, 0), scale_mixture(4000, 2, 1), Context::new());
    let nats =
        |model: &Model| model.evaluate(&Dense::new(&test, 2).unwrap(), &context).unwrap().log_likelihood;
    for (kind, form) in KINDS.map(|kind| (kind, Form::Full)).into_iter().chain([(Kind::Mpot, Form::Book)]) {
        let (mut long, mut short) = (small(kind, 2000), small(kind, 10));
        (long.form, short.form) = (form, form);
        let start = cold(&values, 2, &long);
        let warm = go_on(&start, &values, &short, &context).unwrap();
        let (before, after, afresh) = (nats(&start), nats(&warm), nats(&cold(&values, 2, &short)));
        assert!((after - before).abs() < 0.3 * (before - afresh), "{kind}: {before}, {after}, {afresh}");
        assert_ne!(warm.params(), start.params());
        assert_eq!((warm.training().unwrap().updates, warm.calibration_rows() > 200), (10, true));
    }
}

#[test]
fn a_warm_fit_learns_new_rows() {
    let (old, context) = (two_clusters(1000, 0), Context::new());
    let moved = |seed| Vec::from_iter(two_clusters(1000, seed).iter().map(|value| value + 1.0));
    let (start, test) = (cold(&old, 2, &small(Kind::Mcrbm, 1500)), moved(2));
    let nats =
        |model: &Model| model.evaluate(&Dense::new(&test, 2).unwrap(), &context).unwrap().log_likelihood;
    let warm = go_on(&start, &moved(1), &small(Kind::Mcrbm, 1500), &context).unwrap();
    // The truth has −ln 2 − ln 2πe, with a standard error of 0.03 here. A shift of 1 in both columns costs 1 nat.
    let truth = -(2.0 * std::f64::consts::TAU * std::f64::consts::E).ln();
    assert!(
        nats(&start) < truth - 0.5 && nats(&warm) > truth - 0.15,
        "{} then {}",
        nats(&start),
        nats(&warm)
    );
    assert!(warm.training().unwrap().warnings.is_empty());
}

#[test]
fn no_row_that_was_trained_on_is_held_out_later() {
    let (values, context) = (two_clusters(1000, 1), Context::new());
    let start = cold(&values, 2, &small(Kind::Grbm, 50));
    let mut settings = small(Kind::Grbm, 50);
    (settings.seed, settings.validation_fraction) = (99, 0.5);
    let warm = go_on(&Model::from_bytes(&start.to_bytes()).unwrap(), &values, &settings, &context).unwrap();
    // The Gaussian is the same, so its likelihood is the same only on the same rows.
    let of_gaussian = |model: &Model| model.training().unwrap().held_out_gaussian_log_likelihood.unwrap();
    assert_eq!(warm.calibration_rows(), start.calibration_rows());
    assert!((of_gaussian(&warm) - of_gaussian(&start)).abs() < 1e-6);
}

#[test]
fn a_warm_start_says_what_cannot_be_trusted_and_refuses_other_sizes() {
    let (values, context, usual) = (two_clusters(300, 2), Context::new(), small(Kind::Grbm, 20));
    let warns = |start: &Model, values: &[f64], words: &str| {
        let warm = go_on(start, values, &usual, &context).unwrap();
        warm.training().unwrap().warnings.iter().any(|warning| warning.contains(words))
    };
    let (start, mut other) = (cold(&values, 2, &usual), usual.clone());
    other.early_stopping = false;
    assert!(
        warns(&cold(&values, 2, &other), &values, "may have seen")
            && !warns(&start, &values, "may have seen")
    );
    let once_seen = go_on(&cold(&values, 2, &other), &values, &usual, &context).unwrap();
    assert!(warns(&once_seen, &values, "may have seen"));
    let constant = Vec::from_iter(values.chunks(2).flat_map(|row| [row[0], 3.0]));
    let varied = Vec::from_iter(values.chunks(2).flat_map(|row| [row[0], 3.0 + 0.1 * row[1]]));
    assert!(warns(&cold(&constant, 2, &usual), &varied, "lie far from"));
    assert!(warns(&start, &Vec::from_iter(values.iter().map(|value| value + 30.0)), "lie far from"));

    other.n_components = Some(3);
    for (settings, name) in [(other, "n_components"), (small(Kind::Mpot, 20), "kind")] {
        assert!(go_on(&start, &values, &settings, &context).unwrap_err().message().settings().eq([name]));
    }
}

#[test]
fn small_batches_do_not_wear_the_held_out_share_down() {
    let (settings, context) = (small(Kind::Grbm, 5), Context::new());
    let (start, last) = (cold(&two_clusters(1000, 0), 2, &settings), two_clusters(1000, 1));
    let worn = (2..12).fold(start.clone(), |model, seed| {
        go_on(&model, &two_clusters(60, seed), &settings, &context).unwrap()
    });
    let [direct, later] =
        [start, worn].map(|model| go_on(&model, &last, &settings, &context).unwrap().calibration_rows());
    assert!(direct == later && later > 50, "{direct} and {later}");
}

#[test]
fn learned_bounds_give_way_to_new_rows() {
    let (values, settings, context) = (two_clusters(600, 4), small(Kind::Grbm, 600), Context::new());
    let start = cold(&Vec::from_iter(values.iter().map(|value| value.abs())), 2, &settings);
    let has_negatives =
        |model: &Model| model.sample(500, 0, &context).unwrap().values.iter().any(|&value| value < 0.0);
    assert!(!has_negatives(&start) && has_negatives(&go_on(&start, &values, &settings, &context).unwrap()));
}

#[test]
fn a_warm_fit_resumes_to_the_same_bytes() {
    let (values, settings) = (two_clusters(300, 3), small(Kind::Mpot, 300));
    let start = cold(&values, 2, &settings);
    assert_resumes("warm", |context| Ok(go_on(&start, &values, &settings, context)?.to_bytes()));
}
