//! log Z in one or two dimensions, by the trapezoid rule on a grid that is fine near 0 and coarse far out.

use super::LogZ;
use crate::energy::{Batch, CovarianceUnit, Network};
use crate::kernels::LANES;
use crate::kernels::linalg::log_sum_exp;
use crate::kernels::parallel;

const AGREEMENT: f64 = 2e-5;
/// The grid is `sinh(u)` for evenly spaced u within this of 0, which reaches about ±10,000.
const SPAN: f64 = 10.0;

/// The integral over a grid with `points` a side, and the part of it on the grid's rim.
fn integrate(network: &Network, points: usize) -> (f64, f64) {
    let spacing = 2.0 * SPAN / points as f64;
    let node = |index: usize| {
        let u = (index as f64 + 0.5) * spacing - SPAN;
        (u.sinh() as f32, (u.cosh() * spacing).ln())
    };
    let (nodes, flat): (Vec<_>, _) = ((0..points).map(node).collect(), network.dim() == 2);
    let line = |batch: &mut Batch, across: usize| {
        let mut terms = Vec::with_capacity(points);
        for tile in nodes.chunks(LANES) {
            tile.iter()
                .enumerate()
                .for_each(|(lane, node)| batch.z.set_column(lane, [node.0, nodes[across].0]));
            network.respond(batch);
            let log_width = if flat { nodes[across].1 } else { 0.0 };
            terms.extend(
                tile.iter()
                    .zip(network.free_energy(batch, 1.0).0)
                    .map(|(node, energy)| node.1 + log_width - energy),
            );
        }
        let total = log_sum_exp(&terms);
        (
            total,
            if flat && (across == 0 || across == points - 1) {
                total
            } else {
                terms[0].max(terms[points - 1])
            },
        )
    };
    let (lines, scratch) = (if flat { points } else { 1 }, parallel::Scratch::new(|| network.batch()));
    let (totals, rims): (Vec<f64>, Vec<f64>) =
        parallel::map(0..lines, |across| scratch.with(|batch| line(batch, across))).into_iter().unzip();
    (log_sum_exp(&totals), log_sum_exp(&rims))
}

/// About the most precision that the visibles can have along any direction.
fn largest_precision(network: &Network) -> f32 {
    let covariance = network.covariance.as_ref().map_or(0.0, |layer| {
        let lengths: Vec<f32> = (0..layer.filters.rows())
            .map(|filter| layer.filters[filter].iter().map(|r| r * r).sum())
            .collect();
        let own = layer.own.iter().zip(&lengths).map(|(weight, length)| weight * length);
        let pooled = (0..layer.pooling.rows()).map(|pool| {
            layer.pooling[pool].iter().zip(&lengths).map(|(weight, length)| weight * length).sum()
        });
        let gamma = layer.unit == CovarianceUnit::Gamma;
        own.chain(pooled)
            .zip(&layer.strength)
            .map(|(precision, shape)| if gamma { precision * shape } else { precision })
            .sum()
    });
    let penalty = network.spike_slab.as_ref().map_or(0.0, |layer| layer.penalty.entries().sum());
    network.visible.precision.iter().copied().fold(0.0, f32::max) + covariance + penalty
}

/// Less the free energy's constant. `None` in more dimensions, or unless two grids agree and hold all the mass.
pub fn log_z(network: &Network) -> Option<LogZ> {
    if network.dim() > 2 || network.softmax.is_some() {
        return None;
    }
    // Two coarse grids could both step over a narrow mode, so the first must resolve the narrowest there can be.
    let fewest = 2.0 * SPAN * f64::from(largest_precision(network)).sqrt();
    let mut grids = [160, 256, 512, 1024, 1536, 2048].into_iter().filter(|&points| points as f64 >= fewest);
    let mut coarse = integrate(network, grids.next()?).0;
    for points in grids {
        let (fine, rim) = integrate(network, points);
        if (fine - coarse).abs() < AGREEMENT && rim < fine - 25.0 {
            return Some(LogZ { error: AGREEMENT, ..LogZ::exactly(fine) });
        }
        coarse = fine;
    }
    None
}
