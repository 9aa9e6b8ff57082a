//! gzip and zip, which `.npz` is.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use realbm::limits::{UNPACKED_BYTES, UNPACKED_RATIO};
use realbm::{Error, Result};
use zip::ZipArchive;

/// How far into archives a file lies, and how large it may be.
#[derive(Clone, Copy)]
pub struct Nesting {
    depth: usize,
    room: u64,
}

impl Nesting {
    /// For a file of `size` bytes that came out of none.
    pub fn outermost(size: u64) -> Self {
        Self { depth: 0, room: UNPACKED_BYTES.max(size.saturating_mul(UNPACKED_RATIO)) }
    }

    /// For what comes out of this file, unless it lies too deep.
    pub fn inside(self) -> Option<Self> {
        const DEEPEST: usize = 2;
        (self.depth < DEEPEST).then_some(Self { depth: self.depth + 1, ..self })
    }

    /// Gives the room that is left.
    fn unpack(self, source: impl Read, out: &mut impl io::Write, name: &str, left: u64) -> Result<u64> {
        let size = io::copy(&mut source.take(left + 1), out).map_err(|cause| damaged(name, cause))?;
        left.checked_sub(size).ok_or_else(|| {
            let most = self.room >> 20;
            Error::data(format!("{name}: it unpacks to more than the limit of {most} MiB: unpack it first"))
        })
    }

    fn spool(self, source: impl Read, name: &str) -> Result<File> {
        let mut copy = tempfile::tempfile().map_err(|cause| Error::io(std::env::temp_dir(), cause))?;
        self.unpack(source, &mut copy, name, self.room).map(|_| copy)
    }
}

pub fn gunzip(file: File, name: &str, nesting: Nesting) -> Result<File> {
    nesting.spool(MultiGzDecoder::new(file), name)
}

/// The archive's one file, or the array called `wanted`. `None` if the archive is a workbook.
pub fn unzip(file: &File, name: &str, wanted: Option<&str>, nesting: Nesting) -> Result<Option<File>> {
    let mut archive = ZipArchive::new(file).map_err(|cause| damaged(name, cause))?;
    let is_content = |member: &String| !member.ends_with('/') && !member.starts_with("__MACOSX/");
    let members: Vec<String> = archive.file_names().flatten().map(String::from).filter(is_content).collect();
    if members.iter().any(|member| member.starts_with("xl/workbook.") || member == "content.xml") {
        // The sizes that an archive states need not be true.
        let mut left = nesting.room;
        for member in &members {
            let member = archive.by_name(member).map_err(|cause| damaged(name, cause))?;
            left = nesting.unpack(member, &mut io::sink(), name, left)?;
        }
        return Ok(None);
    }
    let titles: Vec<&str> =
        members.iter().map(|member| member.strip_suffix(".npy").unwrap_or(member)).collect();
    let chosen = match (wanted, titles.len()) {
        (Some(wanted), _) => titles.iter().position(|&title| title == wanted).ok_or_else(|| {
            Error::setting("array", format!("names {wanted:?}, which {name} lacks; it has {titles:?}"))
        })?,
        (None, 0) => return Err(Error::data(format!("{name}: the archive is empty"))),
        (None, 1) => 0,
        (None, _) => {
            return Err(Error::data(format!("{name}: it holds {titles:?}: choose one with --array")));
        }
    };
    let member = archive.by_name(&members[chosen]).map_err(|cause| damaged(name, cause))?;
    nesting.spool(member, name).map(Some)
}

fn damaged(name: &str, cause: impl Display) -> Error {
    Error::data(format!("{name}: the archive cannot be unpacked, and may be cut off: {cause}"))
}
