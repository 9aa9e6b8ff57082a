//! A stream's state as bytes: a line of JSON, the model's file if there is one, then the buffered rows.

use serde::{Deserialize, Serialize};

use super::{Online, Replay, Stage};
use crate::data::Rows;
use crate::{Error, Model, Result, Settings};

#[derive(Serialize, Deserialize)]
struct Header<R> {
    settings: Settings,
    stage: Stage,
    replay: R,
    model_bytes: usize,
    row_bytes: usize,
}

impl Online {
    /// Enough to go on elsewhere, with the buffered rows. Chains and the optimiser's averages start afresh.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let model = match (&self.model, &self.trainer) {
            (Some(model), _) => model.to_bytes(),
            (None, Some(trainer)) => trainer.model()?.to_bytes(),
            (None, None) => Vec::new(),
        };
        let header = Header {
            settings: self.settings.clone(),
            stage: self.stage,
            replay: &self.replay,
            model_bytes: model.len(),
            row_bytes: size_of_val(self.replay.values.as_slice()),
        };
        let mut bytes = serde_json::to_vec(&header).map_err(|cause| Error::Format(cause.to_string()))?;
        bytes.push(b'\n');
        bytes.extend(model);
        bytes.extend(self.replay.values.iter().flat_map(|value| value.to_le_bytes()));
        Ok(bytes)
    }

    /// Read what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::Format("the saved state of online training is damaged".into());
        let end = bytes.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)?;
        let Header::<Replay> { settings, stage, mut replay, model_bytes, row_bytes } =
            serde_json::from_slice(&bytes[..end]).map_err(|_| damaged())?;
        let (model, rows) = bytes[end + 1..].split_at_checked(model_bytes).ok_or_else(damaged)?;
        let model = (model_bytes > 0).then(|| Model::from_bytes(model)).transpose()?;
        replay.values = rows.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();

        let whole_rows =
            rows.len() == row_bytes && replay.len() * replay.width() * size_of::<f64>() == row_bytes;
        let consistent = match (stage, &model) {
            (_, Some(model)) => model.width() == replay.width(),
            (Stage::Gathering { fitted_rows }, None) => fitted_rows <= replay.len(),
            (Stage::Stepping { .. }, None) => false,
        };
        if !(whole_rows && consistent) {
            return Err(damaged());
        }
        Ok(Self { replay, stage, model, ..Self::new(&settings)? })
    }
}
