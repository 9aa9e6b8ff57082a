//! The file that keeps a learner's scores from one run to the next.
//!
//! It is read afresh for every answer, so that two lessons at once add to each other's scores. While it cannot
//! be read or written, scores are held in memory and the learner is told.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use etcetera::BaseStrategy;
use realbm::output::write_atomically;
use realbm::{Error, Result};
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;
const MOST_BYTES: u64 = 1 << 20;
/// A question's credit rests on this many answers.
const ANSWERS_KEPT: usize = 2;

pub fn usual_progress_path() -> Result<PathBuf> {
    let directories = etcetera::base_strategy::choose_native_strategy()
        .map_err(|cause| Error::System(format!("{cause}: name a file for the scores with --progress")))?;
    Ok(directories.data_dir().join("realbm").join("progress.json"))
}

/// The file's contents. Questions that this version does not know are carried along.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scores {
    version: u64,
    questions: BTreeMap<String, Record>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    /// Whether each of the last answers was right, oldest first.
    answers: Vec<bool>,
    /// The seed of the last one, whose explanation has been seen.
    seed: u32,
}

impl Default for Scores {
    fn default() -> Self {
        Self { version: VERSION, questions: BTreeMap::new() }
    }
}

impl Scores {
    /// The share of a question's last answers that were right.
    pub fn credit(&self, question: &str) -> Option<f64> {
        let answers = &self.questions.get(question)?.answers;
        let right = answers.iter().filter(|&&right| right).count();
        (!answers.is_empty()).then(|| right as f64 / answers.len() as f64)
    }

    /// Add an answer, unless it is a second try at the very same question; say whether it was added.
    pub fn record(&mut self, question: &str, seed: u32, right: bool) -> bool {
        let record = self.questions.entry(question.to_owned()).or_default();
        if !record.answers.is_empty() && record.seed == seed {
            return false;
        }
        record.seed = seed;
        record.answers.push(right);
        record.answers.drain(..record.answers.len().saturating_sub(ANSWERS_KEPT));
        true
    }
}

#[derive(Clone, Default)]
pub struct Standing {
    pub scores: Scores,
    /// Why the scores are not being saved.
    pub trouble: Option<String>,
}

pub struct ProgressFile {
    path: PathBuf,
    /// Answers that could not be saved, with the scores before them.
    unsaved: Mutex<Option<Standing>>,
}

impl ProgressFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, unsaved: Mutex::default() }
    }

    pub fn read(&self) -> Standing {
        self.unsaved().clone().unwrap_or_else(|| self.standing_on_disk())
    }

    pub fn update(&self, change: impl FnOnce(&mut Scores)) -> Standing {
        let mut unsaved = self.unsaved();
        let _turn = self.take_turn();
        let mut standing = unsaved.take().unwrap_or_else(|| self.standing_on_disk());
        change(&mut standing.scores);
        if standing.trouble.is_none() {
            let trouble =
                |cause| format!("Scores cannot be saved, and last only until the lesson ends: {cause}");
            standing.trouble = self.write(&standing.scores).err().map(trouble);
        }
        *unsaved = standing.trouble.is_some().then(|| standing.clone());
        standing
    }

    /// Start again from nothing. A file that cannot be read is kept, under another name.
    pub fn reset(&self) -> Result<Standing> {
        let mut unsaved = self.unsaved();
        let _turn = self.take_turn();
        if self.path.is_file() && self.load().is_err() {
            let mut names = (1..).map(|number| self.path.with_added_extension(format!("{number}.bak")));
            let kept = names.find(|name| !name.exists()).expect("the names do not run out");
            fs::rename(&self.path, kept).map_err(|cause| Error::io(&self.path, cause))?;
        }
        *unsaved = None;
        self.write(&Scores::default())?;
        Ok(Standing::default())
    }

    fn standing_on_disk(&self) -> Standing {
        match self.load() {
            Ok(scores) => Standing { scores, trouble: None },
            Err(cause) => {
                let trouble = format!(
                    "{} {cause}. It is left as it is, and new scores last only until the lesson ends. \
                     Resetting mastery renames it and starts a new file.",
                    self.path.display()
                );
                Standing { scores: Scores::default(), trouble: Some(trouble) }
            }
        }
    }

    /// The scores, or the rest of a sentence about the file.
    fn load(&self) -> std::result::Result<Scores, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }

        let mut text = String::new();
        match File::open(&self.path).and_then(|file| file.take(MOST_BYTES).read_to_string(&mut text)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Scores::default()),
            result => result.map_err(|cause| format!("cannot be read ({cause})"))?,
        };
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |cause| format!("is damaged ({cause})");
        match serde_json::from_str::<Versioned>(text).map_err(damaged)?.version {
            VERSION => serde_json::from_str(text).map_err(damaged),
            0 => Err("is damaged (there is no format 0)".to_owned()),
            newer => Err(format!("is from a newer realbm (format {newer}; this one reads {VERSION})")),
        }
    }

    fn write(&self, scores: &Scores) -> Result<()> {
        write_atomically(&self.path, |out| {
            serde_json::to_writer_pretty(&mut *out, scores)?;
            writeln!(out)
        })
    }

    /// Make the folder, and wait for any other lesson that is writing in it. A failure shows when writing fails.
    fn take_turn(&self) -> Option<File> {
        fs::create_dir_all(self.path.parent()?).ok()?;
        let lock =
            File::options().create(true).append(true).open(self.path.with_added_extension("lock")).ok()?;
        lock.lock().ok().map(|()| lock)
    }

    fn unsaved(&self) -> MutexGuard<'_, Option<Standing>> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
