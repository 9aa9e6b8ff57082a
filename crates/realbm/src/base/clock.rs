//! The only reader of the time. Without the `clock` feature no time ever passes.

use std::sync::OnceLock;

use super::state::{CheckpointState, Codec};

static SOURCE: OnceLock<fn() -> f64> = OnceLock::new();

/// Take the time in seconds from `now`. A browser has no clock that the standard library can read.
pub fn set_clock(now: fn() -> f64) {
    SOURCE.get_or_init(|| now);
}

fn now() -> f64 {
    static FIRST: OnceLock<std::time::Instant> = OnceLock::new();
    match SOURCE.get() {
        Some(source) => source(),
        None if cfg!(any(not(feature = "clock"), target_os = "unknown")) => 0.0,
        None => FIRST.get_or_init(std::time::Instant::now).elapsed().as_secs_f64(),
    }
}

/// Seconds since it was made. A resumed fit counts on from those that it had spent.
#[derive(Debug, Clone)]
pub struct Clock {
    start: f64,
    earlier: f64,
}

impl Clock {
    pub fn start() -> Self {
        Self { start: now(), earlier: 0.0 }
    }

    pub fn seconds(&self) -> f64 {
        self.earlier + (now() - self.start)
    }
}

impl CheckpointState for Clock {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        let mut seconds = self.seconds();
        seconds.transfer(codec);
        if codec.is_restoring() {
            *self = Self::start();
            self.earlier = seconds;
        }
    }
}
