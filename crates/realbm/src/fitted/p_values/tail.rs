//! The upper tail of a distribution, from a sample of it.

/// Gives each value's *level*: `−ln p`, where p is the chance of a value at least as large.
#[derive(Debug, Clone)]
pub struct Tail {
    /// Values, ascending, with their levels.
    knots: Vec<(f64, f64)>,
    /// The mean excess over a high threshold, which sets how levels rise beyond the last knot.
    pub excess: f64,
    /// How many points that mean rests on.
    support: f64,
}

/// A belief about the mean excess, and how many points it is worth.
pub type Prior = (f64, f64);

impl Tail {
    /// Levels by rank, so that a fresh value's p is uniform whatever the distribution. `values` is not empty.
    pub fn by_rank(mut values: Vec<f64>, prior: Prior) -> Self {
        values.sort_by(f64::total_cmp);
        let count = values.len();
        let level = |index: usize| ((count + 1) as f64 / (count - index) as f64).ln();
        let knots: Vec<(f64, f64)> =
            values.iter().enumerate().map(|(index, &value)| (value, level(index))).collect();
        let top = (count / 10).clamp(8, 50).min(count - 1);
        let threshold = values[count - 1 - top];
        Self::new(knots, values[count - top..].iter().map(|value| (value - threshold, 1.0)), prior)
    }

    /// Levels from values and their weights, with a smooth tail in place of the highest `share` of the weight.
    pub fn smoothed(mut points: Vec<(f64, f64)>, share: f64, prior: Prior) -> Self {
        points.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (total, mut above) = (points.iter().map(|point| point.1).sum::<f64>(), 0.0);
        let mut knots = Vec::new();
        for &(value, weight) in &points {
            above += weight / total;
            if above > share {
                knots.push((value, -(above - 0.5 * weight / total).ln()));
            }
        }
        let (top, threshold) = (points.len() - knots.len(), knots[0].0);
        knots.reverse();
        Self::new(knots, points[..top].iter().map(|&(value, weight)| (value - threshold, weight)), prior)
    }

    fn new(
        knots: Vec<(f64, f64)>,
        excesses: impl Iterator<Item = (f64, f64)>,
        (guess, worth): Prior,
    ) -> Self {
        let (mut sum, mut total, mut squares) = (0.0, 0.0, f64::MIN_POSITIVE);
        for (excess, weight) in excesses {
            (sum, total, squares) = (sum + weight * excess, total + weight, squares + weight * weight);
        }
        let support = total * total / squares + worth;
        Self { knots, excess: (sum * total / squares + guess * worth) / support, support }
    }

    /// The same, for values that are never negative.
    pub fn starting_at_zero(mut self) -> Self {
        self.knots.insert(0, (0.0, 0.0));
        self
    }

    pub fn level(&self, value: f64) -> f64 {
        let next = self.knots.partition_point(|knot| knot.0 < value);
        let Some(&(low, low_level)) = next.checked_sub(1).map(|before| &self.knots[before]) else {
            return 0.0;
        };
        match self.knots.get(next) {
            Some(&(high, high_level)) => {
                low_level + (high_level - low_level) * ((value - low) / (high - low))
            }
            // An exponential tail, averaged over the doubt about its rate.
            None => low_level + self.support * ((value - low) / (self.support * self.excess)).ln_1p(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exponential_is_its_own_level() {
        let values: Vec<f64> = (1..=4000).map(|rank| -(f64::from(rank) / 4001.0).ln()).collect();
        let weighted = values.iter().map(|&value| (value, 1.0)).collect();
        for tail in [Tail::by_rank(values, (3.0, 1.0)), Tail::smoothed(weighted, 0.04, (3.0, 1.0))] {
            for value in [0.5, 3.0, 6.0, 9.0] {
                assert!((tail.level(value) / value - 1.0).abs() < 0.02, "{} at {value}", tail.level(value));
            }
            assert_eq!(tail.level(-1.0), 0.0);
            assert!(tail.level(1e300).is_finite() && tail.level(1e300) > tail.level(1e200));
        }
    }

    #[test]
    fn ties_count_as_at_least_as_large() {
        let tail = Tail::by_rank(vec![1.0, 2.0, 2.0, 2.0], (1.0, 1.0));
        assert!((tail.level(2.0) - (5.0f64 / 3.0).ln()).abs() < 1e-12);
    }
}
