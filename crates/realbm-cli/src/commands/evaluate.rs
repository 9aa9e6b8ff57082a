//! `realbm evaluate`

use std::path::PathBuf;

use clap::Args;

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{Reader, ReadingFlags};
use crate::output::Destination;
use realbm::AnyModel;
use realbm::conv::Scoring;

#[derive(Args)]
pub struct Evaluate {
    /// A model file
    model: PathBuf,
    /// Tables, .npy arrays, images or folders of images; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// A .txt or .json file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Evaluate {
    pub fn run(self, console: &Console) -> Outcome {
        let inputs = [&self.data[..], std::slice::from_ref(&self.model)].concat();
        let destination = Destination::new(self.output.as_deref(), &inputs, console)?;
        let json = destination.format(&[("txt", false), ("json", true)])? || self.json;
        let (reader, context) = (Reader { flags: &self.reading, console }, console.context());
        let (result, [items, each, baseline]) = match AnyModel::load(&self.model)? {
            AnyModel::Table(model) => {
                let rows = reader.rows_for(&self.data, model.layout(), model.width())?;
                (model.evaluate(&rows, &context)?, ["rows", "per row", "a full Gaussian"])
            }
            AnyModel::Conv(model) => {
                let mut scoring = Scoring::new(&model, true, &context)?;
                reader.image_batches(&self.data, &model, &mut |images| scoring.add(&images).map(drop))?;
                (scoring.finish()?, ["images", "per image", "a stationary Gaussian"])
            }
        };
        if json {
            return destination.write_json(&result);
        }
        let (nats, forward, reverse) = (result.log_likelihood, result.log_z_forward, result.log_z_reverse);
        let mut facts = vec![
            (items, result.rows.to_string()),
            ("log likelihood", format!("{nats:.3} nats {each}, standard error {:.3}", result.standard_error)),
        ];
        facts.extend(result.gaussian_log_likelihood.map(|gaussian| {
            (baseline, format!("{gaussian:.3} nats {each}; the model gains {:+.3}", nats - gaussian))
        }));
        facts.push((
            "log Z",
            format!("{forward:.3} forward, {reverse:.3} in reverse, error {:.3}", result.log_z_error),
        ));
        destination.write_facts(&facts)
    }
}
