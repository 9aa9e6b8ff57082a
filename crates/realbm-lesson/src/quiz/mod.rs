//! Part 6: questions, their marking, and the mastery that the marks add up to.
//!
//! A question is fixed by its name and a seed, so the lesson need not remember what it has asked.

mod choices;
mod mastery;
mod numbers;
mod progress;
mod question;
mod tasks;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use realbm::Context;
use serde::{Deserialize, Serialize};

use super::problem::{Problem, Reply};
use super::seeds::Seeds;
pub use mastery::Mastery;
pub use progress::{Progress, Store};
use question::{Answer, Posed, Question, Topic};
use realbm_pages::typeset;

fn bank() -> impl Iterator<Item = &'static Question> {
    choices::QUESTIONS.iter().chain(numbers::QUESTIONS).chain(tasks::QUESTIONS)
}

fn find(name: &str) -> Reply<&'static Question> {
    let unknown = || Problem::bad_value(format!("there is no question named {name:?}"));
    bank().find(|question| question.name == name).ok_or_else(unknown)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    /// Without it, one is chosen, weak topics first.
    question: Option<String>,
    topic: Option<Topic>,
    seed: Option<u32>,
    /// The last few questions, which are not to be chosen.
    #[serde(default)]
    recent: Vec<String>,
}

#[derive(Serialize)]
pub struct Asked {
    question: &'static str,
    seed: u32,
    topic: &'static str,
    #[serde(flatten)]
    posed: Posed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    question: String,
    seed: u32,
    answer: Answer,
}

#[derive(Serialize)]
pub struct Marked {
    correct: bool,
    right_option: Option<usize>,
    explanation: String,
    /// False for a second answer to the same question with the same seed.
    counted: bool,
    mastery: Mastery,
}

pub fn ask(request: &Ask, progress: &Progress, seeds: &Seeds, ctx: &Context) -> Reply<Asked> {
    let seed = request.seed.unwrap_or_else(|| seeds.fresh());
    let question = match &request.question {
        Some(name) => find(name)?,
        None => {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seeds.fresh().into());
            mastery::choose(&progress.read().scores, request.topic, &request.recent, &mut random)
        }
    };
    Ok(Asked {
        question: question.name,
        seed,
        topic: question.topic.title(),
        posed: question.pose(seed, ctx)?,
    })
}

pub fn mark(request: &Mark, progress: &Progress, ctx: &Context) -> Reply<Marked> {
    let question = find(&request.question)?;
    let marking = question.mark(request.seed, &request.answer, ctx)?;
    let mut counted = false;
    let standing =
        progress.update(|scores| counted = scores.record(question.name, request.seed, marking.correct));
    Ok(Marked {
        correct: marking.correct,
        right_option: marking.right_option,
        explanation: typeset(&marking.explanation),
        counted,
        mastery: Mastery::of(&standing),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// A progress file's.
    text: String,
}

/// A question that the file has takes its answers from there, and the others keep theirs.
pub fn import(request: &Import, progress: &Progress) -> Reply<Mastery> {
    let more = progress::Scores::parse(&request.text)
        .map_err(|cause| Problem::bad_value(format!("that file {cause}")))?;
    Ok(Mastery::of(&progress.update(|scores| scores.take_in(more))))
}

#[cfg(test)]
mod tests;
