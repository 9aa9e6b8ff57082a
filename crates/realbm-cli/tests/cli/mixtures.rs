//! `--mixture`, and every command on the model that it writes.

use crate::support::{Folder, SMALL, assert_has, cloud, csv, numbers_in, waves};

/// With `data.csv`, in which every fourth row is 40 higher in `a` and `b`.
fn two_groups() -> Folder {
    let (folder, mut rows) = (Folder::new(), cloud(600));
    rows.iter_mut().step_by(4).for_each(|row| *row = [row[0] + 40.0, row[1] + 40.0, row[2]]);
    folder.write("data.csv", csv(&rows));
    folder
}

#[test]
fn every_command_takes_a_mixture_of_a_table() {
    let folder = two_groups();
    let fitted = folder.ok(&format!("fit data.csv -o model --mixture 2 {SMALL}"));
    assert_has(&fitted.stderr, &["a mixture of grbms", "parts: 2, with weights 7", "held-out log density"]);
    assert_has(
        &folder.ok("info model").stdout,
        &["a mixture with 2 parts", "--mixture 2", "2: weight 2", "calibrated on"],
    );
    assert_has(&folder.ok("info model --json").stdout, &["\"parts\"", "\"weight\"", "\"history\""]);
    assert_has(&folder.ok("evaluate model data.csv --json").stdout, &["gaussian_log_likelihood\": -"]);

    folder.write("new.csv", "a,b,c\n50,40,0\n50,,0\n50,400,0\n");
    let scores = folder.ok("score model new.csv --explain").stdout;
    assert_has(scores.lines().last().unwrap(), &["b is 400 (expected "]);
    let filled = numbers_in(&folder.ok("impute model new.csv").stdout);
    assert!((filled[4] - 40.0).abs() < 0.5, "{filled:?}");
    let drawn = numbers_in(&folder.ok("sample model -n 50 --given a=50").stdout);
    assert!(drawn.len() == 150 && drawn.chunks(3).all(|row| row[0] == 50.0 && (row[1] - 40.0).abs() < 2.0));
    let features = numbers_in(&folder.ok("transform model new.csv").stdout);
    assert!(
        features.len() == 24 && features[..4] == [0.0; 4] && features[4..8].iter().all(|&unit| unit > 0.0)
    );
    assert_has(
        &folder.ok("report model data.csv").stdout,
        &["RBM mixture", "The parts", "The least likely rows"],
    );

    folder.ok("fit data.csv --warm-start model -o more --updates 5");
    assert_has(
        &folder.ok("info more").stdout,
        &["a mixture with 2 parts", "start: a model that had 120 updates"],
    );
    folder.fails("cost model", 1, &["holds a mixture"]);
}

#[test]
fn a_mixture_of_patches_is_a_prior_and_gives_features() {
    let folder = Folder::new();
    waves([48, 48, 1], 256, 0).save(folder.path("waves.png")).unwrap();
    folder.ok("fit waves.png -o model --patch 4 --mixture 2 --kind mpot --updates 40 --no-estimate-log-z");
    folder.ok("denoise waves.png --prior model --sigma 5 -o clean.png");
    assert_eq!(folder.ok("transform model waves.png").stdout.lines().count(), 2);
    assert_has(
        &folder.ok("report model waves.png").stdout,
        &["Part 2, ", "Filters of part 1", "Real patches"],
    );
}

#[test]
fn wrong_uses_are_named() {
    let folder = two_groups();
    for (flags, cause) in [
        ("many", "must be auto or from 1 to 256 parts, not \"many\""),
        ("-2", "must be auto or"),
        ("257", "not 257"),
        ("100", "has too many parts: 100 need 2600 rows"),
        ("auto --no-early-stopping", "--early-stopping"),
        ("2 --kind conv-ssrbm", "does not apply"),
    ] {
        folder.fails(&format!("fit data.csv -o model --mixture {flags}"), 2, &["--mixture", cause]);
    }
    folder.write("kinds.csv", "a,kind\n1.5,x\n2,x\n7,y\n4,y\n");
    folder.fails("fit kinds.csv -o model --mixture 2 --by kind", 2, &["--mixture", "--by"]);
}
