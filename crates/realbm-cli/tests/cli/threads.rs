//! `--threads` bounds all work.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::support::Folder;

/// The names of the threads that a command ever has, each with its id.
fn threads_of(folder: &Folder, line: &str) -> BTreeSet<(String, std::path::PathBuf)> {
    let mut command = folder.command(line);
    let mut child =
        command.env("RAYON_NUM_THREADS", "16").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (tasks, mut seen) = (format!("/proc/{}/task", child.id()), BTreeSet::new());
    while child.try_wait().unwrap().is_none() {
        for task in std::fs::read_dir(&tasks).into_iter().flatten().flatten().map(|task| task.path()) {
            seen.extend(
                std::fs::read_to_string(task.join("comm")).map(|name| (name.trim().to_owned(), task)),
            );
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success(), "{line}");
    seen
}

#[test]
fn a_fit_with_missing_values_has_only_the_threads_that_it_is_given() {
    let cell = |at: usize| match (at as f64 * 0.618_034).fract() < 0.2 {
        true => String::new(),
        false => format!("{:.3}", ((at * at % 1009) as f64).sin() + ((at / 20) as f64).sin()),
    };
    let line = |row: usize| Vec::from_iter((0..20).map(|column| cell(20 * row + column))).join(",") + "\n";
    let folder = Folder::new();
    let header = Vec::from_iter((0..20).map(|column| format!("c{column}"))).join(",") + "\n";
    folder.write("data.csv", header.clone() + &String::from_iter((0..2000).map(line)));
    folder.write("few.csv", header + &String::from_iter((0..20).map(line)));
    for line in ["fit data.csv -o model --updates 200", "score model few.csv --explain"] {
        let seen = threads_of(&folder, &format!("{line} --threads 2 --quiet"));
        // The main thread waits for the two workers, and one more waits for signals.
        let ids: BTreeSet<_> = seen.iter().map(|thread| &thread.1).collect();
        let workers = seen.iter().filter(|thread| thread.0.starts_with("realbm-")).count();
        assert!(workers == 2 && ids.len() <= 4, "{line}: {seen:?}");
    }
}
