//! Output is whole or absent, and harms nothing else.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Folder, cloud, csv, waves};

#[test]
fn an_unwritable_output_is_refused_before_the_data_are_read() {
    let folder = Folder::new();
    folder.write("folder/file", "");
    folder.fails("fit absent.csv -o nowhere/model", 1, &["nowhere/model: No such file or directory"]);
    folder.fails("fit absent.csv -o folder", 1, &["folder: is a directory"]);
    folder.fails("demo --report nowhere/page.html", 1, &["nowhere/page.html"]);
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = Folder::with_model();
    symlink("data.csv", folder.path("link.csv")).unwrap();
    folder.write("photos/a.png", waves([9, 9, 1], 256, 0).to_png().unwrap());
    let lines = [
        "fit data.csv -o ./data.csv",
        "fit photos -o photos/a.png",
        "fit photos --valid data.csv -o data.csv",
        "score model data.csv -o link.csv",
        "sample model -o model",
        "report model -o model",
    ];
    for line in lines {
        folder.fails(line, 2, &["which is an input"]);
    }
    let redirected = folder
        .command("score model - -o data.csv")
        .stdin(File::open(folder.path("data.csv")).unwrap())
        .output();
    assert_eq!(redirected.unwrap().status.code(), Some(2));
    assert_eq!(folder.text("data.csv"), csv(&cloud(300)));
}

#[test]
fn files_keep_their_permissions_and_links() {
    let folder = Folder::with_model();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    folder.ok("score model data.csv -o new.csv");
    assert_eq!(mode("new.csv"), mode("data.csv"));

    fs::set_permissions(folder.write("kept/real.csv", ""), Permissions::from_mode(0o640)).unwrap();
    symlink("kept/real.csv", folder.path("link.csv")).unwrap();
    folder.ok("score model data.csv -o link.csv");
    assert!(folder.path("link.csv").is_symlink());
    assert_eq!((mode("kept/real.csv"), folder.text("kept/real.csv")), (0o640, folder.text("new.csv")));
}

#[test]
fn devices_are_written_and_not_replaced() {
    let folder = Folder::with_model();
    let scores = folder.ok("score model data.csv").stdout;
    assert_eq!(folder.ok("score model data.csv -o /dev/stdout").stdout, scores);
    assert_eq!(folder.ok("score model data.csv -o /dev/null").stdout, "");

    let mut log = File::create(folder.path("log")).unwrap();
    log.write_all(b"earlier\n").unwrap();
    assert!(folder.command("score model data.csv -o /dev/stdout").stdout(log).status().unwrap().success());
    assert_eq!(folder.text("log"), format!("earlier\n{scores}"));
}

#[test]
fn a_closed_pipe_is_success() {
    let folder = Folder::with_model();
    folder.write("long.csv", csv(&cloud(20_000)));
    let mut child = folder.command("score model long.csv --quiet").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

/// The most memory that the command has used by the time that it starts to write, in kB.
#[cfg(target_os = "linux")]
fn peak_memory(folder: &Folder, line: &str) -> usize {
    use std::io::Read;

    // The output is more than a pipe holds, so the process waits for us once its work is done.
    let mut child = folder.command(line).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_rows() {
    let folder = Folder::with_model();
    for (name, rows) in [("few", cloud(10_000)), ("many", cloud(1_000_000))] {
        folder.write(&format!("{name}.csv"), csv(&rows));
        folder.write(&format!("{name}.npy"), crate::support::npy_of(&rows));
    }
    for (command, ending) in [("score", "csv"), ("transform", "npy")] {
        let [few, many] =
            ["few", "many"].map(|name| peak_memory(&folder, &format!("{command} model {name}.{ending}")));
        // A million scores alone would take 8 MB, and their rows 24.
        assert!(many < few + 7_000, "{command}: {few} kB grew to {many} kB");
    }
}

#[test]
fn bash_completes_a_flag() {
    let folder = Folder::new();
    let ask = "COMP_WORDS=(realbm fit --resu); COMP_CWORD=2; _realbm realbm --resu fit; echo $COMPREPLY";
    let script = folder.write("script", folder.ok("completions bash").stdout + ask);
    assert_eq!(std::process::Command::new("bash").arg(script).output().unwrap().stdout, b"--resume\n");
}
