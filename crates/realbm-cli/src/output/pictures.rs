//! An image or a stack of them, as a picture or a `.npy` array.

use std::fs::File;
use std::io::{self, Seek, Write};

use realbm::data::{Image, Pixels};
use realbm::output::write_npy_header;
use realbm::{Error, TiffStack};

use super::Destination;
use crate::failure::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum PictureFormat {
    Png,
    Jpeg,
    Tiff,
    Npy,
}

impl PictureFormat {
    pub const ENDINGS: [(&str, Self); 6] = [
        ("png", Self::Png),
        ("tif", Self::Tiff),
        ("tiff", Self::Tiff),
        ("npy", Self::Npy),
        ("jpg", Self::Jpeg),
        ("jpeg", Self::Jpeg),
    ];
    /// Those that keep every level.
    pub const EXACT: &[(&str, Self)] = Self::ENDINGS.split_at(4).0;

    /// The one that the destination's ending picks, if it holds so many pages.
    pub fn of(destination: &Destination, known: &[(&str, Self)], pages: usize) -> Outcome<Self> {
        match destination.format(known)? {
            Self::Png | Self::Jpeg if pages > 1 => {
                Err(Error::setting("output", format!("must end in .tif or .npy, to hold {pages} pages"))
                    .into())
            }
            format => Ok(format),
        }
    }

    /// What a file of this format would lose of the result for `image`.
    pub fn losses(self, image: &Image, masked: bool) -> Option<String> {
        let jpeg = self == Self::Jpeg;
        let losses = [
            ((jpeg || self == Self::Npy) && image.has_alpha(), "its alpha"),
            (jpeg && image.levels() == Some(1 << 16), "its 16 bits"),
            ((jpeg || self == Self::Png) && image.levels().is_none(), "its floating-point values"),
            (jpeg && masked, "the exact pixels outside the mask"),
        ];
        let losses = Vec::from_iter(losses.into_iter().filter_map(|(lost, what)| lost.then_some(what)));
        (!losses.is_empty()).then(|| losses.join(" or "))
    }
}

/// The shape and the levels that every page of an array has.
type Form = ([usize; 3], Option<u32>);

enum Pages {
    Single(PictureFormat),
    Tiff(Box<TiffStack<File>>),
    Array(Form),
}

/// Pages on their way to a destination. They wait in a temporary file until all have come.
pub struct PictureWriter<'a> {
    destination: &'a Destination,
    spool: File,
    pages: Pages,
}

impl<'a> PictureWriter<'a> {
    /// For `count` pages like `first`. An array gets this `shape`, or else one with no axis of length 1 for pages or
    /// channels.
    pub fn new(
        destination: &'a Destination,
        format: PictureFormat,
        first: &Image,
        count: usize,
        shape: Option<&[usize]>,
    ) -> io::Result<Self> {
        let (mut spool, [height, width, channels]) = (destination.scratch_file()?, first.shape());
        let pages = match format {
            PictureFormat::Tiff => Pages::Tiff(Box::new(TiffStack::new(spool.try_clone()?, first, count)?)),
            PictureFormat::Npy => {
                let axes = [count, height, width, channels];
                let shape = shape.unwrap_or(&axes[usize::from(count == 1)..4 - usize::from(channels == 1)]);
                match first.levels() {
                    Some(256) => write_npy_header::<u8>(&mut spool, shape),
                    Some(_) => write_npy_header::<u16>(&mut spool, shape),
                    None => write_npy_header::<f32>(&mut spool, shape),
                }?;
                Pages::Array((first.shape(), first.levels()))
            }
            single => Pages::Single(single),
        };
        Ok(Self { destination, spool, pages })
    }

    pub fn add(&mut self, page: Image) -> Outcome {
        let bytes = match &mut self.pages {
            Pages::Tiff(stack) => {
                return Ok(stack.add(&page).map_err(|cause| self.destination.failed(cause))?);
            }
            Pages::Single(PictureFormat::Jpeg) => page.to_jpeg()?,
            Pages::Single(_) => page.to_png()?,
            Pages::Array(form) if *form != (page.shape(), page.levels()) => {
                let problem = "the pages differ in size or depth, so they need a .tif file and no array";
                return Err(Error::data(problem).into());
            }
            Pages::Array(_) => match page.into_pixels() {
                Pixels::Eight(values) => values,
                Pixels::Sixteen(values) => values.into_iter().flat_map(u16::to_ne_bytes).collect(),
                Pixels::Float(values) => values.into_iter().flat_map(f32::to_ne_bytes).collect(),
                _ => return Err(Error::data("the image has a depth that an array cannot hold").into()),
            },
        };
        Ok(self.spool.write_all(&bytes).map_err(|cause| self.destination.failed(cause))?)
    }

    pub fn finish(mut self) -> Outcome {
        self.spool.rewind()?;
        self.destination.write(|out| io::copy(&mut self.spool, out).map(drop))
    }
}
