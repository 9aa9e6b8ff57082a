//! How well chains have mixed: split R-hat and autocorrelation time, on ranks so that heavy tails do no harm.

use crate::infer::TileEnergy;
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::{LANES, Lanes};

/// The worst figures over the watched quantities.
#[derive(Debug, Clone, Copy)]
pub struct Diagnosis {
    pub r_hat: f64,
    /// Recorded points for each independent one.
    pub autocorrelation_time: f64,
}

/// The watched quantities of 32 chains, by quantity and then by time.
#[derive(Debug, Clone, Default)]
pub struct Recording(Vec<Vec<Lanes>>);

impl Recording {
    pub fn record<E: TileEnergy>(&mut self, energy: &E, chains: &mut E::Chains) {
        let free_energy = Lanes(energy.free_energies(chains, 1.0).0.map(|value| value as f32));
        for (quantity, value) in std::iter::once(free_energy).chain(E::summaries(chains)).enumerate() {
            self.0.resize(self.0.len().max(quantity + 1), Vec::new());
            self.0[quantity].push(value);
        }
    }
}

/// Diagnose recordings of equal length, at least 4.
pub fn diagnose(recordings: &[Recording]) -> Diagnosis {
    let mut worst = Diagnosis { r_hat: 1.0, autocorrelation_time: 1.0 };
    for quantity in 0..recordings[0].0.len() {
        let half = recordings[0].0[quantity].len() / 2;
        let series = recordings.iter().flat_map(|recording| {
            (0..LANES).flat_map(move |lane| {
                recording.0[quantity][..2 * half].iter().map(move |point| point.0[lane])
            })
        });
        let found = diagnose_series(&ranks(&series.collect::<Vec<_>>()), half);
        worst.r_hat = worst.r_hat.max(found.r_hat);
        worst.autocorrelation_time = worst.autocorrelation_time.max(found.autocorrelation_time);
    }
    worst
}

/// Each value's rank; ties share the lowest.
fn ranks(values: &[f32]) -> Vec<f64> {
    let mut order: Vec<(f32, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranks, mut rank) = (vec![0.0; values.len()], 0.0);
    for ties in order.chunk_by(|a, b| a.0 == b.0) {
        ties.iter().for_each(|&(_, index)| ranks[index] = rank);
        rank += ties.len() as f64;
    }
    ranks
}

/// `values` holds one chain after another, each `length` long.
fn diagnose_series(values: &[f64], length: usize) -> Diagnosis {
    let chains = || values.chunks_exact(length);
    let total = mean_and_variance(values).1;
    if total == 0.0 {
        return Diagnosis { r_hat: 1.0, autocorrelation_time: 1.0 };
    }
    let within = chains().map(|chain| mean_and_variance(chain).1).sum::<f64>() / chains().len() as f64;
    let correlation = |lag: usize| {
        let squares: f64 =
            chains().flat_map(|chain| chain.iter().zip(&chain[lag..]).map(|(a, b)| (a - b).powi(2))).sum();
        1.0 - squares / (2.0 * total * (chains().len() * (length - lag)) as f64)
    };
    // Geyer's rule: add pairs of lags for as long as they are positive.
    let pairs = (0..length / 2).map(|pair| correlation(2 * pair) + correlation(2 * pair + 1));
    let autocorrelation_time = 2.0 * pairs.take_while(|&pair| pair > 0.0).sum::<f64>() - 1.0;
    Diagnosis { r_hat: (total / within.max(total * 1e-6)).sqrt(), autocorrelation_time }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::Random;

    /// `x′ = memory · x + noise`, around a centre that differs by `apart` between even and odd chains.
    fn autoregressive(memory: f32, apart: f32) -> Diagnosis {
        let mut noise = vec![Lanes::ZERO; 8200];
        Random::new(9, 0).fill_normal(&mut noise);
        let series = noise.iter().scan(Lanes::ZERO, |state, noise| {
            *state = Lanes::from_fn(|lane| memory * state.0[lane] + noise.0[lane]);
            Some(Lanes::from_fn(|lane| state.0[lane] + apart * (lane % 2) as f32))
        });
        diagnose(&[Recording(vec![series.skip(200).collect()])])
    }

    #[test]
    fn autocorrelation_time_matches_an_autoregression() {
        // (1 + 0.8)/(1 − 0.8) = 9, and ranks lower it by 4%. Its relative error is about √(4·lags/points) = 2%.
        let found = autoregressive(0.8, 0.0);
        assert!((found.autocorrelation_time - 8.7).abs() < 0.9, "{found:?}");
        assert!(found.r_hat < 1.01);
    }

    #[test]
    fn chains_in_different_places_disagree() {
        assert!(autoregressive(0.0, 3.0).r_hat > 1.5);
    }
}
