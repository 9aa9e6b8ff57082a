//! An image or a stack of them, as a picture or a `.npy` array.

use std::io::Write;

use realbm::Error;
use realbm::data::{Image, Pixels};
use realbm::output::write_npy_header;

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

    /// An array gets this `shape`, or else one with no axis of length 1 for pages or channels.
    pub fn write(self, destination: &Destination, pages: Vec<Image>, shape: Option<&[usize]>) -> Outcome {
        destination.write_bytes(&match self {
            Self::Png => pages[0].to_png()?,
            Self::Jpeg => pages[0].to_jpeg()?,
            Self::Tiff => Image::stack_to_tiff(&pages)?,
            Self::Npy => return write_array(destination, pages, shape),
        })
    }
}

fn write_array(destination: &Destination, pages: Vec<Image>, shape: Option<&[usize]>) -> Outcome {
    let ([height, width, channels], levels) = (pages[0].shape(), pages[0].levels());
    if pages.iter().any(|page| (page.shape(), page.levels()) != ([height, width, channels], levels)) {
        return Err(
            Error::data("the pages differ in size or depth, so they need a .tif file and no array").into()
        );
    }
    let axes = [pages.len(), height, width, channels];
    let shape = shape.unwrap_or(&axes[usize::from(pages.len() == 1)..4 - usize::from(channels == 1)]);
    destination.write(|out: &mut dyn Write| {
        match levels {
            Some(256) => write_npy_header::<u8>(out, shape),
            Some(_) => write_npy_header::<u16>(out, shape),
            None => write_npy_header::<f32>(out, shape),
        }?;
        pages.into_iter().try_for_each(|page| match page.into_pixels() {
            Pixels::Eight(values) => out.write_all(&values),
            Pixels::Sixteen(values) => {
                values.iter().try_for_each(|value| out.write_all(&value.to_ne_bytes()))
            }
            Pixels::Float(values) => values.iter().try_for_each(|value| out.write_all(&value.to_ne_bytes())),
            _ => Err(std::io::Error::other("the image has a depth that an array cannot hold")),
        })
    })
}
