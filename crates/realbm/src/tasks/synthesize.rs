//! A synthetic copy of a table: the model's draws, with each column's own shape put back.
//!
//! The model decides what goes with what. A number then takes the source's value at its rank, and of a pool of such rows
//! those are kept that have the source's shares of every level.

use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::base::{Context, Error, Result};
use crate::data::preprocess::read_finite;
use crate::data::{Rows, shaped};
use crate::fitted::dense::check_width;
use crate::fitted::density::Density;
use crate::fitted::table::TableModel;
use crate::kernels::random::{ScalarRandom, scalar_random};
use crate::train::weights::{check_weights, resample};

/// The pool has twice the rows of the copy, but this many more at the least and at the most.
const SPARE_ROWS: [usize; 2] = [2048, 1 << 16];
/// The shares of the usual work for burn-in and for thinning. What mixes most slowly is put back from the source.
const PATIENCE: [f64; 2] = [0.2, 0.03];
/// A smaller copy is cut from one of so many rows, or of the source's count, since a few rows' ranks say little.
const FEWEST_RANKED: usize = 1024;
const SWAPS_PER_ROW: usize = 8;

/// What the source has in one column.
struct Shape {
    /// The values that have a chance.
    listed: Vec<f64>,
    /// The shares of those, of any other number, and of gaps.
    shares: Vec<f64>,
    /// The other numbers, ascending.
    numbers: Vec<f64>,
    /// They are all multiples of this apart, as prices and timetables may be; 0 if they are not rounded.
    grid: f64,
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Shape {
    /// `step` is that of the column's last decimal.
    fn new(listed: Vec<f64>, cells: Vec<f64>, step: f64) -> Self {
        let mut shape = Self { shares: vec![0.0; listed.len() + 2], listed, numbers: Vec::new(), grid: 0.0 };
        for &x in &cells {
            let state = shape.state(x);
            shape.shares[state] += (cells.len() as f64).recip();
            shape.numbers.extend(shape.is_number(x).then_some(x));
        }
        shape.numbers.sort_by(f64::total_cmp);
        if step > 0.0 {
            let steps = shape.numbers.windows(2).map(|pair| ((pair[1] - pair[0]) / step).round() as u64);
            shape.grid = step * steps.fold(0, common_divisor) as f64;
        }
        shape
    }

    fn state(&self, x: f64) -> usize {
        self.listed
            .binary_search_by(|value| value.total_cmp(&(x + 0.0)))
            .unwrap_or(self.listed.len() + usize::from(x.is_nan()))
    }

    fn is_number(&self, x: f64) -> bool {
        self.state(x) == self.listed.len()
    }

    fn spans(&self, x: f64) -> bool {
        !self.is_number(x)
            || self
                .numbers
                .first()
                .zip(self.numbers.last())
                .is_none_or(|(low, high)| (*low..=*high).contains(&x))
    }

    /// The number at the share `at` of the way up. One that only a single row has is not repeated, but moved toward a
    /// neighbour.
    fn quantile(&self, at: f64) -> f64 {
        let (numbers, place) = (&self.numbers, at * self.numbers.len() as f64);
        let own = (place as usize).min(numbers.len() - 1);
        let [below, above] = [own.checked_sub(1), Some(own + 1)].map(|other| numbers.get(other?).copied());
        let (x, off_centre) = (numbers[own], place - own as f64 - 0.5);
        let towards = if off_centre < 0.0 { below.or(above) } else { above.or(below) };
        let is_single = ![below, above].contains(&Some(x));
        let shift = towards.filter(|_| is_single).map_or(0.0, |other| off_centre.abs() * (other - x));
        x + if self.grid > 0.0 { (shift / self.grid).round() * self.grid } else { shift }
    }
}

/// The pool's rows `chosen`, with their numbers put back by rank.
fn restored(
    pool: &Array2<f64>,
    chosen: &[usize],
    shapes: &[Shape],
    random: &mut ScalarRandom,
) -> Array2<f64> {
    let mut rows = pool.select(ndarray::Axis(0), chosen);
    // One for all of a row's cells, so that close columns stay close.
    let within_rank = Vec::from_iter(chosen.iter().map(|_| random.random::<f64>()));
    for (mut cells, shape) in
        rows.columns_mut().into_iter().zip(shapes).filter(|own| !own.1.numbers.is_empty())
    {
        let mut order = Vec::from_iter((0..cells.len()).filter(|&row| shape.is_number(cells[row])));
        order.shuffle(random);
        order.sort_by(|&a, &b| cells[a].total_cmp(&cells[b]));
        for (rank, &row) in order.iter().enumerate() {
            cells[row] = shape.quantile((rank as f64 + within_rank[row]) / order.len() as f64);
        }
    }
    rows
}

/// Reorder `rows` so that the first `count` have nearly the source's shares, by swaps that bring them nearer.
fn balance(
    pool: &Array2<f64>,
    rows: &mut [usize],
    count: usize,
    shapes: &[Shape],
    random: &mut ScalarRandom,
) {
    let states =
        Array2::from_shape_fn(pool.dim(), |(row, column)| shapes[column].state(pool[[row, column]]) as u16);
    let wanted = |shape: &Shape| Vec::from_iter(shape.shares.iter().map(|share| -share * count as f64));
    let mut excess = Vec::from_iter(shapes.iter().map(wanted));
    let add = |excess: &mut [Vec<f64>], row: usize, sign: f64| {
        excess.iter_mut().zip(states.row(row)).for_each(|(own, &state)| own[usize::from(state)] += sign);
    };
    rows[..count].iter().for_each(|&row| add(&mut excess, row, 1.0));
    for _ in 0..if rows.len() > count { SWAPS_PER_ROW * rows.len() } else { 0 } {
        let (out, into) = (random.random_range(0..count), random.random_range(count..rows.len()));
        let pairs = excess.iter().zip(states.row(rows[out]).into_iter().zip(states.row(rows[into])));
        let change: f64 = pairs
            .filter(|(_, (a, b))| a != b)
            .map(|(own, (&a, &b))| own[usize::from(b)] - own[usize::from(a)] + 1.0)
            .sum();
        if change < 0.0 {
            add(&mut excess, rows[out], -1.0);
            add(&mut excess, rows[into], 1.0);
            rows.swap(out, into);
        }
    }
}

impl TableModel {
    /// `count` rows like those of `source`, which the model was fitted to with these `weights`. Each column has the source's
    /// shape, range and decimals. For its gaps too, fit with [`keep_gaps`](crate::Settings::keep_gaps).
    ///
    /// The copy is no formal guarantee of privacy: see [`compare`](crate::compare).
    pub fn synthesize(
        &self,
        source: &dyn Rows,
        weights: Option<&[f64]>,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array2<f64>> {
        let (shapes, mut random) = (self.shapes(source, weights)?, scalar_random(seed, 1));
        let (wanted, count) = (count, count.max(source.len().min(FEWEST_RANKED)));
        let draw = |part: usize, count, seed| {
            let patience = PATIENCE.map(|share| share * self.weights()[part].sqrt());
            self.parts()[part].sample_within(count, seed, patience, context).map(|drawn| drawn.values)
        };
        let pooled = count.saturating_add(count.clamp(SPARE_ROWS[0], SPARE_ROWS[1]));
        let pool = self.sample_parts(self.weights().into(), pooled, seed, draw)?;
        let last = self.parts()[0].width();
        let settle = |row: &mut [f64]| {
            let own = self.parts()[row.get(last).map_or(0, |&label| label as usize)].preprocessor();
            let is_lawful = own.settle(&mut row[..last], &|_| true) == 0;
            is_lawful && row.iter().zip(&shapes).all(|(&x, shape)| shape.spans(x))
        };
        context.progress("restoring the columns' shapes", 0.0);
        let mut order = Vec::from_iter(0..pool.nrows());
        let mut first = Vec::from_iter(restored(&pool, &order, &shapes, &mut random));
        let lawful = Vec::from_iter(first.chunks_mut(self.width()).map(settle));
        order.shuffle(&mut random);
        order.sort_by_key(|&row| !lawful[row]);
        // If too few keep the rules as they are, others stand in as the model drew them.
        order.truncate(lawful.iter().filter(|&&lawful| lawful).count().max(count));
        context.check()?;
        balance(&pool, &mut order, count, &shapes, &mut random);
        let mut copy = Vec::from_iter(restored(&pool, &order[..count], &shapes, &mut random));
        for (row, &chosen) in copy.chunks_mut(self.width()).zip(&order) {
            match (settle(row), lawful[chosen]) {
                (true, _) => {}
                (_, true) => row.copy_from_slice(&first[chosen * self.width()..][..self.width()]),
                _ => row.iter_mut().zip(pool.row(chosen)).for_each(|(out, &drawn)| *out = drawn),
            }
        }
        copy.truncate(wanted * self.width());
        Ok(shaped([wanted, self.width()], copy))
    }

    fn shapes(&self, source: &dyn Rows, weights: Option<&[f64]>) -> Result<Vec<Shape>> {
        check_width(source, self.width())?;
        check_weights(weights, source)?;
        if source.is_empty() {
            return Err(Error::data(format!("{}: there are no rows", source.source())));
        }
        let (mut columns, mut row) = (vec![Vec::new(); self.width()], vec![0.0; self.width()]);
        for index in resample(&Vec::from_iter(0..source.len()), weights) {
            read_finite(source, index, &mut row)?;
            columns.iter_mut().zip(&row).for_each(|(cells, &x)| cells.push(x));
        }
        let shape = |(column, cells)| {
            let codings = self
                .parts()
                .iter()
                .filter(|part| column < part.width())
                .map(|part| &part.preprocessor().coding);
            let step = codings.map(|coding| coding.step(column)).reduce(f64::min).unwrap_or(0.0);
            Shape::new(self.listed_values(column).0, cells, step)
        };
        Ok(columns.into_iter().enumerate().map(shape).collect())
    }
}
