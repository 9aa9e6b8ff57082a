//! A check of log Z that starts from the data. Annealing can miss the same mode both ways, and agree with itself.
//!
//! Chains are set down at each of some points, and a Gaussian is fitted to where they go. Importance sampling from those
//! Gaussians gives the mass near the points, which is no more than the whole.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::LogZ;
use crate::base::{Context, Result};
use crate::energy::modes::{level_chances, moments};
use crate::energy::{Mode, Network};
use crate::infer::{Energy, TileEnergy};
use crate::kernels::linalg::{Mat64, log_sum_exp, product};
use crate::kernels::random::scalar_random;
use crate::kernels::{LANES, Matrix, parallel};

/// In more dimensions a Gaussian from so few points covers nothing.
const WIDEST: usize = 160;
/// Sweeps that are passed over, and then kept.
const SWEEPS: [usize; 2] = [24, 48];
const TILES_DRAWN: usize = 32;
const INFLATION: f64 = 1.05;

/// The Gaussian of chains that start at `point`, and that `network` does not let jump.
fn neighbourhood(network: &Network, point: &[f32], seed: u64, stream: u64) -> Option<Mode> {
    let start = Matrix::from_fn(point.len(), LANES, |at, _| point[at]);
    let mut chains = network.chains(Some(&start), seed, stream);
    let sweep = |_| {
        network.sweep(&mut chains, 1.0, true);
        chains.sample()
    };
    let tiles = Vec::from_iter((0..SWEEPS[0] + SWEEPS[1]).map(sweep)).split_off(SWEEPS[0]);
    let points = Mat64::from_fn(network.dim(), SWEEPS[1] * LANES, |at, own| {
        tiles[own / LANES][at][own % LANES].into()
    });
    let (centre, covariance) = moments(&points);
    let spans = (network.dim()..).zip(network.softmax.iter().flat_map(|layer| &layer.spans));
    let levels =
        spans.map(|(at, span)| level_chances(span.len(), tiles.iter().flat_map(|tile| tile.lanes()[at].0)));
    Mode::new(1.0, centre, &(covariance * INFLATION), levels.collect())
}

/// The log weights of draws from one of `all` the Gaussians, for their even mixture.
fn log_weights(network: &Network, all: &[Mode], own: usize, seed: u64) -> Vec<f64> {
    let (mode, dim, count, mut random) =
        (&all[own], network.dim(), TILES_DRAWN * LANES, scalar_random(seed, own as u64));
    let noise = Mat64::from_fn(dim, count, |_, _| random.sample(StandardNormal));
    let points =
        product(mode.root().as_ref(), noise.as_ref()) + Mat64::from_fn(dim, count, |at, _| mode.centre[at]);
    let mut draw = |chances: &Vec<f64>| {
        let mut left: f64 = random.random();
        chances[..chances.len() - 1]
            .iter()
            .take_while(|&chance| {
                left -= chance;
                left >= 0.0
            })
            .count()
    };
    let codes = Vec::from_iter((0..count).map(|_| Vec::from_iter(mode.levels.iter().map(&mut draw))));
    let log_densities = |mode: &Mode| {
        let of_levels = |codes: &Vec<usize>| {
            codes.iter().zip(&mode.levels).map(|(&code, own)| own[code].ln()).sum::<f64>()
        };
        let (each, peak) = (mode.squared_distances(&points).into_iter().zip(&codes), mode.log_peak());
        Vec::from_iter(each.map(|(square, codes)| peak - 0.5 * square + of_levels(codes)))
    };
    let (each, mut batch, mut weights) =
        (Vec::from_iter(all.iter().map(log_densities)), network.batch(), Vec::new());
    for first in (0..count).step_by(LANES) {
        let entry = |at: usize, lane: usize| match at.checked_sub(dim) {
            None => points[(at, first + lane)] as f32,
            Some(unit) => codes[first + lane][unit] as f32,
        };
        network.place(&mut batch, &Matrix::from_fn(dim + mode.levels.len(), LANES, entry));
        for (point, energy) in (first..).zip(network.free_energy(&mut batch, 1.0).0) {
            weights.push(-energy - log_sum_exp(&Vec::from_iter(each.iter().map(|own| own[point]))));
        }
    }
    weights
}

/// The middle of each mode.
fn centres(network: &Network) -> impl Iterator<Item = Vec<f32>> {
    network.groups().into_iter().map(|Mode { centre, levels, .. }| {
        let likeliest =
            |own: &Vec<f64>| (0..own.len()).max_by(|&a, &b| own[a].total_cmp(&own[b])).unwrap_or(0) as f32;
        centre.iter().map(|&entry| entry as f32).chain(levels.iter().map(likeliest)).collect()
    })
}

/// The densest of some tiles of rows, which is where a mode that training's chains never saw would show.
fn densest(network: &Network, rows: &[Matrix]) -> Option<Vec<f32>> {
    let mut batch = network.batch();
    let energies = rows.iter().flat_map(|tile| {
        network.place(&mut batch, tile);
        (0..LANES).zip(network.free_energy(&mut batch, 1.0).0).map(move |(lane, energy)| (energy, tile, lane))
    });
    energies.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, tile, lane)| tile.column(lane).collect())
}

impl LogZ {
    /// Raised, and with a wider error, if the network has more mass than this at its modes and its densest `rows`. It is
    /// less the free energy's constant.
    pub(crate) fn checked(
        self,
        network: &Network,
        rows: &[Matrix],
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        if self.exact || network.dim() > WIDEST {
            return Ok(self);
        }
        context.check()?;
        let points = Vec::from_iter(centres(network).chain(densest(network, rows)));
        let staying = Network { modes: None, ..network.clone() };
        let near = parallel::map(points.iter().enumerate(), |(at, point)| {
            neighbourhood(&staying, point, seed, at as u64)
        });
        let near = Vec::from_iter(near.into_iter().flatten());
        let mass = |own: usize| {
            let mut weights = log_weights(network, &near, own, seed);
            weights.retain(|weight| weight.is_finite());
            weights.sort_by(f64::total_cmp);
            // Without its largest terms the estimate errs low.
            log_sum_exp(&weights[..weights.len() * 199 / 200]) - ((TILES_DRAWN * LANES) as f64).ln()
        };
        let mut masses = parallel::map(0..near.len(), mass);
        masses.retain(|mass| mass.is_finite());
        let least = log_sum_exp(&masses);
        Ok(match least - self.value {
            missed if missed > self.error => {
                Self { value: least, error: self.error + missed, reverse: self.reverse.max(least), ..self }
            }
            _ => self,
        })
    }
}
