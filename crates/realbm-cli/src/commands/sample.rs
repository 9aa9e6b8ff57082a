//! `realbm sample`

use std::path::PathBuf;

use clap::Args;
use realbm::data::Layout;
use realbm::{AnyModel, TableModel};
use realbm::{Condition, Error, Result};
use realbm_report::facts;
use realbm_report::picture::{Contrast, Mosaic};

use super::conv::DrawingFlags;
use super::fitting::find_column;
use crate::console::Console;
use crate::failure::Outcome;
use crate::output::{Destination, RowFormat};

#[derive(Args)]
pub struct Sample {
    /// A model file
    model: PathBuf,
    /// How many rows, patches or images [default: 100; of a conv-ssrbm, 1]
    #[arg(short = 'n', long = "n-samples", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// A .csv, .tsv or .npy file, or for patches and images a .png [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw only rows with this value in this column, or one of A|B, or one within LOW..HIGH; repeat it, or put commas
    /// between several
    #[arg(long, value_name = "COLUMN=VALUE")]
    given: Vec<String>,
    #[command(flatten)]
    drawing: DrawingFlags,
}

impl Sample {
    pub fn run(self, console: &Console) -> Outcome {
        let destination =
            Destination::new(self.output.as_deref(), std::slice::from_ref(&self.model), console)?;
        let mut endings = RowFormat::ENDINGS.map(|(ending, format)| (ending, Some(format))).to_vec();
        endings.push(("png", None));
        let format = destination.format(&endings)?;
        let count = |usual| self.count.unwrap_or(usual) as usize;
        let model = match AnyModel::load(&self.model)? {
            AnyModel::Table(model) => self.drawing.refuse().map(|()| model)?,
            AnyModel::Conv(_) if !self.given.is_empty() => {
                return Err(Error::setting("given", "does not apply to the conv-ssrbm").into());
            }
            AnyModel::Conv(model) => {
                return self.drawing.sample(&model, count(1), (&destination, format), console);
            }
        };
        let given = conditions(&self.given, &model)?;
        console.mention_seed();
        let draw = || {
            let Some(model) = model.single().filter(|_| self.given.is_empty()) else {
                return model
                    .sample_where(&given, count(100), console.seed, &console.context())
                    .map(Vec::from_iter);
            };
            let samples = model.sample(count(100), console.seed, &console.context())?;
            console.notice(facts::mixing(&samples.mixing));
            Ok::<_, Error>(Vec::from_iter(samples.values))
        };
        match (format, model.layout()) {
            (Some(format @ RowFormat::Delimited(_)), layout)
            | (Some(format), layout @ (Layout::WithCategory { .. } | Layout::Mixed { .. }))
                if layout.names().is_some() =>
            {
                let (names, values) = (facts::column_names(layout, model.width()), draw()?);
                let cells =
                    |row: &[f64]| (0..row.len()).map(|at| layout.spell(at, row[at])).collect::<Vec<_>>();
                destination.write_rows(format, |writer| {
                    values.chunks(names.len()).try_for_each(|row| writer.add_cells(&names, &cells(row)))
                })
            }
            (Some(format), layout) => {
                let (names, values) = (facts::column_names(layout, model.width()), draw()?);
                destination.write_rows(format, |writer| writer.add((&[], &|_| Vec::new()), &names, &values))
            }
            (None, &Layout::Patches { side, channels }) => {
                let mosaic = Mosaic { size: [side; 2], channels, contrast: Contrast::True };
                destination.write_bytes(&mosaic.of(&draw()?)?.to_png()?)
            }
            (None, _) => {
                Err(Error::setting("output", "can end in .png only for a model of image patches").into())
            }
        }
    }
}

/// What the entries of `--given` ask of each column.
fn conditions(entries: &[String], model: &TableModel) -> Result<Vec<Condition>> {
    let (layout, width) = (model.layout(), model.width());
    let (names, mut conditions) = (facts::column_names(layout, width), vec![Condition::Any; width]);
    let wrong = |problem: String| Error::setting("given", problem);
    // Names and labels may hold commas, so an entry is split only if each piece is a pair.
    let pairs = |entry: &String| match entry.split(',').all(|piece| piece.contains('=')) {
        true => entry.split(',').map(str::to_owned).collect(),
        false => vec![entry.clone()],
    };
    for pair in entries.iter().flat_map(pairs) {
        let split =
            |(at, _): (usize, &str)| Some((find_column(layout, width, &pair[..at])?, pair[at + 1..].trim()));
        let (column, text) = pair.match_indices('=').find_map(split).ok_or_else(|| {
            wrong(format!("takes COLUMN=VALUE with one of the columns {names:?}, not {pair:?}"))
        })?;
        if conditions[column] != Condition::Any {
            return Err(wrong(format!("names {:?} twice", names[column])));
        }
        conditions[column] = Condition::parse(layout, column, text)?;
    }
    Ok(conditions)
}
