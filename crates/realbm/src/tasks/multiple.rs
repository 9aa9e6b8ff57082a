//! Multiple imputation that carries the doubt about the fit: each table is drawn from a refit under the weights of a
//! Bayesian bootstrap (Rubin 1981).

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Array3, ArrayViewMut2};
use rand::RngExt;
use rand_distr::Exp1;

use crate::base::{Context, Result};
use crate::data::{Dense, Rows, Subset};
use crate::fitted::dense::Model;
use crate::fitted::dense::partial::read_incomplete;
use crate::fitted::table::{TableModel, pick};
use crate::kernels::random::{derive_seed, scalar_random};
use crate::kernels::{LANES, parallel};
use crate::train::dense::{Data, refit};
use crate::train::weights::check_weights;
use crate::train::wild::tame_rows;

/// The rows of a fit.
struct Source<'a> {
    rows: &'a dyn Rows,
    /// 0 for a row that is not trained on.
    weights: Vec<f64>,
    incomplete: Vec<usize>,
}

impl Source<'_> {
    /// Move the draws of a part's `members` to those of one refit.
    fn redraw(
        &self,
        part: &Model,
        members: &[usize],
        table: &mut ArrayViewMut2<'_, f64>,
        seed: u64,
        context: &Context,
    ) -> Result<()> {
        let (width, mut random) = (part.width(), scalar_random(seed, 0));
        let trained = Vec::from_iter(members.iter().copied().filter(|&row| self.weights[row] > 0.0));
        let weights =
            Vec::from_iter(trained.iter().map(|&row| self.weights[row] * random.sample::<f64, _>(Exp1)));
        let gapped =
            Vec::from_iter(members.iter().copied().filter(|row| self.incomplete.binary_search(row).is_ok()));
        if gapped.is_empty() || trained.len() < 2 {
            return Ok(());
        }
        let rows = &Subset { width, ..Subset::new(self.rows, &trained) };
        let model = refit(part, Data { rows, weights: Some(&weights) }, seed, context)?;
        for (index, chosen) in (1..).zip(gapped.chunks(LANES)) {
            context.check()?;
            let drawn = Vec::from_iter(
                chosen.iter().flat_map(|&row| table.row(row).to_vec().into_iter().take(width)),
            );
            let given = Subset { width, ..Subset::new(self.rows, chosen) };
            let moved =
                model.joint().redraw(&given, &Dense::new(&drawn, width)?, derive_seed(seed, index))?;
            for (&row, moved) in chosen.iter().zip(moved.chunks(width)) {
                table.row_mut(row).iter_mut().zip(moved).for_each(|(cell, &x)| *cell = x);
            }
        }
        Ok(())
    }
}

impl TableModel {
    /// `count` completed copies of the `rows` that the model was fitted to, under these `weights` if it had any. Unlike those
    /// of [`impute_draws`](Self::impute_draws), they differ as the fit itself might have, so Rubin's rules hold for them.
    pub fn multiple_impute(
        &self,
        rows: &dyn Rows,
        weights: Option<&[f64]>,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array3<f64>> {
        check_weights(weights, rows)?;
        let mut tables = self.impute_draws(rows, count, seed, context)?;
        let mut weights = weights.map_or_else(|| vec![1.0; rows.len()], <[f64]>::to_vec);
        if let Some((tame, _)) = tame_rows(rows) {
            (0..rows.len()).filter(|row| tame.binary_search(row).is_err()).for_each(|row| weights[row] = 0.0);
        }
        let (source, done) =
            (Source { rows, weights, incomplete: read_incomplete(rows)?.1 }, AtomicUsize::new(0));
        let redraw = |(index, mut table): (u64, ArrayViewMut2<'_, f64>)| {
            let (seed, quiet) = (derive_seed(!seed, index), context.silent());
            // A row's part is drawn given its completed cells, so that the two agree.
            let (chances, mut random): (Array2<f64>, _) =
                (self.probabilities(&table.to_owned(), &quiet)?, scalar_random(seed, 0));
            let parts = Vec::from_iter(chances.outer_iter().map(|chances| pick(chances, random.random())));
            for (number, part) in self.parts().iter().enumerate() {
                let members = Vec::from_iter((0..rows.len()).filter(|&row| parts[row] == number));
                source.redraw(part, &members, &mut table, derive_seed(seed, 1 + number as u64), &quiet)?;
            }
            context.progress(
                "refitting for each table",
                (1 + done.fetch_add(1, Ordering::Relaxed)) as f64 / count as f64,
            );
            Ok(())
        };
        context.install(|| parallel::try_map((0..).zip(tables.outer_iter_mut()), redraw))?;
        Ok(tables)
    }
}
