//! Softmax visible units: a category is one of its levels, and y is all of them, one-hot.
//!
//! ```text
//! E = −pᵀWy        p = (1, z, mean units or spikes, covariance units)
//! ```
//!
//! So y pulls on z, and shifts each hidden unit's logit or rate. Given p the units are independent softmaxes of `Wᵀp`.

use std::ops::Range;

use crate::base::state::checkpoint_state;
use crate::kernels::product::{Write, multiply};
use crate::kernels::{LANES, Lanes, Matrix, Random, Sums, vectorized};

#[derive(Debug, Clone)]
pub struct SoftmaxUnits {
    /// Each unit's levels, as columns of `weights`.
    pub spans: Vec<Range<usize>>,
    /// W. A Gamma unit's row is never positive, which keeps its rate so.
    weights: Matrix,
    /// Its transpose. Adding up a row of it for each unit is far less work than a product with y.
    by_level: Matrix,
}

checkpoint_state!(SoftmaxUnits: weights, by_level);

/// The softmax units' view of a tile.
#[derive(Debug, Clone)]
pub struct Levels {
    /// 1 for each level that a lane may draw, and otherwise 0.
    pub allowed: Matrix,
    /// `Wy`.
    pub(super) response: Matrix,
    /// p, as last expected or drawn.
    pub partners: Matrix,
    /// A row for each lane: its response, or in a tally its p times its weight.
    by_lane: Matrix,
    /// The levels' odds, in a draw.
    odds: Matrix,
    /// The units that may change, their levels in runs, and `Wy` of all the others.
    open: Vec<usize>,
    runs: Vec<Range<usize>>,
    settled: Matrix,
}

impl SoftmaxUnits {
    /// With W zero, beside so many entries of z and hidden units.
    pub fn zeros(sizes: impl IntoIterator<Item = usize>, partners: usize) -> Self {
        let next = |end: &mut usize, size: usize| Some(std::mem::replace(end, *end + size)..*end);
        let spans = Vec::from_iter(sizes.into_iter().scan(0, next));
        let levels = spans.last().map_or(0, |span| span.end);
        Self {
            weights: Matrix::zeros(1 + partners, levels),
            by_level: Matrix::zeros(levels, 1 + partners),
            spans,
        }
    }

    pub fn weights(&self) -> &Matrix {
        &self.weights
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Matrix)) {
        change(&mut self.weights);
        self.by_level.transpose_from(&self.weights);
    }

    /// Which of all the levels a lane has in one unit.
    #[inline(always)]
    fn level(span: &Range<usize>, codes: &Lanes, lane: usize) -> usize {
        span.start + usize::from(codes.0[lane] as u16).min(span.len() - 1)
    }

    pub(super) fn activity(&self) -> Levels {
        let (rows, levels) = (self.weights.rows(), self.weights.cols());
        let mut allowed = Matrix::tile(levels);
        allowed.lanes_mut().fill(Lanes::ONE);
        Levels {
            allowed,
            response: Matrix::tile(rows),
            partners: Matrix::tile(rows),
            by_lane: Matrix::zeros(LANES, rows),
            odds: Matrix::tile(levels),
            open: (0..self.spans.len()).collect(),
            runs: Vec::from_iter(std::iter::once(0..levels)),
            settled: Matrix::zeros(1, rows),
        }
    }

    /// Allow every lane the same levels. A unit that is left with one costs nothing from then on.
    pub(super) fn restrict(&self, allowed: &[bool], codes: &mut Matrix, levels: &mut Levels) {
        let Levels { open, runs, settled, .. } = levels;
        (*open, *runs) = (Vec::new(), Vec::new());
        settled.lanes_mut().fill(Lanes::ZERO);
        for (unit, span) in self.spans.iter().enumerate() {
            let mut own = span.clone().filter(|&level| allowed[level]);
            let first = own.next().unwrap_or(span.start);
            codes[unit].fill((first - span.start) as f32);
            if own.next().is_none() {
                settled[0].iter_mut().zip(&self.by_level[first]).for_each(|(sum, weight)| *sum += weight);
                continue;
            }
            open.push(unit);
            match runs.last_mut().filter(|run| run.end == span.start) {
                Some(run) => run.end = span.end,
                None => runs.push(span.clone()),
            }
            span.clone().for_each(|level| levels.allowed[level].fill(f32::from(allowed[level])));
        }
    }

    /// Compute the first `rows` rows of the response to `codes`.
    pub(super) fn respond(&self, codes: &Matrix, rows: usize, levels: &mut Levels) {
        let Levels { response, by_lane, open, settled, .. } = levels;
        if open.is_empty() {
            return response.lanes_mut().iter_mut().zip(&settled[0]).for_each(|(out, &own)| out.0.fill(own));
        }
        let used = rows.div_ceil(LANES);
        vectorized!(s => for lane in 0..LANES {
            let sums = &mut by_lane.row_lanes_mut(lane)[..used];
            sums.copy_from_slice(&settled.lanes()[..used]);
            for &unit in open.iter() {
                let weights = self.by_level.row_lanes(Self::level(&self.spans[unit], &codes.lanes()[unit], lane));
                for (sum, weight) in sums.iter_mut().zip(weights) {
                    sum.add(weight.get(s));
                }
            }
        });
        if rows == response.rows() {
            return response.transpose_from(by_lane);
        }
        (0..rows).for_each(|row| response.lanes_mut()[row] = Lanes::from_fn(|lane| by_lane[lane][row]));
    }

    /// Become the weighted sum of `pyᵀ` over some tiles that were tallied, each with its codes.
    pub(super) fn collect_gradient<'a>(&mut self, tiles: impl Iterator<Item = (&'a Levels, &'a Matrix)>) {
        let Self { spans, weights, by_level } = self;
        by_level.lanes_mut().fill(Lanes::ZERO);
        for (levels, codes) in tiles {
            vectorized!(s => for (span, codes) in spans.iter().zip(codes.lanes()) {
                for lane in 0..LANES {
                    let sums = by_level.row_lanes_mut(Self::level(span, codes, lane));
                    for (sum, partner) in sums.iter_mut().zip(levels.by_lane.row_lanes(lane)) {
                        sum.add(partner.get(s));
                    }
                }
            });
        }
        weights.transpose_from(by_level);
    }

    /// Draw the open units given the partners.
    pub(super) fn draw(&self, codes: &mut Matrix, levels: &mut Levels, random: &mut Random) {
        let Levels { allowed, partners, odds, open, runs, .. } = levels;
        for run in runs.iter() {
            let weights = self.weights.transposed().rows(run.clone());
            multiply(&mut odds.lanes_mut()[run.clone()], weights, partners.lanes(), Write::Replace);
        }
        vectorized!(s => for &unit in open.iter() {
            let (odds, allowed) = (&mut odds.lanes_mut()[self.spans[unit].clone()], &allowed.lanes()[self.spans[unit].clone()]);
            let (mut top, mut total, mut code) = (Lanes::ZERO.get(s) + f32::MIN, Lanes::ZERO.get(s), Lanes::ZERO.get(s));
            for (logit, allowed) in odds.iter().zip(allowed) {
                top = top.max(allowed.get(s).if_below(0.5, f32::MIN, logit.get(s)));
            }
            for (logit, allowed) in odds.iter_mut().zip(allowed) {
                total = (logit.get(s) - top).max(-40.0).min(0.0).exp().mul_add(allowed.get(s), total);
                logit.set(total);
            }
            let mark = random.uniform(s) * total;
            for passed in &odds[..odds.len() - 1] {
                code += passed.get(s).if_below(mark, 1.0, 0.0);
            }
            codes.lanes_mut()[unit].set(code);
        });
    }
}

impl Levels {
    /// Set p to `lambda` times 1 and z, and then the hidden `units`, which carry that factor already.
    pub(super) fn gather<'a>(&mut self, z: &Matrix, units: impl Iterator<Item = &'a Matrix>, lambda: f32) {
        let (visible, hidden) = self.partners.lanes_mut().split_at_mut(1 + z.rows());
        visible[0].0.fill(lambda);
        vectorized!(s => for (out, z) in visible[1..].iter_mut().zip(z.lanes()) {
            out.set(z.get(s) * lambda);
        });
        hidden.iter_mut().zip(units.flat_map(Matrix::lanes)).for_each(|(out, unit)| *out = *unit);
    }

    /// Add the terms that have no hidden unit.
    pub(super) fn add_energy(&self, z: &Matrix, lambda: f32, total: &mut Sums) {
        vectorized!(s => {
            total.add(self.response.lanes()[0].get(s) * -lambda);
            for (z, pull) in z.lanes().iter().zip(&self.response.lanes()[1..]) {
                total.add(z.get(s) * pull.get(s) * -lambda);
            }
        });
    }

    /// Add y's pull on z.
    pub(super) fn add_pull(&self, lambda: f32, pull: &mut Matrix) {
        vectorized!(s => for (out, own) in pull.lanes_mut().iter_mut().zip(&self.response.lanes()[1..]) {
            out.add(own.get(s) * lambda);
        });
    }

    pub(super) fn tally(&mut self, weights: &Lanes) {
        self.by_lane.transpose_scaled_from(&self.partners, weights);
    }
}
