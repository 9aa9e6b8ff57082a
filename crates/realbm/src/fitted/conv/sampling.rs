//! Drawing images: each is a chain of its own, run from noise.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::ConvModel;
use crate::base::{Border, Context, Error, Result, limits};
use crate::data::picture::{Picture, Size};
use crate::energy::conv::network::Network;
use crate::infer::conv::gibbs::noise;
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;

/// Sweeps from noise that stand for a long run.
pub const LONG_SWEEPS: usize = 500;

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

impl ConvModel {
    /// The Gibbs sweeps that suit [`sample`](Self::sample): 500, or fewer if the model was trained on anything but a
    /// regular texture. Long chains then drift, so samples stop while they look like the data, short of equilibrium.
    pub fn sweeps(&self) -> usize {
        self.training().map_or(LONG_SWEEPS, |training| training.sweeps())
    }

    /// `count` independent images of `[height, width]`, one after another, in the data's units. Each is `sweeps`
    /// Gibbs sweeps away from noise. With a periodic border they tile without seams.
    pub fn sample(
        &self,
        count: usize,
        size: [usize; 2],
        sweeps: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Vec<f64>> {
        self.validity.require()?;
        self.check_size(size)?;
        if sweeps == 0 {
            return Err(Error::setting("n_sweeps", "must be at least 1"));
        }
        let (stride, border) = (self.stride(), self.border());
        if border == Border::Periodic && size.iter().any(|side| !side.is_multiple_of(stride)) {
            context.warn(format!(
                "the size is not a multiple of the stride, {stride}, so a tile may show seams"
            ));
        }
        // The chains and the decoding take as much again as the result.
        limits::room("n_samples", count, 2 * size[0] * size[1] * self.channels())?;
        context.install(|| {
            let drawn = self.network.draw(size, count, sweeps, seed, "sampling", context)?;
            Ok(parallel::map(drawn, |z| self.decode(z.map(f64::from)).values).into_iter().flatten().collect())
        })
    }
}
