//! What a mixture's page says of its parts.

use realbm::data::Layout;
use realbm::{Model, Result, TableModel};

use super::{Sampling, html, patches};
use crate::facts;
use crate::picture::{Contrast, Mosaic};

/// Samples of a part that its typical row is found from.
const DRAWS: usize = 256;
const MOST_COLUMNS: usize = 12;

pub fn section(model: &TableModel, sampling: Sampling<'_>) -> Result<String> {
    let draw = |part: &Model, count| Ok(part.sample(count, sampling.seed, sampling.context)?.values);
    let parts = || (1..).zip(model.parts()).zip(model.weights());
    if let Layout::Patches { side, channels } = *model.layout() {
        let mosaic = Mosaic { size: [side; 2], channels, contrast: Contrast::Stretched };
        let figure = |((number, part), weight): ((usize, &Model), &f64)| {
            let drawn: realbm::ndarray::Array2<f64> = draw(part, patches::ACROSS)?;
            let caption = format!("Part {number}, {}", facts::percent(*weight));
            html::figure(&mosaic.in_rows_of(patches::ACROSS, &Vec::from_iter(drawn))?, &caption)
        };
        let figures = parts().map(figure).collect::<Result<String>>()?;
        let text = "Each part's weight and some of its samples, each stretched to full contrast.";
        return Ok(html::section("The parts", text, &html::group("pair", &figures)));
    }
    let names = &facts::column_names(model.layout(), model.width())[..model.width().min(MOST_COLUMNS)];
    let line = |((number, part), weight): ((usize, &Model), &f64)| {
        let drawn = draw(part, DRAWS)?;
        let median = |column: usize| {
            let mut values = drawn.column(column).to_vec();
            values.sort_by(f64::total_cmp);
            let commonest = values.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
            let typical = commonest
                .filter(|_| model.layout().labels(column).is_some())
                .map_or(values[DRAWS / 2], |run| run[0]);
            facts::brief(model.layout(), column, typical, 3)
        };
        Ok([number.to_string(), facts::percent(*weight)]
            .into_iter()
            .chain((0..names.len()).map(median))
            .collect())
    };
    let lines = parts().map(line).collect::<Result<Vec<_>>>()?;
    let headings = [&["part", "weight"].map(str::to_owned), names].concat();
    let text = "Each part's weight, and the median or commonest level of its samples in each column. Parts that differ in spread or in \
                correlation may have like medians.";
    Ok(html::section("The parts", text, &html::table(&headings, lines.into_iter())))
}
