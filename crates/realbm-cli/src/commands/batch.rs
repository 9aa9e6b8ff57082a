//! The files that a restoring command reads and writes: one image or stack, or a folder of them.

use std::fs;
use std::path::{Path, PathBuf};

use realbm::{Error, Result};

use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::input::{Pictures, is_standard_stream};
use crate::output::is_same_place;

/// One file to restore, and those that go with it.
#[derive(Clone)]
pub struct Files {
    pub image: PathBuf,
    pub mask: Option<PathBuf>,
    pub output: PathBuf,
    pub uncertainty: Option<PathBuf>,
}

/// Whether `inner` is `outer` or lies under it, present or not.
fn is_within(inner: &Path, outer: &Path) -> bool {
    std::path::absolute(inner).is_ok_and(|inner| inner.ancestors().any(|folder| is_same_place(folder, outer)))
}

fn images_in(folder: &Path, console: &Console) -> Result<Vec<PathBuf>> {
    Ok(if let Pictures::Files(paths) = Pictures::in_folder(folder, console)? { paths } else { Vec::new() })
}

impl Files {
    /// These themselves, or if the image is a folder, each of its images with the same name in the other folders.
    pub fn each(self, console: &Console) -> Outcome<Vec<Self>> {
        if self.mask.as_deref().is_some_and(is_standard_stream) && is_standard_stream(&self.image) {
            return Err(Failure::Usage("the image and --mask cannot both be standard input".to_owned()));
        }
        if self.uncertainty.as_deref().is_some_and(|other| is_same_place(other, &self.output)) {
            return Err(Failure::Usage("--output and --uncertainty must be different files".to_owned()));
        }
        if !self.image.is_dir() {
            return Ok(vec![self]);
        }
        let mask_folder = self.mask.as_deref().filter(|mask| mask.is_dir());
        for (flag, folder) in [("output", Some(&self.output)), ("uncertainty", self.uncertainty.as_ref())] {
            let Some(folder) = folder else { continue };
            let is_a_picture = folder.extension().is_some_and(|ending| {
                crate::output::PictureFormat::ENDINGS
                    .iter()
                    .any(|(known, _)| ending.eq_ignore_ascii_case(known))
            });
            if is_standard_stream(folder) || folder.is_file() || is_a_picture && !folder.is_dir() {
                return Err(Error::setting(
                    flag,
                    format!("must be a folder, as {} is", self.image.display()),
                )
                .into());
            }
            let mut inputs = [Some(&*self.image), mask_folder].into_iter().flatten();
            if let Some(input) = inputs.find(|input| {
                is_within(folder, input) || is_within(input, folder) && self.collides(folder, input)
            }) {
                return Err(Error::setting(
                    flag,
                    format!("would write into {}, which is an input", input.display()),
                )
                .into());
            }
        }
        let masks = mask_folder.map(|folder| images_in(folder, console)).transpose()?.unwrap_or_default();
        let of_image = |image: PathBuf| {
            let name = image.strip_prefix(&self.image).unwrap_or(&image).to_owned();
            let own_mask = |folder: &Path| {
                let wanted = folder.join(&name);
                let alike = || {
                    masks.iter().find(|mask| mask.with_extension("") == wanted.with_extension("")).cloned()
                };
                wanted.is_file().then(|| wanted.clone()).or_else(alike).ok_or_else(|| {
                    Error::data(format!("{}: it has no mask for {}", folder.display(), name.display()))
                })
            };
            Ok(Self {
                mask: mask_folder.map(own_mask).transpose()?.or_else(|| self.mask.clone()),
                output: self.output.join(&name),
                uncertainty: self
                    .uncertainty
                    .as_ref()
                    .map(|folder| folder.join(&name).with_added_extension("npy")),
                image,
            })
        };
        images_in(&self.image, console)?.into_iter().map(of_image).collect()
    }

    /// Whether a subfolder of the images, copied to `folder`, would be `input`, which lies under that.
    fn collides(&self, folder: &Path, input: &Path) -> bool {
        let (Ok(folder), Ok(input)) = (folder.canonicalize(), input.canonicalize()) else { return false };
        input.strip_prefix(folder).is_ok_and(|rest| self.image.join(rest).is_dir())
    }

    /// Make the folders of the outputs.
    pub fn make_room(&self) -> Result<()> {
        let mut folders = [Some(&self.output), self.uncertainty.as_ref()]
            .into_iter()
            .flatten()
            .filter_map(|path| path.parent());
        folders.try_for_each(|folder| fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause)))
    }
}
