//! Images, decoded one at a time: a file's pages, a folder of files, or an array.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use realbm::data::{Image, NpyArray};
use realbm::{Error, Pages, Result};

use super::{name_of, seekable};
use crate::console::Console;

const ENDINGS: [&str; 5] = ["png", "jpg", "jpeg", "tif", "tiff"];
/// Small images come in batches of this many pixels, to keep every core busy.
const BATCH_PIXELS: usize = 1 << 16;

pub enum Pictures {
    Encoded { name: String, bytes: Vec<u8> },
    Open { name: String, file: File },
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

    /// A file that can only be of images, so that an array of two axes is one.
    pub fn in_file(path: &Path) -> Result<Self> {
        let (name, mut start) = (name_of(path), Vec::new());
        let read =
            seekable(path).and_then(|file| from_start(&file)?.take(6).read_to_end(&mut start).map(|_| file));
        let file = read.map_err(|cause| Error::io(&name, cause))?;
        if start == b"\x93NUMPY" {
            NpyArray::from_file(&file, &name).map(Self::Array)
        } else {
            Ok(Self::Open { name, file })
        }
    }

    /// The images of one of the files.
    pub fn pages(&self, file: usize) -> Result<Box<dyn ExactSizeIterator<Item = Result<Image>> + '_>> {
        Ok(match self {
            Self::Encoded { name, bytes } => Box::new(Pages::from_bytes(name, bytes)?),
            Self::Open { name, file } => {
                Box::new(Pages::from_file(name, from_start(file).map_err(|cause| Error::io(name, cause))?)?)
            }
            Self::Files(paths) => Box::new(Pages::open(&paths[file])?),
            Self::Array(array) => Box::new(array.images()?.inspect(|_| array.release())),
        })
    }

    /// Hand `take` each image, and its place among them all, from 0 to 1.
    pub fn each(&self, take: &mut dyn FnMut(Image, Range<f64>) -> Result<()>) -> Result<()> {
        let files = if let Self::Files(paths) = self { paths.len() } else { 1 };
        for file in 0..files {
            let pages = self.pages(file)?;
            let count = pages.len() as f64;
            let place = |page: usize| (file as f64 + page as f64 / count) / files as f64;
            for (page, image) in pages.enumerate() {
                take(image?, place(page)..place(page + 1))?;
            }
        }
        Ok(())
    }

    /// Hand `take` one large image or a few small ones at a time, and the share that is then done.
    pub fn in_batches(&self, take: &mut dyn FnMut(Vec<Image>, f64) -> Result<()>) -> Result<()> {
        let (mut images, mut pixels) = (Vec::new(), 0);
        self.each(&mut |image, place| {
            pixels += image.shape()[0] * image.shape()[1];
            images.push(image);
            if pixels < BATCH_PIXELS {
                return Ok(());
            }
            pixels = 0;
            take(std::mem::take(&mut images), place.end)
        })?;
        if images.is_empty() { Ok(()) } else { take(images, 1.0) }
    }

    pub fn all(&self) -> Result<Vec<Image>> {
        let mut images = Vec::new();
        self.each(&mut |image, _| {
            images.push(image);
            Ok(())
        })?;
        Ok(images)
    }
}

fn from_start(file: &File) -> io::Result<File> {
    let mut file = file.try_clone()?;
    file.rewind().map(|()| file)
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
