//! p-values and explanations.

use realbm::data::Layout;
use realbm::{Context, Kind, Model, Params, Settings, fit};

use crate::gaps::{chain, rows, two_clusters, with_missing};
use crate::training::{KINDS, scale_mixture, small};

const NAN: f64 = f64::NAN;

fn share_below(p_values: &[f64], level: f64) -> f64 {
    p_values.iter().filter(|&&p| p < level).count() as f64 / p_values.len() as f64
}

#[test]
fn a_standard_normal_has_its_chi_square_tails() {
    let params = Params::new().with("weights", &[1, 4], [0.0; 4]).with("hidden_bias", &[1], [0.0]);
    let model = Model::from_params(Kind::Grbm, &params).unwrap();
    let values = [3.0, 1.0, 1.0, 1.0, 3.0, NAN, 1.0, NAN, NAN, 2.0, NAN, NAN, NAN, 3.5, NAN, NAN];
    let exact = [7.0 * (-6f64).exp(), (-5f64).exp(), 0.0455, 4.65e-4];
    for (found, exact) in model.p_values(&rows(&values, 4), &Context::new()).unwrap().into_iter().zip(exact) {
        // The tail's slope rests on 160 draws, so its error grows with the distance.
        assert!((found.ln() / exact.ln() - 1.0).abs() < 0.15, "{found}, not {exact}");
    }
}

#[test]
fn a_models_own_draws_are_uniform_whatever_is_missing() {
    let (model, context) = (two_clusters(3, 3.0), Context::new());
    let drawn = Vec::from_iter(model.sample(4000, 9, &context).unwrap().values);
    for share in [0.0, 0.3] {
        let p_values = model.p_values(&rows(&with_missing(&drawn, share, 1), 3), &context).unwrap();
        for level in [0.01, 0.1, 0.5] {
            let (found, error) =
                (share_below(&p_values.to_vec(), level), (2.0 * level * (1.0 - level) / 4000.0).sqrt());
            assert!((found - level).abs() < 4.0 * error + 0.03 * level, "{found} below {level}");
        }
    }
}

/// The rate of one table of 150 rows has a standard deviation of 0.8%, whatever the method, so several are pooled.
#[test]
fn small_tables_are_calibrated_with_missing_and_without() {
    const TABLES: u64 = 12;
    let (context, mut rates) = (Context::new(), [0.0; 2]);
    let mut settings = Settings::default();
    settings.n_updates = Some(400);
    for seed in 0..TABLES {
        let model = fit(&rows(&scale_mixture(150, 3, seed), 3), None, &settings, &context).unwrap();
        assert!(model.calibration_rows() >= 150);
        for (rate, share) in rates.iter_mut().zip([0.0, 0.2]) {
            let fresh = with_missing(&scale_mixture(1000, 3, 100 + seed), share, seed);
            *rate += share_below(&model.p_values(&rows(&fresh, 3), &context).unwrap().to_vec(), 0.01)
                / TABLES as f64;
        }
    }
    let error = 0.009 / (TABLES as f64).sqrt();
    assert!(rates.iter().all(|rate| (rate - 0.01).abs() < 3.0 * error), "{rates:?}");
}

#[test]
fn patches_are_calibrated() {
    let (values, context) = (scale_mixture(8000, 9, 1), Context::new());
    let patches = rows(&values, 9).with_layout(Layout::Patches { side: 3, channels: 1 });
    // So short a fit is far from the truth, and its own draws would not do.
    let model = fit(&patches, None, &small(Kind::Grbm, 50), &context).unwrap();
    let rate = share_below(
        &model.p_values(&rows(&scale_mixture(10_000, 9, 2), 9), &context).unwrap().to_vec(),
        0.05,
    );
    assert!((rate - 0.05).abs() < 0.03, "{rate}");
}

#[test]
fn gaps_make_no_row_odd_or_ordinary() {
    let (values, context) = (chain(4000, 4, 0.0, 3), Context::new());
    // In these units each known cell lowers the density by 8 nats.
    let values: Vec<f64> = values.iter().map(|value| 1000.0 * value).collect();
    let probes = [3500.0, 1000.0, 1000.0, 1000.0, 3500.0, 1000.0, NAN, NAN, 300.0, 500.0, NAN, NAN];
    for kind in KINDS {
        let model = fit(&rows(&values, 4), None, &small(kind, 300), &context).unwrap();
        let p_values = model.p_values(&rows(&probes, 4), &context).unwrap();
        assert!(
            p_values[0] < 0.03 && p_values[1] < 1.5 * p_values[0] && p_values[2] > 0.6,
            "{kind}: {p_values:?}"
        );
    }
}

#[test]
fn the_bad_cell_is_named_and_not_its_neighbours() {
    let (values, context) = (chain(3000, 5, 0.9, 4), Context::new());
    let model = fit(&rows(&values, 5), None, &small(Kind::Mcrbm, 300), &context).unwrap();
    let probes = [[1.0, 1.0, -1.5, 1.0, 1.0], [0.2, 0.3, 0.1, 0.0, -0.1], [4.0, 0.0, NAN, 0.0, -3.0]];
    let causes = model.explain(&rows(probes.as_flattened(), 5), &context).unwrap();
    let columns: Vec<Vec<usize>> =
        causes.iter().map(|row| row.iter().map(|cause| cause.column).collect()).collect();
    assert_eq!(columns, [vec![2], vec![], vec![0, 4]]);
    assert!(causes[0][0].value == -1.5 && (causes[0][0].expected - 0.994).abs() < 0.1, "{causes:?}");

    // Midway between two modes, a value is at its mean and still odd.
    let params = Params::new().with("weights", &[1, 1], [12.0]).with("hidden_bias", &[1], [-72.0]);
    let between =
        Model::from_params(Kind::Grbm, &params).unwrap().explain(&rows(&[6.0], 1), &context).unwrap();
    assert!(between[0][0].deviation > 5.0, "{between:?}");
}
