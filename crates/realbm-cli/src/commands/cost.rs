//! `realbm cost`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use realbm::Error;
use realbm::cost::{self, Row};
use realbm_report::page::html;
use realbm_report::picture::{Chart, Figure, PALETTE, Scale, Series, Style};

use crate::console::Console;
use crate::failure::Outcome;
use crate::output::Destination;

const LEGEND: &str = "Solid lines are measured. Dashed lines are the book's count of operations, scaled to meet the last measurement.";

#[derive(Args)]
pub struct Cost {
    /// Time the samplers on this model, and not on a model of each size
    #[arg(conflicts_with = "dims")]
    model: Option<PathBuf>,
    /// Write JSON
    #[arg(long)]
    json: bool,
    /// A plot (.svg, .png, .html) or the figures (.txt, .csv, .json) [default: a table on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The numbers of visible units to time [default: 4 to 1024]
    #[arg(long, value_name = "D,D", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(2..=2048))]
    dims: Vec<u16>,
    /// Seconds to spend on each sampler at each size
    #[arg(long, value_name = "SECONDS", default_value_t = 0.5, allow_negative_numbers = true)]
    seconds_each: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Table,
    Csv,
    Json,
    Svg,
    Png,
    Html,
}

impl Cost {
    pub fn run(self, console: &Console) -> Outcome {
        use Format::{Csv, Html, Json, Png, Svg, Table};

        if !(self.seconds_each > 0.0 && self.seconds_each <= 3600.0) {
            return Err(Error::setting(
                "seconds_each",
                format!("must be above 0 and at most 3600, not {}", self.seconds_each),
            )
            .into());
        }
        let destination = Destination::new(self.output.as_deref(), self.model.as_slice(), console)?;
        let format = destination.format(&[
            ("txt", Table),
            ("csv", Csv),
            ("json", Json),
            ("svg", Svg),
            ("png", Png),
            ("html", Html),
        ])?;
        let mut dims: Vec<usize> = if self.dims.is_empty() {
            cost::DIMS.to_vec()
        } else {
            self.dims.iter().map(|&dim| dim.into()).collect()
        };
        dims.sort_unstable();
        dims.dedup();
        let rows = match &self.model {
            Some(path) => {
                cost::measure_model(&realbm::Model::load(path)?, self.seconds_each, &console.context())?
            }
            None => cost::measure(&dims, self.seconds_each, &console.context())?,
        };
        let figures = |to: &Destination| {
            if self.json { to.write_json(&rows) } else { to.write(|out| write_table(out, &rows)) }
        };
        match format {
            Table => return figures(&destination),
            Json => return destination.write_json(&rows),
            Csv => destination.write(|out| write_csv(out, &rows))?,
            Svg => destination.write_bytes(plot(&rows).to_svg("The cost of covariance").as_bytes())?,
            Png => destination.write_bytes(&plot(&rows).to_image()?.to_png()?)?,
            Html => destination.write_bytes(page(&rows).as_bytes())?,
        }
        figures(&Destination::new(None, &[], console)?)
    }
}

const HEADINGS: [&str; 5] =
    ["D", "sampler", "seconds a sweep", "effective samples a second", "book's operations"];

fn cells(row: &Row) -> [String; 5] {
    [
        row.dim.to_string(),
        row.sampler.to_owned(),
        format!("{:.2e}", row.seconds_per_sweep),
        format!("{:.2e}", row.effective_samples_per_second),
        format!("{:.2e}", row.book_operations),
    ]
}

fn write_table(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    std::iter::once(HEADINGS.map(str::to_owned)).chain(rows.iter().map(cells)).try_for_each(
        |[dim, sampler, seconds, rate, book]| {
            writeln!(out, "{dim:>5}  {sampler:<8}  {seconds:>15}  {rate:>26}  {book:>17}")
        },
    )
}

fn write_csv(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    writeln!(out, "dim,sampler,seconds_per_sweep,effective_samples_per_second,book_operations")?;
    rows.iter().try_for_each(|row| {
        let (seconds, rate) = (row.seconds_per_sweep, row.effective_samples_per_second);
        writeln!(out, "{},{},{seconds:?},{rate:?},{:?}", row.dim, row.sampler, row.book_operations)
    })
}

fn plot(rows: &[Row]) -> Figure<'static> {
    const SAMPLERS: [(&str, &str, Option<&str>); 4] = [
        ("gibbs", "exact Gibbs", Some("book: D³")),
        ("hmc", "HMC", None),
        ("cg", "perturb and solve", None),
        ("diagonal", "diagonal Gibbs", Some("book: D")),
    ];
    const PANEL: [f64; 2] = [520.0, 420.0];

    let chart = |title| Chart {
        x_scale: Scale::Doubling,
        y_scale: Scale::Log,
        ..Chart::new(title, "visible units, D")
    };
    let (mut seconds, mut rates) = (chart("Seconds per sweep"), chart("Effective samples per second"));
    for ((sampler, name, estimate), colour) in SAMPLERS.into_iter().zip(PALETTE) {
        let own: Vec<&Row> = rows.iter().filter(|row| row.sampler == sampler).collect();
        let series = |name, style, value: &dyn Fn(&Row) -> f64| Series {
            name,
            colour,
            style,
            points: own.iter().map(|row| [row.dim as f64, value(row)]).collect(),
        };
        seconds.series.push(series(name, Style::Marked, &|row| row.seconds_per_sweep));
        rates.series.push(series(name, Style::Marked, &|row| row.effective_samples_per_second));
        if let Some((name, last)) = estimate.zip(own.last()) {
            let seconds_each = last.seconds_per_sweep / last.book_operations;
            seconds.series.push(series(name, Style::Dashed, &|row| row.book_operations * seconds_each));
        }
    }
    Figure { charts: vec![seconds, rates], size: PANEL, caption: LEGEND }
}

fn page(rows: &[Row]) -> String {
    let title = "The cost of covariance";
    let introduction = html::paragraph(
        "Goodfellow, Bengio and Courville (Deep Learning, section 20.5) argue that sampling with a dense covariance \
         costs D³ operations, and with a diagonal precision D. These are the times on one machine.",
    );
    let table = html::table(&HEADINGS, rows.iter().map(|row| cells(row).to_vec()));
    html::document(title, &[introduction, plot(rows).to_svg(title), table].concat())
}
