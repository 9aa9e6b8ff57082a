//! A mixture's budget: how many parts and rounds it pays for, and how much work each round gets.

use serde::{Deserialize, Serialize};

use crate::train::dense::PLANNED_SPEED;

/// The share of a budget in seconds that is left for the parts' log Z, and for what follows that.
const LOG_Z_SHARE: f64 = 0.14;
const LAST_SHARE: f64 = 0.015;
/// The first round is short, since it trains on the Gaussians' guess, and at a speed that is only guessed.
const FIRST_ROUND: f64 = 0.5;
const MOST_ROUNDS: f64 = 24.0;
/// These two were chosen on patches of held-out photographs. Each round starts Adam and the chains afresh, so short
/// rounds lose.
const UPDATES_PER_SQUARED_PART: f64 = 2500.0;
const UPDATES_PER_SQUARED_ROUND: f64 = 700.0;
/// Scoring so many rows takes about a third of the time of an update.
const ROWS_PER_UPDATE: f64 = 300.0;
/// A round's speed counts only its training, so annealing is about this much faster.
const ANNEALING_SPEED: f64 = 1.3;
/// The most that log Z may add to the training's work, as a share of it.
const MOST_LOG_Z_WORK: f64 = 1.5;

/// The most parts worth having, with so many updates for them all. More work goes in equal parts to more parts and to
/// longer training.
pub fn most_parts(updates: f64) -> usize {
    (updates / UPDATES_PER_SQUARED_PART).sqrt().round() as usize
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pace {
    /// Those that are over.
    pub round: usize,
    pub rounds: usize,
    max_time: Option<f64>,
    /// Seconds from the start of the fit to that of this round.
    began: f64,
    /// Multiply-adds of training in each second of the last round.
    speed: f64,
    /// Those of the last round, until it is timed.
    untimed: f64,
    /// Those of all the rounds so far.
    work: f64,
}

impl Pace {
    /// For parts that are planned to have so many updates each. With none, there are no rounds.
    pub fn new(updates: u64, max_time: Option<f64>) -> Self {
        let rounds = (updates as f64 / UPDATES_PER_SQUARED_ROUND).sqrt().clamp(2.0, MOST_ROUNDS) as u64;
        let rounds = rounds.min(updates) as usize;
        Self { round: 0, rounds, max_time, began: 0.0, speed: 0.5 * PLANNED_SPEED, untimed: 0.0, work: 0.0 }
    }

    /// With no more rounds than leave most of the work to training, if each part scores so many whole rows in each.
    pub fn scoring(self, rows: f64, updates: u64) -> Self {
        let affordable = (ROWS_PER_UPDATE * updates as f64 / rows).max(2.0) as usize;
        Self { rounds: self.rounds.min(affordable), ..self }
    }

    /// The shares of training at which this round begins and ends.
    pub fn span(&self) -> [f64; 2] {
        let passed = |round: usize| (round as f64 - 1.0 + FIRST_ROUND).max(0.0);
        [self.round, self.round + 1].map(|round| (passed(round) / passed(self.rounds.max(1))).min(1.0))
    }

    /// The multiply-adds of training that the time allows this round, over all the parts.
    pub fn most_work(&self) -> Option<f64> {
        let ([from, to], end) = (self.span(), self.max_time? * (1.0 - LOG_Z_SHARE - LAST_SHARE));
        Some((end - self.began).max(0.0) * (to - from) / (1.0 - from) * self.speed)
    }

    /// Those that it is likely to take, by the rounds so far.
    pub fn likely_work(&self) -> f64 {
        let [from, to] = self.span();
        self.most_work().unwrap_or(f64::MAX).min(self.work * (to - from) / from.max(f64::MIN_POSITIVE))
    }

    pub fn end_round(&mut self, work: f64) {
        (self.round, self.untimed, self.work) = (self.round + 1, work, self.work + work);
    }

    /// A round begins, so many seconds into the fit.
    pub fn set_time(&mut self, seconds: f64) {
        let Some(max_time) = self.max_time else { return };
        if self.untimed > 0.0 {
            self.speed = std::mem::take(&mut self.untimed) / (seconds - self.began).max(1e-3);
        }
        self.began = seconds;
        if seconds > max_time * (1.0 - LOG_Z_SHARE) {
            self.rounds = self.rounds.min(self.round.max(1));
        }
    }

    /// The multiply-adds for all the parts' log Z.
    pub fn log_z_work(&self) -> f64 {
        let by_time = self
            .max_time
            .map(|seconds| (seconds * (1.0 - LAST_SHARE) - self.began) * self.speed * ANNEALING_SPEED);
        by_time.unwrap_or(f64::MAX).clamp(0.0, MOST_LOG_Z_WORK * self.work)
    }
}
