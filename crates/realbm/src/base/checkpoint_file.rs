//! Where a long fit saves its progress.

use std::path::{Path, PathBuf};
use std::time::Duration;

/// A file that a fit keeps its progress in, so that it can go on after a crash or an interruption.
///
/// With a budget in updates, a resumed fit gives the same bytes as an unbroken one. A fit that ends before its
/// first checkpoint is due writes nothing.
///
/// ```
/// use realbm::{CheckpointFile, Context, Kind, Settings, data::Dense};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let folder = folder.path();
/// let values: Vec<f64> = (0..600).map(|index| f64::from(index * index % 101).sqrt()).collect();
/// let mut settings = Settings::new(Kind::Grbm);
/// (settings.n_components, settings.n_updates) = (Some(4), Some(100));
///
/// let checkpoint = CheckpointFile::new(folder.join("fit.checkpoint")).resuming();
/// let context = Context::new().with_checkpoint(checkpoint.clone());
/// realbm::fit(&Dense::new(&values, 3)?, None, &settings, &context)?.save(folder.join("model"))?;
/// checkpoint.remove()?;
/// # Ok::<(), realbm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CheckpointFile {
    path: PathBuf,
    pub(crate) interval: Option<Duration>,
    pub(crate) resume: bool,
}

impl CheckpointFile {
    /// Start afresh, and write to `path` every 5 seconds, or less often if that would take 1% of the time.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), interval: None, resume: false }
    }

    /// Write at this interval, whatever it costs.
    pub fn every(self, interval: Duration) -> Self {
        Self { interval: Some(interval), ..self }
    }

    /// Go on from the file, if it exists. One that was made from other data or settings is an error.
    pub fn resuming(self) -> Self {
        Self { resume: true, ..self }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
