//! Moving draws of missing cells from one model's posterior to that of a model near it, 32 rows at a time.

use super::{Evidence, Joint, ObservedGibbs};
use crate::base::Result;
use crate::data::coding::Gaps;
use crate::data::preprocess::Tiles;
use crate::data::{Rows, Subset};
use crate::infer::samplers::ChainState;
use crate::kernels::{LANES, Matrix, Random};

const SWEEPS: usize = 24;

impl Joint<'_> {
    /// New completions of up to 32 `rows`, by chains that start at those `drawn`. One that would break a rule stays as it was.
    pub fn redraw(self, rows: &dyn Rows, drawn: &dyn Rows, seed: u64) -> Result<Vec<f64>> {
        let (Self { preprocessor, network }, numbers) = (self, self.preprocessor.numbers());
        let load = |rows: &dyn Rows| {
            let (mut tiles, mut sample) = (Tiles::new(preprocessor), Matrix::tile(preprocessor.visibles()));
            tiles.load(preprocessor, rows, 0..rows.len(), &mut sample).map(|()| tiles)
        };
        let (given, start) = (load(rows)?, load(drawn)?.visible());
        let begin = |at: usize, lane: usize| if start[at][lane].is_nan() { 0.0 } else { start[at][lane] };
        let precision =
            |at: usize, lane: usize| if given.standard[at][lane].is_nan() { 0.0 } else { f32::INFINITY };
        let evidence = Evidence {
            values: Matrix::from_fn(numbers, LANES, begin),
            precision: Matrix::from_fn(numbers, LANES, precision),
        };
        let mut state = ChainState { batch: network.batch(), random: Random::new(seed, 0) };
        state.batch.levels.iter_mut().for_each(|levels| levels.allowed.copy_from(&given.allowed));
        state.batch.codes =
            Matrix::from_fn(network.categories(), LANES, |unit, lane| begin(numbers + unit, lane));
        let mut gibbs = ObservedGibbs::new(network, &preprocessor.basis);
        gibbs.rows.copy_from(&evidence.values);
        gibbs.place(network, &mut state);
        (0..SWEEPS).for_each(|_| gibbs.apply(network, 1.0, &evidence, &mut state));

        let completed = |lane: usize| {
            let (known, coding) = (Subset::values(rows, [lane]), &preprocessor.coding);
            let number =
                |entry: usize| preprocessor.standardizer.backward(entry, gibbs.rows[entry][lane].into());
            let cell = |(column, &x): (usize, &f64)| {
                if x.is_nan() {
                    coding.cell(column, &|unit| state.batch.codes[unit][lane], number)
                } else {
                    x
                }
            };
            let mut row = Vec::from_iter(known.iter().enumerate().map(cell));
            let is_sound = given.excess[lane] == 1.0
                && row.iter().all(|x| x.is_finite())
                && preprocessor.settle(&mut row, &|column| known[column].is_nan())
                    <= coding.breaches(&known, Gaps::AreUnknown);
            if is_sound { row } else { Subset::values(drawn, [lane]) }
        };
        Ok((0..rows.len()).flat_map(completed).collect())
    }
}
