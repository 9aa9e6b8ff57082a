//! `realbm info`

use std::path::PathBuf;

use clap::Args;
use realbm::AnyModel;
use realbm_report::describe;
use realbm_report::facts;

use crate::console::Console;
use crate::failure::Outcome;
use crate::output::Destination;

#[derive(Args)]
pub struct Info {
    /// A model file
    model: PathBuf,
    /// Write JSON, with the learning curve
    #[arg(long)]
    json: bool,
    /// A .txt or .json file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Info {
    pub fn run(self, console: &Console) -> Outcome {
        let destination =
            Destination::new(self.output.as_deref(), std::slice::from_ref(&self.model), console)?;
        let json = destination.format(&[("txt", false), ("json", true)])? || self.json;
        let model = AnyModel::load(&self.model)?;
        if json {
            return destination.write_json(&describe(&model));
        }
        destination.write_facts(&facts::of_any(&model))
    }
}
