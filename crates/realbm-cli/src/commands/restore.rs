//! What `denoise` and `inpaint` share: the image, the prior, and the two outputs.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use realbm::data::{Image, Pixels};
use realbm::{Error, Restored, Restorer, Result, TableModel};

use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;
use crate::output::{Destination, Number, is_same_place};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Png,
    Jpeg,
    Tiff,
}

const PICTURES: [(&str, Format); 5] = [
    ("png", Format::Png),
    ("jpg", Format::Jpeg),
    ("jpeg", Format::Jpeg),
    ("tif", Format::Tiff),
    ("tiff", Format::Tiff),
];
/// `None` is an array.
const DEVIATIONS: [(&str, Option<Format>); 4] =
    [("png", Some(Format::Png)), ("tif", Some(Format::Tiff)), ("tiff", Some(Format::Tiff)), ("npy", None)];

#[derive(Args)]
pub struct Restore {
    /// A PNG, JPEG or TIFF image; - is standard input
    image: PathBuf,
    /// The .png, .jpg or .tif file to write; - is a PNG on standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// A model of image patches [default: a built-in mPoT]
    #[arg(long, value_name = "MODEL")]
    prior: Option<PathBuf>,
    /// Also write each value's posterior standard deviation, in the image's own levels: .png, .tif or .npy
    #[arg(long, value_name = "FILE")]
    uncertainty: Option<PathBuf>,
}

pub fn read_image(path: &Path) -> Result<Image> {
    const NAME: &str = "standard input";
    if !is_standard_stream(path) {
        return Image::open(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|cause| Error::io(NAME, cause))?;
    Image::from_bytes(NAME, &bytes)
}

impl Format {
    fn encode(self, image: &Image) -> Result<Vec<u8>> {
        match self {
            Self::Png => image.to_png(),
            Self::Jpeg => image.to_jpeg(),
            Self::Tiff => image.to_tiff(),
        }
    }

    /// What a file of this format would lose of the result for `image`.
    fn losses(self, image: &Image, masked: bool) -> Vec<&'static str> {
        let jpeg = self == Self::Jpeg;
        let losses = [
            (jpeg && image.has_alpha(), "its alpha"),
            (jpeg && image.levels() == Some(1 << 16), "its 16 bits"),
            (self != Self::Tiff && image.levels().is_none(), "its floating-point values"),
            (jpeg && masked, "the exact pixels outside the mask"),
        ];
        losses.into_iter().filter_map(|(lost, what)| lost.then_some(what)).collect()
    }
}

/// Standard deviations as a picture of the image's own depth, rounded to whole levels.
fn picture_of(deviations: Vec<f32>, like: &Image) -> Result<Image> {
    let pixels = match like.levels() {
        Some(256) => Pixels::Eight(deviations.iter().map(|deviation| deviation.round() as u8).collect()),
        Some(_) => Pixels::Sixteen(deviations.iter().map(|deviation| deviation.round() as u16).collect()),
        None => Pixels::Float(deviations),
    };
    Image::from_pixels("the uncertainty", like.shape(), pixels)
}

/// A destination's errors speak of `--output`.
fn about_uncertainty(failure: Failure) -> Failure {
    match failure {
        Failure::Usage(message) => Failure::Usage(message.replacen("--output", "--uncertainty", 1)),
        other => other,
    }
}

impl Restore {
    pub fn run(
        self,
        console: &Console,
        mask: Option<&Path>,
        restore: impl FnOnce(&Restorer<'_>, &Image) -> Result<Restored>,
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
        let format = destination.format(&PICTURES)?;
        let second = |path: &Path| {
            let destination = Destination::new(Some(path), &inputs, console)?;
            destination.format(&DEVIATIONS).map(|format| (destination, format))
        };
        let second = self.uncertainty.as_deref().map(second).transpose().map_err(about_uncertainty)?;

        let (prior, image) =
            (self.prior.as_ref().map(TableModel::load).transpose()?, read_image(&self.image)?);
        let losses = format.losses(&image, mask.is_some());
        if !losses.is_empty() {
            let (name, losses) = (self.output.display(), losses.join(" or "));
            console.warn(&format!("{name} cannot hold {losses}; a .tif file can"));
        }
        let mut restorer = Restorer::default();
        (restorer.prior, restorer.uncertainty, restorer.seed) =
            (prior.as_ref(), second.is_some(), console.seed);
        let Restored { image: restored, deviations, .. } = restore(&restorer, &image)?;
        drop(image);

        destination.write_bytes(&format.encode(&restored)?)?;
        match second.zip(deviations) {
            Some(((destination, Some(format)), deviations)) => {
                let picture = picture_of(deviations, &restored)?;
                destination.write_bytes(&format.encode(&picture)?)
            }
            Some(((destination, None), deviations)) => destination.write(|mut out| {
                let shape = restored.shape();
                f32::WRITE_HEADER(out, &shape[..if shape[2] == 1 { 2 } else { 3 }])?;
                deviations.iter().try_for_each(|deviation| deviation.write_bytes(&mut out))
            }),
            None => Ok(()),
        }
    }
}
