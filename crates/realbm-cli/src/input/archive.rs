//! gzip and zip, which `.npz` is.

use std::fmt::Display;
use std::fs::File;

use flate2::read::MultiGzDecoder;
use realbm::{Error, Result};
use zip::ZipArchive;

use super::spool;

pub fn gunzip(file: File, name: &str) -> Result<File> {
    spool(&mut MultiGzDecoder::new(file)).map_err(|cause| damaged(name, cause))
}

/// The archive's one file, or the array called `wanted`. `None` if the archive is a workbook.
pub fn unzip(file: &File, name: &str, wanted: Option<&str>) -> Result<Option<File>> {
    let mut archive = ZipArchive::new(file).map_err(|cause| damaged(name, cause))?;
    let is_content = |member: &String| !member.ends_with('/') && !member.starts_with("__MACOSX/");
    let members: Vec<String> = archive.file_names().flatten().map(String::from).filter(is_content).collect();
    if members.iter().any(|member| member.starts_with("xl/workbook.") || member == "content.xml") {
        return Ok(None);
    }
    let titles: Vec<&str> =
        members.iter().map(|member| member.strip_suffix(".npy").unwrap_or(member)).collect();
    let chosen = match (wanted, titles.len()) {
        (Some(wanted), _) => titles.iter().position(|&title| title == wanted).ok_or_else(|| {
            Error::setting("array", format!("names {wanted:?}, which {name} lacks; it has {titles:?}"))
        })?,
        (None, 0) => return Err(Error::Data(format!("{name}: the archive is empty"))),
        (None, 1) => 0,
        (None, _) => {
            return Err(Error::Data(format!("{name}: it holds {titles:?}: choose one with --array")));
        }
    };
    let mut member = archive.by_name(&members[chosen]).map_err(|cause| damaged(name, cause))?;
    spool(&mut member).map(Some).map_err(|cause| damaged(name, cause))
}

fn damaged(name: &str, cause: impl Display) -> Error {
    Error::Data(format!("{name}: the archive cannot be unpacked, and may be cut off: {cause}"))
}
