//! The map from images to z: the channels are decorrelated, and each is then filtered toward a flat spectrum.

use std::f64::consts::TAU;

use super::filter::{filter, log_determinant};
use crate::base::{Array, Border, Error, Result};
use crate::data::picture::{Picture, Size};
use crate::io::container::Container;
use crate::kernels::linalg::{
    Mat64, cosine_basis, eigen, from_rows, inverse_and_log_determinant, product, to_rows,
};

/// The side of the blocks whose spectrum is measured. A finer one would flatten the peaks of a regular texture.
const BLOCK: usize = 8;
const MOST_BLOCKS: usize = 1 << 15;
/// Power that is added at every frequency, as a share of a channel's variance, so that no gain is unbounded.
const FLOOR: f64 = 1e-4;

#[derive(Debug, Clone)]
pub struct Whitening {
    mean: Vec<f64>,
    /// A row for each channel of z.
    mix: Mat64,
    /// For each channel of z, the log of the data's power at each frequency of a block's cosine basis.
    log_power: Vec<Mat64>,
    /// The filter's log gain, in the same shape.
    log_gain: Vec<Mat64>,
}

/// Replace each pixel by `matrix · pixel`.
fn mix(image: &mut Picture<f64>, matrix: faer::MatRef<'_, f64>) {
    let mut old = vec![0.0; matrix.ncols()];
    for pixel in image.values.chunks_mut(old.len()) {
        old.copy_from_slice(pixel);
        for (row, value) in pixel.iter_mut().enumerate() {
            *value = old.iter().enumerate().map(|(col, old)| matrix[(row, col)] * old).sum();
        }
    }
}

impl Whitening {
    /// `strength` is the share of the log spectrum that the filter removes. Each channel of z has variance near 1.
    pub fn fit(images: &[Picture<f64>], strength: f64) -> Result<Self> {
        let mut whitening = Self::decorrelating(images)?;
        let side = images.iter().flat_map(|image| image.size).fold(BLOCK, usize::min);
        let (waves, channels) = (cosine_basis(side), whitening.mean.len());
        let blocks = |image: &Picture<f64>| (image.size[0] / side) * (image.size[1] / side);
        // An odd step does not keep to one place in images of the usual sizes.
        let step = (images.iter().map(blocks).sum::<usize>() / MOST_BLOCKS) | 1;
        let all = images.iter().flat_map(|image| (0..blocks(image)).map(move |block| (image, block)));
        let (mut power, mut count) = (vec![Mat64::zeros(side, side); channels], 0.0);
        for (image, block) in all.step_by(step) {
            let across = image.size[1] / side;
            let block =
                whitening.decorrelate(image.crop([block / across * side, block % across * side], [side; 2]));
            for (channel, power) in power.iter_mut().enumerate() {
                let plane =
                    Mat64::from_fn(side, side, |y, x| block.values[(y * side + x) * channels + channel]);
                let spectrum = product(product(waves.as_ref(), plane.as_ref()).as_ref(), waves.transpose());
                *power += Mat64::from_fn(side, side, |y, x| spectrum[(y, x)].powi(2));
            }
            count += 1.0;
        }
        for power in power {
            let log_power =
                Mat64::from_fn(side, side, |y, x| (power[(y, x)] / count + FLOOR * channels as f64).ln());
            let left = Mat64::from_fn(side, side, |y, x| ((1.0 - strength) * log_power[(y, x)]).exp());
            let log_variance = (left.sum() / (side * side) as f64).ln();
            whitening.log_gain.push(Mat64::from_fn(side, side, |y, x| {
                -0.5 * (strength * log_power[(y, x)] + log_variance)
            }));
            whitening.log_power.push(log_power);
        }
        Ok(whitening)
    }

    /// With no filter yet: the channels standardised, and turned to their principal axes.
    fn decorrelating(images: &[Picture<f64>]) -> Result<Self> {
        let (channels, first) = (images[0].channels(), &images[0].values);
        let pixels = || images.iter().flat_map(|image| image.values.chunks(channels));
        let count = pixels().count() as f64;
        let mean: Vec<f64> = (0..channels)
            .map(|c| first[c] + pixels().map(|pixel| pixel[c] - first[c]).sum::<f64>() / count)
            .collect();
        let covariance = Mat64::from_fn(channels, channels, |a, b| {
            pixels().map(|pixel| (pixel[a] - mean[a]) * (pixel[b] - mean[b])).sum::<f64>() / count
        });
        let flat = || Error::data("the images are of one flat colour, so there is nothing to learn");
        let spread = |channel: usize| {
            Some(covariance[(channel, channel)]).filter(|&variance| variance > 1e-200).map(f64::sqrt)
        };
        let widest = (0..channels).filter_map(spread).reduce(f64::max).ok_or_else(flat)?;
        let scale = |channel| spread(channel).unwrap_or(widest);
        let correlation = Mat64::from_fn(channels, channels, |a, b| covariance[(a, b)] / scale(a) / scale(b));
        let axes = eigen(correlation.as_ref()).ok_or_else(flat)?.1;
        // The strongest axis comes first, and each has a sign that rounding does not change.
        let mix = Mat64::from_fn(channels, channels, |row, col| {
            let axis = axes.col(channels - 1 - row);
            let lean: f64 = axis.iter().zip(1..).map(|(entry, place)| entry * f64::from(place).sqrt()).sum();
            axis[col] * lean.signum() / scale(col)
        });
        Ok(Self { mean, mix, log_power: Vec::new(), log_gain: Vec::new() })
    }

    /// The first half of [`encode`](Self::encode), which works a pixel at a time.
    pub fn decorrelate(&self, mut image: Picture<f64>) -> Picture<f64> {
        image.values.iter_mut().zip(self.mean.iter().cycle()).for_each(|(value, mean)| *value -= mean);
        mix(&mut image, self.mix.as_ref());
        image
    }

    pub fn encode(&self, image: Picture<f64>, border: Border) -> Picture<f64> {
        self.sharpen(self.decorrelate(image), border)
    }

    /// The second half, which works a channel at a time and is symmetric.
    pub fn sharpen(&self, mut image: Picture<f64>, border: Border) -> Picture<f64> {
        filter(&mut image, &self.log_gain, 1.0, border);
        image
    }

    pub fn decode(&self, mut z: Picture<f64>, border: Border) -> Picture<f64> {
        filter(&mut z, &self.log_gain, -1.0, border);
        self.correlate(z)
    }

    /// Undo [`decorrelate`](Self::decorrelate).
    pub fn correlate(&self, mut z: Picture<f64>) -> Picture<f64> {
        mix(&mut z, inverse_and_log_determinant(self.mix.as_ref()).0.as_ref());
        z.values.iter_mut().zip(self.mean.iter().cycle()).for_each(|(value, mean)| *value += mean);
        z
    }

    /// A gradient in z as one in the data's units.
    pub fn pull_back(&self, mut gradient: Picture<f64>, border: Border) -> Picture<f64> {
        filter(&mut gradient, &self.log_gain, 1.0, border);
        mix(&mut gradient, self.mix.transpose());
        gradient
    }

    /// Weights on z's channels, turned to line up with the data's.
    pub fn in_colour(&self, mut weights: Picture<f64>) -> Picture<f64> {
        let turn = Mat64::from_fn(self.mean.len(), self.mean.len(), |row, col| {
            self.mix[(col, row)] / self.mix.col(row).norm_l2()
        });
        mix(&mut weights, turn.as_ref());
        weights
    }

    pub fn log_jacobian(&self, size: Size, border: Border) -> f64 {
        self.mixing_log_jacobian(size) + log_determinant(&self.log_gain, size, border)
    }

    fn mixing_log_jacobian(&self, [height, width]: Size) -> f64 {
        (height * width) as f64 * inverse_and_log_determinant(self.mix.as_ref()).1
    }

    /// The log density under the stationary Gaussian with the training data's spectrum.
    pub fn gaussian_log_density(&self, image: Picture<f64>, border: Border) -> f64 {
        let mut white = self.decorrelate(image);
        filter(&mut white, &self.log_power, -0.5, border);
        let energy: f64 = white.values.iter().map(|value| 0.5 * (value * value + TAU.ln())).sum();
        self.mixing_log_jacobian(white.size)
            - 0.5 * log_determinant(&self.log_power, white.size, border)
            - energy
    }

    pub fn arrays(&self) -> [(String, Array); 4] {
        let (channels, side) = (self.mean.len(), self.log_gain[0].nrows());
        let tables = |tables: &[Mat64]| Array {
            shape: vec![channels, side, side],
            values: tables.iter().flat_map(|table| to_rows(table.as_ref())).collect(),
        };
        [
            ("data.mean", Array { shape: vec![channels], values: self.mean.clone() }),
            ("data.basis", Array { shape: vec![channels; 2], values: to_rows(self.mix.as_ref()) }),
            ("data.log_power", tables(&self.log_power)),
            ("data.log_gain", tables(&self.log_gain)),
        ]
        .map(|(name, array)| (name.to_owned(), array))
    }

    pub fn take_from(file: &mut Container) -> Result<Self> {
        let mean = file.take("data.mean", &[None])?.values;
        let channels = Some(mean.len());
        let mix = from_rows(&file.take("data.basis", &[channels; 2])?.values, mean.len(), mean.len());
        let mut tables = |name| {
            let Array { shape, values } = file.take(name, &[channels, None, None])?;
            if values.is_empty() || shape[1] != shape[2] || values.iter().any(|value| value.abs() > 100.0) {
                return Err(Container::damaged(format!("{name} is out of range")));
            }
            Ok(values
                .chunks(shape[1] * shape[1])
                .map(|table| from_rows(table, shape[1], shape[1]))
                .collect::<Vec<_>>())
        };
        let (log_power, log_gain) = (tables("data.log_power")?, tables("data.log_gain")?);
        if log_power[0].nrows() != log_gain[0].nrows()
            || !inverse_and_log_determinant(mix.as_ref()).1.is_finite()
        {
            return Err(Container::damaged("its map to the model's space cannot be inverted"));
        }
        Ok(Self { mean, mix, log_power, log_gain })
    }

    pub fn channels(&self) -> usize {
        self.mean.len()
    }
}
