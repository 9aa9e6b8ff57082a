//! What a model computes for each image: free energies, gradients and feature maps.

use ndarray::{Array1, Array4};

use super::{ConvModel, LONGEST_SIDE};
use crate::base::message;
use crate::base::{Context, Error, Result, limits};
use crate::data::images::{self, Images};
use crate::data::picture::{Picture, Size};
use crate::data::shaped;
use crate::kernels::parallel;

fn narrow(z: &Picture<f64>) -> Picture {
    z.map(|value| value as f32)
}

impl ConvModel {
    /// The feature maps of images of one size: each spike's probability, by image, then [position](Self::positions), then kernel.
    pub fn transform(&self, images: &dyn Images, context: &Context) -> Result<Array4<f32>> {
        let [rows, cols] = self.definition.geometry.positions(self.common_size(images)?);
        let maps = self.each(images, context, rows * cols * self.n_kernels(), |image, out| {
            self.network.feature_maps(&narrow(&self.encode(image)), out);
        })?;
        self.warn_of_other_units(images, context)
            .map(|()| shaped([images.len(), rows, cols, self.n_kernels()], maps))
    }

    /// The gradient of [`score`](Self::score), in the shape of the images. It needs no log Z.
    pub fn grad_log_density(&self, images: &dyn Images, context: &Context) -> Result<Array4<f64>> {
        self.validity.require()?;
        self.image_each(images, context, |image| {
            let force = self.network.force(&narrow(&self.encode(image))).map(f64::from);
            match self.whitening() {
                Some(whitening) => whitening.pull_back(force, self.border()),
                None => force,
            }
        })
    }

    /// Each image as z, in the same shape.
    pub fn to_model_space(&self, images: &dyn Images, context: &Context) -> Result<Array4<f64>> {
        self.image_each(images, context, |image| self.encode(image))
    }

    /// Each z in the data's units.
    pub fn from_model_space(&self, z: &dyn Images, context: &Context) -> Result<Array4<f64>> {
        self.image_each(z, context, |z| self.decode(z))
    }

    /// F at each z, with its constants.
    pub fn free_energy(&self, z: &dyn Images, context: &Context) -> Result<Array1<f64>> {
        self.one_each(z, context, |z| self.whole_free_energy(&z)).map(Array1::from)
    }

    pub(super) fn whole_free_energy(&self, z: &Picture<f64>) -> f64 {
        self.network.free_energy(&narrow(z)) + self.definition.free_energy_constant(z.size)
    }

    pub(crate) fn sizes(&self, images: &dyn Images) -> Result<Vec<Size>> {
        let sizes = images::sizes(images, self.channels(), self.kernel_size())?;
        match sizes.iter().position(|size| size[0].max(size[1]) > LONGEST_SIDE) {
            Some(index) => {
                let place = images.describe(index);
                Err(Error::data(message![
                    place,
                    format!(": has a side over {LONGEST_SIDE} pixels: cut it up")
                ]))
            }
            None => Ok(sizes),
        }
    }

    pub(super) fn one_each(
        &self,
        images: &dyn Images,
        context: &Context,
        work: impl Fn(Picture<f64>) -> f64 + Sync,
    ) -> Result<Vec<f64>> {
        self.each(images, context, 1, |image, out| out[0] = work(image))
    }

    fn image_each(
        &self,
        images: &dyn Images,
        context: &Context,
        work: impl Fn(Picture<f64>) -> Picture<f64> + Sync,
    ) -> Result<Array4<f64>> {
        let ([height, width], channels) = (self.common_size(images)?, self.channels());
        let values = self.each(images, context, height * width * channels, |image, out| {
            out.copy_from_slice(&work(image).values)
        })?;
        Ok(shaped([images.len(), height, width, channels], values))
    }

    pub(super) fn common_size(&self, images: &dyn Images) -> Result<Size> {
        let sizes = self.sizes(images)?;
        match sizes.iter().position(|&size| size != sizes[0]) {
            Some(other) => Err(Error::data(message![
                images.describe(other),
                ": differs in size from the first image, and one array cannot hold both results"
            ])),
            None => Ok(sizes[0]),
        }
    }

    /// The `length` results of `work` for each image, one after another.
    fn each<T: Copy + Default + Send + Into<f64>>(
        &self,
        images: &dyn Images,
        context: &Context,
        length: usize,
        work: impl Fn(Picture<f64>, &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        let total = self.sizes(images)?.len().saturating_mul(length);
        limits::check_memory(total.saturating_mul(size_of::<T>()), "the result for these images")?;
        let mut results = vec![T::default(); total];
        let one = |(index, out): (usize, &mut [T])| {
            context.check()?;
            work(images::read(images, index)?, out);
            match out.iter().all(|&value| value.into().is_finite()) {
                true => Ok(()),
                false => {
                    Err(Error::data(message![images.describe(index), ": the model's energy overflows here"]))
                }
            }
        };
        context.install(|| parallel::try_map(results.chunks_mut(length.max(1)).enumerate(), one))?;
        Ok(results)
    }
}

/// The lowest value and the highest.
pub fn range(values: &[f64]) -> [f64; 2] {
    values.iter().fold([f64::MAX, f64::MIN], |[low, high], &value| [low.min(value), high.max(value)])
}
