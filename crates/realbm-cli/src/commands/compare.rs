//! `realbm compare`

use std::path::PathBuf;
use std::slice::from_ref;

use clap::Args;
use realbm::data::Rows;
use realbm_report::{facts, page};

use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{PatchFlags, Reader, ReadingFlags, Wanted};
use crate::output::Destination;

#[derive(Args)]
#[command(after_help = "These figures are no formal privacy guarantee.")]
pub struct Compare {
    /// The table that the copy was made from
    real: PathBuf,
    /// The copy, which anything may have made
    synthetic: PathBuf,
    /// Real rows that the copy was not made from, without which near copies cannot be found
    #[arg(long, value_name = "FILE")]
    holdout: Option<PathBuf>,
    /// Write the figures as JSON
    #[arg(long)]
    json: bool,
    /// A page (.html), or the figures (.txt or .json) [default: the figures on standard output]
    #[arg(long, short, value_name = "FILE", alias = "report")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Json,
    Page,
}

impl Compare {
    pub fn run(self, console: &Console) -> Outcome {
        let inputs = Vec::from_iter([&self.real, &self.synthetic].into_iter().chain(&self.holdout).cloned());
        let mut destination = Destination::new(self.output.as_deref(), &inputs, console)?;
        let format = destination.format(&[
            ("txt", Format::Text),
            ("json", Format::Json),
            ("html", Format::Page),
            ("htm", Format::Page),
        ])?;
        let reader = Reader { flags: &self.reading, console };
        let real =
            reader.training_rows(from_ref(&self.real), &PatchFlags::default(), Wanted::default())?.rows;
        let read = |path: &PathBuf| reader.rows_for(from_ref(path), &real.layout(), real.width());
        let (synthetic, holdout) = (read(&self.synthetic)?, self.holdout.as_ref().map(read).transpose()?);
        let found = realbm::compare(
            &real,
            &synthetic,
            holdout.as_ref().map(|rows| rows as _),
            console.seed,
            &console.context(),
        )?;
        if format == Format::Page {
            let name = self.synthetic.file_name().unwrap_or_default().to_string_lossy();
            destination.write_bytes(page::of_comparison(&name, &real, &synthetic, &found).as_bytes())?;
            destination = Destination::new(None, &[], console)?;
        }
        match self.json || format == Format::Json {
            true => destination.write_json(&found),
            false => destination.write_facts(&facts::of_comparison(&found)),
        }
    }
}
