//! What `denoise` and `inpaint` share: the images, the prior, and the two outputs.

use std::path::{Path, PathBuf};

use clap::Args;
use realbm::data::{Image, Pixels};
use realbm::{Error, Restored, Restorer, Result, TableModel};

use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::input::{Pictures, is_standard_stream};
use crate::output::{Destination, PictureFormat as Format, is_same_place};

#[derive(Args)]
pub struct Restore {
    /// A PNG, JPEG or TIFF image, a TIFF stack or a .npy array; - is standard input
    image: PathBuf,
    /// The .png, .jpg, .tif or .npy file to write; - is a PNG on standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// A model of image patches [default: a built-in mPoT]
    #[arg(long, value_name = "MODEL")]
    prior: Option<PathBuf>,
    /// Also write each value's posterior standard deviation, in the image's own levels: .png, .tif or .npy
    #[arg(long, value_name = "FILE")]
    uncertainty: Option<PathBuf>,
}

/// A destination's errors speak of `--output`.
fn about_uncertainty(failure: Failure) -> Failure {
    match failure {
        Failure::Usage(message) => Failure::Usage(message.replacen("--output", "--uncertainty", 1)),
        other => other,
    }
}

impl Restore {
    /// `restore` is given each page, and which of its pixels the `mask` marks.
    pub fn run(
        self,
        console: &Console,
        mask: Option<&Path>,
        mut restore: impl FnMut(&Restorer<'_>, &Image, &[bool]) -> Result<Restored>,
    ) -> Outcome {
        if mask.is_some_and(is_standard_stream) && is_standard_stream(&self.image) {
            return Err(Failure::Usage("the image and --mask cannot both be standard input".to_owned()));
        }
        if self.uncertainty.as_deref().is_some_and(|other| is_same_place(other, &self.output)) {
            return Err(Failure::Usage("--output and --uncertainty must be different files".to_owned()));
        }
        let inputs =
            [Some(&*self.image), self.prior.as_deref(), mask].into_iter().flatten().map(Path::to_owned);
        let inputs = Vec::from_iter(inputs);
        let destination = Destination::new(Some(&self.output), &inputs, console)?;
        let pictures = Pictures::in_file(&self.image)?;
        let pages = pictures.pages(0)?;
        let count = pages.len();
        let format = Format::of(&destination, &Format::ENDINGS, count)?;
        let second = |path: &Path| {
            let destination = Destination::new(Some(path), &inputs, console)?;
            Format::of(&destination, Format::EXACT, count).map(|format| (destination, format))
        };
        let second = self.uncertainty.as_deref().map(second).transpose().map_err(about_uncertainty)?;
        let mask_file = mask.map(Pictures::in_file).transpose()?;
        let mut masks = mask_file.as_ref().map(|file| file.pages(0)).transpose()?;
        if let Some((path, found)) = mask.zip(masks.as_ref().map(|masks| masks.len()))
            && ![1, count].contains(&found)
        {
            let (mask, image) = (path.display(), self.image.display());
            return Err(
                Error::data(format!("{mask}: the mask has {found} pages, but {image} has {count}")).into()
            );
        }

        let (prior, mut restorer) =
            (self.prior.as_ref().map(TableModel::load).transpose()?, Restorer::default());
        (restorer.prior, restorer.uncertainty, restorer.seed) =
            (prior.as_ref(), second.is_some(), console.seed);
        let (mut results, mut spreads, mut marks) = (Vec::new(), Vec::new(), None);
        for image in pages {
            let image = image?;
            if let Some(losses) = format.losses(&image, mask.is_some()) {
                console.warn(&format!("{} cannot hold {losses}; a .tif file can", self.output.display()));
            }
            marks = masks.as_mut().and_then(Iterator::next).transpose()?.or(marks);
            let missing = marks.as_ref().map(|marks| marks.marks_on(&image)).transpose()?;
            // Only a stack needs its mask again.
            marks = marks.filter(|_| count > 1);
            let Restored { image, deviations, .. } =
                restore(&restorer, &image, &missing.unwrap_or_default())?;
            if let Some(((_, format), deviations)) = second.as_ref().zip(deviations) {
                spreads.push(match format {
                    Format::Npy => {
                        Image::from_pixels(image.name(), image.shape(), Pixels::Float(deviations))?
                    }
                    _ => image.picture_of(deviations)?,
                });
            }
            results.push(image);
        }
        let shape = if let Pictures::Array(array) = &pictures { Some(array.shape()) } else { None };
        format.write(&destination, results, shape)?;
        second.map_or(Ok(()), |(destination, format)| format.write(&destination, spreads, shape))
    }
}
