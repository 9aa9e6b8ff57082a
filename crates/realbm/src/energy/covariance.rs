//! Units that add precision along filters: the mcRBM's (20.43–20.47) and the mPoT's (20.48–20.49).
//!
//! ```text
//! q_k = Σ_f P_kf (r_fᵀz − t_f)²
//! mcRBM  E = Σ_k g_k (½ q_k − d_k)                        P(g_k = 1 | z) = σ(d_k − ½ q_k)
//! mPoT   E = Σ_k g_k (1 + ½ q_k) + (1 − γ_k) log g_k      g_k | z ~ Gamma(γ_k, rate 1 + ½ q_k)
//! ```
//!
//! Given the units, filter f adds precision `v_f = (Pᵀg)_f` along `r_f`, and a pull of `v_f t_f r_f`.

use std::ops::Range;

use super::layer::{Activity, Conditional, HiddenLayer, Tallies, sum_totals, total_lanes, total_tile};
use crate::base::state::checkpoint_state;
use crate::kernels::math::subtract_softplus;
use crate::kernels::product::{Write, multiply, sum_of_diagonal_blocks, sum_of_products};
use crate::kernels::sparse::Sparse;
use crate::kernels::{Lanes, Matrix, Random, Sums, vectorized};

/// The one difference between the two models.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CovarianceUnit {
    /// The mcRBM's.
    Binary,
    /// The mPoT's.
    Gamma,
}

#[derive(Debug, Clone)]
pub struct CovarianceUnits {
    pub unit: CovarianceUnit,
    /// R.
    pub filters: Matrix,
    /// t; `None` is zeros, which makes rescaling free.
    pub offsets: Option<Vec<f32>>,
    /// The first rows of P, where unit k sees filter k alone, as in the book. They cost no product.
    pub own: Vec<f32>,
    /// The other rows of P. If it has fewer columns than there are filters, P is block diagonal, and this
    /// holds its blocks one under another.
    pub pooling: Matrix,
    /// Each unit's bias d or shape γ.
    pub strength: Vec<f32>,
    /// `pooling` and its transpose again, where they are quicker that way. Never while `pooling` is learned.
    pub sparse: Option<[Sparse; 2]>,
}

checkpoint_state!(CovarianceUnits: filters, offsets, own, pooling, strength);

/// A smaller share of a pool than this is dropped from a trained model.
const NEGLIGIBLE_SHARE: f32 = 3e-6;

impl CovarianceUnits {
    /// Trained pools keep only a few filters each, so they may choose among a block of this many.
    const BLOCK: usize = 64;

    /// How many blocks `pools` pools of `filters` filters divide into.
    pub fn block_count(pools: usize, filters: usize) -> usize {
        let count = filters / Self::BLOCK;
        if filters.is_multiple_of(Self::BLOCK) && pools > 0 && pools.is_multiple_of(count) {
            count
        } else {
            1
        }
    }

    /// Make a pruned layer ready to learn again, keeping only the blocks of P if it is zero outside them.
    pub fn fold_blocks(&mut self) {
        let (pools, full) = (self.pooling.rows(), &self.pooling);
        let count = Self::block_count(pools, full.cols());
        let width = full.cols() / count;
        let folded =
            Matrix::from_fn(pools, width, |pool, member| full[pool][pool * count / pools * width + member]);
        let used = |matrix: &Matrix| matrix.entries().filter(|&weight| weight != 0.0).count();
        if used(&folded) == used(full) {
            self.pooling = folded;
        }
        self.sparse = None;
    }

    /// Use sparse products, if the pooling has enough zeros.
    pub fn index_pooling(&mut self) {
        let mut transposed = Matrix::zeros(self.pooling.cols(), self.pooling.rows());
        transposed.transpose_from(&self.pooling);
        self.sparse = Some([Sparse::new(&self.pooling), Sparse::new(&transposed)])
            .filter(|[sparse, _]| sparse.cost() < self.pooling.rows() * self.pooling.cols());
    }

    /// The pools and the filters of each block of `pooling`.
    fn blocks(&self) -> impl ExactSizeIterator<Item = (Range<usize>, Range<usize>)> {
        let width = self.pooling.cols();
        let count = self.filters.rows().checked_div(width).unwrap_or(1);
        let height = self.pooling.rows() / count;
        (0..count)
            .map(move |block| (block * height..(block + 1) * height, block * width..(block + 1) * width))
    }

    /// Write `pooling` out in full, less the weights that training has driven toward zero.
    pub fn prune(&mut self) {
        let mut full = Matrix::zeros(self.pooling.rows(), self.filters.rows());
        for (pools, filters) in self.blocks() {
            for pool in pools {
                let least = NEGLIGIBLE_SHARE * self.pooling[pool].iter().sum::<f32>();
                let kept = full[pool][filters.clone()].iter_mut().zip(&self.pooling[pool]);
                kept.filter(|(_, weight)| **weight >= least).for_each(|(out, weight)| *out = *weight);
            }
        }
        self.pooling = full;
        self.index_pooling();
    }

    /// Multiply-adds to respond to one row.
    pub(super) fn response_cost(&self) -> usize {
        let dense = self.pooling.rows() * self.pooling.cols();
        self.filters.rows() * self.filters.cols()
            + self.sparse.as_ref().map_or(dense, |[sparse, _]| sparse.cost())
    }

    /// Set `squares` to `(scale · linear − t)²`.
    fn square(&self, linear: &Matrix, scale: &Lanes, squares: &mut Matrix) {
        vectorized!(s => for (filter, (square, linear)) in squares.lanes_mut().iter_mut().zip(linear.lanes()).enumerate() {
            square.set(linear.get(s).mul_add(scale.get(s), -self.offset(filter)).square());
        });
    }

    #[inline(always)]
    pub(super) fn offset(&self, filter: usize) -> f32 {
        self.offsets.as_ref().map_or(0.0, |offsets| offsets[filter])
    }

    /// `q = P squares`.
    pub(super) fn pool(&self, squares: &Matrix, pooled: &mut Matrix) {
        let (own, rest) = pooled.lanes_mut().split_at_mut(self.own.len());
        vectorized!(s => for ((pooled, square), &weight) in own.iter_mut().zip(squares.lanes()).zip(&self.own) {
            pooled.set(square.get(s) * weight);
        });
        match &self.sparse {
            Some([pooling, _]) => pooling.multiply(rest, squares.lanes()),
            None => {
                for (pools, filters) in self.blocks() {
                    multiply(
                        &mut rest[pools.clone()],
                        self.pooling.view().rows(pools),
                        &squares.lanes()[filters],
                        Write::Replace,
                    );
                }
            }
        }
    }

    /// `v = Pᵀg`.
    pub(super) fn gates(&self, units: &Matrix, gates: &mut Matrix) {
        let (own, rest) = units.lanes().split_at(self.own.len());
        match &self.sparse {
            Some([_, transposed]) => transposed.multiply(gates.lanes_mut(), rest),
            None => {
                for (pools, filters) in self.blocks() {
                    multiply(
                        &mut gates.lanes_mut()[filters],
                        self.pooling.transposed().cols(pools.clone()),
                        &rest[pools],
                        Write::Replace,
                    );
                }
            }
        }
        vectorized!(s => for ((gate, unit), &weight) in gates.lanes_mut().iter_mut().zip(own).zip(&self.own) {
            gate.add(unit.get(s) * weight);
        });
    }

    /// Set `slope` to `−v ⊙ (Rz − t)` at the expected units.
    fn slope(&self, activity: &mut Activity, lambda: f32) {
        self.expect(activity, lambda);
        self.gates(&activity.units, &mut activity.slope);
        let rows = activity.slope.lanes_mut().iter_mut().zip(activity.linear.lanes()).enumerate();
        vectorized!(s => for (filter, (slope, linear)) in rows {
            slope.set(slope.get(s) * linear.get(s).mul_add(-1.0, self.offset(filter)));
        });
    }

    /// Become the gradient of `−Σ weight · F` over the tallied rows.
    pub(super) fn collect_gradient(&mut self, tiles: Tallies<'_>) {
        sum_of_products(&mut self.filters, tiles.count, |tile| {
            let (activity, z_by_lane) = (tiles.get)(tile);
            (activity.slope.view(), z_by_lane)
        });
        let pooled = self.own.len()..self.strength.len();
        let blocks = self.blocks().len();
        sum_of_diagonal_blocks(&mut self.pooling, blocks, tiles.count, |tile| {
            let activity = (tiles.get)(tile).0;
            (activity.units.view().rows(pooled.clone()), &activity.squares_by_lane)
        });
        sum_totals(&mut self.strength, 0, tiles.totals());
        sum_totals(&mut self.own, 1, tiles.totals());
        if let Some(offsets) = &mut self.offsets {
            sum_totals(offsets, 2, tiles.totals());
        }
    }
}

impl HiddenLayer for CovarianceUnits {
    fn activity(&self) -> Activity {
        Activity::new(self.filters.rows(), self.filters.rows(), self.strength.len())
    }

    fn respond(&self, z: &Matrix, activity: &mut Activity) {
        multiply(activity.linear.lanes_mut(), self.filters.view(), z.lanes(), Write::Replace);
        self.square(&activity.linear, &Lanes::ONE, &mut activity.squares);
        self.pool(&activity.squares, &mut activity.quadratic);
    }

    fn rescale(&self, activity: &mut Activity, scale: &Lanes) {
        if self.offsets.is_none() {
            return activity.rescale(scale);
        }
        activity.linear.scale_lanes(scale);
        self.square(&activity.linear, &Lanes::ONE, &mut activity.squares);
        self.pool(&activity.squares, &mut activity.quadratic);
    }

    fn add_free_energy(&self, activity: &mut Activity, scale: &Lanes, lambda: f32, total: &mut Sums) {
        let (pooled, scale) = if self.offsets.is_some() && *scale != Lanes::ONE {
            // With offsets q is not proportional to scale², so it is pooled afresh in spare tiles.
            self.square(&activity.linear, scale, &mut activity.slope);
            self.pool(&activity.slope, &mut activity.units);
            (activity.units.lanes(), &Lanes::ONE)
        } else {
            (activity.quadratic.lanes(), scale)
        };
        vectorized!(s => {
            let half = scale.get(s).square() * 0.5;
            match self.unit {
                CovarianceUnit::Binary => {
                    let gain = half * -lambda;
                    subtract_softplus(s, pooled.len(), total, #[inline(always)] |unit| {
                        pooled[unit].get(s).mul_add(gain, lambda * self.strength[unit])
                    });
                }
                CovarianceUnit::Gamma => for (pooled, shape) in pooled.iter().zip(&self.strength) {
                    total.add(pooled.get(s).mul_add(half, 1.0).ln() * (lambda * shape));
                },
            }
        });
    }

    fn expect(&self, activity: &mut Activity, lambda: f32) {
        let rows = activity.units.lanes_mut().iter_mut().zip(activity.quadratic.lanes()).zip(&self.strength);
        vectorized!(s => for ((unit, pooled), strength) in rows {
            unit.set(match self.unit {
                CovarianceUnit::Binary => pooled.get(s).mul_add(-0.5 * lambda, lambda * strength).sigmoid() * lambda,
                CovarianceUnit::Gamma => pooled.get(s).mul_add(0.5, 1.0).recip() * (lambda * strength),
            });
        });
    }

    fn add_force(
        &self,
        _: &Matrix,
        activity: &mut Activity,
        lambda: f32,
        force: &mut Matrix,
        _: &mut Matrix,
    ) {
        self.slope(activity, lambda);
        multiply(force.lanes_mut(), self.filters.transposed(), activity.slope.lanes(), Write::Add);
    }

    fn draw(&self, activity: &mut Activity, lambda: f32, random: &mut Random, conditional: &mut Conditional) {
        let rows = activity.units.lanes_mut().iter_mut().zip(activity.quadratic.lanes()).zip(&self.strength);
        vectorized!(s => match self.unit {
            CovarianceUnit::Binary => for ((unit, pooled), bias) in rows {
                unit.set(random.bernoulli(pooled.get(s).mul_add(-0.5 * lambda, lambda * bias)) * lambda);
            },
            CovarianceUnit::Gamma => for ((unit, pooled), shape) in rows {
                unit.set(random.gamma(s, lambda * shape) / pooled.get(s).mul_add(0.5, 1.0));
            },
        });
        self.gates(&activity.units, &mut conditional.gates);
        if let Some(offsets) = &self.offsets {
            let rows = activity.slope.lanes_mut().iter_mut().zip(conditional.gates.lanes()).zip(offsets);
            vectorized!(s => for ((slope, gate), &offset) in rows {
                slope.set(gate.get(s) * offset);
            });
            multiply(
                conditional.pull.lanes_mut(),
                self.filters.transposed(),
                activity.slope.lanes(),
                Write::Add,
            );
        }
    }

    fn tally(&self, activity: &mut Activity, weights: &Lanes) {
        self.slope(activity, 1.0);
        let Activity { squares, quadratic, units, slope, squares_by_lane, totals, .. } = activity;
        let (halved, negated) =
            (Lanes(weights.0.map(|weight| -0.5 * weight)), Lanes(weights.0.map(|weight| -weight)));
        if self.pooling.rows() > 0 {
            squares_by_lane.transpose_scaled_from(squares, &halved);
        }
        if self.offsets.is_some() {
            total_tile(&mut totals[2], &negated, slope);
        }
        match self.unit {
            CovarianceUnit::Binary => total_tile(&mut totals[0], weights, units),
            CovarianceUnit::Gamma => {
                vectorized!(s => total_lanes(&mut totals[0][..units.rows()], negated.get(s), #[inline(always)] |unit| {
                    quadratic.lanes()[unit].get(s).mul_add(0.5, 1.0).ln()
                }))
            }
        }
        vectorized!(s => total_lanes(&mut totals[1][..self.own.len()], halved.get(s), #[inline(always)] |unit| {
            units.lanes()[unit].get(s) * squares.lanes()[unit].get(s)
        }));
    }
}
