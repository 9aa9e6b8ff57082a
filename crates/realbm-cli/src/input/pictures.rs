//! Images, decoded one at a time: a file, a folder of them, or an array.

use std::fs;
use std::path::{Path, PathBuf};

use realbm::data::{Image, NpyArray};
use realbm::{Error, Result};

use crate::console::Console;

const ENDINGS: [&str; 5] = ["png", "jpg", "jpeg", "tif", "tiff"];

pub enum Pictures {
    Encoded { name: String, bytes: Vec<u8> },
    Files(Vec<PathBuf>),
    Array(NpyArray),
}

impl Pictures {
    pub fn in_folder(folder: &Path, console: &Console) -> Result<Self> {
        let (images, others) = list(folder)?;
        let name = folder.display();
        if images.is_empty() {
            return Err(Error::data(format!("{name}: the folder has no PNG, JPEG or TIFF images")));
        }
        if let Some(first) = others.first() {
            let (count, first) = (others.len(), first.display());
            console.notice(format_args!(
                "{name}: skipped files that are not PNG, JPEG or TIFF: {count}, such as {first}"
            ));
        }
        Ok(Self::Files(images))
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Files(paths) => paths.len(),
            Self::Array(array) if !matches!(array.shape(), [_, _, 3]) => array.shape()[0],
            _ => 1,
        }
    }

    pub fn decode(&self) -> Result<Box<dyn Iterator<Item = Result<Image>> + '_>> {
        Ok(match self {
            Self::Encoded { name, bytes } => Box::new(std::iter::once(Image::from_bytes(name, bytes))),
            Self::Files(paths) => Box::new(paths.iter().map(Image::open)),
            Self::Array(array) => Box::new(array.images()?.inspect(|_| array.release())),
        })
    }
}

/// The images and the other files of a folder and its subfolders, sorted by path. Hidden ones are passed over.
pub fn list(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut folders, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        let failed = |cause| Error::io(&folder, cause);
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            if !entry.file_name().to_string_lossy().starts_with('.') {
                // A link to a folder is not followed, since it could lead in a circle.
                let list =
                    if entry.file_type().map_err(failed)?.is_dir() { &mut folders } else { &mut files };
                list.push(entry.path());
            }
        }
    }
    files.sort();
    let is_image = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    Ok(files.into_iter().partition(is_image))
}
