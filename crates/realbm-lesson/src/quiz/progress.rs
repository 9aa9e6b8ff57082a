//! A learner's scores, kept from one run to the next.
//!
//! They are read afresh for every answer, so that two lessons at once add to each other's scores. While they cannot
//! be read or written, they are held in memory and the learner is told.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::{Mutex, MutexGuard, PoisonError};

use realbm::Result;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;
/// A question's credit rests on this many answers.
const ANSWERS_KEPT: usize = 2;

/// A place for the text of a progress file.
pub trait Store: Send + Sync {
    /// As the subject of a sentence.
    fn name(&self) -> String;

    /// Nothing, if nothing was ever saved.
    fn load(&self) -> std::io::Result<Option<String>>;

    fn save(&self, text: &str) -> Result<()>;

    /// Keep what is there under another name.
    fn set_aside(&self) -> Result<()>;

    /// Wait for any other lesson that is writing, and keep others out while the result lasts.
    fn lock(&self) -> Option<File> {
        None
    }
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
    /// The scores, or the rest of a sentence about the file.
    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }

        let (text, damaged) = (text.trim_start_matches('\u{feff}'), |cause| format!("is damaged ({cause})"));
        match serde_json::from_str::<Versioned>(text).map_err(damaged)?.version {
            VERSION => serde_json::from_str(text).map_err(damaged),
            0 => Err("is damaged (there is no format 0)".to_owned()),
            newer => Err(format!("is from a newer realbm (format {newer}; this one reads {VERSION})")),
        }
    }

    pub fn take_in(&mut self, other: Self) {
        self.questions.extend(other.questions);
    }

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

pub struct Progress {
    store: Box<dyn Store>,
    /// Answers that could not be saved, with the scores before them.
    unsaved: Mutex<Option<Standing>>,
}

impl Progress {
    pub fn new(store: impl Store + 'static) -> Self {
        Self { store: Box::new(store), unsaved: Mutex::default() }
    }

    pub fn read(&self) -> Standing {
        self.unsaved().clone().unwrap_or_else(|| self.stored())
    }

    pub fn update(&self, change: impl FnOnce(&mut Scores)) -> Standing {
        let mut unsaved = self.unsaved();
        let _turn = self.store.lock();
        let mut standing = unsaved.take().unwrap_or_else(|| self.stored());
        change(&mut standing.scores);
        if standing.trouble.is_none() {
            let trouble = |cause| format!("Scores cannot be saved, so export them before you leave: {cause}");
            standing.trouble = self.write(&standing.scores).err().map(trouble);
        }
        *unsaved = standing.trouble.is_some().then(|| standing.clone());
        standing
    }

    /// Start again from nothing. Scores that cannot be read are kept, under another name.
    pub fn reset(&self) -> Result<Standing> {
        let mut unsaved = self.unsaved();
        let _turn = self.store.lock();
        if self.load().is_err() {
            self.store.set_aside()?;
        }
        *unsaved = None;
        self.write(&Scores::default())?;
        Ok(Standing::default())
    }

    fn stored(&self) -> Standing {
        match self.load() {
            Ok(scores) => Standing { scores, trouble: None },
            Err(cause) => {
                let trouble = format!(
                    "{} {cause}. It is left as it is, and new scores are not saved, so export them before you leave. \
                     Resetting mastery keeps it under another name and starts afresh.",
                    self.store.name()
                );
                Standing { scores: Scores::default(), trouble: Some(trouble) }
            }
        }
    }

    fn load(&self) -> std::result::Result<Scores, String> {
        let text = self.store.load().map_err(|cause| format!("cannot be read ({cause})"))?;
        text.map_or_else(|| Ok(Scores::default()), |text| Scores::parse(&text))
    }

    fn write(&self, scores: &Scores) -> Result<()> {
        self.store.save(&format!("{:#}\n", serde_json::json!(scores)))
    }

    fn unsaved(&self) -> MutexGuard<'_, Option<Standing>> {
        self.unsaved.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
