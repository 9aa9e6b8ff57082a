//! `realbm info`

use std::path::PathBuf;

use clap::Args;
use realbm::conv::ConvModel;
use realbm::data::Layout;
use realbm::{ByCategory, Kind, Model};
use serde_json::{Value, json};

use crate::console::Console;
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
        let model = match Loaded::load(&self.model)? {
            Loaded::Rows(Fitted::One(model)) => model,
            Loaded::Rows(Fitted::ByCategory(models)) => return by_category(&models, json, &destination),
            Loaded::Conv(model) if json => return destination.write_json(&conv_as_json(&model)),
            Loaded::Conv(model) => return destination.write_facts(&facts::of_conv(&model)),
        };
        if json {
            destination.write_json(&as_json(&model))
        } else {
            destination.write_facts(&facts::of_model(&model))
        }
    }
}

fn by_category(models: &ByCategory, json: bool, destination: &Destination) -> Outcome {
    let columns = facts::column_names(models.layout(), models.width());
    let (by, each) =
        (&columns[models.width() - 1], models.labels().iter().zip(models.shares()).zip(models.models()));
    if json {
        let each: Vec<Value> = each
            .map(|((label, share), model)| json!({ "label": label, "share": share, "model": as_json(model) }))
            .collect();
        let kind = models.models()[0].kind();
        return destination
            .write_json(&json!({ "kind": kind, "columns": columns, "by": by, "categories": each }));
    }
    let mut facts = vec![("by", format!("{by:?}: {}", facts::shares(models)))];
    for ((label, _), model) in each {
        facts.push(("category", format!("{label:?}")));
        facts.extend(facts::of_model(model));
    }
    destination.write_facts(&facts)
}

fn conv_as_json(model: &ConvModel) -> Value {
    let sized = |([height, width], log_z): ([usize; 2], _)| json!({ "height": height, "width": width, "log_z": log_z });
    json!({
        "kind": Kind::ConvSsrbm,
        "channels": model.channels(),
        "n_components": model.n_kernels(),
        "kernel_size": model.kernel_size(),
        "stride": model.stride(),
        "border": model.border(),
        "log_z": model.known_log_z().into_iter().map(sized).collect::<Vec<_>>(),
        "validity": model.validity(),
        "training": model.training(),
    })
}

fn as_json(model: &Model) -> Value {
    let (columns, patch) = match model.layout() {
        Layout::Columns(names) => (Some(names), None),
        Layout::Patches { side, channels } => (None, Some(json!({ "side": side, "channels": channels }))),
        _ => (None, None),
    };
    let validity = model.validity().map(|validity| {
        let witness = validity.witness.as_ref().map(|witness| {
            json!({ "spikes": witness.spikes, "direction": witness.direction, "eigenvalue": witness.eigenvalue })
        });
        json!({ "verdict": validity.verdict.to_string(), "margin": validity.margin, "witness": witness })
    });
    json!({
        "kind": model.kind(),
        "columns": columns,
        "patch": patch,
        "width": model.width(),
        "n_visible": model.dim(),
        "n_hidden": model.n_hidden(),
        "log_z": model.known_log_z(),
        "calibration_rows": model.calibration_rows(),
        "validity": validity,
        "training": model.training(),
    })
}
