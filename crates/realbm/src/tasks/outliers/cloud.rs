//! Distances from a row to the nearest of some others. Numbers count in their column's spread, and another level counts as 1.

use serde::{Deserialize, Serialize};

use crate::base::{Context, Result};
use crate::data::preprocess::Tally;
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::parallel;

/// So that f32 holds a sum of squares.
const FARTHEST: f64 = 1e15;
const ROWS_PER_TASK: usize = 64;

/// Each number's centre and spread. A category has none.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scales(pub Vec<Option<[f64; 2]>>);

impl Scales {
    /// Of some rows, whose most extreme share `tail` at each end of a column is first drawn in.
    pub fn new(values: &[f64], is_category: &[bool], tail: f64) -> Self {
        let scale = |column: usize| {
            let known = Vec::from_iter(
                values[column..].iter().step_by(is_category.len()).copied().filter(|x| !x.is_nan()),
            );
            let tally = Tally::new(&known);
            let within = |tail: f64| {
                let (low, high) = (tally.quantile(tail), tally.quantile(1.0 - tail));
                let (mean, variance) =
                    mean_and_variance(&Vec::from_iter(known.iter().map(|x| x.max(low).min(high))));
                (high > low && variance.is_normal()).then(|| [mean, variance.sqrt()])
            };
            within(tail).or_else(|| within(0.0)).unwrap_or([known.first().copied().unwrap_or(0.0), 1.0])
        };
        Self((0..is_category.len()).map(|column| (!is_category[column]).then(|| scale(column))).collect())
    }

    fn place(&self, column: usize, x: f64) -> f32 {
        self.0[column].map_or(x, |[centre, spread]| ((x - centre) / spread).clamp(-FARTHEST, FARTHEST)) as f32
    }
}

#[derive(Debug)]
pub struct Cloud {
    scales: Scales,
    columns: Vec<Vec<f32>>,
}

impl Cloud {
    /// A missing number is put at its centre.
    pub fn new(values: &[f64], scales: &Scales) -> Self {
        let column = |column: usize| {
            let places = values[column..].iter().step_by(scales.0.len()).map(|&x| scales.place(column, x));
            places.map(|place| if place.is_nan() { 0.0 } else { place }).collect()
        };
        Self { scales: scales.clone(), columns: (0..scales.0.len()).map(column).collect() }
    }

    /// The `count` points that are nearest to a row by its known cells, each with its distance.
    fn nearest(&self, row: &[f64], count: usize) -> Vec<(f64, usize)> {
        let mut squares = vec![0.0f32; self.columns[0].len()];
        for (column, &x) in row.iter().enumerate().filter(|own| !own.1.is_nan()) {
            let (own, pairs) = (self.scales.place(column, x), squares.iter_mut().zip(&self.columns[column]));
            match self.scales.0[column] {
                Some(_) => pairs.for_each(|(square, other)| *square += (own - other) * (own - other)),
                None => pairs.for_each(|(square, &other)| *square += f32::from(own != other)),
            }
        }
        let mut keys = Vec::from_iter(
            (0..).zip(&squares).map(|(point, square)| u64::from(square.to_bits()) << 32 | point),
        );
        keys.select_nth_unstable(count - 1);
        keys[..count].sort_unstable();
        keys[..count]
            .iter()
            .map(|&key| key as u32 as usize)
            .map(|point| (f64::from(squares[point]).sqrt(), point))
            .collect()
    }

    /// `work` on the `count` nearest points to each row, the nearest first.
    pub fn each_row<T: Send>(
        &self,
        values: &[f64],
        count: usize,
        context: &Context,
        work: impl Fn(&[(f64, usize)]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (width, count) = (self.columns.len(), count.clamp(1, self.columns[0].len()));
        let task = |rows: &[f64]| {
            context
                .check()
                .map(|()| Vec::from_iter(rows.chunks(width).map(|row| work(&self.nearest(row, count)))))
        };
        let found = context.install(|| parallel::try_map(values.chunks(ROWS_PER_TASK * width), task))?;
        Ok(found.into_iter().flatten().collect())
    }
}
