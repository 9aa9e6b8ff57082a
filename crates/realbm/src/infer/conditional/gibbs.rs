//! Block Gibbs when some entries of a row are known, exactly or through Gaussian noise.
//!
//! Rows u reach the model as `y = Bu`: the first D entries of y are z, and any others are standard normal.
//! Given the hidden units u is Gaussian with precision `BᵀJB`, dense for every model. Noise adds to its
//! diagonal, and a fixed entry takes its row and column out.

use super::few_free::FewFree;
use crate::energy::{Conditional, Network};
use crate::infer::samplers::ChainState;
use crate::kernels::cholesky::Systems;
use crate::kernels::product::{Write, multiply, multiply_matrices};
use crate::kernels::{Lanes, Matrix, Random, vectorized};

/// What is known about 32 rows. Each lane has its own pattern.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// Finite everywhere; ignored where the precision is 0.
    pub values: Matrix,
    /// Of the noise on each value: 0 for a missing entry, and infinity for a fixed one.
    pub precision: Matrix,
}

pub struct ObservedGibbs {
    /// The current rows u.
    pub rows: Matrix,
    /// B, then the covariance filters times B: `BᵀJB` is a gated sum of their outer products.
    directions: Matrix,
    gates: Matrix,
    conditional: Conditional,
    /// Made on first need.
    systems: Option<Systems>,
    added: Matrix,
    pull: Matrix,
}

impl ObservedGibbs {
    pub fn new(network: &Network, basis: &Matrix) -> Self {
        let (height, width) = (basis.rows(), basis.cols());
        let count = network.filters().map_or(0, Matrix::rows);
        let mut carried = Matrix::zeros(count, width);
        if let Some(filters) = network.filters() {
            let top = Matrix::from_fn(network.dim(), width, |row, col| basis[row][col]);
            multiply_matrices(&mut carried, filters.view(), &top, Write::Replace);
        }
        let direction =
            |row: usize, col: usize| if row < height { basis[row][col] } else { carried[row - height][col] };
        let mut gates = Matrix::tile(height + count);
        gates.lanes_mut().fill(Lanes::ONE);
        Self {
            rows: Matrix::tile(width),
            directions: Matrix::from_fn(height + count, width, direction),
            gates,
            conditional: network.conditional(),
            systems: None,
            added: Matrix::tile(width),
            pull: Matrix::tile(width),
        }
    }

    /// Move the chains to [`rows`](Self::rows).
    pub fn place(&self, network: &Network, state: &mut ChainState) {
        network.place_mapped(&mut state.batch, self.directions.view(), self.rows.lanes());
    }

    /// One sweep, which leaves the posterior under `evidence` unchanged.
    pub fn apply(&mut self, network: &Network, lambda: f32, evidence: &Evidence, state: &mut ChainState) {
        let (dim, height) = (network.dim(), self.gates.rows() - self.conditional.gates.rows());
        network.draw_hidden(&mut state.batch, lambda, &mut state.random, &mut self.conditional);
        self.gates.lanes_mut()[..dim].copy_from_slice(self.conditional.diagonal.lanes());
        self.gates.lanes_mut()[height..].copy_from_slice(self.conditional.gates.lanes());
        multiply(
            self.pull.lanes_mut(),
            self.directions.transposed().cols(0..dim),
            self.conditional.pull.lanes(),
            Write::Replace,
        );
        let (values, precision) = (evidence.values.lanes(), evidence.precision.lanes());
        vectorized!(s => for (entry, (added, pull)) in self.added.lanes_mut().iter_mut().zip(self.pull.lanes_mut()).enumerate() {
            added.set(precision[entry].get(s).if_below(f32::INFINITY, precision[entry].get(s), 0.0));
            pull.add(added.get(s) * values[entry].get(s));
        });
        match FewFree::of(evidence) {
            Some(few) => few.draw(
                (&self.directions, &self.gates),
                &mut self.pull,
                evidence,
                &mut state.random,
                &mut self.rows,
            ),
            None => self.draw_all(evidence, &mut state.random),
        }
        self.place(network, state);
    }

    fn draw_all(&mut self, evidence: &Evidence, random: &mut Random) {
        let mut systems = self.systems.take().unwrap_or_else(|| Systems::new(self.rows.rows()));
        systems.assemble(&self.added, &self.directions, &self.gates);
        self.take_out_fixed(&mut systems, evidence);
        systems.right_side().copy_from_slice(self.pull.lanes());
        systems.factor();
        random.fill_normal(self.rows.lanes_mut());
        systems.solve(self.rows.lanes_mut());
        let (values, precision) = (evidence.values.lanes(), evidence.precision.lanes());
        vectorized!(s => for (entry, row) in self.rows.lanes_mut().iter_mut().enumerate() {
            row.set(precision[entry].get(s).if_below(f32::INFINITY, row.get(s), values[entry].get(s)));
        });
        self.systems = Some(systems);
    }

    /// Move each fixed entry's coupling into the others' pull.
    fn take_out_fixed(&mut self, systems: &mut Systems, evidence: &Evidence) {
        let (values, precision, pull) =
            (evidence.values.lanes(), evidence.precision.lanes(), self.pull.lanes_mut());
        vectorized!(s => for row in 0..values.len() {
            let (row_precision, couplings) = (precision[row].get(s), systems.row_mut(row));
            for (col, coupling) in couplings[..row].iter_mut().enumerate() {
                let (col_precision, strength) = (precision[col].get(s), coupling.get(s));
                pull[row].add(col_precision.if_below(f32::INFINITY, 0.0, -strength * values[col].get(s)));
                pull[col].add(row_precision.if_below(f32::INFINITY, 0.0, -strength * values[row].get(s)));
                coupling.set(row_precision.max(col_precision).if_below(f32::INFINITY, strength, 0.0));
            }
        });
    }
}
