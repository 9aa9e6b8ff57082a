//! What a model computes for each row: densities, their gradients and features.

use ndarray::{Array1, Array2};
use serde::Serialize;

use super::partial::{self, Real};
use super::{Model, check_width};
use crate::base::message;
use crate::base::{Context, Error, Result};
use crate::data::coding::Coding;
use crate::data::preprocess::{Preprocessor, Tiles, read_finite};
use crate::data::shaped;
use crate::data::{Rows, Span};
use crate::energy::Batch;
use crate::infer::conditional::{Effort, Joint, baseline};
use crate::kernels::parallel;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{LANES, Matrix};

/// Rows between two reports of progress, and in each piece of an evaluation.
const ROWS_PER_ROUND: usize = 1 << 15;
const ROWS_PER_TASK: usize = 8 * LANES;

/// A model's fit to some rows. Likelihoods are mean log densities, in nats per row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How many rows.
    pub rows: usize,
    /// The model's.
    pub log_likelihood: f64,
    /// Of that mean, over the rows. The error of log Z comes on top.
    pub standard_error: f64,
    /// See [`LogZ::forward`](crate::LogZ::forward).
    pub log_z_forward: f64,
    /// See [`LogZ::reverse`](crate::LogZ::reverse).
    pub log_z_reverse: f64,
    /// See [`LogZ::error`](crate::LogZ::error).
    pub log_z_error: f64,
    /// That of the full Gaussian of the training data, if the model was trained.
    pub gaussian_log_likelihood: Option<f64>,
}

/// One tile of rows, with the network's responses to them.
struct Loaded {
    tiles: Tiles,
    sample: Matrix,
    batch: Batch,
}

/// `outputs` values for each row, from `work` on each tile. A row's result never depends on its neighbours.
/// A row with missing cells gets NaN, and is left to [`partial`].
fn for_each_tile<T: Real>(
    Joint { preprocessor, network }: Joint<'_>,
    rows: &dyn Rows,
    outputs: usize,
    context: &Context,
    work: impl Fn(&mut Loaded, &mut [T]) + Sync,
) -> Result<Vec<T>> {
    check_width(rows, preprocessor.width())?;
    let mut results = vec![T::default(); rows.len() * outputs];
    let task = |loaded: &mut Loaded, first: usize, out: &mut [T]| {
        for (first, out) in (first..).step_by(LANES).zip(out.chunks_mut(LANES * outputs)) {
            context.check()?;
            loaded.tiles.load(preprocessor, rows, first..first + out.len() / outputs, &mut loaded.sample)?;
            network.place(&mut loaded.batch, &loaded.sample);
            work(loaded, out);
            for (lane, out) in out.chunks_exact_mut(outputs).enumerate() {
                if loaded.batch.z[0][lane].is_nan() {
                    out.fill(T::narrow(f64::NAN));
                } else if out.iter().any(|&value| value.into().is_nan()) {
                    let place = rows.locate(first + lane);
                    return Err(Error::data(message![place, ": the model's energy overflows here"]));
                }
            }
        }
        Ok(())
    };
    let scratch = parallel::Scratch::new(|| Loaded {
        tiles: Tiles::new(preprocessor),
        sample: Matrix::tile(preprocessor.visibles()),
        batch: network.batch(),
    });
    context.install(|| {
        for (first, round) in
            (0..).step_by(ROWS_PER_ROUND).zip(results.chunks_mut(ROWS_PER_ROUND * outputs.max(1)))
        {
            let tasks = round.chunks_mut(ROWS_PER_TASK * outputs).enumerate();
            parallel::try_map(tasks, |(index, out)| {
                scratch.with(|loaded| task(loaded, first + index * ROWS_PER_TASK, out))
            })?;
            if rows.len() > ROWS_PER_ROUND {
                context.progress(
                    "working through the rows",
                    (first + ROWS_PER_ROUND) as f64 / rows.len() as f64,
                );
            }
        }
        Ok(())
    })?;
    Ok(results)
}

/// A row that was brought within reach is put back along a parabola, which is how every model's tails fall.
fn far_out(value: f64, excess: f64) -> f64 {
    (value * excess * excess).clamp(-1e300, 1e300)
}

fn log_densities(
    joint: Joint<'_>,
    log_z: f64,
    effort: Effort,
    rows: &dyn Rows,
    context: &Context,
) -> Result<Vec<f64>> {
    let mut scores = for_each_tile(joint, rows, 1, context, |loaded, out| {
        let (energies, aside) = (
            joint.network.free_energy(&mut loaded.batch, 1.0),
            loaded.tiles.log_density_aside(joint.preprocessor),
        );
        for (lane, out) in out.iter_mut().enumerate() {
            *out = far_out(aside.0[lane] - energies.0[lane] - log_z, loaded.tiles.excess[lane]);
        }
    })?;
    partial::integrate(joint, log_z, effort, rows, &mut scores, context).map(|()| scores)
}

impl Model {
    pub(crate) fn joint(&self) -> Joint<'_> {
        Joint { preprocessor: &self.frame.preprocessor, network: &self.network }
    }

    /// Minus each row's free energy and `log_z`, in the data's units. Missing cells are integrated with this `effort`.
    pub(crate) fn log_densities(
        &self,
        log_z: f64,
        effort: Effort,
        rows: &dyn Rows,
        context: &Context,
    ) -> Result<Vec<f64>> {
        log_densities(self.joint(), log_z, effort, rows, context)
    }

    /// About how many multiply-adds it takes to read, map and score a whole row.
    pub(crate) fn scoring_cost(&self) -> f64 {
        (self.network.response_cost() + self.network.pass_cost() + self.width() * (self.width() + 64)) as f64
    }

    /// Each row's log density under the full Gaussian of the training data, with independent levels; nothing if there
    /// were no such data.
    pub(crate) fn gaussian_scores(&self, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        let Some(gaussian) = &self.frame.gaussian else { return Ok(Vec::new()) };
        let log_z = 0.5 * gaussian.dim as f64 * std::f64::consts::TAU.ln();
        log_densities(
            Joint { preprocessor: gaussian, network: &baseline(gaussian) },
            log_z,
            Effort::Fine,
            rows,
            context,
        )
    }

    /// Each row's normalised log density, in nats. For a row with missing cells it is that of the known cells.
    pub fn score(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        check_width(rows, self.width())?;
        self.log_z(context)?;
        self.scores(rows, context)
    }

    /// The same, with no word of log Z.
    pub(crate) fn scores(&self, rows: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        self.log_densities(self.log_normaliser(context)?, Effort::Fine, rows, context).map(Array1::from)
    }

    /// The mean log density of the rows, beside a Gaussian's.
    pub fn evaluate(&self, rows: &dyn Rows, context: &Context) -> Result<Evaluation> {
        check_width(rows, self.width())?;
        if rows.is_empty() {
            return Err(Error::data(format!("{}: there are no rows", rows.source())));
        }
        let (log_z, count) = (self.log_z(context)?, rows.len() as f64);
        let (mut mean, mut squares, mut gaussian_mean) = (0.0, 0.0, 0.0);
        for first in (0..rows.len()).step_by(ROWS_PER_ROUND) {
            let piece = Span::new(rows, first..first + ROWS_PER_ROUND);
            for (before, score) in (first..).zip(self.scores(&piece, context)?) {
                let step = score - mean;
                mean += step / (before + 1) as f64;
                squares += step * (score - mean);
            }
            gaussian_mean += self.gaussian_scores(&piece, context)?.iter().sum::<f64>() / count;
            context.progress("scoring", (first + piece.len()) as f64 / count);
        }
        Ok(Evaluation {
            rows: rows.len(),
            log_likelihood: mean,
            standard_error: (squares.min(f64::MAX) / (count * (count - 1.0).max(1.0))).sqrt(),
            log_z_forward: log_z.forward,
            log_z_reverse: log_z.reverse,
            log_z_error: log_z.error,
            gaussian_log_likelihood: self.frame.gaussian.as_ref().map(|_| gaussian_mean),
        })
    }

    /// `E[hidden | x]` for each row: [`n_hidden`](Self::n_hidden) values, the mean units or spikes first.
    pub fn transform(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        self.averaged(rows, self.n_hidden(), context, |joint, rows| self.features(joint, rows, context))
            .map(|values| shaped([rows.len(), self.n_hidden()], values))
    }

    fn features(&self, joint: Joint<'_>, rows: &dyn Rows, context: &Context) -> Result<Vec<f32>> {
        for_each_tile(joint, rows, self.n_hidden(), context, |loaded, out| {
            self.network.expect(&mut loaded.batch);
            for (lane, row) in out.chunks_exact_mut(self.n_hidden()).enumerate() {
                let mut entries = row.iter_mut();
                for units in loaded.batch.units() {
                    units.lanes().iter().zip(&mut entries).for_each(|(unit, out)| *out = unit.0[lane]);
                }
            }
        })
    }

    /// The gradient of each row's log density. It is 0 in a missing cell, a category or a pile.
    pub fn grad_log_density(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        self.require_valid()?;
        let (coding, numbers) = (&self.frame.preprocessor.coding, self.frame.preprocessor.numbers());
        let found = self.averaged(rows, numbers, context, |joint, rows| self.slopes(joint, rows, context))?;
        let (mut values, mut slopes) =
            (vec![0.0; self.width()], Vec::with_capacity(rows.len() * self.width()));
        for (row, found) in found.chunks_exact(numbers).enumerate() {
            rows.read(row, &mut values);
            let entry = |(column, &x): (usize, &f64)| {
                coding.entry(column).filter(|_| !x.is_nan() && !coding.lists(column, x))
            };
            slopes.extend(
                values.iter().enumerate().map(entry).map(|entry| entry.map_or(0.0, |entry| found[entry])),
            );
        }
        Ok(shaped([rows.len(), self.width()], slopes))
    }

    /// In the rows' real part.
    fn slopes(&self, joint: Joint<'_>, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        let (preprocessor, dim, width) = (joint.preprocessor, self.dim(), joint.preprocessor.numbers());
        let mut slopes = for_each_tile(joint, rows, width, context, |loaded, out| {
            let (mut force, mut inward, mut outward) =
                (Matrix::tile(dim), Matrix::tile(width), Matrix::tile(width));
            self.network.force(&mut loaded.batch, 1.0, &mut force);
            let back = preprocessor.basis.transposed();
            multiply(inward.lanes_mut(), back.cols(0..dim), force.lanes(), Write::Replace);
            multiply(
                outward.lanes_mut(),
                back.cols(dim..width),
                loaded.tiles.aside().lanes(),
                Write::Replace,
            );
            for (index, out) in out.iter_mut().enumerate() {
                let (lane, entry) = (index / width, index % width);
                let slope = f64::from(inward[entry][lane] - outward[entry][lane]);
                *out = (slope * loaded.tiles.excess[lane]).clamp(f64::MIN, f64::MAX);
            }
        })?;
        let (standardizer, mut row) = (&preprocessor.standardizer, vec![0.0; width]);
        for (index, slopes) in slopes.chunks_exact_mut(width).enumerate() {
            preprocessor.real_part(rows).read(index, &mut row);
            for (entry, (slope, &x)) in slopes.iter_mut().zip(&row).enumerate() {
                *slope = standardizer.density_slope(entry, x, *slope).clamp(f64::MIN, f64::MAX);
            }
        }
        Ok(slopes)
    }

    /// z for each row, and then the level of any softmax units. Where those are uncertain, it is their posterior mean.
    pub fn to_model_space(&self, rows: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        let visibles = self.frame.preprocessor.visibles();
        self.averaged(rows, visibles, context, |joint, rows| self.mapped(joint, rows, context))
            .map(|values| shaped([rows.len(), visibles], values))
    }

    fn mapped(&self, joint: Joint<'_>, rows: &dyn Rows, context: &Context) -> Result<Vec<f64>> {
        let dim = joint.preprocessor.visibles();
        for_each_tile(
            Joint { network: &baseline(joint.preprocessor), ..joint },
            rows,
            dim,
            context,
            |loaded, out| {
                for (index, out) in out.iter_mut().enumerate() {
                    let (entry, lane) = (index % dim, index / dim);
                    *out = f64::from(loaded.sample[entry][lane])
                        * if entry < self.dim() { loaded.tiles.excess[lane] } else { 1.0 };
                }
            },
        )
    }

    /// The row for each z. Whatever is modelled apart from z is put at its mean.
    pub fn from_model_space(&self, z: &dyn Rows, context: &Context) -> Result<Array2<f64>> {
        check_width(z, self.frame.preprocessor.visibles())?;
        let (mut row, mut out, mut firsts) = (vec![0.0; z.width()], Vec::new(), Vec::new());
        for index in 0..z.len() {
            context.check()?;
            read_finite(z, index, &mut row)?;
            let (reals, levels) = row.split_at(self.dim());
            self.frame.preprocessor.push_row(
                reals.iter().copied(),
                &|unit| levels[unit].round() as f32,
                &mut out,
            );
            firsts.push(row.iter().copied().find(|value| value.is_nan()).unwrap_or(0.0));
        }
        partial::refuse(z, firsts, 1).map(|_| shaped([z.len(), self.width()], out))
    }

    /// `F(z) = −log Σ∫ exp(−E)` over the hidden units, constants included, for each row of `z`.
    pub fn free_energy(&self, z: &dyn Rows, context: &Context) -> Result<Array1<f64>> {
        let constant = self.definition.free_energy_constant();
        let energies = for_each_tile(
            Joint {
                preprocessor: &Preprocessor::identity(self.dim())
                    .with_coding(Coding::direct(self.dim(), self.frame.preprocessor.coding.counts())),
                ..self.joint()
            },
            z,
            1,
            context,
            |loaded, out| {
                for (lane, (out, energy)) in
                    out.iter_mut().zip(self.network.free_energy(&mut loaded.batch, 1.0).0).enumerate()
                {
                    *out = far_out(energy + constant, loaded.tiles.excess[lane]);
                }
            },
        )?;
        partial::refuse(z, energies, 1).map(Array1::from)
    }
}
