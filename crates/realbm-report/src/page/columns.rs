//! The pictures of a model of a table.

use realbm::data::{Dense, Rows};
use realbm::{Result, TableModel};

use super::Sampling;
use super::{Subject, draw, filters_heading, html, spread, values_of};
use crate::facts;
use crate::picture::{Chart, Colour, PALETTE, Scale, Series, Style, escape, short};

const DRAWS: usize = 2000;
const DOTS: usize = 500;
const BINS: usize = 30;
const MOST_COLUMNS: usize = 36;
const MOST_PAIRS: usize = 8;
const MOST_FILTERS: usize = 40;
const LEAST_LIKELY: usize = 10;

/// The samples, or the data, column by column.
struct Points {
    colour: Colour,
    columns: Vec<Vec<f64>>,
}

pub fn sections(subject: &Subject<'_>, sampling: Sampling<'_>) -> Result<String> {
    let (model, width) = (subject.model, subject.model.width());
    let names = &facts::column_names(model.layout(), width)[..width.min(MOST_COLUMNS)];
    let cloud = |colour, values: &[f64]| {
        let column = |column| values.iter().skip(column).step_by(width).copied().collect();
        Points { colour, columns: (0..names.len()).map(column).collect() }
    };
    let (samples, mixing) = draw(model, DRAWS, sampling)?;
    let mut clouds = vec![cloud(PALETTE[0], &samples)];
    clouds.extend(subject.data.map(|rows| cloud(PALETTE[1], &spread(rows, DRAWS))));

    let key = match subject.data {
        Some(_) => "Samples from the model are blue, and the data orange.",
        None => "Samples from the model. To see the data beside them, run realbm report MODEL DATA.",
    };
    let cut = if names.len() < width {
        format!(" These are the first {} columns of {width}.", names.len())
    } else {
        String::new()
    };
    let histograms: String =
        names.iter().enumerate().map(|(column, name)| histogram(name, column, &clouds)).collect();
    let text = format!("{key}{cut}{mixing}");
    let mut page = html::section("Samples by column", &text, &html::group("tiles", &histograms));
    if names.len() > 1 {
        let text =
            format!("{key} These pairs are the most strongly correlated, with each column in at most two.");
        page += &html::section("Samples by pair", &text, &html::group("tiles", &pairs(names, &clouds)));
    }
    if let Some(rows) = subject.data {
        page += &unlikely_rows(model, rows, names, sampling)?;
    }
    Ok(page + &filters(model, names))
}

fn histogram(name: &str, column: usize, clouds: &[Points]) -> String {
    let mut all: Vec<f64> = clouds
        .iter()
        .flat_map(|cloud| &cloud.columns[column])
        .copied()
        .filter(|value| value.is_finite())
        .collect();
    all.sort_by(f64::total_cmp);
    // The farthest values would squeeze the rest into a few bins.
    let tail = all.len() / 400;
    let (Some(&low), Some(&high)) = (all.get(tail), all.iter().nth_back(tail)) else { return String::new() };
    let step = if high > low { (high - low) / (BINS - 1) as f64 } else { 1.0 / BINS as f64 };
    let mut chart = Chart { y_scale: Scale::Height, ..Chart::new("", name) };
    for cloud in clouds {
        let values: Vec<f64> =
            cloud.columns[column].iter().copied().filter(|value| value.is_finite()).collect();
        let mut shares = [0.0; BINS];
        for value in values.iter().filter(|value| (low..=high).contains(value)) {
            shares[(((value - low) / step).round() as usize).min(BINS - 1)] += 1.0 / values.len() as f64;
        }
        let edge = |bin: usize| low + (bin as f64 - 0.5) * step;
        let outline = (0..BINS).flat_map(|bin| [[edge(bin), shares[bin]], [edge(bin + 1), shares[bin]]]);
        let points = [[edge(0), 0.0]].into_iter().chain(outline).chain([[edge(BINS), 0.0]]).collect();
        chart.series.push(Series { name: "", colour: cloud.colour, style: Style::Line, points });
    }
    chart.to_svg([250.0, 160.0])
}

fn pairs(names: &[String], clouds: &[Points]) -> String {
    let standard: Vec<Vec<f64>> = clouds[0].columns.iter().map(|values| standardised(values)).collect();
    let strength =
        |(x, y): (usize, usize)| standard[x].iter().zip(&standard[y]).map(|(x, y)| x * y).sum::<f64>().abs();
    let all = (0..names.len()).flat_map(|y| (0..y).map(move |x| (x, y)));
    let mut ranked: Vec<_> = all.map(|pair| (strength(pair), pair)).collect();
    ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut uses = vec![0; names.len()];
    let is_fresh = |&(x, y): &(usize, usize)| {
        let fresh = uses[x] < 2 && uses[y] < 2;
        (uses[x], uses[y]) = (uses[x] + usize::from(fresh), uses[y] + usize::from(fresh));
        fresh
    };
    let scatter = |(x, y): (usize, usize)| {
        let series = |cloud: &Points| {
            let points = cloud.columns[x].iter().zip(&cloud.columns[y]).map(|(&x, &y)| [x, y]);
            let stride = points.len().div_ceil(DOTS).max(1);
            Series {
                name: "",
                colour: cloud.colour,
                style: Style::Cloud,
                points: points.filter(|[x, y]| !(x.is_nan() || y.is_nan())).step_by(stride).collect(),
            }
        };
        Chart { series: clouds.iter().map(series).collect(), ..Chart::new(&names[y], &names[x]) }
            .to_svg([250.0, 250.0])
    };
    ranked.into_iter().map(|(_, pair)| pair).filter(is_fresh).take(MOST_PAIRS).map(scatter).collect()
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
    let (causes, all_names) =
        (model.explain(&Dense::new(&values, width)?, context)?, facts::column_names(model.layout(), width));
    let line = |(index, &(row, p_value)): (usize, &(usize, f64))| {
        let cells = values[index * width..][..names.len()]
            .iter()
            .map(|&value| if value.is_nan() { String::new() } else { short(value, 6) });
        let place = realbm::Message::from(rows.locate(row)).to_string();
        // A page that is passed on should not carry the folders of its maker.
        let place = place.rsplit(std::path::is_separator).next().unwrap_or_default().to_owned();
        [place, short(p_value, 2), facts::causes(&causes[index], &all_names)]
            .into_iter()
            .chain(cells)
            .collect()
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
        let rows: String = names.iter().enumerate().map(row).collect();
        let table = html::group("scroll", &format!("<table class=\"weights\">{rows}</table>"));
        tables += &format!("<figure>{}{table}</figure>", html::element("figcaption", &caption));
    }
    let text = "One filter a column of cells, the strongest on the left. Green is a positive weight and pink a negative \
                one, on the whitened data. Each filter has its own scale.";
    html::section(filters_heading(model), text, &tables)
}

fn standardised(values: &[f64]) -> Vec<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    values.iter().map(|value| (value - mean) / deviation.max(f64::MIN_POSITIVE)).collect()
}
