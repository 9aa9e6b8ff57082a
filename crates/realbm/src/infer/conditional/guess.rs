//! A missing cell's posterior, in brief.

/// In the data's units, and given that the cell is no gap.
#[derive(Debug, Clone, Default)]
pub struct Guess {
    pub column: usize,
    /// NaN if it can only be a gap.
    pub mean: f64,
    pub spread: f64,
    /// The mean and standard deviation of its entry of u, where it is none of the listed values.
    pub standard: (f64, f64),
    /// Those of its column's [listed values](crate::data::coding::Coding::values) that have a chance, with it.
    pub chances: Vec<(f64, f64)>,
}

/// The weighted mean and standard deviation of some normals, or of points. Neither overflows.
pub fn moments(each: impl Iterator<Item = ((f64, f64), f64)>) -> (f64, f64) {
    let (mut total, mut mean, mut squares) = (0.0, f64::NAN, 0.0);
    for ((value, spread), weight) in each.filter(|((value, _), weight)| *weight > 0.0 && !value.is_nan()) {
        mean = if total == 0.0 { value } else { mean };
        total += weight;
        let share = weight / total;
        squares += weight * (1.0 - share) * (value - mean) * (value - mean) + weight * spread * spread;
        mean = if value == mean { mean } else { (1.0 - share) * mean + share * value };
    }
    (mean, if total > 0.0 { (squares / total).min(f64::MAX).sqrt() } else { 0.0 })
}

/// The total weight of each value, the likeliest first.
pub fn totals(mut each: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    each.sort_by(|a, b| a.0.total_cmp(&b.0));
    let same = each.chunk_by(|a, b| a.0 == b.0);
    let mut totals = Vec::from_iter(same.map(|same| (same[0].0, same.iter().map(|own| own.1).sum::<f64>())));
    totals.sort_by(|a, b| b.1.total_cmp(&a.1));
    totals
}

impl Guess {
    /// Of a cell that is as each of some guesses has it, with that chance.
    pub fn blend(each: &[(Self, f64)]) -> Self {
        let (mean, spread) = moments(each.iter().map(|(own, chance)| ((own.mean, own.spread), *chance)));
        let chances = each
            .iter()
            .flat_map(|(own, share)| own.chances.iter().map(move |&(value, chance)| (value, share * chance)));
        Self {
            column: each[0].0.column,
            mean,
            spread,
            standard: moments(each.iter().map(|(own, chance)| (own.standard, chance * own.unlisted()))),
            chances: totals(chances.collect()),
        }
    }

    /// The chance that it is none of the listed values.
    pub fn unlisted(&self) -> f64 {
        (1.0 - self.chances.iter().map(|own| own.1).sum::<f64>()).max(0.0)
    }

    pub fn chance_of(&self, value: f64) -> f64 {
        self.chances.iter().find(|own| own.0 == value).map_or(0.0, |own| own.1)
    }
}
