//! Finding a table's groups: sets of rows with an empty stretch between them along some direction.

use crate::data::preprocess::{Spectrum, has_long_tail, kurtosis_axes};
use crate::energy::modes::{MOST_MODES, moments};
use crate::kernels::linalg::{Mat64, eigen, gram, inverse_factor, product};
use crate::kernels::parallel;

/// With more entries a mode's covariance is too large to keep.
pub const WIDEST: usize = 512;
/// A model file holds a group's mean, which must give no row away.
pub const FEWEST_ROWS: usize = 8;
/// See [`valley`]. Two Gaussians that are 6 standard deviations apart have this.
const SEPARATED: f64 = 3.5;
const REFINEMENTS: usize = 3;
/// Candidates of each sort for a direction.
const EACH_SORT: usize = 3;

/// Points in their order along a direction.
struct Line {
    order: Vec<usize>,
    /// Running sums of their places, and of the squares.
    sums: Vec<[f64; 2]>,
}

impl Line {
    fn new(places: &[f64]) -> Self {
        let mut order = Vec::from_iter(0..places.len());
        order.sort_unstable_by(|&a, &b| places[a].total_cmp(&places[b]));
        let mut sums = vec![[0.0; 2]];
        for (at, place) in order.iter().map(|&point| places[point]).enumerate() {
            sums.push([sums[at][0] + place, sums[at][1] + place * place]);
        }
        Self { order, sums }
    }

    /// The mean and standard deviation of a stretch.
    fn moments(&self, from: usize, to: usize) -> (f64, f64) {
        let [mean, square] =
            [0, 1].map(|power| (self.sums[to][power] - self.sums[from][power]) / (to - from) as f64);
        (mean, (square - mean * mean).max(1e-12).sqrt())
    }

    fn best_cut(&self, merit: Merit) -> (f64, usize) {
        let cuts = (FEWEST_ROWS..=self.order.len() - FEWEST_ROWS).map(|cut| (merit(self, cut), cut));
        cuts.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }
}

type Merit = fn(&Line, usize) -> f64;

/// How far apart the points on either side of a cut are, over their spread. Only the nearer ones count, since each side
/// may hold several groups.
fn valley(line: &Line, cut: usize) -> f64 {
    let count = line.order.len();
    let within = |reach: usize| {
        let (low, high) =
            (line.moments(cut.saturating_sub(reach), cut), line.moments(cut, count.min(cut + reach)));
        (high.0 - low.0) / (low.1 + high.1).max(1.5 * low.1.max(high.1))
    };
    within((count / 8).max(2 * FEWEST_ROWS)).max(within((count / 32).max(5 * FEWEST_ROWS)))
}

/// The variance between the two sides (Otsu 1979), which finds even groups that still overlap.
fn between(line: &Line, cut: usize) -> f64 {
    let count = line.order.len();
    (cut * (count - cut)) as f64 * (line.moments(cut, count).0 - line.moments(0, cut).0).powi(2)
}

/// Turn a line toward the direction that best tells its two sides apart. Each point's own share in that direction is taken
/// out of its place, or any few points in many dimensions would stand apart.
fn refined(white: &Mat64, line: &Line, merit: Merit) -> Line {
    let (cut, count) = (line.best_cut(merit).1, white.ncols());
    let mut pulls = Mat64::full(count, 1, ((count - cut) as f64).recip());
    line.order[..cut].iter().for_each(|&point| pulls[(point, 0)] = -(cut as f64).recip());
    let places = product(white.transpose(), product(white.as_ref(), pulls.as_ref()).as_ref());
    let own = |point: usize| places[(point, 0)] - pulls[(point, 0)] * white.col(point).squared_norm_l2();
    Line::new(&Vec::from_iter((0..count).map(own)))
}

/// Whether the few points at one end of a line are no more alike than the likest few among many normal draws would be.
fn is_chance(white: &Mat64, line: &Line) -> bool {
    let (before, after) = line.order.split_at(line.best_cut(valley).1);
    let side = select(white, if before.len() < after.len() { before } else { after });
    let (dim, count, few) = (white.nrows() as f64, white.ncols() as f64, side.ncols() as f64);
    let sums = side.row_iter().map(|entries| entries.sum().powi(2)).sum::<f64>();
    let mean_product = (sums - side.squared_norm_l2()) / (few * (few - 1.0));
    side.ncols() < 5 * FEWEST_ROWS
        && mean_product < 2.0 * (dim * (1.0 + (count / few).ln()) / (few - 1.0)).sqrt()
}

pub fn select(points: &Mat64, chosen: &[usize]) -> Mat64 {
    Mat64::from_fn(points.nrows(), chosen.len(), |at, point| points[(at, chosen[point])])
}

fn lines(places: faer::MatRef<'_, f64>) -> Vec<Line> {
    places.row_iter().map(|row| Line::new(&Vec::from_iter(row.iter().copied()))).collect()
}

/// The clearest two groups among some points, if there are any. `to_columns` takes z back to the table's own columns.
fn split(points: &Mat64, to_columns: &Mat64) -> Option<[Vec<usize>; 2]> {
    let (dim, count, (mean, covariance)) = (points.nrows(), points.ncols(), moments(points));
    let centred = Mat64::from_fn(dim, count, |at, point| points[(at, point)] - mean[at]);
    let columns = product(to_columns.as_ref(), centred.as_ref());
    let mut by_column =
        Vec::from_iter(lines(columns.as_ref()).into_iter().map(|line| (line.best_cut(valley).0, line)));
    by_column.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut found = Vec::from_iter(by_column.into_iter().take(EACH_SORT).map(|own| own.1));
    let (principal, widest) = (eigen(moments(&columns).1.as_ref())?.1, EACH_SORT.min(columns.nrows()));
    found.extend(lines(
        product(principal.subcols(columns.nrows() - widest, widest).transpose(), columns.as_ref()).as_ref(),
    ));

    // Whitening would make any two halves of fewer points look apart.
    if let Some(whitening) = inverse_factor(covariance.as_ref()).filter(|_| count > 3 * dim) {
        let white = product(whitening.as_ref(), centred.as_ref());
        let squares = Vec::from_iter(white.col_iter().map(|point| point.squared_norm_l2()));
        let skew = product(white.as_ref(), faer::ColRef::from_slice(&squares).as_mat());
        let (farthest, ends) =
            (select(&white, &Line::new(&squares).order[count - EACH_SORT..]), kurtosis_axes(&white)?);
        for axes in [skew.transpose(), farthest.transpose(), ends.subrows(0, 1), ends.subrows(dim - 1, 1)] {
            found.extend(lines(product(axes, white.as_ref()).as_ref()));
        }
        let starts = found.iter().flat_map(|line| [(line, valley as Merit), (line, between)]);
        let turned = parallel::map(Vec::from_iter(starts), |(line, merit)| {
            (1..REFINEMENTS).fold(refined(&white, line, merit), |line, _| refined(&white, &line, merit))
        });
        found.extend(turned.into_iter().filter(|line| !is_chance(&white, line)));
    }
    let cuts = found.iter().map(|line| (line.best_cut(valley), &line.order));
    let ((clearness, cut), order) = cuts.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
    (clearness > SEPARATED).then(|| [order[..cut].to_vec(), order[cut..].to_vec()])
}

/// The points of each group, the largest first.
pub fn partition(points: &Mat64, to_columns: &Mat64) -> Vec<Vec<usize>> {
    let (mut open, mut whole) =
        (std::collections::VecDeque::from([Vec::from_iter(0..points.ncols())]), Vec::new());
    while let Some(group) = open.pop_front() {
        let may_split = group.len() >= 2 * FEWEST_ROWS && open.len() + whole.len() + 2 <= MOST_MODES;
        match may_split.then(|| split(&select(points, &group), to_columns)).flatten() {
            Some(sides) => open.extend(sides.map(|side| side.iter().map(|&at| group[at]).collect())),
            None => whole.push(group),
        }
    }
    whole.sort_by_key(|group| std::cmp::Reverse(group.len()));
    whole
}

/// What the preprocessing should know of two or more groups.
pub struct Grouping {
    /// For each column, whether it has a long tail only because the groups are far apart.
    pub false_tails: Vec<bool>,
    /// Orthonormal rows, of which the last tell the groups apart (Fisher's discriminants), if each column is near to
    /// Gaussian within the groups. A diagonal precision can then be theirs.
    pub axes: Option<Mat64>,
}

impl Grouping {
    pub fn new(Spectrum { white, sample, .. }: &Spectrum) -> Option<Self> {
        if sample.nrows() > WIDEST {
            return None;
        }
        let to_columns = Mat64::from_fn(white.ncols(), white.nrows(), |column, at| {
            white[(at, column)] / white.row(at).squared_norm_l2()
        });
        let groups = Some(partition(sample, &to_columns)).filter(|groups| groups.len() > 1)?;
        let mut centres = sample.clone();
        for group in &groups {
            let centre = moments(&select(sample, group)).0;
            group.iter().for_each(|&point| centres.col_as_slice_mut(point).copy_from_slice(&centre));
        }
        let tails = |points: &Mat64| {
            let columns = product(points.transpose(), to_columns.transpose());
            Vec::from_iter((0..columns.ncols()).map(|column| has_long_tail(columns.col_as_slice(column))))
        };
        let (overall, within) = (tails(sample), tails(&(sample - &centres)));
        let axes = eigen(gram(centres.as_ref()).as_ref())?.1.transpose().to_owned();
        Some(Self {
            false_tails: overall.iter().zip(&within).map(|(&overall, &within)| overall && !within).collect(),
            axes: (!within.contains(&true)).then_some(axes),
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::kernels::random::scalar_random;

    #[test]
    fn in_many_dimensions_a_few_points_are_a_group_only_if_they_are_one() {
        for (seed, shift, wanted) in [(0, 0.0, 1), (1, 0.0, 1), (2, 0.0, 1), (3, 1.5, 2)] {
            let mut random = scalar_random(seed, 0);
            let entry =
                |_, point| random.sample::<f64, _>(StandardNormal) + if point < 12 { shift } else { 0.0 };
            assert_eq!(partition(&Mat64::from_fn(150, 900, entry), &Mat64::identity(150, 150)).len(), wanted);
        }
    }
}
