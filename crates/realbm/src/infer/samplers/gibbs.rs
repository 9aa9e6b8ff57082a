//! Block Gibbs: the hidden units, the softmax units and z, each given the others. Exact, with no step size and no rejection.

use super::{ChainState, Transition};
use crate::energy::{Conditional, Network};
use crate::kernels::cholesky::Systems;
use crate::kernels::{Lanes, vectorized};

pub struct Gibbs {
    conditional: Conditional,
    /// Only covariance units make the precision dense.
    systems: Option<Systems>,
}

impl Gibbs {
    pub fn new(network: &Network) -> Self {
        Self {
            conditional: network.conditional(),
            systems: network.filters().map(|_| Systems::new(network.dim())),
        }
    }
}

impl Transition for Gibbs {
    fn apply(&mut self, network: &Network, lambda: f32, state: &mut ChainState) -> Lanes {
        network.draw_hidden(&mut state.batch, lambda, &mut state.random, &mut self.conditional);
        let (Conditional { pull, diagonal, gates }, z) = (&self.conditional, state.batch.z.lanes_mut());
        state.random.fill_normal(z);
        if let (Some(systems), Some(filters)) = (&mut self.systems, network.filters()) {
            systems.assemble(diagonal, filters, gates);
            systems.right_side().copy_from_slice(pull.lanes());
            systems.factor();
            systems.solve(z);
        } else {
            vectorized!(s => for ((z, pull), precision) in z.iter_mut().zip(pull.lanes()).zip(diagonal.lanes()) {
                let deviation = precision.get(s).sqrt().recip();
                z.set(pull.get(s).mul_add(deviation, z.get(s)) * deviation);
            });
        }
        network.respond(&mut state.batch);
        Lanes::ONE
    }
}
