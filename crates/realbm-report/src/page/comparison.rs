//! A synthetic table beside the real one, for a reader who knows no statistics.

use realbm::Comparison;
use realbm::data::Rows;

use super::clouds::Clouds;
use super::{footer, html, spread};
use crate::facts::{self, COPYING, percent};
use crate::picture::PALETTE;

const ROWS: usize = 20_000;
const MOST_COLUMNS: usize = 60;
const MOST_GIVEAWAYS: usize = 5;
/// With a lower detection, what the detector split on is mostly chance.
const TELLING: f64 = 0.56;

const KEY: &str =
    "Synthetic rows are blue, and real ones orange. Where two lines agree, only the orange shows.";
const PRIVACY: &str = "This is no formal privacy guarantee. A copy that repeats no row can still reveal something about \
                       the people in the real table, above all about rare ones. If that matters, have an expert assess it \
                       before you share it.";

fn telling_apart(found: &Comparison, names: &[String]) -> String {
    let text = format!(
        "A program learned to tell synthetic rows from real ones. Shown one new row of each, it picks the synthetic one {:.0} \
         times in 100. A coin would manage 50.",
        100.0 * found.detection
    );
    let line = |own: &realbm::Giveaway| {
        let [first, second] = own.columns.map(|column| &names[column]);
        vec![
            if first == second {
                format!("{first} by itself")
            } else {
                format!("{first} together with {second}")
            },
            percent(own.share),
        ]
    };
    let body = match found.detection >= TELLING {
        true => html::table(
            &["What it went by", "Its share of the clues"],
            found.giveaways.iter().take(MOST_GIVEAWAYS).map(line),
        ),
        false => html::paragraph("That is close to guessing, so nothing clearly gives the copy away."),
    };
    html::section("What gives the copy away", &text, &body)
}

fn copying(found: &Comparison) -> String {
    let exact = format!(
        "{} of the synthetic rows are exactly the same as a real row. By chance alone, about {} would be.",
        percent(found.copies),
        percent(found.chance_copies)
    );
    let near = match found.nearer {
        Some(nearer) => format!(
            "{:.0} in 100 synthetic rows are nearer to a row that the copy was made from than to a real row that it was not. \
             With no copying it would be about 50, so {}.",
            100.0 * nearer,
            if nearer > COPYING { "the copy leans on the real rows" } else { "there is no clear sign of near copies" }
        ),
        None => "Near copies were not looked for. That needs a holdout: real rows that the copy was not made from.".to_owned(),
    };
    html::section("Were rows copied?", &exact, &(html::paragraph(&near) + &html::paragraph(PRIVACY)))
}

/// `found` is the comparison of these tables.
pub fn of_comparison(name: &str, real: &dyn Rows, synthetic: &dyn Rows, found: &Comparison) -> String {
    let (layout, width) = (real.layout(), real.width());
    let (names, [made, own]) =
        (facts::column_names(&layout, width), [synthetic, real].map(|rows| spread(rows, ROWS)));
    let clouds = Clouds::new(
        &layout,
        &names[..width.min(MOST_COLUMNS)],
        width,
        &[(PALETTE[0], &made), (PALETTE[1], &own)],
    );
    let worst = (0..width).max_by(|&a, &b| found.distances[a].total_cmp(&found.distances[b])).unwrap_or(0);
    let cut = if width > MOST_COLUMNS {
        format!(" These are the first {MOST_COLUMNS} columns of {width}.")
    } else {
        String::new()
    };
    let by_column = format!(
        "{KEY} Taken one at a time, the columns differ in {:.1} rows of 100 on average, and {} differs most, in {:.1}.{cut}",
        found.shape, names[worst], found.distances[worst]
    );
    let telling = found.giveaways.iter().take(if found.detection >= TELLING { MOST_GIVEAWAYS } else { 0 });
    let telling = Vec::from_iter(telling.map(|own| own.columns).filter(|[first, second]| first != second));
    let by_pair = format!(
        "{KEY} Any pairs that give the copy away come first, and then those that are most closely related."
    );
    let body = [
        html::paragraph(&format!(
            "{} synthetic rows beside {} real ones. Identifiers and free text are not compared.",
            synthetic.len(),
            real.len()
        )),
        telling_apart(found, &names),
        copying(found),
        html::section("Column by column", &by_column, &clouds.by_column()),
        if width > 1 {
            html::section("Pair by pair", &by_pair, &clouds.by_pair(&telling))
        } else {
            String::new()
        },
        footer(""),
    ];
    html::document(&format!("How like the real table is {name}?"), &body.concat())
}
