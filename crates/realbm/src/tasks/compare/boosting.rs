//! The detector: gradient-boosted trees on binned columns (Friedman 2001), trained on one half of the rows and judged on the
//! other, both ways round.

use std::collections::BTreeMap;

use super::Giveaway;
use crate::base::{Context, Result};
use crate::data::row_seed;
use crate::kernels::parallel;

const TREES: usize = 100;
const RATE: f64 = 0.1;
const DEPTH: usize = 6;
const FEWEST_IN_LEAF: f64 = 20.0;
/// For a number. Bin 0 is for gaps.
const BINS: usize = 255;

/// Each column's bins, a row at a time.
struct Binned {
    bins: Vec<Vec<u16>>,
    counts: Vec<usize>,
}

fn binned(rows: &[&[f64]], is_category: &[bool]) -> Binned {
    let bin = |(column, &is_category): (usize, &bool)| {
        let mut known = Vec::from_iter(rows.iter().map(|row| row[column]).filter(|x| !x.is_nan()));
        known.sort_by(f64::total_cmp);
        let mut edges = Vec::from_iter(known.iter().step_by(if is_category {
            1
        } else {
            known.len().div_ceil(BINS).max(1)
        }));
        edges.dedup();
        let own = rows.iter().map(|row| edges.partition_point(|&&edge| edge <= row[column]) as u16);
        (own.collect(), edges.len() + 1)
    };
    let (bins, counts) = is_category.iter().enumerate().map(bin).unzip();
    Binned { bins, counts }
}

/// Give each group of rows the whole column's spread over the bins, by rank. Gaps stay.
fn equalise<G: Ord>(bins: &mut [u16], group: impl Fn(usize) -> G) {
    let mut rows = Vec::from_iter((0..bins.len()).filter(|&row| bins[row] > 0));
    rows.sort_by_key(|&row| bins[row]);
    let all = Vec::from_iter(rows.iter().map(|&row| bins[row]));
    rows.sort_by_key(|&row| group(row));
    for own in rows.chunk_by(|&a, &b| group(a) == group(b)) {
        (0..).zip(own).for_each(|(rank, &row)| bins[row] = all[(2 * rank + 1) * all.len() / (2 * own.len())]);
    }
}

/// The gradient, the curvature and the count of some rows.
type Totals = [f64; 3];

fn add(a: Totals, b: Totals) -> Totals {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

fn merit([gradient, curvature, _]: Totals) -> f64 {
    gradient * gradient / (curvature + 1e-3)
}

struct Booster<'a> {
    table: &'a Binned,
    is_category: &'a [bool],
    /// Each row's; the judged rows have none.
    slopes: Vec<Totals>,
    logits: Vec<f64>,
    gains: BTreeMap<[usize; 2], f64>,
}

impl Booster<'_> {
    /// The gain of the best split of these rows on a column, and the bins that go left.
    fn best_split(&self, rows: &[usize], all: Totals, column: usize) -> (f64, Vec<usize>) {
        let mut totals = vec![[0.0; 3]; self.table.counts[column]];
        for &row in rows {
            let own = &mut totals[usize::from(self.table.bins[column][row])];
            *own = add(*own, self.slopes[row]);
        }
        let mut order = Vec::from_iter(0..totals.len());
        if self.is_category[column] {
            let lean = |bin: usize| totals[bin][0] / (totals[bin][1] + 10.0);
            order.sort_by(|&a, &b| lean(a).total_cmp(&lean(b)));
        }
        let (mut left, mut best) = ([0.0; 3], (0.0, 0));
        for (passed, &bin) in (1..).zip(&order) {
            left = add(left, totals[bin]);
            let right = add(all, left.map(|total| -total));
            let gain = merit(left) + merit(right) - merit(all);
            if gain > best.0 && left[2].min(right[2]) >= FEWEST_IN_LEAF {
                best = (gain, passed);
            }
        }
        order.truncate(best.1);
        (best.0, order)
    }

    /// Add a tree to the logits of the rows that are trained on and of those that are judged.
    fn grow(&mut self, [trained, judged]: [Vec<usize>; 2], depth: usize, above: Option<usize>) {
        let all = trained.iter().map(|&row| self.slopes[row]).fold([0.0; 3], add);
        let columns =
            0..if depth < DEPTH && all[2] >= 2.0 * FEWEST_IN_LEAF { self.is_category.len() } else { 0 };
        let splits = columns.map(|column| (self.best_split(&trained, all, column), column));
        let Some(((gain, bins), column)) =
            splits.max_by(|a, b| a.0.0.total_cmp(&b.0.0)).filter(|best| best.0.0 > 0.0)
        else {
            trained
                .into_iter()
                .chain(judged)
                .for_each(|row| self.logits[row] += RATE * all[0] / (all[1] + 1e-3));
            return;
        };
        let other = above.unwrap_or(column);
        *self.gains.entry([column.min(other), column.max(other)]).or_default() += gain;
        let mut goes_left = vec![false; self.table.counts[column]];
        bins.into_iter().for_each(|bin| goes_left[bin] = true);
        let part = |rows: Vec<usize>| {
            rows.into_iter().partition(|&row| goes_left[usize::from(self.table.bins[column][row])])
        };
        let [(trained_left, trained_right), (judged_left, judged_right)] = [trained, judged].map(part);
        self.grow([trained_left, judged_left], depth + 1, Some(column));
        self.grow([trained_right, judged_right], depth + 1, Some(column));
    }
}

/// The chance that a row of the second kind has the higher score, with ties counted half.
fn area_under_curve(mut scored: Vec<(f64, bool)>) -> f64 {
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut firsts, mut seconds, mut wins) = (0.0, 0.0, 0.0);
    for same in scored.chunk_by(|a, b| a.0 == b.0) {
        let own = same.iter().filter(|row| row.1).count() as f64;
        wins += own * (firsts + 0.5 * (same.len() as f64 - own));
        (firsts, seconds) = (firsts + same.len() as f64 - own, seconds + own);
    }
    if firsts * seconds > 0.0 { wins / (firsts * seconds) } else { 0.5 }
}

/// How well the two `kinds` of rows can be told apart, and by what. `by_rank` hides any difference in a number's own shape.
pub fn detect(
    kinds: [&[&[f64]]; 2],
    is_category: &[bool],
    by_rank: bool,
    context: &Context,
) -> Result<(f64, Vec<Giveaway>)> {
    let rows = kinds.concat();
    let (mut table, is_second) = (binned(&rows, is_category), |row: usize| row >= kinds[0].len());
    // A row that is learned as one kind must not be judged as the other.
    let halves = Vec::from_iter(rows.iter().map(|row| row_seed(row) % 2));
    for (bins, _) in table.bins.iter_mut().zip(is_category).filter(|column| by_rank && !column.1) {
        equalise(bins, |row| (is_second(row), halves[row]));
    }
    let fold = |half: u64| {
        let sides =
            [half, 1 - half].map(|own| Vec::from_iter((0..rows.len()).filter(|&row| halves[row] == own)));
        let (slopes, logits) = (vec![[0.0; 3]; rows.len()], vec![0.0; rows.len()]);
        let mut booster = Booster { table: &table, is_category, slopes, logits, gains: BTreeMap::new() };
        for tree in 0..TREES {
            context.check()?;
            context.progress("telling the tables apart", tree as f64 / TREES as f64);
            for &row in &sides[0] {
                let chance = (1.0 + f64::exp(-booster.logits[row])).recip();
                booster.slopes[row] = [f64::from(is_second(row)) - chance, chance * (1.0 - chance), 1.0];
            }
            booster.grow(sides.clone(), 0, None);
        }
        Ok((
            area_under_curve(sides[1].iter().map(|&row| (booster.logits[row], is_second(row))).collect()),
            booster.gains,
        ))
    };
    let (folds, mut gains) = (parallel::try_map(0..2, fold)?, BTreeMap::<_, f64>::new());
    folds
        .iter()
        .flat_map(|fold| &fold.1)
        .for_each(|(columns, gain)| *gains.entry(*columns).or_default() += gain);
    let total: f64 = gains.values().sum();
    let mut giveaways =
        Vec::from_iter(gains.into_iter().map(|(columns, gain)| Giveaway { columns, share: gain / total }));
    giveaways.sort_by(|a, b| b.share.total_cmp(&a.share));
    Ok((0.5 * (folds[0].0 + folds[1].0), giveaways))
}
