//! Where results go: whole or not at all, and never over an input.

mod csv;
mod pictures;
mod rows;

use std::fmt::Display;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use realbm::output::{check_writable, is_replaceable, write_atomically};
use realbm::{Error, Result};
use serde::Serialize;

pub use pictures::{PictureFormat, PictureWriter};
pub use rows::{Number, RowFormat, RowWriter};

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{files_of, is_standard_stream};

/// Output up to this size waits in memory, and the rest in a temporary file.
const SPOOLED_IN_MEMORY: usize = 1 << 20;

/// Whether two paths lead to one file, present or not.
pub fn is_same_place(first: &Path, second: &Path) -> bool {
    let place = |path: &Path| {
        let in_folder =
            || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
    };
    place(first) == place(second)
}

/// A file that is known to be writable, or standard output.
pub struct Destination {
    path: Option<PathBuf>,
    console: Console,
}

impl Destination {
    /// Check `path` now, before any long work.
    pub fn new(path: Option<&Path>, inputs: &[PathBuf], console: &Console) -> Outcome<Self> {
        let path = path.filter(|path| !is_standard_stream(path));
        if let Some(path) = path {
            let is_same = |input: &PathBuf| match is_standard_stream(input) {
                true => same_file::Handle::stdin()
                    .ok()
                    .is_some_and(|stdin| same_file::Handle::from_path(path).is_ok_and(|file| file == stdin)),
                false => input.is_file() && same_file::is_same_file(input, path).unwrap_or(false),
            };
            if path.is_file() && files_of(inputs).iter().any(is_same) {
                let problem =
                    format!("would replace {}, which is an input: choose another name", path.display());
                return Err(Error::setting("output", problem).into());
            }
            check_writable(path)?;
        }
        Ok(Self { path: path.map(Path::to_owned), console: console.clone() })
    }

    /// The format that the name's ending picks among `known`. With no ending it is the first.
    pub fn format<T: Copy>(&self, known: &[(&str, T)]) -> Outcome<T> {
        let Some(ending) = self.path.as_ref().and_then(|path| path.extension()) else {
            return Ok(known[0].1);
        };
        let found = known.iter().find(|(name, _)| ending.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<String> = known.iter().map(|(name, _)| format!(".{name}")).collect();
            Error::setting("output", format!("must end in {}, not .{}", names.join(" or "), ending.display()))
        })?;
        Ok(found.1)
    }

    /// Publish what `write` produces, if it succeeds. It wraps the library's errors in `io::Error::other`.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let Some(path) = &self.path else {
            let mut spool = BufWriter::new(tempfile::spooled_tempfile(SPOOLED_IN_MEMORY));
            write(&mut spool)?;
            let mut spool = spool.into_inner().map_err(io::Error::from)?;
            spool.rewind()?;
            self.console.clear();
            io::copy(&mut spool, &mut io::stdout().lock())?;
            return Ok(io::stdout().flush()?);
        };
        write_atomically(path, write)?;
        self.console.clear();
        Ok(())
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::io(self.path.as_deref().unwrap_or(Path::new("standard output")), cause)
    }

    /// A nameless file, on the same disk where that can be: the system's own may be in memory.
    fn scratch_file(&self) -> io::Result<std::fs::File> {
        let folder = self
            .path
            .as_deref()
            .filter(|path| is_replaceable(path))
            .and_then(|path| std::path::absolute(path).ok());
        folder.and_then(|path| tempfile::tempfile_in(path.parent()?).ok()).map_or_else(tempfile::tempfile, Ok)
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> Outcome {
        self.write(|out| out.write_all(bytes))
    }

    pub fn write_json(&self, value: &impl Serialize) -> Outcome {
        self.write(|out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            writeln!(out)
        })
    }

    /// Write a name and a value a line, aligned.
    pub fn write_facts(&self, facts: &[(impl AsRef<str>, impl Display)]) -> Outcome {
        let width = facts.iter().map(|(name, _)| name.as_ref().len()).max().unwrap_or(0);
        self.write(|out| {
            facts.iter().try_for_each(|(name, value)| writeln!(out, "{:width$}  {value}", name.as_ref()))
        })
    }

    /// Write the rows that `fill` hands to its writer.
    pub fn write_rows(
        &self,
        format: RowFormat,
        fill: impl FnOnce(&mut RowWriter<'_>) -> Result<()>,
    ) -> Outcome {
        let name = self.path.as_deref().unwrap_or(Path::new("standard output"));
        self.write(|out| {
            let mut writer = RowWriter::new(out, name, format);
            fill(&mut writer).map_err(io::Error::other)?;
            writer.finish()
        })
    }
}
