//! Images from chains of their own, run from noise.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::gibbs::noise;
use crate::base::{Context, Error, Result};
use crate::data::picture::{Picture, Size};
use crate::energy::conv::network::Network;
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;

impl Network {
    pub fn draw(
        &self,
        size: Size,
        count: usize,
        sweeps: usize,
        seed: u64,
        stage: &'static str,
        context: &Context,
    ) -> Result<Vec<Picture>> {
        let done = AtomicUsize::new(0);
        let chain = |chain: usize| {
            let seed = derive_seed(seed, chain as u64);
            let mut z = noise(size, self.geometry.channels, seed);
            for sweep in 0..sweeps {
                context.check()?;
                self.sweep(&mut z, derive_seed(seed, sweep as u64));
                let done = done.fetch_add(1, Ordering::Relaxed);
                if sweep.is_multiple_of(8) {
                    context.progress(stage, done as f64 / (count as f64 * sweeps as f64));
                }
            }
            match z.values.iter().all(|value| value.is_finite()) {
                true => Ok(z),
                false => {
                    Err(Error::InvalidModel("the model's energies overflow, so it cannot be sampled".into()))
                }
            }
        };
        parallel::try_map(0..count, chain)
    }
}
