//! The model in f32, worked one row of positions at a time with a unit in each SIMD lane.
//!
//! A row of windows is then a sum of products whose left sides are the image itself, read in place.

use std::ops::Range;

use super::definition::Definition;
use super::geometry::Geometry;
use super::stamps::Stamps;
use crate::data::picture::{Picture, Size, pieces};
use crate::kernels::math::subtract_softplus;
use crate::kernels::parallel;
use crate::kernels::product::{Left, Write, sum_on_this_thread};
use crate::kernels::{LANES, Matrix, Sums, vectorized};

/// Rows of positions in a task. It does not depend on the threads, so neither does any result.
const BAND: usize = 16;

/// Matrices have a column for each unit. The slabs are rescaled to precision 1.
#[derive(Debug, Clone)]
pub struct Network {
    pub geometry: Geometry,
    pub weights: Bank,
    pub penalty: Penalty,
    pub bias: Matrix,
    pub slab_mean: Matrix,
    pub precision: Vec<f32>,
    pub visible_bias: Vec<f32>,
    /// The precision of the normal that annealing starts from.
    pub base_precision: f32,
}

/// Kernels, laid out both for reading an image and for writing to one.
#[derive(Debug, Clone)]
pub struct Bank {
    /// A row for each tap.
    pub taps: Matrix,
    pub stamps: Stamps,
}

#[derive(Debug, Clone)]
pub enum Penalty {
    /// One φ across each unit's window, which costs a box sum in place of a convolution.
    Uniform(Matrix),
    Full(Bank),
}

/// An image unwrapped, so that every window is a rectangle in it.
pub struct Unwrapped {
    pub geometry: Geometry,
    pub positions: Size,
    /// Values in a row.
    pub pitch: usize,
    z: Vec<f32>,
    squares: Vec<f32>,
}

/// What the units in one row of positions make of an image. Matrices have a row for each position.
pub struct Responses {
    /// `wᵀz`.
    pub along: Matrix,
    /// The spikes' logits, equation 20.51.
    pub logits: Matrix,
    /// Each window's `zᵀz`, where the penalty is uniform.
    pub squares: Vec<f32>,
    column_squares: Vec<f32>,
}

impl Bank {
    pub fn new(taps: Matrix, geometry: Geometry) -> Self {
        Self { stamps: Stamps::new(&taps, geometry), taps }
    }
}

impl Unwrapped {
    pub fn new(z: &Picture, geometry: Geometry) -> Self {
        let (positions, line) = (geometry.positions(z.size), z.size[1] * geometry.channels);
        let (height, pitch) =
            (geometry.reach(positions[0]), geometry.reach(positions[1]) * geometry.channels);
        let mut values = Vec::with_capacity(height * pitch);
        for source in z.values.chunks(line).cycle().take(height) {
            values.extend(&source[..pitch.min(line)]);
            values.extend(&source[..pitch.saturating_sub(line)]);
        }
        let squares = values.iter().map(|value| value * value).collect();
        Self { geometry, positions, pitch, z: values, squares }
    }

    /// Values from one window to the next along a row.
    pub fn step(&self) -> usize {
        self.geometry.stride * self.geometry.channels
    }

    /// The results of `work` on each band of rows of positions, in order, from all threads.
    pub fn map_bands<T: Send>(&self, work: impl Fn(Range<usize>) -> T + Sync + Send) -> Vec<T> {
        parallel::map(pieces(self.positions[0], BAND), work)
    }

    /// Where line `line` of the windows in a row of positions begins.
    fn start(&self, row: usize, line: usize) -> usize {
        (row * self.geometry.stride + line) * self.pitch
    }

    fn correlate(&self, values: &[f32], row: usize, taps: &Matrix, out: &mut Matrix) {
        let (run, stride) = (self.geometry.run(), taps.stride());
        let line = |line| {
            let windows =
                Left::strided(&values[self.start(row, line)..], [self.positions[1], run], [self.step(), 1]);
            (windows, &taps.lanes()[line * run * stride..][..run * stride])
        };
        sum_on_this_thread(
            out.lanes_mut(),
            (vectors(taps), stride),
            self.geometry.kernel,
            line,
            Write::Replace,
        );
    }

    /// Add each window of a row of positions, times each unit's entry of `factors`, to that unit's column of `taps`.
    pub fn accumulate(&self, row: usize, factors: &Matrix, taps: &mut Matrix) {
        let (run, widths) = (self.geometry.run(), (vectors(taps), taps.stride()));
        for (line, out) in taps.lanes_mut().chunks_mut(run * widths.1).enumerate() {
            let windows =
                Left::strided(&self.z[self.start(row, line)..], [run, self.positions[1]], [1, self.step()]);
            sum_on_this_thread(out, widths, 1, |_| (windows, factors.lanes()), Write::Add);
        }
    }

    fn box_sums(&self, row: usize, columns: &mut [f32], out: &mut [f32]) {
        columns.fill(0.0);
        for line in 0..self.geometry.kernel {
            columns
                .iter_mut()
                .zip(&self.squares[self.start(row, line)..])
                .for_each(|(sum, square)| *sum += square);
        }
        for (sum, window) in out.iter_mut().zip(columns.windows(self.geometry.run()).step_by(self.step())) {
            *sum = window.iter().sum();
        }
    }
}

/// Vectors that a row's true entries take.
pub fn vectors(matrix: &Matrix) -> usize {
    matrix.cols().div_ceil(LANES)
}

impl Responses {
    /// `−Σ softplus(lambda · logit)`: these units' share of the free energy.
    pub fn free_energy(&self, lambda: f32) -> f64 {
        let logits = &self.logits;
        let share = |vector: usize| {
            let mut sums = Sums::default();
            vectorized!(s => subtract_softplus(s, logits.rows(), &mut sums, #[inline(always)] |position| {
                logits.row_lanes(position)[vector].get(s) * lambda
            }));
            sums.0.iter().take(logits.cols() - vector * LANES).sum::<f64>()
        };
        (0..vectors(logits)).map(share).sum()
    }
}

impl Network {
    pub fn new(definition: &Definition) -> Self {
        let (geometry, units) = (definition.geometry, definition.units());
        let root = |unit: usize| definition.slab_precision[unit].sqrt();
        let row = |entry: &dyn Fn(usize) -> f64| Matrix::from_fn(1, units, |_, unit| entry(unit) as f32);
        let bank = |entry: &dyn Fn(usize, usize) -> f64| {
            Bank::new(Matrix::from_fn(geometry.taps(), units, |tap, unit| entry(tap, unit) as f32), geometry)
        };
        let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect();
        Self {
            geometry,
            weights: bank(&|tap, unit| definition.kernels(unit).0[tap] / root(unit)),
            penalty: match definition.uniform_penalty() {
                Some(phi) => Penalty::Uniform(row(&|unit| phi[unit])),
                None => Penalty::Full(bank(&|tap, unit| definition.kernels(unit).1[tap])),
            },
            bias: row(&|unit| definition.hidden_bias[unit]),
            slab_mean: row(&|unit| definition.slab_mean[unit] * root(unit)),
            precision: narrow(&definition.precision),
            visible_bias: narrow(&definition.visible_bias),
            base_precision: 1.0,
        }
    }

    pub fn units(&self) -> usize {
        self.bias.cols()
    }

    /// Multiply-adds, or their like in other work, that a pass over an image takes.
    pub fn pass_cost(&self, size: Size) -> f64 {
        const PER_UNIT: usize = 80;
        const PER_PASS: usize = 150_000;
        let banks = if matches!(self.penalty, Penalty::Full(_)) { 2 } else { 1 };
        let ([rows, cols], units) = (self.geometry.positions(size), self.units().next_multiple_of(LANES));
        (rows * cols) as f64 * (units * (banks * self.geometry.taps() + PER_UNIT)) as f64 + PER_PASS as f64
    }

    /// Call `visit` with each of these rows of positions, and its responses.
    pub fn for_each_row(
        &self,
        image: &Unwrapped,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, &mut Responses),
    ) {
        let blank = Matrix::zeros(image.positions[1], self.units());
        let mut responses = Responses {
            along: blank.clone(),
            logits: blank,
            squares: vec![0.0; image.positions[1]],
            column_squares: vec![0.0; image.pitch],
        };
        for row in rows {
            self.respond(image, row, &mut responses);
            visit(row, &mut responses);
        }
    }

    fn respond(&self, image: &Unwrapped, row: usize, out: &mut Responses) {
        image.correlate(&image.z, row, &self.weights.taps, &mut out.along);
        match &self.penalty {
            Penalty::Uniform(_) => image.box_sums(row, &mut out.column_squares, &mut out.squares),
            Penalty::Full(bank) => image.correlate(&image.squares, row, &bank.taps, &mut out.logits),
        }
        vectorized!(s => for vector in 0..vectors(&self.bias) {
            let (bias, mean) = (&self.bias.lanes()[vector], &self.slab_mean.lanes()[vector]);
            for (position, &squares) in out.squares.iter().enumerate() {
                let along = out.along.row_lanes(position)[vector].get(s);
                let logit = &mut out.logits.row_lanes_mut(position)[vector];
                let added = match &self.penalty {
                    Penalty::Uniform(phi) => phi.lanes()[vector].get(s) * squares,
                    Penalty::Full(_) => logit.get(s),
                };
                logit.set(along.mul_add(along.mul_add(0.5, mean.get(s)), added.mul_add(-0.5, bias.get(s))));
            }
        });
    }

    /// The pixels' own share of the energy, on the way from the base normal at λ = 0 to the model at 1.
    pub fn visible_energy(&self, z: &Picture, lambda: f32) -> f64 {
        let (lambda, base) = (f64::from(lambda), f64::from(self.base_precision));
        let channel = |channel: usize| {
            let values = z.values[channel..].iter().step_by(self.geometry.channels).map(|&z| f64::from(z));
            let (sum, squares) = values.fold((0.0, 0.0), |(sum, squares), z| (sum + z, squares + z * z));
            let precision = (1.0 - lambda) * base + lambda * f64::from(self.precision[channel]);
            0.5 * precision * squares - lambda * f64::from(self.visible_bias[channel]) * sum
        };
        (0..self.geometry.channels).map(channel).sum()
    }

    /// F, less its constant.
    pub fn free_energy(&self, z: &Picture) -> f64 {
        self.visible_energy(z, 1.0) + self.hidden_free_energy(&Unwrapped::new(z, self.geometry))
    }

    /// The units' share of F.
    pub fn hidden_free_energy(&self, image: &Unwrapped) -> f64 {
        let bands = image.map_bands(|rows| {
            let mut sum = 0.0;
            self.for_each_row(image, rows, |_, responses| sum += responses.free_energy(1.0));
            sum
        });
        bands.iter().sum()
    }

    /// Write each spike's probability, by position, then unit.
    pub fn feature_maps(&self, z: &Picture, out: &mut [f32]) {
        let image = Unwrapped::new(z, self.geometry);
        let line = image.positions[1] * self.units();
        parallel::for_parts([(out, BAND * line)], |band, [out]| {
            let top = band * BAND;
            self.for_each_row(&image, top..top + out.len() / line, |row, Responses { logits, .. }| {
                vectorized!(s => for logit in logits.lanes_mut() {
                    logit.set(logit.get(s).sigmoid());
                });
                for (position, out) in out[(row - top) * line..][..line].chunks_mut(self.units()).enumerate()
                {
                    out.copy_from_slice(&logits[position]);
                }
            });
        });
    }
}
