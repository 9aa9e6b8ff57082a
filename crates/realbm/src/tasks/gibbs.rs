//! Gibbs sweeps that start from the user's rows.

use ndarray::{Array2, s};
use rand::RngExt;

use crate::base::{Context, Error, Result, Sampler, message};
use crate::data::preprocess::Tiles;
use crate::data::{Dense, Rows, shaped};
use crate::energy::Network;
use crate::fitted::dense::Model;
use crate::fitted::dense::partial::read_incomplete;
use crate::fitted::density::Density;
use crate::fitted::table::{TableModel, pick};
use crate::infer::TileEnergy;
use crate::infer::conditional::Effort;
use crate::infer::samplers::{Chains, Moves};
use crate::kernels::random::{derive_seed, scalar_random};
use crate::kernels::{LANES, Matrix, Random, parallel};

impl Model {
    /// Each row after `steps` sweeps of block Gibbs sampling: the hidden units given the row, then the row given them.
    /// Missing cells are drawn first. What is modelled apart from z, such as a patch's mean, stays as it is.
    pub fn gibbs(&self, rows: &dyn Rows, steps: usize, seed: u64, context: &Context) -> Result<Array2<f64>> {
        let (mut values, _) = self.read_incomplete(rows)?;
        // With no jumps between modes.
        let network = Network { modes: None, ..self.joint().network.clone() };
        let tiles = values.chunks_mut(LANES * self.width()).enumerate().filter(|_| steps > 0);
        let sweep = |(tile, out): (usize, &mut [f64])| {
            self.sweep_tile(
                &network,
                rows,
                tile * LANES,
                out,
                (steps, derive_seed(seed, tile as u64)),
                context,
            )
        };
        context.install(|| parallel::try_map(tiles, sweep))?;
        Ok(shaped([rows.len(), self.width()], values))
    }

    /// All of y and then the levels, for a row that leaves some of them open.
    fn drawn_start(&self, row: &[f64], seed: u64, context: &Context) -> Result<[Vec<f32>; 2]> {
        let (own, all) =
            (self.preprocessor(), self.joint().given(row, Effort::Fine, seed, context)?.completions());
        let width = own.numbers() + self.level_counts().len();
        let first = width * scalar_random(seed, 1).random_range(0..all.len() / width);
        let (numbers, levels) = all[first..first + width].split_at(own.numbers());
        let u =
            Vec::from_iter(numbers.iter().enumerate().map(|(entry, &x)| own.standardizer.forward(entry, x)));
        let y = |entry: usize| own.basis[entry].iter().zip(&u).map(|(&a, u)| a * *u as f32).sum();
        Ok([(0..u.len()).map(y).collect(), levels.iter().map(|&level| level as f32).collect()])
    }

    /// `out` holds the rows from `first` on, and gets their successors.
    fn sweep_tile(
        &self,
        network: &Network,
        rows: &dyn Rows,
        first: usize,
        out: &mut [f64],
        (steps, seed): (usize, u64),
        context: &Context,
    ) -> Result<()> {
        let (own, dim, width) = (self.preprocessor(), self.dim(), self.width());
        let (mut tiles, mut sample) = (Tiles::new(own), Matrix::tile(own.visibles()));
        tiles.load(own, rows, first..first + out.len() / width, &mut sample)?;
        let mut aside = tiles.aside().clone();
        for (lane, row) in out.chunks_exact(width).enumerate() {
            if sample[0][lane].is_nan() {
                let [y, levels] = self.drawn_start(row, derive_seed(seed, lane as u64), context)?;
                sample.set_column(lane, y[..dim].iter().copied().chain(levels));
                aside.set_column(lane, y[dim..].iter().copied());
            }
        }
        let moves = Moves::new(network, Sampler::Auto, 0, 0).untempered(network);
        let mut chains = Chains::new(network, moves, Random::new(seed, u64::MAX));
        chains.place(network, &sample);
        for _ in 0..steps {
            context.check()?;
            network.sweep(&mut chains, 1.0, false);
        }
        let (sample, mut drawn) = (chains.sample(), Vec::new());
        for (lane, out) in out.chunks_exact_mut(width).enumerate() {
            let y = sample.column(lane).take(dim).chain(aside.column(lane));
            if !sample.column(lane).all(f32::is_finite) {
                return Err(Error::data(message![
                    rows.locate(first + lane),
                    ": the model's energy overflows here"
                ]));
            }
            drawn.clear();
            own.push_row(y.map(f64::from), &|unit| sample[dim + unit][lane], &mut drawn);
            if own.settle(&mut drawn, &|_| true) > 0 {
                own.mend(&mut drawn, &|_| true);
            }
            out.copy_from_slice(&drawn);
        }
        Ok(())
    }
}

impl TableModel {
    /// As [`Model::gibbs`]. Under a mixture, each sweep first draws the row's part.
    pub fn gibbs(&self, rows: &dyn Rows, steps: usize, seed: u64, context: &Context) -> Result<Array2<f64>> {
        if let Some(only) = self.single() {
            return only.gibbs(rows, steps, seed, context);
        }
        self.observed(rows)?;
        let mut values = shaped([rows.len(), self.width()], read_incomplete(rows)?.0);
        for step in 0..steps {
            let (seed, before) = (derive_seed(seed, step as u64), Vec::from_iter(values.iter().copied()));
            let rows = Dense::new(&before, self.width())?;
            let (mut weights, mut random) = (self.probabilities(&rows, context)?, scalar_random(seed, 0));
            for mut weights in weights.outer_iter_mut() {
                let part = pick(weights.view(), random.random());
                weights.fill(0.0);
                weights[part] = 1.0;
            }
            self.each_part(&rows, &weights, |part, chosen, own| {
                let moved = self.parts()[part].gibbs(own, 1, derive_seed(seed, part as u64), context)?;
                for (&row, moved) in chosen.iter().zip(moved.outer_iter()) {
                    values.slice_mut(s![row, ..moved.len()]).assign(&moved);
                    values.slice_mut(s![row, moved.len()..]).fill(part as f64);
                }
                Ok(())
            })?;
        }
        Ok(values)
    }
}
