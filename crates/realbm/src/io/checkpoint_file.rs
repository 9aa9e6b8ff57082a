//! Finding and removing a checkpoint file.

use std::fs::File;
use std::io::{ErrorKind, Read};

use super::output::{check_writable, is_replaceable};
use super::sealed::CHECKPOINT;
use crate::base::{CheckpointFile, Error, Result};

impl CheckpointFile {
    /// Whether it holds a checkpoint. It is an error if it holds anything else, or cannot be written.
    pub fn exists(&self) -> Result<bool> {
        check_writable(self.path())?;
        if !is_replaceable(self.path()) {
            return Err(Error::setting("checkpoint", "must be a file, not a device or a pipe"));
        }
        let mut start = Vec::new();
        match File::open(self.path()).and_then(|file| file.take(64).read_to_end(&mut start)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io(self.path(), cause)),
            _ if start.is_empty() => Ok(false),
            _ if CHECKPOINT.recognises(&start) => Ok(true),
            _ => Err(Error::Format(format!("{}: this is not a realbm checkpoint", self.path().display()))),
        }
    }

    /// Delete it, if it exists. A fit leaves that to its caller, who knows when the model is safe.
    pub fn remove(&self) -> Result<()> {
        if self.exists()? {
            std::fs::remove_file(self.path()).map_err(|cause| Error::io(self.path(), cause))?;
        }
        Ok(())
    }
}
