//! The fast paths against closed forms, and against the dense ssRBM that a small image unrolls to.

use rand::RngExt;

use super::*;
use crate::base::Context;
use crate::data::Dense;
use crate::data::images::ImageRows;
use crate::data::picture::Picture;
use crate::energy::Verdict;
use crate::energy::conv::geometry::Geometry;
use crate::infer::conv::gibbs::noise;
use crate::infer::normalizer::exact;
use crate::kernels::lanes::testing::at_every_level;
use crate::kernels::linalg::{dot, log_sum_exp, mean_and_variance};
use crate::kernels::random::scalar_random;

/// A model in which every parameter matters.
fn example(units: usize, geometry: Geometry, uniform: bool) -> Definition {
    let (Geometry { kernel, channels, stride, border }, mut random) = (geometry, scalar_random(7, 0));
    let mut draw = |count: usize, low: f64, high: f64| {
        Vec::from_iter((0..count).map(|_| random.random_range(low..high)))
    };
    let (bank, taps) = ([units, kernel, kernel, channels], geometry.taps());
    let reach = 1.6 / (units as f64 * taps as f64).sqrt();
    let mut penalty = draw(units * taps, 0.0, 1.5 / taps as f64);
    if uniform {
        penalty = (0..units * taps).map(|at| penalty[at / taps]).collect();
    }
    let params = Params::new()
        .with("weights", &bank, draw(units * taps, -reach, reach))
        .with("penalty", &bank, penalty)
        .with("hidden_bias", &[units], draw(units, -1.5, 0.5))
        .with("slab_precision", &[units], draw(units, 1.0, 2.0))
        .with("slab_mean", &[units], draw(units, 1.0, 3.0))
        .with("precision", &[channels], draw(channels, 1.5, 2.5))
        .with("visible_bias", &[channels], draw(channels, -0.5, 0.5));
    Definition::from_params(&params, stride, border).unwrap()
}

/// Valid models with 16 spikes or fewer on an image of this size.
fn tiny() -> [(ConvModel, Size); 3] {
    let geometry = |kernel, channels, stride, border| Geometry { kernel, channels, stride, border };
    [
        (example(2, geometry(2, 1, 1, Border::Periodic), true), [2, 3]),
        (example(2, geometry(2, 2, 1, Border::Valid), false), [3, 4]),
        (example(2, geometry(3, 1, 2, Border::Periodic), false), [4, 5]),
    ]
    .map(|(definition, size)| (ConvModel::new(definition, None), size))
}

/// F, its force and the spikes' probabilities, window by window in f64.
fn by_definition(model: &Definition, z: &Picture<f64>) -> (f64, Vec<f64>, Vec<f64>) {
    let visible = || z.values.iter().zip(model.precision.iter().zip(&model.visible_bias).cycle());
    let mut free_energy: f64 = visible().map(|(z, (beta, c))| z * (0.5 * beta * z - c)).sum();
    let (mut force, mut maps) = (Vec::from_iter(visible().map(|(z, (beta, c))| c - beta * z)), Vec::new());
    model.geometry.for_each_window(z.size, |_, places| {
        for unit in 0..model.units() {
            let ((along, added), (weights, penalty)) =
                (model.respond(unit, &z.values, places), model.kernels(unit));
            let (mu, alpha) = (model.slab_mean[unit], model.slab_precision[unit]);
            let logit = model.hidden_bias[unit] + mu * along + along * along / (2.0 * alpha) - 0.5 * added;
            let on = 1.0 / (1.0 + (-logit).exp());
            free_energy -= logit.exp().ln_1p();
            maps.push(on);
            for ((&at, w), phi) in places.iter().zip(weights).zip(penalty) {
                force[at] += on * (w * (mu + along / alpha) - phi * z.values[at]);
            }
        }
    });
    (free_energy, force, maps)
}

#[track_caller]
fn assert_close(found: impl IntoIterator<Item = impl Into<f64>>, expected: &[f64], tolerance: f64) {
    let found: Vec<f64> = found.into_iter().map(Into::into).collect();
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{at}: {found} against {expected}"
        );
    }
}

#[test]
fn convolutions_match_the_definition() {
    at_every_level(|| {
        let shapes = [(3, 1, 1, 1), (5, 4, 3, 1), (33, 7, 3, 2), (256, 2, 2, 2), (8, 5, 1, 3), (2, 18, 1, 1)];
        for (index, (units, kernel, channels, stride)) in shapes.into_iter().enumerate() {
            for (border, uniform) in [(Border::Valid, index % 2 == 0), (Border::Periodic, index % 2 == 1)] {
                let model = example(units, Geometry { kernel, channels, stride, border }, uniform);
                let network = Network::new(&model);
                let z = noise([if index % 3 == 1 { 71 } else { kernel + 1 }, kernel + 6], channels, 3);
                let (free_energy, force, maps) = by_definition(&model, &z.map(f64::from));
                let mut found = vec![0.0; maps.len()];
                network.feature_maps(&z, &mut found);
                assert_close(found, &maps, 1e-5);
                assert_close([network.free_energy(&z)], &[free_energy], 1e-5);
                assert_close(network.force(&z).values, &force, 1e-4);
            }
        }
    });
}

#[test]
fn energies_are_those_of_the_unrolled_model() {
    for (model, size) in tiny() {
        let dense = model.definition.unrolled(size, |_| true).unwrap();
        let z = noise(size, model.channels(), 1).map(f64::from);
        let slabs = noise([dense.hidden_bias.len(), 1], 1, 2).map(f64::from).values;
        let spikes = Vec::from_iter((0..slabs.len()).map(|at| f64::from(at % 3 != 1)));
        let expected = dense.energy(&z.values, &spikes, Some(&slabs)).unwrap();
        assert_close([model.definition.energy(&z, &spikes, &slabs)], &[expected], 1e-12);

        let dense =
            crate::fitted::dense::Model::from_params(crate::base::Kind::Ssrbm, &dense.params()).unwrap();
        let (rows, context) = (Dense::new(&z.values, z.values.len()).unwrap(), Context::new());
        let images = ImageRows::new(&rows, [size[0], size[1], model.channels()]).unwrap();
        assert_close(
            model.free_energy(&images, &context).unwrap(),
            &dense.free_energy(&rows, &context).unwrap().to_vec(),
            1e-5,
        );
    }
}

#[test]
fn annealing_agrees_with_the_exact_sum() {
    let context = Context::new();
    for (model, size) in tiny() {
        let exact =
            exact::log_z(&model.definition.unrolled(size, |_| true).unwrap(), &context).unwrap().unwrap();
        let found = model.log_z(size, &context).unwrap();
        assert!(found.error < 0.1 && (found.value - exact).abs() < found.error, "{found:?} against {exact}");
    }
}

#[test]
fn samples_have_the_exact_moments() {
    const DRAWS: usize = 6000;
    for (model, size) in tiny() {
        let dense = model.definition.unrolled(size, |_| true).unwrap();
        let (dim, states) = (dense.dim(), 0..1 << dense.hidden_bias.len());
        let states: Vec<_> = states.map(|state| dense.given_state(state).unwrap()).collect();
        let masses: Vec<f64> =
            states.iter().map(|state| state.covariance_and_log_mass().unwrap().1).collect();
        let (total, mut moments) = (log_sum_exp(&masses), vec![[0.0; 3]; dim]);
        for (state, mass) in states.iter().zip(&masses) {
            let (crate::energy::Gaussian { mean, covariance }, share) =
                (state.gaussian().unwrap(), (mass - total).exp());
            for (at, moments) in moments.iter_mut().enumerate() {
                let product = |other: usize| covariance[at * dim + other] + mean[at] * mean[other];
                let own = [mean[at], product(at), product((at + 1) % dim)];
                moments.iter_mut().zip(own).for_each(|(sum, own)| *sum += share * own);
            }
        }
        let samples = model.sample(DRAWS, size, 30, 5, &Context::new()).map(Vec::from_iter).unwrap();
        for (at, which) in (0..dim).flat_map(|at| (0..3).map(move |which| (at, which))) {
            let values = samples.chunks(dim).map(|z| z[at] * [1.0, z[at], z[(at + 1) % dim]][which]);
            let (mean, variance) = mean_and_variance(&Vec::from_iter(values));
            let expected = moments[at][which];
            assert!(
                (mean - expected).abs() < 4.5 * (variance / DRAWS as f64).sqrt(),
                "{mean} against {expected}"
            );
        }
    }
}

fn one_kernel(
    kernel: usize,
    channels: usize,
    weights: &[f64],
    penalty: f64,
    stride: usize,
    border: Border,
) -> ConvModel {
    let bank = [1, kernel, kernel, channels];
    let params = Params::new()
        .with("weights", &bank, weights.iter().copied())
        .with("penalty", &bank, weights.iter().map(|_| penalty))
        .with("hidden_bias", &[1], [0.0])
        .with("slab_precision", &[1], [1.0])
        .with("slab_mean", &[1], [0.0]);
    ConvModel::from_params(&params, stride, border).unwrap()
}

#[test]
fn the_margin_bounds_the_spectrum_closely() {
    // A wave whose frequency lies on no coarse grid, the same in two channels.
    let wave = Vec::from_iter(
        (0..121).map(|at| 0.011 * (0.913 * f64::from(at / 11) + 2.071 * f64::from(at % 11)).cos()),
    );
    let power = |down: f64, across: f64| {
        let phase = |at: usize| down * (at / 11) as f64 + across * (at % 11) as f64;
        let part =
            |turn: fn(f64) -> f64| wave.iter().enumerate().map(|(at, w)| w * turn(phase(at))).sum::<f64>();
        part(f64::cos).powi(2) + part(f64::sin).powi(2)
    };
    let near = || (-40..=40).map(|step| f64::from(step) * 1e-3);
    let peak = near().flat_map(|down| near().map(move |across| (down, across)));
    let peak = peak.map(|(down, across)| power(0.913 + down, 2.071 + across)).fold(0.0, f64::max);
    for channels in [1, 2] {
        let weights = Vec::from_iter(wave.iter().flat_map(|&w| vec![w; channels]));
        let bound = 1.0 - one_kernel(11, channels, &weights, 0.0, 1, Border::Periodic).validity().margin;
        assert!((1.0..1.01).contains(&(bound / (channels as f64 * peak))), "{bound} against {peak}");
    }
}

#[test]
fn an_invalid_model_has_a_witness_and_no_density() {
    // One such unit is harmless, with ‖w‖² = 0.36, but overlapping ones reach 1.44.
    let weights = [0.3, -0.3, 0.3, -0.3];
    for border in [Border::Periodic, Border::Valid] {
        let model = one_kernel(2, 1, &weights, 0.0, 1, border);
        let Validity { verdict, margin, witness } = model.validity().clone();
        assert!(verdict == Verdict::Invalid && (margin + 0.44).abs() < 0.01, "{verdict} {margin}");
        let witness = witness.unwrap();
        let dense =
            model.definition.unrolled([witness.direction.len().isqrt(); 2], |at| witness.spikes[at]).unwrap();
        let precision = dense.given_hidden(&vec![1.0; dense.hidden_bias.len()], None).unwrap().precision;
        let along = (0..dense.dim())
            .map(|col| witness.direction[col] * dot(precision.col_as_slice(col), &witness.direction));
        assert_close([along.sum::<f64>()], &[witness.eigenvalue], 1e-9);
        assert!(witness.eigenvalue < 0.0);
        assert!(matches!(
            model.sample(1, [8, 8], 1, 0, &Context::new()).map(Vec::from_iter),
            Err(Error::InvalidModel(_))
        ));
        assert!(matches!(model.log_z([8, 8], &Context::new()), Err(Error::InvalidModel(_))));
    }
    assert_eq!(one_kernel(2, 1, &weights, 0.37, 1, Border::Periodic).validity().verdict, Verdict::Valid);
    // Without overlap it is valid, which the bound for stride 1 cannot show.
    assert_eq!(one_kernel(2, 1, &weights, 0.0, 2, Border::Periodic).validity().verdict, Verdict::Unknown);
}

#[test]
fn whitening_has_its_stated_jacobian_inverse_and_transpose() {
    let mut image = noise([20, 24], 2, 1).map(f64::from);
    for at in 2..image.values.len() {
        image.values[at] += 0.6 * image.values[at - 2] + 0.2 * image.values[at - 1] + 3.0;
    }
    let whitening = Whitening::fit(&[image.clone()], 0.8).unwrap();
    for border in [Border::Periodic, Border::Valid] {
        let (small, gradient) = (image.crop([0, 0], [4, 5]), noise([4, 5], 2, 2).map(f64::from));
        let z = whitening.encode(small.clone(), border);
        assert_close(whitening.decode(z.clone(), border).values, &small.values, 1e-10);
        let column = |at: usize| {
            let mut moved = small.clone();
            moved.values[at] += 1.0;
            Vec::from_iter(
                whitening.encode(moved, border).values.iter().zip(&z.values).map(|(moved, z)| moved - z),
            )
        };
        let columns = Vec::from_iter((0..40).map(column));
        let map = crate::kernels::linalg::from_rows(&columns.concat(), 40, 40);
        let log_determinant = crate::kernels::linalg::inverse_and_log_determinant(map.as_ref()).1;
        assert_close([whitening.log_jacobian([4, 5], border)], &[log_determinant], 1e-9);
        let expected = Vec::from_iter(columns.iter().map(|column| dot(column, &gradient.values)));
        assert_close(whitening.pull_back(gradient, border).values, &expected, 1e-9);
    }
}

#[test]
fn log_z_from_the_anchors_agrees_with_annealing_at_the_size_itself() {
    let context = Context::new();
    for (border, stride, size) in [
        (Border::Periodic, 1, [11, 14]),
        (Border::Periodic, 2, [13, 12]),
        (Border::Valid, 1, [15, 12]),
        (Border::Valid, 2, [5, 14]),
    ] {
        let model =
            || ConvModel::new(example(3, Geometry { kernel: 3, channels: 1, stride, border }, true), None);
        let (found, direct) =
            (model().log_z(size, &context).unwrap(), model().estimate_log_z(size, 2e10, &context).unwrap());
        assert!(found.error < 0.5, "{found:?}");
        assert!(
            (found.value - direct.value).abs() < found.error + direct.error,
            "{found:?} against {direct:?}"
        );
    }
}

#[test]
fn many_sizes_share_a_few_annealing_runs() {
    for (border, runs) in [(Border::Periodic, 2), (Border::Valid, 5)] {
        let model =
            ConvModel::new(example(1, Geometry { kernel: 2, channels: 1, stride: 1, border }, true), None);
        for size in (0..64).map(|index| [9 + index / 8, 9 + index % 8]) {
            model.log_z(size, &Context::new()).unwrap();
        }
        assert_eq!((model.known_log_z().len(), locked(&model.anchors).len()), (64, runs));
    }
}
