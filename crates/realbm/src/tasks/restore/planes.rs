//! The mixtures of an image's channels that are restored one at a time.

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};

use crate::data::Image;
use crate::kernels::linalg::{Mat64, eigen};

const THIRD: f32 = 0.577_350_26;
/// Brightness and two hues. They are orthonormal, so white noise is as strong in each as in a channel.
const OPPONENTS: [[f32; 3]; 3] = [
    [THIRD; 3],
    [FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2],
    [THIRD * FRAC_1_SQRT_2, -THIRD * SQRT_2, THIRD * FRAC_1_SQRT_2],
];
/// The power of a photograph's detail along each of them.
const USUAL_POWERS: [f64; 3] = [100.0, 3.0, 1.0];

/// One mixture of channels. In a grey image, every channel is the first.
#[derive(Debug, Clone, Copy)]
pub struct Plane {
    pub from: [f32; 3],
    /// What it adds back to each channel.
    pub to: [f32; 3],
    /// Hues are smoother than brightness.
    pub is_hue: bool,
}

impl Plane {
    pub const GREY: Self = Self { from: [1.0, 0.0, 0.0], to: [1.0; 3], is_hue: false };

    /// One channel alone.
    pub fn channel(index: usize) -> Self {
        let only = [0, 1, 2].map(|channel| f32::from(channel == index));
        Self { from: only, to: only, is_hue: false }
    }

    /// Those of an image whose channels are equally noisy.
    pub fn usual(image: &Image) -> Vec<Self> {
        let opponent =
            |index: usize| Self { from: OPPONENTS[index], to: OPPONENTS[index], is_hue: index > 0 };
        if image.has_colour() { (0..3).map(opponent).collect() } else { vec![Self::GREY] }
    }

    /// Brightness and hues under noise of these deviations in the channels. Brightness leans on the cleanest, and
    /// neither a photograph's detail nor independent noise is shared between planes.
    pub fn under(deviations: [f64; 3]) -> Option<Vec<Self>> {
        let detail = Mat64::from_fn(3, 3, |a, b| {
            let shared =
                OPPONENTS.iter().zip(USUAL_POWERS).map(|(axis, power)| power * f64::from(axis[a] * axis[b]));
            shared.sum::<f64>() / (deviations[a] * deviations[b])
        });
        let axes = eigen(detail.as_ref())?.1;
        let plane = |index: usize| {
            let to = [0, 1, 2].map(|channel| axes[(channel, 2 - index)] * deviations[channel]);
            // Detail keeps its contrast, and brightness its sign.
            let length = to.iter().map(|entry| entry * entry).sum::<f64>().sqrt().copysign(to.iter().sum());
            Self {
                from: [0, 1, 2]
                    .map(|channel| (axes[(channel, 2 - index)] / deviations[channel] * length) as f32),
                to: to.map(|entry| (entry / length) as f32),
                is_hue: index > 0,
            }
        };
        Some((0..3).map(plane).collect())
    }

    /// Its value at a pixel, given each channel's.
    #[inline]
    pub fn mix(&self, value: impl Fn(usize) -> f32) -> f32 {
        (0..3)
            .filter(|&channel| self.from[channel] != 0.0)
            .map(|channel| self.from[channel] * value(channel))
            .sum()
    }
}
