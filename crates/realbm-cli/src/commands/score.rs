//! `realbm score`

use clap::Args;
use realbm::Model;

use super::row_by_row::RowByRow;
use crate::console::Console;
use crate::failure::Outcome;

#[derive(Args)]
pub struct Score {
    #[command(flatten)]
    rows: RowByRow,
}

impl Score {
    pub fn run(self, console: &Console) -> Outcome {
        // log Z comes first, with its own progress bar, in case the file has none.
        let prepare = |model: &Model| model.log_z(&console.context()).map(|_| vec!["log_density".to_owned()]);
        self.rows.run(console, prepare, Model::score)
    }
}
