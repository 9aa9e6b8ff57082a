//! Fitting a mixture.

use realbm::data::{Dense, Layout};
use realbm::{
    CheckpointFile, Context, Error, FitOptions, Form, Kind, Parts, Result, Rounds, Settings, TableModel,
    Trainer,
};

use crate::gaps::{moved, rows, with_missing};
use crate::resuming::ended_at;
use crate::tables::{column, defaults, mean, share, table};
use crate::training::{KINDS, scale_mixture};

/// A fifth of the rows lie far from the others, along a line.
fn two_groups(count: usize, seed: u64) -> Vec<f64> {
    table(count, moved(seed), |dice| match (dice.uniform() < 0.2, dice.normal(), dice.normal()) {
        (true, along, across) => [12.0 + along, along + 0.3 * across],
        (false, x, y) => [x, y],
    })
}

/// The mean log density of those rows under their own distribution.
fn best_score() -> f64 {
    0.8 * 0.8f64.ln() + 0.2 * (0.2f64 / 0.3).ln() - std::f64::consts::TAU.ln() - 1.0
}

fn mixed(kind: Kind, parts: Parts, updates: u64) -> Settings {
    let mut settings = defaults(kind, moved(0));
    (settings.mixture, settings.n_updates) = (Some(parts), Some(updates));
    settings
}

/// A GRBM's, whose log Z is a short sum.
fn quick(parts: Parts) -> Settings {
    let mut settings = mixed(Kind::Grbm, parts, 400);
    settings.n_components = Some(4);
    settings
}

fn try_fit(values: &[f64], width: usize, settings: &Settings, context: &Context) -> Result<TableModel> {
    TableModel::fit(&rows(values, width), FitOptions::default(), settings, context)
}

fn fit(values: &[f64], width: usize, settings: &Settings) -> TableModel {
    try_fit(values, width, settings, &Context::new()).unwrap()
}

fn score(model: &TableModel, values: &[f64]) -> Vec<f64> {
    model.score(&rows(values, model.width()), &Context::new()).unwrap().to_vec()
}

/// Within four standard errors of a share of `count` draws.
fn is_near(found: f64, exact: f64, count: f64) -> bool {
    (found - exact).abs() < 4.0 * (exact * (1.0 - exact) / count).sqrt()
}

#[test]
fn a_mixture_of_each_kind_integrates_to_one_and_keeps_the_groups_shares() {
    const STEP: f64 = 0.1;
    let grid = Vec::from_iter(
        (-90..210).flat_map(|x| (-90..90).flat_map(move |y| [x, y].map(|at| STEP * f64::from(at)))),
    );
    let (train, test) = (two_groups(3000, 1), two_groups(4000, 2));
    for (kind, form) in KINDS.map(|kind| (kind, Form::Full)).into_iter().chain([(Kind::Mcrbm, Form::Book)]) {
        let mut settings = mixed(kind, Parts::Count(2), 600);
        settings.form = form;
        let model = fit(&train, 2, &settings);
        let error = model.known_log_z().unwrap().error;
        let mass = score(&model, &grid).iter().map(|score| score.exp() * STEP * STEP).sum::<f64>();
        assert!(mass.ln().abs() < error + 0.005 && error < 0.1, "{kind}: mass {mass}, error {error}");
        assert!(is_near(model.weights()[1], 0.2, 2700.0), "{kind}: {:?}", model.weights());
        let drawn = column(&Vec::from_iter(model.sample(4000, 1, &Context::new()).unwrap()), 2, 0);
        assert!(is_near(share(&drawn, |x| x > 6.0), model.weights()[1], 4000.0), "{kind}");
        // A score's deviation is about 1, so their mean's is 0.016.
        let nats = mean(&score(&model, &test));
        assert!((nats - best_score()).abs() < 0.1, "{kind}: {nats} for {}", best_score());
    }
}

#[test]
fn auto_finds_separated_groups_and_leaves_a_gaussian_whole() {
    let five = table(4000, moved(1), |dice| {
        let group = (5.0 * dice.uniform()).floor();
        std::array::from_fn::<_, 6, _>(|cell| dice.normal() + if cell as f64 == group { 14.0 } else { 0.0 })
    });
    let model = fit(&five, 6, &quick(Parts::Auto));
    let held_out = model.training().unwrap().held_out_log_likelihood.unwrap();
    // The deviation of a score is √3, and 400 rows are held out.
    let exact = -5f64.ln() - 3.0 * (std::f64::consts::TAU.ln() + 1.0);
    assert!(
        (5..=7).contains(&model.parts().len()) && (held_out - exact).abs() < 0.4,
        "{held_out} for {exact}"
    );

    let gaussian = table(2000, moved(2), |dice| [dice.normal(), dice.normal(), dice.normal()]);
    let (model, mut plain) = (fit(&gaussian, 3, &quick(Parts::Auto)), quick(Parts::Auto));
    plain.mixture = None;
    assert_eq!(model.single().unwrap().params(), fit(&gaussian, 3, &plain).parts()[0].params());
    assert!(
        model
            .training()
            .unwrap()
            .choices
            .iter()
            .any(|choice| choice.topic == "parts" && choice.chosen == "1")
    );
}

#[test]
fn one_gross_row_among_the_held_out_does_not_hide_the_groups() {
    let (values, mut valid) = (two_groups(1500, 1), two_groups(300, 2));
    valid[..2].copy_from_slice(&[-300.0, 400.0]);
    let valid = rows(&valid, 2);
    let options = FitOptions { valid: Some(&valid as _), ..FitOptions::default() };
    let data = rows(&values, 2);
    let (rounds, ..) = Rounds::start(&data, options, 1500, &quick(Parts::Auto), &Context::new()).unwrap();
    assert!(rounds.parts().len() > 1);
}

#[test]
fn a_sample_of_a_large_table_keeps_a_rare_group_and_finds_the_heavy_rows() {
    let far = |row: usize| row.is_multiple_of(250);
    let mut values = table(200_000, moved(1), |dice| [dice.normal(), dice.normal()]);
    values.chunks_mut(2).step_by(250).for_each(|row| row[0] += 40.0);
    let weights = Vec::from_iter((0..200_000).map(|row| if far(row) { 3.0 * 249.0 } else { 1.0 }));
    for (weights, exact, count) in [(None, 0.004, 8000.0), (Some(&weights[..]), 0.25, 8000.0)] {
        let options = FitOptions { weights, ..FitOptions::default() };
        let model =
            TableModel::fit(&rows(&values, 2), options, &quick(Parts::Count(2)), &Context::new()).unwrap();
        assert!(is_near(model.weights()[1], exact, count), "{:?}", model.weights());
    }
}

#[test]
fn auto_is_not_taken_in_by_one_model_whose_log_z_misses_a_far_group() {
    let far = |count, seed| {
        table(count, moved(seed), |dice| {
            let at = if dice.uniform() < 0.3 { 1000.0 } else { 0.0 };
            [(); 3].map(|()| at + dice.normal())
        })
    };
    let model = fit(&far(1000, 1), 3, &mixed(Kind::Mcrbm, Parts::Auto, 300));
    let exact = 0.3 * 0.3f64.ln() + 0.7 * 0.7f64.ln() - 1.5 * (std::f64::consts::TAU.ln() + 1.0);
    let nats = mean(&score(&model, &far(2000, 2)));
    assert!(model.is_mixture() && (nats - exact).abs() < 0.2, "{nats} for {exact}");
}

#[test]
fn a_group_that_always_lacks_a_column_gets_its_own_part() {
    let values = table(1500, moved(1), |dice| match dice.uniform() < 0.3 {
        true => [9.0 + dice.normal(), 9.0 + dice.normal(), f64::NAN],
        false => [(); 3].map(|()| dice.normal()),
    });
    let model = fit(&values, 3, &quick(Parts::Count(2)));
    let chances = model.probabilities(&rows(&[9.0, 9.0, f64::NAN], 3), &Context::new()).unwrap();
    assert!(chances[[0, 1]] > 0.99 && is_near(model.weights()[1], 0.3, 1350.0), "{:?}", model.weights());
}

#[test]
fn a_part_cannot_collapse_onto_a_repeated_value() {
    let values = table(2000, moved(1), |dice| [dice.normal(), f64::from(dice.uniform() < 0.5)]);
    let nats = mean(&score(&fit(&values, 2, &quick(Parts::Count(4))), &values));
    // With a cell's noise of width 1 the rows have −2.11 nats, and a smooth bump is a little higher in the middle.
    assert!(nats < -1.5, "{nats}");
}

#[test]
fn p_values_of_fresh_rows_are_uniform_and_survive_the_file() {
    let (model, context) = (fit(&two_groups(12_000, 1), 2, &quick(Parts::Count(2))), Context::new());
    let (copy, fresh) = (TableModel::from_bytes(&model.to_bytes()).unwrap(), two_groups(4000, 2));
    let p_values = model.p_values(&rows(&fresh, 2), &context).unwrap();
    let count = 1.0 / (1.0 / 4000.0 + 1.0 / model.calibration_rows() as f64);
    for level in [0.02, 0.2, 0.7] {
        assert!(is_near(share(&p_values.to_vec(), |p| p < level), level, count), "at {level}");
    }
    assert!(
        model.calibration_rows() > 1000 && copy.p_values(&rows(&fresh, 2), &context).unwrap() == p_values
    );
    assert!(copy.to_bytes() == model.to_bytes() && copy.training() == model.training());
    let refusal = realbm::Model::from_bytes(&model.to_bytes()).unwrap_err().to_string();
    assert!(refusal.contains("holds a mixture"), "{refusal}");
}

#[test]
fn missing_cells_weights_and_a_warm_start_all_reach_the_parts() {
    let (values, settings, context) = (two_groups(2000, 1), quick(Parts::Count(2)), Context::new());
    let gapped = fit(&with_missing(&values, 0.15, moved(3)), 2, &settings);
    let filled = gapped.impute(&rows(&[13.5, f64::NAN], 2), &context).unwrap().values[[0, 1]];
    assert!(is_near(gapped.weights()[1], 0.2, 1500.0) && (filled - 1.5).abs() < 0.3, "{filled}");

    let weights = Vec::from_iter(values.chunks(2).map(|row| if row[0] > 6.0 { 16.0 } else { 1.0 }));
    let refit = |options| TableModel::fit(&rows(&values, 2), options, &settings, &context).unwrap();
    for warm_start in [None, Some(&gapped)] {
        let model = refit(FitOptions { weights: Some(&weights), warm_start, ..FitOptions::default() });
        let far = model.probabilities(&rows(&[12.0, 0.0], 2), &context).unwrap()[[0, 0]];
        assert!(far > 0.99 && is_near(model.weights()[0], 0.8, 1800.0), "{:?}", model.weights());
    }
    let mut other_seed = settings.clone();
    (other_seed.seed, other_seed.mixture) = (moved(9), None);
    let first = fit(&values, 2, &settings);
    let options = FitOptions { warm_start: Some(&first), ..FitOptions::default() };
    let second = TableModel::fit(&rows(&values, 2), options, &other_seed, &context).unwrap();
    let gaussian = |model: &TableModel| model.training().unwrap().held_out_gaussian_log_likelihood.unwrap();
    assert!(second.is_mixture() && gaussian(&second) == gaussian(&first), "other rows were held out");
}

#[test]
fn threads_and_interruptions_change_no_byte() {
    let cases = [
        (scale_mixture(2400, 16, 1), 16, mixed(Kind::Mpot, Parts::Count(3), 1300)),
        (with_missing(&two_groups(600, 1), 0.05, 1), 2, quick(Parts::Auto)),
    ];
    for (values, width, mut settings) in cases {
        settings.estimate_log_z = width == 2;
        let run =
            |context: Context| try_fit(&values, width, &settings, &context).map(|model| model.to_bytes());
        let whole = run(Context::new().with_threads(1)).unwrap();
        assert!(run(Context::new().with_threads(5)).unwrap() == whole);

        let folder = tempfile::tempdir().unwrap();
        let file = CheckpointFile::new(folder.path().join("fit")).resuming();
        for breaks in 0.. {
            match run(ended_at(4 + breaks * breaks, Context::stop).with_checkpoint(file.clone())) {
                Err(Error::Interrupted) => {}
                resumed => {
                    assert!(
                        breaks >= 2 && file.exists().unwrap() && resumed.unwrap() == whole,
                        "{breaks} breaks"
                    );
                    break;
                }
            }
        }
    }
}

#[test]
fn a_fit_that_is_cut_short_gives_its_last_round() {
    let (values, context) = (two_groups(600, 1), Context::new());
    let cut = context.clone().with_observer(move |event| {
        if let realbm::Event::HeldOut { .. } = event {
            context.cut_short();
        }
    });
    let model = try_fit(&values, 2, &quick(Parts::Count(2)), &cut).unwrap();
    let training = model.training().unwrap();
    assert!(training.updates < 400 && training.warnings[0].contains("interrupted"), "{training:?}");
    assert!(mean(&score(&model, &values)) > best_score() - 0.5);
}

#[test]
fn a_part_that_starves_is_dropped_and_the_user_is_told() {
    let values =
        table(900, moved(1), |dice| [dice.normal() + 12.0 * (3.0 * dice.uniform()).floor(), dice.normal()]);
    let (data, settings, context) = (rows(&values, 2), quick(Parts::Count(3)), Context::new());
    let (mut rounds, mut piles, watched) =
        Rounds::start(&data, FitOptions::default(), 900, &settings, &context).unwrap();
    piles[rounds.parts()[0]] = realbm::Pile::default();
    while rounds.progress() < 1.0 {
        let train =
            |(part, pile)| rounds.with_pile(pile, &data, |own, _| rounds.train(part, own, None, &context));
        let trained = piles.iter().enumerate().map(train).collect::<Result<_>>().unwrap();
        rounds = rounds.gather(trained, &watched, &context).unwrap();
        piles = rounds.deal(&data, None, 0, 1.0, &context).unwrap();
    }
    let parts = [0, 1].map(|part| rounds.normalise(part, &context).unwrap());
    let model = rounds.finish(&parts, None, &watched, &context).unwrap();
    assert!(model.training().unwrap().warnings[0].contains("1 of the 3 parts starved"));
    assert!(piles.len() == 2 && (model.weights().iter().sum::<f64>() - 1.0).abs() < 1e-12);
}

#[test]
fn what_cannot_be_a_mixture_is_refused_by_name() {
    let (values, context) = (two_groups(200, 1), Context::new());
    let refusal = |settings: &Settings| try_fit(&values, 2, settings, &context).unwrap_err().to_string();
    let (two, mut blind) = (quick(Parts::Count(2)), quick(Parts::Auto));
    blind.early_stopping = false;
    let layout = Layout::WithCategory { names: vec!["x".into(), "by".into()], labels: vec!["a".into()] };
    let labelled = Dense::new(&[1.0, 0.0, 2.0, 0.0], 2).unwrap().with_layout(layout);
    let one = fit(&values, 2, &quick(Parts::Count(1)));
    let warm = FitOptions { warm_start: Some(&one), ..FitOptions::default() };
    let (seven, few) = (fit(&values, 2, &quick(Parts::Count(7))), rows(&values[..100], 2));
    let on_few = FitOptions { warm_start: Some(&seven), ..FitOptions::default() };
    let cases = [
        (
            TableModel::fit(&few, on_few, &quick(Parts::Auto), &context).unwrap_err().to_string(),
            "too many parts",
        ),
        (refusal(&quick(Parts::Count(8))), "too many parts: 8 need 192 rows to train on, 24 each"),
        (refusal(&quick(Parts::Count(0))), "from 1 to 256 parts"),
        (refusal(&blind), "needs held-out rows"),
        (refusal(&mixed(Kind::ConvSsrbm, Parts::Auto, 1)), "does not apply"),
        (
            TableModel::fit(&labelled, FitOptions::default(), &two, &context).unwrap_err().to_string(),
            "cannot go with",
        ),
        (
            TableModel::fit(&rows(&values, 2), warm, &two, &context).unwrap_err().to_string(),
            "a warm start keeps",
        ),
        (realbm::fit(&rows(&values, 2), None, &two, &context).unwrap_err().to_string(), "gives one model"),
        (
            Trainer::new(&rows(&values, 2), FitOptions::default(), &two, &context).err().unwrap().to_string(),
            "one model",
        ),
    ];
    for (refusal, cause) in cases {
        assert!(refusal.starts_with("mixture ") && refusal.contains(cause), "{refusal}");
    }
}
