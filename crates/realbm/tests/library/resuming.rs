//! A fit that is interrupted anywhere goes on to the same bytes, and one that is cut short still gives a model.

use std::sync::atomic::{AtomicUsize, Ordering};

use realbm::data::{Dense, Layout};
use realbm::{
    CheckpointFile, Context, Error, Event, FitOptions, Form, Kind, Method, Result, Sampler, TableModel, fit,
};

use crate::training::{KINDS, scale_mixture, small};

/// A context that has `end` called on it at its event number `count`, not counting warnings.
pub fn ended_at(count: usize, end: fn(&Context)) -> Context {
    let (context, events) = (Context::new(), AtomicUsize::new(0));
    context.clone().with_observer(move |event| {
        if !matches!(event, Event::Warning(_)) && events.fetch_add(1, Ordering::Relaxed) + 1 == count {
            end(&context);
        }
    })
}

/// Interrupt `fit` after a few events, again and again, until it ends. Gives the unbroken fit's bytes.
#[track_caller]
pub fn assert_resumes(case: &str, fit: impl Fn(&Context) -> Result<Vec<u8>>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (whole, file) =
        (fit(&Context::new()).unwrap(), CheckpointFile::new(folder.path().join("fit")).resuming());
    for breaks in 0.. {
        match fit(&ended_at(5 + breaks * breaks, Context::stop).with_checkpoint(file.clone())) {
            Err(Error::Interrupted) => assert!(file.exists().unwrap(), "{case}"),
            resumed => {
                assert!(breaks >= 2 && resumed.unwrap() == whole, "{case}, after {breaks} breaks");
                break;
            }
        }
    }
    whole
}

fn with_missing(mut values: Vec<f64>) -> Vec<f64> {
    values.iter_mut().step_by(17).for_each(|value| *value = f64::NAN);
    values
}

#[test]
fn every_model_and_sampler_resumes_to_the_same_bytes() {
    let (patches, table) = (scale_mixture(1000, 16, 1), with_missing(scale_mixture(150, 3, 1)));
    let samplers = [Sampler::Tempering, Sampler::Cg, Sampler::Hmc, Sampler::Gibbs];
    for (kind, sampler) in KINDS.into_iter().zip(samplers) {
        let mut settings = small(kind, 300);
        for (values, width) in [(&patches, 16), (&table, 3)] {
            let rows = Dense::new(values, width).unwrap();
            assert_resumes(&format!("{kind} of width {width}"), |context| {
                Ok(fit(&rows, None, &settings, context)?.to_bytes())
            });
        }
        (settings.sampler, settings.form) = (sampler, Form::Book);
        settings.method = if kind == Kind::Ssrbm { Method::Cd } else { Method::Pcd };
        let rows = Dense::new(&patches, 16).unwrap();
        assert_resumes(&format!("{kind} by {sampler}"), |context| {
            Ok(fit(&rows, None, &settings, context)?.to_bytes())
        });
    }
}

#[test]
fn a_fit_resumes_through_divergence_and_its_ending() {
    let values = scale_mixture(120, 3, 2);
    let (rows, mut settings) = (Dense::new(&values, 3).unwrap(), small(Kind::Grbm, 400));
    (settings.n_components, settings.estimate_log_z) = (Some(4), true);
    let run = |settings: &_, context: &Context| Ok(fit(&rows, None, settings, context)?.to_bytes());
    assert_resumes("with folds", |context| run(&settings, context));

    (settings.learning_rate, settings.estimate_log_z) = (Some(100.0), false);
    let bytes = assert_resumes("diverging", |context| run(&settings, context));
    assert!(String::from_utf8_lossy(&bytes).contains("diverged"));
}

/// Two columns and one of three categories, which some rows lack.
fn categories() -> (Vec<f64>, Layout) {
    let row = |(row, pair): (usize, &[f64])| {
        let category = (row % 3) as f64;
        [pair[0] + 9.0 * category, pair[1], if row % 20 == 0 { f64::NAN } else { category }]
    };
    let words = |words: [&str; 3]| words.map(str::to_owned).to_vec();
    let layout = Layout::WithCategory { names: words(["x", "y", "by"]), labels: words(["a", "b", "c"]) };
    (scale_mixture(300, 2, 3).chunks(2).enumerate().flat_map(row).collect(), layout)
}

#[test]
fn a_fit_by_category_resumes_and_can_be_cut_short_anywhere() {
    let (values, layout) = categories();
    let (rows, mut settings) = (Dense::new(&values, 3).unwrap().with_layout(layout), small(Kind::Grbm, 250));
    settings.n_components = Some(4);
    let run = |context: &Context| TableModel::fit(&rows, FitOptions::default(), &settings, context);
    let whole = assert_resumes("by category", |context| Ok(run(context)?.to_bytes()));

    for count in [1, 20, 40] {
        let folder = tempfile::tempdir().unwrap();
        let file = CheckpointFile::new(folder.path().join("fit")).resuming();
        let hurried = run(&ended_at(count, Context::cut_short).with_checkpoint(file.clone())).unwrap();
        assert!(String::from_utf8_lossy(&hurried.to_bytes()).contains("interrupted"));
        assert!(hurried.score(&rows, &Context::new()).unwrap().iter().all(|score| score.is_finite()));
        assert!(run(&Context::new().with_checkpoint(file)).unwrap().to_bytes() == whole, "cut at {count}");
    }
}

#[test]
fn a_resumed_fit_does_not_repeat_its_updates() {
    let (folder, values) = (tempfile::tempdir().unwrap(), scale_mixture(500, 3, 4));
    let (rows, settings) = (Dense::new(&values, 3).unwrap(), small(Kind::Mpot, 640));
    let file = CheckpointFile::new(folder.path().join("fit")).resuming();
    let updates = |context: Context| {
        let model = fit(&rows, None, &settings, &context.with_checkpoint(file.clone())).unwrap();
        model.training().unwrap().updates
    };
    let (first, second) =
        (updates(ended_at(20, Context::cut_short)), updates(ended_at(2, Context::cut_short)));
    assert!(100 < first && first < second && second <= first + 16, "{first} and {second}");
}
