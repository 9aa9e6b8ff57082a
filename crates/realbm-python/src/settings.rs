//! An estimator's constructor arguments as the library's settings.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use realbm::{Legal, Settings};
use serde_json::{Map, Value, json};

use crate::errors::guard;

/// Read and validate a dict whose keys are fields of [`Settings`]. Going through serde means that a new
/// setting needs no code here.
pub fn read(arguments: &Bound<'_, PyDict>) -> PyResult<Settings> {
    let mut fields = Map::new();
    for (name, argument) in arguments {
        let name: String = name.extract()?;
        if name == "legal" {
            fields.insert(name, legal_rules(&argument)?);
            continue;
        }
        let value = to_json(&argument);
        // One at a time, because serde's message does not say which field was wrong.
        if let Err(cause) = serde_json::from_value::<Settings>(json!({ &name: value })) {
            let (wanted, given) = (expectation(&cause), argument.repr()?);
            return Err(PyValueError::new_err(format!("{name} must be {wanted}, not {given}")));
        }
        fields.insert(name, value);
    }
    let settings: Settings =
        serde_json::from_value(fields.into()).map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    guard(|| settings.validate())?;
    Ok(settings)
}

/// A dict from columns, by name or position, to their rules.
fn legal_rules(argument: &Bound<'_, PyAny>) -> PyResult<Value> {
    let mut rules = Map::new();
    if !argument.is_none() {
        let refusal = |_| PyValueError::new_err("legal must be a dict such as {'age': '0..120,whole'}");
        for (column, rule) in argument.cast::<PyDict>().map_err(refusal)?.iter() {
            let rule = rule.str()?.to_string();
            guard(|| rule.parse::<Legal>())?;
            rules.insert(column.str()?.to_string(), rule.into());
        }
    }
    Ok(rules.into())
}

/// Whatever JSON cannot hold, NaN included, becomes a word that no setting accepts.
fn to_json(argument: &Bound<'_, PyAny>) -> Value {
    if argument.is_none() {
        Value::Null
    } else if let Ok(flag) = argument.extract::<bool>() {
        flag.into()
    } else if let Ok(count) = argument.extract::<u64>() {
        count.into()
    } else if let Some(number) = argument.extract::<f64>().ok().filter(|number| number.is_finite()) {
        number.into()
    } else if let Ok(words) = argument.extract::<Vec<String>>() {
        words.into()
    } else {
        argument.extract::<String>().unwrap_or_default().into()
    }
}

fn expectation(cause: &serde_json::Error) -> String {
    let message = cause.to_string();
    match message.rsplit_once("expected ").map_or("", |(_, wanted)| wanted) {
        "usize" | "u64" => "a positive whole number".to_owned(),
        "f64" => "a finite number".to_owned(),
        "a boolean" => "True or False".to_owned(),
        choices if choices.contains('`') => choices.replace('`', "'"),
        _ => "a string".to_owned(),
    }
}
