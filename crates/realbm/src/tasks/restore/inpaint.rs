//! Inpainting, from coarse to fine: a hole is first filled in a smaller copy of the image, where patches span it.

use super::canvas::{Canvas, Cover, Group, Lattice, Votes};
use super::job::Job;
use super::planes::Plane;
use super::prior::Axes;
use super::solver::{Pass, Solver};
use super::uncertainty::{Seen, variances};
use super::{Restored, Restorer, texture};
use crate::base::{Context, Error, Result};
use crate::data::{Image, Pixels};
use crate::kernels::{Lanes, vectorized};

#[rustfmt::skip]
const PASSES: [Pass; 6] = [
    Pass { stride: 3, gains: [0.22, 0.04], doubts: [0.43, 0.71], floor: 0.2, damping: 0.002, steepness: 9.0, reach: 1.6 },
    Pass { stride: 3, gains: [0.14, 0.01], doubts: [0.27, 0.46], floor: 0.2, damping: 0.002, steepness: 10.0, reach: 2.0 },
    Pass { stride: 3, gains: [0.24, 0.02], doubts: [0.21, 0.3], floor: 0.3, damping: 0.002, steepness: 10.0, reach: 1.6 },
    Pass { stride: 3, gains: [0.37, 0.04], doubts: [0.13, 0.25], floor: 0.2, damping: 0.002, steepness: 5.0, reach: 1.1 },
    Pass { stride: 3, gains: [0.39, 0.06], doubts: [0.2, 0.4], floor: 0.3, damping: 0.002, steepness: 6.0, reach: 2.0 },
    Pass { stride: 2, gains: [1.5, 0.15], doubts: [0.17, 0.36], floor: 0.4, damping: 0.002, steepness: 3.0, reach: 1.4 },
];

struct Inpainter<'a> {
    job: &'a Job<'a>,
    /// Each part's.
    axes: Vec<Axes>,
}

/// The image at half the size. A pixel is the mean of the known ones under it, and missing if there are none.
fn halve(image: &Image, missing: &[bool]) -> Result<(Image, Vec<bool>)> {
    let [height, width, channels] = image.shape();
    let shape = [height.div_ceil(2), width.div_ceil(2), channels];
    let (mut values, mut empty) = (Vec::with_capacity(shape.iter().product()), Vec::new());
    for (y, x) in (0..height).step_by(2).flat_map(|y| (0..width).step_by(2).map(move |x| (y, x))) {
        let under = (y..height.min(y + 2)).flat_map(|y| (x..width.min(x + 2)).map(move |x| y * width + x));
        let known = under.filter(|&pixel| !missing[pixel]);
        let count = known.clone().count();
        let mean = |channel: usize| {
            known.clone().map(|pixel| image.value(pixel * channels + channel) / count as f32).sum::<f32>()
        };
        values.extend((0..channels).map(mean));
        empty.push(count == 0);
    }
    Ok((Image::from_pixels(image.name(), shape, Pixels::Float(values))?, empty))
}

/// Fill the missing pixels by bilinear interpolation of `half`.
fn enlarge_into(image: &mut Image, missing: &[bool], half: &Image) {
    let ([_, width, channels], [half_height, half_width, _]) = (image.shape(), half.shape());
    let neighbours = |at: usize, length: usize| {
        [(at / 2, 0.75), ((at / 2 + 2 * (at % 2)).saturating_sub(1).min(length - 1), 0.25)]
    };
    for pixel in (0..missing.len()).filter(|&pixel| missing[pixel]) {
        let (rows, columns) = (neighbours(pixel / width, half_height), neighbours(pixel % width, half_width));
        for channel in 0..channels {
            let along = |y: usize| {
                columns
                    .iter()
                    .map(|(x, share)| share * half.value((y * half_width + x) * channels + channel))
                    .sum::<f32>()
            };
            image
                .set_value(pixel * channels + channel, rows.iter().map(|&(y, share)| share * along(y)).sum());
        }
    }
}

impl Inpainter<'_> {
    fn improve(&self, estimate: &mut Canvas, marks: &Canvas, shift: usize, pass: &Pass) -> Result<()> {
        let (prior, window) = (&self.job.prior, self.job.prior.window(pass.steepness));
        let vote = |solver: &mut Solver<'_>, group: Group<'_>, votes: &mut Votes| {
            group.read(estimate, &mut solver.estimate);
            group.read_precisions(marks, &mut solver.evidence);
            solver.expect(pass, &Lanes::ONE, prior.width() as f32 / 4.0);
            let rows =
                solver.added.lanes_mut().iter_mut().zip(votes.weights.lanes_mut()).zip(&window).enumerate();
            vectorized!(s => for (entry, ((added, weight), &window)) in rows {
                let precision = solver.precision.lanes()[entry].get(s).max(1e-12);
                added.set(precision.mul_add(pass.damping, solver.evidence.lanes()[entry].get(s)));
                weight.set(precision.sqrt() * window);
            });
            solver.residual.lanes_mut().fill(Lanes::ZERO);
            solver.solve();
            votes.values.copy_from(&solver.moves);
        };
        let cover = Cover::new(estimate, prior.side, Lattice { stride: pass.stride + estimate.slack, shift })
            .touching(marks);
        let cover = prior.assign(cover, estimate, self.job.context)?;
        let moves = cover.average(|part| Solver::new(prior, &self.axes, part), vote, self.job.context)?;
        estimate.values.iter_mut().zip(moves).for_each(|(value, step)| *value += pass.reach * step);
        Ok(())
    }

    /// `share` is this copy's part of the full image's area, and so where its progress ends.
    fn fill(&self, image: &mut Image, missing: &[bool], share: f64) -> Result<()> {
        if !missing.contains(&true) {
            return Ok(());
        }
        let (mut half, empty) = halve(image, missing)?;
        self.fill(&mut half, &empty, share / 4.0)?;
        enlarge_into(image, missing, &half);
        drop(half);

        let (job, [height, width, _]) = (self.job, image.shape());
        let tiles = if height.min(width) < job.prior.side { Vec::new() } else { job.tiles(image) };
        for (done, tile) in tiles.iter().enumerate() {
            let Some(marks) = tile.marks(missing, width, job.prior.channels) else { continue };
            let mut estimates = job.read(image, tile);
            for (shift, pass) in PASSES.iter().enumerate() {
                let fraction = (done as f64 + shift as f64 / PASSES.len() as f64) / tiles.len() as f64;
                job.context.progress("inpainting", share * (0.25 + 0.75 * fraction));
                estimates.iter_mut().try_for_each(|estimate| self.improve(estimate, &marks, shift, pass))?;
            }
            job.write(&estimates, tile, image, |pixel, _, value| missing[pixel].then_some(value))?;
        }
        job.context.progress("inpainting", share);
        Ok(())
    }
}

impl Restorer<'_> {
    /// Fill the pixels at which `missing` is true, row by row. Their values are ignored, and the others are kept.
    /// Thin gaps get the posterior mean, and large holes a draw with the [`texture`](Self::texture) around them.
    pub fn inpaint(&self, image: &Image, missing: &[bool], context: &Context) -> Result<Restored> {
        let ([height, width, channels], name) = (image.shape(), image.name());
        if missing.len() != height * width {
            return Err(Error::data(format!(
                "{name}: the image is {width}x{height}, but its mask has {} pixels",
                missing.len()
            )));
        }
        let known = missing.iter().position(|&missing| !missing);
        let known = known.ok_or_else(|| {
            Error::data(format!("{name}: every pixel is under the mask, so there is nothing to go by"))
        })?;
        // What was under the mask must not sway the range of values, or the choice of grey or colour.
        let mut blanked = image.clone();
        for at in (0..missing.len() * channels).filter(|at| missing[at / channels]) {
            blanked.set_value(at, image.value(known * channels + at % channels));
        }
        blanked.find_scale();
        let (job, mut restored) =
            (Job::new(self, &blanked, Plane::usual(&blanked), context)?, self.start_from(blanked));
        context.install(|| {
            Inpainter { job: &job, axes: job.prior.pixel_axes() }.fill(&mut restored.image, missing, 1.0)?;
            let tiles = job.tiles(image);
            for (done, tile) in tiles.iter().enumerate() {
                let Some(deviations) = &mut restored.deviations else { break };
                let Some(marks) = tile.marks(missing, width, job.prior.channels) else { continue };
                let spread =
                    |estimate| variances(&job.prior, estimate, Seen::Unmarked(&marks), self.seed, context);
                let estimates = job.read(&restored.image, tile);
                let variances = estimates.iter().map(spread).collect::<Result<Vec<_>>>()?;
                job.write_deviations(&variances, tile, image, deviations)?;
                context.progress("finding the uncertainty", (done + 1) as f64 / tiles.len() as f64);
            }
            if self.texture {
                texture::add(&mut restored, missing, self.seed, context)?;
            }
            Ok(restored)
        })
    }
}
