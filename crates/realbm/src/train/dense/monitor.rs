//! The likelihood of held-out rows during training, from a short annealing run.

use super::incomplete::IncompleteRows;
use super::learner::Snapshot;
use crate::base::state::checkpoint_state;
use crate::base::{Context, Error, Result};
use crate::data::Rows;
use crate::data::Subset;
use crate::data::preprocess::{Preprocessor, Tiles, spread_over};
use crate::energy::{Definition, Network};
use crate::fitted::dense::{Frame, Measurement};
use crate::infer::conditional::baseline;
use crate::infer::normalizer::{self, Budget, LogZ, Path};
use crate::kernels::parallel;
use crate::kernels::{LANES, Matrix};

/// Numbers of the held-out rows that are kept until the end of a fit.
pub const MOST_UNSEEN: usize = 1 << 20;

/// About how far one of two equally good models can lead on so many held-out rows.
pub fn chance_gain(dim: usize, rows: usize) -> f64 {
    0.35 * (dim as f64 / rows as f64).sqrt()
}

/// Some rows in the model's space.
pub struct Watched {
    tiles: Vec<Matrix>,
    count: usize,
    /// The mean of what their log density has beyond the network's part.
    aside: f64,
    incomplete: Option<IncompleteRows>,
}

impl Watched {
    pub fn new(preprocessor: &Preprocessor, rows: &dyn Rows, chosen: &[usize]) -> Result<Self> {
        let (chosen, incomplete) = IncompleteRows::part(preprocessor, rows, chosen);
        let (mut scratch, mut watched) = (
            Tiles::new(preprocessor),
            Self { tiles: Vec::new(), count: chosen.len(), aside: 0.0, incomplete },
        );
        for chosen in chosen.chunks(LANES) {
            let mut z = Matrix::tile(preprocessor.visibles());
            scratch.load(preprocessor, rows, chosen.iter().copied(), &mut z)?;
            watched.aside += scratch.log_density_aside(preprocessor).0[..chosen.len()].iter().sum::<f64>()
                / watched.count as f64;
            watched.tiles.push(z);
        }
        Ok(watched)
    }

    /// Their mean log density.
    pub fn log_likelihood(&self, network: &Network, log_z: f64) -> f64 {
        let total = |batch: &mut crate::energy::Batch, (index, z): (usize, &Matrix)| {
            network.place(batch, z);
            network.free_energy(batch, 1.0).0.iter().take(self.count - index * LANES).sum::<f64>()
        };
        let scratch = parallel::Scratch::new(|| network.batch());
        let totals =
            parallel::map(self.tiles.iter().enumerate(), |tile| scratch.with(|batch| total(batch, tile)));
        let whole = self.aside - totals.iter().sum::<f64>() / self.count.max(1) as f64;
        self.incomplete.as_ref().map_or(whole, |rows| whole + rows.share * (rows.mean(network) - whole))
            - log_z
    }

    /// Their mean log density under the [`baseline`].
    pub fn gaussian_log_likelihood(&self, preprocessor: &Preprocessor) -> f64 {
        self.log_likelihood(
            &baseline(preprocessor),
            0.5 * preprocessor.dim as f64 * std::f64::consts::TAU.ln(),
        )
    }
}

pub struct Monitor {
    pub train: Watched,
    pub held_out: Watched,
    pub held_out_gaussian: f64,
    /// Some of the held-out rows, as they were given, to calibrate p-values on.
    pub unseen: Vec<f64>,
    pub path: Path,
}

checkpoint_state!(Monitor: path);

impl Monitor {
    /// For the rows `seen` in training and the rows `held` out, each with its source.
    pub fn new(
        frame: &Frame,
        (rows, seen): (&dyn Rows, &[usize]),
        (source, held): (&dyn Rows, &[usize]),
    ) -> Result<Self> {
        let gaussian = frame.gaussian.as_ref().unwrap_or(&frame.preprocessor);
        Ok(Self {
            train: Watched::new(&frame.preprocessor, rows, seen)?,
            held_out: Watched::new(&frame.preprocessor, source, held)?,
            held_out_gaussian: Watched::new(gaussian, source, held)?.gaussian_log_likelihood(gaussian),
            unseen: Subset::values(
                source,
                spread_over(held.len(), MOST_UNSEEN / rows.width()).map(|index| held[index]),
            ),
            path: Path::default(),
        })
    }

    pub fn chance_gain(&self, dim: usize) -> f64 {
        let rows = self.held_out.count + self.held_out.incomplete.as_ref().map_or(0, IncompleteRows::rows);
        chance_gain(dim, rows)
    }

    /// Measure `network`, whose chains stand at `samples`, in about `budget` multiply-adds.
    pub fn measure(
        &mut self,
        network: &Network,
        samples: &[Matrix],
        update: u64,
        budget: f64,
        seed: u64,
        context: &Context,
    ) -> Result<Measurement> {
        let log_z = self.path.rough(network, samples, budget, seed, context)?;
        Ok(self.at_log_z(network, update, log_z))
    }

    /// As [`measure`](Self::measure), but with the whole search for log Z, whose chains can find a mode that
    /// training's have not. `None` if the energies overflow.
    pub fn verify(
        &self,
        snapshot: &Snapshot,
        budget: f64,
        seed: u64,
        context: &Context,
    ) -> Result<Option<Measurement>> {
        let Snapshot { network, samples, update } = snapshot;
        let definition = Definition::from_network(network, false);
        match normalizer::log_z(&definition, network, samples, Budget::Ample(budget), seed, &context.silent())
        {
            Ok(log_z) => {
                let log_z =
                    self.checked(network, log_z.shifted(definition.free_energy_constant()), seed, context)?;
                Ok(Some(self.at_log_z(network, *update, log_z)))
            }
            Err(Error::InvalidModel(_)) => Ok(None),
            Err(other) => Err(other),
        }
    }

    /// See [`LogZ::checked`].
    pub fn checked(&self, network: &Network, log_z: LogZ, seed: u64, context: &Context) -> Result<LogZ> {
        log_z.checked(network, &self.train.tiles, seed, context)
    }

    /// `log_z` is less the free energy's constant.
    pub fn at_log_z(&self, network: &Network, update: u64, log_z: LogZ) -> Measurement {
        Measurement {
            update,
            train_log_likelihood: self.train.log_likelihood(network, log_z.value),
            held_out_log_likelihood: self.held_out.log_likelihood(network, log_z.value),
            error: log_z.error,
        }
    }
}
