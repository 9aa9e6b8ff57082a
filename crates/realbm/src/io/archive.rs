//! gzip, tar and zip, which `.npz` is.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::formats::Format;
use crate::base::limits::{UNPACKED_BYTES, UNPACKED_RATIO};
use crate::base::{Error, Message, Result, message};

/// What is inside any archives, or else the file itself, and its format. `wanted` names a member.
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
            Format::Tar => untar(&file, name, wanted, room)?,
            _ => break,
        };
        format = Format::of(&file, name)?;
    }
    if matches!(format, Format::Gzip | Format::Zip | Format::Tar) {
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
    let members: Vec<String> =
        archive.file_names().flatten().map(String::from).filter(|member| is_content(member)).collect();
    if members.iter().any(|member| member.starts_with("xl/workbook.") || member == "content.xml") {
        // The sizes that an archive states need not be true.
        let mut left = room.0;
        for member in &members {
            let member = archive.by_name(member).map_err(|cause| damaged(name, cause))?;
            left = room.unpack(member, &mut io::sink(), name, left)?;
        }
        return Ok(None);
    }
    let chosen = &members[choose(&members, name, wanted)?];
    room.spool(archive.by_name(chosen).map_err(|cause| damaged(name, cause))?, name).map(Some)
}

/// The archive's one file, or the one called `wanted`.
fn untar(mut file: &File, name: &str, wanted: Option<&str>, room: Room) -> Result<File> {
    let (mut archive, mut members, mut places) = (tar::Archive::new(file), Vec::new(), Vec::new());
    for entry in archive.entries_with_seek().map_err(|cause| damaged(name, cause))? {
        let entry = entry.map_err(|cause| damaged(name, cause))?;
        let member = String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned();
        if entry.header().entry_type().is_file() && is_content(&member) {
            members.push(member);
            places.push((entry.raw_file_position(), entry.size()));
        }
    }
    let (start, size) = places[choose(&members, name, wanted)?];
    file.seek(io::SeekFrom::Start(start)).map_err(|cause| damaged(name, cause))?;
    let mut member = file.take(size);
    let copy = room.spool(&mut member, name)?;
    if member.limit() > 0 { Err(damaged(name, "its file ends early")) } else { Ok(copy) }
}

/// Not a folder, nor what macOS adds beside a file.
fn is_content(member: &str) -> bool {
    let last = member.rsplit('/').next().unwrap_or_default();
    !(last.is_empty() || last.starts_with("._") || last == ".DS_Store" || member.starts_with("__MACOSX/"))
}

/// The position of the only member, or of the one called `wanted`.
fn choose(members: &[String], name: &str, wanted: Option<&str>) -> Result<usize> {
    let titles: Vec<&str> =
        members.iter().map(|member| member.strip_suffix(".npy").unwrap_or(member)).collect();
    match (wanted, titles.len()) {
        (Some(wanted), _) => titles.iter().position(|&title| title == wanted).ok_or_else(|| {
            Error::setting("array", format!("names {wanted:?}, which {name} lacks; it has {titles:?}"))
        }),
        (None, 0) => Err(Error::data(format!("{name}: the archive is empty"))),
        (None, 1) => Ok(0),
        (None, _) => Err(Error::data(message![
            format!("{name}: it holds {titles:?}: choose one with "),
            Message::setting("array")
        ])),
    }
}

fn damaged(name: &str, cause: impl Display) -> Error {
    Error::data(format!("{name}: the archive cannot be unpacked, and may be cut off: {cause}"))
}
