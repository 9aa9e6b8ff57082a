//! Numbers that differ from call to call. A browser's WebAssembly has no source of its own, so the host gives the first.

use std::sync::{Mutex, PoisonError};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Seeds(Mutex<Xoshiro256PlusPlus>);

impl Seeds {
    pub fn new(seed: u64) -> Self {
        Self(Mutex::new(Xoshiro256PlusPlus::seed_from_u64(seed)))
    }

    /// One that JavaScript holds exactly.
    pub fn fresh(&self) -> u32 {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).random()
    }
}
