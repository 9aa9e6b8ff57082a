//! What every hidden layer does, for a tile of rows.
//!
//! `lambda` is the inverse temperature λ on the path `E_λ = (1 − λ) ½ β₀ zᵀz + λE` that tempering and annealing follow:
//! 0 is a plain normal, and 1 the model.

use fearless_simd::Simd;

use crate::kernels::{LANES, Lanes, Matrix, Random, Sums, Wide, vectorized};

/// A hidden layer's view of a tile. Layers leave empty what they have no use for.
#[derive(Debug, Clone)]
pub struct Activity {
    /// The response that is linear in z: `Wz` or `Rz`.
    pub linear: Matrix,
    /// What the quadratic response pools: `(Rz − t)²` or `z²`.
    pub squares: Matrix,
    /// The quadratic response: `q` or `zᵀΦz`.
    pub quadratic: Matrix,
    /// The units, expected or drawn.
    pub units: Matrix,
    /// `−∂F/∂linear`, or its counterpart for drawn units.
    pub slope: Matrix,
    /// `squares` with a row for each lane, times the lane's weight.
    pub squares_by_lane: Matrix,
    /// Weighted sums over the lanes: this tile's share of the gradient of each of the layer's vectors.
    pub totals: Matrix,
}

impl Activity {
    pub fn new(linear: usize, squares: usize, units: usize) -> Self {
        let if_quadratic = |rows| Matrix::tile(if squares == 0 { 0 } else { rows });
        Self {
            linear: Matrix::tile(linear),
            squares: Matrix::tile(squares),
            quadratic: if_quadratic(units),
            units: Matrix::tile(units),
            slope: if_quadratic(linear),
            squares_by_lane: Matrix::zeros(LANES, squares),
            totals: Matrix::zeros(3, linear.max(units)),
        }
    }

    /// Take each unit's energy down by its share of `drive` for being on, which is how softmax units reach it.
    pub fn shift(&mut self, drive: &[Lanes]) {
        let (response, gain) =
            if self.quadratic.rows() == 0 { (&mut self.linear, 1.0) } else { (&mut self.quadratic, -2.0) };
        vectorized!(s => for (response, drive) in response.lanes_mut().iter_mut().zip(drive) {
            response.add(drive.get(s) * gain);
        });
    }

    /// The responses to z multiplied by `scale`, for a layer without offsets.
    pub fn rescale(&mut self, scale: &Lanes) {
        let squared = Lanes(scale.0.map(|scale| scale * scale));
        self.linear.scale_lanes(scale);
        self.squares.scale_lanes(&squared);
        self.quadratic.scale_lanes(&squared);
    }
}

/// `z | hidden ~ N(J⁻¹ pull, J⁻¹)` in each lane, where `J = diag(diagonal) + Rᵀ diag(gates) R`.
#[derive(Debug, Clone)]
pub struct Conditional {
    pub pull: Matrix,
    pub diagonal: Matrix,
    pub gates: Matrix,
}

pub trait HiddenLayer: Sync {
    fn activity(&self) -> Activity;

    /// Compute the responses to `z`, which the other methods read.
    fn respond(&self, z: &Matrix, activity: &mut Activity);

    /// Turn the responses to z into those to z times `scale`.
    fn rescale(&self, activity: &mut Activity, scale: &Lanes) {
        activity.rescale(scale);
    }

    /// Add this layer's part of the free energy at z times `scale`, less its constant.
    fn add_free_energy(&self, activity: &mut Activity, scale: &Lanes, lambda: f32, total: &mut Sums);

    /// Set `units` to `E[units | z]`.
    fn expect(&self, activity: &mut Activity, lambda: f32);

    /// Add this layer's part of `−∂F/∂z`. `spare` is a tile like z.
    fn add_force(
        &self,
        z: &Matrix,
        activity: &mut Activity,
        lambda: f32,
        force: &mut Matrix,
        spare: &mut Matrix,
    );

    /// Draw the units given z, and add their part of the visibles' conditional.
    fn draw(&self, activity: &mut Activity, lambda: f32, random: &mut Random, conditional: &mut Conditional);

    /// Prepare this tile's share of the parameter gradient.
    fn tally(&self, activity: &mut Activity, weights: &Lanes);
}

/// `totals[unit] = Σ weights · term(unit)` over the lanes.
#[inline(always)]
pub fn total_lanes<S: Simd>(totals: &mut [f32], weights: Wide<S>, term: impl Fn(usize) -> Wide<S>) {
    for (unit, total) in totals.iter_mut().enumerate() {
        *total = (term(unit) * weights).sum();
    }
}

/// `totals[unit] = Σ weights · tile[unit]` over the lanes.
pub fn total_tile(totals: &mut [f32], weights: &Lanes, tile: &Matrix) {
    vectorized!(s => for (total, row) in totals.iter_mut().zip(tile.lanes()) {
        *total = (row.get(s) * weights.get(s)).sum();
    });
}

/// Add up one row of the tiles' totals, in order.
pub fn sum_totals<'a>(out: &mut [f32], row: usize, totals: impl Iterator<Item = &'a Matrix>) {
    out.fill(0.0);
    // Wide loads keep more of the other cores' cache lines on their way at once.
    vectorized!(_s => for totals in totals {
        for (sum, share) in out.iter_mut().zip(&totals[row]) {
            *sum += share;
        }
    });
}

/// The tiles that a gradient sums over: for each, a layer's activity and z with a weighted row for each lane.
#[derive(Clone, Copy)]
pub struct Tallies<'a> {
    pub count: usize,
    pub get: &'a (dyn Fn(usize) -> (&'a Activity, &'a Matrix) + Sync),
}

impl<'a> Tallies<'a> {
    pub fn totals(self) -> impl Iterator<Item = &'a Matrix> {
        (0..self.count).map(move |tile| &(self.get)(tile).0.totals)
    }
}
