//! Starting values for rows that differ mostly in scale, such as image patches.

use super::normal;
use crate::base::Kind;
use crate::energy::{CovarianceUnit, CovarianceUnits, MeanUnits, Network, SpikeSlabUnits};
use crate::kernels::Matrix;
use crate::kernels::random::{ScalarRandom, orthogonal_rows};
use crate::train::dense::plan::Plan;

/// The share that a narrow pool first gives to all the filters that are not its own.
const LEAK: f32 = 0.6;

fn covariance_units(
    unit: CovarianceUnit,
    plan: &Plan,
    dim: usize,
    random: &mut ScalarRandom,
) -> CovarianceUnits {
    let (count, units, own) = (plan.sizes.filters, plan.sizes.units, plan.recipe.own_units);
    let crowding = units as f32 / dim as f32;
    // The more units there are, the less each may add. Many binary ones also spread over the bands of contrast.
    let (strength, centre, spread) = match unit {
        CovarianceUnit::Binary if crowding > 10.0 => ((4.8 / crowding).ln(), 3.0, 2.0),
        CovarianceUnit::Binary => (1.0, 1.5, 1.0),
        CovarianceUnit::Gamma => (0.6 / crowding, 1.5, 1.0),
    };
    let scales: Vec<f32> = (0..units).map(|_| (centre + spread * normal(random)).exp()).collect();

    // Most pools begin with their own filters and a little of every other; the last eighth are broad.
    let pools = units - own;
    let blocks = CovarianceUnits::block_count(pools, count);
    let (height, width) = (pools / blocks, count / blocks);
    let mut pooling = Matrix::zeros(pools, width);
    for pool in 0..pools {
        let (row, members, place) = (&mut pooling[pool], width.div_ceil(height), pool % height);
        if place < height - height / 8 {
            row.fill(LEAK / width as f32);
            (0..members).for_each(|member| row[(place + member * height) % width] = 1.0 / members as f32);
        } else {
            row.fill_with(|| normal(random).exp());
        }
        let scale = scales[own + pool] / row.iter().sum::<f32>();
        row.iter_mut().for_each(|weight| *weight *= scale);
    }
    let (filters, own) = (orthogonal_rows(count, dim, random), scales[..own].to_vec());
    CovarianceUnits {
        unit,
        filters,
        offsets: None,
        own,
        pooling,
        strength: vec![strength; units],
        sparse: None,
    }
}

fn spike_slab_units(count: usize, dim: usize, random: &mut ScalarRandom) -> SpikeSlabUnits {
    let (directions, length) =
        (orthogonal_rows(count, dim, random), (0.4 / count.div_ceil(dim) as f32).sqrt());
    SpikeSlabUnits {
        weights: Matrix::from_fn(count, dim, |unit, entry| length * directions[unit][entry]),
        bias: vec![(0.7 * dim as f32 / count as f32).ln().min(-1.0); count],
        slab_mean: (0..count).map(|_| 0.1 * normal(random)).collect(),
        penalty: Matrix::from_fn(count, dim, |_, _| 1e-3),
    }
}

/// A network to start from.
pub fn network(kind: Kind, plan: &Plan, dim: usize, random: &mut ScalarRandom) -> Network {
    let (count, mut network) = (plan.sizes.hidden, Network::standard(dim));
    if kind == Kind::Ssrbm {
        network.spike_slab = Some(spike_slab_units(count, dim, random));
        return network;
    }
    // The GRBM has only these units to widen its tails with, so they are many, and mostly off.
    let (size, bias) =
        if kind == Kind::Grbm { (0.05, (0.25 * dim as f32 / count as f32).ln()) } else { (0.01, -2.0) };
    let weights = Matrix::from_fn(count, dim, |_, _| size * normal(random));
    network.mean = Some(MeanUnits { weights, bias: vec![bias; count] });
    if kind != Kind::Grbm {
        let unit = if kind == Kind::Mpot { CovarianceUnit::Gamma } else { CovarianceUnit::Binary };
        network.covariance = Some(covariance_units(unit, plan, dim, random));
        network.visible.precision.fill(0.13);
    }
    network
}
