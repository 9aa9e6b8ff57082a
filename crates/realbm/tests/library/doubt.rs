//! A result that cannot be trusted errs on the safe side, and says so. And a table is not taken for patches.

use realbm::data::{Dense, Layout};
use realbm::{Context, Kind, Model, TakenAs};

use crate::dirty::{brief, listening};
use crate::gaps::with_missing;
use crate::tables::{Dice, column, defaults, fit, sample, share, table};

fn five_normals(count: usize, seed: u64) -> Vec<f64> {
    table(count, seed, |dice| [(); 5].map(|()| dice.normal()))
}

#[test]
fn with_few_rows_p_values_err_high() {
    let fresh = five_normals(1000, 99);
    for rows in [5, 10, 15, 24, 45] {
        let ((context, heard), mut rate) = (listening(), 0.0);
        for seed in 0..4 {
            let model = fit(&five_normals(rows, seed), 5, &defaults(Kind::Mcrbm, seed));
            rate +=
                share(&model.p_values(&Dense::new(&fresh, 5).unwrap(), &context).unwrap().to_vec(), |p| {
                    p < 0.01
                }) / 4.0;
        }
        assert!(rate <= 0.02, "{rate} with {rows} rows");
        assert_eq!(heard().contains("err high"), rows < 20);
    }
}

#[test]
fn with_no_time_to_calibrate_p_values_err_high() {
    let draw = |count, seed| {
        with_missing(&table(count, seed, |dice| [(); 40].map(|()| dice.normal().powi(3))), 0.15, seed)
    };
    let (mut settings, (context, heard)) = (defaults(Kind::Mcrbm, 0), listening());
    settings.max_time = Some(0.2);
    let model = fit(&draw(1000, 0), 40, &settings);
    let p_values = model.p_values(&Dense::new(&draw(4, 1), 40).unwrap(), &context).unwrap();
    assert!(p_values.iter().all(|&p| p > 0.05) && heard().contains("err high"), "{p_values}");
}

#[test]
fn named_columns_are_a_table_unless_the_settings_say_otherwise() {
    let row = |dice: &mut Dice| {
        let scale = 10.0 / (-dice.uniform().ln()).sqrt();
        [(); 20].map(|()| (scale * dice.normal()).round())
    };
    let (values, names) =
        (table(2000, 0, row), Layout::Columns((0..20).map(|at| format!("c{at}")).collect()));
    let cases = [
        (names.clone(), TakenAs::Auto, "those of a table"),
        (names, TakenAs::Patches, "those of patches"),
        (Layout::Unnamed, TakenAs::Auto, "those of patches"),
        (Layout::Unnamed, TakenAs::Table, "those of a table"),
    ];
    for (layout, asked, wanted) in cases {
        let mut settings = defaults(Kind::Mpot, 0);
        (settings.layout, settings.n_updates, settings.estimate_log_z) = (asked, Some(100), false);
        let rows = Dense::new(&values, 20).unwrap().with_layout(layout);
        let model: Model = realbm::fit(&rows, None, &settings, &Context::new()).unwrap();
        assert_eq!(model.training().unwrap().choices[0].chosen, wanted);
        assert!(sample(&model, 32).iter().all(|x| *x == x.round()), "{asked}");
    }
}

#[test]
fn samples_of_bounded_data_stay_in_bounds() {
    // The last two columns seldom come near the top of the scale that all share.
    let ink = |dice: &mut Dice| {
        [8.0, 8.0, 8.0, 8.0, -6.0, -8.0].map(|mean| (mean + 7.0 * dice.normal()).round().clamp(0.0, 16.0))
    };
    let drawn = sample(&fit(&table(1200, 0, ink), 6, &brief(0)), 20_000);
    assert!(drawn.iter().all(|x| (0.0..=16.0).contains(x)));
    let drawn =
        sample(&fit(&table(1200, 0, |dice| [2.0 * dice.uniform() - 1.0, dice.normal()]), 2, &brief(0)), 4000);
    assert!(column(&drawn, 2, 0).iter().all(|x| x.abs() <= 1.0));
}
