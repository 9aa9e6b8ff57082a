//! Three kinds of image, told apart by their autocorrelation, and the defaults that suit each.

use crate::base::{Choice, Result};
use crate::data::images::{self, Images};
use crate::data::picture::{Picture, Size};
use crate::fitted::conv::Texture;
use crate::fitted::conv::sampling::LONG_SWEEPS;
use crate::kernels::linalg::dot;

/// So many images are looked at, in a square of this side at their middle.
const IMAGES: usize = 4;
const SIDE: usize = 160;
/// The longest shift that is tried.
const REACH: usize = 16;
/// Weaves rebound by over 1, and photographs and rough textures by under 0.2.
const REGULAR: f64 = 0.5;
/// A wall's edges persist by 0.7, and those of most photographs and rough textures by under 0.1.
const LINED: f64 = 0.3;

#[derive(Debug, Clone, Copy)]
pub struct Recipe {
    pub kernel: usize,
    pub stride: usize,
    /// The share of the log spectrum that the map to z removes. It lets chains move coarse features sooner, but
    /// in a regular texture it would mostly raise the noise.
    pub whitening: f64,
    pub rate: f64,
    pub updates: u64,
    /// The sweeps after which a chain goes back to noise.
    pub life: usize,
    /// The sweeps of a sample. Only on a regular texture do long chains stay like the data. On others the likeliest
    /// model lies between phases, and a long chain leaves for one of them: stripes, say, or a blank. Samples then
    /// stop at the age of training's chains, whose statistics were matched to the data's.
    pub sample: usize,
}

impl Texture {
    /// That of images of these sizes.
    pub fn of(images: &dyn Images, sizes: &[Size]) -> Result<(Self, Choice)> {
        let middle = |index: usize| {
            let (whole, size) = (sizes[index], sizes[index].map(|side| side.min(SIDE)));
            let corner = [0, 1].map(|axis| (whole[axis] - size[axis]) / 2);
            images::read(images, index).map(|image| brightness(&image.crop(corner, size)))
        };
        let count = sizes.len().min(IMAGES);
        let middles =
            (0..count).map(|each| middle(each * sizes.len() / count)).collect::<Result<Vec<_>>>()?;
        let mean =
            |measure: fn(&Picture<f64>) -> f64| middles.iter().map(measure).sum::<f64>() / count as f64;
        let (rebound, is_large) = (mean(rebound), sizes.iter().flatten().all(|&side| side >= SIDE));
        let persistence = if is_large { mean(persistence) } else { 0.0 };
        let (texture, name, reason) = if rebound > REGULAR {
            (
                Self::Regular,
                "a regular texture",
                format!("its autocorrelation rebounds by {rebound:.2}, over {REGULAR}"),
            )
        } else if persistence > LINED {
            (Self::Lined, "a lined texture", format!("its edges persist by {persistence:.2}, over {LINED}"))
        } else {
            let reason = format!(
                "its autocorrelation rebounds by {rebound:.2}, not over {REGULAR}, and no long edges were found"
            );
            (Self::Rough, "a rough texture or photograph", reason)
        };
        Ok((texture, Choice::new("defaults", format!("those of {name}"), reason)))
    }

    /// A wide kernel keeps a pattern in line, and must span the gaps between a wall's edges. On a rough texture it
    /// would make false patterns likelier.
    pub fn recipe(self) -> Recipe {
        let rough = Recipe {
            kernel: 11,
            stride: 1,
            whitening: 0.6,
            rate: 0.006,
            updates: 7500,
            life: 80,
            sample: 60,
        };
        match self {
            Self::Regular => {
                Recipe { kernel: 15, whitening: 0.0, updates: 3000, life: 100, sample: LONG_SWEEPS, ..rough }
            }
            Self::Lined => {
                Recipe { kernel: 40, stride: 4, whitening: 0.3, rate: 0.003, updates: 1500, ..rough }
            }
            Self::Rough => rough,
        }
    }
}

/// Less its mean.
fn brightness(image: &Picture<f64>) -> Picture<f64> {
    let sums: Vec<f64> = image.values.chunks(image.channels()).map(|pixel| pixel.iter().sum()).collect();
    let mean = sums.iter().sum::<f64>() / sums.len() as f64;
    Picture { size: image.size, values: sums.iter().map(|sum| sum - mean).collect() }
}

fn covariance(image: &Picture<f64>, (down, across): (usize, isize)) -> f64 {
    let [height, width] = image.size;
    let (length, left, right) =
        (width - across.unsigned_abs(), across.min(0).unsigned_abs(), across.max(0).unsigned_abs());
    let line = |y: usize, x: usize| &image.values[y * width + x..][..length];
    (0..height - down).map(|y| dot(line(y, left), line(y + down, right))).sum::<f64>()
        / ((height - down) * length) as f64
}

fn shifts([down, across]: Size) -> impl Iterator<Item = (usize, isize)> {
    (0..=down).flat_map(move |down| {
        (-across.cast_signed()..=across.cast_signed()).map(move |across| (down, across))
    })
}

/// The most by which an image is more correlated at some shift than at half of it.
fn rebound(image: &Picture<f64>) -> f64 {
    let rise = |(down, across)| covariance(image, (2 * down, 2 * across)) - covariance(image, (down, across));
    let most = shifts(image.size.map(|side| (side / 4).min(REACH / 2))).map(rise).fold(0.0, f64::max);
    most / covariance(image, (0, 0)).max(f64::MIN_POSITIVE)
}

/// The highest correlation of an image's gradient with itself, at the longest shifts.
fn persistence(image: &Picture<f64>) -> f64 {
    let size = image.size.map(|side| side - 1);
    let gradient = [[1, 0], [0, 1]].map(|step| {
        let pairs = image.crop(step, size).values.into_iter().zip(image.crop([0, 0], size).values);
        Picture { size, values: pairs.map(|(next, here)| next - here).collect() }
    });
    let at = |shift| gradient.iter().map(|part| covariance(part, shift)).sum::<f64>();
    let longest = shifts([REACH; 2]).filter(|(down, across)| across.unsigned_abs().max(*down) == REACH);
    longest.map(at).fold(0.0, f64::max) / at((0, 0)).max(f64::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Dense;
    use crate::data::images::ImageRows;
    use crate::infer::conv::gibbs::noise;

    #[test]
    fn weaves_walls_and_noise_are_told_apart() {
        let with = |pattern: fn(f32, f32) -> f32| {
            let mut values = noise([170, 200], 1, 0).values;
            values
                .iter_mut()
                .enumerate()
                .for_each(|(at, value)| *value += pattern((at / 200) as f32, (at % 200) as f32));
            let rows = Dense::new(&values, values.len()).unwrap();
            Texture::of(&ImageRows::new(&rows, [170, 200, 1]).unwrap(), &[[170, 200]]).unwrap().0
        };
        assert_eq!(with(|y, x| 3.0 * (0.5 * y - 0.4 * x).sin()), Texture::Regular);
        assert_eq!(with(|_, x| if x % 45.0 < 4.0 { 20.0 } else { 0.0 }), Texture::Lined);
        assert_eq!([with(|_, _| 0.0), with(|y, x| 0.1 * (y + x))], [Texture::Rough; 2]);
    }
}
