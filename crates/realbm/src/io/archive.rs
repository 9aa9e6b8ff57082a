//! gzip and zip, which `.npz` is.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::formats::Format;
use crate::base::limits::{UNPACKED_BYTES, UNPACKED_RATIO};
use crate::base::{Error, Message, Result, message};

/// What is inside any archives, or else the file itself, and its format. `wanted` names a zip's member.
pub fn unpack(
    mut file: File,
    mut format: Format,
    name: &str,
    wanted: Option<&str>,
) -> Result<(File, Format)> {
    const DEEPEST: usize = 2;

    let size = file.metadata().map_err(|cause| Error::io(name, cause))?.len();
    let room = Room(UNPACKED_BYTES.max(size.saturating_mul(UNPACKED_RATIO)));
    for _ in 0..DEEPEST {
        file = match format {
            Format::Gzip => room.spool(MultiGzDecoder::new(file), name)?,
            Format::Zip => match unzip(&file, name, wanted, room)? {
                Some(member) => member,
                None => return Ok((file, Format::Workbook)),
            },
            _ => break,
        };
        format = Format::of(&file, name)?;
    }
    if matches!(format, Format::Gzip | Format::Zip) {
        return Err(Error::data(format!(
            "{name}: it has archives more than {DEEPEST} deep: unpack it first"
        )));
    }
    Ok((file, format))
}

/// The bytes that an archive may unpack to.
#[derive(Clone, Copy)]
struct Room(u64);

impl Room {
    /// Gives the room that is left.
    fn unpack(self, source: impl Read, out: &mut impl io::Write, name: &str, left: u64) -> Result<u64> {
        let size = io::copy(&mut source.take(left + 1), out).map_err(|cause| damaged(name, cause))?;
        left.checked_sub(size).ok_or_else(|| {
            let most = self.0 >> 20;
            Error::data(format!("{name}: it unpacks to more than the limit of {most} MiB: unpack it first"))
        })
    }

    fn spool(self, source: impl Read, name: &str) -> Result<File> {
        let mut copy = tempfile::tempfile().map_err(|cause| Error::io(std::env::temp_dir(), cause))?;
        self.unpack(source, &mut copy, name, self.0).map(|_| copy)
    }
}

/// The archive's one file, or the array called `wanted`. `None` if the archive is a workbook.
fn unzip(file: &File, name: &str, wanted: Option<&str>, room: Room) -> Result<Option<File>> {
    let mut archive = ZipArchive::new(file).map_err(|cause| damaged(name, cause))?;
    let is_content = |member: &String| !member.ends_with('/') && !member.starts_with("__MACOSX/");
    let members: Vec<String> = archive.file_names().flatten().map(String::from).filter(is_content).collect();
    if members.iter().any(|member| member.starts_with("xl/workbook.") || member == "content.xml") {
        // The sizes that an archive states need not be true.
        let mut left = room.0;
        for member in &members {
            let member = archive.by_name(member).map_err(|cause| damaged(name, cause))?;
            left = room.unpack(member, &mut io::sink(), name, left)?;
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
            return Err(Error::data(message![
                format!("{name}: it holds {titles:?}: choose one with "),
                Message::setting("array")
            ]));
        }
    };
    let member = archive.by_name(&members[chosen]).map_err(|cause| damaged(name, cause))?;
    room.spool(member, name).map(Some)
}

fn damaged(name: &str, cause: impl Display) -> Error {
    Error::data(format!("{name}: the archive cannot be unpacked, and may be cut off: {cause}"))
}
