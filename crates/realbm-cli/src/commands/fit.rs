//! `realbm fit`

use std::path::PathBuf;

use clap::Args;
use realbm::data::Rows;
use realbm::{ByCategory, Error, Kind};

use super::settings::{self, ModelFlags, TrainingFlags};
use crate::console::Console;
use crate::facts;
use crate::failure::Outcome;
use crate::input::{PatchFlags, Reader, ReadingFlags};
use crate::interruption::CheckpointFlags;
use crate::output::Destination;

#[derive(Args)]
pub struct Fit {
    /// Tables, .npy arrays, images or folders of images; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    /// Monitor training on these data, and hold none of DATA out
    #[arg(long, value_name = "DATA")]
    valid: Vec<PathBuf>,
    /// Fit a model for each value of this column, and join them by their shares
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["patch", "grey"])]
    by: Option<String>,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    checkpoints: CheckpointFlags,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    patches: PatchFlags,
}

impl Fit {
    pub fn run(self, console: &Console) -> Outcome {
        let settings = settings::from_flags(&self.model, &self.training, console.seed)?;
        let destination =
            Destination::new(Some(&self.output), &[&self.data[..], &self.valid].concat(), console)?;
        let lifeline = self.checkpoints.lifeline(&self.output, console)?;
        let reader = Reader { flags: &self.reading, console };
        if settings.kind == Kind::ConvSsrbm {
            if self.by.is_some() {
                return Err(
                    Error::setting("by", "is for tables, and the conv-ssrbm is a model of images").into()
                );
            }
            let model =
                super::conv::fit(reader, &self.data, &self.valid, &self.patches, &settings, &lifeline)?;
            destination.write_bytes(&model.to_bytes())?;
            lifeline.end(&self.output)?;
            console.notice(format_args!("wrote {}", self.output.display()));
            return Ok(());
        }
        let rows = match &self.by {
            Some(by) => reader.training_rows_by(&self.data, by)?,
            None => reader.training_rows(&self.data, &self.patches)?,
        };
        let valid = (!self.valid.is_empty())
            .then(|| reader.rows_for(&self.valid, &rows.layout(), rows.width()))
            .transpose()?;
        let contents = facts::contents(&rows.layout(), rows.width());
        console.notice(format_args!("fitting the {} to {} rows: {contents}", settings.kind, rows.len()));

        let valid = valid.as_ref().map(|rows| rows as &dyn Rows);
        if self.by.is_some() {
            let models = ByCategory::fit(&rows, valid, &settings, lifeline.start()?)?;
            destination.write_bytes(&models.to_bytes())?;
            console.notice(format_args!("categories: {}", facts::shares(&models)));
        } else {
            let model = realbm::fit(&rows, valid, &settings, lifeline.start()?)?;
            destination.write_bytes(&model.to_bytes())?;
            if let Some(held_out) = facts::held_out(&model) {
                console.notice(format_args!("held-out log density: {held_out}"));
            }
        }
        lifeline.end(&self.output)?;
        console.notice(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}
