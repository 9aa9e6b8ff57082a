//! Perturb and solve: Gibbs for a dense precision J without forming it (Papandreou and Yuille 2010).
//!
//! `η = pull + diagonal^½ ε + Rᵀ(gates^½ ε′)` makes `J⁻¹η` an exact draw. Conjugate gradients stop short of
//! that, so the move is made reversible and given an accept step (Gilavert, Moussaoui and Idier 2014): solve
//! `J u = η + J z` from zero, propose `z′ = u − z`, and accept with `exp(residualᵀ(z′ − z))`.

use super::{ChainState, Transition};
use crate::energy::{Conditional, Network};
use crate::kernels::product::{Write, multiply};
use crate::kernels::{Lanes, Matrix, vectorized};

/// Stop when a step gains less than this of `uᵀJu`; the log acceptance ratio's variance is of that order.
const TOLERANCE: f32 = 2e-3;

pub struct PerturbSolve {
    conditional: Conditional,
    filtered: Matrix,
    solution: Matrix,
    residual: Matrix,
    direction: Matrix,
    image: Matrix,
    tolerance: f32,
}

/// `out += J vector`.
fn add_precision_times(
    out: &mut Matrix,
    given: &Conditional,
    filters: &Matrix,
    vector: &Matrix,
    filtered: &mut Matrix,
) {
    multiply(filtered.lanes_mut(), filters.view(), vector.lanes(), Write::Replace);
    vectorized!(s => {
        for (response, gate) in filtered.lanes_mut().iter_mut().zip(given.gates.lanes()) {
            response.set(response.get(s) * gate.get(s));
        }
        for ((out, entry), diagonal) in out.lanes_mut().iter_mut().zip(vector.lanes()).zip(given.diagonal.lanes()) {
            out.add(entry.get(s) * diagonal.get(s));
        }
    });
    multiply(out.lanes_mut(), filters.transposed(), filtered.lanes(), Write::Add);
}

/// Multiply standard normal noise by the square root of `variance`.
fn colour(noise: &mut Matrix, variance: &Matrix) {
    vectorized!(s => for (noise, variance) in noise.lanes_mut().iter_mut().zip(variance.lanes()) {
        noise.set(noise.get(s) * variance.get(s).sqrt());
    });
}

impl PerturbSolve {
    pub fn new(network: &Network) -> Self {
        let (conditional, tile) = (network.conditional(), || Matrix::tile(network.dim()));
        let filtered = conditional.gates.clone();
        Self {
            conditional,
            filtered,
            solution: tile(),
            residual: tile(),
            direction: tile(),
            image: tile(),
            tolerance: TOLERANCE,
        }
    }

    /// A solve so rough that only the accept step keeps the move exact.
    #[cfg(test)]
    pub fn truncated(network: &Network) -> Self {
        Self { tolerance: f32::INFINITY, ..Self::new(network) }
    }

    /// Conjugate gradients from zero, on the right side in `residual`.
    fn solve(&mut self, filters: &Matrix) {
        self.solution.lanes_mut().fill(Lanes::ZERO);
        self.direction.copy_from(&self.residual);
        let mut length = self.residual.dot_lanes(&self.residual);
        for _ in 0..2 * filters.cols() + 8 {
            self.image.lanes_mut().fill(Lanes::ZERO);
            add_precision_times(
                &mut self.image,
                &self.conditional,
                filters,
                &self.direction,
                &mut self.filtered,
            );
            let curvature = self.direction.dot_lanes(&self.image);
            let step = Lanes::from_fn(|lane| length.0[lane] / curvature.0[lane].max(1e-30));
            self.solution.add_scaled_lanes(&self.direction, &step);
            self.residual.add_scaled_lanes(&self.image, &Lanes(step.0.map(|step| -step)));
            if step.0.iter().zip(length.0).all(|(step, length)| step * length < self.tolerance) {
                break;
            }
            let previous = std::mem::replace(&mut length, self.residual.dot_lanes(&self.residual));
            // A lane that has converged stands still, short of subnormal numbers.
            let moving = Lanes(length.0.map(|length| f32::from(length > 1e-16)));
            self.residual.scale_lanes(&moving);
            length = Lanes::from_fn(|lane| length.0[lane] * moving.0[lane]);
            self.direction.scale_lanes(&Lanes::from_fn(|lane| length.0[lane] / previous.0[lane].max(1e-30)));
            self.direction.add_scaled_lanes(&self.residual, &Lanes::ONE);
        }
    }
}

impl Transition for PerturbSolve {
    fn apply(
        &mut self,
        network: &Network,
        lambda: f32,
        ChainState { batch, random }: &mut ChainState,
    ) -> Lanes {
        let Some(filters) = network.filters() else { return Lanes::ZERO };
        network.draw_hidden(batch, lambda, random, &mut self.conditional);
        random.fill_normal(self.residual.lanes_mut());
        random.fill_normal(self.filtered.lanes_mut());
        colour(&mut self.residual, &self.conditional.diagonal);
        colour(&mut self.filtered, &self.conditional.gates);
        multiply(self.residual.lanes_mut(), filters.transposed(), self.filtered.lanes(), Write::Add);
        self.residual.add_scaled_lanes(&self.conditional.pull, &Lanes::ONE);
        add_precision_times(&mut self.residual, &self.conditional, filters, &batch.z, &mut self.filtered);
        self.solve(filters);

        self.solution.add_scaled_lanes(&batch.z, &Lanes::from_fn(|_| -1.0));
        let (proposed, current) =
            (self.residual.dot_lanes(&self.solution), self.residual.dot_lanes(&batch.z));
        let accepted = random.accept(&Lanes::from_fn(|lane| proposed.0[lane] - current.0[lane]));
        batch.z.take_lanes(self.solution.lanes(), &accepted);
        network.respond(batch);
        accepted
    }
}
