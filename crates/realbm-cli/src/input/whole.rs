//! DATA as one set of rows, as a fitted model reads it, for the commands that need all of it at once.

use std::path::{Path, PathBuf};

use realbm::data::{Image, Layout, Patches, Placement, Rows};
use realbm::{Error, Result};

use super::rows::{Picked, Stack};
use super::{Input, Reader, name_of};

impl Reader<'_> {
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
        Ok(match self.open_for(path, Some(layout), None)? {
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

    /// Every image of `paths`, as a convolutional model of these channels reads it.
    pub fn whole_images(self, paths: &[PathBuf], channels: usize) -> Result<Vec<Image>> {
        let images = self.images(paths)?;
        if let Some(grey) = images.iter().find(|image| channels == 3 && image.shape()[2] == 1) {
            self.console
                .warn(&format!("{}: the model is of colour images, and is given a grey one", grey.name()));
        }
        images.into_iter().map(|image| image.into_colour(channels == 3)).collect()
    }
}
