//! From marks to a figure for each topic, and from those to the next question.

use rand::seq::IndexedRandom;
use serde::Serialize;

use super::bank;
use super::progress::{Scores, Standing};
use super::question::{Question, Random, Topic};

/// How much likelier a missed question is to be asked than a new one.
const MISSED_WEIGHT: f64 = 4.0;
const NEW_WEIGHT: f64 = 1.0;
const KNOWN_WEIGHT: f64 = 0.1;

#[derive(Serialize)]
pub struct Mastery {
    /// The mean over topics, from 0 to 1.
    pub module: f64,
    pub topics: Vec<TopicMastery>,
    trouble: Option<String>,
}

#[derive(Serialize)]
pub struct TopicMastery {
    topic: Topic,
    title: &'static str,
    /// The mean credit over all the topic's questions, an unanswered one counting as 0.
    pub mastery: f64,
    answered: usize,
    questions: usize,
    /// Whether under 60% of the credit on the answered questions was earned.
    pub weak: bool,
}

impl Mastery {
    pub fn of(standing: &Standing) -> Self {
        let topics: Vec<_> =
            Topic::ALL.iter().map(|&topic| TopicMastery::of(topic, &standing.scores)).collect();
        let module = topics.iter().map(|topic| topic.mastery).sum::<f64>() / topics.len() as f64;
        Self { module, topics, trouble: standing.trouble.clone() }
    }
}

impl TopicMastery {
    fn of(topic: Topic, scores: &Scores) -> Self {
        let of_topic = || bank().filter(|question| question.topic == topic);
        let credits: Vec<f64> = of_topic().filter_map(|question| scores.credit(question.name)).collect();
        let earned = credits.iter().fold(0.0, |sum, credit| sum + credit);
        let (answered, questions) = (credits.len(), of_topic().count());
        let weak = earned < 0.6 * answered as f64;
        Self { topic, title: topic.title(), mastery: earned / questions as f64, answered, questions, weak }
    }
}

/// A question at random: missed ones before new ones before known ones, and all of a weak topic twice as often.
pub fn choose(
    scores: &Scores,
    topic: Option<Topic>,
    recent: &[String],
    random: &mut Random,
) -> &'static Question {
    let weak: Vec<Topic> =
        Topic::ALL.into_iter().filter(|&topic| TopicMastery::of(topic, scores).weak).collect();
    let weight = |question: &&Question| {
        let need = scores
            .credit(question.name)
            .map_or(NEW_WEIGHT, |credit| KNOWN_WEIGHT.max(MISSED_WEIGHT * (1.0 - credit)));
        let just_asked = recent.iter().any(|name| name == question.name);
        need * if weak.contains(&question.topic) { 2.0 } else { 1.0 } * if just_asked { 1e-9 } else { 1.0 }
    };
    let candidates: Vec<_> =
        bank().filter(|question| topic.is_none_or(|topic| topic == question.topic)).collect();
    candidates
        .choose_weighted(random, weight)
        .expect("every topic has questions, and every weight is positive")
}
