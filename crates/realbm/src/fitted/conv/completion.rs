//! Drawing an image's missing pixels, given the others.
//!
//! Given the units, z is Gaussian with a diagonal precision D, and it is a filter A of the pixels. So the missing pixels
//! that bring `Ax` nearest to a free draw of z, as D measures it, are a draw from their conditional (Papandreou and
//! Yuille 2010). A few steps of conjugate gradients approach them, fine detail first.

use super::{ConvModel, Whitening};
use crate::base::{Border, Context, Result};
use crate::data::picture::Picture;
use crate::kernels::random::derive_seed;

const STEPS: usize = 4;

/// Each channel's dot product.
fn dots(a: &Picture<f64>, b: &Picture<f64>) -> Vec<f64> {
    let mut sums = vec![0.0; a.channels()];
    let count = sums.len();
    a.values.iter().zip(&b.values).enumerate().for_each(|(at, (a, b))| sums[at % count] += a * b);
    sums
}

/// Add `other`, times a factor for each channel.
fn add(own: &mut Picture<f64>, other: &Picture<f64>, factors: &[f64]) {
    own.values.iter_mut().zip(&other.values).zip(factors.iter().cycle()).for_each(
        |((own, other), factor)| {
            *own += factor * other;
        },
    );
}

fn ratios(above: &[f64], below: &[f64]) -> Vec<f64> {
    above.iter().zip(below).map(|(above, &below)| if below > 0.0 { above / below } else { 0.0 }).collect()
}

impl ConvModel {
    /// `image` after so many Gibbs sweeps of its `missing` pixels, under a model that `whitening` belongs to.
    pub(crate) fn complete(
        &self,
        whitening: &Whitening,
        image: Picture<f64>,
        missing: &[bool],
        (sweeps, seed): (usize, u64),
        context: &Context,
    ) -> Result<Picture<f64>> {
        let (channels, sharpen) = (self.channels(), |image| whitening.sharpen(image, Border::Periodic));
        let mut x = whitening.decorrelate(image);
        let mut z = sharpen(x.clone());
        for sweep in 0..sweeps {
            context.check()?;
            let (drawn, precision) =
                self.network.sweep_from(&z.map(|z| z as f32), derive_seed(seed, sweep as u64));
            let pull_back = |mut gap: Picture<f64>| {
                gap.values
                    .iter_mut()
                    .zip(&precision)
                    .for_each(|(gap, &precision)| *gap *= f64::from(precision));
                let mut pull = sharpen(gap);
                pull.values
                    .chunks_mut(channels)
                    .zip(missing)
                    .filter(|pixel| !pixel.1)
                    .for_each(|pixel| pixel.0.fill(0.0));
                pull
            };
            let mut gap = drawn.map(f64::from);
            add(&mut gap, &z, &[-1.0]);
            let mut residual = pull_back(gap);
            let (mut search, mut length) = (residual.clone(), dots(&residual, &residual));
            for _ in 0..STEPS {
                let change = sharpen(search.clone());
                let image = pull_back(change.clone());
                let steps = ratios(&length, &dots(&search, &image));
                add(&mut x, &search, &steps);
                add(&mut z, &change, &steps);
                add(&mut residual, &image, &Vec::from_iter(steps.iter().map(|step| -step)));
                let (earlier, previous) = (std::mem::replace(&mut search, residual.clone()), length);
                length = dots(&residual, &residual);
                add(&mut search, &earlier, &ratios(&length, &previous));
            }
        }
        Ok(whitening.correlate(x))
    }
}
