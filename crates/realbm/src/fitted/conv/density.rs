//! What a model computes for each image: densities, their gradients and feature maps.

use ndarray::{Array1, Array4};
use std::collections::BTreeMap;

use super::{ConvModel, LONGEST_SIDE};
use crate::base::message;
use crate::base::{Context, Error, Result, limits};
use crate::data::images::{self, Images};
use crate::data::picture::{Picture, Size};
use crate::data::shaped;
use crate::fitted::dense::Evaluation;
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::parallel;

fn narrow(z: &Picture<f64>) -> Picture {
    z.map(|value| value as f32)
}

impl ConvModel {
    /// Each image's log density in nats. log Z is estimated for each size that is new.
    pub fn score(&self, images: &dyn Images, context: &Context) -> Result<Array1<f64>> {
        self.validity.require()?;
        let mut scores =
            self.one_each(images, context, |image| -self.whole_free_energy(&self.encode(image)))?;
        self.warn_of_other_units(images, context)?;
        let mut constants = BTreeMap::new();
        for (score, size) in scores.iter_mut().zip(self.sizes(images)?) {
            if let std::collections::btree_map::Entry::Vacant(slot) = constants.entry(size) {
                let log_jacobian = self.whitening().map_or(0.0, |map| map.log_jacobian(size, self.border()));
                slot.insert(log_jacobian - self.log_z(size, context)?.value);
            }
            *score += constants[&size];
        }
        Ok(scores.into())
    }

    /// The mean log density, in nats per image, beside that of a stationary Gaussian with the training data's
    /// spectrum. With several sizes, the figures for log Z are means too.
    pub fn evaluate(&self, images: &dyn Images, context: &Context) -> Result<Evaluation> {
        let (log_likelihood, variance) = mean_and_variance(&self.score(images, context)?.to_vec());
        let log_z = self
            .sizes(images)?
            .into_iter()
            .map(|size| self.log_z(size, context))
            .collect::<Result<Vec<_>>>()?;
        let mean = |values: &mut dyn Iterator<Item = f64>| values.sum::<f64>() / images.len() as f64;
        let gaussian = self.whitening().map(|whitening| {
            self.one_each(images, context, |image| whitening.gaussian_log_density(image, self.border()))
        });
        Ok(Evaluation {
            rows: images.len(),
            log_likelihood,
            standard_error: (variance / images.len() as f64).sqrt(),
            log_z_forward: mean(&mut log_z.iter().map(|log_z| log_z.forward)),
            log_z_reverse: mean(&mut log_z.iter().map(|log_z| log_z.reverse)),
            log_z_error: mean(&mut log_z.iter().map(|log_z| log_z.error)),
            gaussian_log_likelihood: gaussian.transpose()?.map(|scores| mean(&mut scores.into_iter())),
        })
    }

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

    fn whole_free_energy(&self, z: &Picture<f64>) -> f64 {
        self.network.free_energy(&narrow(z)) + self.definition.free_energy_constant(z.size)
    }

    /// Levels from 0 to 255 and values from 0 to 1 are easily confused.
    fn warn_of_other_units(&self, images: &dyn Images, context: &Context) -> Result<()> {
        let Some([low, high]) = self.training().map(|training| training.range) else { return Ok(()) };
        let [least, most] = range(&images::read(images, 0)?.values);
        let ratio = least.abs().max(most.abs()) / low.abs().max(high.abs());
        if !(1.0 / 64.0..=64.0).contains(&ratio) {
            context.warn(message![images.describe(0), format!(": its values run from {least:.3} to {most:.3}, and the training images' from {low:.3} to {high:.3}: are they in the same units?")]);
        }
        Ok(())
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

    fn one_each(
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

    fn common_size(&self, images: &dyn Images) -> Result<Size> {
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
