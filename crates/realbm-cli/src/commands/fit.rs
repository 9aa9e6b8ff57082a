//! `realbm fit`

use std::path::PathBuf;

use clap::Args;
use realbm::conv::ConvModel;
use realbm::data::Rows;
use realbm::{AnyModel, Error, FitOptions, Kind, Result, Settings, TableModel};
use realbm_report::facts;

use super::settings::{self, ModelFlags, TrainingFlags};
use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{PatchFlags, Reader, ReadingFlags, Wanted};
use crate::interruption::{CheckpointFlags, Lifeline};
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
    /// Count each row by its value in this column, which is not modelled
    #[arg(long, value_name = "COLUMN", alias = "sample-weight")]
    weights: Option<String>,
    /// Go on from this model for a new budget, keeping its columns, preprocessing and sizes
    #[arg(long, value_name = "MODEL")]
    warm_start: Option<PathBuf>,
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
        let start = self.warm_start.as_ref().map(AnyModel::load).transpose()?;
        let (kind, table, conv) = match &start {
            None => (Kind::default(), None, None),
            Some(AnyModel::Table(model)) => (model.parts()[0].kind(), Some(model), None),
            Some(AnyModel::Conv(model)) => (Kind::ConvSsrbm, None, Some(&**model)),
        };
        let settings = settings::from_flags(&self.model, &self.training, kind, console.seed)?;
        if start.is_some() && settings.kind != kind {
            return Err(Error::setting(
                "kind",
                format!("is {}, but the warm start is a {kind}", settings.kind),
            )
            .into());
        }
        let destination =
            Destination::new(Some(&self.output), &[&self.data[..], &self.valid].concat(), console)?;
        let lifeline = self.checkpoints.lifeline(&self.output, console)?;
        let reader = Reader { flags: &self.reading, console };
        destination.write_bytes(&match settings.kind {
            Kind::ConvSsrbm => self.of_images(reader, conv, &settings, &lifeline)?.to_bytes(),
            _ => self.of_rows(reader, table, &settings, &lifeline)?.to_bytes(),
        })?;
        lifeline.end(&self.output)?;
        console.notice(format_args!("wrote {}", self.output.display()));
        Ok(())
    }

    fn of_rows(
        &self,
        reader: Reader<'_>,
        warm_start: Option<&TableModel>,
        settings: &Settings,
        lifeline: &Lifeline,
    ) -> Result<TableModel> {
        let (like, console) = (warm_start.map(|model| (model.layout(), model.width())), reader.console);
        let wanted = Wanted { by: self.by.as_deref(), weights: self.weights.as_deref(), like };
        let (rows, weights) = reader.training_rows(&self.data, &self.patches, wanted)?;
        let valid = (!self.valid.is_empty())
            .then(|| reader.rows_for(&self.valid, &rows.layout(), rows.width()))
            .transpose()?;
        let contents = facts::contents(&rows.layout(), rows.width());
        let subject = match settings.mixture {
            Some(_) => format!("a mixture of {}s", settings.kind),
            None => format!("the {}", settings.kind),
        };
        console.notice(format_args!("fitting {subject} to {} rows: {contents}", rows.len()));
        let options = FitOptions {
            valid: valid.as_ref().map(|rows| rows as _),
            weights: weights.as_deref(),
            warm_start,
        };
        let model = TableModel::fit(&rows, options, settings, lifeline.start()?)?;
        if model.single().is_none() || settings.mixture.is_some() {
            let name = if model.labels().is_some() { "categories" } else { "parts" };
            console.notice(format_args!("{name}: {}", facts::shares(&model)));
        }
        facts::held_out(&model).inspect(|nats| console.notice(format_args!("held-out log density: {nats}")));
        Ok(model)
    }

    fn of_images(
        &self,
        reader: Reader<'_>,
        warm_start: Option<&ConvModel>,
        settings: &Settings,
        lifeline: &Lifeline,
    ) -> Result<ConvModel> {
        if let Some(flag) = self.by.as_ref().map(|_| "by").or(self.weights.as_ref().map(|_| "weights")) {
            return Err(Error::setting(flag, "is for tables, and the conv-ssrbm is a model of images"));
        }
        let images =
            reader.training_images(&self.data, &self.patches, warm_start.map(ConvModel::channels))?;
        let channels = images[0].shape()[2];
        let valid =
            (!self.valid.is_empty()).then(|| reader.whole_images(&self.valid, channels)).transpose()?;
        reader.console.notice(format_args!(
            "fitting the {} to {}",
            settings.kind,
            facts::images(images.len(), channels)
        ));
        let options =
            FitOptions { valid: valid.as_ref().map(|images| images as _), weights: None, warm_start };
        ConvModel::fit(&images, options, settings, lifeline.start()?)
    }
}
