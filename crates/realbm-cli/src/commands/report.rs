//! `realbm report`

use std::path::PathBuf;

use clap::Args;
use realbm::AnyModel;
use realbm::data::Rows;
use realbm_report::page::{self, Sampling};

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{Reader, ReadingFlags};
use crate::output::Destination;

#[derive(Args)]
pub struct Report {
    /// A model file
    model: PathBuf,
    /// Data to show beside the samples, with their least likely rows
    data: Vec<PathBuf>,
    /// The page to write [default: standard output]
    #[arg(long, short, value_name = "FILE.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Report {
    pub fn run(self, console: &Console) -> Outcome {
        let inputs = [&self.data[..], std::slice::from_ref(&self.model)].concat();
        let destination = Destination::new(self.output.as_deref(), &inputs, console)?;
        destination.format(&[("html", ()), ("htm", ())])?;
        let reader = Reader { flags: &self.reading, console };
        let name = &self.model.file_name().unwrap_or_default().to_string_lossy();
        let sampling = Sampling { seed: console.seed, context: &console.context() };
        let model = match AnyModel::load(&self.model)? {
            AnyModel::Table(model) => model,
            AnyModel::Conv(model) => {
                let images = reader.whole_images(&self.data, &model)?;
                return destination.write_bytes(page::of_images(name, &model, &images, sampling)?.as_bytes());
            }
        };
        let data = (!self.data.is_empty())
            .then(|| reader.rows_for(&self.data, model.layout(), model.width()))
            .transpose()?;
        let data = data.as_ref().map(|rows| rows as &dyn Rows);
        destination.write_bytes(page::of_table(name, &model, data, sampling)?.as_bytes())
    }
}
