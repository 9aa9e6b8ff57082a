//! Texture for large holes: a draw from a convolutional ssRBM that is fitted to the pixels around each.
//!
//! A kernel sees only a few pixels, so the draw is made from coarse to fine, with a model for each size. It starts from
//! the smooth fill in a copy so small that a kernel spans the hole, and what it changes there is passed up.

use super::canvas::Canvas;
use super::holes::{self, Rectangle};
use super::toning::gains;
use super::{Restored, levels_of};
use crate::base::{Context, Kind, Result, Settings};
use crate::data::Image;
use crate::data::picture::Picture;
use crate::fitted::conv::ConvModel;
use crate::kernels::random::derive_seed;
use crate::train::FitOptions;

const KERNEL: usize = 11;
/// A model learns from this many pixels each side of the hole, at its own size, and a draw sees that many.
const MARGINS: [usize; 2] = [48, 16];
/// It learns from squares of this side that hold no large hole, and needs so many.
const SQUARES: (usize, usize) = (32, 4);
const MOST_SQUARES: usize = 128;
/// The image is halved until the hole would be narrower than this, but no more than so many times.
const SMALLEST_HOLE: usize = 10;
const MOST_HALVINGS: usize = 4;
const UPDATES: u64 = 500;
const RATE: f64 = 0.012;
const SWEEPS: usize = 40;

/// A rectangle of the image at one size.
struct View {
    values: Canvas,
    /// The share of each pixel that is in a hole which is being drawn, and in any large hole.
    drawn: Canvas,
    unseen: Canvas,
}

impl Canvas {
    fn of(area: &Rectangle, channels: usize, value: impl Fn(usize, usize, usize) -> f32) -> Self {
        let [rows, columns] = area;
        let places = rows
            .clone()
            .flat_map(|y| columns.clone().flat_map(move |x| (0..channels).map(move |at| (y, x, at))));
        Self {
            origin: [rows.start, columns.start],
            shape: [rows.len(), columns.len(), channels],
            values: places.map(|(y, x, channel)| value(y, x, channel)).collect(),
            slack: 0,
        }
    }

    /// Where a pixel of the image starts, or the nearest that the canvas has.
    fn place(&self, y: usize, x: usize) -> usize {
        let inside = |axis: usize, at: usize| at.saturating_sub(self.origin[axis]).min(self.shape[axis] - 1);
        (inside(0, y) * self.shape[1] + inside(1, x)) * self.shape[2]
    }

    fn part(&self, area: &Rectangle) -> Self {
        Self::of(area, self.shape[2], |y, x, channel| self.values[self.place(y, x) + channel])
    }

    /// `area` with a margin, as far as the canvas goes.
    fn widen(&self, area: &Rectangle, margin: usize) -> Rectangle {
        [0, 1].map(|axis| {
            let (first, end) = (self.origin[axis], self.origin[axis] + self.shape[axis]);
            area[axis].start.saturating_sub(margin).max(first)..end.min(area[axis].end + margin)
        })
    }
}

impl View {
    fn halved(&self) -> Self {
        Self { values: self.values.halved(), drawn: self.drawn.halved(), unseen: self.unseen.halved() }
    }

    /// Overlapping squares near `hole` that were all seen.
    fn squares(&self, hole: &Rectangle) -> Result<Vec<Image>> {
        let ([rows, columns], side) = (self.values.widen(hole, MARGINS[0]), SQUARES.0);
        let starts = |span: std::ops::Range<usize>| {
            (span.start..(span.end + 1).saturating_sub(side)).step_by(side / 4)
        };
        let all = starts(rows).flat_map(|y| starts(columns.clone()).map(move |x| [y..y + side, x..x + side]));
        let seen = Vec::from_iter(
            all.filter(|square| self.unseen.part(square).values.iter().all(|&share| share < 0.5)),
        );
        let picture = |square: &Rectangle| {
            let Canvas { shape, values, .. } = self.values.part(square);
            Image::from_values("the hole's surroundings", shape, None, &values)
        };
        seen.iter().step_by(seen.len().div_ceil(MOST_SQUARES).max(1)).map(picture).collect()
    }

    /// A weight for each square, by how near its mean colour is to that of the hole and its rim.
    fn likenesses(&self, squares: &[Image], hole: &Rectangle) -> Vec<f64> {
        let channels = self.values.shape[2];
        let colour = |values: &[f32]| {
            let mean = |at: usize| {
                values[at..].iter().step_by(channels).sum::<f32>() * channels as f32 / values.len() as f32
            };
            Vec::from_iter((0..channels).map(mean))
        };
        let own = colour(&self.values.part(&self.values.widen(hole, KERNEL / 2)).values);
        let distance = |square: &Image| {
            colour(&square.values()).iter().zip(&own).map(|(a, b)| f64::from(a - b).powi(2)).sum()
        };
        let distances: Vec<f64> = squares.iter().map(distance).collect();
        let mut sorted = distances.clone();
        sorted.sort_by(f64::total_cmp);
        let near = sorted[sorted.len() / 4].max(1e-12);
        distances.iter().map(|distance| (1.0 + distance / near).powi(-2)).collect()
    }

    /// Draw the hole's pixels. False if there is too little around it to learn from.
    fn draw(&mut self, hole: &Rectangle, seed: u64, context: &Context) -> Result<bool> {
        let squares = self.squares(hole)?;
        if squares.len() < SQUARES.1 {
            return Ok(false);
        }
        let (channels, first) = (self.values.shape[2], squares[0].values());
        let is_flat =
            |square: &Image| square.values().chunks(channels).all(|pixel| *pixel == first[..channels]);
        if squares.iter().all(is_flat) {
            return Ok(true);
        }
        let mut settings = Settings::new(Kind::ConvSsrbm);
        (settings.kernel_size, settings.stride, settings.n_updates) = (Some(KERNEL), Some(1), Some(UPDATES));
        (settings.batch_size, settings.n_chains, settings.estimate_log_z, settings.seed) =
            (Some(4), Some(2), false, seed);
        settings.learning_rate = Some(RATE);
        let weights = self.likenesses(&squares, hole);
        let options = FitOptions { weights: Some(&weights[..]), ..FitOptions::default() };
        let model = ConvModel::fit(&squares, options, &settings, &context.silent())?;
        let Some(whitening) = model.whitening() else { return Ok(false) };

        // The model wraps around, so the window goes on past the image's edge, to keep the far side away.
        let window = hole.clone().map(|span| 0..(span.len() + 2 * MARGINS[1]).next_multiple_of(8));
        let read = |canvas: &Canvas| {
            let shifted = |axis: usize, at: usize| (hole[axis].start + at).saturating_sub(MARGINS[1]);
            Canvas::of(&window, canvas.shape[2], |y, x, at| {
                canvas.values[canvas.place(shifted(0, y), shifted(1, x)) + at]
            })
        };
        let (start, missing) =
            (read(&self.values), Vec::from_iter(read(&self.drawn).values.iter().map(|&share| share >= 0.5)));
        let picture = Picture { size: [start.shape[0], start.shape[1]], values: start.values.clone() };
        let drawn = model.complete(whitening, picture.map(f64::from), &missing, (SWEEPS, seed), context)?;
        let mut change = Canvas { values: drawn.map(|value| value as f32).values, ..start };
        if !change.values.iter().all(|value| value.is_finite()) {
            return Ok(false);
        }
        let gains = gains(&change, &missing);
        change.add(&start, -1.0);
        for (y, x) in hole[0].clone().flat_map(|y| hole[1].clone().map(move |x| (y, x))) {
            let (from, to) = (
                change.place(y - hole[0].start + MARGINS[1], x - hole[1].start + MARGINS[1]),
                self.values.place(y, x),
            );
            for channel in (0..channels).filter(|_| missing[from / channels]) {
                self.values.values[to + channel] += gains[from / channels] * change.values[from + channel];
            }
        }
        Ok(true)
    }

    /// Draw at smaller sizes and then at this one. `tell` hears how many sizes are done.
    fn fill(
        &mut self,
        hole: &Rectangle,
        halvings: usize,
        seed: u64,
        tell: &dyn Fn(usize),
        context: &Context,
    ) -> Result<bool> {
        if halvings > 0 {
            let mut small = self.halved();
            let before = small.values.clone();
            small.fill(
                &hole.clone().map(|span| span.start / 2..span.end.div_ceil(2)),
                halvings - 1,
                seed,
                tell,
                context,
            )?;
            small.values.add(&before, -1.0);
            let (mut change, channels) = (small.values.doubled(&self.values), self.values.shape[2]);
            let known =
                change.values.chunks_mut(channels).zip(&self.drawn.values).filter(|pixel| *pixel.1 < 0.5);
            known.for_each(|pixel| pixel.0.fill(0.0));
            self.values.add(&change, 1.0);
        }
        tell(halvings);
        self.draw(hole, derive_seed(seed, halvings as u64), context)
    }
}

/// Give texture to the large holes of an image in which every gap has its smooth fill.
pub fn add(
    Restored { image, deviations, .. }: &mut Restored,
    missing: &[bool],
    seed: u64,
    context: &Context,
) -> Result<()> {
    let ([height, width, channels], (low, high)) = (image.shape(), image.extremes());
    let (mut large, range) = (holes::large(missing, width), if high > low { high - low } else { 1.0 });
    let (rectangles, colours) = (holes::rectangles(&large, width), if image.has_colour() { 3 } else { 1 });
    for (done, hole) in rectangles.iter().enumerate() {
        let halvings =
            ((hole[0].len().min(hole[1].len()) / SMALLEST_HOLE).max(1).ilog2() as usize).min(MOST_HALVINGS);
        let (margin, grid) = (MARGINS[0] << halvings, 1 << halvings);
        let area = [(0, height), (1, width)].map(|(axis, length)| {
            hole[axis].start.saturating_sub(margin) / grid * grid..length.min(hole[axis].end + margin)
        });
        let is_drawn =
            |y: usize, x: usize| large[y * width + x] && hole[0].contains(&y) && hole[1].contains(&x);
        let value =
            |y: usize, x: usize, channel: usize| f64::from(image.value((y * width + x) * channels + channel));
        let mut view = View {
            values: Canvas::of(&area, colours, |y, x, channel| ((value(y, x, channel) - low) / range) as f32),
            drawn: Canvas::of(&area, 1, |y, x, _| is_drawn(y, x).into()),
            unseen: Canvas::of(&area, 1, |y, x, _| large[y * width + x].into()),
        };
        let tell = |own: usize| {
            context.progress(
                "drawing texture",
                (done as f64 + own as f64 / (halvings + 1) as f64) / rectangles.len() as f64,
            );
        };
        if !view.fill(hole, halvings, derive_seed(seed, done as u64), &tell, context)? {
            context.warn(format!(
                "{}: too little is left around the hole at x = {}, y = {} to learn its texture, so it is filled smoothly",
                image.name(), hole[1].start, hole[0].start
            ));
            continue;
        }
        for (y, x) in hole[0].clone().flat_map(|y| hole[1].clone().map(move |x| (y, x))) {
            let pixel = y * width + x;
            for channel in (0..channels).filter(|_| large[pixel]) {
                let (at, drawn) = (
                    pixel * channels + channel,
                    view.values.values[view.values.place(y, x) + channel % colours],
                );
                let smooth = image.value(at);
                image.set_value(at, (low + range * f64::from(drawn.clamp(0.0, 1.0))) as f32);
                if let Some(deviations) = deviations {
                    // A draw misses the truth by its own distance from the mean too.
                    deviations[at] =
                        deviations[at].hypot((image.value(at) - smooth) * levels_of(image) as f32);
                }
            }
            large[pixel] = false;
        }
    }
    Ok(())
}
