//! The file that keeps a learner's scores.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use etcetera::BaseStrategy;
use realbm::output::write_atomically;
use realbm::{Error, Result};
use realbm_lesson::Store;

const MOST_BYTES: u64 = 1 << 20;

pub struct ProgressFile(pub PathBuf);

impl ProgressFile {
    pub fn usual() -> Result<Self> {
        let directories = etcetera::base_strategy::choose_native_strategy()
            .map_err(|cause| Error::System(format!("{cause}: name a file for the scores with --progress")))?;
        Ok(Self(directories.data_dir().join("realbm").join("progress.json")))
    }
}

impl Store for ProgressFile {
    fn name(&self) -> String {
        self.0.display().to_string()
    }

    fn load(&self) -> io::Result<Option<String>> {
        match File::open(&self.0).and_then(|file| io::read_to_string(file.take(MOST_BYTES))) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            text => text.map(Some),
        }
    }

    fn save(&self, text: &str) -> Result<()> {
        write_atomically(&self.0, |out| out.write_all(text.as_bytes()))
    }

    fn set_aside(&self) -> Result<()> {
        let mut names = (1..).map(|number| self.0.with_added_extension(format!("{number}.bak")));
        match names.find(|name| !name.exists()).filter(|_| self.0.is_file()) {
            Some(kept) => fs::rename(&self.0, kept).map_err(|cause| Error::io(&self.0, cause)),
            None => Ok(()),
        }
    }

    /// It also makes the folder. A failure shows when writing fails.
    fn lock(&self) -> Option<File> {
        fs::create_dir_all(self.0.parent()?).ok()?;
        let lock =
            File::options().create(true).append(true).open(self.0.with_added_extension("lock")).ok()?;
        lock.lock().ok().map(|()| lock)
    }
}

#[cfg(test)]
mod tests {
    use realbm_lesson::Progress;
    use serde_json::{Value, json};

    use super::*;

    fn answer(file: &Progress, question: &str) -> Option<String> {
        file.update(|scores| assert!(scores.record(question, 0, true))).trouble
    }

    #[test]
    fn two_lessons_add_to_one_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/progress.json");
        std::thread::scope(|scope| {
            for lesson in 0..2 {
                let file = Progress::new(ProgressFile(path.clone()));
                scope.spawn(move || {
                    (0..10).for_each(|n| assert!(answer(&file, &format!("{lesson}-{n}")).is_none()))
                });
            }
        });
        let saved: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        assert_eq!((&saved["version"], saved["questions"].as_object().unwrap().len()), (&json!(1), 20));
    }

    #[test]
    fn a_damaged_or_newer_file_is_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("progress.json");
        let cases = [
            (r#"{"version": 1, "quest"#, "is damaged"),
            (r#"{"version": 2}"#, "newer realbm"),
            ("", "is damaged"),
        ];
        for (number, (text, cause)) in (1..).zip(cases) {
            fs::write(&path, text).unwrap();
            let file = Progress::new(ProgressFile(path.clone()));
            assert!(answer(&file, "grbm-mean").unwrap().contains(cause));
            assert_eq!(file.read().scores.credit("grbm-mean"), Some(1.0));
            assert_eq!(fs::read_to_string(&path).unwrap(), text);

            file.reset().unwrap();
            assert_eq!(
                fs::read_to_string(folder.path().join(format!("progress.json.{number}.bak"))).unwrap(),
                text
            );
            assert!(answer(&file, "grbm-mean").is_none());
        }
    }
}
