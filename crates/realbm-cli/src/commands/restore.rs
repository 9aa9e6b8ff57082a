//! What `denoise` and `inpaint` share: the images, the prior, and the two outputs. One page is held at a time.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use realbm::data::{Image, Pixels};
use realbm::{Context, Error, Restored, Restorer, Result, TableModel};

use super::batch::Files;
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::input::Pictures;
use crate::output::{Destination, PictureFormat as Format, PictureWriter};

#[derive(Args)]
pub struct Restore {
    /// A PNG, JPEG or TIFF image, a TIFF stack, a .npy array or a folder of images; - is standard input
    image: PathBuf,
    /// The .png, .jpg, .tif or .npy file to write, or a folder for a folder; - is a PNG on standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// A model of image patches [default: a built-in mPoT]
    #[arg(long, value_name = "MODEL")]
    prior: Option<PathBuf>,
    /// Also write each value's posterior standard deviation, in the image's own levels: .png, .tif or .npy
    #[arg(long, value_name = "FILE")]
    uncertainty: Option<PathBuf>,
}

/// What a command does with a page, given which of its pixels the mask marks.
type Work<'a> = dyn FnMut(Restorer<'_>, &Image, &[bool], &Context) -> Result<Restored> + 'a;

/// A command's files and prior.
pub struct Batch<'a> {
    request: &'a Restore,
    files: Vec<Files>,
    pub prior: Option<TableModel>,
    console: &'a Console,
}

/// Where one file's results go.
struct Outputs {
    count: usize,
    image: (Destination, Format),
    uncertainty: Option<(Destination, Format)>,
}

/// A destination's errors speak of `--output`.
fn about_uncertainty(failure: Failure) -> Failure {
    match failure {
        Failure::Usage(message) => Failure::Usage(message.replacen("--output", "--uncertainty", 1)),
        other => other,
    }
}

impl Restore {
    pub fn open<'a>(&'a self, mask: Option<&Path>, console: &'a Console) -> Outcome<Batch<'a>> {
        let Self { image, output, uncertainty, prior } = self;
        let asked = Files {
            image: image.clone(),
            mask: mask.map(Path::to_owned),
            output: output.clone(),
            uncertainty: uncertainty.clone(),
        };
        let batch = Batch {
            request: self,
            files: asked.each(console)?,
            prior: prior.as_ref().map(TableModel::load).transpose()?,
            console,
        };
        if !image.is_dir() {
            batch.outputs(&batch.files[0], &Pictures::in_file(image)?)?;
        }
        Ok(batch)
    }
}

impl Batch<'_> {
    pub fn restorer(&self) -> Restorer<'_> {
        let mut restorer = Restorer::default();
        (restorer.prior, restorer.seed) = (self.prior.as_ref(), self.console.seed);
        restorer.uncertainty = self.request.uncertainty.is_some();
        restorer
    }

    /// Hand `take` every page. Those of a folder that cannot be read are left for [`run`](Self::run) to name.
    pub fn with_pages<T>(
        &self,
        take: impl FnOnce(&mut dyn Iterator<Item = Result<Image>>) -> Result<T>,
    ) -> Result<T> {
        if !self.request.image.is_dir() {
            return take(&mut Pictures::in_file(&self.request.image)?.pages(0)?);
        }
        let all = Pictures::Files(self.files.iter().map(|files| files.image.clone()).collect());
        take(&mut (0..self.files.len()).flat_map(|file| all.pages(file)).flatten().filter(Result::is_ok))
    }

    /// Restore every file. In a folder, one that fails is named and the others go on.
    pub fn run(&self, stage: &'static str, work: &mut Work<'_>) -> Outcome {
        if !self.request.image.is_dir() {
            return self.restore(&self.files[0], (stage, 0.0..1.0), work);
        }
        let (count, mut failed) = (self.files.len(), 0);
        for (done, files) in self.files.iter().enumerate() {
            files.make_room()?;
            match self.restore(
                files,
                (stage, done as f64 / count as f64..(done + 1) as f64 / count as f64),
                work,
            ) {
                Err(failure) if failure.is_about_the_data() => {
                    self.console.error(failure);
                    failed += 1;
                }
                outcome => outcome?,
            }
        }
        self.console.notice(format_args!(
            "wrote {} of {count} files to {}",
            count - failed,
            self.request.output.display()
        ));
        if failed > 0 {
            Err(Error::data(format!("{failed} of the {count} files could not be restored")).into())
        } else {
            Ok(())
        }
    }

    fn outputs(&self, files: &Files, pictures: &Pictures) -> Outcome<Outputs> {
        let inputs = [Some(&files.image), self.request.prior.as_ref(), files.mask.as_ref()];
        let (inputs, count) =
            (Vec::from_iter(inputs.into_iter().flatten().cloned()), pictures.pages(0)?.len());
        let open = |path: &Path, known: &[(&str, Format)]| {
            let destination = Destination::new(Some(path), &inputs, self.console)?;
            Format::of(&destination, known, count).map(|format| (destination, format))
        };
        let image = open(&files.output, &Format::ENDINGS)?;
        let uncertainty = files.uncertainty.as_deref().map(|path| open(path, Format::EXACT)).transpose();
        Ok(Outputs { count, image, uncertainty: uncertainty.map_err(about_uncertainty)? })
    }

    /// `part` is the file's share of the `stage`'s progress.
    fn restore(
        &self,
        files: &Files,
        (stage, part): (&'static str, Range<f64>),
        work: &mut Work<'_>,
    ) -> Outcome {
        let (pictures, console) = (Pictures::in_file(&files.image)?, self.console);
        let Outputs { count, image: first, uncertainty: second } = self.outputs(files, &pictures)?;
        let mask_file = files.mask.as_deref().map(Pictures::in_file).transpose()?;
        let mut masks = mask_file.as_ref().map(|file| file.pages(0)).transpose()?;
        if let Some((path, found)) = files.mask.as_ref().zip(masks.as_ref().map(|masks| masks.len()))
            && ![1, count].contains(&found)
        {
            let (mask, image) = (path.display(), files.image.display());
            return Err(
                Error::data(format!("{mask}: the mask has {found} pages, but {image} has {count}")).into()
            );
        }

        let shape = if let Pictures::Array(array) = &pictures { Some(array.shape()) } else { None };
        let (mut writers, mut marks) = (Vec::new(), None);
        for (done, image) in pictures.pages(0)?.enumerate() {
            let image = image?;
            if let Some(losses) = first.1.losses(&image, files.mask.is_some()) {
                console.warn(&format!("{} cannot hold {losses}; a .tif file can", files.output.display()));
            }
            marks = masks.as_mut().and_then(Iterator::next).transpose()?.or(marks);
            let missing = marks.as_ref().map(|marks| marks.marks_on(&image)).transpose()?;
            // Only a stack needs its mask again.
            marks = marks.filter(|_| count > 1);
            let place = |page: usize| part.start + (part.end - part.start) * page as f64 / count as f64;
            let context = match count * self.files.len() {
                1 => console.context(),
                _ => console.context_within(stage, place(done)..place(done + 1)),
            };
            let Restored { image, deviations, .. } =
                work(self.restorer(), &image, &missing.unwrap_or_default(), &context)?;
            let spread = second.as_ref().zip(deviations).map(|((_, format), deviations)| match format {
                Format::Npy => Image::from_pixels(image.name(), image.shape(), Pixels::Float(deviations)),
                _ => image.picture_of(deviations),
            });
            let results = [Some(image), spread.transpose()?].into_iter().flatten();
            for (index, (page, (destination, format))) in
                results.zip([&first].into_iter().chain(&second)).enumerate()
            {
                if done == 0 {
                    writers.push(PictureWriter::new(destination, *format, &page, count, shape)?);
                }
                writers[index].add(page)?;
            }
        }
        writers.into_iter().try_for_each(PictureWriter::finish)
    }
}
