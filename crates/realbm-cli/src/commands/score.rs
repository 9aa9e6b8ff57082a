//! `realbm score`

use clap::Args;
use realbm::TableModel;
use realbm::data::Rows;
use realbm::{Context, Result};
use realbm_report::facts;

use super::row_by_row::RowByRow;
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Score {
    /// Add a column that names the cells which make a row unlikely, with the value expected in each
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    rows: RowByRow,
}

impl Score {
    pub fn run(self, console: &Console) -> Outcome {
        // log Z comes first, with its own progress bar, in case the file has none.
        let prepare = |fitted: &TableModel| {
            fitted.log_z(&console.context())?;
            Ok(["log_density", "p_value"].map(str::to_owned).to_vec())
        };
        let compute = |model: &TableModel, rows: &dyn Rows, context: &Context| {
            let pairs = model.score(rows, context)?.into_iter().zip(model.p_values(rows, context)?);
            Ok(pairs.flat_map(<[f64; 2]>::from).collect())
        };
        self.rows.run(
            console,
            prepare,
            compute,
            self.explain.then_some(explanations as _),
            None,
            super::conv::score,
        )
    }
}

fn explanations(model: &TableModel, rows: &dyn Rows, context: &Context) -> Result<Vec<String>> {
    let names = facts::column_names(model.layout(), model.width());
    Ok(model.explain(rows, context)?.iter().map(|causes| facts::causes(causes, &names)).collect())
}
