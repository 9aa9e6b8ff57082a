//! Softmax units in each kind of model, against a sum over their levels and a grid over the one number.
//!
//! With its levels fixed, such a model is a plain one with other biases. That gives the exact answers.

use realbm::{Condition, Context, Kind, Model, Params, TableModel};

use crate::gaps::rows;

const KINDS: [Kind; 4] = [Kind::Grbm, Kind::Mcrbm, Kind::Mpot, Kind::Ssrbm];
const NAN: f64 = f64::NAN;
const STEP: f64 = 0.01;

/// For the two levels of one unit, and then the three of another.
const BIAS: [f64; 5] = [0.3, -0.2, 0.0, 0.5, -0.6];
const PULL: [f64; 5] = [-0.7, 0.6, 0.4, -0.3, 0.0];
const ON_HIDDEN: [f64; 5] = [1.0, -0.8, -1.2, 0.2, 1.5];
const ON_COVARIANCE: [f64; 5] = [0.0, 1.1, 0.4, 0.0, 2.0];
const SHAPE: f64 = 1.4;

/// The plain model, for levels that add so much to the pull, the hidden unit and the covariance unit.
fn plain(kind: Kind, [pull, hidden, covariance]: [f64; 3]) -> Params {
    let params = Params::new().with("weights", &[1, 1], [0.9]).with("hidden_bias", &[1], [hidden - 0.4]);
    let params = params.with("visible_bias", &[1], [pull]).with("precision", &[1], [1.2]);
    let filtered = |pooling: f64| {
        params.clone().with("filters", &[1, 1], [1.3]).with("offsets", &[1], [0.5]).with(
            "pooling",
            &[1, 1],
            [pooling],
        )
    };
    match kind {
        Kind::Mcrbm => filtered(1.0).with("cov_bias", &[1], [covariance - 0.5]),
        Kind::Mpot => filtered(1.0 / (1.0 + covariance)).with("shape", &[1], [SHAPE]),
        Kind::Ssrbm => params.with("slab_precision", &[1], [2.0]).with("slab_mean", &[1], [0.7]),
        _ => params,
    }
}

fn model(kind: Kind) -> TableModel {
    let mut params =
        plain(kind, [0.0; 3]).with("level_counts", &[2], [2.0, 3.0]).with("level_bias", &[5], BIAS);
    params = params.with("level_pull", &[1, 5], PULL).with("level_weights", &[1, 5], ON_HIDDEN);
    if matches!(kind, Kind::Mcrbm | Kind::Mpot) {
        params = params.with("level_cov_weights", &[1, 5], ON_COVARIANCE);
    }
    Model::from_params(kind, &params).unwrap().into()
}

/// Every row on the grid, with its chance.
struct Exact(Vec<([f64; 3], f64)>);

impl Exact {
    fn new(kind: Kind) -> Self {
        let (grid, mut all) = (Vec::from_iter((-1000..=1000).map(|at| f64::from(at) * STEP)), Vec::new());
        for (first, second) in (0..2).flat_map(|first| (0..3).map(move |second| (first, second))) {
            let [bias, pull, hidden, covariance] =
                [BIAS, PULL, ON_HIDDEN, ON_COVARIANCE].map(|each| each[first] + each[2 + second]);
            let own = Model::from_params(kind, &plain(kind, [pull, hidden, covariance])).unwrap();
            let height = bias - if kind == Kind::Mpot { SHAPE * covariance.ln_1p() } else { 0.0 };
            let energies = own.free_energy(&rows(&grid, 1), &Context::new()).unwrap();
            all.extend(
                grid.iter()
                    .zip(energies)
                    .map(|(&z, energy)| ([z, first as f64, second as f64], (height - energy).exp())),
            );
        }
        let total: f64 = all.iter().map(|point| point.1).sum();
        Self(all.into_iter().map(|(row, mass)| (row, mass / total)).collect())
    }

    fn sum(&self, value: impl Fn([f64; 3]) -> f64) -> f64 {
        self.0.iter().map(|&(row, chance)| chance * value(row)).sum()
    }

    fn log_density(&self, known: [f64; 3]) -> f64 {
        (self.sum(|row| f64::from(agrees(row, known))) / if known[0].is_nan() { 1.0 } else { STEP }).ln()
    }

    /// The mean of `value`, and its variance, among the rows that `count`.
    fn moments(&self, count: impl Fn([f64; 3]) -> bool, value: impl Fn([f64; 3]) -> f64) -> (f64, f64) {
        let [total, first, second] =
            [0, 1, 2].map(|power| self.sum(|row| f64::from(count(row)) * value(row).powi(power)));
        (first / total, second / total - (first / total).powi(2))
    }

    /// The draws must have the exact means of the number, its square, each level, and the number at a level.
    #[track_caller]
    fn check(&self, draws: &[f64], count: impl Fn([f64; 3]) -> bool, worth: f64) {
        let values: [fn([f64; 3]) -> f64; 6] = [
            |row| row[0],
            |row| row[0] * row[0],
            |row| row[1],
            |row| f64::from(row[2] == 1.0),
            |row| f64::from(row[2] == 2.0) * row[1],
            |row| f64::from(row[2] == 0.0) * row[0],
        ];
        for value in values {
            let (mean, variance) = self.moments(&count, value);
            let found =
                draws.as_chunks().0.iter().copied().map(value).sum::<f64>() / (draws.len() / 3) as f64;
            assert!(
                (found - mean).abs() < 5.0 * (variance.abs() / worth).sqrt() + STEP,
                "{found} for {mean}"
            );
        }
    }
}

fn agrees(row: [f64; 3], known: [f64; 3]) -> bool {
    row.iter().zip(known).all(|(cell, known)| known.is_nan() || (cell - known).abs() < 0.5 * STEP)
}

#[test]
fn the_density_of_any_cells_is_the_exact_sum() {
    for kind in KINDS {
        let (model, exact, context) = (model(kind), Exact::new(kind), Context::new());
        let error = model.log_z(&context).unwrap().error;
        assert!(error < 0.05, "{kind}: {error}");
        let whole = [[0.5, 0.0, 0.0], [-1.5, 1.0, 2.0], [3.0, 1.0, 1.0]];
        let known = [[NAN, 0.0, 2.0], [1.0, NAN, 1.0], [-2.0, NAN, NAN], [NAN, NAN, 0.0]];
        for row in whole.into_iter().chain(known) {
            let (found, wanted) = (model.score(&rows(&row, 3), &context).unwrap()[0], exact.log_density(row));
            // Missing cells are integrated by importance sampling.
            assert!((found - wanted).abs() < 2.0 * error + 0.03, "{kind} at {row:?}: {found} for {wanted}");
        }
        let given = model.score_given(&rows(&whole[1], 3), &[0, 2], &context).unwrap()[0];
        let wanted = exact.log_density(whole[1]) - exact.log_density([NAN, 1.0, NAN]);
        assert!((given - wanted).abs() < 0.03, "{kind}: {given} for {wanted}");
    }
}

#[test]
fn samples_have_the_exact_moments_whatever_is_given() {
    const COUNT: usize = 8000;
    for kind in KINDS {
        let (model, exact) = (model(kind), Exact::new(kind));
        for given in [[NAN; 3], [NAN, 1.0, NAN], [1.5, NAN, NAN]] {
            let draws = Vec::from_iter(model.sample_given(&given, COUNT, 1, &Context::new()).unwrap());
            exact.check(&draws, |row| agrees(row, given), 0.5 * COUNT as f64);
        }
    }
}

#[test]
fn samples_in_ranges_and_sets_have_the_exact_moments() {
    let (model, exact) = (model(Kind::Mcrbm), Exact::new(Kind::Mcrbm));
    // The second range is too rare to wait for, so its rows rest on fewer proposals.
    for (low, high, worth) in [(-0.5, 1.0, 2000.0), (3.5, f64::INFINITY, 60.0)] {
        let conditions = [Condition::Between(low, high), Condition::Any, Condition::Among(vec![0.0, 2.0])];
        let draws = Vec::from_iter(model.sample_where(&conditions, 4000, 2, &Context::new()).unwrap());
        let meets = |row: [f64; 3]| (low..=high).contains(&row[0]) && row[2] != 1.0;
        assert!(draws.as_chunks().0.iter().copied().all(meets));
        exact.check(&draws, meets, worth);
    }
}

#[test]
fn predictions_and_filled_cells_are_the_exact_posterior() {
    for kind in KINDS {
        let (model, exact, context) = (model(kind), Exact::new(kind), Context::new());
        let row = [1.0, NAN, NAN];
        let chances = [0.0, 1.0, 2.0]
            .map(|level| exact.moments(|own| agrees(own, row), |own| f64::from(own[2] == level)).0);
        let found = model.predict(&rows(&row, 3), 2, &[], &context).unwrap();
        assert!(
            found.chances.iter().zip(chances).all(|(found, wanted)| (found - wanted).abs() < 0.02),
            "{kind}"
        );
        let filled = model.impute(&rows(&row, 3), &context).unwrap();
        let chance = chances[filled.values[[0, 2]] as usize];
        assert!(
            chances.iter().all(|other| chance > other - 0.03)
                && (filled.deviations[[0, 2]] + chance - 1.0).abs() < 0.02
        );

        let row = [NAN, 1.0, 0.0];
        let (mean, variance) = exact.moments(|own| agrees(own, row), |own| own[0]);
        let found = model.predict(&rows(&row, 3), 0, &[0.1], &context).unwrap();
        assert!(
            (found.means[0] - mean).abs() < 0.03 && (found.deviations[0] - variance.sqrt()).abs() < 0.03,
            "{kind}"
        );
        let below =
            exact.moments(|own| agrees(own, row), |own| f64::from(own[0] < found.quantiles[[0, 0]])).0;
        assert!((below - 0.1).abs() < 0.015, "{kind}: {below}");
    }
}

#[test]
fn a_p_value_is_the_mass_of_the_less_likely_rows() {
    for kind in KINDS {
        let (model, exact) = (model(kind), Exact::new(kind));
        for row in [[0.5, 0.0, 0.0], [-1.0, 1.0, 2.0]] {
            let own = STEP * exact.log_density(row).exp();
            let wanted: f64 = exact.0.iter().map(|point| point.1).filter(|&chance| chance <= own).sum();
            let found = model.p_values(&rows(&row, 3), &Context::new()).unwrap()[0];
            assert!(
                (found - wanted).abs() < 5.0 * (wanted * (1.0 - wanted) / 2048.0).sqrt(),
                "{kind}: {found} for {wanted}"
            );
        }
    }
}

#[test]
fn levels_that_make_no_model_are_refused() {
    let with = |name: &str, shape: &[usize], values: &[f64]| {
        let params = plain(Kind::Mpot, [0.0; 3]).with("level_counts", &[1], [2.0]);
        Model::from_params(Kind::Mpot, &params.with(name, shape, values.to_vec())).err().unwrap().to_string()
    };
    assert!(with("level_counts", &[1], &[1.0]).contains("whole numbers from 2"));
    assert!(with("level_bias", &[3], &[0.0; 3]).contains("level_bias"));
    // The rate of a Gamma unit could be negative.
    assert!(with("level_cov_weights", &[1, 2], &[0.0, -2.0]).contains("level_cov_weights"));
}
