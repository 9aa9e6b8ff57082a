//! Denoising and inpainting, with a patch model as the prior.
//!
//! An estimate of the image is improved in a few *passes*. In each, every patch on a shifted lattice sets the
//! hidden units to their expected values, and moves toward its Gaussian posterior given them ([`solver`]). The
//! moves of overlapping patches are averaged ([`canvas`]). A large image is worked a tile at a time ([`job`]).
//! Under a mixture, each patch first takes the part that suits its estimate best. Denoising also needs a model of
//! the [`noise`], and large holes one of the [`texture`] around them.

mod canvas;
mod denoise;
mod holes;
mod inpaint;
mod job;
mod learn;
mod noise;
mod passes;
mod planes;
mod prior;
mod pyramid;
mod solver;
mod texture;
mod toning;
mod uncertainty;

pub use noise::{Noise, estimate_noise};

use crate::data::Image;
use crate::fitted::table::TableModel;

/// Denoises and inpaints images. By default it uses a built-in mPoT, and gives no uncertainty.
///
/// ```
/// use realbm::{Context, Restorer, data::Image};
///
/// let ramp: Vec<f32> = (0..256).map(|pixel| (pixel % 16) as f32 / 16.0).collect();
/// let missing: Vec<bool> = (0..256).map(|pixel| pixel == 136).collect();
/// let image = Image::from_values("ramp", [16, 16, 1], None, &ramp)?;
/// let restored = Restorer::default().inpaint(&image, &missing, &Context::new())?;
/// assert!((restored.image.values()[136] - 0.5).abs() < 0.01);
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Restorer<'a> {
    /// A model of square patches, or a mixture of them, in place of the built-in one.
    pub prior: Option<&'a TableModel>,
    /// Whether to find [`Restored::deviations`].
    pub uncertainty: bool,
    /// The seed of the draws behind the deviations, the texture and [`learn`](Self::learn).
    pub seed: u64,
    /// Multiplies the noise's standard deviation. It is 1 by default.
    pub strength: f64,
    /// Whether large holes are filled with texture, as by default, and not smoothly.
    pub texture: bool,
}

impl Default for Restorer<'_> {
    fn default() -> Self {
        Self { prior: None, uncertainty: false, seed: 0, strength: 1.0, texture: true }
    }
}

/// A denoised or inpainted image.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Restored {
    /// Of the same shape, depth and alpha as the one given.
    pub image: Image,
    /// Each value's posterior standard deviation, in the image's own levels, if it was asked for.
    pub deviations: Option<Vec<f32>>,
    /// The noise that was given or found, before [`Restorer::strength`]. Inpainting has none.
    pub noise: Option<Noise>,
}

impl Restorer<'_> {
    fn start_from(&self, image: Image) -> Restored {
        Restored {
            deviations: self.uncertainty.then(|| vec![0.0; image.shape().iter().product()]),
            image,
            noise: None,
        }
    }
}

/// An image's own levels in one unit of the 0 to 1 scale.
fn levels_of(image: &Image) -> f64 {
    image.levels().map_or(1.0, f64::from)
}

/// From black to white, in an image whose values have this `range`. Deep data that fill little of their type, as a
/// 12-bit sensor's do, go by their own range.
fn span_of(image: &Image, range: f64) -> f64 {
    let stated = image.scale.span();
    if image.levels() == Some(256) || 8.0 * range > stated || range == 0.0 { stated } else { range }
}
