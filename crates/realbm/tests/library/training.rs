//! Every way of training gives a sound model, and the same one at any thread count.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use realbm::data::{Dense, Layout};
use realbm::{Context, Error, Form, Kind, Method, Model, Precision, Sampler, Settings, Trainer, fit};

pub const KINDS: [Kind; 4] = [Kind::Grbm, Kind::Mcrbm, Kind::Mpot, Kind::Ssrbm];

/// Correlated normal rows, each with a contrast of its own, as image patches have.
pub fn scale_mixture(rows: usize, width: usize, seed: u64) -> Vec<f64> {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut values = Vec::new();
    for _ in 0..rows {
        let (contrast, mut level) = (random.random_range(-2.0..1.0f64).exp(), 0.0);
        values.extend((0..width).map(|_| {
            level = 0.7 * level + random.sample::<f64, _>(StandardNormal);
            contrast * level
        }));
    }
    values
}

pub fn small(kind: Kind, updates: u64) -> Settings {
    let mut settings = Settings::new(kind);
    (settings.n_updates, settings.n_chains, settings.batch_size) = (Some(updates), Some(64), Some(70));
    settings.estimate_log_z = false;
    settings
}

/// The model's gain over a Gaussian on fresh rows. The true density gains about 8 nats.
fn gain(settings: &Settings) -> (Model, f64) {
    let (train, test, context) = (scale_mixture(4000, 16, 1), scale_mixture(2000, 16, 2), Context::new());
    let mut settings = settings.clone();
    settings.n_components = Some(if settings.kind == Kind::Grbm { 256 } else { 32 });
    settings.estimate_log_z = true;
    let model = fit(&Dense::new(&train, 16).unwrap(), None, &settings, &context).unwrap();
    let found = model.evaluate(&Dense::new(&test, 16).unwrap(), &context).unwrap();
    (model, found.log_likelihood - found.log_z_error - found.gaussian_log_likelihood.unwrap())
}

#[test]
fn each_form_of_each_model_beats_a_gaussian() {
    for (kind, form) in KINDS.into_iter().flat_map(|kind| [(kind, Form::Full), (kind, Form::Book)]) {
        // The GRBM can only make heavy tails out of many units.
        let mut settings = small(kind, if kind == Kind::Grbm { 3000 } else { 1500 });
        settings.form = form;
        let (model, gain) = gain(&settings);
        assert!(gain > if kind == Kind::Grbm { 0.3 } else { 2.0 }, "the {form} {kind} gains {gain}");
        let params = model.params();
        let all = |name: &str, allowed: &[f64]| {
            params.arrays[name].values.iter().all(|value| allowed.contains(value))
        };
        if form == Form::Book {
            assert!(all("visible_bias", &[0.0]));
            assert!(
                !params.arrays.contains_key("pooling")
                    || all("precision", &[1.0]) && all("offsets", &[0.0]) && all("pooling", &[0.0, 1.0])
            );
        }
    }
}

#[test]
fn each_sampler_and_method_trains() {
    let ways = [
        (Sampler::Hmc, Method::Pcd),
        (Sampler::Cg, Method::Pcd),
        (Sampler::Tempering, Method::Pcd),
        (Sampler::Gibbs, Method::Cd),
    ];
    for (sampler, method) in ways {
        let mut settings = small(Kind::Mcrbm, 600);
        (settings.sampler, settings.method, settings.n_cov, settings.n_leapfrog) =
            (sampler, method, Some(32), 8);
        settings.n_steps = Some(if method == Method::Cd { 5 } else { 1 });
        let gain = gain(&settings).1;
        assert!(gain > 2.0, "{method} with {sampler} gains {gain}");
    }
}

#[test]
fn the_grbms_precision_is_fixed_shared_or_free() {
    let values = scale_mixture(500, 4, 3);
    let distinct = |precision| {
        let mut settings = small(Kind::Grbm, 100);
        (settings.precision, settings.self_term, settings.early_stopping) = (precision, true, false);
        let params =
            fit(&Dense::new(&values, 4).unwrap(), None, &settings, &Context::new()).unwrap().params();
        assert!(params.self_term);
        let mut values = params.arrays["precision"].values.clone();
        values.dedup();
        values
    };
    assert_eq!(distinct(Precision::Fixed), [1.0]);
    assert!(matches!(distinct(Precision::Shared)[..], [shared] if shared != 1.0));
    assert_eq!(distinct(Precision::Diagonal).len(), 4);
}

#[test]
fn a_seed_gives_the_same_bytes_at_any_thread_count() {
    let values = scale_mixture(1500, 40, 4);
    let rows = Dense::new(&values, 40).unwrap();
    for kind in KINDS {
        let mut settings = small(kind, 40);
        // Large enough that every product is split, and that rows are padded.
        settings.n_components = Some(256);
        settings.n_cov = matches!(kind, Kind::Mcrbm | Kind::Mpot).then_some(256);
        let run = |threads, seed| {
            let (context, mut settings) = (Context::new().with_threads(threads), settings.clone());
            settings.seed = seed;
            let model = fit(&rows, None, &settings, &context).unwrap();
            assert_eq!(
                model.training().unwrap().warnings.iter().find(|warning| warning.contains("diverged")),
                None
            );
            model.to_bytes()
        };
        let first = run(1, 7);
        assert!(first == run(2, 7) && first == run(5, 7) && first != run(1, 8), "{kind}");
    }
}

#[test]
fn log_z_and_samples_are_the_same_at_any_thread_count() {
    let values = scale_mixture(500, 5, 5);
    let run = |threads| {
        let context = Context::new().with_threads(threads);
        let model = fit(&Dense::new(&values, 5).unwrap(), None, &small(Kind::Mpot, 50), &context).unwrap();
        (model.log_z(&context).unwrap(), model.sample(100, 3, &context).unwrap())
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn a_patch_models_density_and_gradient_cover_the_patch_mean() {
    let (values, context) = (scale_mixture(3000, 16, 6), Context::new());
    let rows = Dense::new(&values, 16).unwrap().with_layout(Layout::Patches { side: 4, channels: 1 });
    let model = fit(&rows, None, &small(Kind::Mpot, 200), &context).unwrap();
    assert_eq!((model.width(), model.dim()), (16, 15));
    let (row, step) = (&values[..16], 1e-3);
    let slopes = model.grad_log_density(&Dense::new(row, 16).unwrap(), &context).map(Vec::from_iter).unwrap();
    for (entry, slope) in slopes.into_iter().enumerate() {
        let moved: Vec<f64> = [-step, step]
            .iter()
            .flat_map(|by| (0..16).map(move |index| row[index] + by * f64::from(index == entry)))
            .collect();
        let scores = model.score(&Dense::new(&moved, 16).unwrap(), &context).unwrap();
        assert!(((scores[1] - scores[0]) / (2.0 * step) - slope).abs() < 0.02 + 0.01 * slope.abs());
    }
}

#[test]
fn a_stopped_context_interrupts_and_leaves_the_trainer_usable() {
    let (values, context, stopped) = (scale_mixture(300, 3, 7), Context::new(), Context::new());
    let rows = Dense::new(&values, 3).unwrap();
    let mut trainer =
        Trainer::new(&rows, realbm::FitOptions::default(), &small(Kind::Grbm, 100), &context).unwrap();
    trainer.run(&rows, None, 0.5, &context).unwrap();
    stopped.stop();
    assert!(matches!(trainer.run(&rows, None, 1.0, &stopped), Err(Error::Interrupted)));
    assert_eq!(trainer.model().unwrap().training().unwrap().updates, 50);
}
