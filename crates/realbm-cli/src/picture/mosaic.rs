//! Patches side by side in one picture.

use realbm::Result;
use realbm::data::Image;

/// Small mosaics are enlarged up to about this many pixels across.
const ENLARGED_TO: usize = 640;
const GAP: usize = 2;

#[derive(Clone, Copy)]
pub enum Contrast {
    /// The values as they are, on the 0 to 1 scale.
    True,
    /// Each patch from its darkest value to its brightest.
    Stretched,
    /// Zero in mid grey, and each patch's largest weight black or white.
    Signed,
}

#[derive(Clone, Copy)]
pub struct Mosaic {
    pub side: usize,
    pub channels: usize,
    pub contrast: Contrast,
}

impl Mosaic {
    /// A nearly square picture of `patches`, which has at least one.
    pub fn of(self, patches: &[f64]) -> Result<Image> {
        let count = patches.len() / (self.side * self.side * self.channels);
        self.in_rows_of((count as f64).sqrt().ceil() as usize, patches)
    }

    pub fn in_rows_of(self, across: usize, patches: &[f64]) -> Result<Image> {
        let Self { side, channels, .. } = self;
        let patches = patches.chunks_exact(side * side * channels);
        let zoom = (ENLARGED_TO / (across * side)).clamp(1, 8);
        let pitch = side * zoom + GAP;
        let (height, width) = (patches.len().div_ceil(across) * pitch + GAP, across * pitch + GAP);
        let mut pixels = vec![1.0; height * width * channels];
        for (index, patch) in patches.enumerate() {
            let (black, white) = self.contrast.range(patch);
            let (top, left) = (GAP + index / across * pitch, GAP + index % across * pitch);
            for y in 0..side * zoom {
                let line = &mut pixels[((top + y) * width + left) * channels..][..side * zoom * channels];
                for (at, pixel) in line.iter_mut().enumerate() {
                    let value = patch[(y / zoom * side + at / channels / zoom) * channels + at % channels];
                    *pixel = if white > black {
                        ((value - black) / (white - black)).clamp(0.0, 1.0) as f32
                    } else {
                        0.5
                    };
                }
            }
        }
        Image::from_values("the patches", [height, width, channels], Some(256), &pixels)
    }
}

impl Contrast {
    /// The values shown as black and as white.
    fn range(self, patch: &[f64]) -> (f64, f64) {
        let (low, high) =
            patch.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        match self {
            Self::True => (0.0, 1.0),
            Self::Stretched => (low, high),
            Self::Signed => (-high.max(-low), high.max(-low)),
        }
    }
}
