//! Ctrl-C, `kill -9` and `--resume`.
#![cfg(unix)]

use std::process::{Child, Command};
use std::time::Duration;

use crate::support::{Folder, SMALL, assert_has, cloud, csv, waves};

/// Start a fit that checkpoints often, and wait until it has changed its checkpoint.
fn under_way(folder: &Folder, fit: &str) -> Child {
    let read = || std::fs::read(folder.path("model.checkpoint")).ok();
    let before = read();
    let mut child =
        folder.command(&format!("{fit} -o model --resume --checkpoint-every 0.005")).spawn().unwrap();
    while read() == before {
        assert!(child.try_wait().unwrap().is_none(), "{fit} ended before its checkpoint");
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn send(signal: &str, child: &Child) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

/// With `gaps.csv`, whose last column is a category, and `waves.png`.
fn with_data() -> Folder {
    let folder = Folder::new();
    let line = |(row, [a, b, c]): (usize, &[f64; 3])| {
        let b = if row % 5 == 0 { String::new() } else { b.to_string() };
        format!("{a},{b},{c},{}\n", if row % 31 == 0 { "" } else { ["low", "high"][usize::from(*c > 0.0)] })
    };
    folder.write(
        "gaps.csv",
        format!("a,b,c,side\n{}", cloud(300).iter().enumerate().map(line).collect::<String>()),
    );
    waves([48, 48, 1], 256, 0).save(folder.path("waves.png")).unwrap();
    folder
}

#[test]
fn a_fit_that_is_killed_again_and_again_resumes_to_the_same_bytes() {
    let folder = with_data();
    for fit in [
        "fit gaps.csv --kind grbm --n-components 4 --updates 1500 --no-estimate-log-z",
        "fit gaps.csv --by side --kind ssrbm --n-components 4 --updates 400 --no-estimate-log-z",
        "fit waves.png --patch 4 --kind mpot --n-cov 8 --updates 2500 --no-estimate-log-z",
    ] {
        folder.ok(&format!("{fit} -o whole"));
        (0..3).for_each(|_| kill(under_way(&folder, fit)));
        assert_has(&folder.ok(&format!("{fit} -o model --resume")).stderr, &["going on from the checkpoint"]);
        assert!(folder.read("model") == folder.read("whole"), "{fit}");
        assert!(!folder.path("model.checkpoint").exists());
    }
}

#[test]
fn ctrl_c_leaves_a_usable_model_and_a_checkpoint() {
    for (signal, by) in [("INT", ""), ("TERM", " --by side")] {
        let folder = with_data();
        let child =
            under_way(&folder, &format!("fit gaps.csv --kind grbm --n-components 4 --updates 9999999{by}"));
        send(signal, &child);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_has(&String::from_utf8_lossy(&output.stderr), &["interrupted: model holds", "--resume"]);
        assert_has(&folder.ok("info model").stdout, &["interrupted"]);
        assert_eq!(folder.ok("sample model -n 5").stdout.lines().count(), 6);
        folder.fails("info model.checkpoint", 1, &["checkpoint of an unfinished fit"]);
    }
}

#[test]
fn ctrl_c_and_a_second_run_lose_neither_a_finished_model_nor_the_checkpoint() {
    let (folder, fit) = (Folder::with_model(), "fit data.csv --kind grbm --n-components 4 --updates 9999999");
    let (finished, child) = (folder.read("model"), under_way(&folder, fit));
    send("INT", &child);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["model.unfinished holds", "--resume"]);
    assert_has(&folder.ok("info model.unfinished").stdout, &["interrupted"]);

    let checkpoint = folder.read("model.checkpoint");
    for again in [format!("{fit} -o model"), format!("synthesize data.csv --save model {SMALL}")] {
        folder.fails(&again, 1, &["model.checkpoint", "--resume", "--restart"]);
    }
    assert!(folder.read("model") == finished && folder.read("model.checkpoint") == checkpoint);
    folder.ok(&format!("fit data.csv -o model {SMALL} --seed 1 --restart"));
    assert!(folder.read("model") != finished && !folder.path("model.checkpoint").exists());
}

#[test]
fn a_checkpoint_of_another_fit_is_refused_by_name() {
    let (folder, fit) = (Folder::new(), "fit data.csv --kind grbm --updates 9999999");
    folder.write("data.csv", csv(&cloud(300)));
    kill(under_way(&folder, fit));
    let (resume, whole) = (format!("{fit} -o model --resume"), folder.read("model.checkpoint"));
    folder.fails(&format!("{resume} --seed 4"), 2, &["--seed is 4", "model.checkpoint was made with 0"]);
    folder.fails(&resume.replace("9999999", "50"), 2, &["--updates is 50", "9999999"]);
    folder.fails(&format!("{resume} --ignore b"), 1, &["model.checkpoint", "other columns"]);
    folder.fails(&format!("{resume} --valid data.csv"), 1, &["other validation data"]);
    let mut rows = cloud(300);
    rows[299][2] += 1.0;
    folder.write("edited.csv", csv(&rows));
    folder.fails(&resume.replace("data.csv", "edited.csv"), 1, &["model.checkpoint", "other data"]);
    assert!(folder.read("model.checkpoint") == whole);

    let changed = |place: usize, byte: u8| [&whole[..place], &[byte], &whole[place + 1..]].concat();
    let (middle, version) = (whole.len() / 2, "realbm checkpoint ".len());
    for (bytes, cause) in [
        (whole[..middle].to_vec(), "cut off or damaged"),
        (changed(middle, !whole[middle]), "cut off or damaged"),
        (changed(version, b'9'), "format version 9"),
    ] {
        folder.write("model.checkpoint", bytes);
        folder.fails(&resume, 1, &["model.checkpoint", cause]);
    }
}

#[test]
fn a_checkpoint_replaces_nothing_else() {
    let folder = Folder::with_model();
    folder.fails(
        "fit data.csv -o new --checkpoint data.csv",
        1,
        &["data.csv: this is not a realbm checkpoint"],
    );
    folder.fails("fit data.csv -o new --checkpoint ./new", 2, &["--checkpoint must not be the output"]);
    folder.fails("fit data.csv -o new --checkpoint nowhere/file", 1, &["nowhere/file"]);
    folder.fails("fit data.csv -o - --resume", 2, &["--checkpoint is needed"]);
}
