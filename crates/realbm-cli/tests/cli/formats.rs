//! One table in every format gives one result.

use crate::support::{Folder, SMALL, assert_has, fixture};

fn with_plots() -> Folder {
    let folder = Folder::new();
    for name in
        ["plots.csv", "plots.csv.gz", "plots-snappy.parquet", "plots-zstd.parquet", "plots.xlsx", "plots.npz"]
    {
        folder.write(name, fixture(name));
    }
    folder
}

#[test]
fn every_format_gives_the_same_model_and_scores() {
    let folder = with_plots();
    folder.ok(&format!("fit plots.csv -o model {SMALL}"));
    folder.ok(&format!("fit plots.csv -o undated --ignore day {SMALL}"));
    let kept = folder.ok("score model plots.csv --keep site").stdout;
    assert!(kept.starts_with("site,log_density"), "{kept}");
    for name in ["plots.csv.gz", "plots-snappy.parquet", "plots-zstd.parquet", "plots.xlsx"] {
        let fit = folder.ok(&format!("fit {name} -o other {SMALL}"));
        assert_has(
            &fit.stderr,
            &[
                "text: \"site\"",
                "12 rows: 4 columns: \"day\" (dates or times), \"height\", \"mass\", \"count\"",
            ],
        );
        assert_eq!(folder.ok("score other plots.csv --keep site").stdout, kept, "{name}");
        // Parquet's days are timestamps, and the model file says so.
        folder.ok(&format!("fit {name} -o other --ignore day {SMALL}"));
        assert!(folder.read("other") == folder.read("undated"), "{name}");
        assert_eq!(folder.ok(&format!("score model {name} --keep site")).stdout, kept, "{name}");
        assert_has(&folder.ok(&format!("score model {name} --keep day")).stdout, &["\n2024-01-30"]);
        assert_eq!(folder.run_with("score model - --keep site", &fixture(name)).stdout, kept, "{name}");
    }
    folder.ok(&format!("fit plots.csv -o model --categories none {SMALL}"));
    assert_eq!(
        folder.ok("score model plots.npz --array x").stdout,
        folder.ok("score model plots.csv").stdout
    );
}

#[test]
fn a_choice_of_arrays_or_sheets_names_them() {
    let folder = with_plots();
    folder.fails("fit plots.npz -o model", 1, &["plots.npz", "[\"x\", \"y\"]", "--array"]);
    folder.fails("fit plots.npz -o model --array z", 2, &["--array", "[\"x\", \"y\"]"]);
    folder.fails("fit plots.xlsx -o model --sheet Trees", 2, &["--sheet", "[\"About\", \"Plots\"]"]);
    folder.fails("fit plots.xlsx -o model --sheet About --categories none", 1, &["no column of numbers"]);
}

#[test]
fn a_cut_off_file_of_any_format_is_one_error() {
    let folder = Folder::new();
    for name in ["plots.csv.gz", "plots-snappy.parquet", "plots.xlsx", "plots.npz"] {
        let bytes = fixture(name);
        folder.write(name, &bytes[..bytes.len() * 2 / 3]);
        folder.fails(&format!("fit {name} -o model"), 1, &[name, "cannot be"]);
    }
}
