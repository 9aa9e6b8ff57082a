//! What `score` and `transform` share: a row of output for each row of input, in constant memory.

use std::path::PathBuf;

use clap::Args;
use realbm::data::Rows;
use realbm::{Context, Error, Model, Result};

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{Reader, ReadingFlags};
use crate::output::{Destination, Number, RowFormat};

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
        prepare: impl FnOnce(&Model) -> Result<Vec<String>>,
        compute: impl Fn(&Model, &dyn Rows, &Context) -> Result<Vec<T>>,
    ) -> Outcome {
        let inputs = [&self.data[..], std::slice::from_ref(&self.model)].concat();
        let destination = Destination::new(self.output.as_deref(), &inputs, console)?;
        let format = destination.format(&RowFormat::ENDINGS)?;
        if format == RowFormat::Npy && !self.keep.is_empty() {
            return Err(Error::setting(
                "keep",
                "needs a .csv or .tsv output: an array holds only the results",
            )
            .into());
        }
        let model = Model::load(&self.model)?;
        let names = prepare(&model)?;
        let (reader, context) = (Reader { flags: &self.reading, console }, console.warning_context());
        destination.write_rows(format, |writer| {
            reader.each_batch(&self.data, (model.layout(), model.width()), &self.keep, &mut |batch| {
                writer.add((batch.label_names, batch.labels), &names, &compute(&model, batch.rows, &context)?)
            })
        })
    }
}
