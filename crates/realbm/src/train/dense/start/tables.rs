//! Starting values for tables.

use rand::RngExt;

use super::splits::{Split, splits};
use super::{dot, normal, orthogonal_rows, ridges};
use crate::base::{Kind, Precision};
use crate::energy::{CovarianceUnit, CovarianceUnits, MeanUnits, Network, SpikeSlabUnits};
use crate::kernels::Matrix;
use crate::kernels::random::ScalarRandom;
use crate::train::dense::plan::Plan;

/// Where there are mean units enough to supply the variance, starting narrow sets them to work at once.
fn first_precision(plan: &Plan, dim: usize) -> f32 {
    if plan.recipe.precision == Precision::Fixed {
        return 1.0;
    }
    1.0 + 2.0 * (plan.sizes.hidden as f32 / (4 * dim) as f32).min(1.0)
}

/// Small random weights can leave a model exactly Gaussian, so units that are to find clusters point at data rows.
fn mean_units(plan: &Plan, sample: &Matrix, random: &mut ScalarRandom) -> MeanUnits {
    let (count, dim) = (plan.sizes.hidden, sample.cols());
    let mut layer = MeanUnits::zeros(count, dim);
    let length = first_precision(plan, dim) * (dim as f32 / count as f32).sqrt().min(1.0);
    for unit in 0..count {
        let row = &sample[random.random_range(0..sample.rows())];
        let scale = length / dot(row, row).sqrt().max(0.1);
        layer.weights[unit]
            .iter_mut()
            .zip(row)
            .for_each(|(weight, z)| *weight = scale * z + 0.01 * normal(random));
    }
    layer
}

/// Units that each pool a few random filters, each centred on a data row.
fn covariance_units(
    unit: CovarianceUnit,
    plan: &Plan,
    sample: &Matrix,
    random: &mut ScalarRandom,
) -> CovarianceUnits {
    let (sizes, recipe, dim) = (&plan.sizes, &plan.recipe, sample.cols());
    let filters = orthogonal_rows(sizes.filters, dim, random);
    let mut response = |filter| dot(&filters[filter], &sample[random.random_range(0..sample.rows())]);
    let offsets = recipe.offsets.then(|| (0..sizes.filters).map(&mut response).collect());
    let typical = (2.0 * dim as f32 / sizes.units as f32).min(1.0);
    let scales: Vec<f32> = (0..sizes.units).map(|_| typical * normal(random).exp()).collect();

    // Most pools begin with filters of their own and a little of every other; the last eighth are broad.
    let pools = sizes.units - recipe.own_units;
    let (mut pooling, narrow) = (Matrix::zeros(pools, sizes.filters), pools - pools / 8);
    for pool in 0..pools {
        let (row, broad) = (&mut pooling[pool], pool >= narrow);
        row.iter_mut().for_each(|weight| {
            *weight = if broad { normal(random).exp() } else { 0.6 / sizes.filters as f32 }
        });
        if !broad {
            let each = sizes.filters.div_ceil(pools);
            (0..each).for_each(|member| {
                row[(recipe.own_units + pool + member * pools) % sizes.filters] = 1.0 / each as f32
            });
        }
        let scale = scales[recipe.own_units + pool] / row.iter().sum::<f32>();
        row.iter_mut().for_each(|weight| *weight *= scale);
    }
    let strength = match unit {
        CovarianceUnit::Binary => -1.0,
        CovarianceUnit::Gamma => 0.6 * dim as f32 / sizes.units as f32,
    };
    let mut layer = CovarianceUnits {
        sparse: None,
        unit,
        filters,
        offsets,
        own: scales[..recipe.own_units].to_vec(),
        pooling,
        strength: vec![strength; sizes.units],
    };
    ridges::place(&mut layer, narrow, sample, random);
    layer
}

fn spike_slab_units(plan: &Plan, dim: usize, random: &mut ScalarRandom) -> SpikeSlabUnits {
    let count = plan.sizes.hidden;
    let mut weights = orthogonal_rows(count, dim, random);
    let length = (0.4 / count.div_ceil(dim) as f32).sqrt();
    (0..count).for_each(|unit| weights[unit].iter_mut().for_each(|weight| *weight *= length));
    SpikeSlabUnits {
        weights,
        bias: vec![-1.0; count],
        slab_mean: (0..count).map(|_| 4.0 * normal(random)).collect(),
        penalty: Matrix::from_fn(count, dim, |_, _| 0.007),
    }
}

/// Make `unit` move one entry of z from the low group to the high one.
fn place_split(network: &mut Network, unit: usize, split: Split) {
    /// A spike's weight over the root of the precision: small, so that its slab adds little variance.
    const SLAB_GAIN: f32 = 0.2;
    let Split { entry, low, high, precision, log_odds } = split;
    let pull = precision * (high - low);
    let bias = log_odds - 0.5 * pull * (high + low);
    network.visible.precision[entry] = precision;
    network.visible.bias[entry] += precision * low;
    if let Some(layer) = &mut network.mean {
        layer.weights[unit].fill(0.0);
        (layer.weights[unit][entry], layer.bias[unit]) = (pull, bias);
    }
    if let Some(layer) = &mut network.spike_slab {
        // The slab's own term, ½(wz)², is made up for by the penalty.
        let weight = SLAB_GAIN * precision.sqrt();
        layer.weights[unit].fill(0.0);
        (layer.weights[unit][entry], layer.penalty[unit][entry]) = (weight, weight * weight);
        (layer.slab_mean[unit], layer.bias[unit]) = (pull / weight, bias);
    }
}

pub fn network(kind: Kind, plan: &Plan, sample: &Matrix, random: &mut ScalarRandom) -> Network {
    let (dim, recipe) = (sample.cols(), &plan.recipe);
    let mut network = Network::standard(dim);
    // A split needs a precision and a visible bias of its own.
    let mut splits = if recipe.precision == Precision::Diagonal && recipe.multipliers.visible_bias > 0.0 {
        splits(sample)
    } else {
        Vec::new()
    };
    splits.truncate(plan.sizes.hidden);
    if kind == Kind::Ssrbm {
        network.spike_slab = Some(spike_slab_units(plan, dim, random));
    } else {
        let mean = mean_units(plan, sample, random);
        for (entry, bias) in network.visible.bias.iter_mut().enumerate() {
            *bias = -recipe.resting * mean.weights.column(entry).skip(splits.len()).sum::<f32>();
        }
        network.mean = Some(mean);
        network.visible.precision.fill(first_precision(plan, dim));
    }
    if matches!(kind, Kind::Mcrbm | Kind::Mpot) {
        let unit = if kind == Kind::Mpot { CovarianceUnit::Gamma } else { CovarianceUnit::Binary };
        network.covariance = Some(covariance_units(unit, plan, sample, random));
    }
    splits.into_iter().enumerate().for_each(|(unit, split)| place_split(&mut network, unit, split));
    network
}
