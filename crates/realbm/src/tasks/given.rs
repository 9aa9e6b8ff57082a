//! Samples whose cells lie in ranges and sets.
//!
//! Where enough plain draws do, the others are passed over. Where few do, values are proposed for those cells, weighed by
//! their density, and given exactly.

use ndarray::Array2;
use rand::RngExt;

use crate::base::limits::room;
use crate::base::{Context, Error, Result, message};
use crate::data::coding::Gaps;
use crate::data::{Cell, Dense, Layout, shaped};
use crate::fitted::dense::Model;
use crate::fitted::density::Density;
use crate::fitted::table::{TableModel, chances};
use crate::kernels::random::{ScalarRandom, derive_seed, scalar_random};
use crate::train::weights::{Shares, effective_size};

const PILOT: usize = 1024;
/// With a smaller share of the plain draws kept, values are proposed.
const LEAST_KEPT: f64 = 0.04;
const PROPOSALS: usize = 512;
/// Standard deviations that an open end reaches past the other end, or past the mean.
const REACH: f64 = 4.0;

/// What a sample's cell must be.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Condition {
    /// Anything.
    #[default]
    Any,
    /// One of these values.
    Among(Vec<f64>),
    /// From the one value to the other, both included. Either may be infinite.
    Between(f64, f64),
}

impl Condition {
    /// Read a value, several with `|` between them, or `LOW..HIGH`, of which either may be left out.
    pub fn parse(layout: &Layout, column: usize, text: &str) -> Result<Self> {
        let value = |text: &str| layout.value_of(column, &Cell::from(text));
        let bound = |text: &str, open: f64| if text.trim().is_empty() { Ok(open) } else { value(text) };
        // A level's own name may hold these marks.
        match (value(text), text.split_once("..").filter(|_| layout.labels(column).is_none())) {
            (Ok(only), _) => Ok(Self::Among(vec![only])),
            (_, Some((low, high))) => {
                Ok(Self::Between(bound(low, f64::NEG_INFINITY)?, bound(high, f64::INFINITY)?))
            }
            _ => text.split('|').map(value).collect::<Result<_>>().map(Self::Among),
        }
    }

    /// The value that it leaves no choice of, or else NaN.
    fn only(&self) -> f64 {
        match self {
            Self::Among(values) if values.len() == 1 => values[0],
            Self::Between(low, high) if low == high => *low,
            _ => f64::NAN,
        }
    }

    fn allows(&self, x: f64) -> bool {
        match self {
            Self::Any => true,
            Self::Among(values) => values.contains(&x),
            Self::Between(low, high) => (*low..=*high).contains(&x),
        }
    }
}

impl TableModel {
    /// `count` near-independent rows that meet a condition for each column.
    pub fn sample_where(
        &self,
        conditions: &[Condition],
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array2<f64>> {
        let (exact, width) = (Vec::from_iter(conditions.iter().map(Condition::only)), self.width());
        let is_bad_range = |&column: &usize| match conditions[column] {
            Condition::Between(low, high) => low > high || self.layout().labels(column).is_some(),
            _ => false,
        };
        if let Some(column) = (0..conditions.len()).find(is_bad_range) {
            let problem = ", which needs a number or a date, from low to high";
            return Err(Error::setting(
                "given",
                message!["has a range for ", self.layout().column(column), problem],
            ));
        }
        let is_broken =
            |part: &Model| part.preprocessor().coding.breaches(&exact[..part.width()], Gaps::AreUnknown) > 0;
        if exact.len() == width && self.parts().iter().all(is_broken) {
            context.warn("the given values break a rule of the training rows, or never occur there, so the samples are a guess");
        }
        let loose = Vec::from_iter(
            (0..exact.len()).filter(|&column| exact[column].is_nan() && conditions[column] != Condition::Any),
        );
        if loose.is_empty() {
            return self.sample_given(&exact, count, seed, context);
        }
        let (mut kept, mut drawn) = (room("n_samples", count, width)?, 0);
        for round in 0.. {
            let (have, lacking) = (kept.len() / width, count.saturating_sub(kept.len() / width));
            if lacking == 0 {
                break;
            }
            if (have as f64) < LEAST_KEPT * drawn as f64 {
                return self.sample_by_proposals(conditions, (&exact, &loose), count, seed, context);
            }
            let more = (lacking * drawn * 9 / (8 * have).max(1)).clamp(PILOT, 1 << 18);
            let draws = self.sample_given(&exact, more, derive_seed(seed, round), context)?;
            let meets = |row: &ndarray::ArrayView1<'_, f64>| {
                loose.iter().all(|&column| conditions[column].allows(row[column]))
            };
            kept.extend(draws.outer_iter().filter(meets).take(lacking).flatten());
            drawn += more;
        }
        Ok(shaped([count, width], kept))
    }

    /// A value that meets a column's condition, unless there is none, and the log of one over its chance or density.
    fn propose(&self, column: usize, condition: &Condition, at: f64) -> (f64, f64) {
        let (mut listed, is_closed) = self.listed_values(column);
        let span = match condition {
            Condition::Among(values) => {
                listed.clone_from(values);
                None
            }
            &Condition::Between(low, high) if !is_closed && low < high => Some([low, high]),
            _ => None,
        };
        listed.retain(|&value| condition.allows(value));
        let options = (listed.len() + span.iter().len()) as f64;
        let own = self.parts()[0].preprocessor();
        match (
            listed.get((at * options) as usize),
            span.and_then(|span| Some((span, own.coding.entry(column)?))),
        ) {
            (Some(&value), _) => (value, options.ln()),
            (None, Some(([low, high], entry))) => {
                let half_step = 0.5 * own.coding.step(column);
                let [low, high] =
                    [low - half_step, high + half_step].map(|x| own.standardizer.forward(entry, x));
                let [low, high] = [low.max(high.min(0.0) - REACH), high.min(low.max(0.0) + REACH)];
                let x = own.standardizer.backward(entry, low + (at * options).fract() * (high - low));
                (x, (options * (high - low)).ln() - own.standardizer.log_slope(entry, x))
            }
            _ => (f64::NAN, f64::NEG_INFINITY),
        }
    }

    fn sample_by_proposals(
        &self,
        conditions: &[Condition],
        (exact, loose): (&[f64], &[usize]),
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array2<f64>> {
        let (width, mut random): (_, ScalarRandom) = (self.width(), scalar_random(seed, u64::MAX));
        let (mut proposals, mut log_weights) = (exact.repeat(PROPOSALS), vec![0.0; PROPOSALS]);
        for (row, log_weight) in proposals.chunks_mut(width).zip(&mut log_weights) {
            for &column in loose {
                let (value, log_share) = self.propose(column, &conditions[column], random.random());
                (row[column], *log_weight) = (value, *log_weight + log_share);
            }
        }
        let scores = self.rough_scores(&Dense::new(&proposals, width)?, context)?;
        let own = self.parts()[0].preprocessor();
        for ((row, log_weight), score) in proposals.chunks_mut(width).zip(&mut log_weights).zip(scores) {
            let ranged = loose.iter().filter(|&&column| matches!(conditions[column], Condition::Between(..)));
            ranged.for_each(|&column| row[column] = own.legalise(column, row[column]));
            let meets = loose.iter().all(|&column| conditions[column].allows(row[column]));
            *log_weight = if meets { *log_weight + score } else { f64::NEG_INFINITY };
        }
        if !log_weights.iter().any(|weight| weight.is_finite()) {
            return Err(Error::setting("given", "leaves no value that its columns can hold"));
        }
        let weights = chances(&log_weights).to_vec();
        if effective_size(&weights) < 0.05 * PROPOSALS.min(count) as f64 {
            context.warn("the model finds few rows that meet these conditions, so the samples repeat their values there");
        }
        let (shares, mut values) = (Shares::new(weights), Array2::zeros([count, width]));
        let picks = Vec::from_iter((0..count).map(|_| shares.pick(random.random())));
        for (index, row) in proposals.chunks(width).enumerate() {
            let places = Vec::from_iter((0..count).filter(|&place| picks[place] == index));
            if places.is_empty() {
                continue;
            }
            let draws =
                self.sample_given(row, places.len(), derive_seed(!seed, index as u64), &context.silent())?;
            places.iter().zip(draws.rows()).for_each(|(&place, draw)| values.row_mut(place).assign(&draw));
            context.progress("sampling", index as f64 / PROPOSALS as f64);
        }
        Ok(values)
    }
}
