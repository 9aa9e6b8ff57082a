//! How much of the budget is spent, and the learning rate that goes with it.

use crate::base::Clock;
use crate::base::state::checkpoint_state;

/// The share of a budget in seconds that is left for the final log Z.
pub const LOG_Z_SHARE: f64 = 0.1;
const WARM_UP: f64 = 200.0;
const FINAL_RATE: f64 = 0.003;
/// The share of the peak rate for updates past the budget.
const STEADY_RATE: f64 = 0.1;

#[derive(Debug, Clone)]
pub struct Schedule {
    /// It starts when the first update could begin.
    pub clock: Clock,
    /// Adam's rate at its highest.
    pub peak_rate: f64,
    pub seconds: Option<f64>,
    pub updates: Option<u64>,
    /// The updates that are expected, whichever the budget.
    pub expected_updates: u64,
    /// Whether the rate falls as a parabola, which spends longer at low rates than the usual cosine.
    pub early_fall: bool,
    /// The shares of the fall at which this run begins and ends, if it is one stretch of a longer training.
    pub span: [f64; 2],
}

checkpoint_state!(Schedule: clock);

impl Schedule {
    pub fn new(peak_rate: f64, updates: Option<u64>, expected_updates: u64) -> Self {
        Self {
            clock: Clock::start(),
            peak_rate,
            seconds: None,
            updates,
            expected_updates,
            early_fall: false,
            span: [0.0, 1.0],
        }
    }

    /// End the updates by the share `share` of a fit's `max_time`, which is counted from when it `began`.
    pub fn within(self, max_time: Option<f64>, share: f64, began: &Clock) -> Self {
        Self { seconds: max_time.map(|seconds| (seconds * share - began.seconds()).max(1e-3)), ..self }
    }

    /// The share spent after `updates` updates; it can pass 1.
    pub fn spent(&self, updates: u64) -> f64 {
        let by_time =
            self.seconds.filter(|_| updates > 0).map_or(0.0, |seconds| self.clock.seconds() / seconds);
        by_time.max(self.updates.map_or(0.0, |budget| updates as f64 / budget as f64))
    }

    /// The share of the peak rate: a short climb, then a fall to almost nothing.
    /// The climb counts the optimiser's own steps, since it starts afresh when a fitted model is taken up again.
    pub fn rate(&self, updates: u64, steps: u64) -> f64 {
        let spent = self.spent(updates);
        let warmth = ((steps + 1) as f64 / WARM_UP.min(self.expected_updates as f64 / 10.0)).min(1.0);
        if spent >= 1.0 {
            return warmth * STEADY_RATE;
        }
        let spent = self.span[0] + spent * (self.span[1] - self.span[0]);
        let fall = if self.early_fall {
            (1.0 - spent).powi(2)
        } else {
            0.5 * (1.0 + (std::f64::consts::PI * spent).cos())
        };
        warmth * (FINAL_RATE + (1.0 - FINAL_RATE) * fall)
    }
}
