//! Denoising. Patches are worked along the prior's principal axes, where white noise stays white.

use super::canvas::{Canvas, Cover, Group, Lattice, Votes};
use super::job::Job;
use super::prior::Axes;
use super::solver::{Pass, Solver};
use super::uncertainty::{Seen, variances};
use super::{Restored, Restorer, estimate_noise};
use crate::base::{Context, Error, Result};
use crate::data::Image;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{Lanes, Matrix, vectorized};

/// The noise that f32 can work with, on a canvas. Less changes no pixel, and more leaves none to see.
const SIGMAS: (f64, f64) = (1e-5, 1e3);
/// Fainter noise is magnified toward this, with the image, so that the prior does not take it for texture.
const USUAL_SIGMA: f64 = 0.3;
const MOST_ZOOM: f64 = 4.0;

/// A patch's mean follows the noisy image's this much more slowly than the rest, so that noise coarser than
/// a patch is smoothed too.
const MEAN_MULTIPLIER: f32 = 0.3;
/// The first estimate allows for this multiple of the contrast that it finds.
const CONTRAST_MARGIN: f32 = 2.4;
/// It also takes the noise to be this much more precise than it is, while it finds the contrast.
const CONTRAST_TRUST: f32 = 1.15;

/// The share of the noise that is put back to choose a patch's part, since an estimate is smoother than the truth.
const GRAIN: f32 = 0.1;

#[rustfmt::skip]
const PASSES: [Pass; 5] = [
    Pass { stride: 4, gains: [2.1, 0.05], doubts: [0.2, 0.41], floor: 0.01, damping: 0.13, steepness: 0.3, reach: 2.2 },
    Pass { stride: 4, gains: [1.9, 0.04], doubts: [0.37, 0.33], floor: 0.3, damping: 0.32, steepness: 0.8, reach: 2.4 },
    Pass { stride: 3, gains: [2.0, 0.07], doubts: [0.52, 0.26], floor: 0.85, damping: 0.1, steepness: 0.7, reach: 1.1 },
    Pass { stride: 3, gains: [1.3, 0.08], doubts: [0.06, 0.05], floor: 5.7, damping: 0.34, steepness: 1.3, reach: 0.75 },
    Pass { stride: 2, gains: [0.85, 0.16], doubts: [0.06, 0.02], floor: 14.0, damping: 0.44, steepness: 1.0, reach: 0.7 },
];

struct Denoiser<'a> {
    job: &'a Job<'a>,
    /// Each part's, and those of the Gaussian that the first estimate uses.
    axes: Vec<Axes>,
    gaussian: Axes,
    /// The noise's.
    precision: f32,
}

/// Give each entry its window's weight over its patch's `spread`.
fn weigh(weights: &mut Matrix, window: &[f32], spread: &Lanes) {
    vectorized!(s => for (weights, &weight) in weights.lanes_mut().iter_mut().zip(window) {
        weights.set(spread.get(s).recip() * weight);
    });
}

/// Read a group's patches along the axes.
fn read(axes: &Axes, group: Group<'_>, canvas: &Canvas, spare: &mut Matrix, out: &mut Matrix) {
    group.read(canvas, spare);
    multiply(out.lanes_mut(), axes.rotation.view(), spare.lanes(), Write::Replace);
}

impl Denoiser<'_> {
    /// The `|z|²` that noise has along the coarsest axis.
    fn least_power(&self, axes: &Axes) -> f32 {
        axes.stiffness[self.job.prior.channels] / self.precision
    }

    /// Wiener's filter for each patch, under the training patches' Gaussian at the contrast that fits it best.
    fn first_estimate(&self, noisy: &Canvas) -> Result<Canvas> {
        let (prior, window) = (&self.job.prior, self.job.prior.window(0.5));
        let (stiffness, precision, floor) =
            (&self.gaussian.stiffness, self.precision, 0.002 * self.least_power(&self.gaussian));
        let vote = |patches: &mut Matrix, group: Group<'_>, votes: &mut Votes| {
            read(&self.gaussian, group, noisy, &mut votes.values, patches);
            let (details, stiffness) =
                (&mut patches.lanes_mut()[prior.channels..], &stiffness[prior.channels..]);
            let kept = vectorized!(s => {
                let (zero, mut ratio) = (Lanes::ZERO.get(s), Lanes::ONE.get(s) * precision);
                for _ in 0..6 {
                    let (mut power, mut kept) = (zero + floor, zero);
                    for (patch, &stiffness) in details.iter().zip(stiffness) {
                        let share = ratio / (ratio + stiffness);
                        power = (share * patch.get(s)).square().mul_add(stiffness, power);
                        kept += share;
                    }
                    ratio = power / kept * (precision * CONTRAST_TRUST);
                }
                ratio = ratio * (CONTRAST_MARGIN / CONTRAST_TRUST);
                let mut kept = zero + prior.channels as f32;
                for (patch, &stiffness) in details.iter_mut().zip(stiffness) {
                    let share = ratio / (ratio + stiffness);
                    patch.set(patch.get(s) * share);
                    kept += share;
                }
                kept.to_lanes()
            });
            weigh(&mut votes.weights, &window, &kept);
            multiply(
                votes.values.lanes_mut(),
                self.gaussian.rotation.transposed(),
                patches.lanes(),
                Write::Replace,
            );
        };
        let cover = Cover::new(noisy, prior.side, Lattice { stride: 2 + noisy.slack, shift: 1 });
        let values = cover.average(|_| Matrix::tile(prior.width()), vote, self.job.context)?;
        Ok(Canvas { values, ..*noisy })
    }

    fn improve(&self, estimate: &mut Canvas, noisy: &Canvas, shift: usize, pass: &Pass) -> Result<()> {
        let (prior, window) = (&self.job.prior, self.job.prior.window(pass.steepness));
        let solver = |part| {
            let mut solver = Solver::new(prior, &self.axes, part);
            solver.evidence.lanes_mut().fill(Lanes::from_fn(|_| self.precision));
            solver.added.lanes_mut().fill(Lanes::from_fn(|_| self.precision * (1.0 + pass.damping)));
            solver
        };
        let vote = |solver: &mut Solver<'_>, group: Group<'_>, votes: &mut Votes| {
            let axes = &self.axes[group.part];
            read(axes, group, estimate, &mut votes.values, &mut solver.estimate);
            read(axes, group, noisy, &mut votes.values, &mut solver.residual);
            solver.expect(pass, self.least_power(axes), 0.02);
            let rows = solver
                .residual
                .lanes_mut()
                .iter_mut()
                .zip(solver.estimate.lanes())
                .zip(solver.precision.lanes());
            let kept = vectorized!(s => {
                let mut kept = Lanes::ZERO.get(s);
                for (axis, ((residual, estimate), precision)) in rows.enumerate() {
                    let pull = self.precision * if axis < prior.channels { MEAN_MULTIPLIER } else { 1.0 };
                    residual.set((residual.get(s) - estimate.get(s)) * pull);
                    kept += (precision.get(s).max(0.0) + self.precision).recip() * self.precision;
                }
                kept.to_lanes()
            });
            solver.solve();
            multiply(
                votes.values.lanes_mut(),
                axes.rotation.transposed(),
                solver.moves.lanes(),
                Write::Replace,
            );
            weigh(&mut votes.weights, &window, &kept);
        };
        let cover = Cover::new(noisy, prior.side, Lattice { stride: pass.stride + estimate.slack, shift });
        let cover = match prior.parts.len() {
            1 => cover,
            _ => prior.assign(cover, &estimate.toward(noisy, GRAIN), self.job.context)?,
        };
        let moves = cover.average(solver, vote, self.job.context)?;
        estimate.values.iter_mut().zip(moves).for_each(|(value, step)| *value += pass.reach * step);
        Ok(())
    }
}

impl Restorer<'_> {
    /// Remove white Gaussian noise of standard deviation `sigma`, in the image's own levels.
    /// With `None` it is found by [`estimate_noise`].
    pub fn denoise(&self, image: &Image, sigma: Option<f64>, context: &Context) -> Result<Restored> {
        if let Some(sigma) = sigma.filter(|sigma| !(0.0..f64::INFINITY).contains(sigma)) {
            return Err(Error::setting("sigma", format!("must be a finite number, 0 or more, not {sigma}")));
        }
        let (mut job, mut restored) = (Job::new(self, image, context)?, self.start_from(image.clone()));
        let sigma = job.on_canvas(sigma.map_or_else(|| estimate_noise(image), Ok)?, image);
        if sigma < SIGMAS.0 {
            return Ok(restored);
        }
        let zoom = (USUAL_SIGMA / sigma).clamp(1.0, MOST_ZOOM);
        job.magnify(zoom);
        let precision = (sigma * zoom).min(SIGMAS.1).powi(-2) as f32;
        let (axes, gaussian) = (job.prior.principal_axes()?, job.prior.gaussian_axes()?);
        let (denoiser, tiles) = (Denoiser { job: &job, axes, gaussian, precision }, job.tiles(image));
        context.install(|| {
            for (done, tile) in tiles.iter().enumerate() {
                let noisy = job.read(image, tile);
                let mut estimates =
                    noisy.iter().map(|plane| denoiser.first_estimate(plane)).collect::<Result<Vec<_>>>()?;
                for (shift, pass) in PASSES.iter().enumerate() {
                    context.progress(
                        "denoising",
                        (done as f64 + shift as f64 / PASSES.len() as f64) / tiles.len() as f64,
                    );
                    for (estimate, noisy) in estimates.iter_mut().zip(&noisy) {
                        denoiser.improve(estimate, noisy, shift, pass)?;
                    }
                }
                job.write(&estimates, tile, &mut restored.image, |_| true)?;
                if let Some(deviations) = &mut restored.deviations {
                    let spread = |(estimate, noisy)| {
                        variances(&job, estimate, Seen::Noisy(noisy, precision), self.seed)
                    };
                    let variances = estimates.iter().zip(&noisy).map(spread).collect::<Result<Vec<_>>>()?;
                    job.write_deviations(&variances, tile, image, deviations)?;
                }
            }
            context.progress("denoising", 1.0);
            Ok(restored)
        })
    }
}
