//! What `score` and `transform` share: a row of output for each row of input, in constant memory.

use std::path::PathBuf;

use clap::Args;
use realbm::conv::ConvModel;
use realbm::data::{Image, Rows};
use realbm::{AnyModel, TableModel};
use realbm::{Context, Error, Result};

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{Piece, Reader, ReadingFlags};
use crate::output::{Destination, Number, RowFormat, RowWriter};

/// Gives the text of a last column.
pub type Explain = fn(&TableModel, &dyn Rows, &Context) -> Result<Vec<String>>;

/// Writes a convolutional model's results.
pub type Convolutional = fn(&ConvModel, Reader<'_>, &[PathBuf], &mut RowWriter<'_>) -> Result<()>;

type OfImages<'a, T> = dyn Fn(&TableModel, Vec<Image>, &Context) -> Result<Vec<T>> + 'a;

/// How a command gives a row for each image, and not for each patch: its columns once for each cell of a grid.
pub struct WholeImages<'a, T> {
    /// Along each side.
    pub cells: usize,
    /// A flag that was given, and that only images can obey.
    pub asked_by: Option<&'static str>,
    pub compute: &'a OfImages<'a, T>,
}

impl<T: Number> WholeImages<'_, T> {
    fn add(
        &self,
        writer: &mut RowWriter<'_>,
        names: &[String],
        model: &TableModel,
        images: Vec<Image>,
        context: &Context,
    ) -> Result<()> {
        let labels: Vec<String> = images.iter().map(|image| image.name().to_owned()).collect();
        let values = (self.compute)(model, images, context)?;
        let in_cell = |cell: usize| {
            names
                .iter()
                .map(move |name| format!("cell_{}_{}_{name}", cell / self.cells + 1, cell % self.cells + 1))
        };
        let names: Vec<String> = (0..self.cells * self.cells).flat_map(in_cell).collect();
        writer.add((&["image".to_owned()], &|row| vec![labels[row].clone()]), &names, &values)
    }
}

#[derive(Args)]
pub struct RowByRow {
    /// A model file
    model: PathBuf,
    /// Tables, .npy arrays, images or folders of images; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// A .csv, .tsv or .npy file [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Copy these columns of DATA to the output
    #[arg(long, value_name = "A,B")]
    keep: Vec<String>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl RowByRow {
    /// `prepare` names the output's columns, and `compute` fills them for a batch.
    pub fn run<T: Number>(
        self,
        console: &Console,
        prepare: impl FnOnce(&TableModel) -> Result<Vec<String>>,
        compute: impl Fn(&TableModel, &dyn Rows, &Context) -> Result<Vec<T>>,
        explain: Option<Explain>,
        whole: Option<WholeImages<'_, T>>,
        convolutional: Convolutional,
    ) -> Outcome {
        let inputs = [&self.data[..], std::slice::from_ref(&self.model)].concat();
        let destination = Destination::new(self.output.as_deref(), &inputs, console)?;
        let format = destination.format(&RowFormat::ENDINGS)?;
        let textual = explain.map(|_| "explain").or((!self.keep.is_empty()).then_some("keep"));
        if let (RowFormat::Npy, Some(flag)) = (format, textual) {
            return Err(
                Error::setting(flag, "needs a .csv or .tsv output: an array holds only the results").into()
            );
        }
        let (reader, context) = (Reader { flags: &self.reading, console }, console.warning_context());
        let model = match AnyModel::load(&self.model)? {
            AnyModel::Table(model) => model,
            AnyModel::Conv(model) => {
                if let Some(flag) = textual.or(whole.and_then(|whole| whole.asked_by)) {
                    return Err(Error::setting(flag, "does not apply to the conv-ssrbm").into());
                }
                return destination
                    .write_rows(format, |writer| convolutional(&model, reader, &self.data, writer));
            }
        };
        let names = prepare(&model)?;
        destination.write_rows(format, |writer| {
            reader.each_batch(
                &self.data,
                (model.layout(), model.width()),
                &self.keep,
                whole.is_some(),
                &mut |piece| {
                    let batch = match (piece, &whole) {
                        (Piece::Images(images), whole) => {
                            return whole
                                .as_ref()
                                .map_or(Ok(()), |whole| whole.add(writer, &names, &model, images, &context));
                        }
                        (_, Some(WholeImages { asked_by: Some(flag), .. })) => {
                            return Err(Error::setting(*flag, "is for images, and the data are rows"));
                        }
                        (Piece::Rows(batch), _) => batch,
                    };
                    let values = compute(&model, batch.rows, &context)?;
                    let Some(explain) = explain else {
                        return writer.add((batch.label_names, batch.labels), &names, &values);
                    };
                    let header = [batch.label_names, &names, &["explanation".to_owned()]].concat();
                    for (row, (values, text)) in
                        values.chunks(names.len()).zip(explain(&model, batch.rows, &context)?).enumerate()
                    {
                        let numbers = values.iter().map(|value| format!("{value:?}")).collect();
                        writer.add_cells(&header, &[(batch.labels)(row), numbers, vec![text]].concat())?;
                    }
                    Ok(())
                },
            )
        })
    }
}
