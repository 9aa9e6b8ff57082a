//! A file on its way to its name. On Linux it has none until it is whole, so a killed process leaves no litter.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

pub struct Draft {
    pub file: File,
    name: Option<TempPath>,
}

fn named_in<T>(folder: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".realbm-").suffix(".tmp").make_in(folder, create)
}

impl Draft {
    pub fn new(folder: &Path) -> io::Result<Self> {
        nameless::create(folder).map(|file| Self { file, name: None }).or_else(|_| Self::named(folder))
    }

    /// One that will only be copied.
    pub fn private() -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, name: None })
    }

    fn named(folder: &Path) -> io::Result<Self> {
        // Opened by hand, so that the umask applies as it does to any new file.
        let create = |path: &Path| OpenOptions::new().read(true).write(true).create_new(true).open(path);
        let (file, name) = named_in(folder, create)?.into_parts();
        Ok(Self { file, name: Some(name) })
    }

    pub fn copy_to(&mut self, out: &mut File) -> io::Result<()> {
        self.file.rewind()?;
        io::copy(&mut self.file, out).map(drop)
    }

    /// Become `path`, which is in `folder`, all at once.
    pub fn rename(mut self, folder: &Path, path: &Path) -> io::Result<()> {
        self.file.sync_data()?;
        let link =
            || named_in(folder, |name| nameless::link(&self.file, name)).map(NamedTempFile::into_temp_path);
        if let Ok(name) = self.name.take().map_or_else(link, Ok) {
            return name.persist(path).map_err(|failure| failure.error);
        }
        // Some systems make nameless files, but cannot name them.
        let mut copy = Self::named(folder)?;
        self.copy_to(&mut copy.file)?;
        copy.file.set_permissions(self.file.metadata()?.permissions())?;
        copy.rename(folder, path)
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
