//! `realbm sample`

use std::path::PathBuf;

use clap::Args;
use realbm::data::{Cell, Layout};
use realbm::{AnyModel, TableModel};
use realbm::{Error, Result};
use realbm_report::facts;
use realbm_report::picture::{Contrast, Mosaic};

use super::conv::DrawingFlags;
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
    /// Draw only rows with this value in this column; repeat it, or put commas between several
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
        let given = given_row(&self.given, &model)?;
        let draw = || {
            let Some(model) = model.single().filter(|_| self.given.is_empty()) else {
                return model
                    .sample_given(&given, count(100), console.seed, &console.context())
                    .map(Vec::from_iter);
            };
            let samples = model.sample(count(100), console.seed, &console.context())?;
            console.notice(facts::mixing(&samples.mixing));
            Ok::<_, Error>(Vec::from_iter(samples.values))
        };
        match (format, model.layout()) {
            (Some(format), layout @ Layout::WithCategory { .. }) => {
                let (names, values) = (facts::column_names(layout, model.width()), draw()?);
                let cells = |row: &[f64]| {
                    (0..row.len()).map(|at| facts::cell(layout, at, row[at])).collect::<Vec<_>>()
                };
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

/// The row that the entries of `--given` describe, with NaN in the other columns.
fn given_row(entries: &[String], model: &TableModel) -> Result<Vec<f64>> {
    let (names, mut row) =
        (facts::column_names(model.layout(), model.width()), vec![f64::NAN; model.width()]);
    let wrong = |problem: String| Error::setting("given", problem);
    // Names and labels may hold commas, so an entry is split only if each piece is a pair.
    let pairs = |entry: &String| match entry.split(',').all(|piece| piece.contains('=')) {
        true => entry.split(',').map(str::to_owned).collect(),
        false => vec![entry.clone()],
    };
    for pair in entries.iter().flat_map(pairs) {
        let find = |name: &str| {
            let by_position =
                || name.parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < names.len());
            names.iter().position(|known| known == name).or_else(by_position)
        };
        let mut splits = pair
            .match_indices('=')
            .filter_map(|(at, _)| Some((find(pair[..at].trim())?, pair[at + 1..].trim())));
        let (column, text) = splits.next().ok_or_else(|| {
            wrong(format!("takes COLUMN=VALUE with one of the columns {names:?}, not {pair:?}"))
        })?;
        let name = &names[column];
        if !row[column].is_nan() {
            return Err(wrong(format!("names {name:?} twice")));
        }
        row[column] = match model.layout().labels(column) {
            Some(labels) => Cell::from(text)
                .position_among(labels)
                .ok_or_else(|| wrong(format!("needs one of {labels:?} for {name:?}, not {text:?}")))?
                as f64,
            None => text
                .parse()
                .ok()
                .or(Cell::from(text).boolean().map(f64::from))
                .filter(|value: &f64| value.is_finite())
                .ok_or_else(|| wrong(format!("needs a finite number for {name:?}, not {text:?}")))?,
        };
    }
    Ok(row)
}
