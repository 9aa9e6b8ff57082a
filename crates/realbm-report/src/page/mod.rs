//! One self-contained page of pictures of a model.

mod categories;
mod clouds;
mod columns;
mod comparison;
mod conv;
pub mod html;
mod odd_rows;
mod parts;
mod patches;

use realbm::data::{Layout, Rows};
use realbm::{Context, Error, Result, TableModel, Training};

pub use self::comparison::of_comparison;
pub use self::conv::of_images;
pub use self::odd_rows::of_outliers;
use crate::facts;
use crate::picture::{Chart, PALETTE, Series, Style, escape};

/// What a report is about.
pub struct Subject<'a> {
    pub name: &'a str,
    /// One model, or a mixture.
    pub model: &'a TableModel,
    /// Rows to show beside the samples.
    pub data: Option<&'a dyn Rows>,
    pub credits: &'a str,
}

/// How a page's samples are drawn.
#[derive(Clone, Copy)]
pub struct Sampling<'a> {
    pub seed: u64,
    pub context: &'a Context,
}

pub fn of_table(
    name: &str,
    model: &TableModel,
    data: Option<&dyn Rows>,
    sampling: Sampling<'_>,
) -> Result<String> {
    match model.labels() {
        None => of_model(&Subject { name, model, data, credits: "" }, sampling),
        Some(_) => categories::page(name, model, data, sampling),
    }
}

pub fn of_model(subject: &Subject<'_>, sampling: Sampling<'_>) -> Result<String> {
    let model = subject.model;
    let pictures = match *model.layout() {
        Layout::Patches { side, channels } => patches::sections(subject, side, channels, sampling),
        _ => columns::sections(subject, sampling),
    };
    let pictures = match pictures {
        Err(Error::InvalidModel(cause)) => html::section("No samples", &cause, ""),
        pictures => pictures?,
    };
    let headline = facts::held_out(model).map(|nats| {
        html::paragraph(&format!(
            "On data that it was not trained on, its mean log density is {nats}. Higher is better."
        ))
    });
    let curve = model.training().filter(|training| !training.history.is_empty()).map(learning_curve);
    let body = [
        headline.unwrap_or_default(),
        pictures,
        model.is_mixture().then(|| parts::section(model, sampling)).transpose()?.unwrap_or_default(),
        curve.unwrap_or_default(),
        details(facts::of_table(model)),
        footer(subject.credits),
    ];
    let (title, mixed) =
        (facts::title(model.parts()[0].kind()), if model.is_mixture() { " mixture" } else { "" });
    Ok(html::document(&format!("A {title}{mixed}: {}", subject.name), &body.concat()))
}

/// `count` samples, and a sentence on how the chains of one model mixed.
fn draw(
    model: &TableModel,
    count: usize,
    Sampling { seed, context }: Sampling<'_>,
) -> Result<(Vec<f64>, String)> {
    let Some(only) = model.single() else {
        return Ok((Vec::from_iter(model.sample(count, seed, context)?), String::new()));
    };
    let samples = only.sample(count, seed, context)?;
    Ok((Vec::from_iter(samples.values), format!(" Mixing: {}.", facts::mixing(&samples.mixing))))
}

fn filters_heading(model: &TableModel) -> &'static str {
    if model.is_mixture() { "Filters of part 1" } else { "Filters" }
}

fn footer(credits: &str) -> String {
    html::element("footer", &format!("Made by realbm {}. {credits}", env!("CARGO_PKG_VERSION")))
}

fn details(facts: Vec<(&str, String)>) -> String {
    let fact = |(name, value): (&str, String)| {
        // A line must not break inside a flag.
        let words: String = match name {
            "settings" => value.split(' ').map(|word| html::element("code", word)).collect(),
            _ => escape(&value),
        };
        format!("{}<dd>{words}</dd>", html::element("dt", name))
    };
    format!(
        "{}<dl>{}</dl>",
        html::element("h2", "The model"),
        facts.into_iter().map(fact).collect::<String>()
    )
}

fn learning_curve(training: &Training) -> String {
    let history = &training.history;
    let series = |name, colour, style, nats: &dyn Fn(usize) -> f64| Series {
        name,
        colour,
        style,
        points: (0..history.len()).map(|at| [history[at].update as f64, nats(at)]).collect(),
    };
    let mut chart = Chart::new("Mean log density, nats", "updates");
    chart
        .series
        .push(series("held out", PALETTE[0], Style::Marked, &|at| history[at].held_out_log_likelihood));
    chart.series.push(series("training", PALETTE[1], Style::Marked, &|at| history[at].train_log_likelihood));
    if let Some(gaussian) = training.held_out_gaussian_log_likelihood {
        chart.series.push(series("a full Gaussian, held out", PALETTE[2], Style::Dashed, &|_| gaussian));
    }
    let text = "Each point uses a quick estimate of log Z, so it may differ a little from the final figure. \
                The two curves are of different rows, so either may be the higher; a held-out curve that turns \
                down while the training curve climbs is overfitting.";
    html::section("Learning curve", text, &chart.to_svg([720.0, 360.0]))
}

/// Up to `count` rows, spread evenly over `rows`.
fn spread(rows: &dyn Rows, count: usize) -> Vec<f64> {
    let count = count.min(rows.len());
    values_of(rows, (0..count).map(|index| index * rows.len() / count))
}

fn values_of(rows: &dyn Rows, which: impl ExactSizeIterator<Item = usize>) -> Vec<f64> {
    let mut values = vec![0.0; which.len() * rows.width()];
    values.chunks_mut(rows.width()).zip(which).for_each(|(out, row)| rows.read(row, out));
    values
}
