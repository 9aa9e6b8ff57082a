//! Denoising one canvas. Patches are worked along axes that make the noise white and the prior nearly diagonal.

use super::canvas::{Canvas, Cover, Group, Lattice, Votes};
use super::prior::{Axes, Prior};
use super::solver::{Pass, Solver};
use super::uncertainty::{Seen, variances};
use crate::base::{Context, Result};
use crate::kernels::linalg::Mat64;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{Lanes, Matrix, vectorized};

/// The noise that f32 can work with, on a canvas. Less changes no pixel, and more leaves none to see.
const SIGMAS: (f64, f64) = (1e-5, 1e3);
/// The share of white noise that is added to any other, and the least level, so that every precision is finite.
const WHITE_FLOOR: f64 = 1e-3;
const LEAST_LEVEL: f32 = 1e-4;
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
pub const PASSES: [Pass; 5] = [
    Pass { stride: 4, gains: [2.1, 0.05], doubts: [0.2, 0.41], floor: 0.01, damping: 0.13, steepness: 0.3, reach: 2.2 },
    Pass { stride: 4, gains: [1.9, 0.04], doubts: [0.37, 0.33], floor: 0.3, damping: 0.32, steepness: 0.8, reach: 2.4 },
    Pass { stride: 3, gains: [2.0, 0.07], doubts: [0.52, 0.26], floor: 0.85, damping: 0.1, steepness: 0.7, reach: 1.1 },
    Pass { stride: 3, gains: [1.3, 0.08], doubts: [0.06, 0.05], floor: 5.7, damping: 0.34, steepness: 1.3, reach: 0.75 },
    Pass { stride: 2, gains: [0.85, 0.16], doubts: [0.06, 0.02], floor: 14.0, damping: 0.44, steepness: 1.0, reach: 0.7 },
];

/// For one plane at one size.
pub struct Denoiser<'a> {
    prior: &'a Prior<'a>,
    context: &'a Context,
    /// Each part's, and those of the Gaussian that the first estimate uses.
    axes: Vec<Axes>,
    gaussian: Axes,
    /// The `|z|²` that white noise of variance 1 has along the coarsest axis.
    least_power: f32,
    /// Multiplies the canvas, and with it the noise's deviation, which is then `sigma`.
    zoom: f32,
    sigma: f32,
}

/// A magnified canvas.
pub struct Noisy {
    pub canvas: Canvas,
    /// At each patch's first entry, the precision of its noise along the axes.
    pub precisions: Vec<f32>,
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
    multiply(out.lanes_mut(), axes.analysis.view(), spare.lanes(), Write::Replace);
}

impl<'a> Denoiser<'a> {
    /// For noise of this covariance within a patch, or `None` if that is too faint to change a pixel.
    pub fn new(prior: &'a Prior<'a>, covariance: &Mat64, context: &'a Context) -> Result<Option<Self>> {
        let variance = covariance.diagonal().column_vector().sum() / prior.width() as f64;
        let sigma = variance.sqrt();
        if sigma < SIGMAS.0 {
            return Ok(None);
        }
        let white = Mat64::identity(prior.width(), prior.width());
        let (noise, zoom) =
            (covariance / variance + &white * WHITE_FLOOR, (USUAL_SIGMA / sigma).clamp(1.0, MOST_ZOOM));
        Ok(Some(Self {
            prior,
            context,
            axes: prior.principal_axes(&noise)?,
            gaussian: prior.gaussian_axes(&noise)?,
            least_power: prior.gaussian_axes(&white)?.stiffness[prior.channels],
            zoom: zoom as f32,
            sigma: (sigma * zoom).min(SIGMAS.1) as f32,
        }))
    }

    /// `levels` multiplies the noise's variance in the patch that starts at each pixel.
    pub fn observe(&self, canvas: &Canvas, levels: &[f32]) -> Noisy {
        let precision = |level: &f32| (self.sigma.powi(2) * level.max(LEAST_LEVEL)).recip();
        let precisions =
            levels.iter().flat_map(|level| std::iter::repeat_n(precision(level), canvas.shape[2]));
        Noisy { canvas: canvas.scaled(self.zoom), precisions: precisions.collect() }
    }

    /// The first estimate, improved by so many of the passes. `tell` hears the share that is done.
    pub fn estimate(&self, noisy: &Noisy, passes: usize, tell: &dyn Fn(f64)) -> Result<Canvas> {
        let mut estimate = self.first_estimate(noisy)?;
        for (shift, pass) in PASSES[..passes].iter().enumerate() {
            tell(shift as f64 / passes as f64);
            self.improve(&mut estimate, noisy, shift, pass)?;
        }
        Ok(estimate.scaled(self.zoom.recip()))
    }

    /// The posterior's about `estimate`.
    pub fn variances(&self, estimate: &Canvas, noisy: &Noisy, seed: u64) -> Result<Canvas> {
        let seen = Seen::Noisy(noisy, &self.gaussian);
        let found = variances(self.prior, &estimate.scaled(self.zoom), seen, seed, self.context)?;
        Ok(found.scaled(self.zoom.powi(-2)))
    }

    /// Wiener's filter for each patch, under the training patches' Gaussian at the contrast that fits it best.
    fn first_estimate(&self, Noisy { canvas: noisy, precisions }: &Noisy) -> Result<Canvas> {
        let (prior, window) = (self.prior, self.prior.window(0.5));
        let stiffness = &self.gaussian.stiffness;
        let vote = |patches: &mut Matrix, group: Group<'_>, votes: &mut Votes| {
            read(&self.gaussian, group, noisy, &mut votes.values, patches);
            let (details, stiffness) =
                (&mut patches.lanes_mut()[prior.channels..], &stiffness[prior.channels..]);
            let precision = group.at_corners(precisions);
            let kept = vectorized!(s => {
                let (zero, precision) = (Lanes::ZERO.get(s), precision.get(s));
                let (mut ratio, floor) = (precision, precision.recip() * (0.002 * self.least_power));
                for _ in 0..6 {
                    let (mut power, mut kept) = (floor, zero);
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
                self.gaussian.synthesis.view(),
                patches.lanes(),
                Write::Replace,
            );
        };
        let cover = Cover::new(noisy, prior.side, Lattice { stride: 2 + noisy.slack, shift: 1 });
        let values = cover.average(|_| Matrix::tile(prior.width()), vote, self.context)?;
        Ok(Canvas { values, ..*noisy })
    }

    fn improve(&self, estimate: &mut Canvas, seen: &Noisy, shift: usize, pass: &Pass) -> Result<()> {
        let Noisy { canvas: noisy, precisions } = seen;
        let (prior, window) = (self.prior, self.prior.window(pass.steepness));
        let solver = |part| Solver::new(prior, &self.axes, part);
        let vote = |solver: &mut Solver<'_>, group: Group<'_>, votes: &mut Votes| {
            let axes = &self.axes[group.part];
            read(axes, group, estimate, &mut votes.values, &mut solver.estimate);
            read(axes, group, noisy, &mut votes.values, &mut solver.residual);
            let precision = group.at_corners(precisions);
            solver.evidence.lanes_mut().fill(precision);
            solver.added.lanes_mut().fill(Lanes(precision.0.map(|own| own * (1.0 + pass.damping))));
            solver.expect(pass, &Lanes(precision.0.map(|own| self.least_power / own)), 0.02);
            let rows = solver
                .residual
                .lanes_mut()
                .iter_mut()
                .zip(solver.estimate.lanes())
                .zip(solver.precision.lanes());
            let kept = vectorized!(s => {
                let (mut kept, seen) = (Lanes::ZERO.get(s), precision.get(s));
                for (axis, ((residual, estimate), precision)) in rows.enumerate() {
                    let pull = seen * if axis < prior.channels { MEAN_MULTIPLIER } else { 1.0 };
                    residual.set((residual.get(s) - estimate.get(s)) * pull);
                    kept += (precision.get(s).max(0.0) + seen).recip() * seen;
                }
                kept.to_lanes()
            });
            solver.solve();
            multiply(votes.values.lanes_mut(), axes.synthesis.view(), solver.moves.lanes(), Write::Replace);
            weigh(&mut votes.weights, &window, &kept);
        };
        let cover = Cover::new(noisy, prior.side, Lattice { stride: pass.stride + estimate.slack, shift });
        let cover = match prior.parts.len() {
            1 => cover,
            _ => prior.assign(cover, &estimate.toward(noisy, GRAIN), self.context)?,
        };
        let moves = cover.average(solver, vote, self.context)?;
        estimate.values.iter_mut().zip(moves).for_each(|(value, step)| *value += pass.reach * step);
        Ok(())
    }
}
