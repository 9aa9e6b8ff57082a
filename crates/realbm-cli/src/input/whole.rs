//! DATA as one set of rows, for the commands that need all of it at once.

use std::path::{Path, PathBuf};

use clap::Args;
use realbm::data::{Image, Layout, Patches, Placement, Rows};
use realbm::{Error, Result};

use super::rows::{Picked, Stack};
use super::{Input, Reader, name_of};

const USUAL_SIDE: usize = 8;

#[derive(Args)]
#[command(next_help_heading = "Reading images")]
pub struct PatchFlags {
    /// Pixels along a patch's side [default: 8]. With an array, says that its rows are such patches
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=64))]
    patch: Option<u16>,
    /// Model brightness alone [default: colour, if most images have it]
    #[arg(long, alias = "gray")]
    grey: bool,
}

impl Reader<'_> {
    /// The rows to fit. The first file decides the columns, and the others are matched to it.
    pub fn training_rows(self, paths: &[PathBuf], flags: &PatchFlags) -> Result<Stack> {
        let (path, side) = (&paths[0], flags.patch.map(usize::from));
        let first: Box<dyn Rows> = match self.open(path)? {
            Input::Pictures(pictures) => {
                let mut images = pictures.decode()?.collect::<Result<Vec<_>>>()?;
                images.extend(self.images(&paths[1..])?);
                return self.training_patches(images, flags).map(|patches| Stack::new(Box::new(patches)));
            }
            _ if flags.grey => {
                return Err(Error::setting(
                    "grey",
                    format!("is for images, and {} is not one", name_of(path)),
                ));
            }
            Input::Table(_) if side.is_some() => {
                return Err(Error::setting(
                    "patch",
                    format!("is for images, and {} is a table", name_of(path)),
                ));
            }
            Input::Table(table) => {
                let selection = table.choose(&self.flags.choice())?;
                self.announce(path, &selection);
                Box::new(table.read(&selection, &[])?)
            }
            Input::Array(array) => {
                let mut picked = Picked::new(array, &self.flags.choice())?;
                picked.layout = side.map_or(Ok(Layout::Unnamed), |side| patch_layout(side, &picked))?;
                picked.check(0..picked.len())?;
                Box::new(picked)
            }
        };
        let mut stack = Stack::new(first);
        for path in &paths[1..] {
            stack.push(self.matching(path, &stack.layout(), stack.width())?);
        }
        Ok(stack)
    }

    /// The rows of tables to fit, with the column `by` last, as a category. The first table decides its labels.
    pub fn training_rows_by(self, paths: &[PathBuf], by: &str) -> Result<Stack> {
        let Input::Table(table) = self.open(&paths[0])? else {
            return Err(Error::setting(
                "by",
                format!("is for tables, and {} is not one", name_of(&paths[0])),
            ));
        };
        let selection = table.choose_by(&self.flags.choice(), by)?;
        self.announce(&paths[0], &selection);
        let mut stack = Stack::new(Box::new(table.read(&selection, &[])?));
        for path in &paths[1..] {
            stack.push(self.matching(path, &stack.layout(), stack.width())?);
        }
        Ok(stack)
    }

    /// The rows of `paths` as a model of this layout and width reads them. Images are cut on a grid.
    pub fn rows_for(self, paths: &[PathBuf], layout: &Layout, width: usize) -> Result<Stack> {
        let mut stack = Stack::new(self.matching(&paths[0], layout, width)?);
        for path in &paths[1..] {
            stack.push(self.matching(path, layout, width)?);
        }
        Ok(stack)
    }

    pub(super) fn grid(self, path: &Path, images: Vec<Image>, layout: &Layout) -> Result<Patches> {
        let &Layout::Patches { side, channels } = layout else {
            return Err(Error::data(format!(
                "{}: it holds images, but the model is of a table",
                name_of(path)
            )));
        };
        images.iter().for_each(|image| self.warn_if_grey(path, image, layout));
        Patches::new(images, side, channels == 3, Placement::Grid, self.console.seed)
    }

    pub(super) fn warn_if_grey(self, path: &Path, image: &Image, layout: &Layout) {
        if matches!(layout, Layout::Patches { channels: 3, .. }) && image.shape()[2] == 1 {
            self.console.warn(&format!(
                "{}: the model is of colour patches, and is given a grey image",
                name_of(path)
            ));
        }
    }

    fn matching(self, path: &Path, layout: &Layout, width: usize) -> Result<Box<dyn Rows>> {
        Ok(match self.open(path)? {
            Input::Table(table) => {
                let selection = table.choose_for(layout, width, &self.flags.choice())?;
                self.announce(path, &selection);
                Box::new(table.read(&selection, &[])?)
            }
            Input::Array(array) => {
                let picked = Picked::matching(array, &self.flags.choice(), layout, width)?;
                picked.check(0..picked.len())?;
                Box::new(picked)
            }
            Input::Pictures(pictures) => {
                Box::new(self.grid(path, pictures.decode()?.collect::<Result<_>>()?, layout)?)
            }
        })
    }

    /// Every image of `paths`.
    pub fn images(self, paths: &[PathBuf]) -> Result<Vec<Image>> {
        let mut images = Vec::new();
        for path in paths {
            let Input::Pictures(pictures) = self.open(path)? else {
                return Err(Error::data(format!("{}: expected images, but it holds a table", name_of(path))));
            };
            images.extend(pictures.decode()?.collect::<Result<Vec<_>>>()?);
        }
        Ok(images)
    }

    /// Every image of `paths`, for a convolutional model to be fitted to.
    pub fn training_images(self, paths: &[PathBuf], flags: &PatchFlags) -> Result<Vec<Image>> {
        if flags.patch.is_some() {
            return Err(Error::setting("patch", "does not apply to the conv-ssrbm, which takes --kernel"));
        }
        let images = self.images(paths)?;
        let colour = self.in_colour(&images, flags);
        images.into_iter().map(|image| image.into_colour(colour)).collect()
    }

    /// Every image of `paths`, as a convolutional model of these channels reads it.
    pub fn whole_images(self, paths: &[PathBuf], channels: usize) -> Result<Vec<Image>> {
        let images = self.images(paths)?;
        if let Some(grey) = images.iter().find(|image| channels == 3 && image.shape()[2] == 1) {
            self.console
                .warn(&format!("{}: the model is of colour images, and is given a grey one", grey.name()));
        }
        images.into_iter().map(|image| image.into_colour(channels == 3)).collect()
    }

    fn training_patches(self, images: Vec<Image>, flags: &PatchFlags) -> Result<Patches> {
        let (colour, side) = (self.in_colour(&images, flags), flags.patch.map_or(USUAL_SIDE, usize::from));
        Patches::new(images, side, colour, Placement::Everywhere, self.console.seed)
    }

    fn in_colour(self, images: &[Image], flags: &PatchFlags) -> bool {
        let (count, coloured) = (images.len(), images.iter().filter(|image| image.has_colour()).count());
        let colour = !flags.grey && 2 * coloured > count;
        if !flags.grey && (1..count).contains(&coloured) {
            let choice = if colour { "in colour" } else { "as grey" };
            self.console
                .notice(format_args!("images with colour: {coloured} of {count}, so all are read {choice}"));
        }
        colour
    }
}

fn patch_layout(side: usize, rows: &dyn Rows) -> Result<Layout> {
    let (name, width, pixels) = (rows.source(), rows.width(), side * side);
    let channels = [1, 3].into_iter().find(|channels| channels * pixels == width).ok_or_else(|| {
        Error::setting(
            "patch",
            format!("{side} needs rows of {pixels} or {} entries, but {name} has {width}", 3 * pixels),
        )
    })?;
    Ok(Layout::Patches { side, channels })
}
