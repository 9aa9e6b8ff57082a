//! The cost of covariance, measured.
//!
//! The book argues that a dense precision costs D³ to invert and a diagonal one D. This times each sampler on
//! a model of each size, and also counts how many of its sweeps make one independent sample.

use serde::Serialize;

use crate::base::{Clock, Context, Error, Result, Sampler};
use crate::energy::{CovarianceUnit, CovarianceUnits, MeanUnits, Network, SpikeSlabUnits};
use crate::fitted::dense::Model;
use crate::infer::samplers::{Chains, Moves};
use crate::infer::{Energy, TileEnergy};
use crate::kernels::linalg::mean_and_variance;
use crate::kernels::random::{orthogonal_rows, scalar_random};
use crate::kernels::{LANES, Matrix, Random};

/// The dimensions that are measured by default.
pub const DIMS: &[usize] = &[4, 8, 16, 32, 64, 128, 256, 512, 1024];

const LARGEST_DIM: usize = 2048;
const LEAPFROGS: usize = 20;
/// Filters, or spikes, for each dimension.
const OVERCOMPLETENESS: usize = 2;
const FEWEST_SWEEPS: usize = 4;
const MOST_RECORDED: usize = 4096;

/// One sampler at one size, on one core.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// D.
    pub dim: usize,
    /// `gibbs`, `hmc` or `cg` where the precision is dense, and `diagonal` for Gibbs where it is not.
    pub sampler: &'static str,
    /// For one chain, out of the 32 that run together.
    pub seconds_per_sweep: f64,
    /// Independent values of `log |z|`, the slowest quantity, that a second gives.
    pub effective_samples_per_second: f64,
    /// The book's order of magnitude: D³ for exact Gibbs and D for diagonal Gibbs. For the two that need only
    /// products with the filters, D².
    pub book_operations: f64,
}

/// An mcRBM whose filters' precisions span a factor of about 100, as those of trained patch models do.
fn mcrbm(dim: usize) -> Network {
    let (count, mut network) = (OVERCOMPLETENESS * dim, Network::standard(dim));
    network.visible.precision.fill(0.1);
    network.mean = Some(MeanUnits::zeros(dim, dim));
    network.covariance = Some(CovarianceUnits {
        unit: CovarianceUnit::Binary,
        filters: orthogonal_rows(count, dim, &mut scalar_random(0, 0)),
        offsets: None,
        own: (0..count).map(|filter| 0.3 * 100f32.powf(filter as f32 / count as f32)).collect(),
        pooling: Matrix::zeros(0, count),
        strength: vec![1.0; count],
        sparse: None,
    });
    network
}

/// An ssRBM whose spikes, all on, widen the variance 100 times.
fn ssrbm(dim: usize) -> Network {
    let (count, mut network) = (OVERCOMPLETENESS * dim, Network::standard(dim));
    let (mut weights, length) =
        (orthogonal_rows(count, dim, &mut scalar_random(0, 0)), (9.9 / OVERCOMPLETENESS as f32).sqrt());
    (0..count).for_each(|unit| weights[unit].iter_mut().for_each(|weight| *weight *= length));
    network.visible.precision.fill(10.0);
    let (bias, slab_mean, penalty) = (vec![-1.0; count], vec![0.0; count], Matrix::zeros(count, dim));
    network.spike_slab = Some(SpikeSlabUnits { weights, bias, slab_mean, penalty });
    network
}

/// Sweeps for each independent value, from a series for each lane.
///
/// The spread is taken across the chains, so a run too short to forget its start still shows how slowly it moves.
fn autocorrelation_time(series: &[[f64; LANES]]) -> f64 {
    let variance = series.iter().map(|point| mean_and_variance(point).1).sum::<f64>() / series.len() as f64;
    let correlation = |lag: usize| {
        let changes = |(a, b): (&[f64; LANES], &[f64; LANES])| {
            mean_and_variance(&std::array::from_fn::<_, LANES, _>(|lane| a[lane] - b[lane])).1
        };
        1.0 - series.iter().zip(&series[lag..]).map(changes).sum::<f64>()
            / (2.0 * variance * (series.len() - lag) as f64)
    };
    // Correlations are summed down to 0.3, and taken to fall geometrically from there.
    let (mut time, mut lag) = (1.0, 1);
    while lag < series.len() / 2 && correlation(lag) > 0.3 {
        time += 2.0 * correlation(lag);
        lag += 1;
    }
    let last = correlation(lag).clamp(0.0, 0.9999);
    time + 2.0 * last / (1.0 - last.powf(1.0 / lag as f64))
}

fn time(network: &Network, sampler: Sampler, start: &Matrix, seconds: f64, context: &Context) -> Result<Row> {
    let mut chains = Chains::new(network, Moves::new(network, sampler, LEAPFROGS, 0), Random::new(1, 0));
    chains.place(network, start);
    for _ in 0..if sampler == Sampler::Hmc { 25 } else { 0 } {
        context.check()?;
        network.sweep(&mut chains, 1.0, true);
    }
    let (mut series, mut sweeps, began) = (Vec::new(), 0, Clock::start());
    while sweeps < FEWEST_SWEEPS || began.seconds() < seconds {
        context.check()?;
        network.sweep(&mut chains, 1.0, false);
        sweeps += 1;
        if series.len() < MOST_RECORDED {
            let z = &chains.state.batch.z;
            series.push(z.dot_lanes(z).0.map(|square| f64::from(square).ln()));
        }
    }
    let seconds_per_sweep = began.seconds() / (sweeps * LANES) as f64;
    let (name, power) = match sampler {
        Sampler::Hmc => ("hmc", 2),
        Sampler::Cg => ("cg", 2),
        _ if network.filters().is_some() => ("gibbs", 3),
        _ => ("diagonal", 1),
    };
    Ok(Row {
        dim: network.dim(),
        sampler: name,
        seconds_per_sweep,
        effective_samples_per_second: (seconds_per_sweep * autocorrelation_time(&series)).recip(),
        book_operations: (network.dim() as f64).powi(power),
    })
}

/// Time each sampler from the same burnt-in chains.
fn compare(
    network: &Network,
    samplers: &[Sampler],
    start: Option<&Matrix>,
    seconds: f64,
    context: &Context,
) -> Result<Vec<Row>> {
    if !(seconds.is_finite() && seconds > 0.0) {
        return Err(Error::setting("seconds", format!("must be a positive number, not {seconds}")));
    }
    let mut chains = network.chains(start, 0, 0);
    for _ in 0..if network.filters().is_some() { 30 } else { 100 } {
        context.check()?;
        network.sweep(&mut chains, 1.0, true);
    }
    samplers.iter().map(|&sampler| time(network, sampler, &chains.sample(), seconds, context)).collect()
}

/// Time exact Gibbs, HMC and perturb-and-solve on an mcRBM, and Gibbs on an ssRBM, for each D in `dims`.
/// The models have 2D filters or spikes. Each timing takes `seconds_each`, or four sweeps if that is longer.
pub fn measure(dims: &[usize], seconds_each: f64, context: &Context) -> Result<Vec<Row>> {
    if let Some(dim) = dims.iter().find(|dim| !(1..=LARGEST_DIM).contains(dim)) {
        return Err(Error::setting("dims", format!("must each be from 1 to {LARGEST_DIM}, not {dim}")));
    }
    let mut rows = Vec::new();
    for (done, &dim) in dims.iter().enumerate() {
        context.progress("timing the samplers", done as f64 / dims.len() as f64);
        rows.extend(compare(
            &mcrbm(dim),
            &[Sampler::Gibbs, Sampler::Hmc, Sampler::Cg],
            None,
            seconds_each,
            context,
        )?);
        rows.extend(compare(&ssrbm(dim), &[Sampler::Gibbs], None, seconds_each, context)?);
    }
    Ok(rows)
}

/// The same comparison on a given model, with the samplers that apply to it.
pub fn measure_model(model: &Model, seconds_each: f64, context: &Context) -> Result<Vec<Row>> {
    let (network, starts) = model.for_sampling()?;
    let samplers = [Sampler::Gibbs, Sampler::Hmc, Sampler::Cg];
    compare(
        network,
        &samplers[..if network.filters().is_some() { 3 } else { 2 }],
        starts.first(),
        seconds_each,
        context,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::Lanes;

    #[test]
    fn autocorrelation_time_matches_an_autoregression_even_in_a_short_run() {
        // (1 + 0.9)/(1 − 0.9) = 19. Four points from 32 chains give the variance only to a quarter.
        for (length, tolerance) in [(4000, 1.1f64), (4, 3.5)] {
            let mut noise = vec![Lanes::ZERO; 100 + length];
            Random::new(2, 0).fill_normal(&mut noise);
            let series = noise.iter().scan([0.0; LANES], |state, noise| {
                *state = std::array::from_fn(|lane| 0.9 * state[lane] + f64::from(noise.0[lane]));
                Some(*state)
            });
            let time = autocorrelation_time(&series.skip(100).collect::<Vec<_>>());
            assert!((time / 19.0).ln().abs() < tolerance.ln(), "{time} from {length} points");
        }
    }
}
