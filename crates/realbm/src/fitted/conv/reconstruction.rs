//! Gibbs sweeps from the user's images, and from feature maps back to images.

use ndarray::Array4;

use super::ConvModel;
use crate::base::{Context, Error, Result, message};
use crate::data::images::{self, Images};
use crate::data::picture::{Picture, Size};
use crate::data::shaped;
use crate::kernels::linalg::dot;
use crate::kernels::parallel;
use crate::kernels::random::derive_seed;

/// Conjugate gradients stop when the squared residual has fallen to this share, or after so many steps.
const TOLERANCE: f64 = 1e-10;
const MOST_STEPS: usize = 300;

impl ConvModel {
    fn stack(
        &self,
        (count, [height, width]): (usize, Size),
        context: &Context,
        z: impl Fn(usize) -> Result<Picture<f64>> + Sync,
    ) -> Result<Array4<f64>> {
        self.validity.require()?;
        let images =
            context.install(|| parallel::try_map(0..count, |index| Ok(self.decode(z(index)?).values)))?;
        Ok(shaped([count, height, width, self.channels()], images.concat()))
    }

    /// Each image after `steps` sweeps of block Gibbs sampling.
    pub fn gibbs(
        &self,
        images: &dyn Images,
        steps: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array4<f64>> {
        self.stack((images.len(), self.common_size(images)?), context, |index| {
            let mut z = self.encode(images::read(images, index)?).map(|z| z as f32);
            for step in 0..steps {
                context.check()?;
                self.network.sweep(&mut z, derive_seed(derive_seed(seed, index as u64), step as u64));
            }
            Ok(z.map(f64::from))
        })
    }

    /// The mean of z given the spikes, where the force that they leave is zero.
    fn mean_given(&self, spikes: &[f32], size: Size, context: &Context) -> Result<Picture<f64>> {
        let force = |z: &[f64]| {
            let z = Picture { size, values: z.iter().map(|&z| z as f32).collect() };
            self.network.force_given(&z, spikes).map(f64::from).values
        };
        let mut z = vec![0.0; size[0] * size[1] * self.channels()];
        let pull = force(&z);
        let (mut residual, mut search, mut length) = (pull.clone(), pull.clone(), dot(&pull, &pull));
        let enough = TOLERANCE * length;
        for _ in 0..MOST_STEPS {
            context.check()?;
            if length <= enough {
                break;
            }
            // The force is in f32, so it is taken at a point of the usual size.
            let scale = (z.len() as f64 / dot(&search, &search)).sqrt();
            let moved = force(&Vec::from_iter(search.iter().map(|entry| entry * scale)));
            let image = Vec::from_iter(pull.iter().zip(moved).map(|(pull, moved)| (pull - moved) / scale));
            let step = length / dot(&search, &image);
            z.iter_mut().zip(&search).for_each(|(z, search)| *z += step * search);
            residual.iter_mut().zip(image).for_each(|(residual, image)| *residual -= step * image);
            let previous = std::mem::replace(&mut length, dot(&residual, &residual));
            search
                .iter_mut()
                .zip(&residual)
                .for_each(|(search, residual)| *search = residual + *search * length / previous);
        }
        Ok(Picture { size, values: z })
    }

    fn means_given(&self, maps: &dyn Images, size: Size, context: &Context) -> Result<Array4<f64>> {
        let [rows, columns] = self.positions(size)?;
        self.stack((maps.len(), size), context, |index| {
            let (shape, wanted) = (maps.shape(index), [rows, columns, self.n_kernels()]);
            let refusal = |problem: String| Error::data(message![maps.describe(index), problem]);
            if shape != wanted {
                return Err(refusal(format!(": its feature maps have shape {shape:?}, not {wanted:?}")));
            }
            let spikes = images::read(maps, index)?.map(|spike| spike as f32).values;
            if !spikes.iter().all(|spike| (0.0..=1.0).contains(spike)) {
                return Err(refusal(": its features must be from 0 to 1".into()));
            }
            self.mean_given(&spikes, size, context)
        })
    }

    /// The mean image given each of `maps`, which are as [`transform`](Self::transform) gives them, with the slabs
    /// integrated out. With a stride, it is the smallest image that their positions fill.
    pub fn inverse_transform(&self, maps: &dyn Images, context: &Context) -> Result<Array4<f64>> {
        if maps.is_empty() {
            return Err(Error::data("there are no feature maps"));
        }
        let [rows, columns, _] = maps.shape(0);
        self.means_given(maps, self.definition.geometry.size_for([rows.max(1), columns.max(1)]), context)
    }

    /// [`transform`](Self::transform), and then [`inverse_transform`](Self::inverse_transform) at the images' own size.
    pub fn reconstruct(&self, images: &dyn Images, context: &Context) -> Result<Array4<f64>> {
        self.means_given(&self.transform(images, context)?, self.common_size(images)?, context)
    }

    /// The kernels, in the order of the feature maps: on the whitened image, but in the data's channels.
    pub fn components(&self) -> Array4<f64> {
        let (side, units) = (self.kernel_size(), 0..self.n_kernels());
        shaped([units.len(), side, side, self.channels()], units.flat_map(|unit| self.kernel(unit)).collect())
    }
}
