//! Dealing rows to the parts. A round deals no more rows than its work is worth, and each round deals others.

use super::Rounds;
use crate::base::{Context, Result};
use crate::data::preprocess::spread_over;
use crate::data::{Dense, Rows, Subset, Turned};
use crate::fitted::dense::{Model, check_width};
use crate::fitted::table::draw_part;
use crate::kernels::random::derive_seed;
use crate::train::dense::{Data, HeldOut, unheld};
use crate::train::weights::Shares;

/// The work of dealing, as a share of the round's training.
const WORK_SHARE: f64 = 0.15;
/// Rows that a round deals where there are so many: for each part, and at most in all.
const LEAST_PILE: usize = 4096;
const LEAST_DEAL: usize = 1 << 16;
/// Numbers for the heaviest part, which keeps a pile within one worker's memory.
const MOST_CELLS: usize = 1 << 24;
const ROWS_AT_ONCE: usize = 1 << 14;

/// Some of a block's [`Turned`] rows: those that one part was dealt, say.
#[derive(Debug, Clone, Default)]
pub struct Pile {
    pub(super) rows: Vec<usize>,
    /// How much of the block's weight each stands for, if its rows have weights.
    pub(super) weights: Option<Vec<f64>>,
}

impl Pile {
    /// `count` of the `turned` rows, or all. Heavy rows are the likelier, and one that comes up twice weighs double.
    fn sample(turned: &Turned<'_>, weights: Option<&[f64]>, count: usize, seed: u64) -> Self {
        let (len, turn) = (turned.len(), seed as f64 / u64::MAX as f64);
        let Some(weights) = weights.filter(|_| count < len) else {
            let rows =
                Vec::from_iter(spread_over(len, count).map(|row| (row + (turn * len as f64) as usize) % len));
            let weights =
                weights.map(|weights| rows.iter().map(|&row| weights[turned.original(row)]).collect());
            return Self { rows, weights };
        };
        let (shares, copies) = (Shares::new(weights.iter().copied()), len / weights.len());
        let pick = |index: usize| {
            let key = derive_seed(seed, index as u64);
            let at = (index as f64 + key as f64 / u64::MAX as f64) / count as f64;
            shares.pick(at) + (key % copies as u64) as usize * weights.len()
        };
        let mut picks = Vec::from_iter((0..count).map(pick));
        picks.sort_unstable();
        let each = weights.iter().sum::<f64>() * copies as f64 / count as f64;
        let (rows, weights) =
            picks.chunk_by(|a, b| a == b).map(|same| (same[0], each * same.len() as f64)).unzip();
        Self { rows, weights: Some(weights) }
    }

    pub(super) fn at(&self, places: &[usize]) -> Self {
        let weights =
            self.weights.as_ref().map(|weights| places.iter().map(|&place| weights[place]).collect());
        Self { rows: places.iter().map(|&place| self.rows[place]).collect(), weights }
    }
}

impl Rounds {
    pub(super) fn turned<'a>(&self, rows: &'a dyn Rows) -> Turned<'a> {
        Turned::new(rows, &self.facts.record.standardizer.mean, &self.facts.record.turns)
    }

    /// Up to `count` of the turned rows, none of which is held out.
    pub(super) fn candidates(
        &self,
        Data { rows, weights }: Data<'_>,
        count: usize,
        seed: u64,
    ) -> Result<Pile> {
        let (record, turned) = (&self.facts.record, self.turned(rows));
        let split = record.training.split.map(HeldOut::from).unwrap_or_default();
        let all = Pile::sample(&turned, weights, count, seed);
        let row_of = |place: usize| turned.original(all.rows[place]);
        Ok(all.at(&unheld(&record.standardizer, rows, split, 0..all.rows.len(), row_of)?))
    }

    /// Put each of the `chosen` rows on the pile that `draw` gives it.
    pub(super) fn pile_up(
        &self,
        chosen: &Pile,
        draw: impl Fn(&[usize], u64) -> Result<Vec<usize>>,
        seed: u64,
    ) -> Result<Vec<Pile>> {
        let mut places = vec![Vec::new(); self.facts.weights.len()];
        for (first, rows) in (0..).step_by(ROWS_AT_ONCE).zip(chosen.rows.chunks(ROWS_AT_ONCE)) {
            let parts = draw(rows, derive_seed(seed, first as u64))?;
            (first..).zip(parts).for_each(|(place, part)| places[part].push(place));
        }
        Ok(places.iter().map(|places| chosen.at(places)).collect())
    }

    /// The fewest rows that a round deals, where there are so many.
    pub(super) fn least_quota(&self) -> usize {
        let parts = self.facts.weights.len();
        (parts * LEAST_PILE).min(LEAST_DEAL).max(parts * 4 * self.facts.fewest_rows)
    }

    /// How many rows this round deals, over all the blocks.
    fn quota(&self) -> usize {
        let weights = || self.facts.weights.iter().copied();
        let cost: f64 = self.parts.iter().map(Model::scoring_cost).sum();
        let affordable = WORK_SHARE * self.facts.pace.likely_work() / (cost * self.facts.row_cost);
        // A light part must not starve for the sample's being small.
        let for_lightest = (4 * self.facts.fewest_rows) as f64 / weights().fold(1.0, f64::min);
        let for_heaviest = (MOST_CELLS / self.parts[0].width()) as f64 / weights().fold(0.0, f64::max);
        self.least_quota().max(affordable.max(for_lightest).min(for_heaviest) as usize)
    }

    /// Each part's pile from block number `block`, which holds the share `share` of all the rows.
    pub fn deal(
        &self,
        rows: &dyn Rows,
        weights: Option<&[f64]>,
        block: u64,
        share: f64,
        context: &Context,
    ) -> Result<Vec<Pile>> {
        let (mixture, turned, quiet) = (self.mixture(), self.turned(rows), context.silent());
        check_width(rows, mixture.width())?;
        let seed = self.seed(2 * block + 1);
        let chosen =
            self.candidates(Data { rows, weights }, (self.quota() as f64 * share).ceil() as usize, seed)?;
        let draw = |chosen: &[usize], seed: u64| {
            // Read once, and not by every part.
            let values = Subset::values(&turned, chosen.iter().copied());
            let joint = mixture.rough_joint(&Dense::new(&values, rows.width())?, &quiet)?;
            let each = (0..).zip(joint.outer_iter());
            Ok(each.map(|(row, joint)| draw_part(&joint.to_vec(), derive_seed(seed, row))).collect())
        };
        self.pile_up(&chosen, draw, seed)
    }

    /// Do `work` on a pile's rows and their weights, given the block that it was dealt from.
    pub fn with_pile<T>(
        &self,
        pile: &Pile,
        rows: &dyn Rows,
        work: impl FnOnce(&dyn Rows, Option<&[f64]>) -> T,
    ) -> T {
        work(&Subset::new(&self.turned(rows), &pile.rows), pile.weights.as_deref())
    }
}
