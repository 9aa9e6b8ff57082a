//! Where to put heats between 0 and 1, for tempering and for annealing.

/// `count` heats from 0 to 1, dense at both ends, where a model changes fastest.
pub fn dense_at_ends(count: usize) -> Vec<f32> {
    let logistic = |position: f64| 1.0 / (1.0 + (10.0 - 17.0 * position).exp());
    let heat = |index| {
        (logistic(index as f64 / (count - 1) as f64) - logistic(0.0)) / (logistic(1.0) - logistic(0.0))
    };
    (0..count).map(|index| heat(index) as f32).collect()
}

/// Fill `out` with heats from first to last of `heats` that share evenly the `difficulty` between each two.
pub fn equalise(heats: &[f32], difficulty: &[f64], out: &mut [f32]) {
    let bounded = |gap: usize| if difficulty[gap].is_finite() { difficulty[gap].max(1e-9) } else { 1e3 };
    let share = (0..difficulty.len()).map(bounded).sum::<f64>() / (out.len() - 1) as f64;
    let (mut gap, mut passed) = (0, 0.0);
    for (index, heat) in out.iter_mut().enumerate() {
        while gap + 1 < difficulty.len() && passed + bounded(gap) < share * index as f64 {
            passed += bounded(gap);
            gap += 1;
        }
        let along = ((share * index as f64 - passed) / bounded(gap)).clamp(0.0, 1.0) as f32;
        *heat = heats[gap] + along * (heats[gap + 1] - heats[gap]);
    }
    out[out.len() - 1] = heats[heats.len() - 1];
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hard_gaps_get_more_heats() {
        let mut out = [0.0; 5];
        equalise(&[0.0, 0.75, 1.0], &[3.0, 1.0], &mut out);
        assert_eq!(out, [0.0, 0.25, 0.5, 0.75, 1.0]);
        equalise(&[0.0, 0.5, 1.0], &[1.0, 1.0], &mut out[..3]);
        assert_eq!(out[..3], [0.0, 0.5, 1.0]);
    }
}
