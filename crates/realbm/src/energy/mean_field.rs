//! The visibles' Gaussian when each hidden unit stands at its expected value, and z is not known exactly.
//!
//! Its precision is `Σ gate · ddᵀ` over some *directions* d: the axes of z, and then the covariance filters, or
//! the ssRBM's weights, whose gates are negative once the slabs are integrated out.

use super::Network;
use super::layer::{Activity, HiddenLayer};
use crate::kernels::product::{Write, multiply};
use crate::kernels::{Lanes, Matrix, vectorized};

pub struct MeanField<'a> {
    network: &'a Network,
    /// A row for each direction, as every tile here has.
    pub gates: Matrix,
    z: Matrix,
    pull: Matrix,
    mean: Activity,
    /// That of the covariance units or the spikes.
    gating: Activity,
}

impl<'a> MeanField<'a> {
    /// The directions after the axes of z.
    pub fn filters(network: &Network) -> Option<&Matrix> {
        network.filters().or(network.spike_slab.as_ref().map(|layer| &layer.weights))
    }

    pub fn new(network: &'a Network) -> Self {
        let (dim, nothing) = (network.dim(), || Activity::new(0, 0, 0));
        let spikes = || network.spike_slab.as_ref().map(HiddenLayer::activity);
        Self {
            network,
            gates: Matrix::tile(dim + Self::filters(network).map_or(0, Matrix::rows)),
            z: Matrix::tile(dim),
            pull: Matrix::tile(dim),
            mean: network.mean.as_ref().map_or_else(nothing, HiddenLayer::activity),
            gating: network
                .covariance
                .as_ref()
                .map(HiddenLayer::activity)
                .or_else(spikes)
                .unwrap_or_else(nothing),
        }
    }

    /// Set the gates from the responses to an estimate of z. The true z is taken to have `gain` times its power,
    /// and each covariance filter's response also has the variance in its row of `doubts`.
    pub fn set_gates(&mut self, responses: &Matrix, gain: &Lanes, doubts: &[Lanes]) {
        let (z, filtered) = responses.lanes().split_at(self.network.dim());
        let ((diagonal, gates), activity) = (self.gates.lanes_mut().split_at_mut(z.len()), &mut self.gating);
        diagonal.iter_mut().zip(&self.network.visible.precision).for_each(|(gate, &beta)| gate.0.fill(beta));
        if let Some(layer) = &self.network.covariance {
            let rows = activity.squares.lanes_mut().iter_mut().zip(filtered).zip(doubts).enumerate();
            vectorized!(s => for (filter, ((square, response), doubt)) in rows {
                square.set((response.get(s) - layer.offset(filter)).square().mul_add(gain.get(s), doubt.get(s)));
            });
            layer.pool(&activity.squares, &mut activity.quadratic);
            layer.expect(activity, 1.0);
            layer.gates(&activity.units, &mut activity.slope);
            gates.copy_from_slice(activity.slope.lanes());
        } else if let Some(layer) = &self.network.spike_slab {
            self.z.lanes_mut().copy_from_slice(z);
            self.z.scale_lanes(&Lanes(gain.0.map(f32::sqrt)));
            layer.respond(&self.z, activity);
            layer.expect(activity, 1.0);
            multiply(diagonal, layer.penalty.transposed(), activity.units.lanes(), Write::Add);
            vectorized!(s => for (gate, spike) in gates.iter_mut().zip(activity.units.lanes()) {
                gate.set(-spike.get(s));
            });
        }
    }

    /// Turn the responses into the force along each direction: minus the gradient of the Gaussian's energy.
    pub fn turn_into_force(&mut self, responses: &mut Matrix) {
        let (z, filtered) = responses.lanes_mut().split_at_mut(self.network.dim());
        let (diagonal, gates) = self.gates.lanes().split_at(z.len());
        let (pull, Network { visible, mean, covariance, spike_slab, .. }) =
            (self.pull.lanes_mut(), self.network);
        pull.iter_mut().zip(&visible.bias).for_each(|(pull, &bias)| pull.0.fill(bias));
        if let Some(layer) = mean {
            self.z.lanes_mut().copy_from_slice(z);
            layer.respond(&self.z, &mut self.mean);
            layer.expect(&mut self.mean, 1.0);
            multiply(pull, layer.weights.transposed(), self.mean.units.lanes(), Write::Add);
        }
        let centre = |filter: usize| match (covariance, spike_slab) {
            (Some(layer), _) => layer.offset(filter),
            (_, layer) => layer.as_ref().map_or(0.0, |layer| -layer.slab_mean[filter]),
        };
        vectorized!(s => {
            for ((z, gate), pull) in z.iter_mut().zip(diagonal).zip(pull.iter()) {
                z.set(pull.get(s) - gate.get(s) * z.get(s));
            }
            for (filter, (response, gate)) in filtered.iter_mut().zip(gates).enumerate() {
                response.set(gate.get(s) * response.get(s).mul_add(-1.0, centre(filter)));
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::energy::testing::KINDS;
    use crate::energy::testing::random_definition;
    use crate::kernels::Random;

    #[test]
    fn without_doubt_the_force_is_the_free_energys() {
        for network in KINDS.map(|kind| random_definition(kind, 5, 3).network()) {
            let (dim, mut batch, mut field) = (network.dim(), network.batch(), MeanField::new(&network));
            Random::new(1, 0).fill_normal(batch.z.lanes_mut());
            let (mut exact, mut responses) = (Matrix::tile(dim), field.gates.clone());
            network.respond(&mut batch);
            network.force(&mut batch, 1.0, &mut exact);

            let none = Matrix::zeros(0, dim);
            let filters = MeanField::filters(&network).unwrap_or(&none);
            let (z, filtered) = responses.lanes_mut().split_at_mut(dim);
            z.copy_from_slice(batch.z.lanes());
            multiply(filtered, filters.view(), z, Write::Replace);
            field.set_gates(&responses, &Lanes::ONE, &vec![Lanes::ZERO; filters.rows()]);
            field.turn_into_force(&mut responses);
            let (force, filtered) = responses.lanes_mut().split_at_mut(dim);
            multiply(force, filters.transposed(), filtered, Write::Add);
            for (found, exact) in responses.entries().zip(exact.entries()) {
                assert!((found - exact).abs() < 1e-4 * (1.0 + exact.abs()), "{found} against {exact}");
            }
        }
    }
}
