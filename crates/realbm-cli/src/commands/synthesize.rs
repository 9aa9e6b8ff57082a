//! `realbm synthesize`

use std::path::PathBuf;

use clap::Args;
use realbm::data::{Described, Rows, Table};
use realbm_report::{facts, page};

use super::fitting::{Fitted, OneStep};
use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{Reader, ReadingFlags};
use crate::output::{Destination, RowFormat};

#[derive(Args)]
#[command(after_help = "A synthetic copy is no formal privacy guarantee.")]
pub struct Synthesize {
    /// A table or a .npy array; - is standard input
    data: PathBuf,
    /// How many rows [default: as many as DATA has]
    #[arg(short = 'n', long = "n-samples", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// A .csv, .tsv or .npy file [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    one_step: OneStep,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Synthesize {
    pub fn run(self, console: &Console) -> Outcome {
        let destination =
            Destination::new(self.output.as_deref(), std::slice::from_ref(&self.data), console)?;
        let (format, reader) =
            (destination.format(&RowFormat::ENDINGS)?, Reader { flags: &self.reading, console });
        let table = reader.table(&self.data)?;
        let Fitted { model, training, report }: Fitted =
            self.one_step.run(reader, &self.data, self.output.as_deref(), true)?;
        let (layout, context) = (model.layout(), console.context());
        let count = self.count.map_or(training.rows.len(), |count| count as usize);
        let make = |count| {
            model.synthesize(&training.rows, training.weights.as_deref(), count, console.seed, &context)
        };
        let copy = make(count)?;
        console.mention_seed();

        let names = facts::column_names(layout, model.width());
        let source = |column: usize| {
            let table = table.as_deref()?;
            Some((table, table.names().iter().position(|name| *name == names[column])?))
        };
        let mut columns = Vec::from_iter((0..names.len()).map(|column| (column, source(column))));
        columns.sort_by_key(|(_, source)| source.map(|source| source.1));
        let header = Vec::from_iter(columns.iter().map(|own| names[own.0].clone()));
        destination.write_rows(format, |writer| {
            copy.outer_iter().enumerate().try_for_each(|(row, values)| {
                let cell = |&(column, source): &(usize, Option<(&Table, usize)>)| {
                    let (value, Some((table, at))) =
                        (values[column], source.filter(|_| !values[column].is_nan()))
                    else {
                        return layout.spell(column, values[column]);
                    };
                    let (is_number, digits) = (facts::is_number(layout, column), table.fixed_digits(at));
                    match (layout.labels(column), table.fixed_decimals(at), digits.unwrap_or(0)) {
                        (Some([]), _, digits) => format!("{:0>digits$}", table.stand_in(at, row).to_string()),
                        (_, Some(decimals), _) if is_number => format!("{value:.decimals$}"),
                        (_, _, digits @ 1..) if is_number => format!("{value:0digits$.0}"),
                        _ => layout.spell(column, value),
                    }
                };
                writer.add_cells(&header, &Vec::from_iter(columns.iter().map(cell)))
            })
        })?;
        let Some(report) = report else { return Ok(()) };
        // A few rows would show nothing, so the page is of as many as the source has.
        let copy = if count < training.rows.len() { make(training.rows.len())? } else { copy };
        let copy = Described { rows: copy, layout: layout.clone(), source: "the copy".to_owned() };
        let found = realbm::compare(&training.rows, &copy, None, console.seed, &context)?;
        report
            .write_bytes(page::of_comparison("the synthetic copy", &training.rows, &copy, &found).as_bytes())
    }
}
