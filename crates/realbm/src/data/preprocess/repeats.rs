//! Values that repeat. A density would pile up on them, so training blurs them, and samples are brought back.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::kernels::random::ScalarRandom;

/// A resolution finer than this share of the column's spread is beyond any model's notice.
const FINEST_STEP: f64 = 0.04;
/// A value is an atom if this share of the rows have it, and this many times as many as the usual value.
const ATOM_SHARE: f64 = 0.02;
const ATOM_EXCESS: f64 = 4.0;
/// An atom is spread by its odds, up to these: any wider, and it would swamp the other values.
const MOST_ODDS: f64 = 0.3;

/// The distinct values of a column, ascending, each with its count.
pub struct Tally {
    pub runs: Vec<(f64, usize)>,
    pub count: usize,
}

impl Tally {
    /// NaN is passed over.
    pub fn new(values: &[f64]) -> Self {
        let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        Self {
            runs: sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect(),
            count: sorted.len(),
        }
    }

    /// The value that this share of the cells do not exceed.
    pub fn quantile(&self, share: f64) -> f64 {
        let mut left = share * self.count as f64;
        let is_reached = |run: &&(f64, usize)| {
            left -= run.1 as f64;
            left <= 0.0
        };
        self.runs.iter().find(is_reached).map_or(f64::NAN, |run| run.0)
    }

    /// The median distance from `value` of the cells that differ from it.
    fn typical_distance(&self, value: f64) -> f64 {
        let others = self.runs.iter().filter(|run| run.0 != value);
        median(others.flat_map(|run| std::iter::repeat_n((run.0 - value).abs(), run.1)).collect())
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Where an atom's rows are spread to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// Beyond the column's least value, as if a reading had been cut off there.
    Below,
    Above,
    Around,
}

/// One value that many rows share, such as an exact zero.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Atom {
    pub value: f64,
    pub side: Side,
    pub spread: f64,
}

/// The noise that one column gets in training.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Repeats {
    /// The resolution; 0 for a continuous column.
    pub step: f64,
    pub atoms: Vec<Atom>,
    /// A resolution that is too fine to matter to the whole column. A part of a mixture may be as narrow as that.
    #[serde(default)]
    pub fine_step: f64,
}

impl Repeats {
    pub fn find(tally: &Tally) -> Self {
        let Tally { runs, count } = tally;
        let Some(&(commonest, most)) = runs.iter().max_by_key(|run| run.1).filter(|run| run.1 > 1) else {
            return Self::default();
        };
        let step = median(runs.windows(2).map(|pair| pair[1].0 - pair[0].0).collect());
        let usual = median(runs.iter().map(|run| run.1 as f64).collect());
        let coarse = step > FINEST_STEP * tally.typical_distance(commonest)
            && (usual > 1.0 || 3 * runs.len() < 2 * count);
        let (step, fine_step) = if coarse { (step, 0.0) } else { (0.0, step) };

        let last = runs.len() - 1;
        let atom = |index: usize, side: Side| {
            let (value, share) = (runs[index].0, runs[index].1 as f64 / *count as f64);
            let near = &runs[index.saturating_sub(3)..=(index + 3).min(last)];
            let neighbours = near.iter().filter(|run| run.0 != value).map(|run| run.1).max()? as f64;
            // Wide enough that the atom's rows lie about as densely as the others.
            let gain = if side == Side::Around { 0.3 } else { 1.6 };
            let spread = tally.typical_distance(value) * gain * (share / (1.0 - share)).min(MOST_ODDS);
            (share >= ATOM_SHARE && runs[index].1 as f64 >= ATOM_EXCESS * neighbours && spread > step)
                .then_some(Atom { value, side, spread })
        };
        let inner = runs.iter().position(|run| run.1 == most).filter(|index| (1..last).contains(index));
        let atoms = [
            atom(0, Side::Below),
            atom(last, Side::Above),
            inner.and_then(|index| atom(index, Side::Around)),
        ];
        Self { step, atoms: atoms.into_iter().flatten().collect(), fine_step }
    }

    /// The same noise for `(x − mean)/scale`.
    pub fn standardised(mut self, mean: f64, scale: f64) -> Self {
        (self.step, self.fine_step) = (self.step / scale, self.fine_step / scale);
        for atom in &mut self.atoms {
            (atom.value, atom.spread) = ((atom.value - mean) / scale, atom.spread / scale);
        }
        self
    }

    pub fn is_none(&self) -> bool {
        self.step == 0.0 && self.atoms.is_empty()
    }

    /// The finest detail that is left after blurring.
    pub fn grain(&self) -> f64 {
        self.atoms.iter().fold(self.step, |grain, atom| grain.max(0.5 * atom.spread))
    }

    /// `x`, which may be off by rounding, with noise.
    pub fn add_noise(&self, x: f64, random: &mut ScalarRandom) -> f64 {
        let (across, outward) = (random.random::<f64>() - 0.5, |random: &mut ScalarRandom| {
            random.sample::<f64, _>(StandardNormal).abs()
        });
        match self.atoms.iter().find(|atom| (x - atom.value).abs() < 1e-6 * atom.spread) {
            None => x + across * self.step,
            Some(Atom { side: Side::Around, spread, .. }) => x + across * spread,
            Some(Atom { side: Side::Below, spread, .. }) => x + across * self.step - spread * outward(random),
            Some(Atom { side: Side::Above, spread, .. }) => x + across * self.step + spread * outward(random),
        }
    }
}
