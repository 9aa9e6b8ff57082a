//! The page of a model for each category: each one's pictures in turn.

use realbm::RowRef;
use realbm::data::{Layout, Rows};
use realbm::{Result, TableModel};

use super::Sampling;
use super::{Subject, columns, details, html};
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

pub fn page(
    name: &str,
    models: &TableModel,
    data: Option<&dyn Rows>,
    sampling: Sampling<'_>,
) -> Result<String> {
    let weights =
        data.map(|rows| models.probabilities(rows, sampling.context)).transpose()?.unwrap_or_default();
    let likeliest =
        |row: usize| (0..weights.ncols()).max_by(|&a, &b| weights[[row, a]].total_cmp(&weights[[row, b]]));
    let known: Vec<Option<usize>> = (0..weights.nrows()).map(likeliest).collect();
    let mut body =
        html::paragraph(&format!("There is one model for each category: {}.", facts::shares(models)));
    for (category, (label, model)) in
        models.labels().unwrap_or_default().iter().zip(models.parts()).enumerate()
    {
        let chosen: Vec<usize> = (0..known.len()).filter(|&row| known[row] == Some(category)).collect();
        let members = data.filter(|_| !chosen.is_empty()).map(|rows| Members {
            rows,
            chosen,
            layout: model.layout().clone(),
        });
        let alone = model.clone().into();
        let subject = Subject {
            name,
            model: &alone,
            data: members.as_ref().map(|rows| rows as &dyn Rows),
            credits: "",
        };
        body += &[
            html::element("h1", label),
            columns::sections(&subject, sampling)?,
            details(facts::of_model(model)),
        ]
        .concat();
    }
    Ok(html::document(
        &format!("A {} for each category: {name}", facts::title(models.parts()[0].kind())),
        &body,
    ))
}
