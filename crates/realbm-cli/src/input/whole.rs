//! DATA as one set of rows, as a fitted model reads it, for the commands that need all of it at once.

use std::path::{Path, PathBuf};

use realbm::conv::ConvModel;
use realbm::data::{Image, Layout, Patches, Placement, Rows};
use realbm::{Error, Result};

use super::rows::{Picked, Stack};
use super::{Input, Pictures, Reader, name_of};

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
            Input::Pictures(pictures) => Box::new(self.grid(path, pictures.all()?, layout)?),
        })
    }

    fn pictures(self, path: &Path) -> Result<Pictures> {
        match self.open(path)? {
            Input::Pictures(pictures) => Ok(pictures),
            _ => Err(Error::data(format!("{}: expected images, but it holds a table", name_of(path)))),
        }
    }

    /// Every image of `paths`.
    pub fn images(self, paths: &[PathBuf]) -> Result<Vec<Image>> {
        let mut images = Vec::new();
        for path in paths {
            images.extend(self.pictures(path)?.all()?);
        }
        Ok(images)
    }

    /// The same, with the colours of another, and on the 0 to 1 scale if that has levels.
    pub fn images_like(self, paths: &[PathBuf], other: &Image) -> Result<Vec<Image>> {
        let alike = |image: Image| {
            if other.levels().is_some() { image.on_unit_scale() } else { image }
                .into_colour(other.shape()[2] == 3)
        };
        self.images(paths)?.into_iter().map(alike).collect()
    }

    /// Every image of `paths`, as a convolutional model reads it.
    pub fn whole_images(self, paths: &[PathBuf], model: &ConvModel) -> Result<Vec<Image>> {
        self.images(paths)?.into_iter().map(|image| self.adapted(image, model)).collect()
    }

    /// The same, with only one large image or a few small ones in memory at a time.
    pub fn image_batches(
        self,
        paths: &[PathBuf],
        model: &ConvModel,
        take: &mut dyn FnMut(Vec<Image>) -> Result<()>,
    ) -> Result<()> {
        for (index, path) in paths.iter().enumerate() {
            self.pictures(path)?.in_batches(&mut |images, done| {
                take(images.into_iter().map(|image| self.adapted(image, model)).collect::<Result<_>>()?)?;
                self.console.progress("working", (index as f64 + done) / paths.len() as f64);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn adapted(self, image: Image, model: &ConvModel) -> Result<Image> {
        if model.channels() == 3 && image.shape()[2] == 1 {
            self.console.warn("the model is of colour images, and is given grey ones");
        }
        model.adapt(image)
    }
}
