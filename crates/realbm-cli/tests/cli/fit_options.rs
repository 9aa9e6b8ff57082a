//! `--weights`, `--warm-start`, and the choices that `info` shows.

use realbm::Model;

use crate::support::{Folder, SMALL, assert_has, cloud, csv, npy_of, waves};

/// `cloud`, with a first column `w` of these weights in turn.
fn weighted(rows: &[[f64; 3]], weights: &[&str]) -> String {
    let (text, cells) = (csv(rows), ["w"].iter().chain(weights.iter().cycle()));
    text.lines().zip(cells).map(|(line, weight)| format!("{weight},{line}\n")).collect()
}

#[test]
fn a_column_of_weights_counts_the_rows_and_is_not_modelled() {
    let (folder, rows) = (Folder::new(), cloud(200));
    let params = |data: &str| {
        folder.ok(&format!("fit {data} -o model {SMALL}"));
        Model::load(folder.path("model")).unwrap().params()
    };
    folder.write("first.csv", weighted(&rows[..120], &["0", "2.5"]));
    folder.write("second.csv", weighted(&rows[120..], &["0", "2.5"]));
    folder.write("odd.csv", csv(&Vec::from_iter(rows.iter().copied().skip(1).step_by(2))));
    assert_eq!(params("first.csv second.csv --weights w"), params("odd.csv"));

    folder.write("uneven.csv", weighted(&rows, &["1", "2.5"]));
    params("uneven.csv --weights w");
    assert_has(
        &folder.ok("info model").stdout,
        &["3 columns", "weights: 200 rows, which the other choices count as 169"],
    );
    folder.write("data.npy", npy_of(&rows));
    params("data.npy --weights 1");
    assert_has(&folder.ok("info model").stdout, &["2 columns without names", "weights: 200 rows"]);
}

#[test]
fn bad_weights_are_named() {
    let folder = Folder::new();
    for (cell, cause) in
        [("-1", "its weight is -1"), ("", "its weight is missing"), ("heavy", "not a number")]
    {
        folder.write("data.csv", weighted(&cloud(40), &["1", "2", "1", cell, "2"]));
        let run = folder.run_with(&format!("fit data.csv --weights w -o model {SMALL}"), b"");
        assert_eq!(run.status, Some(1));
        assert_has(&run.stderr, &["data.csv, line 5", cause]);
    }
    folder.fails("fit data.csv --weights mass -o model", 2, &["--weights", "\"mass\""]);
    folder.fails("fit data.csv --weights w,a -o model", 2, &["--weights takes one column"]);
}

#[test]
fn a_warm_start_keeps_the_kind_and_columns_of_its_model() {
    let folder = Folder::with_model();
    let turned = Vec::from_iter(cloud(150).into_iter().map(|[a, b, c]| [c, a, b]));
    folder.write("more.csv", csv(&turned).replacen("a,b,c", "c,a,b", 1));
    let before = Model::load(folder.path("model")).unwrap().params();
    folder.ok("fit more.csv --warm-start model -o model --updates 1");
    let after = Model::load(folder.path("model")).unwrap().params();
    let steps = after.arrays["weights"].values.iter().zip(&before.arrays["weights"].values);
    assert!((1e-6..0.05).contains(&steps.map(|(new, old)| (new - old).abs()).fold(0.0, f64::max)));
    let facts = ["grbm", r#""a", "b", "c""#, "1 updates on 150 rows", "start: a model that had 60 updates"];
    assert_has(&folder.ok("info model").stdout, &facts);

    folder.fails("fit more.csv --warm-start model -o other --kind mpot", 2, &["--kind is mpot", "grbm"]);
    folder.fails("fit more.csv --warm-start model -o other --ignore b", 2, &["--ignore leaves out \"b\""]);
    folder.fails("fit more.csv --warm-start model -o other --by c", 2, &["--by", "warm start"]);
    folder.fails("fit more.csv --warm-start model -o other --n-components 9", 2, &["--n-components is 9"]);
}

#[test]
fn models_of_images_go_on_too() {
    let folder = Folder::new();
    waves([40, 40, 1], 256, 0).save(folder.path("waves.png")).unwrap();
    for (flags, fact) in [("--patch 4", "4x4 patches"), ("--kind conv-ssrbm --kernel 5", "kernels of 5x5")] {
        folder.ok(&format!("fit waves.png -o model --updates 9 --no-estimate-log-z {flags}"));
        folder.ok("fit waves.png --warm-start model -o more --updates 3 --no-estimate-log-z");
        assert_has(&folder.ok("info more").stdout, &[fact, "start: a model that had 9 updates"]);
    }
}

#[test]
fn info_gives_each_choice_with_its_reason() {
    let folder = Folder::with_model();
    let reasons = [
        "defaults: those of a table (patches have 15 dimensions or more, and these rows 3)",
        "sampler: tempering (",
    ];
    assert_has(&folder.ok("info model").stdout, &reasons);
    assert_has(&folder.ok("info model --json").stdout, &["\"choices\"", "\"reason\""]);
}
