//! `info` and `report`, for the Python package.

use realbm::data::{Image, Rows};
use realbm::{AnyModel, Context, Result};
use serde_json::Value;

use crate::console::Console;
use crate::description::describe;
use crate::fitted::Loaded;
use crate::report::{conv, page_of_rows};

/// What `realbm info --json` prints.
pub fn info(model: AnyModel) -> Result<Value> {
    Ok(describe(&Loaded::new(model)?))
}

/// The page that `realbm report` writes. A model of rows shows `rows`, and a model of images `images`.
pub fn report(
    name: &str,
    model: AnyModel,
    (rows, images): (Option<&dyn Rows>, &[Image]),
    seed: u64,
    context: &Context,
) -> Result<String> {
    let console = &Console::within(context, seed);
    match Loaded::new(model)? {
        Loaded::Rows(model) => page_of_rows(name, &model, rows, console),
        Loaded::Conv(model) => conv::page(name, &model, images, console),
    }
}
