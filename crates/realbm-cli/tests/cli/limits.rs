//! Past a limit, or short of memory or disk, the refusal is one clear line. Large arrays need no memory.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use realbm::limits;

use crate::support::{Folder, SMALL, assert_has, cloud, csv, npy, npy_of};

/// Of address space, as `ulimit -v` counts it.
const CAP: &str = "ulimit -v 150000";

#[test]
fn inputs_past_a_limit_are_refused() {
    let folder = Folder::with_model();
    let row = |columns: usize| "1.5,".repeat(columns - 1) + "2\n";
    let long = "9".repeat(limits::LINE_BYTES + 1);
    let array_header = [b"\x93NUMPY\x02\x00", &(1u32 << 30).to_le_bytes()[..], b"{"].concat();
    let cases: [(Vec<u8>, &[&str]); 6] = [
        (row(limits::MODEL_COLUMNS + 1).repeat(3).into(), &["8193 columns", "8192"]),
        (row(limits::FILE_COLUMNS + 1).repeat(3).into(), &["65537 columns", "limit of 65536"]),
        (format!("a,b\n1,2\n{long}\n").into(), &["line 3", "limit of 8 MiB"]),
        (format!("a,b\n1,2\n3,\"\n{long}").into(), &["line 3", "a quote"]),
        (npy("|u1", false, "1, 65537", &[0; 65537]), &["65537 columns", "limit of 65536"]),
        (array_header, &["header", "limit"]),
    ];
    for (bytes, parts) in cases {
        folder.write("large", bytes);
        folder.fails("fit large -o new", 1, &[&["large"], parts].concat());
    }
    folder.fails("fit data.csv -o new --n-components 65537", 2, &["--n-components must be from 1 to 65536"]);

    let (folder, length) = (folder.after(CAP), limits::MODEL_HEADER_BYTES as u64 + 1);
    folder.write("large", [&length.to_le_bytes()[..], b"{"].concat());
    folder.fails("info large", 1, &["large: ", "header", "limit"]);
    folder.fails("info /dev/zero", 1, &["not a realbm model"]);
}

#[test]
fn an_archive_that_unpacks_to_too_much_is_refused() {
    let (folder, mut packer) = (Folder::new(), GzEncoder::new(Vec::new(), Compression::default()));
    packer.write_all(&[b'0'; 1 << 20]).unwrap();
    folder.write("bomb.gz", packer.finish().unwrap().repeat(1 + (limits::UNPACKED_BYTES >> 20) as usize));
    folder.fails("fit bomb.gz -o new", 1, &["bomb.gz", "unpacks to more than"]);
}

#[test]
fn sizes_that_cannot_fit_in_memory_are_refused() {
    let folder = Folder::with_model().after(CAP);
    folder.write("wide.npy", npy("|u1", false, "2, 4000", &[7; 8000]));
    let cases = [
        ("fit data.csv -o new --n-cov 4000 --n-factors 4000", 2, "--n-factors is too large"),
        ("fit data.csv -o new --n-components 2000 --batch-size 60000", 2, "--batch-size is too large"),
        ("fit data.csv -o new --n-components 2000 --n-chains 9000", 2, "--n-chains is too large"),
        ("fit wide.npy -o new", 1, "4000 columns needs about"),
        ("sample model -n 100000000", 2, "--n-samples is too large"),
    ];
    for (line, status, message) in cases {
        folder.fails(&format!("{line} --threads 1"), status, &[message, "fit in memory"]);
    }
}

#[test]
fn an_array_larger_than_memory_is_fitted_and_scored() {
    const WIDTH: usize = 4096;
    const ROWS: usize = 5000;

    let (folder, rows) = (Folder::with_model().after(CAP), cloud(ROWS));
    for fortran_order in [false, true] {
        // Three columns of a sparse file have values, and the rest are zeros.
        let header = npy("<f8", fortran_order, &format!("{ROWS}, {WIDTH}"), &[]);
        let file = File::create(folder.path("large.npy")).unwrap();
        let write = |bytes: &[u8], at: usize| {
            std::os::unix::fs::FileExt::write_all_at(&file, bytes, at as u64).unwrap()
        };
        file.set_len((header.len() + 8 * ROWS * WIDTH) as u64).unwrap();
        write(&header, 0);
        for (row, column) in (0..ROWS).flat_map(|row| (0..3).map(move |column| (row, column))) {
            let place = if fortran_order { column * ROWS + row } else { row * WIDTH + column };
            write(&rows[row][column].to_le_bytes(), header.len() + 8 * place);
        }
        folder.write("small.npy", npy_of(&rows));
        let scores = |data: &str| folder.ok(&format!("score model {data} --threads 2")).stdout;
        assert!(scores("large.npy --columns 1,2,3") == scores("small.npy"));
        if !fortran_order {
            let fit = |data: &str| {
                folder.ok(&format!("fit {data} -o new --threads 2 {SMALL}"));
                folder.read("new")
            };
            assert!(fit("large.npy --columns 1,2,3") == fit("small.npy"));
        }
    }
}

#[test]
fn a_full_disk_leaves_the_old_file_whole() {
    Folder::with_model().fails("score model data.csv -o /dev/full", 1, &["/dev/full: No space left"]);
    // Past this size a write fails, as it does on a full disk.
    let folder = Folder::with_model().after("trap '' XFSZ; ulimit -f 1");
    let model = folder.read("model");
    folder.write("old.csv", csv(&cloud(3)));
    folder.fails(&format!("fit data.csv -o model {SMALL} --seed 1"), 1, &["model: File too large"]);
    folder.fails("score model data.csv -o old.csv", 1, &["old.csv: File too large"]);
    assert_eq!((folder.read("model"), folder.text("old.csv")), (model, csv(&cloud(3))));

    let run = folder.run_with(&format!("fit data.csv -o model {SMALL} --checkpoint-every 0 --quiet"), b"");
    assert_eq!(run.stderr.lines().count(), 2, "{}", run.stderr);
    assert_has(&run.stderr, &["warning: a checkpoint could not be written", "error: model: File too large"]);
}
