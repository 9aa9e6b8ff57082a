//! The page of a model for each category: each one's pictures in turn.

use realbm::RowRef;
use realbm::data::{Layout, Rows};
use realbm::{ByCategory, Result};

use super::{Subject, columns, details, html};
use crate::console::Console;
use crate::facts;

/// The rows of one category, without that column.
struct Members<'a> {
    rows: &'a dyn Rows,
    chosen: Vec<usize>,
    layout: Layout,
}

impl Rows for Members<'_> {
    fn len(&self) -> usize {
        self.chosen.len()
    }

    fn width(&self) -> usize {
        self.rows.width() - 1
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        out.copy_from_slice(&super::values_of(self.rows, std::iter::once(self.chosen[row]))[..self.width()]);
    }

    fn layout(&self) -> Layout {
        self.layout.clone()
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(self.chosen[row])
    }
}

pub fn page(name: &str, models: &ByCategory, data: Option<&dyn Rows>, console: &Console) -> Result<String> {
    let count = models.labels().len();
    let weights =
        data.map(|rows| models.probabilities(rows, &console.context())).transpose()?.unwrap_or_default();
    let likeliest = |weights: &[f64]| (0..count).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
    let known: Vec<Option<usize>> = weights.chunks(count).map(likeliest).collect();
    let mut body =
        html::paragraph(&format!("There is one model for each category: {}.", facts::shares(models)));
    for (category, (label, model)) in models.labels().iter().zip(models.models()).enumerate() {
        let chosen: Vec<usize> = (0..known.len()).filter(|&row| known[row] == Some(category)).collect();
        let members = data.filter(|_| !chosen.is_empty()).map(|rows| Members {
            rows,
            chosen,
            layout: model.layout().clone(),
        });
        let subject =
            Subject { name, model, data: members.as_ref().map(|rows| rows as &dyn Rows), credits: "" };
        body += &[
            html::element("h1", label),
            columns::sections(&subject, console)?,
            details(facts::of_model(model)),
        ]
        .concat();
    }
    Ok(html::document(
        &format!("A {} for each category: {name}", facts::title(models.models()[0].kind())),
        &body,
    ))
}
