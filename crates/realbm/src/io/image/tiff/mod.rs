//! TIFF files: which of their directories are pages.

mod colours;
mod page;
mod write;

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, Read, Seek, SeekFrom};

use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;

pub use self::write::{TiffStack, write};
use super::Attempt;
use crate::data::Image;

/// The bits of `NewSubfileType` that mark a smaller copy, or a mask.
const NO_PAGE: u32 = 0b101;

pub trait Source: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> Source for T {}

/// A file's bytes. The decoder knows nothing of `FillOrder`, so they can be read with their bits reversed.
struct Bytes<'a> {
    cursor: Box<dyn Source + 'a>,
    length: usize,
    reversed: bool,
}

impl Bytes<'_> {
    fn part(&mut self, start: u64, length: u64) -> Attempt<Vec<u8>> {
        if start.saturating_add(length) > self.length as u64 {
            return Err("it is cut off".into());
        }
        let mut bytes = vec![0; length as usize];
        self.cursor.seek(SeekFrom::Start(start))?;
        Ok(self.cursor.read_exact(&mut bytes).map(|()| bytes)?)
    }
}

impl Read for Bytes<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.cursor.read(out)?;
        if self.reversed {
            out[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(count)
    }
}

impl Seek for Bytes<'_> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(place)
    }
}

pub struct Stack<'a> {
    decoder: Decoder<Bytes<'a>>,
    /// The directory that the decoder is at, and those of the pages to come.
    at: usize,
    pages: VecDeque<usize>,
}

impl<'a> Stack<'a> {
    pub fn new(mut cursor: Box<dyn Source + 'a>) -> Attempt<Self> {
        let (mut limits, length) = (Limits::default(), usize::try_from(cursor.seek(SeekFrom::End(0))?)?);
        limits.intermediate_buffer_size = length;
        cursor.rewind()?;
        let mut decoder = Decoder::new(Bytes { cursor, length, reversed: false })?.with_limits(limits);
        let (mut next, mut seen, mut pages) = (decoder.ifd_pointer(), BTreeSet::new(), VecDeque::new());
        while let Some(pointer) = next {
            if !seen.insert(pointer.0) {
                return Err("its pages run in a circle".into());
            }
            let lost = |_| format!("it is cut off or damaged after page {}", pages.len());
            let directory = decoder.read_directory(pointer).map_err(lost)?;
            let kind =
                decoder.read_directory_tags(&directory).find_tag_unsigned::<u32>(Tag::NewSubfileType)?;
            if kind.unwrap_or(0) & NO_PAGE == 0 {
                pages.push_back(seen.len() - 1);
            }
            next = directory.next();
        }
        if pages.is_empty() {
            pages.push_back(0);
        }
        // ImageJ gives a large stack one directory, and says in words how many pages follow.
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
        let stated = description.lines().find_map(|line| line.strip_prefix("images=")?.parse::<usize>().ok());
        if let Some(stated) = stated.filter(|&stated| stated > 1 && seen.len() == 1) {
            let (width, height) = decoder.dimensions()?;
            if length / stated >= width as usize * height as usize {
                return Err(format!(
                    "it is an ImageJ stack that lists 1 of its {stated} pages; save it as a BigTIFF"
                )
                .into());
            }
        }
        Ok(Self { decoder, at: 0, pages })
    }

    /// How many are left.
    pub fn pages(&self) -> usize {
        self.pages.len()
    }

    pub fn next_page(&mut self, name: &str) -> Attempt<Image> {
        let wanted = self.pages.pop_front().ok_or("it has no more pages")?;
        // What lies between two pages need not be readable.
        let mut arrival = Ok(());
        while self.at < wanted {
            (self.at, arrival) = (self.at + 1, self.decoder.next_image());
        }
        arrival?;
        page::read(name, &mut self.decoder)
    }
}
