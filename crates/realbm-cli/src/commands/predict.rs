//! `realbm predict`

use std::cell::Cell;
use std::path::PathBuf;

use clap::Args;
use realbm::data::Layout;
use realbm::{Error, Result, TableModel};
use realbm_report::facts;

use super::fitting::find_target;
use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{Piece, Reader, ReadingFlags};
use crate::output::{Destination, RowFormat, RowWriter};

#[derive(Args)]
pub struct Predict {
    /// A model file
    model: PathBuf,
    /// Tables or .npy arrays, with or without the target; - is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The column to predict [default: that of fit --target]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// For a number, add these quantiles, such as 0.05,0.95
    #[arg(long, value_name = "P,Q", value_delimiter = ',', allow_negative_numbers = true)]
    quantiles: Vec<f64>,
    /// A .csv, .tsv or .npy file [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Copy these columns of DATA to the output
    #[arg(long, value_name = "A,B")]
    keep: Vec<String>,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Predict {
    fn target(&self, model: &TableModel) -> Result<usize> {
        let (layout, width) = (model.layout(), model.width());
        let favoured =
            model.training().or(model.parts()[0].training()).and_then(|past| past.settings.target.as_ref());
        match (&self.target, favoured) {
            (Some(entry), _) => find_target(layout, width, entry),
            (None, Some(key)) => layout.find(width, "target", key),
            (None, None) => Err(Error::setting(
                "target",
                format!("is needed, to name one of {}", facts::contents(layout, width)),
            )),
        }
    }

    pub fn run(self, console: &Console) -> Outcome {
        let inputs = [&self.data[..], std::slice::from_ref(&self.model)].concat();
        let destination = Destination::new(self.output.as_deref(), &inputs, console)?;
        let (format, model) = (destination.format(&RowFormat::ENDINGS)?, TableModel::load(&self.model)?);
        let (target, layout, width) = (self.target(&model)?, model.layout(), model.width());
        if width == 1 || matches!(layout, Layout::Patches { .. }) {
            return Err(Error::setting(
                "target",
                "needs the model of a table with other columns to predict it from",
            )
            .into());
        }
        let (reader, context, has_begun) =
            (Reader { flags: &self.reading, console }, console.warning_context(), Cell::new(false));
        let write = |writer: &mut RowWriter<'_>, shape: (&Layout, usize)| {
            reader.each_batch(&self.data, shape, &self.keep, false, &mut |piece| {
                let Piece::Rows(batch) = piece else { return Ok(()) };
                has_begun.set(true);
                let found = model.predict(batch.rows, target, &self.quantiles, &context)?;
                let has_levels = !found.levels.is_empty() && self.quantiles.is_empty();
                let names = match has_levels {
                    true => Vec::from_iter(
                        found.levels.iter().map(|&level| format!("p_{}", layout.spell(target, level))),
                    ),
                    false => ["sd".to_owned()]
                        .into_iter()
                        .chain(self.quantiles.iter().map(|share| format!("q_{share}")))
                        .collect(),
                };
                let header = [batch.label_names, &["prediction".to_owned()], &names].concat();
                let (spell, number) =
                    (|value: &f64| layout.spell(target, *value), |value: &f64| format!("{value:?}"));
                (0..batch.rows.len()).try_for_each(|row| {
                    let mut cells = (batch.labels)(row);
                    if has_levels {
                        cells.push(spell(&found.likeliest[row]));
                        cells.extend(found.chances.row(row).iter().map(number));
                    } else {
                        cells.extend([spell(&found.means[row]), number(&found.deviations[row])]);
                        cells.extend(found.quantiles.row(row).iter().map(spell));
                    }
                    writer.add_cells(&header, &cells)
                })
            })
        };
        // Columns without names are matched by their count, which is either.
        destination.write_rows(format, |writer| {
            match write(writer, (&layout.without(width, target), width - 1)) {
                Err(first) if !has_begun.get() => write(writer, (layout, width))
                    .map_err(|second| if has_begun.get() { second } else { first }),
                outcome => outcome,
            }
        })
    }
}
