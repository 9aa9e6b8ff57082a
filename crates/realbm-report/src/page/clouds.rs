//! Two sets of rows side by side: by column, and by pair of columns.

use realbm::data::{Layout, Moment, MomentKind};

use super::html;
use crate::facts;
use crate::picture::{Chart, Colour, Scale, Series, Style, escape, short};

const DOTS: usize = 500;
const BINS: usize = 30;
const MOST_PAIRS: usize = 8;
const MOST_LEVELS: usize = 8;
const DAYS_A_YEAR: f64 = 365.2425;

/// Some rows, column by column.
pub struct Points {
    colour: Colour,
    columns: Vec<Vec<f64>>,
}

/// The first columns of synthetic rows, and of any real ones.
pub struct Clouds<'a> {
    layout: &'a Layout,
    names: &'a [String],
    each: Vec<Points>,
}

impl<'a> Clouds<'a> {
    /// Each of the `tables` has rows of this `width`, one after another.
    pub fn new(layout: &'a Layout, names: &'a [String], width: usize, tables: &[(Colour, &[f64])]) -> Self {
        // A date is drawn as its year, and a time of day as its hour.
        let drawn = |column: usize, value: f64| match layout
            .calendar(column)
            .filter(|_| !value.is_nan())
            .map(|own| own.moment(value))
        {
            Some(Moment { nanoseconds, kind: MomentKind::Time }) => nanoseconds as f64 / 3.6e12,
            Some(Moment { nanoseconds, .. }) => 1970.0 + nanoseconds as f64 / (8.64e13 * DAYS_A_YEAR),
            None => value,
        };
        let cloud = |&(colour, values): &(Colour, &[f64])| {
            let column = |column| {
                values.iter().skip(column).step_by(width).map(|&value| drawn(column, value)).collect()
            };
            Points { colour, columns: (0..names.len()).map(column).collect() }
        };
        Self { layout, names, each: tables.iter().map(cloud).collect() }
    }

    fn is_category(&self, column: usize) -> bool {
        self.layout.labels(column).is_some()
    }

    /// A column's commonest levels. A gap is one of them.
    fn common_levels(&self, column: usize) -> Vec<f64> {
        let mut all = Vec::from_iter(self.each.iter().flat_map(|cloud| &cloud.columns[column]).copied());
        all.sort_by(f64::total_cmp);
        let mut runs = Vec::from_iter(all.chunk_by(|a, b| is_same(*a, *b)));
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.iter().take(MOST_LEVELS).map(|run| run[0]).collect()
    }

    fn level_name(&self, column: usize, level: f64) -> String {
        if level.is_nan() { "(empty)".to_owned() } else { self.layout.spell(column, level) }
    }

    /// For each common level of a column, a bar for each cloud, whose length and label `measure` gives.
    fn bars(&self, caption: &str, column: usize, measure: impl Fn(&Points, f64) -> (f64, String)) -> String {
        let measured =
            |level: f64| (level, Vec::from_iter(self.each.iter().map(|cloud| measure(cloud, level))));
        let lines = Vec::from_iter(self.common_levels(column).into_iter().map(measured));
        let lengths = || lines.iter().flat_map(|line| &line.1).map(|bar| bar.0);
        let (least, most) = (lengths().fold(0.0, f64::min), lengths().fold(f64::MIN_POSITIVE, f64::max));
        let line = |(level, bars): &(f64, Vec<(f64, String)>)| {
            let bar = |((length, label), cloud): (&(f64, String), &Points)| {
                let width = (70.0 * (length - least) / (most - least)).max(0.0);
                format!(
                    "<div><i style=\"width:{width:.0}px;background:{}\"></i>{}</div>",
                    cloud.colour,
                    escape(label)
                )
            };
            let bars: String = bars.iter().zip(&self.each).map(bar).collect();
            format!("<tr>{}<td>{bars}</td></tr>", html::element("th", &self.level_name(column, *level)))
        };
        format!(
            "<figure class=\"bars\">{}<table>{}</table></figure>",
            html::element("figcaption", caption),
            lines.iter().map(line).collect::<String>()
        )
    }

    /// A histogram of each number, and the shares of each category's commonest levels.
    pub fn by_column(&self) -> String {
        let picture = |(column, name): (usize, &String)| match self.is_category(column) {
            true => {
                self.bars(name, column, |cloud, level| share(cloud.columns[column].iter().copied(), level))
            }
            false => histogram(name, column, &self.each),
        };
        html::group("tiles", &self.names.iter().enumerate().map(picture).collect::<String>())
    }

    fn pair(&self, [x, y]: [usize; 2]) -> String {
        let (names, within) = (self.names, |cloud: &Points, level: f64| {
            let own = cloud.columns[x].iter().zip(&cloud.columns[y]).filter(|cells| is_same(*cells.0, level));
            Vec::from_iter(own.map(|cells| *cells.1))
        });
        match [x, y].map(|column| self.is_category(column)) {
            [false, true] => self.pair([y, x]),
            [true, true] => {
                let usual = self.common_levels(y)[0];
                let caption =
                    format!("How often {} is {}, by {}", names[y], self.level_name(y, usual), names[x]);
                self.bars(&caption, x, |cloud, level| share(within(cloud, level).into_iter(), usual))
            }
            [true, false] => {
                // Bars from the year 0 would all look alike.
                let (origin, digits) = match self.layout.calendar(y) {
                    Some(_) => (self.each[0].columns[y].iter().copied().fold(f64::MAX, f64::min), 5),
                    None => (0.0, 4),
                };
                self.bars(&format!("The mean of {}, by {}", names[y], names[x]), x, |cloud, level| {
                    let known =
                        Vec::from_iter(within(cloud, level).into_iter().filter(|value| !value.is_nan()));
                    let mean = known.iter().sum::<f64>() / known.len() as f64;
                    if known.is_empty() {
                        (0.0, "none".to_owned())
                    } else {
                        (mean - origin, short(mean, digits))
                    }
                })
            }
            [false, false] => {
                let series = |cloud: &Points| {
                    let points = cloud.columns[x].iter().zip(&cloud.columns[y]).map(|(&x, &y)| [x, y]);
                    let stride = points.len().div_ceil(DOTS).max(1);
                    let points =
                        points.filter(|[x, y]| !(x.is_nan() || y.is_nan())).step_by(stride).collect();
                    Series { name: "", colour: cloud.colour, style: Style::Cloud, points }
                };
                Chart { series: self.each.iter().map(series).collect(), ..Chart::new(&names[y], &names[x]) }
                    .to_svg([250.0, 250.0])
            }
        }
    }

    /// The `first` pairs, and then the most strongly correlated, with each column in at most two.
    pub fn by_pair(&self, first: &[[usize; 2]]) -> String {
        let standard = |(column, values): (usize, &Vec<f64>)| match self.is_category(column) {
            true => {
                let usual = self.common_levels(column)[0];
                standardised(&Vec::from_iter(values.iter().map(|&level| f64::from(is_same(level, usual)))))
            }
            false => standardised(values),
        };
        let standard = Vec::from_iter(self.each[0].columns.iter().enumerate().map(standard));
        let strength =
            |[x, y]: [usize; 2]| standard[x].iter().zip(&standard[y]).map(|(x, y)| x * y).sum::<f64>().abs();
        let all = (0..self.names.len())
            .flat_map(|y| (0..y).map(move |x| [x, y]))
            .filter(|pair| !first.contains(pair));
        let mut ranked: Vec<_> = all.map(|pair| (strength(pair), pair)).collect();
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
        let mut uses = vec![0; self.names.len()];
        let is_fresh = |&[x, y]: &[usize; 2]| {
            let fresh = uses[x] < 2 && uses[y] < 2;
            (uses[x], uses[y]) = (uses[x] + usize::from(fresh), uses[y] + usize::from(fresh));
            fresh
        };
        let shown = first.iter().copied().filter(|pair| pair[1] < self.names.len());
        let pairs = shown.chain(ranked.into_iter().map(|own| own.1).filter(is_fresh)).take(MOST_PAIRS);
        html::group("tiles", &pairs.map(|pair| self.pair(pair)).collect::<String>())
    }
}

fn is_same(a: f64, b: f64) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

/// That of the `cells` which have this level, and its label.
fn share(cells: impl ExactSizeIterator<Item = f64>, level: f64) -> (f64, String) {
    let count = cells.len();
    let share = cells.filter(|&cell| is_same(cell, level)).count() as f64 / count.max(1) as f64;
    (share, if count == 0 { "none".to_owned() } else { facts::percent(share) })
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

/// A missing value becomes 0.
fn standardised(values: &[f64]) -> Vec<f64> {
    let known = || values.iter().filter(|value| !value.is_nan());
    let count = known().count() as f64;
    let mean = known().sum::<f64>() / count;
    let deviation = (known().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    values
        .iter()
        .map(|value| if value.is_nan() { 0.0 } else { (value - mean) / deviation.max(f64::MIN_POSITIVE) })
        .collect()
}
