//! A model as JSON, for `info --json` and for Python.

use realbm::conv::ConvModel;
use realbm::data::Layout;
use realbm::{AnyModel, Kind, Model, TableModel};
use serde_json::{Value, json};

use crate::facts;

pub fn describe(model: &AnyModel) -> Value {
    match model {
        AnyModel::Table(model) if model.is_mixture() => of_mixture(model),
        AnyModel::Table(model) => model.single().map_or_else(|| of_categories(model), of_model),
        AnyModel::Conv(model) => of_conv(model),
    }
}

fn of_categories(model: &TableModel) -> Value {
    let columns = facts::column_names(model.layout(), model.width());
    let each = model.labels().unwrap_or_default().iter().zip(model.weights()).zip(model.parts());
    let each: Vec<Value> = each
        .map(|((label, share), part)| json!({ "label": label, "share": share, "model": of_model(part) }))
        .collect();
    json!({ "kind": model.parts()[0].kind(), "columns": columns, "by": columns.last(), "categories": each })
}

fn of_mixture(model: &TableModel) -> Value {
    let each = model.weights().iter().zip(model.parts());
    let parts =
        Vec::from_iter(each.map(|(weight, part)| json!({ "weight": weight, "model": of_model(part) })));
    let first = &parts[0]["model"];
    json!({
        "kind": first["kind"],
        "columns": first["columns"],
        "levels": first["levels"],
        "patch": first["patch"],
        "width": model.width(),
        "n_hidden": model.n_hidden(),
        "log_z": model.known_log_z(),
        "calibration_rows": model.calibration_rows(),
        "training": model.training(),
        "parts": parts,
    })
}

fn of_conv(model: &ConvModel) -> Value {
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

fn of_model(model: &Model) -> Value {
    let (columns, patch) = match model.layout() {
        Layout::Patches { side, channels } => (None, Some(json!({ "side": side, "channels": channels }))),
        layout => (layout.names(), None),
    };
    let levels = |column: usize| Some((columns?[column].clone(), json!(model.layout().labels(column)?)));
    json!({
        "kind": model.kind(),
        "columns": columns,
        "levels": serde_json::Map::from_iter((0..model.width()).filter_map(levels)),
        "patch": patch,
        "width": model.width(),
        "n_visible": model.dim(),
        "n_hidden": model.n_hidden(),
        "log_z": model.known_log_z(),
        "calibration_rows": model.calibration_rows(),
        "validity": model.validity(),
        "training": model.training(),
    })
}
