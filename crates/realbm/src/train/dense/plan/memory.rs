//! Whether a plan's sizes fit in memory.

use super::{Plan, Sizes};
use crate::base::limits::{MATRIX_ENTRIES, fits_in_memory, megabytes};
use crate::base::{Error, Result};

/// A parameter has Adam's moments, copies to go back to, an average, and its place in the finished model.
const BYTES_PER_PARAMETER: usize = 96;
/// Pools are learned in blocks, and written out in full only to be measured and saved.
const BYTES_PER_POOLING_WEIGHT: usize = 32;
const BYTES_PER_RESPONSE: usize = 8;
/// A chain also has its sampler's scratch space.
const BYTES_PER_CHAIN_RESPONSE: usize = 16;

impl Plan {
    /// An error that names the setting which takes the most, if they are too much together.
    pub(super) fn check_memory(&self, dim: usize) -> Result<()> {
        let Sizes { hidden, units, filters, batch, chains, .. } = self.sizes;
        let responses = hidden + units + filters + dim + self.profile.levels;
        let demands = [
            ("n_components", hidden * (dim + self.profile.levels), BYTES_PER_PARAMETER),
            ("n_factors", filters * dim, BYTES_PER_PARAMETER),
            ("n_factors", filters * units, BYTES_PER_POOLING_WEIGHT),
            ("batch_size", batch * responses, BYTES_PER_RESPONSE),
            ("n_chains", chains * responses, BYTES_PER_CHAIN_RESPONSE),
        ];
        if let Some((name, entries, _)) = demands.into_iter().find(|demand| demand.1 > MATRIX_ENTRIES) {
            let problem = format!("makes a matrix of {entries} entries, over the limit of {MATRIX_ENTRIES}");
            return Err(Error::setting(name, format!("is too large: with the other sizes, it {problem}")));
        }
        let sizes = demands.map(|(name, entries, bytes)| (entries * bytes, name));
        let total = sizes.iter().map(|size| size.0).sum();
        match sizes.into_iter().max() {
            Some((_, name)) if !fits_in_memory(total) => Err(Error::TooLarge {
                name: name.to_owned(),
                problem: format!("the fit needs about {}, which does not fit in memory", megabytes(total)),
            }),
            _ => Ok(()),
        }
    }
}
