//! Patches side by side in one picture.

use realbm::Result;
use realbm::conv::ConvModel;
use realbm::data::Image;

/// Small mosaics are enlarged up to about this many pixels across.
const ENLARGED_TO: usize = 640;
const GAP: usize = 2;

#[derive(Clone, Copy)]
pub enum Contrast {
    /// The values as they are, on the 0 to 1 scale.
    True,
    /// From this value, as black, to that.
    Between(f64, f64),
    /// Each patch from its darkest value to its brightest.
    Stretched,
    /// Zero in mid grey, and each patch's largest weight black or white.
    Signed,
}

#[derive(Clone, Copy)]
pub struct Mosaic {
    /// Each patch's height and width.
    pub size: [usize; 2],
    pub channels: usize,
    pub contrast: Contrast,
}

impl Mosaic {
    /// A nearly square picture of `patches`, which has at least one.
    pub fn of(self, patches: &[f64]) -> Result<Image> {
        let count = patches.len() / (self.size[0] * self.size[1] * self.channels);
        self.in_rows_of((count as f64).sqrt().ceil() as usize, patches)
    }

    /// One patch, pixel for pixel and with no frame.
    pub fn alone(self, patch: &[f64]) -> Result<Image> {
        let range = self.contrast.range(patch);
        let pixels: Vec<f32> = patch.iter().map(|&value| shade(value, range)).collect();
        Image::from_values("the sample", [self.size[0], self.size[1], self.channels], Some(256), &pixels)
    }

    pub fn in_rows_of(self, across: usize, patches: &[f64]) -> Result<Image> {
        let Self { size: [tall, side], channels, .. } = self;
        let patches = patches.chunks_exact(tall * side * channels);
        let zoom = (ENLARGED_TO / (across * side.max(tall))).clamp(1, 8);
        let (drop, pitch) = (tall * zoom + GAP, side * zoom + GAP);
        let (height, width) = (patches.len().div_ceil(across) * drop + GAP, across * pitch + GAP);
        let mut pixels = vec![1.0; height * width * channels];
        for (index, patch) in patches.enumerate() {
            let range = self.contrast.range(patch);
            let (top, left) = (GAP + index / across * drop, GAP + index % across * pitch);
            for y in 0..tall * zoom {
                let line = &mut pixels[((top + y) * width + left) * channels..][..side * zoom * channels];
                for (at, pixel) in line.iter_mut().enumerate() {
                    let value = patch[(y / zoom * side + at / channels / zoom) * channels + at % channels];
                    *pixel = shade(value, range);
                }
            }
        }
        Image::from_values("the patches", [height, width, channels], Some(256), &pixels)
    }
}

fn shade(value: f64, (black, white): (f64, f64)) -> f32 {
    if white > black { ((value - black) / (white - black)).clamp(0.0, 1.0) as f32 } else { 0.5 }
}

impl Contrast {
    /// For a model's samples, which are in other units than 0 to 1 if its training images were.
    pub fn of_images(model: &ConvModel) -> Self {
        match model.training().map(|training| training.range) {
            Some([low, high]) if low >= -0.25 && high <= 1.25 => Self::True,
            Some([low, high]) if low >= 0.0 && (64.0..=255.0).contains(&high) => Self::Between(-0.5, 255.5),
            Some([low, high]) => Self::Between(low, high),
            None => Self::Stretched,
        }
    }

    /// The values shown as black and as white.
    fn range(self, patch: &[f64]) -> (f64, f64) {
        let (low, high) =
            patch.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        match self {
            Self::True => (0.0, 1.0),
            Self::Between(black, white) => (black, white),
            Self::Stretched => (low, high),
            Self::Signed => (-high.max(-low), high.max(-low)),
        }
    }
}
