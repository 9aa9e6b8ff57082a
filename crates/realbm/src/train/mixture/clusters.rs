//! Where a mixture's parts start: a mixture of Gaussians, grown by splitting.
//!
//! Rows that differ mostly in scale are clustered by direction, with angular Gaussians (Tyler 1987), since each part
//! can model scale by itself.

use rand::RngExt;

use crate::base::{Context, Result};
use crate::data::preprocess::kurtosis_axes;
use crate::fitted::table::draw_part;
use crate::kernels::linalg::{Mat64, column_mean, gram, inverse_factor, log_sum_exp, product};
use crate::kernels::parallel;
use crate::kernels::random::{derive_seed, scalar_random};

const STEPS: u64 = 8;
const STEPS_OF_A_SPLIT: u64 = 5;
const POINTS_PER_TASK: usize = 512;
/// A covariance is drawn toward a sphere, as if by this many more points.
const PRIOR_POINTS: f64 = 2.0;
const LEAST_VARIANCE: f64 = 1e-6;

#[derive(Clone)]
struct Cluster {
    /// Of its share of the points, and of the determinant of `whitening`.
    log_height: f64,
    centre: Mat64,
    whitening: Mat64,
}

/// Points are columns throughout.
#[derive(Clone)]
pub struct Clusters {
    by_direction: bool,
    fewest_points: usize,
    each: Vec<Cluster>,
    /// Each one's, among those that they were fitted to.
    members: Vec<Vec<usize>>,
}

fn select(points: &Mat64, chosen: &[usize]) -> Mat64 {
    let mut some = Mat64::zeros(points.nrows(), chosen.len());
    (0..)
        .zip(chosen)
        .for_each(|(to, &from)| some.col_as_slice_mut(to).copy_from_slice(points.col_as_slice(from)));
    some
}

/// Take the only column of `shift` from every point.
fn subtract(points: &mut Mat64, shift: &Mat64) {
    for point in 0..if shift.norm_max() > 0.0 { points.ncols() } else { 0 } {
        points
            .col_as_slice_mut(point)
            .iter_mut()
            .zip(shift.col_as_slice(0))
            .for_each(|(value, by)| *value -= by);
    }
}

fn squared_lengths(points: &Mat64) -> impl Iterator<Item = f64> {
    (0..points.ncols()).map(|point| points.col(point).squared_norm_l2())
}

/// Where to cut `sorted` values, leaving at least `fewest` on each side, so that a Gaussian for each side fits best.
fn likeliest_cut(sorted: &[f64], fewest: usize) -> usize {
    let mut sums = vec![(0.0, 0.0)];
    sorted
        .iter()
        .enumerate()
        .for_each(|(at, value)| sums.push((sums[at].0 + value, sums[at].1 + value * value)));
    let fit = |from: usize, to: usize| {
        let (count, sum, squares) =
            ((to - from) as f64, sums[to].0 - sums[from].0, sums[to].1 - sums[from].1);
        count * (count.ln() - 0.5 * (squares / count - (sum / count).powi(2)).max(LEAST_VARIANCE).ln())
    };
    let each = (fewest..=sorted.len() - fewest).map(|cut| (fit(0, cut) + fit(cut, sorted.len()), cut));
    each.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(fewest, |best| best.1)
}

impl Cluster {
    fn whiten(&self, points: faer::MatRef<'_, f64>) -> Mat64 {
        let shift = product(self.whitening.as_ref(), self.centre.as_ref());
        let mut white = product(self.whitening.as_ref(), points);
        subtract(&mut white, &shift);
        white
    }

    /// Of `points`, which are the share `share` of all. Directions are measured against the `earlier` fit.
    fn fit(mut points: Mat64, share: f64, by_direction: bool, earlier: Option<&Self>) -> Self {
        let (dim, count) = (points.nrows(), points.ncols() as f64);
        let centre = if by_direction { Mat64::zeros(dim, 1) } else { column_mean(points.as_ref()) };
        subtract(&mut points, &centre);
        if by_direction {
            let white = earlier.map(|earlier| earlier.whiten(points.as_ref()));
            let squares = Vec::from_iter(squared_lengths(white.as_ref().unwrap_or(&points)));
            for (mut point, square) in points.col_iter_mut().zip(squares) {
                point *= faer::Scale((dim as f64 / square.max(f64::MIN_POSITIVE)).sqrt().min(1e100));
            }
        }
        let mut covariance = gram(points.as_ref()) / count;
        let mean_variance = covariance.diagonal().column_vector().sum() / dim as f64;
        (0..dim).for_each(|at| covariance[(at, at)] += mean_variance * PRIOR_POINTS / count + LEAST_VARIANCE);
        let whitening = inverse_factor(covariance.as_ref()).unwrap_or_else(|| Mat64::identity(dim, dim));
        let log_height = share.ln() + (0..dim).map(|at| whitening[(at, at)].ln()).sum::<f64>();
        Self { log_height, centre, whitening }
    }
}

impl Clusters {
    /// One cluster. None that grows from it will have under `fewest_points`.
    pub fn new(points: &Mat64, by_direction: bool, fewest_points: usize) -> Self {
        let members = vec![Vec::from_iter(0..points.ncols())];
        let mut one = Self { by_direction, fewest_points, each: Vec::new(), members };
        // Directions are fitted by iteration.
        (0..if by_direction { STEPS } else { 1 }).for_each(|_| one.refit(points));
        one
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    fn refit(&mut self, points: &Mat64) {
        self.each = parallel::map(self.members.iter().enumerate(), |(index, members)| {
            let share = members.len() as f64 / points.ncols() as f64;
            Cluster::fit(select(points, members), share, self.by_direction, self.each.get(index))
        });
    }

    /// `work` on each point's number, and its joint log density with each cluster, up to a constant.
    fn each_point<T: Send>(&self, points: &Mat64, work: impl Fn(usize, &[f64]) -> T + Sync) -> Vec<T> {
        let task = |first: usize| {
            let some = points.subcols(first, POINTS_PER_TASK.min(points.ncols() - first));
            let mut joint = vec![0.0; some.ncols() * self.count()];
            for (index, cluster) in self.each.iter().enumerate() {
                let places = joint[index..].iter_mut().step_by(self.count());
                for (out, square) in places.zip(squared_lengths(&cluster.whiten(some))) {
                    let fall = match self.by_direction {
                        true => points.nrows() as f64 * square.max(f64::MIN_POSITIVE).ln(),
                        false => square,
                    };
                    *out = cluster.log_height - 0.5 * fall;
                }
            }
            Vec::from_iter((first..).zip(joint.chunks(self.count())).map(|(point, joint)| work(point, joint)))
        };
        parallel::map((0..points.ncols()).step_by(POINTS_PER_TASK), task).into_iter().flatten().collect()
    }

    /// Each point's log density, up to a constant.
    pub fn scores(&self, points: &Mat64) -> Vec<f64> {
        self.each_point(points, |_, joint| log_sum_exp(joint))
    }

    /// Each point's cluster, drawn from its posterior.
    pub fn draw(&self, points: &Mat64, seed: u64) -> Vec<usize> {
        self.each_point(points, |point, joint| draw_part(joint, derive_seed(seed, point as u64)))
    }

    /// Stochastic EM, which stops short of a step that would starve a cluster.
    fn improve(&mut self, points: &Mat64, steps: u64, seed: u64, context: &Context) -> Result<()> {
        self.refit(points);
        for step in 0..steps {
            context.check()?;
            let mut members = vec![Vec::new(); self.count()];
            let drawn = self.draw(points, derive_seed(seed, step));
            drawn.into_iter().enumerate().for_each(|(point, cluster)| members[cluster].push(point));
            if members.iter().any(|members| members.len() < self.fewest_points) {
                break;
            }
            self.members = members;
            self.refit(points);
        }
        Ok(())
    }

    /// Axes along which the whitened points may fall in two groups. Even groups have the least kurtosis, and a small
    /// group makes for much kurtosis, and for skew.
    fn axes_to_split(&self, white: &Mat64, seed: u64) -> Vec<Mat64> {
        let (dim, squares, mut random) =
            (white.nrows(), Vec::from_iter(squared_lengths(white)), scalar_random(seed, 0));
        let skew =
            product(white.as_ref(), faer::ColRef::from_slice(&squares).as_mat()).transpose().to_owned();
        let ends = kurtosis_axes(white).map(|axes| [0, dim - 1].map(|end| axes.subrows(end, 1).to_owned()));
        let any = Mat64::from_fn(1, dim, |_, _| random.random_range(-1.0..1.0));
        ends.into_iter().flatten().chain([if self.by_direction { any } else { skew }]).collect()
    }

    /// The best way found to make two of cluster `index`, and what its points gain by it.
    fn split(
        &self,
        points: &Mat64,
        index: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Option<(f64, Self)>> {
        let (own, parent) = (select(points, &self.members[index]), &self.each[index]);
        if own.ncols() < 2 * self.fewest_points {
            return Ok(None);
        }
        let mut white = parent.whiten(own.as_ref());
        if self.by_direction {
            white.col_iter_mut().for_each(|mut point| point /= point.norm_l2().max(1e-100));
        }
        let like = |members| Self { each: vec![parent.clone(); 2], members, ..*self };
        let mut whole = like(vec![Vec::from_iter(0..own.ncols())]);
        whole.refit(&own);
        let total = |clusters: &Self| clusters.scores(&own).iter().sum::<f64>();
        let (before, mut best) = (total(&whole), None::<(f64, Self)>);
        let parameters = (own.nrows() * (own.nrows() + 3) / 2) as f64;
        let cuts = |axis: Mat64| {
            let along = product(axis.as_ref(), white.as_ref());
            let key =
                |point: usize| if self.by_direction { along[(0, point)].abs() } else { along[(0, point)] };
            let mut order = Vec::from_iter(0..own.ncols());
            order.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
            let sorted = Vec::from_iter(order.iter().map(|&point| key(point)));
            let places = [own.ncols() / 2]
                .into_iter()
                .chain((!self.by_direction).then(|| likeliest_cut(&sorted, self.fewest_points)));
            Vec::from_iter(places.map(|place| (order[..place].to_vec(), order[place..].to_vec())))
        };
        for (low, high) in self.axes_to_split(&white, seed).into_iter().flat_map(cuts) {
            let mut halves = like(vec![low, high]);
            halves.improve(&own, STEPS_OF_A_SPLIT, seed, context)?;
            // Some handful of points always looks like a cluster, so an uneven split has to gain more.
            let evenness =
                2.0 * halves.members[0].len().min(halves.members[1].len()) as f64 / own.ncols() as f64;
            let gain = total(&halves) - before
                + if self.by_direction { 0.0 } else { 0.5 * parameters * evenness.ln() };
            if best.as_ref().is_none_or(|best| gain > best.0) {
                best = Some((gain, halves));
            }
        }
        Ok(best)
    }

    /// Up to two fifths more clusters, and at most `most`, or `None` if there can be no more.
    pub fn grown(&self, points: &Mat64, most: usize, seed: u64, context: &Context) -> Result<Option<Self>> {
        let (count, seed) = (self.count(), derive_seed(seed, self.count() as u64));
        let split = |index: usize| {
            let found = self.split(points, index, derive_seed(seed, index as u64), context)?;
            Ok(found.map(|(gain, halves)| (gain, index, halves)))
        };
        let candidates = 0..if count < most { count } else { 0 };
        let mut splits = Vec::from_iter(parallel::try_map(candidates, split)?.into_iter().flatten());
        if splits.is_empty() {
            return Ok(None);
        }
        splits.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut grown = self.clone();
        for (_, index, halves) in splits.into_iter().take((count * 2 / 5).clamp(1, most - count)) {
            let members =
                |half: usize| halves.members[half].iter().map(|&at| self.members[index][at]).collect();
            (grown.members[index], grown.each[index]) = (members(0), halves.each[0].clone());
            grown.members.push(members(1));
            grown.each.push(halves.each[1].clone());
        }
        grown.improve(points, STEPS, seed, context)?;
        Ok(Some(grown))
    }
}
