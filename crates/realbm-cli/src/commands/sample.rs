//! `realbm sample`

use std::path::PathBuf;

use clap::Args;
use realbm::data::Layout;
use realbm::{Error, Model};

use crate::console::Console;
use crate::facts;
use crate::failure::Outcome;
use crate::output::{Destination, RowFormat};
use crate::picture::{Contrast, Mosaic};

#[derive(Args)]
pub struct Sample {
    /// A model file
    model: PathBuf,
    /// How many rows or patches
    #[arg(short = 'n', long = "n-samples", value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// A .csv, .tsv or .npy file, or for patches a .png [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Sample {
    pub fn run(self, console: &Console) -> Outcome {
        let destination =
            Destination::new(self.output.as_deref(), std::slice::from_ref(&self.model), console)?;
        let mut endings = RowFormat::ENDINGS.map(|(ending, format)| (ending, Some(format))).to_vec();
        endings.push(("png", None));
        let format = destination.format(&endings)?;
        let model = Model::load(&self.model)?;
        let draw = || {
            let samples = model.sample(self.count as usize, console.seed, &console.context())?;
            console.notice(facts::mixing(&samples.mixing));
            Ok::<_, Error>(samples.values)
        };
        match (format, model.layout()) {
            (Some(format), layout) => {
                let (names, values) = (facts::column_names(layout, model.width()), draw()?);
                destination.write_rows(format, |writer| writer.add((&[], &|_| Vec::new()), &names, &values))
            }
            (None, &Layout::Patches { side, channels }) => {
                let mosaic = Mosaic { side, channels, contrast: Contrast::True };
                destination.write_bytes(&mosaic.of(&draw()?)?.to_png()?)
            }
            (None, _) => {
                Err(Error::setting("output", "can end in .png only for a model of image patches").into())
            }
        }
    }
}
