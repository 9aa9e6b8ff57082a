//! Rows with their missing cells drawn from a Gaussian, for the whitening and the starting values.
//!
//! Draws, unlike means, keep the covariance right. Training itself draws them from the model.

use std::sync::OnceLock;

use super::held_out::HeldOut;
use crate::base::Context;
use crate::base::RowRef;
use crate::data::preprocess::{Standardizer, spread_over};
use crate::data::{Layout, Rows};
use crate::infer::conditional::{Normal, has_missing};
use crate::kernels::parallel;

const MOST_ROWS: usize = 8192;

pub struct Filled<'a> {
    rows: &'a dyn Rows,
    standardizer: Standardizer,
    constant: &'a [usize],
    split: HeldOut,
    context: &'a Context,
    /// Of u. Fitted when the first missing cell is met, so whole rows pay nothing.
    normal: OnceLock<Normal>,
}

impl<'a> Filled<'a> {
    pub fn new(
        rows: &'a dyn Rows,
        standardizer: &Standardizer,
        constant: &'a [usize],
        split: HeldOut,
        context: &'a Context,
    ) -> Self {
        Self { rows, standardizer: standardizer.clone(), constant, split, context, normal: OnceLock::new() }
    }

    /// Whether a row that was just read, as the u in `values`, is held out. Its known cells decide, not the draws.
    pub fn is_held_out(&self, row: usize, values: &[f64]) -> bool {
        if self.normal.get().is_none() {
            return self.split.holds(self.rows, row, values);
        }
        let mut given = values.to_vec();
        self.standardizer.read(self.rows, row, &mut given).is_ok() && self.split.holds(self.rows, row, &given)
    }

    /// Fit the Gaussian now, on all threads, if some row is seen to need it.
    pub fn prepared(self) -> Self {
        let normal = self.has_gaps().then(|| self.fit());
        Self { normal: normal.map_or_else(OnceLock::new, OnceLock::from), ..self }
    }

    fn has_gaps(&self) -> bool {
        let mut values = vec![0.0; self.width()];
        spread_over(self.len(), MOST_ROWS).any(|row| {
            self.rows.read(row, &mut values);
            has_missing(&values)
        })
    }

    /// The mean of u once filled, if any cell is missing. The known cells' mean is off when another column says which.
    pub fn centre(&self) -> Option<Vec<f64>> {
        let mut centre = self.has_gaps().then(|| self.fit().mean)?;
        self.constant.iter().for_each(|&column| centre[column] = 0.0);
        Some(centre)
    }

    fn fit(&self) -> Normal {
        let (width, mut row, mut sample) = (self.width(), vec![0.0; self.width()], Vec::new());
        for index in spread_over(self.len(), MOST_ROWS.min((1 << 22) / width)) {
            if self.standardizer.read(self.rows, index, &mut row).is_ok()
                && !self.split.holds(self.rows, index, &row)
            {
                sample.extend_from_slice(&row);
            }
        }
        Normal::fit(&sample, width, self.context)
    }
}

impl Rows for Filled<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn width(&self) -> usize {
        self.rows.width()
    }

    fn read(&self, row: usize, out: &mut [f64]) {
        self.rows.read(row, out);
        if !has_missing(out) || out.iter().any(|value| value.is_infinite()) {
            return;
        }
        let to_u =
            |(column, &x): (usize, &f64)| if x.is_nan() { x } else { self.standardizer.forward(column, x) };
        let mut standard: Vec<f64> = out.iter().enumerate().map(to_u).collect();
        // Alone, since a thread that waited for others could be handed another of these rows.
        let fit = || parallel::with_team(1, || self.fit());
        for column in self.normal.get_or_init(fit).complete(&mut standard, row as u64) {
            let u = if self.constant.contains(&column) { 0.0 } else { standard[column] };
            out[column] = self.standardizer.backward(column, u).clamp(f64::MIN, f64::MAX);
        }
    }

    fn layout(&self) -> Layout {
        self.rows.layout()
    }

    fn source(&self) -> String {
        self.rows.source()
    }

    fn locate(&self, row: usize) -> RowRef {
        self.rows.locate(row)
    }
}
