//! Where to put inverse temperatures between 0 and 1, for tempering and for annealing.

/// `count` inverse temperatures from 0 to 1, dense at both ends, where a model changes fastest.
pub fn dense_at_ends(count: usize) -> Vec<f32> {
    let logistic = |position: f64| 1.0 / (1.0 + (10.0 - 17.0 * position).exp());
    let lambda = |index| {
        (logistic(index as f64 / (count - 1) as f64) - logistic(0.0)) / (logistic(1.0) - logistic(0.0))
    };
    (0..count).map(|index| lambda(index) as f32).collect()
}

/// Fill `out` with inverse temperatures from first to last of `lambdas` that share evenly the `difficulty` between each two.
pub fn equalise(lambdas: &[f32], difficulty: &[f64], out: &mut [f32]) {
    let bounded = |step: usize| if difficulty[step].is_finite() { difficulty[step].max(1e-9) } else { 1e3 };
    let share = (0..difficulty.len()).map(bounded).sum::<f64>() / (out.len() - 1) as f64;
    let (mut step, mut passed) = (0, 0.0);
    for (index, lambda) in out.iter_mut().enumerate() {
        while step + 1 < difficulty.len() && passed + bounded(step) < share * index as f64 {
            passed += bounded(step);
            step += 1;
        }
        let along = ((share * index as f64 - passed) / bounded(step)).clamp(0.0, 1.0) as f32;
        *lambda = lambdas[step] + along * (lambdas[step + 1] - lambdas[step]);
    }
    out[out.len() - 1] = lambdas[lambdas.len() - 1];
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hard_steps_get_more_lambdas() {
        let mut out = [0.0; 5];
        equalise(&[0.0, 0.75, 1.0], &[3.0, 1.0], &mut out);
        assert_eq!(out, [0.0, 0.25, 0.5, 0.75, 1.0]);
        equalise(&[0.0, 0.5, 1.0], &[1.0, 1.0], &mut out[..3]);
        assert_eq!(out[..3], [0.0, 0.5, 1.0]);
    }
}
