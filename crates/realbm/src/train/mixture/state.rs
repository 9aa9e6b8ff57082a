//! The state between rounds as bytes, for a checkpoint or for another machine of the same release.

use super::Rounds;
use super::rounds::Facts;
use crate::base::Result;
use crate::base::state::{CheckpointState, Codec};
use crate::fitted::dense::Model;
use crate::io::sealed::CHECKPOINT;

impl Rounds {
    /// What [`from_bytes`](Self::from_bytes) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let counts = [self.whole.iter().count(), self.parts.len()];
        let header = serde_json::to_vec(&(&self.facts, counts)).unwrap_or_default();
        let models = self.whole.iter().chain(&self.parts).chain(&self.best_parts);
        let models = Vec::from_iter(models.map(Model::to_bytes));
        CHECKPOINT.close([&header].into_iter().chain(&models).map(Vec::as_slice))
    }

    /// The state that [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let [header, ref models @ ..] = CHECKPOINT.open(bytes)?[..] else { return Err(CHECKPOINT.damaged()) };
        let (facts, [wholes, parts]): (Facts, [usize; 2]) =
            serde_json::from_slice(header).map_err(|_| CHECKPOINT.damaged())?;
        let mut models = models.iter().map(|bytes| Model::from_bytes(bytes));
        let mut take = |count| models.by_ref().take(count).collect::<Result<Vec<_>>>();
        Ok(Self { facts, whole: take(wholes)?.pop(), parts: take(parts)?, best_parts: take(usize::MAX)? })
    }
}

impl CheckpointState for Rounds {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        let mut bytes = if codec.is_restoring() { Vec::new() } else { self.to_bytes() };
        codec.list(&mut bytes);
        if codec.is_restoring() {
            match Self::from_bytes(&bytes) {
                Ok(saved) => *self = saved,
                Err(_) => codec.require(false),
            }
        }
    }
}
