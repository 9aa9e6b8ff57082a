//! Drawing images: each is a chain of its own, run from noise.

use ndarray::Array4;

use super::ConvModel;
use crate::base::{Border, Context, Error, Result, limits};
use crate::data::shaped;
use crate::kernels::parallel;

/// Sweeps from noise that stand for a long run.
pub const LONG_SWEEPS: usize = 500;

impl ConvModel {
    /// The Gibbs sweeps that suit [`sample`](Self::sample): 500, or fewer if the model was trained on anything but a
    /// regular texture. Long chains then drift, so samples stop while they look like the data, short of equilibrium.
    pub fn sweeps(&self) -> usize {
        self.training().map_or(LONG_SWEEPS, |training| training.sweeps())
    }

    /// `count` independent images of `[height, width]`, in the data's units. Each is `sweeps`
    /// Gibbs sweeps away from noise. With a periodic border they tile without seams.
    pub fn sample(
        &self,
        count: usize,
        size: [usize; 2],
        sweeps: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array4<f64>> {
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
            let images = parallel::map(drawn, |z| self.decode(z.map(f64::from)).values);
            Ok(shaped([count, size[0], size[1], self.channels()], images.into_iter().flatten().collect()))
        })
    }
}
