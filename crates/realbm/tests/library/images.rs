//! Denoising, inpainting and pooled features.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use realbm::data::{Dense, Image, Patches, Placement};
use realbm::{
    Context, FitOptions, Kind, Model, Parts, Pooling, Restorer, Settings, TableModel, estimate_noise,
};

/// Discs of several shades on a gentle slope.
fn scene(shape: [usize; 3]) -> Vec<f32> {
    let [height, width, channels] = shape;
    let value = |at: usize| {
        let (x, y, channel) = (at / channels % width, at / channels / width, at % channels);
        let inside = ((x % 27) as f32 - 13.0).hypot((y % 23) as f32 - 11.0) - 8.0;
        let shade = 0.15 * ((x / 27 + y / 23 + channel) % 3 + 1) as f32;
        0.2 + 0.2 * x as f32 / width as f32 + shade * (0.5 - inside).clamp(0.0, 1.0)
    };
    (0..height * width * channels).map(value).collect()
}

fn floats(shape: [usize; 3], values: &[f32]) -> Image {
    Image::from_values("scene", shape, None, values).unwrap()
}

fn with_noise(values: &[f32], sigma: f32) -> Vec<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    values.iter().map(|value| value + sigma * random.sample::<f32, _>(StandardNormal)).collect()
}

fn scattered(pixels: usize, share: f64) -> Vec<bool> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    (0..pixels).map(|_| random.random_bool(share)).collect()
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>() / a.len() as f32).sqrt()
}

/// A model of each kind, briefly fitted to grey 4×4 patches.
static MODELS: LazyLock<[Model; 4]> = LazyLock::new(|| {
    let image = floats([90, 90, 1], &with_noise(&scene([90, 90, 1]), 0.005));
    let patches = Patches::new(vec![image], 4, false, Placement::Everywhere, 0).unwrap();
    [Kind::Grbm, Kind::Mcrbm, Kind::Mpot, Kind::Ssrbm].map(|kind| {
        let mut settings = Settings::new(kind);
        (settings.n_updates, settings.early_stopping, settings.estimate_log_z) = (Some(500), false, false);
        realbm::fit(&patches, None, &settings, &Context::new()).unwrap()
    })
});

#[test]
fn the_built_in_prior_removes_most_of_the_noise_on_any_scale_and_any_threads() {
    for shape in [[50, 61, 1], [50, 61, 3]] {
        let (clean, denoise) = (scene(shape), |values: &[f32], sigma, threads| {
            let context = Context::new().with_threads(threads);
            Restorer::default().denoise(&floats(shape, values), sigma, &context).unwrap().image.values()
        });
        let noisy = with_noise(&clean, 0.1);
        let restored = denoise(&noisy, Some(0.1), 1);
        assert!(distance(&restored, &clean) < 0.1 / 3.0, "{}", distance(&restored, &clean));
        assert_eq!(denoise(&noisy, Some(0.1), 3), restored);
        assert_eq!(denoise(&noisy, Some(0.0), 1), noisy);
        for scale in [1e-20, 255.0, 1e30] {
            let scaled: Vec<f32> = noisy.iter().map(|value| value * scale).collect();
            let back: Vec<f32> = denoise(&scaled, None, 1).iter().map(|value| value / scale).collect();
            assert!(distance(&back, &clean) < 0.035, "{} at {scale}", distance(&back, &clean));
        }
        for sigma in [1e-300, 1e300] {
            assert!(denoise(&noisy, Some(sigma), 1).iter().all(|value| value.abs() < 2.0));
        }
    }
}

#[test]
fn tiles_leave_no_seam() {
    // The wide image is cut at x = 390. Its middle, which starts on every pass's lattice, is one tile.
    let middle = |values: &[f32], width, columns: std::ops::Range<usize>| {
        Vec::from_iter(values.chunks(width).flat_map(|row| row[columns.clone()].to_vec()))
    };
    let denoise = |width, values: &[f32]| {
        Restorer::default()
            .denoise(&floats([24, width, 1], values), Some(0.1), &Context::new())
            .unwrap()
            .image
            .values()
    };
    let noisy = with_noise(&scene([24, 780, 1]), 0.1);
    let (tiled, whole) = (denoise(780, &noisy), denoise(240, &middle(&noisy, 780, 240..480)));
    let gap = distance(&middle(&tiled, 780, 384..396), &middle(&whole, 240, 144..156));
    assert!(gap < 0.25 / 256.0, "{gap}");
}

#[test]
fn a_colour_prior_is_used_on_all_channels_at_once() {
    let (shape, context, mut settings) = ([60, 60, 3], Context::new(), Settings::new(Kind::Mpot));
    let clean = scene(shape);
    let patches =
        Patches::new(vec![floats(shape, &with_noise(&clean, 0.005))], 4, true, Placement::Everywhere, 0)
            .unwrap();
    (settings.n_updates, settings.early_stopping, settings.estimate_log_z) = (Some(400), false, false);
    let (model, mut restorer) =
        (realbm::fit(&patches, None, &settings, &context).unwrap(), Restorer::default());
    let model = model.into();
    restorer.prior = Some(&model);
    let denoised = restorer.denoise(&floats(shape, &with_noise(&clean, 0.1)), Some(0.1), &context).unwrap();
    let filled = restorer.inpaint(&floats(shape, &clean), &scattered(3600, 0.3), &context).unwrap();
    let errors = [denoised, filled].map(|restored| distance(&restored.image.values(), &clean));
    assert!(errors[0] < 0.04 && errors[1] < 0.02, "{errors:?}");
}

#[test]
fn every_kind_of_model_is_a_prior_for_grey_and_colour() {
    for (model, shape) in MODELS.iter().flat_map(|model| [(model, [40, 40, 1]), (model, [40, 40, 3])]) {
        let (clean, mut restorer, context) = (scene(shape), Restorer::default(), Context::new());
        let prior = model.clone().into();
        restorer.prior = Some(&prior);
        let denoised =
            restorer.denoise(&floats(shape, &with_noise(&clean, 0.1)), Some(0.1), &context).unwrap();
        let filled = restorer.inpaint(&floats(shape, &clean), &scattered(1600, 0.3), &context).unwrap();
        let errors = [denoised, filled].map(|restored| distance(&restored.image.values(), &clean));
        assert!(errors[0] < 0.05 && errors[1] < 0.025, "{errors:?} by the {} in {shape:?}", model.kind());
    }
}

#[test]
fn a_mixture_restores_each_patch_with_the_part_that_suits_it() {
    // Stripes run across on the left, and down on the right.
    let stripe = |at: usize| 0.5 + 0.3 * (0.9 * if at % 80 < 40 { at / 80 } else { at % 80 } as f32).sin();
    let (shape, clean, context) = ([80, 80, 1], Vec::from_iter((0..6400).map(stripe)), Context::new());
    let patches =
        Patches::new(vec![floats(shape, &with_noise(&clean, 0.01))], 4, false, Placement::Everywhere, 0);
    let mut settings = Settings::new(Kind::Mpot);
    (settings.mixture, settings.n_updates, settings.estimate_log_z) =
        (Some(Parts::Count(3)), Some(600), false);
    let mixture = TableModel::fit(&patches.unwrap(), FitOptions::default(), &settings, &context).unwrap();
    let errors = |prior: &TableModel| {
        let mut restorer = Restorer::default();
        (restorer.prior, restorer.uncertainty) = (Some(prior), true);
        let denoised =
            restorer.denoise(&floats(shape, &with_noise(&clean, 0.1)), Some(0.1), &context).unwrap();
        let filled = restorer.inpaint(&floats(shape, &clean), &scattered(6400, 0.3), &context).unwrap();
        let spread = distance(denoised.deviations.as_ref().unwrap(), &[0.0; 6400]);
        let [noisy, holed] = [denoised, filled].map(|restored| distance(&restored.image.values(), &clean));
        [noisy, holed, spread]
    };
    let (all, heaviest) = (errors(&mixture), errors(&mixture.parts()[0].clone().into()));
    assert!(
        all[0] < heaviest[0].min(0.05) && all[1] < heaviest[1].min(0.025),
        "{all:?} against {heaviest:?}"
    );
    assert!((0.5..2.0).contains(&(all[2] / all[0])), "the stated spread is not the error: {all:?}");
}

#[test]
fn the_noise_is_estimated_within_its_sampling_error() {
    let mut noisy = with_noise(&scene([200, 200, 1]), 0.03);
    // A painted border has no noise.
    noisy[..200 * 40].fill(0.5);
    // 1,500 blocks, which overlap, hold about 5,000 independent fine coefficients: an error of 1%.
    let estimate = estimate_noise(&floats([200, 200, 1], &noisy)).unwrap();
    assert!((estimate / 0.03 - 1.0).abs() < 0.04, "{estimate}");
    assert!(estimate_noise(&floats([9, 9, 1], &[0.5; 81])).unwrap() < 1e-9);
}

#[test]
fn inpainting_ignores_what_is_missing_and_keeps_the_rest() {
    let (shape, context) = ([48, 52, 3], Context::new());
    let (clean, missing) = (scene(shape), scattered(48 * 52, 0.5));
    let fill = |scribble: f32| {
        let spoiled =
            clean.iter().enumerate().map(|(at, &value)| if missing[at / 3] { scribble } else { value });
        Restorer::default()
            .inpaint(&floats(shape, &Vec::from_iter(spoiled)), &missing, &context)
            .unwrap()
            .image
    };
    assert_eq!(fill(0.0), fill(1e6));
    let filled = fill(0.0).values();
    assert!((0..clean.len()).all(|at| missing[at / 3] || filled[at] == clean[at]));
    assert!(distance(&filled, &clean) < 0.02, "{}", distance(&filled, &clean));
}

#[test]
fn an_edge_is_carried_across_a_scratch_and_a_slope_across_a_large_hole() {
    let fill = |value: &dyn Fn(usize, usize) -> f32, hole: &dyn Fn(usize, usize) -> bool| {
        let clean: Vec<f32> = (0..96 * 96).map(|pixel| value(pixel % 96, pixel / 96)).collect();
        let missing: Vec<bool> = (0..96 * 96).map(|pixel| hole(pixel % 96, pixel / 96)).collect();
        let filled =
            Restorer::default().inpaint(&floats([96, 96, 1], &clean), &missing, &Context::new()).unwrap();
        filled.image.values().iter().zip(clean).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    // A smooth fill would be off by nearly half the step, 0.3, beside the edge.
    let scratch = fill(&|x, _| if x < 48 { 0.2 } else { 0.8 }, &|_, y| (46..50).contains(&y));
    let hole = fill(&|x, y| (x + y) as f32 / 192.0, &|x, y| (24..72).contains(&x) && (24..72).contains(&y));
    assert!(scratch < 0.1 && hole < 0.03, "{scratch} and {hole}");
}

#[test]
fn deviations_are_of_the_size_of_the_errors() {
    let (shape, context, mut restorer) = ([48, 48, 1], Context::new(), Restorer::default());
    let (clean, missing, zeros) = (scene(shape), scattered(48 * 48, 0.5), vec![0.0; 48 * 48]);
    restorer.uncertainty = true;
    let denoised = restorer.denoise(&floats(shape, &with_noise(&clean, 0.1)), Some(0.1), &context).unwrap();
    let filled = restorer.inpaint(&floats(shape, &clean), &missing, &context).unwrap();
    let uncertain: Vec<bool> = filled.deviations.iter().flatten().map(|&deviation| deviation > 0.0).collect();
    assert_eq!(uncertain, missing);
    for restored in [denoised, filled] {
        let ratio =
            distance(&restored.deviations.unwrap(), &zeros) / distance(&restored.image.values(), &clean);
        assert!((0.5..2.0).contains(&ratio), "{ratio}");
    }
}

#[test]
fn pooled_features_are_roots_of_the_mean_features_of_each_cells_patches() {
    let (shape, context, mut pooling) = ([25, 31, 1], Context::new(), Pooling::default());
    let values = with_noise(&scene(shape), 0.01);
    pooling.stride = 2;
    for model in &*MODELS {
        let pooled = model
            .pooled_features(vec![floats(shape, &values); 2], pooling, &context)
            .map(Vec::from_iter)
            .unwrap();
        let cells = [(0..5, 0..7), (0..5, 7..14), (5..11, 0..7), (5..11, 7..14)];
        assert_eq!(pooled.len(), 2 * 4 * model.n_hidden());
        for (found, (down, across)) in pooled.chunks(model.n_hidden()).zip(cells.iter().cycle().cloned()) {
            let corners = down.flat_map(|y| across.clone().map(move |x| 2 * (y * 31 + x)));
            let patches: Vec<f32> = corners
                .flat_map(|corner| (0..16).map(move |at| corner + at / 4 * 31 + at % 4))
                .map(|at| values[at])
                .collect();
            let each =
                model.transform(&Dense::new(&patches, 16).unwrap(), &context).map(Vec::from_iter).unwrap();
            for (unit, found) in found.iter().enumerate() {
                let mean =
                    each[unit..].iter().step_by(model.n_hidden()).sum::<f32>() / (patches.len() / 16) as f32;
                assert!((found.powi(4) - mean).abs() < 1e-5 * (1.0 + mean), "{found} against {mean}");
            }
        }
    }
}

#[test]
fn noisy_patches_get_the_defaults_of_clean_ones() {
    let [clean, noisy] = [0.001, 0.1].map(|sigma| {
        let image = floats([60, 60, 3], &with_noise(&scene([60, 60, 3]), sigma));
        let patches = Patches::new(vec![image], 3, true, Placement::Grid, 0).unwrap();
        let mut settings = Settings::new(Kind::Grbm);
        (settings.n_updates, settings.estimate_log_z, settings.early_stopping) = (Some(1), false, false);
        realbm::fit(&patches, None, &settings, &Context::new()).unwrap().training().unwrap().settings.clone()
    });
    assert_eq!(noisy.sampler, realbm::Sampler::Hmc);
    assert_eq!(noisy, clean);
}
