//! The rows that fit a model worst, with the cells that are to blame.

use realbm::data::{Dense, Rows};
use realbm::{Cause, Outliers, Result, TableModel};

use super::{Sampling, html, values_of};
use crate::facts;
use crate::picture::{escape, short};

const LEAST_LIKELY: usize = 10;
const MOST_OUTLIERS: usize = 200;
/// Those with a marked cell come first, so that a wide table hides none of them.
const MOST_COLUMNS: usize = 12;
/// With more, the table scrolls, so the columns with the most marks move to its front.
const COLUMNS_IN_VIEW: usize = 7;

/// The numbers of the rows with the least p-values, the least first.
fn oddest(p_values: &[f64], count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..p_values.len());
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    order.truncate(count);
    order
}

/// `shown` has each row's number, p-value and causes.
fn table(model: &TableModel, rows: &dyn Rows, shown: &[(usize, f64, &[Cause])]) -> String {
    let (layout, names) = (model.layout(), facts::column_names(model.layout(), model.width()));
    let marks =
        |column: usize| shown.iter().flat_map(|own| own.2).filter(|cause| cause.column == column).count();
    let (mut columns, others): (Vec<usize>, Vec<usize>) =
        (0..names.len()).partition(|&column| marks(column) > 0);
    columns.extend(others.into_iter().take(MOST_COLUMNS.saturating_sub(columns.len())));
    columns.sort_unstable();
    if columns.len() > COLUMNS_IN_VIEW {
        columns.sort_by_key(|&column| std::cmp::Reverse(marks(column)));
    }
    let line = |&(row, p_value, causes): &(usize, f64, &[Cause])| {
        let values = values_of(rows, [row].into_iter());
        let cell = |&column: &usize| {
            let text = escape(&facts::brief(layout, column, values[column], 6));
            match causes.iter().find(|cause| cause.column == column) {
                Some(cause) => {
                    let expected = escape(&facts::brief(
                        layout,
                        column,
                        cause.expected,
                        facts::telling_digits(layout, cause),
                    ));
                    format!("<td><mark>{text}</mark><small>expected {expected}</small></td>")
                }
                None => format!("<td>{text}</td>"),
            }
        };
        let place = realbm::Message::from(rows.locate(row)).to_string();
        // A page that is passed on should not carry the folders of its maker.
        let place = place.rsplit(std::path::is_separator).next().unwrap_or_default();
        let first = html::element("td", place) + &html::element("td", &short(p_value, 2));
        format!("<tr>{first}{}</tr>", columns.iter().map(cell).collect::<String>())
    };
    let headings = ["row", "p-value"].into_iter().chain(columns.iter().map(|&column| names[column].as_str()));
    let (head, lines): (String, String) =
        (headings.map(|heading| html::element("th", heading)).collect(), shown.iter().map(line).collect());
    let cut = (columns.len() < names.len())
        .then(|| format!("These are {} of the {} columns.", columns.len(), names.len()));
    html::group("scroll", &format!("<table class=\"odd\"><tr>{head}</tr>{lines}</table>"))
        + &cut.map(|text| html::paragraph(&text)).unwrap_or_default()
}

const MARKS: &str = "A marked cell does not fit the rest of its row.";

pub fn least_likely(
    model: &TableModel,
    rows: &dyn Rows,
    Sampling { context, .. }: Sampling<'_>,
) -> Result<String> {
    // By p-value, because the densities of rows with other NaNs cannot be compared.
    let p_values = model.p_values(rows, context)?.to_vec();
    let chosen = oddest(&p_values, LEAST_LIKELY);
    let causes =
        model.explain(&Dense::new(&values_of(rows, chosen.iter().copied()), model.width())?, context)?;
    let shown =
        Vec::from_iter(chosen.iter().zip(&causes).map(|(&row, causes)| (row, p_values[row], &causes[..])));
    let text = format!(
        "Among {} rows, with the least likely first. {MARKS} Rows that were trained on look likelier than fresh ones.",
        rows.len()
    );
    Ok(html::section("The least likely rows", &text, &table(model, rows, &shown)))
}

/// A page of the outliers that were `found` among the rows of the table `name`.
pub fn of_outliers(name: &str, model: &TableModel, rows: &dyn Rows, found: &Outliers) -> String {
    let count = found.flags.iter().filter(|&&flag| flag).count();
    let chosen = oddest(&found.p_values.to_vec(), count.min(MOST_OUTLIERS));
    let shown = Vec::from_iter(chosen.iter().map(|&row| (row, found.p_values[row], &found.causes[row][..])));
    let text = format!(
        "{count} of the {} rows are outliers, with a p-value below {}. About {} of ordinary rows are flagged too. The oddest \
         {} are below. {MARKS}",
        rows.len(),
        found.alpha,
        facts::percent(found.alpha),
        chosen.len()
    );
    html::document(
        &format!("Outliers: {name}"),
        &(html::paragraph(&text) + &table(model, rows, &shown) + &super::footer("")),
    )
}
