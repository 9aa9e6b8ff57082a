//! An ssRBM that is valid by construction: `W = U β^½` with `U = V C⁻ᵀ`, where `CCᵀ = I + VᵀV`.
//!
//! Then `UᵀU = I − C⁻¹C⁻ᵀ` has every eigenvalue below 1, whatever V is. V is `exp(log_gain)` times `directions`.

use super::column_sums::ColumnSums;
use super::{LOG_LIMIT, exp_limited};
use crate::base::state::{CheckpointState, Codec};
use crate::energy::{SpikeSlabUnits, Visible};
use crate::kernels::adam::Learned;
use crate::kernels::linalg::{self, Mat64};
use crate::kernels::product::{Triangle, Write, for_row_blocks, multiply_matrices, multiply_triangular};
use crate::kernels::triangular::{inverse_factor, panel};
use crate::kernels::{LANES, Matrix, vectorized};
use crate::train::dense::plan::Recipe;

/// The root mean square of an entry of `directions`, at the start.
const DIRECTION_SIZE: f64 = 0.05;
/// From this many dimensions, finding C is much of an update, and the part that threads cannot share.
const WIDE: usize = 96;

#[derive(Debug, Clone)]
pub struct SpikeSlabCoordinates {
    directions: Learned,
    log_gain: Learned,
    log_penalty: Learned,
    bias: Learned,
    slab_mean: Learned,
    /// U, and `C⁻¹` times the gain, as last written.
    contraction: Matrix,
    inverse: Matrix,
    inverse_transposed: Matrix,
    /// Scratch: two squares and a row, all as wide as z.
    square: Matrix,
    flipped: Matrix,
    row: Matrix,
    panel: Matrix,
    sums: ColumnSums,
}

/// `out = source` with each column times its entry in the one row of `factors`.
fn scale_columns(out: &mut Matrix, source: &Matrix, factors: &Matrix) {
    let stride = out.stride();
    for_row_blocks(out, |top, block| {
        vectorized!(s => for (row, out) in (top..).zip(block.chunks_exact_mut(stride)) {
            for ((out, source), factor) in out.iter_mut().zip(source.row_lanes(row)).zip(factors.lanes()) {
                out.set(source.get(s) * factor.get(s));
            }
        });
    });
}

/// Minus the symmetric matrix that has this `lower` triangle.
fn negated_and_mirrored(out: &mut Matrix, lower: &Matrix) {
    let (size, pitch) = (out.cols(), out.stride() * LANES);
    for_row_blocks(out, |top, block| {
        let block: &mut [f32] = bytemuck::cast_slice_mut(block);
        for (row, out) in (top..).zip(block.chunks_exact_mut(pitch)) {
            out.iter_mut().zip(&lower[row][..=row]).for_each(|(out, entry)| *out = -entry);
        }
        for col in top..size {
            let rows = block.chunks_exact_mut(pitch).zip(&lower[col][top..col]);
            rows.for_each(|(out, entry)| out[col] = -entry);
        }
    });
}

/// V for a given U: `V = U Cᵀ`, with `C⁻¹C⁻ᵀ = I − UᵀU`. A U that rounding has made too large is shrunk until it fits.
fn uncontract(mut contraction: Mat64) -> Mat64 {
    let dim = contraction.ncols();
    for attempt in 0..100 {
        let rest = Mat64::identity(dim, dim) - linalg::product(contraction.transpose(), contraction.as_ref());
        if let Some(factor) = linalg::inverse_factor(rest.as_ref()) {
            return linalg::product(contraction.as_ref(), factor.transpose());
        }
        contraction *= faer::Scale(1.0 - (1e-7 * 2f64.powi(attempt)).min(0.5));
    }
    Mat64::zeros(contraction.nrows(), dim)
}

impl SpikeSlabCoordinates {
    pub fn new(layer: &SpikeSlabUnits, visible: &Visible, recipe: &Recipe) -> Self {
        let (units, dim, multipliers) = (layer.bias.len(), layer.weights.cols(), &recipe.multipliers);
        let free = uncontract(Mat64::from_fn(units, dim, |unit, entry| {
            (layer.weights[unit][entry] / visible.precision[entry].sqrt()).into()
        }));
        let gain = (free.norm_l2() / ((units * dim) as f64).sqrt() / DIRECTION_SIZE).max(1.0);
        Self {
            directions: Learned::new(
                Matrix::from_fn(units, dim, |unit, entry| (free[(unit, entry)] / gain) as f32),
                multipliers.weights,
            ),
            log_gain: Learned::vector(1, multipliers.scale, |_| gain.ln() as f32),
            log_penalty: Learned::new(
                Matrix::from_fn(units, dim, |unit, entry| super::log_limited(layer.penalty[unit][entry])),
                multipliers.pooling,
            ),
            bias: Learned::vector(units, multipliers.bias, |unit| layer.bias[unit]),
            slab_mean: Learned::vector(units, multipliers.offsets, |unit| layer.slab_mean[unit]),
            contraction: Matrix::zeros(units, dim),
            inverse: Matrix::zeros(dim, dim),
            inverse_transposed: Matrix::zeros(dim, dim),
            square: Matrix::zeros(dim, dim),
            flipped: Matrix::zeros(dim, dim),
            row: Matrix::zeros(1, dim),
            panel: panel(dim),
            sums: ColumnSums::new(&layer.weights),
        }
    }

    pub fn learned(&mut self) -> [&mut Learned; 5] {
        [&mut self.directions, &mut self.log_gain, &mut self.log_penalty, &mut self.bias, &mut self.slab_mean]
    }

    fn set_row_to_root_precision(&mut self, visible: &Visible) {
        self.row[0].iter_mut().zip(&visible.precision).for_each(|(root, precision)| *root = precision.sqrt());
    }

    fn renew_factor(&mut self) {
        // The gain divides out: U is the same with `directions` for V and I/gain² for I.
        let (directions, ridge) = (&self.directions.value, exp_limited(-2.0 * self.log_gain.value[0][0]));
        multiply_triangular(&mut self.square, directions.transposed(), directions, Triangle::UpperOutput);
        (0..directions.cols()).for_each(|entry| self.square[entry][entry] += ridge);
        inverse_factor(&mut self.square, &mut self.inverse, &mut self.panel);
        self.inverse_transposed.transpose_from(&self.inverse);
    }

    /// What was last written, which may rest on an earlier C.
    pub fn transfer_written(&mut self, codec: &mut Codec<'_>) {
        self.contraction.transfer(codec);
        self.inverse.transfer(codec);
        self.inverse_transposed.transfer(codec);
    }

    /// Unless it must be `exact`, a wide layer keeps the last C, and so is only nearly sure to be valid.
    pub fn write(&mut self, visible: &Visible, layer: &mut SpikeSlabUnits, exact: bool) {
        if exact || layer.weights.cols() < WIDE {
            self.renew_factor();
        }
        let directions = &self.directions.value;
        let (logs, stride) = (&self.log_penalty.value, layer.penalty.stride());
        for_row_blocks(&mut layer.penalty, |top, block| {
            vectorized!(s => for (penalty, log) in block.iter_mut().zip(&logs.lanes()[top * stride..]) {
                penalty.set(log.get(s).max(-LOG_LIMIT).min(LOG_LIMIT).exp());
            });
        });
        multiply_triangular(
            &mut self.contraction,
            directions.view(),
            &self.inverse_transposed,
            Triangle::UpperRight,
        );
        self.set_row_to_root_precision(visible);
        scale_columns(&mut layer.weights, &self.contraction, &self.row);
        layer.bias.copy_from_slice(&self.bias.value[0]);
        layer.slab_mean.copy_from_slice(&self.slab_mean.value[0]);
    }

    /// With G the gradient in U, and M the symmetric matrix whose lower triangle is that of `−GᵀU`,
    /// the gradient in V is `(G + UM) C⁻¹`.
    pub fn pull_back(
        &mut self,
        visible: &Visible,
        layer: &SpikeSlabUnits,
        slope: &mut SpikeSlabUnits,
        visible_slope: &mut Visible,
    ) {
        let stride = layer.penalty.stride();
        for_row_blocks(&mut self.log_penalty.gradient, |top, block| {
            let (slopes, penalties) =
                (&slope.penalty.lanes()[top * stride..], &layer.penalty.lanes()[top * stride..]);
            vectorized!(s => for ((out, slope), penalty) in block.iter_mut().zip(slopes).zip(penalties) {
                out.set(slope.get(s) * penalty.get(s));
            });
        });
        self.bias.gradient[0].copy_from_slice(&slope.bias);
        self.slab_mean.gradient[0].copy_from_slice(&slope.slab_mean);

        self.set_row_to_root_precision(visible);
        let in_contraction = &mut slope.penalty;
        scale_columns(in_contraction, &slope.weights, &self.row);
        multiply_triangular(
            &mut self.square,
            in_contraction.transposed(),
            &self.contraction,
            Triangle::LowerOutput,
        );
        for (entry, (slope, precision)) in
            visible_slope.precision.iter_mut().zip(&visible.precision).enumerate()
        {
            *slope += 0.5 * self.square[entry][entry] / precision;
        }
        negated_and_mirrored(&mut self.flipped, &self.square);
        multiply_matrices(in_contraction, self.contraction.view(), &self.flipped, Write::Add);
        multiply_triangular(
            &mut self.directions.gradient,
            in_contraction.view(),
            &self.inverse,
            Triangle::LowerRight,
        );
        let directions = &self.directions.value;
        let along = self.sums.over_rows(&mut self.directions.gradient, |unit, slopes, sums| {
            vectorized!(s => for ((sum, slope), direction) in sums.iter_mut().zip(slopes).zip(directions.row_lanes(unit)) {
                sum.add(slope.get(s) * direction.get(s));
            });
        });
        self.log_gain.gradient[0][0] = along.iter().sum();
    }
}
