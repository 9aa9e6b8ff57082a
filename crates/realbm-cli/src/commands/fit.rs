//! `realbm fit`

use std::path::PathBuf;

use clap::Args;
use realbm::conv::ConvModel;
use realbm::{AnyModel, Error, FitOptions, Kind, Result, Settings};
use realbm_report::facts;

use super::fitting::FitFlags;
use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{PatchFlags, Reader, ReadingFlags};
use crate::interruption::Lifeline;
use crate::output::Destination;

#[derive(Args)]
pub struct Fit {
    /// Tables, .npy arrays, images or folders of images; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The model file to write
    #[arg(long, short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    flags: FitFlags,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    patches: PatchFlags,
}

impl Fit {
    pub fn run(self, console: &Console) -> Outcome {
        let start = self.flags.warm_start.as_ref().map(AnyModel::load).transpose()?;
        let (kind, table, conv) = match &start {
            None => (None, None, None),
            Some(AnyModel::Table(model)) => (Some(model.parts()[0].kind()), Some(model), None),
            Some(AnyModel::Conv(model)) => (Some(Kind::ConvSsrbm), None, Some(&**model)),
        };
        let settings = self.flags.settings(kind, console)?;
        let destination =
            Destination::new(Some(&self.output), &[&self.data[..], &self.flags.valid].concat(), console)?;
        let lifeline = self.flags.checkpoints.lifeline(&self.output, console)?;
        let reader = Reader { flags: &self.reading, console };
        let model = match settings.kind {
            Kind::ConvSsrbm => self.of_images(reader, conv, &settings, &lifeline)?.to_bytes(),
            _ => {
                let training = reader.training_rows(&self.data, &self.patches, self.flags.wanted(table))?;
                self.flags
                    .fit::<realbm::TableModel>(reader, &training, table, settings, || lifeline.start())?
                    .to_bytes()
            }
        };
        lifeline.end(Some((&self.output, &destination, &model)))?;
        console.notice(format_args!("wrote {}", self.output.display()));
        Ok(())
    }

    fn of_images(
        &self,
        reader: Reader<'_>,
        warm_start: Option<&ConvModel>,
        settings: &Settings,
        lifeline: &Lifeline,
    ) -> Result<ConvModel> {
        if let Some(flag) = self.flags.for_tables_only() {
            return Err(Error::setting(flag, "is for tables, and the conv-ssrbm is a model of images"));
        }
        let images = reader.training_images(&self.data, &self.patches, warm_start)?;
        let channels = images[0].shape()[2];
        let valid = (!self.flags.valid.is_empty())
            .then(|| match warm_start {
                Some(model) => reader.whole_images(&self.flags.valid, model),
                None => reader.images_like(&self.flags.valid, &images[0]),
            })
            .transpose()?;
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
