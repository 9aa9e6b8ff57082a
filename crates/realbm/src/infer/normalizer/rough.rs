//! A quick log Z, for comparisons during training.

use super::{LogZ, Path, exact, step_cost};
use crate::base::{Context, Result};
use crate::energy::{Definition, Network};
use crate::kernels::Matrix;

const STEPS: std::ops::RangeInclusive<f64> = 24.0..=2000.0;
/// With no more hidden units than this, the exact sum is the cheaper.
const FEW_UNITS: usize = 10;

impl Path {
    /// log Z less the free energy's constant, in about `budget` multiply-adds, of a network whose chains stand at
    /// `samples`.
    pub fn rough(
        &mut self,
        network: &Network,
        samples: &[Matrix],
        budget: f64,
        seed: u64,
        context: &Context,
    ) -> Result<LogZ> {
        if network.hidden_units() <= FEW_UNITS {
            let definition = Definition::from_network(network, false);
            if let Some(value) = exact::log_z(&definition, context)? {
                return Ok(LogZ::exactly(value + definition.free_energy_constant()));
            }
        }
        let steps =
            (budget / (step_cost(network) * samples.len() as f64)).clamp(*STEPS.start(), *STEPS.end());
        let (found, standard_errors) = self.run(network, samples, steps as usize, seed, &context.silent())?;
        // Choosing between measurements wants the likely error, with single standard errors, not a safe bound.
        Ok(LogZ { error: 0.5 * (found.forward - found.reverse).abs() + standard_errors, ..found })
    }
}
