//! `realbm transform`

use clap::Args;

use super::row_by_row::RowByRow;
use crate::console::Console;
use crate::failure::Outcome;
use crate::fitted::Fitted;

#[derive(Args)]
pub struct Transform {
    #[command(flatten)]
    rows: RowByRow,
}

impl Transform {
    pub fn run(self, console: &Console) -> Outcome {
        let names =
            |model: &Fitted| Ok((1..=model.n_hidden()).map(|unit| format!("hidden_{unit}")).collect());
        self.rows.run(console, names, Fitted::transform, None)
    }
}
