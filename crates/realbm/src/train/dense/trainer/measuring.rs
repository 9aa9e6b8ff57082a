//! The learning curve, and the best model on it.

use super::Trainer;
use crate::base::state::{CheckpointState, Codec};
use crate::base::{Context, Error, Event, Result};
use crate::energy::Network;
use crate::fitted::dense::Measurement;
use crate::kernels::Matrix;
use crate::kernels::random::derive_seed;
use crate::train::dense::learner::Learner;

const MEASUREMENTS: f64 = 12.0;
/// The share of the training's work that measurements may add.
const MONITOR_SHARE: f64 = 0.04;
/// Tiles of chains that a model keeps, to start sampling and annealing from.
const KEPT_TILES: usize = 2;

/// A network with its chains.
#[derive(Clone)]
pub struct Snapshot {
    pub network: Network,
    pub samples: Vec<Matrix>,
    pub update: u64,
}

impl Snapshot {
    fn new(learner: &Learner, update: u64) -> Self {
        Self {
            network: learner.result(),
            samples: learner.samples().take(KEPT_TILES).cloned().collect(),
            update,
        }
    }
}

/// The snapshot whose held-out likelihood, less its error, is the highest.
pub struct Best {
    pub assured: f64,
    pub snapshot: Snapshot,
}

impl Best {
    pub fn blank(learner: &Learner) -> Self {
        Self { assured: 0.0, snapshot: Snapshot::new(learner, 0) }
    }
}

impl CheckpointState for Best {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        let Snapshot { network, samples, update } = &mut self.snapshot;
        self.assured.transfer(codec);
        network.transfer(codec);
        samples.transfer(codec);
        update.transfer(codec);
        if codec.is_restoring() {
            network.covariance.iter_mut().for_each(|layer| layer.index_pooling());
        }
    }
}

impl Trainer {
    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot::new(&self.learner, self.record.updates)
    }

    /// Measurements crowd toward the start, where the curve bends.
    pub(super) fn wants_measurement(&self, progress: f64) -> bool {
        self.monitor.is_some()
            && progress < 1.0
            && progress.sqrt() * MEASUREMENTS >= (self.record.history.len() + 1) as f64
    }

    pub(super) fn measure_if_due(&mut self, context: &Context) -> Result<()> {
        if self.is_measurement_due {
            self.measure(self.update_cost * self.schedule.expected_updates as f64, context)?;
            self.is_measurement_due = false;
        }
        Ok(())
    }

    /// Measure the model as it stands, unless nothing is held out or its energies overflow. The effort is
    /// that which suits a training of `work` multiply-adds.
    pub(super) fn measure(&mut self, work: f64, context: &Context) -> Result<Option<Measurement>> {
        if let Some(&known) = self.record.history.last().filter(|point| point.update == self.record.updates) {
            return Ok(Some(known));
        }
        let (now, budget) = (self.snapshot(), MONITOR_SHARE * work / MEASUREMENTS);
        let Some(monitor) = &mut self.monitor else { return Ok(None) };
        let seed = derive_seed(self.record.settings.seed, 100 + now.update);
        let point = match monitor.measure(&now.network, &now.samples, now.update, budget, seed, context) {
            Ok(point) if (point.held_out_log_likelihood + point.train_log_likelihood).is_finite() => point,
            Ok(_) | Err(Error::InvalidModel(_)) => return Ok(None),
            Err(other) => return Err(other),
        };
        let assured = point.held_out_log_likelihood - point.error;
        if self.record.settings.early_stopping && self.best.as_ref().is_none_or(|best| assured > best.assured)
        {
            self.best = Some(Best { assured, snapshot: now });
        }
        self.record.history.push(point);
        context.tell(Event::HeldOut { update: point.update, log_likelihood: point.held_out_log_likelihood });
        Ok(Some(point))
    }
}
