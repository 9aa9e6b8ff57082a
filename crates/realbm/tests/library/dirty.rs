//! Tables with wrong cells, placeholders and outliers in them.

use std::sync::{Arc, Mutex};

use realbm::data::{Dense, Layout};
use realbm::{Context, Detector, Event, FitOptions, Kind, Settings, TableModel};

use crate::tables::{Dice, column, defaults, deviation, mean, sample, score, share, table};

/// A context, and the warnings that it has heard.
pub fn listening() -> (Context, impl Fn() -> String) {
    let heard = Arc::new(Mutex::new(String::new()));
    let own = Arc::clone(&heard);
    let context = Context::new().with_observer(move |event| {
        if let Event::Warning(message) = event {
            *own.lock().unwrap() += &format!("{message}\n");
        }
    });
    (context, move || std::mem::take(&mut *heard.lock().unwrap()))
}

pub fn brief(seed: u64) -> Settings {
    let mut settings = defaults(Kind::Mcrbm, seed);
    settings.n_updates = Some(600);
    settings
}

fn three_normals(count: usize, seed: u64) -> Vec<f64> {
    table(count, seed, |dice| [(); 3].map(|()| dice.normal()))
}

/// The mean log density of three standard normals.
const THREE_NORMALS: f64 = -4.257;

#[test]
fn a_placeholder_gets_its_share_and_is_named() {
    let (mut values, (context, heard)) = (three_normals(1000, 0), listening());
    values.iter_mut().step_by(60).for_each(|cell| *cell = -999.0);
    let model = realbm::fit(&Dense::new(&values, 3).unwrap(), None, &brief(0), &context).unwrap();
    assert!(heard().contains("--missing -999"));
    let scores = Vec::from_iter(score(&model, &values).into_iter().step_by(20));
    assert!((mean(&scores) - (0.05f64.ln() + THREE_NORMALS * 2.0 / 3.0)).abs() < 0.7, "{scores:?}");
    let drawn = share(&column(&sample(&model, 4000), 3, 0), |x| x == -999.0);
    assert!((drawn - 0.05).abs() < 0.02, "{drawn}");
}

#[test]
fn one_wild_cell_does_not_spoil_a_fit() {
    for wild in [1e3, -1e9] {
        let (mut values, (context, heard)) = (three_normals(1200, 1), listening());
        values[31] = wild;
        let model = realbm::fit(&Dense::new(&values, 3).unwrap(), None, &brief(0), &context).unwrap();
        assert!(heard().contains("left out of the fit"));
        assert!((mean(&score(&model, &three_normals(4000, 2))) - THREE_NORMALS).abs() < 0.12);
        assert!((deviation(&column(&sample(&model, 2000), 3, 1)) - 1.0).abs() < 0.1);
    }
}

#[test]
fn a_column_that_varies_too_little_to_train_on_is_refused_with_the_cause() {
    for (centre, spread, cause) in [(0.0, 1e-300, "too small"), (1.2e18, 300.0, "14th digit")] {
        let values = table(300, 0, |dice| [dice.normal(), centre + spread * dice.normal()]);
        let error =
            realbm::fit(&Dense::new(&values, 2).unwrap(), None, &brief(0), &Context::new()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

fn check_outliers(are_twins: bool, settings: &Settings) {
    const ODD: usize = 36;
    let (mut dice, context) = (Dice::new(!settings.seed), Context::new());
    let mut values = table(1200, settings.seed, |dice| [(); 5].map(|()| dice.normal()));
    for row in values.chunks_mut(5).take(ODD) {
        let stretch = (6.0 + 6.0 * dice.uniform()) / row.iter().map(|x| x * x).sum::<f64>().sqrt();
        row.iter_mut().for_each(|x| *x = if are_twins { 4.0 + 0.01 * *x } else { *x * stretch });
    }
    let rows = Dense::new(&values, 5).unwrap();
    let detector = Detector::fit(&rows, FitOptions::default(), settings, &context).unwrap();
    let found = detector.outliers(&rows, 0.01, &context).unwrap();
    let [odd, others] =
        [&found.flags[..ODD], &found.flags[ODD..]].map(|flags| flags.iter().filter(|&&flag| flag).count());
    assert!(odd >= 33 && others <= 23, "{odd} of the odd rows and {others} others, seed {}", settings.seed);
    assert!(found.causes[..ODD].iter().zip(&found.flags).all(|(causes, &flag)| causes.is_empty() != flag));
}

#[test]
fn outliers_vouch_neither_for_themselves_nor_for_their_twins() {
    check_outliers(false, &brief(0));
    check_outliers(true, &brief(0));
}

#[test]
#[ignore = "many fits"]
fn outliers_are_found_at_the_defaults_and_any_seed() {
    (1..=4).for_each(|seed| check_outliers(seed == 4, &defaults(Kind::Mcrbm, seed)));
}

#[test]
fn a_detector_of_a_clean_table_with_long_tails_is_calibrated() {
    let draw = |count, seed| {
        table(count, seed, |dice| {
            let scale = (3.0 / (0..3).map(|_| dice.normal().powi(2)).sum::<f64>()).sqrt();
            [(); 4].map(|()| scale * dice.normal())
        })
    };
    let (values, fresh, context) = (draw(3000, 0), draw(10_000, 1), Context::new());
    let detector =
        Detector::fit(&Dense::new(&values, 4).unwrap(), FitOptions::default(), &brief(0), &context).unwrap();
    let p_values = detector.p_values(&Dense::new(&fresh, 4).unwrap(), &context).unwrap().to_vec();
    for level in [0.01, 0.1] {
        // The model's own p-values rest on 300 rows.
        let (found, error) = (share(&p_values, |p| p < level), (level * (1.0 - level) / 300.0).sqrt());
        assert!((found - level).abs() < 2.0 * error, "{found} below {level}");
    }
}

#[test]
fn wrong_cells_that_agree_with_each_other_are_all_named() {
    let stone = |dice: &mut Dice| {
        let size = 6.0 + dice.normal();
        [size.powi(3) / 250.0, size, size, 0.6 * size, 15.0 * size * size]
            .map(|x| x * (1.0 + 0.02 * dice.normal()))
    };
    let (mut values, context) = (table(1500, 0, stone), Context::new());
    let wrong = [vec![1, 2, 3], vec![1, 2, 3], vec![3], vec![3], vec![1, 3]];
    for (row, columns) in wrong.iter().enumerate() {
        columns.iter().for_each(|column| values[5 * row + column] = 0.0);
    }
    let rows = Dense::new(&values, 5).unwrap();
    let detector = Detector::fit(&rows, FitOptions::default(), &brief(0), &context).unwrap();
    for (causes, columns) in detector.outliers(&rows, 0.01, &context).unwrap().causes.iter().zip(&wrong) {
        let mut named = Vec::from_iter(causes.iter().map(|cause| cause.column));
        named.sort_unstable();
        assert_eq!(&named, columns, "{causes:?}");
        assert!(causes.iter().all(|cause| cause.expected > 1.0), "{causes:?}");
    }
}

#[test]
fn a_tiny_category_gets_the_model_of_all_the_rows() {
    let mut values = table(200, 0, |dice| [dice.normal(), 0.0]);
    values[..4].copy_from_slice(&[1.5, 1.0, 2.5, 1.0]);
    let layout = Layout::WithCategory {
        names: vec!["x".into(), "kind".into()],
        labels: vec!["usual".into(), "tiny".into()],
    };
    let (rows, (context, heard)) = (Dense::new(&values, 2).unwrap().with_layout(layout), listening());
    let model = TableModel::fit(&rows, FitOptions::default(), &brief(0), &context).unwrap();
    assert!(heard().contains("\"tiny\" has under 10 rows"));
    assert_eq!((model.weights()[1], model.parts()[1].training().unwrap().rows), (0.01, 200));
    assert!(mean(&sample(&model.parts()[1], 2000)).abs() < 0.3);
}
