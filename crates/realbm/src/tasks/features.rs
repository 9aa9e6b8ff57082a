//! Features of whole images: a patch model's hidden units at every position, averaged over the cells of a grid.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Axis};

use crate::base::RowRef;
use crate::base::{Context, Error, Result};
use crate::data::preprocess::Tiles;
use crate::data::shaped;
use crate::data::{Image, Rows, Span};
use crate::fitted::dense::Model;
use crate::fitted::table::TableModel;
use crate::infer::conditional::Joint;
use crate::kernels::parallel;
use crate::kernels::{LANES, Lanes, Sums, vectorized};

const PATCHES_AT_ONCE: usize = 1024;

type Average<'a> = dyn Fn(&Cell<'_>, &mut [f32]) -> Result<()> + Sync + 'a;

/// Where a patch model is applied to an image, and how its features are averaged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pooling {
    /// Cells along each side of the image; 2 by default.
    pub grid: usize,
    /// Pixels from one patch to the next; 1 by default.
    pub stride: usize,
    /// The root that is taken of each mean; 4 by default, and 1 leaves the means as they are. A unit that is seldom
    /// on has means that span orders of magnitude, of which a linear classifier would see only the largest.
    pub root: usize,
}

impl Default for Pooling {
    fn default() -> Self {
        Self { grid: 2, stride: 1, root: 4 }
    }
}

/// The patches of one cell of one image, row by row.
struct Cell<'a> {
    image: &'a Image,
    side: usize,
    channels: usize,
    stride: usize,
    /// Positions, counted in strides.
    down: Range<usize>,
    across: Range<usize>,
}

impl Cell<'_> {
    fn corner(&self, row: usize) -> (usize, usize) {
        let (down, across) = (row / self.across.len(), row % self.across.len());
        ((self.across.start + across) * self.stride, (self.down.start + down) * self.stride)
    }
}

impl Rows for Cell<'_> {
    fn len(&self) -> usize {
        self.down.len() * self.across.len()
    }

    fn width(&self) -> usize {
        self.side * self.side * self.channels
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        let ((x, y), width) = (self.corner(row), self.image.shape()[1]);
        for (y, line) in (y..).zip(out.chunks_exact_mut(self.side * self.channels)) {
            let first = (y * width + x) * self.channels;
            line.iter_mut().enumerate().for_each(|(at, out)| *out = self.image.value(first + at).into());
        }
    }

    fn locate(&self, row: usize) -> RowRef {
        let (x, y) = self.corner(row);
        RowRef::new(self.image.name(), row).at(format!("the patch at x = {x}, y = {y}"))
    }
}

impl Pooling {
    fn cells<'a>(self, image: &'a Image, side: usize) -> Result<impl Iterator<Item = Cell<'a>>> {
        let (Self { grid, stride, .. }, [height, width, channels]) = (self, image.shape());
        image.require_patch(side)?;
        let [down, across] = [height, width].map(|length| (length - side) / stride + 1);
        if grid > down.min(across) {
            return Err(Error::data(format!(
                "{}: the image has {across}x{down} positions for a patch, too few for a grid of {grid}x{grid}",
                image.name()
            )));
        }
        let part = move |count: usize, index: usize| index * count / grid..(index + 1) * count / grid;
        Ok((0..grid * grid).map(move |cell| Cell {
            image,
            side,
            channels,
            stride,
            down: part(down, cell / grid),
            across: part(across, cell % grid),
        }))
    }

    /// For a model of such patches with `count` features, which `average` finds the means of.
    fn apply(
        self,
        images: Vec<Image>,
        (side, channels): (usize, usize),
        count: usize,
        average: &Average<'_>,
        context: &Context,
    ) -> Result<Array2<f32>> {
        for (name, value) in [("grid", self.grid), ("stride", self.stride), ("root", self.root)] {
            if value == 0 {
                return Err(Error::setting(name, "must be at least 1"));
            }
        }
        let images = images
            .into_iter()
            .map(|image| image.on_unit_scale().into_colour(channels == 3))
            .collect::<Result<Vec<_>>>()?;
        let mut cells = Vec::new();
        for image in &images {
            cells.extend(self.cells(image, side)?);
        }
        let (mut features, done) = (vec![0.0; cells.len() * count], AtomicUsize::new(0));
        context.install(|| {
            parallel::try_map(features.chunks_mut(count.max(1)).zip(&cells), |(out, cell)| {
                average(cell, out)?;
                out.iter_mut().for_each(|mean| *mean = mean.powf((self.root as f32).recip()));
                context.progress(
                    "finding features",
                    (done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / cells.len() as f64,
                );
                Ok(())
            })
        })?;
        Ok(shaped([images.len(), features.len() / images.len().max(1)], features))
    }
}

impl TableModel {
    /// As [`Model::pooled_features`].
    pub fn pooled_features(
        &self,
        images: Vec<Image>,
        pooling: Pooling,
        context: &Context,
    ) -> Result<Array2<f32>> {
        if let Some(only) = self.single() {
            return only.pooled_features(images, pooling, context);
        }
        let quiet = context.silent();
        let average = |cell: &Cell<'_>, out: &mut [f32]| {
            for first in (0..cell.len()).step_by(PATCHES_AT_ONCE) {
                let features = self.transform(&Span::new(cell, first..first + PATCHES_AT_ONCE), &quiet)?;
                out.iter_mut()
                    .zip(features.sum_axis(Axis(0)))
                    .for_each(|(mean, sum)| *mean += sum / cell.len() as f32);
            }
            Ok(())
        };
        pooling.apply(images, self.parts()[0].require_patches("model")?, self.n_hidden(), &average, context)
    }
}

impl Model {
    /// The side and channels of the patches that this is a model of.
    pub(crate) fn require_patches(&self, role: &str) -> Result<(usize, usize)> {
        self.layout().patch_shape(self.width()).ok_or_else(|| {
            Error::data(format!(
                "the {role} is of a table with {} columns, not of square patches: fit it to images",
                self.width()
            ))
        })
    }

    /// For each image, and each cell of its grid row by row, a root of the mean of [`transform`](Self::transform)
    /// over the cell's patches. Images may differ in size, and are turned grey or colour to suit the model.
    pub fn pooled_features(
        &self,
        images: Vec<Image>,
        pooling: Pooling,
        context: &Context,
    ) -> Result<Array2<f32>> {
        let average = |cell: &Cell<'_>, out: &mut [f32]| self.average_over(cell, out, context);
        pooling.apply(images, self.require_patches("model")?, self.n_hidden(), &average, context)
    }

    fn average_over(&self, cell: &Cell<'_>, out: &mut [f32], context: &Context) -> Result<()> {
        let Joint { preprocessor, network } = self.joint();
        let (mut tiles, mut batch) = (Tiles::new(preprocessor), network.batch());
        let mut totals = vec![Sums::default(); out.len()];
        for first in (0..cell.len()).step_by(LANES) {
            context.check()?;
            tiles.load(preprocessor, cell, first..cell.len().min(first + LANES), &mut batch.z)?;
            network.respond(&mut batch);
            network.expect(&mut batch);
            let used = Lanes::from_fn(|lane| f32::from(first + lane < cell.len()));
            let mut totals = totals.iter_mut();
            for units in batch.units() {
                vectorized!(s => for (unit, total) in units.lanes().iter().zip(&mut totals) {
                    total.add(unit.get(s) * used.get(s));
                });
            }
        }
        for (out, total) in out.iter_mut().zip(totals) {
            *out = (total.0.iter().sum::<f64>() / cell.len() as f64) as f32;
        }
        if out.iter().all(|feature| feature.is_finite()) {
            return Ok(());
        }
        Err(Error::data(format!("{}: the model's energy overflows here", cell.image.name())))
    }
}
