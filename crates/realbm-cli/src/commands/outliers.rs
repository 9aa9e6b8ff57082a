//! `realbm outliers`

use std::path::PathBuf;

use clap::Args;
use realbm::Detector;
use realbm::data::Rows;
use realbm_report::{facts, page};

use super::fitting::{Fitted, OneStep};
use super::impute::header;
use crate::console::Console;
use crate::failure::Outcome;
use crate::input::{Reader, ReadingFlags};
use crate::output::{Destination, RowFormat};

#[derive(Args)]
pub struct Outliers {
    /// A table or a .npy array, which may be dirty; - is standard input
    data: PathBuf,
    /// The share of ordinary rows to flag
    #[arg(long, value_name = "SHARE", default_value_t = 0.01, allow_negative_numbers = true)]
    alpha: f64,
    /// A .csv or .tsv file [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    one_step: OneStep,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Outliers {
    pub fn run(self, console: &Console) -> Outcome {
        Detector::check_alpha(self.alpha)?;
        let destination =
            Destination::new(self.output.as_deref(), std::slice::from_ref(&self.data), console)?;
        let (format, reader) =
            (destination.format(&RowFormat::ENDINGS[..3])?, Reader { flags: &self.reading, console });
        let added = ["p_value", "outlier", "explanation"].map(str::to_owned);
        reader.table(&self.data)?.map(|table| header(table.names(), &added)).transpose()?;
        let Fitted::<Detector> { model: detector, training, report } =
            self.one_step.run(reader, &self.data, self.output.as_deref(), false)?;
        let (model, found) =
            (detector.model(), detector.outliers(&training.rows, self.alpha, &console.context())?);
        let mut done = 0;
        destination.write_rows(format, |writer| {
            reader.each_whole_batch(&self.data, (model.layout(), model.width()), &mut |batch| {
                let names = header(batch.label_names, &added)?;
                for (row, at) in (0..batch.rows.len()).zip(done..) {
                    let (p_value, cause) =
                        (format!("{:?}", found.p_values[at]), facts::causes(&found.causes[at], model));
                    writer.add_cells(
                        &names,
                        &[(batch.labels)(row), vec![p_value, found.flags[at].to_string(), cause]].concat(),
                    )?;
                }
                done += batch.rows.len();
                Ok(())
            })
        })?;
        let (count, rows) = (found.flags.iter().filter(|&&flag| flag).count(), training.rows.len());
        console.notice(format_args!(
            "outliers: {count} of {rows} rows, where chance gives {:.0}",
            self.alpha * rows as f64
        ));
        let name = self.data.file_name().unwrap_or_default().to_string_lossy();
        report.map_or(Ok(()), |file| {
            file.write_bytes(page::of_outliers(&name, model, &training.rows, &found).as_bytes())
        })
    }
}
