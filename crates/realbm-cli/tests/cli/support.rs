//! A scratch folder to run the binary in, and small inputs.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use realbm::data::{Image, Rows};
use tempfile::TempDir;

/// Flags that make a fit take a moment.
pub const SMALL: &str = "--kind grbm --n-components 4 --updates 60";

/// The folder, and what a shell does before each command there.
pub struct Folder(TempDir, Option<&'static str>);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap(), None)
    }

    /// With `data.csv`, of the columns a, b and c, and `model`, which was fitted to it.
    pub fn with_model() -> Self {
        static MODEL: OnceLock<Vec<u8>> = OnceLock::new();
        let folder = Self::new();
        folder.write("data.csv", csv(&cloud(300)));
        let fit = || {
            folder.ok(&format!("fit data.csv -o model {SMALL}"));
            folder.read("model")
        };
        folder.write("model", MODEL.get_or_init(fit));
        folder
    }

    /// Run commands after this line of shell, such as a `ulimit`.
    pub fn after(self, line: &'static str) -> Self {
        Self(self.0, Some(line))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn names(&self) -> Vec<PathBuf> {
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path()).collect();
        names.sort();
        names
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        const BINARY: &str = env!("CARGO_BIN_EXE_realbm");
        let mut command = Command::new(if self.1.is_some() { "sh" } else { BINARY });
        if let Some(first) = self.1 {
            command.args(["-c", &format!("{first}; exec \"$0\" \"$@\""), BINARY]);
        }
        command.args(line.split(' ')).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run_with(&self, line: &str, stdin: &[u8]) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Run {
        let run = self.run_with(line, b"");
        assert_eq!(run.status, Some(0), "{line}: {}", run.stderr);
        run
    }

    /// The command must end with this status and one line that has every part, and write nothing.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, parts: &[&str]) {
        let before = self.names();
        let run = self.run_with(&format!("{line} --quiet"), b"");
        assert_eq!(run.status, Some(status), "{line}: {}", run.stderr);
        assert_eq!(run.stderr.lines().count(), 1, "{line}: {}", run.stderr);
        assert_has(&run.stderr, parts);
        assert_eq!((run.stdout.as_str(), self.names()), ("", before), "{line} wrote something");
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:.2000}");
    }
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/fixtures").join(name)).unwrap()
}

/// Rows of three numbers, of which the second follows the first.
pub fn cloud(rows: usize) -> Vec<[f64; 3]> {
    let even = |row: usize, step: f64| (row as f64 * step).fract() - 0.5;
    let row = |row| {
        let [u, v, w] = [2f64, 3.0, 7.0].map(|square| even(row, square.sqrt()));
        [10.0 + 4.0 * u, 2.0 * u + 0.5 * v, 100.0 * w]
    };
    (1..=rows).map(row).collect()
}

pub fn csv(rows: &[[f64; 3]]) -> String {
    rows.iter().fold("a,b,c\n".to_owned(), |text, [a, b, c]| text + &format!("{a},{b},{c}\n"))
}

pub fn npy(descr: &str, fortran_order: bool, shape: &str, values: &[u8]) -> Vec<u8> {
    let order = if fortran_order { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

pub fn npy_of(rows: &[[f64; 3]]) -> Vec<u8> {
    let values: Vec<u8> = rows.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
    npy("<f8", false, &format!("{}, 3", rows.len()), &values)
}

/// A picture of waves, different for each `phase`.
pub fn waves(shape: [usize; 3], levels: u32, phase: usize) -> Image {
    let [height, width, channels] = shape;
    let value = |at: usize| {
        let (x, y, channel) = (at / channels % width, at / channels / width, at % channels);
        0.5 + 0.4 * (0.31 * x as f32 + 0.017 * (y * y) as f32 + (channel + phase) as f32).sin()
    };
    let values: Vec<f32> = (0..height * width * channels).map(value).collect();
    Image::from_values("waves", shape, Some(levels), &values).unwrap()
}

pub fn values_of(rows: &dyn Rows) -> Vec<f64> {
    let mut values = vec![0.0; rows.len() * rows.width()];
    values.chunks_mut(rows.width()).enumerate().for_each(|(row, out)| rows.read(row, out));
    values
}

/// The numbers below the header of a CSV text.
pub fn numbers_in(csv: &str) -> Vec<f64> {
    csv.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()).collect()
}
