//! `Model::from_params`.

use rand::{RngExt, SeedableRng};
use realbm::{Error, Kind, Model, Params};

use super::{Random, any, exercise};
use crate::training::KINDS;

const NEVER_NEGATIVE: [&str; 5] = ["precision", "pooling", "shape", "slab_precision", "penalty"];

/// Every parameter, in range, with sizes from `least` and magnitudes from `scales`.
fn in_range(kind: Kind, least: usize, scales: &[f64], random: &mut Random) -> Params {
    let [units, filters, pools] = [(); 3].map(|()| random.random_range(least..4));
    let dim = random.random_range(1..4);
    let mut shapes = vec![
        ("weights", vec![units, dim]),
        ("hidden_bias", vec![units]),
        ("precision", vec![dim]),
        ("visible_bias", vec![dim]),
    ];
    shapes.extend(match kind {
        Kind::Grbm => vec![],
        Kind::Ssrbm => {
            vec![("slab_precision", vec![units]), ("slab_mean", vec![units]), ("penalty", vec![units, dim])]
        }
        _ => vec![
            ("filters", vec![filters, dim]),
            ("offsets", vec![filters]),
            ("pooling", vec![pools, filters]),
            (if kind == Kind::Mpot { "shape" } else { "cov_bias" }, vec![pools]),
        ],
    });
    shapes.into_iter().fold(Params::new(), |params, (name, shape)| {
        let (lowest, scale) = (if NEVER_NEGATIVE.contains(&name) { 0.5 } else { -1.0 }, any(scales, random));
        let values = (0..shape.iter().product()).map(|_: usize| scale * random.random_range(lowest..1.0));
        params.with(name, &shape, values)
    })
}

#[test]
fn one_bad_parameter_is_refused_by_name() {
    let mut random = Random::seed_from_u64(0);
    for kind in KINDS.repeat(500) {
        let mut params = in_range(kind, 1, &[1.0], &mut random);
        Model::from_params(kind, &params).unwrap();
        let name = any(&Vec::from_iter(params.arrays.keys().cloned()), &mut random);
        let array = params.arrays.get_mut(&name).unwrap();
        let (entry, axis) =
            (random.random_range(0..array.values.len()), random.random_range(0..array.shape.len()));
        match random.random_range(0..6) {
            0 if NEVER_NEGATIVE.contains(&name.as_str()) => array.values[entry] *= -1.0,
            1 => array.values.truncate(entry),
            2 => array.shape[axis] = any(&[0, 7, 1 << 40, usize::MAX], &mut random),
            3 => array.shape.push(1),
            _ => array.values[entry] = any(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300], &mut random),
        }
        let outcome = Model::from_params(kind, &params).map(drop);
        assert!(
            matches!(&outcome, Err(Error::Setting { name: blamed, .. }) if *blamed == name),
            "{outcome:?} for {params:?}"
        );
    }
}

#[test]
fn an_empty_array_cannot_claim_a_vast_size() {
    let empty = |dim| Params::new().with("weights", &[0, dim], []).with("hidden_bias", &[0], []);
    for dim in [0, 60_000, 1 << 40] {
        assert!(matches!(Model::from_params(Kind::Grbm, &empty(dim)), Err(Error::Setting { .. })));
    }
    let many =
        empty(1).with("filters", &[60_000, 1], [1.0; 60_000]).with("cov_bias", &[60_000], [0.0; 60_000]);
    assert!(Model::from_params(Kind::Mcrbm, &many).unwrap_err().to_string().contains("over the limit"));
}

#[test]
fn extreme_values_and_empty_layers_give_numbers_or_errors() {
    let mut random = Random::seed_from_u64(1);
    for kind in KINDS.repeat(40) {
        let params = in_range(kind, 0, &[1e-11, 1e-4, 1.0, 1.0, 1.0, 1e4, 1e12], &mut random);
        println!("{kind}: {params:?}");
        Model::from_params(kind, &params).iter().for_each(exercise);
    }
}
