//! Each command gives what the library gives.

use realbm::data::{Dense, Image, NpyArray, Rows};
use realbm::{Context, Model};
use serde_json::{Value, json};

use crate::support::{Folder, SMALL, assert_has, cloud, csv, npy_of, numbers_in, values_of, waves};

fn json_of(folder: &Folder, line: &str) -> Value {
    serde_json::from_str(&folder.ok(line).stdout).unwrap()
}

#[test]
fn score_transform_and_evaluate_agree_with_the_library() {
    let folder = Folder::with_model();
    // More than one batch.
    let rows = cloud(9000);
    folder.write("long.csv", csv(&rows));
    folder.write("long.npy", npy_of(&rows));
    let (model, context) = (Model::load(folder.path("model")).unwrap(), Context::new());
    let rows = Dense::new(rows.as_flattened(), 3).unwrap();
    let scores = model.score(&rows, &context).unwrap();
    let close = |found: &[f64], expected: &[f64]| {
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6));
    };
    for name in ["long.csv", "long.npy"] {
        let text = folder.ok(&format!("score model {name}")).stdout;
        let densities = text.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap());
        assert!(text.starts_with("log_density"));
        close(&densities.collect::<Vec<f64>>(), &scores.to_vec());
    }

    let features: Vec<f64> = model.transform(&rows, &context).unwrap().into_iter().map(f64::from).collect();
    close(&numbers_in(&folder.ok("transform model long.npy").stdout), &features);
    folder.ok("transform model long.csv -o features.npy");
    let array = NpyArray::open(folder.path("features.npy")).unwrap();
    assert_eq!(array.shape(), [9000, 4]);
    close(&values_of(&array), &features);

    let evaluation = json_of(&folder, "evaluate model long.csv --json");
    close(&[evaluation["log_likelihood"].as_f64().unwrap()], &[scores.iter().sum::<f64>() / 9000.0]);
    for key in ["standard_error", "log_z_forward", "log_z_reverse", "gaussian_log_likelihood"] {
        assert!(evaluation[key].is_f64(), "{key}");
    }
    assert_has(&folder.ok("evaluate model long.csv data.csv").stdout, &["9300", "nats per row", "Gaussian"]);
}

#[test]
fn columns_are_matched_by_name_or_else_by_position() {
    let folder = Folder::with_model();
    let scores = folder.run_with("score model -", b"a,b,c\n9.5,0.25,7\n").stdout;
    assert_eq!(scores.lines().count(), 2);
    let cases = [
        ("", "note;C ;extra;A;b\nfine;7;1;9,5;0,25\n"),
        ("", "9.5,0.25,7\n"),
        ("", "Oak,9.5,0.25,7\n"),
        (" --columns z,y,x", "x,y,z\n7,0.25,9.5\n"),
    ];
    for (flags, text) in cases {
        assert_eq!(
            folder.run_with(&format!("score model -{flags}"), text.as_bytes()).stdout,
            scores,
            "{text}"
        );
    }
}

#[test]
fn text_stays_text_in_csv_and_in_the_report() {
    let folder = Folder::with_model();
    folder.write("notes.csv", "note,a,b,c\n=1+1,9,0,1\n-2.5,9,0,1\n\"@x, \"\"y\"\"\",9,0,1\n");
    let kept = folder.ok("score model notes.csv --keep note,c").stdout;
    assert_has(&kept, &["note,c,log_density", "\n'=1+1,1,", "\n-2.5,1,", "\n\"'@x, \"\"y\"\"\",1,"]);

    folder.write("odd.csv", folder.text("data.csv").replace("a,b,c", "=a,<b>,c"));
    folder.ok(&format!("fit odd.csv -o odd {SMALL}"));
    folder.ok("sample odd -n 5 -o drawn.csv");
    assert!(folder.text("drawn.csv").starts_with("'=a,<b>,c\n"));
    assert_eq!(folder.ok("score odd drawn.csv").stdout.lines().count(), 6);
    let page = folder.ok("report odd odd.csv").stdout;
    assert_has(&page, &["&lt;b&gt;", "Samples by column", "Samples by pair", "odd.csv, line "]);
    assert!(!page.contains("<b>") && !page.contains("NaN"));
}

#[test]
fn samples_follow_the_seed_and_the_format() {
    let folder = Folder::with_model();
    let text = folder.ok("sample model -n 50 --seed 3").stdout;
    let drawn = Vec::from_iter(
        Model::load(folder.path("model")).unwrap().sample(50, 3, &Context::new()).unwrap().values,
    );
    assert!(text.starts_with("a,b,c\n"));
    assert_eq!(numbers_in(&text), drawn);
    folder.ok("sample model -n 50 --seed 3 --threads 1 -o drawn.npy");
    let array = NpyArray::open(folder.path("drawn.npy")).unwrap();
    assert_eq!((array.width(), values_of(&array)), (3, drawn));
    assert_ne!(folder.ok("sample model -n 50 --seed 4").stdout, text);
}

#[test]
fn every_setting_has_a_flag() {
    let folder = Folder::with_model();
    let help = folder.ok("fit --help").stdout;
    for name in serde_json::to_value(realbm::Settings::default()).unwrap().as_object().unwrap().keys() {
        assert_has(&help, &[&format!("--{}", name.replace('_', "-"))]);
    }
    folder.ok(
        "fit data.csv -o other --kind mpot --n-components 3 --n-cov 5 --n-factors 6 --updates 7 --time 500 --batch-size 20 \
         --n-chains 64 --n-steps 2 --learning-rate 0.004 --method cd --sampler hmc --n-leapfrog 3 --no-early-stopping \
         --validation-fraction 0.25 --estimate-log-z false --seed 9 --legal a=0..9,whole --ignore b",
    );
    let info = json_of(&folder, "info other --json");
    let expected = json!({
        "kind": "mpot", "n_components": 3, "n_cov": 5, "n_factors": 6, "n_updates": 7, "max_time": 500.0, "batch_size": 20,
        "n_chains": 64, "n_steps": 2, "learning_rate": 0.004, "method": "cd", "sampler": "hmc", "n_leapfrog": 3,
        "early_stopping": false, "validation_fraction": 0.25, "estimate_log_z": false, "seed": 9,
        "legal": {"a": "0..9,whole"},
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&info["training"]["settings"][name], value, "{name}");
    }
    assert_eq!((&info["columns"], &info["log_z"]), (&json!(["a", "c"]), &Value::Null));
}

#[test]
fn every_kind_fits_quietly_to_the_same_bytes_on_any_threads() {
    let folder = Folder::with_model();
    for kind in realbm::Kind::NAMES.iter().filter(|kind| !kind.starts_with("conv")) {
        let fit = |threads| {
            let run = folder.ok(&format!(
                "fit data.csv -o {kind} --kind {kind} --n-components 4 --updates 20 --threads {threads} -q"
            ));
            assert!(run.stdout.is_empty() && run.stderr.lines().all(|line| line.starts_with("warning: ")));
            folder.read(kind)
        };
        assert!(fit(1) == fit(3), "{kind}");
        assert_has(&folder.ok(&format!("info {kind}")).stdout, &[kind, "\"a\", \"b\", \"c\"", "log Z"]);
    }
    assert_eq!(json_of(&folder, "info ssrbm --json")["validity"]["verdict"], "valid");
}

#[test]
fn several_files_are_one_table() {
    let (folder, rows) = (Folder::with_model(), cloud(300));
    folder.write("first.csv", csv(&rows[..100]));
    let reversed: Vec<_> = rows[100..].iter().map(|&[a, b, c]| [c, b, a]).collect();
    folder.write("second.csv", csv(&reversed).replace("a,b,c", "c,b,a"));
    folder.ok(&format!("fit first.csv second.csv -o joined {SMALL}"));
    assert!(folder.read("joined") == folder.read("model"));

    folder.ok(&format!("fit first.csv --valid second.csv -o watched {SMALL}"));
    let held_out =
        json_of(&folder, "info watched --json")["training"]["held_out_log_likelihood"].as_f64().unwrap();
    let evaluated =
        json_of(&folder, "evaluate watched second.csv --json")["log_likelihood"].as_f64().unwrap();
    assert!((held_out - evaluated).abs() < 1e-3, "{held_out} and {evaluated}");
}

#[test]
fn a_folder_of_images_is_fitted_scored_and_sampled() {
    let folder = Folder::new();
    folder.write("photos/a.png", waves([40, 50, 3], 256, 0).to_png().unwrap());
    folder.write("photos/more/b.PNG", waves([30, 21, 3], 65536, 1).to_png().unwrap());
    folder.write("photos/.hidden.png", "not an image");
    for (flag, channels) in [("", 3), (" --grey", 1)] {
        folder.ok(&format!("fit photos -o model --patch 3 {SMALL}{flag}"));
        assert_eq!(
            json_of(&folder, "info model --json")["patch"],
            json!({ "side": 3, "channels": channels })
        );
        folder.ok("sample model -n 6 -o drawn.png");
        assert_eq!(
            Image::open(folder.path("drawn.png")).unwrap().shape(),
            [2 * 26 + 2, 3 * 26 + 2, channels]
        );
    }
    let all = folder.ok("score model photos").stdout;
    assert_eq!(all.lines().count(), 1 + 13 * 16 + 10 * 7);
    assert_has(&all, &["image,x,y,log_density", "\nphotos/a.png,45,36,"]);
    let alone = folder.ok("score model photos/more/b.PNG").stdout;
    assert!(all.ends_with(alone.split_once('\n').unwrap().1));
    assert_eq!(json_of(&folder, "evaluate model photos --json")["rows"], 13 * 16 + 10 * 7);
    assert_has(&folder.ok("report model photos").stdout, &["The least likely patches"]);
}

#[test]
fn the_demo_writes_a_model_and_a_self_contained_report() {
    let folder = Folder::new();
    let printed = folder.ok("demo --kind ssrbm --updates 40").stdout;
    let model = Model::load(folder.path("demo.safetensors")).unwrap();
    let training = model.training().unwrap();
    let nats = [training.held_out_log_likelihood, training.held_out_gaussian_log_likelihood]
        .map(|nats| format!("{:.2}", nats.unwrap()));
    assert_has(&printed, &[&nats[0], &nats[1], "demo.html"]);
    let page = folder.text("demo.html");
    assert_has(
        &page,
        &[&nats[0], "Real patches", "Samples from the model", "Filters", "Learning curve", "CC0"],
    );
    assert_eq!(page.matches(" src=").count(), page.matches(" src=\"data:").count());
}
