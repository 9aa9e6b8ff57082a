//! What the commands do with a convolutional model, which reads and writes whole images.

use std::path::PathBuf;

use clap::Args;
use realbm::conv::{ConvModel, Scoring};
use realbm::{Error, Result};
use realbm_report::facts;
use realbm_report::picture::{Contrast, Mosaic};

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::Reader;
use crate::output::{Destination, RowFormat, RowWriter};

/// The longest side of a sample whose size is not given.
const USUAL_SIDE: usize = 512;

#[derive(Args)]
#[command(next_help_heading = "Convolutional models")]
pub struct DrawingFlags {
    /// The images' size, such as 512x256 [default: that of the first training image, up to 512x512]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = height_and_width)]
    size: Option<[usize; 2]>,
    /// Gibbs sweeps from noise to each image [default: the model's own, which info gives]
    #[arg(long, value_name = "N", alias = "sweeps")]
    n_sweeps: Option<usize>,
}

fn height_and_width(text: &str) -> std::result::Result<[usize; 2], &'static str> {
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    match (height.parse(), width.parse()) {
        (Ok(height), Ok(width)) => Ok([height, width]),
        _ => Err("write it as WIDTHxHEIGHT, such as 512x256"),
    }
}

impl DrawingFlags {
    /// An error if any is given, since the model is of rows.
    pub fn refuse(&self) -> Result<()> {
        match [("size", self.size.is_some()), ("n_sweeps", self.n_sweeps.is_some())]
            .iter()
            .find(|(_, given)| *given)
        {
            Some((flag, _)) => Err(Error::setting(*flag, "is for a conv-ssrbm, and this is a model of rows")),
            None => Ok(()),
        }
    }

    /// Write `count` images as rows in this format, or with none as a picture.
    pub fn sample(
        &self,
        model: &ConvModel,
        count: usize,
        (destination, format): (&Destination, Option<RowFormat>),
        console: &Console,
    ) -> Outcome {
        let usual = model.training().map(|training| training.size.map(|side| side.min(USUAL_SIDE)));
        let size = self
            .size
            .or(usual)
            .ok_or_else(|| Error::setting("size", "is required for a model that was not trained"))?;
        let channels = model.channels();
        if format.is_none() && !matches!(channels, 1 | 3) {
            return Err(Error::setting(
                "output",
                format!("cannot end in .png for images of {channels} channels"),
            )
            .into());
        }
        let sweeps = self.n_sweeps.unwrap_or(model.sweeps());
        let values = Vec::from_iter(model.sample(count, size, sweeps, console.seed, &console.context())?);
        let Some(format) = format else {
            let mosaic = Mosaic { size, channels, contrast: Contrast::of_images(model) };
            let picture = if count == 1 { mosaic.alone(&values)? } else { mosaic.of(&values)? };
            return destination.write_bytes(&picture.to_png()?);
        };
        let names = match channels {
            1 => vec!["value".to_owned()],
            3 => ["red", "green", "blue"].map(str::to_owned).to_vec(),
            _ => facts::numbered("channel", channels),
        };
        destination.write_rows(format, |writer| {
            writer.stack_as(
                &[&size[..], if channels == 1 { &[] } else { std::slice::from_ref(&channels) }].concat(),
            );
            (1..).zip(values.chunks(values.len() / count)).try_for_each(|(image, values): (usize, _)| {
                add_grid(writer, &image.to_string(), size[1], &names, values)
            })
        })
    }
}

/// A row for each cell of a grid that is `width` wide, after its image's name and its place.
fn add_grid<T: crate::output::Number>(
    writer: &mut RowWriter<'_>,
    image: &str,
    width: usize,
    names: &[String],
    values: &[T],
) -> Result<()> {
    let place = |cell: usize| vec![image.to_owned(), (cell / width).to_string(), (cell % width).to_string()];
    writer.add((&["image", "y", "x"].map(str::to_owned), &place), names, values)
}

/// A row for each image.
pub fn score(
    model: &ConvModel,
    reader: Reader<'_>,
    paths: &[PathBuf],
    writer: &mut RowWriter<'_>,
) -> Result<()> {
    let context = reader.console.context();
    let mut scoring = Scoring::new(model, false, &context)?;
    reader.image_batches(paths, model, &mut |images| {
        let name = |index: usize| vec![images[index].name().to_owned()];
        writer.add((&["image".to_owned()], &name), &["log_density".to_owned()], scoring.add(&images)?)
    })?;
    scoring.finish().map(drop)
}

/// A row for each position in each image; in an array, the feature maps in their own shape.
pub fn transform(
    model: &ConvModel,
    reader: Reader<'_>,
    paths: &[PathBuf],
    writer: &mut RowWriter<'_>,
) -> Result<()> {
    let (names, context) = (facts::numbered("hidden", model.n_kernels()), reader.console.warning_context());
    let mut first = None;
    reader.image_batches(paths, model, &mut |images| {
        for image in images {
            let name = image.name().to_owned();
            if writer.is_array() && *first.get_or_insert(image.shape()) != image.shape() {
                let problem =
                    format!("can be an array only for images of one size, and {name} differs from the first");
                return Err(Error::setting("output", problem));
            }
            let maps = model.transform(&vec![image], &context)?;
            let (_, rows, cols, _) = maps.dim();
            writer.stack_as(&[rows, cols, names.len()]);
            add_grid(writer, &name, cols, &names, &Vec::from_iter(maps))?;
        }
        Ok(())
    })
}
