//! The pictures of a model of a table.

use realbm::{Result, TableModel};

use super::Sampling;
use super::clouds::Clouds;
use super::{Subject, draw, filters_heading, html, odd_rows, spread};
use crate::facts;
use crate::picture::{PALETTE, escape};

const DRAWS: usize = 2000;
const MOST_COLUMNS: usize = 36;
const MOST_FILTERS: usize = 40;

pub fn sections(subject: &Subject<'_>, sampling: Sampling<'_>) -> Result<String> {
    let (model, width) = (subject.model, subject.model.width());
    let names = &facts::column_names(model.layout(), width)[..width.min(MOST_COLUMNS)];
    let ((samples, mixing), data) =
        (draw(model, DRAWS, sampling)?, subject.data.map(|rows| spread(rows, DRAWS)));
    let tables =
        Vec::from_iter(PALETTE.into_iter().zip([&samples].into_iter().chain(&data).map(Vec::as_slice)));
    let clouds = Clouds::new(model.layout(), names, width, &tables);

    let key = match subject.data {
        Some(_) => "Samples from the model are blue, and the data orange.",
        None => "Samples from the model. To see the data beside them, run realbm report MODEL DATA.",
    };
    let cut = if names.len() < width {
        format!(" These are the first {} columns of {width}.", names.len())
    } else {
        String::new()
    };
    let text = format!("{key}{cut}{mixing}");
    let mut page = html::section("Samples by column", &text, &clouds.by_column());
    if names.len() > 1 {
        let text =
            format!("{key} These pairs are the most strongly correlated, with each column in at most two.");
        page += &html::section("Samples by pair", &text, &clouds.by_pair(&[]));
    }
    if let Some(rows) = subject.data {
        page += &odd_rows::least_likely(model, rows, sampling)?;
    }
    Ok(page + &filters(model, names))
}

fn filters(model: &TableModel, names: &[String]) -> String {
    let mut tables = String::new();
    for bank in model.parts()[0].filters() {
        let scaled = |filter: &[f64]| {
            let largest = filter.iter().fold(f64::MIN_POSITIVE, |largest, weight| largest.max(weight.abs()));
            filter.iter().map(|weight| weight / largest).collect::<Vec<f64>>()
        };
        let filters: Vec<Vec<f64>> =
            bank.values.chunks(model.width()).take(MOST_FILTERS).map(scaled).collect();
        let cell = |weight: f64| {
            let (colour, opacity) = (PALETTE[if weight < 0.0 { 3 } else { 2 }], (255.0 * weight.abs()) as u8);
            format!("<td style=\"background:{colour}{opacity:02x}\" title=\"{weight:.2}\"></td>")
        };
        let row = |(column, name): (usize, &String)| {
            format!(
                "<tr><th>{}</th>{}</tr>\n",
                escape(name),
                filters.iter().map(|filter| cell(filter[column])).collect::<String>()
            )
        };
        let caption = format!("{}: {} of {}", bank.name, filters.len(), bank.values.len() / model.width());
        let rows: String =
            names.iter().enumerate().filter(|own| !model.listed_values(own.0).1).map(row).collect();
        let table = html::group("scroll", &format!("<table class=\"weights\">{rows}</table>"));
        tables += &format!("<figure>{}{table}</figure>", html::element("figcaption", &caption));
    }
    let text = "Each column of cells is one filter, with the strongest on the left. Green is a positive weight and pink a negative \
                one, on the whitened data. Each filter has its own scale.";
    if (0..model.width()).all(|column| model.listed_values(column).1) {
        return String::new();
    }
    html::section(filters_heading(model), text, &tables)
}
