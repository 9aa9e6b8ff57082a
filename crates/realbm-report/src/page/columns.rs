//! The pictures of a model of a table.

use realbm::data::{Dense, Rows};
use realbm::{Result, TableModel};

use super::Sampling;
use super::clouds::Clouds;
use super::{Subject, draw, filters_heading, html, spread, values_of};
use crate::facts;
use crate::picture::{PALETTE, escape, short};

const DRAWS: usize = 2000;
const MOST_COLUMNS: usize = 36;
const MOST_FILTERS: usize = 40;
const LEAST_LIKELY: usize = 10;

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
        page += &unlikely_rows(model, rows, names, sampling)?;
    }
    Ok(page + &filters(model, names))
}

fn unlikely_rows(
    model: &TableModel,
    rows: &dyn Rows,
    names: &[String],
    sampling: Sampling<'_>,
) -> Result<String> {
    // By p-value, because the densities of rows with other NaNs cannot be compared.
    let (context, width) = (sampling.context, model.width());
    let mut ranked: Vec<(usize, f64)> = model.p_values(rows, context)?.into_iter().enumerate().collect();
    ranked.sort_by(|left, right| left.1.total_cmp(&right.1));
    ranked.truncate(LEAST_LIKELY);
    let values = values_of(rows, ranked.iter().map(|entry| entry.0));
    let causes = model.explain(&Dense::new(&values, width)?, context)?;
    let line = |(index, &(row, p_value)): (usize, &(usize, f64))| {
        let cells = values[index * width..][..names.len()]
            .iter()
            .enumerate()
            .map(|(column, &value)| facts::brief(model.layout(), column, value, 6));
        let place = realbm::Message::from(rows.locate(row)).to_string();
        // A page that is passed on should not carry the folders of its maker.
        let place = place.rsplit(std::path::is_separator).next().unwrap_or_default().to_owned();
        [place, short(p_value, 2), facts::causes(&causes[index], model)].into_iter().chain(cells).collect()
    };
    let headings = [&["row", "p-value", "why"].map(str::to_owned), names].concat();
    Ok(html::section(
        "The least likely rows",
        &format!(
            "Among {} rows, with the least likely first. Rows that were trained on look likelier than fresh ones.",
            rows.len()
        ),
        &html::table(&headings, ranked.iter().enumerate().map(line)),
    ))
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
    let text = "One filter a column of cells, the strongest on the left. Green is a positive weight and pink a negative \
                one, on the whitened data. Each filter has its own scale.";
    if (0..model.width()).all(|column| model.listed_values(column).1) {
        return String::new();
    }
    html::section(filters_heading(model), text, &tables)
}
