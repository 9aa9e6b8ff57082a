//! `realbm info`

use std::path::PathBuf;

use clap::Args;
use realbm::ByCategory;

use crate::console::Console;
use crate::description::describe;
use crate::facts;
use crate::failure::Outcome;
use crate::fitted::{Fitted, Loaded};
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
        let model = Loaded::load(&self.model)?;
        if json {
            return destination.write_json(&describe(&model));
        }
        destination.write_facts(&match &model {
            Loaded::Rows(Fitted::One(model)) => facts::of_model(model),
            Loaded::Rows(Fitted::ByCategory(models)) => by_category(models),
            Loaded::Conv(model) => facts::of_conv(model),
        })
    }
}

fn by_category(models: &ByCategory) -> Vec<(&'static str, String)> {
    let by = &facts::column_names(models.layout(), models.width())[models.width() - 1];
    let mut facts = vec![("by", format!("{by:?}: {}", facts::shares(models)))];
    for (label, model) in models.labels().iter().zip(models.models()) {
        facts.push(("category", format!("{label:?}")));
        facts.extend(facts::of_model(model));
    }
    facts
}
