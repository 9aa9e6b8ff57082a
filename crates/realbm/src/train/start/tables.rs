//! Starting values for tables.

use rand::RngExt;

use super::clusters::{Split, k_means, splits};
use super::{dot, normal, orthogonal_rows};
use crate::kernels::Matrix;
use crate::kernels::random::ScalarRandom;
use crate::models::{CovarianceUnit, CovarianceUnits, MeanUnits, Network, SpikeSlabUnits};
use crate::train::knob;
use crate::train::plan::Plan;
use crate::{Kind, Precision};

/// Small random weights can leave a model exactly Gaussian, so units that are to find clusters point at data rows.
fn mean_units(plan: &Plan, sample: &Matrix, random: &mut ScalarRandom) -> MeanUnits {
    let (count, dim) = (plan.sizes.hidden, sample.cols());
    let mut layer = MeanUnits::zeros(count, dim);
    let length = knob("W0", 1.0) as f32 * (dim as f32 / count as f32).sqrt().min(1.0);
    for unit in 0..count {
        let row = &sample[random.random_range(0..sample.rows())];
        let scale = length / dot(row, row).sqrt().max(0.1);
        layer.weights[unit]
            .iter_mut()
            .zip(row)
            .for_each(|(weight, z)| *weight = scale * z + 0.01 * normal(random));
        layer.bias[unit] = knob("B0", 0.0) as f32;
    }
    layer
}

/// Units that each pool a few random filters, centred part of the way to a data row.
fn covariance_units(
    unit: CovarianceUnit,
    plan: &Plan,
    sample: &Matrix,
    random: &mut ScalarRandom,
) -> CovarianceUnits {
    let (sizes, recipe, dim) = (&plan.sizes, &plan.recipe, sample.cols());
    let filters = orthogonal_rows(sizes.filters, dim, random);
    let reach = knob("T0", 0.5) as f32;
    let mut response = |filter| reach * dot(&filters[filter], &sample[random.random_range(0..sample.rows())]);
    let offsets = recipe.offsets.then(|| (0..sizes.filters).map(&mut response).collect());
    let typical = (knob("S0", 2.0) as f32 * dim as f32 / sizes.units as f32).min(1.0);
    let scales: Vec<f32> =
        (0..sizes.units).map(|_| typical * (knob("SS", 1.0) as f32 * normal(random)).exp()).collect();

    // Most pools begin with filters of their own and a little of every other; the last eighth are broad.
    let pools = sizes.units - recipe.own_units;
    let mut pooling = Matrix::zeros(pools, sizes.filters);
    let leak = knob("LEAK", 0.6) as f32;
    for pool in 0..pools {
        let (row, broad) = (&mut pooling[pool], 8 * pool >= 7 * pools);
        row.iter_mut().for_each(|weight| {
            *weight = if broad { normal(random).exp() } else { leak / sizes.filters as f32 }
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
        CovarianceUnit::Binary => knob("D0", -1.0) as f32,
        CovarianceUnit::Gamma => 0.6 * dim as f32 / sizes.units as f32,
    };
    CovarianceUnits {
        sparse: None,
        unit,
        filters,
        offsets,
        own: scales[..recipe.own_units].to_vec(),
        pooling,
        strength: vec![strength; sizes.units],
    }
}

/// A binary unit that pools filters with offsets raises a Gaussian bump. Put one on each of `count` clusters,
/// with `each` filters along the cluster's narrowest axes.
fn place_bumps(
    layer: &mut CovarianceUnits,
    count: usize,
    each: usize,
    sample: &Matrix,
    random: &mut ScalarRandom,
) {
    let (Some(offsets), faint) =
        (&mut layer.offsets, knob("FAINT", 0.3) as f32 / layer.filters.rows() as f32)
    else {
        return;
    };
    for (unit, cluster) in k_means(sample, count, random).iter().enumerate() {
        layer.pooling[unit].fill(faint);
        let mut bias = cluster.share.ln();
        for (axis, variance) in cluster.variances.iter().take(each).enumerate() {
            let (filter, direction, variance) =
                (unit * each + axis, cluster.axes.col_as_slice(axis), variance.min(0.7));
            let (centre, precision) =
                (crate::kernels::linalg::dot(direction, &cluster.centre), variance.recip() - 1.0);
            // Times the standard normal beneath it, the bump has the cluster's centre, variance and share.
            let offset = centre / (1.0 - variance);
            bias += 0.5 * (centre * offset - variance.ln());
            layer.filters[filter].iter_mut().zip(direction).for_each(|(entry, &value)| *entry = value as f32);
            (offsets[filter], layer.pooling[unit][filter]) = (offset as f32, precision as f32);
        }
        if layer.unit == CovarianceUnit::Binary {
            layer.strength[unit] = (bias + knob("BD", 0.0)) as f32;
        }
    }
}

fn spike_slab_units(plan: &Plan, dim: usize, random: &mut ScalarRandom) -> SpikeSlabUnits {
    let count = plan.sizes.hidden;
    let mut weights = orthogonal_rows(count, dim, random);
    let length = (knob("U0", 0.4) as f32 / count.div_ceil(dim) as f32).sqrt();
    (0..count).for_each(|unit| weights[unit].iter_mut().for_each(|weight| *weight *= length));
    SpikeSlabUnits {
        weights,
        bias: vec![knob("SB0", -1.0) as f32; count],
        slab_mean: (0..count).map(|_| knob("MU0", 1.0) as f32 * normal(random)).collect(),
        penalty: Matrix::from_fn(count, dim, |_, _| (knob("PHI0", -5.0) as f32).exp()),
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
    let mut splits = if recipe.precision == Precision::Diagonal
        && recipe.paces.visible_bias > 0.0
        && knob("SPLIT", 1.0) > 0.0
    {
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
        if recipe.precision != Precision::Fixed {
            network.visible.precision.fill(knob("BETA0", 1.0) as f32);
        }
    }
    if matches!(kind, Kind::Mcrbm | Kind::Mpot) {
        let unit = if kind == Kind::Mpot { CovarianceUnit::Gamma } else { CovarianceUnit::Binary };
        let mut layer = covariance_units(unit, plan, sample, random);
        let each = dim.min(knob("G", 12.0) as usize);
        let count = (knob("M", 0.0) as usize).min(plan.sizes.filters / each).min(layer.pooling.rows());
        if splits.is_empty() && count > 1 {
            place_bumps(&mut layer, count, each, sample, random);
        }
        network.covariance = Some(layer);
    }
    splits.into_iter().enumerate().for_each(|(unit, split)| place_split(&mut network, unit, split));
    network
}
