//! Finding a table's [modes](Mode): groups of rows with an empty stretch between them along some direction.

use super::super::batches::map_rows;
use crate::base::Result;
use crate::data::Rows;
use crate::data::preprocess::{Preprocessor, kurtosis_axes, spread_over};
use crate::energy::Mode;
use crate::energy::modes::{MOST_MODES, level_chances, moments};
use crate::kernels::linalg::{Mat64, eigen, inverse_factor, product};
use crate::kernels::{Matrix, parallel};

/// Numbers that are searched for groups.
const MOST_SEARCHED: usize = 1 << 18;
/// With more entries a mode's covariance is too large to keep.
const WIDEST: usize = 512;
/// A model file holds a group's mean, which must give no row away.
const FEWEST_ROWS: usize = 8;
/// See [`valley`]. Two Gaussians that are 6 standard deviations apart have this.
const SEPARATED: f64 = 3.5;
const REFINEMENTS: usize = 3;
/// Candidates of each sort for a direction.
const EACH_SORT: usize = 3;
/// A row is a stray if it is so many standard deviations farther from every mode than is usual.
const ASTRAY: f64 = 5.0;
const MOST_STRAYS: usize = 4;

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

fn select(points: &Mat64, chosen: &[usize]) -> Mat64 {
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
        found.extend(turned);
    }
    let cuts = found.iter().map(|line| (line.best_cut(valley), &line.order));
    let ((clearness, cut), order) = cuts.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
    (clearness > SEPARATED).then(|| [order[..cut].to_vec(), order[cut..].to_vec()])
}

/// A group's covariance, drawn toward a multiple of `usual` as far as its points cannot tell the two apart (Chen et al. 2010).
fn shrunk(own: &Mat64, count: usize, usual: &Mat64) -> Option<Mat64> {
    let (whitening, dim) = (inverse_factor(usual.as_ref())?, own.nrows() as f64);
    let white = product(product(whitening.as_ref(), own.as_ref()).as_ref(), whitening.transpose());
    let (trace, squares) = (white.diagonal().column_vector().sum(), white.squared_norm_l2());
    let pull =
        ((squares + trace * trace) / (count as f64 * (squares - trace * trace / dim).max(1e-300))).min(1.0);
    Some(own * (1.0 - pull) + usual * (pull * trace / dim))
}

fn real_part(sample: &Matrix, dim: usize) -> Mat64 {
    Mat64::from_fn(dim, sample.rows(), |at, row| sample[row][at].into())
}

/// One for each group of a sample's rows, the largest first.
fn groups(sample: &Matrix, preprocessor: &Preprocessor) -> Option<Vec<Mode>> {
    let (dim, total) = (preprocessor.dim, sample.rows() as f64);
    let (points, to_columns) = (real_part(sample, dim), preprocessor.inverse().subcols(0, dim).to_owned());
    let (mut open, mut whole) =
        (std::collections::VecDeque::from([Vec::from_iter(0..sample.rows())]), Vec::new());
    while let Some(group) = open.pop_front() {
        let may_split = group.len() >= 2 * FEWEST_ROWS && open.len() + whole.len() + 2 <= MOST_MODES;
        match may_split.then(|| split(&select(&points, &group), &to_columns)).flatten() {
            Some(sides) => open.extend(sides.map(|side| side.iter().map(|&at| group[at]).collect())),
            None => whole.push(group),
        }
    }
    whole.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let each = Vec::from_iter(whole.iter().map(|group| moments(&select(&points, group))));
    let pooled = whole
        .iter()
        .zip(&each)
        .map(|(group, own)| &own.1 * (group.len() as f64 / total))
        .reduce(|a, b| a + b)?;
    let mode = |(group, (centre, covariance)): (&Vec<usize>, (Vec<f64>, Mat64))| {
        let levels = (dim..).zip(preprocessor.coding.counts());
        let levels = levels.map(|(at, count)| level_chances(count, group.iter().map(|&row| sample[row][at])));
        Mode::new(
            group.len() as f64 / total,
            centre,
            &shrunk(&covariance, group.len(), &pooled)?,
            levels.collect(),
        )
    };
    whole.iter().zip(each).map(mode).collect()
}

/// The modes of the rows `seen`, and after them a mode at each of the farthest stray rows. Training would otherwise raise
/// the density at a stray without end, since no chain is there to lower it.
pub fn find(preprocessor: &Preprocessor, rows: &dyn Rows, seen: &[usize], seed: u64) -> Result<Vec<Mode>> {
    let dim = preprocessor.dim;
    if dim > WIDEST || seen.len() < 2 * FEWEST_ROWS {
        return Ok(Vec::new());
    }
    let some =
        Vec::from_iter(spread_over(seen.len(), (MOST_SEARCHED / dim).max(4 * WIDEST)).map(|at| seen[at]));
    let sample = map_rows(preprocessor, rows, &some, seed)?;
    let (points, mut modes) = (real_part(&sample, dim), groups(&sample, preprocessor).unwrap_or_default());
    let (mut nearest, known) = (vec![(f64::INFINITY, 0); some.len()], modes.len());
    for mode in 0..if known == 0 { 0 } else { known + MOST_STRAYS } {
        if mode >= known {
            let Some((row, &(square, host))) =
                nearest.iter().enumerate().max_by(|a, b| a.1.0.total_cmp(&b.1.0))
            else {
                break;
            };
            if square.sqrt() < (dim as f64).sqrt() + ASTRAY {
                break;
            }
            let mut stray = modes[host].clone();
            (stray.share, stray.centre) = (0.0, points.col_as_slice(row).to_vec());
            modes.push(stray);
        }
        let nearer = nearest
            .iter_mut()
            .zip(modes[mode].squared_distances(&points))
            .filter(|(best, own)| *own < best.0);
        nearer.for_each(|(best, own)| *best = (own, mode));
    }
    Ok(modes)
}
