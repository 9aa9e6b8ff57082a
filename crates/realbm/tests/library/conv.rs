//! The convolutional ssRBM, trained.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use realbm::conv::{self, ConvModel, ImageRows};
use realbm::data::Dense;
use realbm::{Border, Context, FitOptions, Kind, Method, Result, Settings, Verdict};

use crate::resuming::{assert_resumes, ended_at};

const PERIOD: usize = 6;

/// Upright stripes of random phase in unit noise, with their first channel's amplitude 4.
fn stripes(count: usize, [height, width, channels]: [usize; 3], seed: u64) -> Vec<f64> {
    let (mut random, mut values) = (Xoshiro256PlusPlus::seed_from_u64(seed), Vec::new());
    for _ in 0..count {
        let phase: f64 = random.random();
        values.extend((0..height * width * channels).map(|at| {
            let wave = (TAU * ((at / channels % width) as f64 / PERIOD as f64 + phase)).sin();
            10.0 + 4.0 * wave / (1 + at % channels) as f64 + random.sample::<f64, _>(StandardNormal)
        }));
    }
    values
}

fn on<T>(values: &[f64], shape: [usize; 3], work: impl FnOnce(&ImageRows<'_>) -> Result<T>) -> Result<T> {
    work(&ImageRows::new(&Dense::new(values, shape.iter().product())?, shape)?)
}

fn settings(kernel: usize, updates: u64) -> Settings {
    let mut settings = Settings::new(Kind::ConvSsrbm);
    (settings.kernel_size, settings.n_updates, settings.estimate_log_z) =
        (Some(kernel), Some(updates), false);
    settings
}

fn fit(values: &[f64], shape: [usize; 3], settings: &Settings) -> Result<ConvModel> {
    on(values, shape, |images| conv::fit(images, None, settings, &Context::new()))
}

/// Between each grey pixel and the one so far down and across, wrapping around.
fn correlation(image: &[f64], width: usize, [down, across]: [usize; 2]) -> f64 {
    let mean = image.iter().sum::<f64>() / image.len() as f64;
    let partner = |at: usize| (at / width + down) * width % image.len() + (at + across) % width;
    let sum = |other: &dyn Fn(usize) -> usize| {
        (0..image.len()).map(|at| (image[at] - mean) * (image[other(at)] - mean)).sum::<f64>()
    };
    sum(&partner) / sum(&|at| at)
}

#[test]
fn samples_from_noise_have_the_texture_and_no_seam() {
    let model = fit(&stripes(4, [40, 40, 1], 0), [40, 40, 1], &settings(7, 800)).unwrap();
    assert_eq!(model.validity().verdict, Verdict::Valid);
    let samples = model.sample(4, [24, 36], model.sweeps(), 1, &Context::new()).map(Vec::from_iter).unwrap();
    // In the data these are 8/9, −8/9 and 8/9; in the noise that chains start from, 0.
    for (shift, sign) in [([3, 0], 1.0), ([0, PERIOD / 2], -1.0), ([0, PERIOD], 1.0)] {
        let mean = samples.chunks(24 * 36).map(|image| correlation(image, 36, shift)).sum::<f64>() / 4.0;
        assert!(sign * mean > 0.7, "{mean} at {shift:?}");
    }
    let step = |upper: usize, lower: usize| {
        let one = |image: &[f64]| {
            (0..36).map(|x| (image[upper * 36 + x] - image[lower * 36 + x]).powi(2)).sum::<f64>()
        };
        samples.chunks(24 * 36).map(one).sum::<f64>()
    };
    // A mean of 144 squares has a relative error of 0.12; a seam would be nine times as rough.
    let inside = (0..23).map(|y| step(y, y + 1)).sum::<f64>() / 23.0;
    assert!(step(23, 0) < 1.6 * inside, "{} against {inside}", step(23, 0));
}

#[test]
fn eleven_small_images_train_at_the_default_rate() {
    let shape = [13, 17, 1];
    let (data, fresh) = (stripes(11, shape, 0), stripes(30, shape, 1));
    // The same pixels, with the same histogram, in another order.
    let jumbled = Vec::from_iter((0..fresh.len()).map(|at| fresh[at * 101 % fresh.len()]));
    for (kernel, border) in
        [(3, Border::Periodic), (8, Border::Periodic), (3, Border::Valid), (8, Border::Valid)]
    {
        let mut settings = settings(kernel, 300);
        (settings.batch_size, settings.border) = (Some(10), Some(border));
        let (model, context) = (fit(&data, shape, &settings).unwrap(), Context::new());
        assert_eq!(model.validity().verdict, Verdict::Valid);
        let free_energy = |x: &[f64]| {
            let z = on(x, shape, |x| model.to_model_space(x, &context).map(Vec::from_iter)).unwrap();
            on(&z, shape, |z| model.free_energy(z, &context)).unwrap()
        };
        assert!(free_energy(&fresh).iter().zip(free_energy(&jumbled)).all(|(&real, jumbled)| real < jumbled));
        let samples = model.sample(8, [13, 17], model.sweeps(), 0, &context).map(Vec::from_iter).unwrap();
        let spread = (samples.iter().map(|x| (x - 10.0).powi(2)).sum::<f64>() / samples.len() as f64).sqrt();
        assert!(
            (2.0..4.5).contains(&spread),
            "{spread} against 3, with kernel {kernel} and a {border} border"
        );
    }
}

#[test]
fn a_fit_beats_the_gaussian_and_follows_the_units() {
    let (shape, context) = ([8, 12, 1], Context::new());
    let dots = |count: usize, seed| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let pixel = |_| 8.0 * f64::from(random.random_bool(0.06)) + random.sample::<f64, _>(StandardNormal);
        Vec::from_iter((0..count * 96).map(pixel))
    };
    let (data, fresh, mut settings) = (dots(200, 0), dots(400, 1), settings(2, 800));
    (settings.border, settings.estimate_log_z) = (Some(Border::Valid), true);
    let evaluate = |factor: f64| {
        let scaled = |values: &[f64]| Vec::from_iter(values.iter().map(|x| factor * x + 1000.0));
        let model = fit(&scaled(&data), shape, &settings).unwrap();
        assert_eq!(model.known_log_z().len(), 1);
        on(&scaled(&fresh), shape, |images| model.evaluate(images, &context)).unwrap()
    };
    let (plain, scaled) = (evaluate(1.0), evaluate(100.0));
    // No model can beat the entropy of the noise and of the dots.
    let (best, slack) = (
        -96.0 * (0.5 * (1.0 + TAU.ln()) - 0.06 * 0.06f64.ln() - 0.94 * 0.94f64.ln()),
        plain.log_z_error + 4.0 * plain.standard_error,
    );
    assert!(plain.log_likelihood < best + slack, "{plain:?}");
    assert!(plain.log_likelihood > plain.gaussian_log_likelihood.unwrap() + slack, "{plain:?}");
    let gap = plain.log_likelihood - scaled.log_likelihood - 96.0 * 100f64.ln();
    assert!(gap.abs() < plain.log_z_error + scaled.log_z_error, "{plain:?} {scaled:?}");
}

#[test]
fn threads_and_files_change_nothing() {
    let shape = [70, 20, 3];
    let data = stripes(2, shape, 0);
    for (stride, border, method) in [(1, Border::Periodic, Method::Pcd), (2, Border::Valid, Method::Cd)] {
        let mut settings = settings(4, 20);
        (settings.stride, settings.border, settings.method) = (Some(stride), Some(border), method);
        let [one, three] = [1, 3].map(|threads| {
            let context = Context::new().with_threads(threads);
            let mut model =
                on(&data, shape, |images| conv::fit(images, Some(images), &settings, &context)).unwrap();
            if threads > 1 {
                model = ConvModel::from_bytes(&model.to_bytes()).unwrap();
            }
            let maps =
                on(&data, shape, |images| model.transform(images, &context).map(Vec::from_iter)).unwrap();
            (model.to_bytes(), model.sample(2, [80, 10], 5, 0, &context).map(Vec::from_iter).unwrap(), maps)
        });
        assert!(one == three);
    }
}

#[test]
fn a_fit_resumes_to_the_same_bytes_or_is_cut_short() {
    let (data, settings) = (stripes(3, [16, 16, 2], 0), settings(3, 60));
    let run =
        |context: &Context| on(&data, [16, 16, 2], |images| conv::fit(images, None, &settings, context));
    assert_resumes("conv", |context| Ok(run(context)?.to_bytes()));
    let brief = run(&ended_at(30, Context::cut_short)).unwrap();
    assert_eq!(
        brief.training().unwrap().warnings,
        ["the fit was interrupted after 30 updates, 50% of its budget, and finished in haste"]
    );
}

#[test]
fn a_huge_rate_gives_a_finite_model_or_names_the_rate() {
    let data = stripes(3, [16, 16, 1], 0);
    for seed in 0..20 {
        let mut settings = settings(3, 60);
        (settings.learning_rate, settings.seed) = (Some(if seed < 16 { 0.6 } else { 1e30 }), seed);
        match fit(&data, [16, 16, 1], &settings) {
            Ok(model) => assert!(
                model
                    .sample(1, [8, 8], 20, 0, &Context::new())
                    .map(Vec::from_iter)
                    .unwrap()
                    .iter()
                    .all(|x| x.is_finite())
            ),
            Err(error) => {
                assert!(error.message().settings().eq(["learning_rate"]), "{error}")
            }
        }
    }
}

#[test]
fn a_fit_that_diverges_goes_back_and_resumes_to_the_same_bytes() {
    let (data, mut settings) = (stripes(3, [16, 16, 1], 0), settings(3, 200));
    settings.learning_rate = Some(2e4);
    let bytes = assert_resumes("diverging", |context| {
        on(&data, [16, 16, 1], |images| Ok(conv::fit(images, None, &settings, context)?.to_bytes()))
    });
    let model = ConvModel::from_bytes(&bytes).unwrap();
    assert!(model.training().unwrap().warnings[0].contains("went back"));
    assert!(model.sample(1, [8, 8], 20, 0, &Context::new()).unwrap().iter().all(|x| x.is_finite()));
}

#[test]
fn images_are_cropped_by_their_weights() {
    // The second image is the first on its side.
    const SIDE: usize = 48;
    let upright = stripes(1, [SIDE, SIDE, 1], 1);
    let turned = (0..SIDE * SIDE).map(|at| upright[at % SIDE * SIDE + at / SIDE]);
    let data = Vec::from_iter(upright.iter().copied().chain(turned));
    for (weights, along) in [([1.0, 0.02], [PERIOD / 2, 0]), ([0.02, 1.0], [0, PERIOD / 2])] {
        let options = FitOptions { weights: Some(&weights), ..FitOptions::default() };
        let fit =
            |images: &ImageRows<'_>| ConvModel::fit(images, options, &settings(7, 500), &Context::new());
        let model = on(&data, [SIDE, SIDE, 1], fit).unwrap();
        let drawn = Vec::from_iter(model.sample(1, [SIDE, SIDE], 300, 0, &Context::new()).unwrap());
        // Half a period along the stripes the data's correlation is 0.89, and across them −0.89.
        assert!(correlation(&drawn, SIDE, along) > 0.5, "{weights:?}");
    }
}
