use super::*;
use crate::base::Kind;
use crate::energy::testing::{KINDS, random_definition};

fn annealed(definition: &Definition, seed: u64) -> LogZ {
    let mut network = definition.network();
    network.visible.base_precision = definition.covering_precision();
    let found = annealing::until_tight(&network, &[], Budget::Ample(1e11), seed, &Context::new()).unwrap();
    found.shifted(-definition.free_energy_constant())
}

#[test]
fn quadrature_agrees_with_exact_sums() {
    for (kind, dim) in
        [Kind::Grbm, Kind::Mcrbm, Kind::Ssrbm].into_iter().flat_map(|kind| [(kind, 1), (kind, 2)])
    {
        let definition = random_definition(kind, dim, 5);
        let integral =
            quadrature::log_z(&definition.network()).unwrap().value - definition.free_energy_constant();
        let sum = exact::log_z(&definition, &Context::new()).unwrap().unwrap();
        assert!((integral - sum).abs() < 1e-4, "{kind}: {integral} against {sum}");
    }
}

#[test]
fn quadrature_does_not_step_over_a_narrow_mode() {
    for (precision, resolved) in [(3e3, true), (1e6, false)] {
        let params = crate::base::Params::new()
            .with("weights", &[1, 1], [0.0])
            .with("hidden_bias", &[1], [0.0])
            .with("filters", &[1, 1], [1.0])
            .with("offsets", &[1], [1.03])
            .with("pooling", &[1, 1], [precision])
            .with("cov_bias", &[1], [6.0]);
        let definition = Definition::from_params(Kind::Mcrbm, &params).unwrap();
        let sum = exact::log_z(&definition, &Context::new()).unwrap().unwrap();
        let found = quadrature::log_z(&definition.network()).map(|found| (found.value - sum).abs() < 1e-4);
        assert_eq!(found, resolved.then_some(true));
    }
}

#[test]
fn annealing_agrees_with_exact_values() {
    for kind in KINDS {
        let definition = random_definition(kind, if kind == Kind::Mpot { 2 } else { 6 }, 6);
        let exact =
            log_z(&definition, &definition.network(), &[], Budget::Ample(0.0), 0, &Context::new()).unwrap();
        let found = annealed(&definition, 1);
        // The stated error is at least 5.6 standard errors of the midpoint.
        assert!(exact.exact && found.error < 0.15);
        assert!((found.value - exact.value).abs() < found.error, "{kind}: {found:?} against {}", exact.value);
    }
}

#[test]
fn annealing_is_within_its_error_for_large_weights() {
    for kind in [Kind::Grbm, Kind::Mcrbm] {
        let mut definition = random_definition(kind, 5, 7);
        definition.weights = crate::kernels::linalg::Mat64::from_fn(8, 5, |unit, entry| {
            4.0 * ((unit * 5 + entry).pow(2) as f64).sin()
        });
        definition.hidden_bias = vec![-20.0; 8];
        let (exact, found) =
            (exact::log_z(&definition, &Context::new()).unwrap().unwrap(), annealed(&definition, 2));
        assert!(
            found.error < 0.3 && (found.value - exact).abs() < found.error,
            "{kind}: {found:?} against {exact}"
        );
    }
}

/// A standard normal, and one with `odds` times its mass so far off that annealing finds it neither way.
fn with_far_mode(odds: f64) -> (crate::energy::Definition, crate::kernels::Matrix) {
    let params = crate::base::Params::new().with("weights", &[1, 4], [20.0; 4]).with(
        "hidden_bias",
        &[1],
        [odds.ln() - 800.0],
    );
    let row = crate::kernels::Matrix::from_fn(
        4,
        crate::kernels::LANES,
        |_, lane| if lane == 5 { 20.0 } else { 0.0 },
    );
    (crate::energy::Definition::from_params(Kind::Grbm, &params).unwrap(), row)
}

#[test]
fn a_mode_that_annealing_misses_both_ways_is_found_from_the_data() {
    for odds in [1e-3, 50.0] {
        let ((definition, rows), context) = (with_far_mode(odds), Context::new());
        let (network, exact) = (definition.network(), exact::log_z(&definition, &context).unwrap().unwrap());
        let annealed = annealing::until_tight(&network, &[], Budget::Ample(1e9), 0, &context).unwrap();
        let checked = annealed.checked(&network, &[rows], 0, &context).unwrap();
        let misses =
            [annealed, checked].map(|own| (own.value - definition.free_energy_constant() - exact).abs());
        assert_eq!(misses[0] > 3.0, odds > 1.0, "{annealed:?}");
        assert!(misses[1] < 0.1 && (checked.error > 3.0) == (odds > 1.0), "{checked:?}, not {exact}");
    }
}
