//! Starting values for tables.

use rand::RngExt;

use super::{dot, normal, orthogonal_rows};
use crate::Kind;
use crate::kernels::Matrix;
use crate::kernels::random::ScalarRandom;
use crate::models::{CovarianceUnit, CovarianceUnits, MeanUnits, Network, SpikeSlabUnits};
use crate::train::knob;
use crate::train::plan::Plan;

/// Small random weights can leave a model exactly Gaussian, so units that are to find clusters point at data rows.
fn mean_units(plan: &Plan, sample: &Matrix, random: &mut ScalarRandom) -> MeanUnits {
    let (count, dim) = (plan.sizes.hidden, sample.cols());
    let (mut layer, length) =
        (MeanUnits::zeros(count, dim), knob("W0", 1.0) as f32 * (dim as f32 / count as f32).sqrt().min(1.0));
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

fn covariance_units(
    unit: CovarianceUnit,
    plan: &Plan,
    sample: &Matrix,
    random: &mut ScalarRandom,
) -> CovarianceUnits {
    let (sizes, recipe, dim) = (&plan.sizes, &plan.recipe, sample.cols());
    let filters = orthogonal_rows(sizes.filters, dim, random);
    let mut response = |filter| 0.5 * dot(&filters[filter], &sample[random.random_range(0..sample.rows())]);
    let offsets = recipe.offsets.then(|| (0..sizes.filters).map(&mut response).collect());
    let (centre, spread) = (knob("S0", 0.0) as f32, knob("SS", 1.0) as f32);
    let scales: Vec<f32> = (0..sizes.units).map(|_| (centre + spread * normal(random)).exp()).collect();

    // Most pools begin with one filter and a little of every other; the last eighth are broad.
    let pools = sizes.units - recipe.own_units;
    let mut pooling = Matrix::zeros(pools, sizes.filters);
    let (leak, broad) = (knob("LEAK", 0.6) as f32, knob("BROAD", 0.125));
    for pool in 0..pools {
        let (row, broad) = (&mut pooling[pool], pool as f64 >= pools as f64 * (1.0 - broad));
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
        unit,
        filters,
        offsets,
        own: scales[..recipe.own_units].to_vec(),
        pooling,
        strength: vec![strength; sizes.units],
    }
}

fn spike_slab_units(plan: &Plan, dim: usize, random: &mut ScalarRandom) -> SpikeSlabUnits {
    let count = plan.sizes.hidden;
    let mut weights = orthogonal_rows(count, dim, random);
    let length = (0.4 / count.div_ceil(dim) as f32).sqrt();
    (0..count).for_each(|unit| weights[unit].iter_mut().for_each(|weight| *weight *= length));
    SpikeSlabUnits {
        weights,
        bias: vec![knob("B0", -1.0) as f32; count],
        slab_mean: (0..count).map(|_| knob("MU0", 0.1) as f32 * normal(random)).collect(),
        penalty: Matrix::from_fn(count, dim, |_, _| (knob("PHI0", -7.0) as f32).exp()),
    }
}

/// A network to start from. `sample` has a row for each of some training rows, in the model's space.
pub fn network(kind: Kind, plan: &Plan, sample: &Matrix, random: &mut ScalarRandom) -> Network {
    let dim = sample.cols();
    let mut network = Network::standard(dim);
    if kind == Kind::Ssrbm {
        network.spike_slab = Some(spike_slab_units(plan, dim, random));
        return network;
    }
    let mean = mean_units(plan, sample, random);
    for (entry, bias) in network.visible.bias.iter_mut().enumerate() {
        *bias = -plan.recipe.resting * mean.weights.column(entry).sum::<f32>();
    }
    network.mean = Some(mean);
    if kind != Kind::Grbm {
        let unit = if kind == Kind::Mpot { CovarianceUnit::Gamma } else { CovarianceUnit::Binary };
        network.covariance = Some(covariance_units(unit, plan, sample, random));
        network.visible.precision.fill(knob("BETA0", 0.0).exp() as f32);
    }
    network
}
