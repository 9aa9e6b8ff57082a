//! Constant, tied, few-valued and skewed columns: no pile-up, a true density, and legal samples.

use realbm::data::{Dense, Layout};
use realbm::{Context, Kind, Model};

use crate::tables::{Dice, column, defaults, fit, mean, sample, score, share, table};
use crate::training::KINDS;

#[test]
fn constant_and_identical_columns_are_named_and_kept() {
    let values = table(100, 1, |dice| {
        let twin = dice.normal().exp();
        [dice.normal(), 3.0, twin, twin]
    });
    let names = Layout::Columns(["free", "fixed", "twin", "copy"].map(String::from).to_vec());
    let rows = Dense::new(&values, 4).unwrap().with_layout(names);
    for kind in KINDS {
        let model = realbm::fit(&rows, None, &defaults(kind, 0), &Context::new()).unwrap();
        let warned = model.training().unwrap().warnings.join("\n");
        assert!(
            ["fixed", "twin", "copy"].iter().all(|name| warned.contains(name)) && !warned.contains("free"),
            "{warned}"
        );
        let lowest = score(&model, &values).into_iter().fold(f64::MAX, f64::min);
        for broken in score(&model, &[0.0, 3.5, 1.0, 1.0, 0.0, 3.0, 1.0, 1.5]) {
            assert!(broken.is_finite() && broken < lowest - 1000.0, "{kind}: {broken}");
        }
        assert!(
            sample(&model, 200).chunks(4).all(|row| row[1] == 3.0 && (row[2] - row[3]).abs() < 1e-5),
            "{kind}"
        );
    }
}

/// Rain, which is 0 on 40% of days, and a grade from 5 to 9.
fn rain_and_grade(dice: &mut Dice) -> [f64; 2] {
    let rain = if dice.uniform() < 0.4 { 0.0 } else { (0.8 * dice.normal()).exp() };
    [rain, (5.0 + 5.0 * dice.uniform()).floor()]
}

#[test]
fn samples_are_legal_and_keep_the_exact_zeros() {
    let values = table(600, 2, rain_and_grade);
    let dry = share(&column(&values, 2, 0), |rain| rain == 0.0);
    for kind in KINDS {
        let model = Model::from_bytes(&fit(&values, 2, &defaults(kind, 0)).to_bytes()).unwrap();
        let drawn = sample(&model, 4000);
        assert!(
            drawn.chunks(2).all(|row| row[0] >= 0.0 && [5.0, 6.0, 7.0, 8.0, 9.0].contains(&row[1])),
            "{kind}"
        );
        let drawn_dry = share(&column(&drawn, 2, 0), |rain| rain == 0.0);
        assert!((drawn_dry - dry).abs() < 0.08, "{kind}: {drawn_dry} against {dry}");
    }
}

#[test]
fn legal_values_can_be_set() {
    let (values, mut settings) = (table(100, 2, rain_and_grade), defaults(Kind::Grbm, 0));
    settings.legal =
        [("0", "1..3,whole"), ("1", "any")].map(|(key, rule)| (key.to_owned(), rule.parse().unwrap())).into();
    let drawn = sample(&fit(&values, 2, &settings), 500);
    assert!(drawn.chunks(2).all(|row| [1.0, 2.0, 3.0].contains(&row[0])));
    assert!(share(&column(&drawn, 2, 1), |grade| grade != grade.round()) > 0.99);

    settings.legal.insert("2".into(), "whole".parse().unwrap());
    let refusal =
        realbm::fit(&Dense::new(&values, 2).unwrap(), None, &settings, &Context::new()).unwrap_err();
    assert!(refusal.to_string().contains("\"2\""), "{refusal}");
    for bad in ["", "3..1", "0.2..0.8,whole", "nan..", "0...5", "round"] {
        assert!(bad.parse::<realbm::Legal>().is_err(), "{bad}");
    }
}

#[test]
fn density_does_not_pile_up_on_a_few_values() {
    let row = |dice: &mut Dice| [f64::from(dice.uniform() < 0.5), (5.0 * dice.uniform()).floor()];
    for kind in KINDS {
        // Each of ten cells of size 1 has a tenth of the mass.
        let found = mean(&score(&fit(&table(1000, 3, row), 2, &defaults(kind, 0)), &table(2000, 4, row)));
        assert!((found - 0.1f64.ln()).abs() < 0.3, "{kind}: {found}");
    }
}

#[test]
fn a_nearly_collinear_pair_of_skewed_columns_stays_close() {
    let row = |dice: &mut Dice| {
        let size = (0.5 * dice.normal()).exp();
        [size, 3.0 * size + 0.01 * dice.normal()]
    };
    let truth = -2.0 * 1.418_938_5 - (0.5f64 * 0.01).ln();
    let found = mean(&score(&fit(&table(1000, 5, row), 2, &defaults(Kind::Mcrbm, 0)), &table(4000, 6, row)));
    assert!((found - truth).abs() < 0.2, "{found} against {truth}");
}

#[test]
fn a_skewed_column_gets_a_true_density() {
    let (row, context) = (|dice: &mut Dice| [(1.5 * dice.normal()).exp()], Context::new());
    let trained = fit(&table(1000, 7, row), 1, &defaults(Kind::Grbm, 0));
    let (model, fresh) = (Model::from_bytes(&trained.to_bytes()).unwrap(), table(4000, 8, row));
    assert_eq!(score(&model, &fresh), score(&trained, &fresh));

    let rows = Dense::new(&fresh, 1).unwrap();
    let found = model.evaluate(&rows, &context).unwrap();
    assert!(
        (found.log_likelihood + 1.418_938_5 + 1.5f64.ln()).abs() < 0.05 + 4.0 * found.standard_error,
        "{found:?}"
    );
    assert!(
        found.gaussian_log_likelihood.unwrap() < found.log_likelihood - 1.0,
        "the baseline is not warped"
    );

    let grid: Vec<f64> = (-20_000..20_000).map(|step| 0.01 * (f64::from(step) * 1e-3).sinh()).collect();
    let mass: f64 = score(&model, &grid)
        .iter()
        .zip(grid.windows(2))
        .map(|(log, ends)| log.exp() * (ends[1] - ends[0]))
        .sum();
    assert!((mass - 1.0).abs() < 0.002, "{mass}");

    for x in [0.2, 1.0, 30.0] {
        let slope =
            model.grad_log_density(&Dense::new(&[x], 1).unwrap(), &context).map(Vec::from_iter).unwrap()[0];
        let ends = score(&model, &[0.99 * x, 1.01 * x]);
        assert!((slope * x - (ends[1] - ends[0]) / 0.02).abs() < 0.01, "{slope} at {x}");
    }
    let z = model.to_model_space(&rows, &context).map(Vec::from_iter).unwrap();
    let back = model.from_model_space(&Dense::new(&z, 1).unwrap(), &context).map(Vec::from_iter).unwrap();
    assert!(back.iter().zip(&fresh).all(|(back, x)| (back - x).abs() < 1e-5 * (1.0 + x)));
}
