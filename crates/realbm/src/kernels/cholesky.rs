//! Cholesky factors and solves for 32 matrices at once, one per lane.

use std::cell::RefCell;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::lanes::larger;
use super::product::{Write, multiply_alone};
use super::{Lanes, Matrix, parallel, vectorized};

/// The lower triangles of 32 symmetric matrices J, row after row, and then a right-hand side r as a last row.
#[derive(Debug, Clone)]
pub struct Systems {
    dim: usize,
    packed: Vec<Lanes>,
}

/// Filters taken at a time, so that their gated copies stay in the first-level cache.
const FILTER_BLOCK: usize = 128;
/// Multiply-adds for each lane, in a piece of J that another thread may take.
const PIECE: usize = 1 << 16;

thread_local!(static SCALED: RefCell<Vec<Lanes>> = RefCell::new(vec![Lanes::ZERO; FILTER_BLOCK]));

const fn row_start(row: usize) -> usize {
    row * (row + 1) / 2
}

impl Systems {
    pub fn new(dim: usize) -> Self {
        Self { dim, packed: vec![Lanes::ZERO; row_start(dim + 1)] }
    }

    /// Entries 0 to `row` of that row of J.
    pub fn row(&self, row: usize) -> &[Lanes] {
        &self.packed[row_start(row)..][..=row]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [Lanes] {
        &mut self.packed[row_start(row)..][..=row]
    }

    /// r, or `L⁻¹r` once factored.
    pub fn right_side(&mut self) -> &mut [Lanes] {
        &mut self.packed[row_start(self.dim)..][..self.dim]
    }

    /// `J = diag(diagonal) + Rᵀ diag(gates) R`, where R is `filters`. Only the triangle is computed.
    pub fn assemble(&mut self, diagonal: &Matrix, filters: &Matrix, gates: &Matrix) {
        let pieces = if parallel::is_in_a_team() {
            (row_start(self.dim) * filters.rows() / PIECE).min(self.dim)
        } else {
            1
        };
        if pieces <= 1 {
            assemble_rows(&mut self.packed, 0..self.dim, filters, gates);
        } else {
            // Rows grow longer, so pieces of equal work have fewer and fewer.
            let end = |piece: usize| (self.dim.pow(2) * piece / pieces).isqrt();
            let mut rest = &mut self.packed[..];
            let cut = |piece: usize| {
                let rows = end(piece)..end(piece + 1);
                rest.split_off_mut(..row_start(rows.end) - row_start(rows.start)).map(|own| (own, rows))
            };
            parallel::map((0..pieces).filter_map(cut), |(own, rows)| {
                assemble_rows(own, rows, filters, gates)
            });
        }
        vectorized!(s => for (row, entry) in diagonal.lanes().iter().enumerate() {
            self.packed[row_start(row) + row].add(entry.get(s));
        });
    }

    /// Replace J by L, with `LLᵀ = J` and the diagonal stored inverted, and r by `L⁻¹r`.
    pub fn factor(&mut self) {
        let rows = self.dim + 1;
        vectorized!(s => for half in 0..2 {
            for top in 0..rows % 4 {
                factor_rows::<_, 1>(s, &mut self.packed, top, half);
            }
            for top in (rows % 4..rows).step_by(4) {
                factor_rows::<_, 4>(s, &mut self.packed, top, half);
            }
        });
    }

    /// After [`factor`](Self::factor): replace ε in `noise` by `J⁻¹r + L⁻ᵀε`, a draw from `N(J⁻¹r, J⁻¹)`.
    pub fn solve(&self, noise: &mut [Lanes]) {
        vectorized!(s => {
            for (entry, forward) in noise.iter_mut().zip(&self.packed[row_start(self.dim)..]) {
                entry.add(forward.get(s));
            }
            for row in (0..self.dim).rev() {
                let factors = self.row(row);
                let solved = noise[row].get(s) * factors[row].get(s);
                noise[row].set(solved);
                for (entry, factor) in noise[..row].iter_mut().zip(factors) {
                    entry.set(factor.get(s).mul_add(-solved, entry.get(s)));
                }
            }
        });
    }
}

/// These `rows` of `Rᵀ diag(gates) R`, the first of which `packed` starts with.
fn assemble_rows(packed: &mut [Lanes], rows: std::ops::Range<usize>, filters: &Matrix, gates: &Matrix) {
    SCALED.with_borrow_mut(|scaled| {
        for first in (0..filters.rows().max(1)).step_by(FILTER_BLOCK) {
            let block = first..filters.rows().min(first + FILTER_BLOCK);
            let write = if first == 0 { Write::Replace } else { Write::Add };
            let (gates, scaled) = (&gates.lanes()[block.clone()], &mut scaled[..block.len()]);
            let filter_rows = &filters.lanes()[first * filters.stride()..];
            for row in rows.clone() {
                let (vector, lane) = (row / super::LANES, row % super::LANES);
                vectorized!(s => for (filter, (scaled, gate)) in scaled.iter_mut().zip(gates).enumerate() {
                    scaled.set(gate.get(s) * filter_rows[filter * filters.stride() + vector].0[lane]);
                });
                let left = filters.transposed().rows(0..row + 1).cols(block.clone());
                multiply_alone(
                    &mut packed[row_start(row) - row_start(rows.start)..][..=row],
                    left,
                    scaled,
                    write,
                );
            }
        }
    });
}

/// Rows `top..top + ROWS` of L, which share each load of an earlier row.
#[inline(always)]
fn factor_rows<S: Simd, const ROWS: usize>(simd: S, packed: &mut [Lanes], top: usize, half: usize) {
    for col in 0..top {
        let earlier = &packed[row_start(col)..][..col];
        let rows: [&[Lanes]; ROWS] = std::array::from_fn(|row| &packed[row_start(top + row)..][..col]);
        let mut sums = [f32x16::splat(simd, 0.0); ROWS];
        for (inner, earlier) in earlier.iter().enumerate() {
            let earlier = earlier.half(simd, half);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = row[inner].half(simd, half).mul_add(earlier, *sum);
            }
        }
        let inverse_pivot = packed[row_start(col) + col].half(simd, half);
        for (row, sum) in sums.into_iter().enumerate() {
            let entry = &mut packed[row_start(top + row) + col];
            entry.set_half(half, (entry.half(simd, half) - sum) * inverse_pivot);
        }
    }
    for row in top..top + ROWS {
        for col in top..=row {
            let mut sum = f32x16::splat(simd, 0.0);
            for (a, b) in packed[row_start(row)..][..col].iter().zip(&packed[row_start(col)..][..col]) {
                sum = a.half(simd, half).mul_add(b.half(simd, half), sum);
            }
            let entry = packed[row_start(row) + col].half(simd, half);
            let value = if col < row {
                (entry - sum) * packed[row_start(col) + col].half(simd, half)
            } else {
                // Rounding can push a pivot of a nearly singular matrix below zero.
                f32x16::splat(simd, 1.0)
                    / larger(larger(entry - sum, entry * 1e-7), f32x16::splat(simd, 1e-30)).sqrt()
            };
            packed[row_start(row) + col].set_half(half, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::LANES;
    use crate::kernels::Random;
    use crate::kernels::lanes::testing::at_every_level;

    #[test]
    fn every_lane_solves_its_own_system() {
        at_every_level(|| {
            for (dim, count) in [(1, 1), (3, 0), (6, 9), (37, 150)] {
                let mut random = Random::new(5, dim as u64);
                let mut uniform =
                    |rows, cols, low| Matrix::from_fn(rows, cols, |_, _| random.uniform_lanes().0[0] + low);
                let (diagonal, gates) = (uniform(dim, LANES, 0.5), uniform(count, LANES, 0.0));
                let (filters, pull) = (uniform(count, dim, -0.5), uniform(dim, LANES, -0.5));
                let (mut systems, mut mean) = (Systems::new(dim), Matrix::tile(dim));
                systems.assemble(&diagonal, &filters, &gates);
                systems.right_side().copy_from_slice(pull.lanes());
                systems.factor();
                systems.solve(mean.lanes_mut());
                for (lane, row) in (0..LANES).flat_map(|lane| (0..dim).map(move |row| (lane, row))) {
                    let response =
                        |f: usize| filters[f].iter().zip(mean.column(lane)).map(|(r, z)| r * z).sum::<f32>();
                    let coupled: f32 =
                        (0..count).map(|f| filters[f][row] * gates[f][lane] * response(f)).sum();
                    let residual = diagonal[row][lane] * mean[row][lane] + coupled - pull[row][lane];
                    assert!(residual.abs() < 1e-5, "residual {residual} at D = {dim}");
                }
            }
        });
    }
}
