//! A stream's state as bytes: a JSON header, the model's file if there is one, and any rows that await the first fit.

use serde::{Deserialize, Serialize};

use super::{Drift, Online, Replay, Stage};
use crate::base::{Categories, Error, Result, Settings};
use crate::data::Rows;
use crate::fitted::dense::Model;
use crate::io::sealed::STREAM;

#[derive(Serialize, Deserialize)]
struct Header<R> {
    settings: Settings,
    stage: Stage,
    replay: R,
    /// Streams of 0.1.0 lack it, and model numbers alone whatever the default has become.
    #[serde(default)]
    knows_categories: bool,
    /// Whether the stream fitted its own first model, and so may fit it afresh.
    #[serde(default)]
    is_own: bool,
}

impl Online {
    /// Enough to go on elsewhere. It holds rows only while there is no model: see [`settle`](Self::settle). Chains and the
    /// optimiser's averages start afresh.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let model = self.stream.current()?.map(|model| model.to_bytes()).unwrap_or_default();
        let header = Header {
            settings: self.stream.settings.clone(),
            stage: self.stage,
            replay: &self.replay,
            knows_categories: true,
            is_own: self.drift.is_some(),
        };
        let header = serde_json::to_vec(&header).map_err(|cause| Error::Format(cause.to_string()))?;
        let gathered = if model.is_empty() { &self.replay.values[..] } else { &[] };
        let rows: Vec<u8> = gathered.iter().flat_map(|value| value.to_le_bytes()).collect();
        Ok(STREAM.close([&header[..], &model, &rows]))
    }

    /// Read what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let [header, model, rows] = STREAM.open(bytes)?[..] else { return Err(STREAM.damaged()) };
        let Header::<Replay> { mut settings, stage, mut replay, knows_categories, is_own } =
            serde_json::from_slice(header).map_err(|_| STREAM.damaged())?;
        if !knows_categories {
            settings.categories = Categories::None;
        }
        let model = (!model.is_empty()).then(|| Model::from_bytes(model)).transpose()?;
        replay.values = rows.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();

        let whole_rows = replay.len() * replay.width() * size_of::<f64>() == rows.len();
        let consistent = match (stage, &model) {
            (_, Some(model)) => model.width() == replay.width(),
            (Stage::Gathering { fitted_rows }, None) => fitted_rows <= replay.len(),
            (Stage::Stepping { .. }, None) => false,
        };
        if !(whole_rows && consistent) {
            return Err(STREAM.damaged());
        }
        let drift = (is_own || matches!(stage, Stage::Gathering { .. })).then(Drift::default);
        Ok(Self { replay, stage, drift, ..Self::new(&settings, model.as_ref())? })
    }
}
