//! `realbm impute`

use std::path::PathBuf;

use clap::Args;
use realbm::Error;
use realbm::TableModel;
use realbm::data::{Cell, Column, ColumnType, Rows};
use realbm::ndarray::{Array3, ArrayView1, Axis, s};
use realbm_report::facts;
use realbm_report::page::{self, Sampling};

use super::fitting::{Fitted, OneStep};
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::input::{Batch, Reader, ReadingFlags};
use crate::output::{Destination, RowFormat};

#[derive(Args)]
#[command(allow_missing_positional = true)]
pub struct Impute {
    /// A model file. Without one, a model is fitted to DATA, with the flags of fit
    #[arg(value_name = "MODEL")]
    model: Option<PathBuf>,
    /// A table or a .npy array; - is standard input
    data: PathBuf,
    /// A .csv, .tsv or .npy file [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stack N tables, each with its missing values drawn afresh, and number them in a column `draw`. Without MODEL
    /// they carry the doubt about the fit too, as multiple imputation needs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    draws: Option<u32>,
    /// Add a column NAME_sd for each of the model's, with the standard deviation of what was filled in
    #[arg(long, conflicts_with = "draws", visible_alias = "std")]
    sd: bool,
    #[command(flatten)]
    one_step: OneStep,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Impute {
    pub fn run(self, console: &Console) -> Outcome {
        let inputs = Vec::from_iter([&self.data].into_iter().chain(&self.model).cloned());
        let destination = Destination::new(self.output.as_deref(), &inputs, console)?;
        let (format, reader) =
            (destination.format(&RowFormat::ENDINGS)?, Reader { flags: &self.reading, console });
        if let Some(path) = &self.model {
            if self.one_step.is_asked(console)? {
                return Err(Failure::Usage(
                    "the flags of a fit cannot go with a MODEL, which is fitted already".to_owned(),
                ));
            }
            return self.fill(&TableModel::load(path)?, None, reader, (&destination, format));
        }
        let Fitted { model, training, report }: Fitted =
            self.one_step.run(reader, &self.data, self.output.as_deref(), false)?;
        let (weights, context) = (training.weights.as_deref(), console.context());
        let refit = |count: u32| {
            model.multiple_impute(&training.rows, weights, count as usize, console.seed, &context)
        };
        self.fill(&model, self.draws.map(refit).transpose()?, reader, (&destination, format))?;
        let Some(report) = report else { return Ok(()) };
        let (name, sampling) = (
            self.data.file_name().unwrap_or_default(),
            Sampling { seed: console.seed, context: &console.context() },
        );
        report.write_bytes(
            page::of_table(&name.to_string_lossy(), &model, Some(&training.rows), sampling)?.as_bytes(),
        )
    }

    /// With `--draws`, the tables may be `drawn` already.
    fn fill(
        &self,
        model: &TableModel,
        drawn: Option<Array3<f64>>,
        reader: Reader<'_>,
        (destination, format): (&Destination, RowFormat),
    ) -> Outcome {
        let (console, context) = (reader.console, reader.console.warning_context());
        let (shape, width) = ((model.layout(), model.width()), model.width());
        destination.write_rows(format, |writer| {
            let Some(count) = self.draws.map(|count| count as usize) else {
                let spreads = facts::column_names(shape.0, width).into_iter().map(|name| name + "_sd");
                let spreads: Vec<String> = spreads.filter(|_| self.sd).collect();
                return reader.each_whole_batch(&self.data, shape, &mut |batch| {
                    let filled = model.impute(batch.rows, &context)?;
                    let names = header(batch.label_names, &spreads)?;
                    for (row, (values, deviations)) in
                        filled.values.outer_iter().zip(filled.deviations.outer_iter()).enumerate()
                    {
                        let mut cells = completed(
                            model,
                            (batch.labels)(row),
                            (batch.places, batch.columns),
                            &known(batch.rows, row),
                            values,
                        );
                        cells.extend(
                            deviations.iter().take(spreads.len()).map(|spread| format!("{spread:?}")),
                        );
                        writer.add_cells(&names, &cells)?;
                    }
                    Ok(())
                });
            };
            // One table must end before the next begins, so every batch's draws wait here.
            let (mut names, mut places, mut columns, mut batches) =
                (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            let mut done = 0;
            reader.each_whole_batch(
                &self.data,
                shape,
                &mut |Batch { rows, label_names, labels, places: own, columns: types }| {
                    columns = types.to_vec();
                    (names, places) = (header(&["draw".to_owned()], label_names)?, own.to_vec());
                    let seed = console.seed ^ ((batches.len() as u64) << 40);
                    let cells = Vec::from_iter((0..rows.len()).map(|row| (labels(row), known(rows, row))));
                    done += rows.len();
                    let tables = match &drawn {
                        Some(all) => all.slice(s![.., done - rows.len()..done, ..]).to_owned(),
                        None => model.impute_draws(rows, count, seed, &context)?,
                    };
                    batches.push((cells, tables));
                    Ok(())
                },
            )?;
            for draw in 0..count {
                for (cells, tables) in &batches {
                    for ((cells, known), values) in
                        cells.iter().zip(tables.index_axis(Axis(0), draw).outer_iter())
                    {
                        let cells = completed(model, cells.clone(), (&places, &columns), known, values);
                        writer.add_cells(&names, &[vec![(draw + 1).to_string()], cells].concat())?;
                    }
                }
            }
            Ok(())
        })
    }
}

pub fn header(first: &[String], second: &[String]) -> realbm::Result<Vec<String>> {
    match first.iter().find(|name| second.contains(name)) {
        Some(name) => Err(Error::data(format!(
            "the table has a column {name:?} already, and the output needs that name"
        ))),
        None => Ok([first, second].concat()),
    }
}

/// Which of a row's cells are not missing.
fn known(rows: &dyn Rows, row: usize) -> Vec<bool> {
    let mut values = vec![0.0; rows.width()];
    rows.read(row, &mut values);
    values.iter().map(|value| !value.is_nan()).collect()
}

/// A row's cells with the model's `values` in their places. A known cell keeps its own spelling, unless that is
/// a form, such as a decimal comma, that would not match a filled cell's.
fn completed(
    model: &TableModel,
    mut cells: Vec<String>,
    (places, columns): (&[usize], &[Column]),
    known: &[bool],
    values: ArrayView1<'_, f64>,
) -> Vec<String> {
    for (column, (&place, &value)) in places.iter().zip(values).enumerate() {
        let (text, labels) = (cells[place].trim(), model.layout().labels(column));
        let is_same = || text.parse() == Ok(value) || text.parse::<f32>().map(f64::from) == Ok(value);
        let is_kept = known[column] && (!facts::is_number(model.layout(), column) || is_same());
        cells[place] = match (columns.get(place).map(|column| &column.kind), labels) {
            _ if is_kept => continue,
            (Some(ColumnType::Boolean { .. }), None) if Cell::from(text).boolean().is_some() => continue,
            (Some(ColumnType::Boolean { levels }), None) => levels[usize::from(value > 0.5)].clone(),
            _ => model.layout().spell(column, value),
        };
    }
    cells
}
