//! WebAssembly has no temporary files, so every write is refused. Use `to_bytes` there.

use std::fs::File;
use std::io::{self, ErrorKind::Unsupported};
use std::path::Path;

pub struct Draft {
    pub file: File,
}

impl Draft {
    pub fn new(_: &Path) -> io::Result<Self> {
        Err(Unsupported.into())
    }

    pub fn private() -> io::Result<Self> {
        Err(Unsupported.into())
    }

    pub fn copy_to(&mut self, _: &mut File) -> io::Result<()> {
        Err(Unsupported.into())
    }

    pub fn rename(self, _: &Path, _: &Path) -> io::Result<()> {
        Err(Unsupported.into())
    }
}
