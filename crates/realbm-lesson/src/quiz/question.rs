//! The three sorts of question: how each is posed and marked.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use realbm::Context;
use realbm::data::readings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::problem::{Problem, Reply, within};
use realbm_pages::typeset;

pub type Random = Xoshiro256PlusPlus;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Grbm,
    Mcrbm,
    Mpot,
    Ssrbm,
    Sampling,
}

impl Topic {
    pub const ALL: [Self; 5] = [Self::Grbm, Self::Mcrbm, Self::Mpot, Self::Ssrbm, Self::Sampling];

    pub fn title(self) -> &'static str {
        match self {
            Self::Grbm => "Gaussian-Bernoulli RBM",
            Self::Mcrbm => "mcRBM",
            Self::Mpot => "mPoT",
            Self::Ssrbm => "Spike and slab",
            Self::Sampling => "Sampling, cost and fit",
        }
    }
}

/// Texts are HTML with TeX between dollar signs.
pub struct Question {
    /// The key in saved progress and in the page's address, so it never changes.
    pub name: &'static str,
    pub topic: Topic,
    pub body: Body,
}

pub enum Body {
    /// The first option is the right one; they are shown shuffled.
    Choice {
        prompt: &'static str,
        options: [&'static str; 4],
        explanation: &'static str,
    },
    Number(fn(&mut Random, &Context) -> Reply<Worked>),
    Task(fn(&mut Random) -> Task),
}

/// A numerical question, with the library's answer.
pub struct Worked {
    pub prompt: String,
    pub answer: f64,
    pub explanation: String,
}

/// "Make the picture do this."
pub struct Task {
    pub prompt: String,
    /// The part whose figure is used.
    pub figure: &'static str,
    /// Settings that differ from the figure's own at the start.
    pub start: Value,
    pub judge: Box<Judge>,
    pub explanation: &'static str,
}

/// From the figure's settings: whether they meet the goal, and a sentence on what they do.
pub type Judge = dyn Fn(&Value, &Context) -> Reply<(bool, String)>;

#[derive(Serialize)]
#[serde(tag = "sort", rename_all = "snake_case")]
pub enum Posed {
    Choice { prompt: String, options: Vec<String> },
    Number { prompt: String },
    Task { prompt: String, figure: &'static str, start: Value },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Choice(usize),
    /// As typed.
    Number(String),
    Task(Value),
}

pub struct Marking {
    pub correct: bool,
    pub right_option: Option<usize>,
    pub explanation: String,
}

impl Question {
    pub fn pose(&self, seed: u32, ctx: &Context) -> Reply<Posed> {
        let mut random = Random::seed_from_u64(seed.into());
        Ok(match &self.body {
            Body::Choice { prompt, options, .. } => Posed::Choice {
                prompt: typeset(prompt),
                options: order(&mut random).iter().map(|&option| typeset(options[option])).collect(),
            },
            Body::Number(work) => Posed::Number { prompt: typeset(&work(&mut random, ctx)?.prompt) },
            Body::Task(set) => {
                let Task { prompt, figure, start, .. } = set(&mut random);
                Posed::Task { prompt: typeset(&prompt), figure, start }
            }
        })
    }

    pub fn mark(&self, seed: u32, answer: &Answer, ctx: &Context) -> Reply<Marking> {
        let mut random = Random::seed_from_u64(seed.into());
        let (correct, right_option, explanation) = match (&self.body, answer) {
            (Body::Choice { explanation, .. }, &Answer::Choice(chosen)) => {
                let right = order(&mut random).iter().position(|&option| option == 0);
                (right == Some(within("choice", chosen, 0..=3)?), right, (*explanation).to_owned())
            }
            (Body::Number(work), Answer::Number(typed)) => {
                let Worked { answer, explanation, .. } = work(&mut random, ctx)?;
                let close = (read_number(typed)? - answer).abs() <= (0.02 * answer.abs()).max(0.00501);
                (close, None, format!("The answer is ${}$. {explanation}", rounded(answer)))
            }
            (Body::Task(set), Answer::Task(settings)) => {
                let task = set(&mut random);
                let (met, finding) = (task.judge)(settings, ctx)?;
                (met, None, format!("{finding} {}", task.explanation))
            }
            _ => return Err(Problem::bad_value(format!("{} takes another sort of answer", self.name))),
        };
        Ok(Marking { correct, right_option, explanation })
    }
}

fn order(random: &mut Random) -> [usize; 4] {
    let mut order = [0, 1, 2, 3];
    order.shuffle(random);
    order
}

/// A decimal with either mark, a percentage or a fraction.
pub fn read_number(typed: &str) -> Reply<f64> {
    let unknown = || Problem::bad_value("type one number, such as 0.25, 0,25, 25%, -3, 1/8 or 4e6");
    let read = |text: &str| match readings(text.trim()) {
        // The questions are written with points, so only a comma can be in doubt.
        (Some(thousands), Some(decimal)) if thousands != decimal && text.contains(',') => {
            Err(Problem::bad_value(format!(
                "{} could be {thousands} or {decimal}: type one of those",
                text.trim()
            )))
        }
        (point, comma) => point.or(comma).ok_or_else(unknown),
    };
    let (above, below) = typed.split_once('/').unwrap_or((typed, "1"));
    Some(read(above)? / read(below)?).filter(|value| value.is_finite()).ok_or_else(unknown)
}

/// As a figure shows it, with so many decimals.
pub fn shown(value: f64, decimals: i32) -> f64 {
    // Adding zero turns −0 into 0.
    (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals) + 0.0
}

/// At most three decimals.
pub fn rounded(value: f64) -> f64 {
    shown(value, 3)
}
