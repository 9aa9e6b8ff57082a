//! The only reader of the time. Without the `clock` feature no time ever passes.

use super::state::{CheckpointState, Codec};

/// Seconds since it was made. A resumed fit counts on from those that it had spent.
#[derive(Debug, Clone)]
pub struct Clock {
    #[cfg(feature = "clock")]
    start: std::time::Instant,
    earlier: f64,
}

impl Clock {
    pub fn start() -> Self {
        Self {
            #[cfg(feature = "clock")]
            start: std::time::Instant::now(),
            earlier: 0.0,
        }
    }

    pub fn seconds(&self) -> f64 {
        #[cfg(feature = "clock")]
        return self.earlier + self.start.elapsed().as_secs_f64();
        #[cfg(not(feature = "clock"))]
        self.earlier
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
