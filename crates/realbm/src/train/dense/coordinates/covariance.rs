//! Filters of unit length, each row of P a scale times a softmax, and the mPoT's shapes as logarithms.

use super::{exp_limited, log_limited};
use crate::energy::{CovarianceUnit, CovarianceUnits};
use crate::kernels::adam::Learned;
use crate::kernels::product::{block_rows, for_row_blocks};
use crate::kernels::{Lanes, Matrix, parallel, vectorized};
use crate::train::dense::plan::Recipe;

/// Pooling weights below `e` to this power would make subnormal products.
const LOWEST_LOGIT: f32 = -25.0;
/// Nothing in the data holds down the scale of a weak unit on one filter, and past this f32 cannot factor J.
const HIGHEST_OWN_LOG_SCALE: f32 = 7.5;

#[derive(Debug, Clone)]
pub struct CovarianceCoordinates {
    filters: Learned,
    offsets: Learned,
    logits: Learned,
    log_scale: Learned,
    strength: Learned,
    /// A row of P that is 1 but for its padding.
    ones: Matrix,
    log_scales: [f32; 2],
    lowest_bias: f32,
    /// One column: the gradient of each pool's log scale.
    totals: Matrix,
}

#[inline(always)]
fn dot<S: fearless_simd::Simd>(simd: S, a: &[Lanes], b: &[Lanes]) -> f32 {
    let mut sum = Lanes::ZERO.get(simd);
    for (a, b) in a.iter().zip(b) {
        sum = a.get(simd).mul_add(b.get(simd), sum);
    }
    sum.sum()
}

impl CovarianceCoordinates {
    pub fn new(layer: &CovarianceUnits, recipe: &Recipe) -> Self {
        let (multipliers, own, (count, dim)) =
            (&recipe.multipliers, layer.own.len(), (layer.filters.rows(), layer.filters.cols()));
        // A filter's length moves into its pooling weights.
        let lengths: Vec<f32> = (0..count)
            .map(|filter| layer.filters[filter].iter().map(|r| r * r).sum::<f32>().sqrt().max(1e-12))
            .collect();
        let (pools, width) = (layer.pooling.rows(), layer.pooling.cols());
        let first_filter = |pool: usize| pool * (count / width) / pools * width;
        let weight = |pool: usize, member: usize| {
            layer.pooling[pool][member] * lengths[first_filter(pool) + member].powi(2)
        };
        let log_scale =
            Learned::vector(layer.strength.len(), multipliers.scale, |unit| match unit.checked_sub(own) {
                None => log_limited(layer.own[unit] * lengths[unit].powi(2)),
                Some(pool) => log_limited((0..width).map(|member| weight(pool, member)).sum()),
            });
        let logit = |pool: usize, filter: usize| {
            weight(pool, filter).ln().max(LOWEST_LOGIT) - log_scale.value[0][own + pool]
        };
        let offsets = layer.offsets.as_deref().unwrap_or_default();
        let gamma = layer.unit == CovarianceUnit::Gamma;
        Self {
            filters: Learned::new(
                Matrix::from_fn(count, dim, |filter, entry| layer.filters[filter][entry] / lengths[filter]),
                multipliers.filters,
            ),
            offsets: Learned::vector(offsets.len(), multipliers.offsets, |filter| {
                offsets[filter] / lengths[filter]
            }),
            logits: Learned::new(Matrix::from_fn(pools, width, logit), multipliers.pooling),
            strength: Learned::vector(layer.strength.len(), multipliers.strength, |unit| {
                if gamma { log_limited(layer.strength[unit]) } else { layer.strength[unit] }
            }),
            log_scale,
            totals: Matrix::zeros(layer.pooling.rows(), 1),
            log_scales: recipe.log_scales,
            lowest_bias: recipe.lowest_bias,
            ones: Matrix::from_fn(1, width, |_, _| 1.0),
        }
    }

    pub fn learned(&mut self) -> [&mut Learned; 5] {
        [&mut self.filters, &mut self.offsets, &mut self.logits, &mut self.log_scale, &mut self.strength]
    }

    pub fn write(&mut self, layer: &mut CovarianceUnits) {
        layer.sparse = None;
        let stride = layer.filters.stride();
        let share = block_rows(&layer.filters) * stride;
        parallel::for_parts(
            [(self.filters.value.lanes_mut(), share), (layer.filters.lanes_mut(), share)],
            |_, [own, out]| {
                vectorized!(s => for row in own.chunks_exact_mut(stride) {
                    let shrink = dot(s, row, row).max(1e-24).sqrt().recip();
                    for entry in row {
                        entry.set(entry.get(s) * shrink);
                    }
                });
                out.copy_from_slice(own);
            },
        );
        if let Some(offsets) = &mut layer.offsets {
            offsets.copy_from_slice(&self.offsets.value[0]);
        }
        let [lowest, highest] = self.log_scales;
        self.log_scale.value[0].iter_mut().for_each(|log| *log = log.clamp(lowest, highest));
        self.log_scale.value[0][..layer.own.len()]
            .iter_mut()
            .for_each(|log| *log = log.min(HIGHEST_OWN_LOG_SCALE));
        let (own, pooled) = self.log_scale.value[0].split_at(layer.own.len());
        layer.own.iter_mut().zip(own).for_each(|(weight, &log)| *weight = exp_limited(log));
        let (rows, stride) = (block_rows(&layer.pooling), layer.pooling.stride());
        let parts =
            [(layer.pooling.lanes_mut(), rows * stride), (self.logits.value.lanes_mut(), rows * stride)];
        parallel::for_parts(parts, |index, [weights, logits]| {
            let pools = weights.chunks_exact_mut(stride).zip(logits.chunks_exact_mut(stride));
            vectorized!(s => for ((weights, logits), &log_scale) in pools.zip(&pooled[index * rows..]) {
                let mut total = Lanes::ZERO.get(s);
                for ((weight, logit), real) in weights.iter_mut().zip(&*logits).zip(self.ones.lanes()) {
                    weight.set(logit.get(s).exp() * real.get(s));
                    total += weight.get(s);
                }
                let total = total.sum();
                let (scale, log_total) = (exp_limited(log_scale) / total, total.ln());
                for (weight, logit) in weights.iter_mut().zip(logits) {
                    weight.set(weight.get(s) * scale);
                    logit.set((logit.get(s) - log_total).max(LOWEST_LOGIT));
                }
            });
        });
        let gamma = layer.unit == CovarianceUnit::Gamma;
        for (strength, value) in layer.strength.iter_mut().zip(&mut self.strength.value[0]) {
            if !gamma && *value < self.lowest_bias {
                *value = self.lowest_bias;
            }
            *strength = if gamma { exp_limited(*value) } else { *value };
        }
    }

    pub fn pull_back(&mut self, layer: &CovarianceUnits, slope: &mut CovarianceUnits) {
        // Only the part of a filter's gradient that turns it counts.
        let stride = layer.filters.stride();
        for_row_blocks(&mut self.filters.gradient, |top, block| {
            vectorized!(s => for (filter, out) in (top..).zip(block.chunks_exact_mut(stride)) {
                let (row, slope) = (layer.filters.row_lanes(filter), slope.filters.row_lanes(filter));
                let along = dot(s, row, slope);
                for ((out, entry), slope) in out.iter_mut().zip(row).zip(slope) {
                    out.set(entry.get(s).mul_add(-along, slope.get(s)));
                }
            });
        });
        self.offsets.gradient[0].copy_from_slice(slope.offsets.as_deref().unwrap_or_default());

        std::mem::swap(&mut self.logits.gradient, &mut slope.pooling);
        let (rows, stride) = (block_rows(&layer.pooling), layer.pooling.stride());
        let parts = [(self.logits.gradient.lanes_mut(), rows * stride), (self.totals.lanes_mut(), rows)];
        parallel::for_parts(parts, |index, [block, totals]| {
            vectorized!(s => for ((pool, slopes), total) in (index * rows..).zip(block.chunks_exact_mut(stride)).zip(totals) {
                let weights = layer.pooling.row_lanes(pool);
                total.0[0] = dot(s, slopes, weights);
                let mean = total.0[0] / exp_limited(self.log_scale.value[0][layer.own.len() + pool]);
                for (slope, weight) in slopes.iter_mut().zip(weights) {
                    slope.set((slope.get(s) - mean) * weight.get(s));
                }
            });
        });
        let own = layer.own.iter().zip(&slope.own).map(|(weight, slope)| weight * slope);
        for (out, slope) in self.log_scale.gradient[0].iter_mut().zip(own.chain(self.totals.column(0))) {
            *out = slope;
        }
        let gamma = layer.unit == CovarianceUnit::Gamma;
        for ((out, slope), strength) in
            self.strength.gradient[0].iter_mut().zip(&slope.strength).zip(&layer.strength)
        {
            *out = if gamma { slope * strength } else { *slope };
        }
    }
}
