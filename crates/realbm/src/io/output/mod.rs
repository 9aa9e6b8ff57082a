//! Writing a file so that a failure leaves nothing half written.

#[cfg_attr(target_family = "wasm", path = "no_draft.rs")]
mod draft;

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use self::draft::Draft;
#[cfg(feature = "npy")]
pub use super::npy::write_npy_header;
use crate::base::{Error, Result};

/// Give `path` what `write` produces, or leave it as it was.
///
/// The bytes go to a temporary file beside `path`, which then takes its name. An existing file keeps its
/// permissions, and a symbolic link keeps pointing at it. A device or a pipe, such as `/dev/stdout`, is
/// written only once `write` has succeeded.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let attempt = || {
        let target = Target::of(path)?;
        let mut draft = target.draft()?;
        let mut buffered = BufWriter::with_capacity(1 << 16, &mut draft.file);
        write(&mut buffered)?;
        buffered.flush()?;
        drop(buffered);
        target.publish(draft)
    };
    // `write` may have wrapped one of our own errors with `io::Error::other`.
    attempt().map_err(|cause| cause.downcast::<Error>().unwrap_or_else(|cause| Error::io(path, cause)))
}

/// Check, without changing it, that [`write_atomically`] could write `path`. For use before long work.
pub fn check_writable(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    Target::of(path).and_then(|target| target.draft()).map(drop).map_err(|cause| Error::io(path, cause))
}

/// Whether `path` is a regular file or would become one, and is not a device or a pipe.
pub fn is_replaceable(path: impl AsRef<Path>) -> bool {
    matches!(Target::of(path.as_ref()), Ok(Target::File(_)))
}

enum Target {
    /// A regular file, present or not, with every link followed.
    File(PathBuf),
    /// Something that cannot be replaced by renaming.
    Stream(PathBuf),
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        const MOST_LINKS: usize = 40;

        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(Self::Stream(path.to_owned())),
            // A rename would replace a read-only file without complaint.
            Ok(_) => drop(OpenOptions::new().append(true).open(path)?),
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            Err(_) if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(ErrorKind::IsADirectory.into());
            }
            Err(cause) if path.file_name().is_none() => return Err(cause),
            Err(_) => {}
        }
        let mut file = path.to_owned();
        for _ in 0..MOST_LINKS {
            if names_a_descriptor(&file) {
                return Ok(Self::Stream(path.to_owned()));
            }
            let Ok(next) = fs::read_link(&file) else { break };
            file = folder_of(&file).join(next);
        }
        Ok(Self::File(file))
    }

    fn draft(&self) -> io::Result<Draft> {
        match self {
            Self::File(file) => Draft::new(folder_of(file)),
            Self::Stream(_) => Draft::private(),
        }
    }

    fn publish(self, mut draft: Draft) -> io::Result<()> {
        match self {
            Self::File(file) => {
                if let Ok(old) = fs::metadata(&file) {
                    draft.file.set_permissions(old.permissions())?;
                }
                draft.rename(folder_of(&file), &file)
            }
            Self::Stream(stream) => draft.copy_to(&mut OpenOptions::new().append(true).open(stream)?),
        }
    }
}

/// Whether this is an open descriptor, which the shell may have pointed at a regular file.
fn names_a_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
