//! Matrix products. The right side is read a vector at a time and the left a number at a time, in place.
//!
//! A general library first packs both sides, which at these sizes costs a good part of the product. This is our speed
//! over that of faer 0.24's `matmul` with `Par::Seq`, for a W of units × D (one AVX2 core of an AMD EPYC; thread CPU
//! time; the median of 31 interleaved rounds, in the middle one of three runs):
//!
//! | W | 32 × 4 | 96 × 11 | 256 × 63 | 512 × 63 | 512 × 255 |
//! |---|---|---|---|---|---|
//! | `Wz`, for a tile | 2.4 | 1.7 | 1.2 | 1.3 | 1.2 |
//! | `Wᵀh`, for a tile | 1.3 | 1.3 | 1.1 | 1.1 | 1.3 |
//! | W's gradient over six tiles | 0.5 | 0.55 | 0.95 | 0.94 | 0.93 |
//!
//! The rows of J for a Cholesky factor gain 1.3 to 1.8. The gradient loses where most of a vector is padding, by 2 to
//! 6 µs, and elsewhere only because faer was given the tiles already gathered. It is taken once per update, and the
//! other products at every sweep of every tile.
#![allow(unsafe_code)] // The inner loop reads by pointer: a bounds check on each broadcast would halve its speed.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::{LANES, Lanes, Matrix, parallel, vectorized};

/// The left side of a product: part of a matrix, or of its transpose.
#[derive(Clone, Copy)]
pub struct Left<'a> {
    values: &'a [f32],
    rows: usize,
    cols: usize,
    row_step: usize,
    col_step: usize,
}

impl Matrix {
    pub fn view(&self) -> Left<'_> {
        let values = bytemuck::cast_slice(self.lanes());
        Left { values, rows: self.rows(), cols: self.cols(), row_step: self.stride() * LANES, col_step: 1 }
    }

    pub fn transposed(&self) -> Left<'_> {
        let Left { values, rows, cols, row_step, col_step } = self.view();
        Left { values, rows: cols, cols: rows, row_step: col_step, col_step: row_step }
    }
}

impl<'a> Left<'a> {
    /// `[rows, cols]` of `values`, with so many values from one row, and from one column, to the next.
    pub fn strided(values: &'a [f32], [rows, cols]: [usize; 2], [row_step, col_step]: [usize; 2]) -> Self {
        Self { values, rows, cols, row_step, col_step }
    }

    pub fn rows(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.rows);
        let values = self.values.get(range.start * self.row_step..).unwrap_or_default();
        Self { values, rows: range.len(), ..self }
    }

    pub fn cols(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.cols);
        let values = self.values.get(range.start * self.col_step..).unwrap_or_default();
        Self { values, cols: range.len(), ..self }
    }
}

/// Whether a product replaces its output or is added to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Write {
    Replace,
    Add,
}

/// One product in a sum of products, already checked against the [`Shape`].
#[derive(Clone, Copy)]
struct Term<'a> {
    left: *const f32,
    right: *const Lanes,
    borrowed: PhantomData<&'a f32>,
}

/// What the terms of a sum share. Strides are in vectors.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    rows: usize,
    depth: usize,
    row_step: usize,
    col_step: usize,
    vectors: usize,
    stride: usize,
    right_stride: usize,
}

fn checked<'a>(
    left: Left<'a>,
    right: &'a [Lanes],
    vectors: usize,
    [stride, right_stride]: [usize; 2],
) -> (Term<'a>, Shape) {
    let Left { values, rows, cols: depth, row_step, col_step } = left;
    assert!(rows == 0 || depth == 0 || (rows - 1) * row_step + (depth - 1) * col_step < values.len());
    assert!(vectors <= stride && (depth == 0 || (depth - 1) * right_stride + vectors <= right.len()));
    let term = Term { left: values.as_ptr(), right: right.as_ptr(), borrowed: PhantomData };
    (term, Shape { rows, depth, row_step, col_step, vectors, stride, right_stride })
}

#[inline(always)]
fn prefetch(_address: *const f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// `ROWS` rows by `HALVES` half-vectors of the output, summed in registers.
#[inline(always)]
fn block<S: Simd, const ROWS: usize, const HALVES: usize>(
    simd: S,
    out: &mut [Lanes],
    (terms, shape, write): (&[Term<'_>], Shape, Write),
    top: usize,
    first_half: usize,
) {
    assert!(top + ROWS <= shape.rows && first_half + HALVES <= 2 * shape.vectors);
    let out: &mut [[f32; 16]] = bytemuck::cast_slice_mut(out);
    let place = |row: usize, half: usize| (top + row) * 2 * shape.stride + first_half + half;
    let mut sums = [[f32x16::splat(simd, 0.0); HALVES]; ROWS];
    // While this block is summed, the next one's part of the left side is fetched.
    let (ahead, ahead_step) =
        if shape.col_step == 1 { (ROWS * shape.row_step, ROWS) } else { (16, shape.col_step) };
    for term in terms {
        let ahead = term.left.wrapping_add(top * shape.row_step + ahead);
        for inner in 0..shape.depth {
            prefetch(ahead.wrapping_add(inner * ahead_step));
            // SAFETY: `checked` showed that the right side has `depth` rows of `vectors` vectors, and
            // the assertion above keeps these halves within a row.
            let halves = unsafe {
                &*term
                    .right
                    .add(inner * shape.right_stride)
                    .cast::<[f32; 16]>()
                    .add(first_half)
                    .cast::<[[f32; 16]; HALVES]>()
            };
            let mut right = [f32x16::splat(simd, 0.0); HALVES];
            for (vector, half) in right.iter_mut().zip(halves) {
                *vector = f32x16::load_array_ref(simd, half);
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `checked` showed that the last row and column are within the left side.
                let left = unsafe { *term.left.add((top + row) * shape.row_step + inner * shape.col_step) };
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = right.mul_add(left, *sum);
                }
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        for (half, sum) in sums.into_iter().enumerate() {
            let target = &mut out[place(row, half)];
            let value = if write == Write::Add { sum + f32x16::load_array_ref(simd, target) } else { sum };
            value.store_array(target);
        }
    }
}

#[inline(always)]
fn blocks<S: Simd, const ROWS: usize, const HALVES: usize>(
    simd: S,
    out: &mut [Lanes],
    job: (&[Term<'_>], Shape, Write),
) {
    let Shape { rows, vectors, .. } = job.1;
    for half in (0..2 * vectors).step_by(HALVES) {
        let mut top = 0;
        while top + ROWS <= rows {
            block::<S, ROWS, HALVES>(simd, out, job, top, half);
            top += ROWS;
        }
        if ROWS > 4 && top + 4 <= rows {
            block::<S, 4, HALVES>(simd, out, job, top, half);
            top += 4;
        }
        if ROWS > 2 && top + 2 <= rows {
            block::<S, 2, HALVES>(simd, out, job, top, half);
            top += 2;
        }
        if top < rows {
            block::<S, 1, HALVES>(simd, out, job, top, half);
        }
    }
}

/// The largest block whose sums fit in the instruction set's registers.
#[inline(always)]
fn blocks_for<S: Simd>(simd: S, out: &mut [Lanes], job: (&[Term<'_>], Shape, Write)) {
    if const { S::f32s::LEN == 16 } {
        blocks::<S, 8, 2>(simd, out, job);
    } else if const { S::f32s::LEN == 8 || cfg!(target_arch = "aarch64") } {
        blocks::<S, 6, 1>(simd, out, job);
    } else {
        blocks::<S, 2, 1>(simd, out, job);
    }
}

fn run(out: &mut [Lanes], terms: &[Term<'_>], shape: Shape, write: Write) {
    vectorized!(s => blocks_for(s, out, (terms, shape, write)));
}

fn product(
    out: &mut [Lanes],
    left: Left<'_>,
    right: &[Lanes],
    (vectors, stride): (usize, usize),
    mut write: Write,
) {
    // A transposed left side is read one cache line per row, and this many lines stay in the first-level cache.
    const DEPTH: usize = 128;
    assert_eq!(right.len(), left.cols * stride);
    let pieces = if left.col_step == 1 { 1 } else { left.cols.div_ceil(DEPTH).max(1) };
    let depth = left.cols.div_ceil(pieces).max(1);
    for first in (0..left.cols.max(1)).step_by(depth) {
        let end = left.cols.min(first + depth);
        let (term, shape) =
            checked(left.cols(first..end), &right[first * stride..end * stride], vectors, [stride; 2]);
        run(out, &[term], shape, write);
        write = Write::Add;
    }
}

/// `left · right` for tiles, given as one vector per row. Idle members of a team take some of a large one's rows.
#[inline]
pub fn multiply(out: &mut [Lanes], left: Left<'_>, right: &[Lanes], write: Write) {
    /// Multiply-adds for each lane, in a piece that is worth handing over.
    const PIECE: usize = 1 << 14;
    let pieces = left.rows * left.cols / PIECE;
    let threads = if pieces > 1 { pieces.min(1 + parallel::idle_members()) } else { 1 };
    if threads == 1 {
        return multiply_alone(out, left, right, write);
    }
    let height = left.rows.div_ceil(threads).next_multiple_of(16);
    parallel::for_parts([(&mut out[..left.rows], height)], |piece, [own]| {
        multiply_alone(own, left.rows(piece * height..piece * height + own.len()), right, write);
    });
}

/// The same on this thread.
pub fn multiply_alone(out: &mut [Lanes], left: Left<'_>, right: &[Lanes], write: Write) {
    product(out, left, right, (1, 1), write);
}

/// Add `left · right` to the first `vectors` vectors of each row of `out`. Rows of both are `stride` apart.
pub fn add_to_columns(out: &mut [Lanes], left: Left<'_>, right: &[Lanes], vectors: usize, stride: usize) {
    let (term, shape) = checked(left, right, vectors, [stride; 2]);
    run(out, &[term], shape, Write::Add);
}

/// Rows in each block of a matrix that is shared among threads. Every pass over a matrix cuts it the same way,
/// at any thread count, so that a block stays in one core's cache and sums over blocks keep their order.
pub fn block_rows(matrix: &Matrix) -> usize {
    const SMALLEST_BLOCK: usize = 64;
    const MOST_BLOCKS: usize = 16;
    matrix.rows().div_ceil(MOST_BLOCKS).max(SMALLEST_BLOCK.div_ceil(matrix.stride())).next_multiple_of(8)
}

/// Hand `work` the rows of `out` in blocks, on all threads, with each block's first row.
pub fn for_row_blocks(out: &mut Matrix, work: impl Fn(usize, &mut [Lanes]) + Sync) {
    let (rows, stride) = (block_rows(out), out.stride());
    parallel::for_parts([(out.lanes_mut(), rows * stride)], |index, [block]| work(index * rows, block));
}

/// `left · right`, on all threads.
pub fn multiply_matrices(out: &mut Matrix, left: Left<'_>, right: &Matrix, write: Write) {
    assert_eq!((out.rows(), out.cols()), (left.rows, right.cols()));
    let (vectors, stride) = (out.cols().div_ceil(LANES), out.stride());
    for_row_blocks(out, |top, block| {
        product(block, left.rows(top..top + block.len() / stride), right.lanes(), (vectors, stride), write);
    });
}

/// What a product of square matrices may skip.
#[derive(Debug, Clone, Copy)]
pub enum Triangle {
    /// Only this triangle of the output is wanted; the rest of it is unspecified.
    UpperOutput,
    LowerOutput,
    /// The right side is zero outside this triangle.
    UpperRight,
    LowerRight,
}

/// `left · right` for about half the work, on all threads.
pub fn multiply_triangular(out: &mut Matrix, left: Left<'_>, right: &Matrix, triangle: Triangle) {
    assert_eq!((out.rows(), out.cols(), left.cols), (left.rows, right.cols(), right.rows()));
    let stride = out.stride();
    for_row_blocks(out, |top, block| {
        let rows = top..top + block.len() / stride;
        for vector in 0..right.cols().div_ceil(LANES) {
            let (first, end) = (vector * LANES, right.cols().min((vector + 1) * LANES));
            let depth = match triangle {
                Triangle::UpperOutput if end <= rows.start => 0..0,
                Triangle::LowerOutput if first >= rows.end => 0..0,
                Triangle::UpperRight => 0..end,
                Triangle::LowerRight => first..left.cols,
                _ => 0..left.cols,
            };
            let columns = &right.lanes()[depth.start * stride + vector..];
            let (term, shape) = checked(left.rows(rows.clone()).cols(depth), columns, 1, [stride; 2]);
            run(&mut block[vector..], &[term], shape, Write::Replace);
        }
    });
}

/// `Σ left · right` over `count` pairs of the same shapes, in order, on all threads.
pub fn sum_of_products<'a>(
    out: &mut Matrix,
    count: usize,
    pair: impl Fn(usize) -> (Left<'a>, &'a Matrix) + Sync,
) {
    sum_of_diagonal_blocks(out, 1, count, pair);
}

/// Only the `blocks` equal blocks on the diagonal of [`sum_of_products`], one under another.
/// With more than one, each must be a whole number of vectors wide.
pub fn sum_of_diagonal_blocks<'a>(
    out: &mut Matrix,
    blocks: usize,
    count: usize,
    pair: impl Fn(usize) -> (Left<'a>, &'a Matrix) + Sync,
) {
    let (vectors, stride) = (out.cols().div_ceil(LANES), out.stride());
    assert!(blocks == 1 || out.cols().is_multiple_of(LANES) && out.rows().is_multiple_of(blocks));
    let height = if blocks == 1 { block_rows(out) } else { out.rows() / blocks };
    parallel::for_parts([(out.lanes_mut(), height * stride)], |part, [block]| {
        let first = part % blocks * vectors;
        block_of_sum(block, stride, (part * height, first..first + vectors), count, &pair);
    });
}

/// One block of [`sum_of_products`], on this thread: some of its `vectors`, in the rows from `top` on.
pub fn block_of_sum<'a>(
    block: &mut [Lanes],
    stride: usize,
    (top, vectors): (usize, Range<usize>),
    count: usize,
    pair: impl Fn(usize) -> (Left<'a>, &'a Matrix),
) {
    let rows = top..top + block.len() / stride;
    let term = |index| {
        let (left, right) = pair(index);
        let columns = &right.lanes()[vectors.start..];
        checked(left.rows(rows.clone()), columns, vectors.len(), [stride, right.stride()])
    };
    sum_terms::<8>(block, count, term, Write::Replace);
}

/// `Σ left · right` over `count` pairs of the same shapes. Rows of `out` and of each right side hold `vectors`
/// vectors, and begin `stride` apart.
pub fn sum_on_this_thread<'a>(
    out: &mut [Lanes],
    (vectors, stride): (usize, usize),
    count: usize,
    pair: impl Fn(usize) -> (Left<'a>, &'a [Lanes]),
    write: Write,
) {
    let term = |index| {
        let (left, right) = pair(index);
        checked(left, right, vectors, [stride; 2])
    };
    sum_terms::<16>(out, count, term, write);
}

fn sum_terms<'a, const AT_ONCE: usize>(
    out: &mut [Lanes],
    count: usize,
    term: impl Fn(usize) -> (Term<'a>, Shape),
    write: Write,
) {
    for first in (0..count).step_by(AT_ONCE) {
        let (head, shape) = term(first);
        let mut terms = [head; AT_ONCE];
        let terms = &mut terms[..AT_ONCE.min(count - first)];
        for (index, slot) in (first..).zip(terms.iter_mut()) {
            let (next, next_shape) = term(index);
            assert!(next_shape == shape);
            *slot = next;
        }
        run(out, terms, shape, if first == 0 { write } else { Write::Add });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::lanes::testing::at_every_level;

    /// Small whole numbers, so that every sum is exact.
    fn whole_numbers(rows: usize, cols: usize) -> Matrix {
        Matrix::from_fn(rows, cols, |row, col| ((row * 31 + col * 17 + row * col) % 7) as f32 - 3.0)
    }

    #[test]
    fn triangular_products_match_full_ones() {
        let (left, mut full, mut half) =
            (whole_numbers(100, 100), Matrix::zeros(100, 100), Matrix::zeros(100, 100));
        let keep =
            |matrix: &Matrix, upper: bool| {
                Matrix::from_fn(100, 100, |row, col| {
                    if row == col || (row < col) == upper { matrix[row][col] } else { 0.0 }
                })
            };
        let cases = [
            (true, Triangle::UpperOutput, Triangle::UpperRight),
            (false, Triangle::LowerOutput, Triangle::LowerRight),
        ];
        for (upper, output, right_side) in cases {
            let right = keep(&left, upper);
            multiply_matrices(&mut full, left.view(), &right, Write::Replace);
            multiply_triangular(&mut half, left.view(), &right, right_side);
            assert_eq!(half, full);
            multiply_triangular(&mut half, left.view(), &right, output);
            assert_eq!(keep(&half, upper), keep(&full, upper));
        }
    }

    #[test]
    fn products_match_the_definition() {
        at_every_level(|| {
            for (rows, depth, cols) in
                [(1, 1, 1), (15, 400, 32), (7, 5, 70), (9, 0, 3), (0, 4, 4), (23, 32, 256)]
            {
                let (left, right) = (whole_numbers(rows, depth), whole_numbers(depth, cols));
                let exact = |times: f32| {
                    Matrix::from_fn(rows, cols, |i, j| {
                        times * (0..depth).map(|k| left[i][k] * right[k][j]).sum::<f32>()
                    })
                };
                let (mut out, mut flipped) = (whole_numbers(rows, cols), Matrix::zeros(depth, rows));
                multiply_matrices(&mut out, left.view(), &right, Write::Replace);
                assert_eq!(out, exact(1.0));
                flipped.transpose_from(&left);
                multiply_matrices(&mut out, flipped.transposed(), &right, Write::Add);
                assert_eq!(out, exact(2.0));
                sum_of_products(&mut out, 11, |_| (left.view(), &right));
                assert_eq!(out, exact(11.0));
            }
        });
    }
}
