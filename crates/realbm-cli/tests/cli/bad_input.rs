//! Bad input gets one line with the file, the place and the cause, and no output.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::{Folder, cloud, csv, fixture, npy, npy_of, waves};

#[test]
fn a_bad_table_is_refused_by_every_command() {
    let folder = Folder::with_model();
    let cases: [(&str, &[&str]); 6] = [
        ("a,b,c\n1,2,3\n4,5\n7,8,9\n", &["line 3", "2 cells"]),
        ("a,b,c\n1,2,3\n4,5,6,7\n7,8,9\n", &["line 3", "4 cells"]),
        ("a,b,c\n1,2,3\n4,five,6\n7,8,9\n", &["line 3", "column \"b\"", "\"five\" is not a number"]),
        ("a,b,c\n1,2,3\n4,5,-inf\n", &["line 3", "column \"c\"", "infinite"]),
        ("a,b,c\n", &["no rows"]),
        ("", &["empty"]),
    ];
    for (text, parts) in cases {
        folder.write("bad.csv", text);
        for command in [
            "fit bad.csv -o new",
            "score model bad.csv",
            "transform model bad.csv -o out.npy",
            "evaluate model bad.csv",
        ] {
            folder.fails(command, 1, &[&["bad.csv"], parts].concat());
        }
    }
}

#[test]
fn a_fault_in_the_last_batch_leaves_no_output() {
    let folder = Folder::with_model();
    let mut rows = cloud(20_000);
    rows[19_999][1] = f64::INFINITY;
    folder.write("late.csv", csv(&rows));
    folder.write("late.npy", npy_of(&rows));
    folder.write("out.csv", "before");
    for output in ["", " -o out.csv", " -o /dev/stdout"] {
        folder.fails(&format!("score model late.csv{output}"), 1, &["late.csv, line 20001, column \"b\""]);
        folder.fails(&format!("score model late.npy{output}"), 1, &["late.npy, row 20000, column 2"]);
    }
    assert_eq!(folder.text("out.csv"), "before");
}

#[test]
fn data_that_do_not_suit_the_model_are_refused() {
    let folder = Folder::with_model();
    folder.write("lacks.csv", "a,b,d\n1,2,3\n");
    folder.fails("score model lacks.csv", 1, &["lacks.csv", "needs \"c\""]);
    folder.write("wide.csv", "1.5,2,3,4\n");
    folder.fails("score model wide.csv", 1, &["wide.csv", "4 columns", "has 3"]);
    folder.write("narrow.npy", npy("|u1", false, "2, 2", &[1; 4]));
    folder.fails("evaluate model narrow.npy", 1, &["narrow.npy", "2 columns", "has 3"]);
    waves([5, 20, 1], 256, 0).save(folder.path("thin.png")).unwrap();
    folder.fails("score model thin.png", 1, &["thin.png", "model is of a table"]);
    folder.fails("fit thin.png -o new", 1, &["thin.png", "20x5", "smaller than a patch"]);
    folder.fails("fit thin.png data.csv -o new", 1, &["data.csv", "expected images"]);
    folder.write("notes/readme.txt", "");
    folder.fails("fit notes -o new", 1, &["notes", "no PNG"]);
    folder.fails("fit absent.csv -o new", 1, &["absent.csv", "No such file"]);
    folder.write(
        "noise.bin",
        (0..4000).map(|at: u32| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect::<Vec<_>>(),
    );
    folder.fails("fit noise.bin -o new", 1, &["noise.bin", "not a table"]);
}

#[test]
fn a_damaged_model_file_is_refused() {
    let folder = Folder::with_model();
    let whole = folder.read("model");
    for length in [0, 5, 100, whole.len() - 1] {
        folder.write("cut", &whole[..length]);
        folder.fails("score cut data.csv", 1, &["cut: "]);
    }
    folder.fails("info data.csv", 1, &["data.csv: "]);
}

#[test]
fn wrong_usage_names_the_flag_and_exits_2() {
    let folder = Folder::with_model();
    let cases = [
        ("fit data.csv -o new --updates 0", "--updates must be at least 1"),
        ("fit data.csv -o new --time -1", "--time must be a positive number"),
        ("fit data.csv -o new --n-components 0", "--n-components must be from 1"),
        ("fit data.csv -o new --kind grbm --n-cov 4", "--n-cov does not apply to the grbm"),
        ("fit data.csv -o new --columns a,z", "--columns names \"z\""),
        ("fit data.csv -o new --patch 4", "--patch is for images"),
        ("score model data.csv --keep z", "--keep names \"z\""),
        ("score model data.csv --keep a -o out.npy", "--keep needs a .csv"),
        ("score model data.csv -o out.xlsx", "--output must end in .csv"),
        ("sample model -o out.png", "--output can end in .png only"),
    ];
    for (line, message) in cases {
        folder.fails(line, 2, &[message]);
    }
    for line in ["fit data.csv", "fit data.csv -o new --kind rbm", "sample model -n 0", "train"] {
        assert_eq!(folder.run_with(line, b"").status, Some(2), "{line}");
    }
}

#[test]
fn no_damage_to_a_packed_file_or_an_image_crashes_its_decoder() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(0));
    let tables = ["plots.csv.gz", "plots.npz", "plots.xlsx", "plots-snappy.parquet", "plots-zstd.parquet"];
    let picture =
        |name| waves([16, 16, 3], 256, 0).save(folder.path(name)).map(|()| folder.read(name)).unwrap();
    for whole in tables.map(fixture).into_iter().chain(["a.png", "a.jpg", "a.tif"].map(picture)) {
        for case in 0..30 {
            // Headers and indexes are at the ends.
            let (mut bytes, near) = (whole.clone(), whole.len().min(200));
            let places = [0..near, whole.len() - near..whole.len(), 0..whole.len()];
            for _ in 0..random.random_range(1..4) {
                bytes[random.random_range(places[case % 3].clone())] = random.random();
            }
            folder.write("damaged", bytes);
            let run = folder.run_with(
                "fit damaged -o /dev/null --kind grbm --n-components 1 --updates 1 -q --no-early-stopping",
                b"",
            );
            let last = run.stderr.lines().last().unwrap_or_default();
            let is_refused = run.status == Some(1) && last.starts_with("error: damaged");
            assert!(run.status == Some(0) || is_refused, "{:?}: {}", run.status, run.stderr);
        }
    }
}
