//! What a fit decides for the user is in its record, with the reason.

use realbm::data::Dense;
use realbm::{Context, Kind, Model, Sampler, Settings, fit};

use crate::training::{scale_mixture, small};

fn fitted(rows: usize, width: usize, settings: &Settings) -> Model {
    let model =
        fit(&Dense::new(&scale_mixture(rows, width, 0), width).unwrap(), None, settings, &Context::new());
    Model::from_bytes(&model.unwrap().to_bytes()).unwrap()
}

fn said(model: &Model, topic: &str) -> String {
    let about = model.training().unwrap().choices.iter().filter(|choice| choice.topic == topic);
    about.map(|choice| format!("{}: {}", choice.chosen, choice.reason)).collect()
}

#[track_caller]
fn assert_says(model: &Model, topic: &str, outcome: &str, figure: &str) {
    let said = said(model, topic);
    assert!(said.starts_with(outcome) && said.contains(figure), "{topic}: {said}");
}

#[test]
fn each_side_of_a_threshold_is_named() {
    let mut settings = small(Kind::Mcrbm, 2);
    assert_says(&fitted(1000, 14, &settings), "defaults", "those of a table", "15 dimensions or more");
    assert_says(&fitted(1000, 16, &settings), "defaults", "those of patches", "over 0.6");
    assert_says(&fitted(300, 16, &settings), "defaults", "those of a table", "too few");
    assert_says(&fitted(200, 12, &settings), "sampler", "tempering", "12");
    assert_says(&fitted(200, 13, &settings), "sampler", "gibbs", "12");
    for (seconds, side) in [(179.0, "under 180"), (180.0, "from 180")] {
        settings.max_time = Some(seconds);
        assert_says(&fitted(1000, 16, &settings), "sizes", "", side);
    }
    settings.sampler = Sampler::Hmc;
    assert_eq!(said(&fitted(200, 3, &settings), "sampler"), "");
}

#[test]
fn a_budget_in_seconds_keeps_a_small_tables_refits_if_it_has_room_for_them() {
    let mut settings = small(Kind::Grbm, 100);
    (settings.estimate_log_z, settings.n_components) = (true, Some(4));
    let untimed = fitted(150, 3, &settings);
    settings.max_time = Some(1e6);
    let timed = fitted(150, 3, &settings);
    assert_eq!((timed.calibration_rows(), untimed.calibration_rows()), (165, 165));
    assert_says(&timed, "calibration", "5 of 5 refits", "fewer than 100");
    settings.max_time = Some(1e-6);
    assert_says(&fitted(150, 3, &settings), "calibration", "no refits", "budget in seconds");
}
