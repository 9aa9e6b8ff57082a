//! Agreement with worked values from a plain float64 implementation, and the closed forms with each other.

use realbm::data::Dense;
use realbm::{Context, Error, Kind, Model, Params, Verdict};
use serde_json::Value;

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        other => other.as_f64().into_iter().collect(),
    }
}

fn cases() -> Vec<(Model, Value)> {
    let build = |case: Value| {
        let mut params = Params::new();
        for (name, value) in case["params"].as_object().unwrap() {
            match value.as_array() {
                None => params.self_term = value.as_bool().unwrap(),
                Some(rows) => {
                    let shape: Vec<usize> =
                        std::iter::once(rows.len()).chain(rows[0].as_array().map(Vec::len)).collect();
                    params = params.with(name, &shape, numbers(value));
                }
            }
        }
        (Model::from_params(case["model"].as_str().unwrap().parse().unwrap(), &params).unwrap(), case)
    };
    serde_json::from_str::<Vec<Value>>(include_str!("vectors.json")).unwrap().into_iter().map(build).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    assert!(
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance),
        "{found:?} against {expected:?}"
    );
}

#[test]
fn all_four_models_match_the_worked_values() {
    let (cases, context) = (cases(), Context::new());
    assert_eq!(cases.len(), 4);
    for (model, case) in cases {
        let (z, free_energy, log_z) =
            (numbers(&case["z"]), numbers(&case["free_energy"]), case["log_z"].as_f64().unwrap());
        let rows = Dense::new(&z, 2).unwrap();
        assert_close(&model.free_energy(&rows, &context).unwrap().to_vec(), &free_energy, 5e-6);
        assert_close(&[model.log_z(&context).unwrap().value], &[log_z], 2e-5);
        assert_close(
            &model.score(&rows, &context).unwrap().to_vec(),
            &free_energy.iter().map(|f| -f - log_z).collect::<Vec<_>>(),
            3e-5,
        );
        let means: Vec<f64> = model
            .transform(&rows, &context)
            .map(Vec::from_iter)
            .unwrap()
            .into_iter()
            .map(f64::from)
            .collect();
        assert_close(&means, &numbers(&case["hidden_means"]), 2e-6);
        let cov_units = Some(numbers(&case["cov_units"])).filter(|units| !units.is_empty());
        let given = model.visible_given_hidden(&numbers(&case["h"]), cov_units.as_deref()).unwrap();
        assert_close(&given.mean, &numbers(&case["mean"]), 1e-12);
        assert_close(&given.covariance, &numbers(&case["covariance"]), 1e-12);
    }
}

fn bits(state: usize) -> [f64; 3] {
    [0, 1, 2].map(|unit| ((state >> unit) & 1) as f64)
}

/// `∫ exp(−E)` over three real units, each of which enters E on its own.
fn integrate_units(energy: impl Fn(&[f64]) -> f64, positive: bool) -> f64 {
    let base = energy(&[1.0; 3]);
    let along = |unit: usize| {
        let term = |step: i32| {
            let (mut units, position) = ([1.0; 3], f64::from(step) * 0.1);
            units[unit] = if positive { position.exp() } else { position };
            0.1 * (base - energy(&units)).exp() * if positive { units[unit] } else { 1.0 }
        };
        (-300..80).map(term).sum::<f64>()
    };
    (-base).exp() * (0..3).map(along).product::<f64>()
}

#[test]
fn the_free_energy_is_the_energy_summed_over_the_hidden_units() {
    let z = [0.4, -0.9];
    for (model, _) in cases() {
        let energy = |hidden: usize, extra: Option<&[f64]>| model.energy(&z, &bits(hidden), extra).unwrap();
        let mass = |hidden: usize| match model.kind() {
            Kind::Grbm => (-energy(hidden, None)).exp(),
            Kind::Mcrbm => (0..8).map(|units| (-energy(hidden, Some(&bits(units)))).exp()).sum(),
            kind => integrate_units(|units| energy(hidden, Some(units)), kind == Kind::Mpot),
        };
        let expected = -(0..8).map(mass).sum::<f64>().ln();
        assert_close(
            &model.free_energy(&Dense::new(&z, 2).unwrap(), &Context::new()).unwrap().to_vec(),
            &[expected],
            1e-5,
        );
    }
}

#[test]
fn the_slab_conditionals_sit_at_the_energys_minimum() {
    let (model, spikes, z) = (cases().remove(3).0, [1.0, 0.0, 1.0], [0.4, -0.9]);
    let (slabs, variances) = model.slabs_given_visible(&z, &spikes).unwrap();
    for (unit, variance) in variances.into_iter().enumerate() {
        let moved = |by: f64| {
            model
                .energy(
                    &z,
                    &spikes,
                    Some(&[0, 1, 2].map(|other| slabs[other] + by * f64::from(other == unit))),
                )
                .unwrap()
        };
        assert_close(&[moved(1.0) - moved(0.0), moved(-1.0) - moved(0.0)], &[0.5 / variance; 2], 1e-12);
    }
    let given = model.visible_given_slabs(&spikes, &slabs).unwrap();
    let moved = |by: f64| model.energy(&[given.mean[0] + by, given.mean[1]], &spikes, Some(&slabs)).unwrap();
    assert_close(
        &[moved(1.0) - moved(0.0), moved(-1.0) - moved(0.0)],
        &[0.5 / given.covariance[0]; 2],
        1e-12,
    );
}

/// Spikes along the axes, with `w² = 2`, which a unit precision cannot hold unless the penalty helps.
fn spikes_on_axes(count: usize, penalty: f64) -> Model {
    let on_axis =
        |value: f64| (0..2 * count).map(move |index| if index % 2 == index / 2 % 2 { value } else { 0.0 });
    let params = Params::new()
        .with("weights", &[count, 2], on_axis(2f64.sqrt()))
        .with("penalty", &[count, 2], on_axis(penalty))
        .with("hidden_bias", &[count], vec![0.0; count])
        .with("slab_precision", &[count], vec![1.0; count])
        .with("slab_mean", &[count], vec![0.0; count]);
    Model::from_params(Kind::Ssrbm, &params).unwrap()
}

#[test]
fn an_invalid_ssrbm_has_a_witness_and_gives_nothing() {
    let (context, origin) = (Context::new(), Dense::new(&[0.0, 0.0], 2).unwrap());
    for count in [2, 100] {
        let model = spikes_on_axes(count, 0.0);
        let validity = model.validity().unwrap();
        assert_eq!(validity.verdict, Verdict::Invalid);
        assert_close(&[validity.margin], &[1.0 - count as f64], 1e-9);
        let witness = validity.witness.unwrap();
        let (u, spikes) =
            (&witness.direction, witness.spikes.iter().map(|&on| f64::from(on)).collect::<Vec<_>>());
        let j = model.visible_precision(&spikes, None).unwrap();
        assert_close(
            &[j[0] * u[0] * u[0] + 2.0 * j[1] * u[0] * u[1] + j[3] * u[1] * u[1]],
            &[witness.eigenvalue],
            1e-9,
        );
        assert!(witness.eigenvalue < 0.0);
        assert!(matches!(model.score(&origin, &context), Err(Error::InvalidModel(_))));
        assert!(matches!(model.sample(1, 0, &context), Err(Error::InvalidModel(_))));
        assert!(matches!(model.visible_given_hidden(&spikes, None), Err(Error::InvalidModel(_))));
    }
}

#[test]
fn a_penalty_repairs_an_ssrbm() {
    let validity = spikes_on_axes(2, 1.5).validity().unwrap();
    assert_eq!(validity.verdict, Verdict::Valid);
    assert_close(&[validity.margin], &[0.5], 1e-12);
}

#[test]
fn bad_parameters_are_named() {
    let good = Params::new().with("weights", &[1, 2], [0.1, 0.2]).with("hidden_bias", &[1], [0.0]);
    let faults: [(&str, &[usize], &[f64]); 5] = [
        ("precision", &[2], &[1.0, -1.0]),
        ("visible_bias", &[2], &[f64::NAN, 0.0]),
        ("hidden_bias", &[2], &[0.0, 0.0]),
        ("weights", &[1, 0], &[]),
        ("filters", &[1, 2], &[0.0, 0.0]),
    ];
    for (name, shape, values) in faults {
        let error = Model::from_params(Kind::Grbm, &good.clone().with(name, shape, values.iter().copied()))
            .unwrap_err();
        assert!(error.to_string().starts_with(name), "{error}");
    }
}
