//! The command as a shell runs it.
#![cfg(unix)]

use crate::support::{Folder, SMALL, cloud, csv, npy_of};

#[test]
fn the_flags_that_info_prints_can_be_pasted() {
    let folder = Folder::new();
    let rows = Vec::from_iter(cloud(200).into_iter().map(|[a, b, c]| [a, b, f64::from(c > 0.0)]));
    folder.write("data.csv", csv(&rows).replace("a,b,c", "cost_$_in_$,$USD,-it's `a` \\kind*"));
    folder.write("data.npy", npy_of(&rows));
    for (data, flags) in [("data.csv", "--legal cost_$_in_$=0..99 "), ("data.npy", "")] {
        folder.ok(&format!("fit {data} -o first {SMALL} {flags}--target 2 --categories 3"));
        let settings = |model: &str| {
            let info = folder.ok(&format!("info {model}")).stdout;
            info.lines().find_map(|line| line.strip_prefix("settings")).unwrap().trim().to_owned()
        };
        let line = format!("\"$0\" fit {data} -o second {}", settings("first"));
        let mut shell = std::process::Command::new("sh");
        let run = shell
            .args(["-c", &line, env!("CARGO_BIN_EXE_realbm")])
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert!(run.status.success(), "{line}: {}", String::from_utf8_lossy(&run.stderr));
        assert_eq!(settings("second"), settings("first"));
    }
}

#[test]
fn a_limit_on_the_size_of_files_gives_one_line() {
    let folder = Folder::with_model().after("ulimit -f 1");
    folder.fails(&format!("fit data.csv -o new {SMALL}"), 1, &["new: File too large"]);
    folder.fails("score model data.csv -o new.csv", 1, &["new.csv: File too large"]);
}
