//! The pictures of a model of image patches.

use realbm::data::Rows;
use realbm::{Result, TableModel};

use super::Sampling;
use super::{Subject, draw, filters_heading, html, spread, values_of};
use crate::picture::{Contrast, Mosaic};

pub const ACROSS: usize = 12;
const MOST_PATCHES: usize = 8 * ACROSS;
const MOST_FILTERS: usize = 12 * ACROSS;

pub fn sections(
    subject: &Subject<'_>,
    side: usize,
    channels: usize,
    sampling: Sampling<'_>,
) -> Result<String> {
    let (model, width) = (subject.model, subject.model.width());
    let figure = |patches: &[f64], contrast, caption: &str| {
        if patches.is_empty() {
            return Ok(String::new());
        }
        html::figure(&Mosaic { size: [side; 2], channels, contrast }.in_rows_of(ACROSS, patches)?, caption)
    };

    let mut real = subject.data.map_or_else(Vec::new, |rows| spread(rows, MOST_PATCHES));
    let count = match real.len() / width {
        count @ ACROSS..MOST_PATCHES => count - count % ACROSS,
        _ => MOST_PATCHES,
    };
    real.truncate(count * width);
    let (samples, mixing) = draw(model, count, sampling)?;
    let (real, drawn) = (by_contrast(&real, width), by_contrast(&samples, width));
    let figures = [
        figure(&drawn, Contrast::True, "Samples from the model")?,
        figure(&real, Contrast::True, "Real patches")?,
        figure(&drawn, Contrast::Stretched, "The same samples, each stretched to full contrast")?,
        figure(&real, Contrast::Stretched, "The same real patches, each stretched to full contrast")?,
    ];
    let (heading, text) = match subject.data {
        Some(_) => (
            "Samples beside real patches",
            "Both are sorted by contrast. A good model has the data's share of flat patches, edges and texture.",
        ),
        None => (
            "Samples",
            "They are sorted by contrast. To see real patches beside them, run realbm report MODEL DATA.",
        ),
    };
    let mut page =
        html::section(heading, &format!("{text}{mixing}"), &html::group("pair", &figures.concat()));

    let mut banks = String::new();
    for bank in model.parts()[0].filters() {
        let all = bank.values.len() / width;
        let shown = all.min(MOST_FILTERS);
        banks += &figure(
            &bank.values[..shown * width],
            Contrast::Signed,
            &format!("{}: {shown} of {all}", bank.name),
        )?;
    }
    let text = "Weights on the whitened patch, the strongest first. Mid grey is zero, and each filter has its own scale.";
    page += &html::section(filters_heading(model), text, &html::group("pair", &banks));

    if let Some(rows) = subject.data {
        let ranked = least_likely(model, rows, 2 * ACROSS, sampling)?;
        let patches = figure(
            &values_of(rows, ranked.iter().map(|&(row, _)| row)),
            Contrast::True,
            "The least likely first",
        )?;
        page += &html::section(
            "The least likely patches",
            &format!("Among {} patches.", rows.len()),
            &html::group("pair", &patches),
        );
    }
    Ok(page)
}

/// The patches in order of falling variance.
fn by_contrast(patches: &[f64], width: usize) -> Vec<f64> {
    let variance = |patch: &[f64]| {
        let mean = patch.iter().sum::<f64>() / width as f64;
        patch.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
    };
    let mut patches: Vec<&[f64]> = patches.chunks(width).collect();
    patches.sort_by(|left, right| variance(right).total_cmp(&variance(left)));
    patches.concat()
}

/// The `count` rows of lowest log density, lowest first, each with that density.
fn least_likely(
    model: &TableModel,
    rows: &dyn Rows,
    count: usize,
    sampling: Sampling<'_>,
) -> Result<Vec<(usize, f64)>> {
    let mut ranked: Vec<(usize, f64)> =
        model.score(rows, sampling.context)?.into_iter().enumerate().collect();
    ranked.sort_by(|left, right| left.1.total_cmp(&right.1));
    ranked.truncate(count);
    Ok(ranked)
}
