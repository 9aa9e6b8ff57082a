//! What the training loop needs of a model.

use crate::base::state::CheckpointState;
use crate::base::{Context, Result};

/// Multiply-adds of an update for each thread, below which one more costs more than it saves.
pub const SMALL_UPDATE: f64 = 3e6;

/// Where a run stands.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    /// Updates made so far.
    pub updates: u64,
    /// The share of the budget that is spent, from 0 to 1.
    pub progress: f64,
}

/// One update and its state. Budgets, rates, recovery from divergence and checkpoints are the loop's.
pub trait Learner: CheckpointState + Send {
    /// What updates read.
    type Data<'a>: Copy + Send;
    /// What Adam moves, with its moments.
    type Coordinates: Clone + CheckpointState + Send;
    type Model: Clone;

    /// Get ready for at most `count` updates on `data`, after `updates` earlier ones.
    fn load(&mut self, data: Self::Data<'_>, updates: u64, count: u64) -> Result<()>;

    /// About how many multiply-adds an update takes.
    fn update_cost(&self) -> f64;

    /// How many threads to keep awake for `count` updates.
    fn team_size(&self, count: u64) -> usize;

    /// Make the update that follows `updates` others. It is Adam's step number `adam_step`.
    fn update(&mut self, data: Self::Data<'_>, updates: u64, adam_step: u64, rate: f32) -> Result<()>;

    fn has_diverged(&mut self) -> bool;

    fn coordinates(&self) -> Self::Coordinates;

    /// Go back to earlier coordinates, with new chains. This is back-off number `attempt`, from 1.
    fn restart(&mut self, coordinates: Self::Coordinates, attempt: u32);

    fn wants_measurement(&self, progress: f64) -> bool;

    /// Whether more training would only overfit, so that the budget counts as spent.
    fn has_peaked(&self) -> bool {
        false
    }

    /// Add a point to the learning curve.
    fn measure(&mut self, data: Self::Data<'_>, position: Position, context: &Context) -> Result<()>;

    /// The model as it stands, or `None` if its parameters are out of range.
    fn model(&self, updates: u64, warnings: &[String]) -> Option<Self::Model>;
}

/// Whether an entry of z, or a pull on one, is so many standard deviations out that training has diverged.
pub fn has_run_away(value: f32) -> bool {
    value.is_nan() || value.abs() > 1e4
}
