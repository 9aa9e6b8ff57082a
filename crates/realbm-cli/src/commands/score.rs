//! `realbm score`

use clap::Args;
use realbm::TableModel;
use realbm::data::Rows;
use realbm::{Context, Error, Result};
use realbm_report::facts;

use super::fitting::{find_column, find_target};
use super::row_by_row::RowByRow;
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Score {
    /// Add a column that names the cells which make a row unlikely, with the value expected in each
    #[arg(long)]
    explain: bool,
    /// Give the log density of these columns given the others, and no p-value
    #[arg(long, value_name = "A,B", conflicts_with = "explain")]
    target: Vec<String>,
    #[command(flatten)]
    rows: RowByRow,
}

impl Score {
    pub fn run(self, console: &Console) -> Outcome {
        // log Z comes first, with its own progress bar, in case the file has none.
        let prepare = |fitted: &TableModel| {
            fitted.log_z(&console.context())?;
            let names =
                ["log_density", "p_value"].into_iter().take(if self.target.is_empty() { 2 } else { 1 });
            targets(&self.target, fitted).map(|_| names.map(str::to_owned).collect())
        };
        let compute = |model: &TableModel, rows: &dyn Rows, context: &Context| {
            if !self.target.is_empty() {
                return model.score_given(rows, &targets(&self.target, model)?, context).map(Vec::from_iter);
            }
            let pairs = model.score(rows, context)?.into_iter().zip(model.p_values(rows, context)?);
            Ok(pairs.flat_map(<[f64; 2]>::from).collect())
        };
        self.rows.run(
            console,
            prepare,
            compute,
            self.explain.then_some(explanations as _),
            None,
            if self.target.is_empty() {
                super::conv::score
            } else {
                |_, _, _, _| Err(Error::setting("target", "does not apply to the conv-ssrbm"))
            },
        )
    }
}

fn explanations(model: &TableModel, rows: &dyn Rows, context: &Context) -> Result<Vec<String>> {
    Ok(model.explain(rows, context)?.iter().map(|causes| facts::causes(causes, model)).collect())
}

fn targets(entries: &[String], model: &TableModel) -> Result<Vec<usize>> {
    let (layout, width, mut found) = (model.layout(), model.width(), Vec::new());
    for entry in entries {
        // A name may hold a comma.
        for name in if find_column(layout, width, entry).is_some() {
            vec![entry.as_str()]
        } else {
            entry.split(',').collect()
        } {
            found.push(find_target(layout, width, name)?);
        }
    }
    Ok(found)
}
