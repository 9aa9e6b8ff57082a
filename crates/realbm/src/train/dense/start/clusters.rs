//! Mean units that start as the mixture of a table's far groups. From elsewhere, training may never find a small one.

use crate::energy::{Mode, Network};
use crate::kernels::linalg::dot;

/// The states of so many units are summed.
const MOST_GROUPS: usize = 12;
/// The share of the mass that may start where there is no group.
const MOST_STRAY: f64 = 0.02;
/// Of a point between the groups, where every unit is off.
const LOG_SHARE_OF_HUB: f64 = -8.0;

/// A Gaussian of unit variance.
#[derive(Clone)]
struct Site {
    place: Vec<f64>,
    log_share: f64,
}

/// The mean is `origin` plus the step of each unit that is on.
struct Wiring {
    origin: Site,
    /// Each unit's step and bias.
    units: Vec<(Vec<f64>, f64)>,
}

fn step(from: &Site, to: &Site) -> Vec<f64> {
    to.place.iter().zip(&from.place).map(|(to, from)| to - from).collect()
}

impl Wiring {
    fn new<'a>(origin: &Site, edges: impl Iterator<Item = [&'a Site; 2]>) -> Self {
        let height = |site: &Site| site.log_share - 0.5 * dot(&site.place, &site.place);
        let units = edges.map(|[from, to]| (step(from, to), height(to) - height(from))).collect();
        Self { origin: origin.clone(), units }
    }

    /// Each group hangs on the nearest larger one, which suits groups in a row.
    fn tree(sites: &[Site]) -> Self {
        let edge = |at: usize| {
            let distance = |from: &Site| step(from, &sites[at]).iter().map(|x| x * x).sum::<f64>();
            let nearest = sites[..at].iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            [nearest.unwrap_or(&sites[0]), &sites[at]]
        };
        Self::new(&sites[0], (1..sites.len()).map(edge))
    }

    /// Each group hangs on their centre, which suits groups that are all about as far apart.
    fn star(sites: &[Site]) -> Self {
        let mean = |at: usize| sites.iter().map(|site| site.place[at]).sum::<f64>() / sites.len() as f64;
        let hub = Site { place: (0..sites[0].place.len()).map(mean).collect(), log_share: LOG_SHARE_OF_HUB };
        Self::new(&hub, sites.iter().map(|site| [&hub, site]))
    }

    /// Of all states of the units. The groups have 1 of it.
    fn mass(&self) -> f64 {
        let Site { place: origin, log_share } = &self.origin;
        let of_state = |state: usize| {
            let (mut place, mut log_mass) = (origin.clone(), log_share - 0.5 * dot(origin, origin));
            for (_, (step, bias)) in self.units.iter().enumerate().filter(|(unit, _)| state >> unit & 1 == 1)
            {
                place.iter_mut().zip(step).for_each(|(place, step)| *place += step);
                log_mass += bias;
            }
            (log_mass + 0.5 * dot(&place, &place)).exp()
        };
        (0..1 << self.units.len()).map(of_state).sum()
    }
}

/// Give the last entries of z, which tell the network's groups apart, to its last mean units alone.
pub fn place(network: &mut Network, resting: f32) {
    let (groups, dim) = (network.groups(), network.dim());
    let Some(mean) = network.mean.as_mut() else { return };
    let leaves_filters_nothing = network.covariance.is_some() && groups.len() > dim;
    if leaves_filters_nothing || !(2..=MOST_GROUPS.min(mean.bias.len())).contains(&groups.len()) {
        return;
    }
    let entries = dim.saturating_sub(groups.len() - 1)..dim;
    let variances = Vec::from_iter(groups.iter().map(Mode::variances));
    let variance =
        |entry: usize| groups.iter().zip(&variances).map(|(group, own)| group.share * own[entry]).sum();
    let spreads = Vec::from_iter(entries.clone().map(variance).map(f64::sqrt));
    let site = |group: &Mode| Site {
        place: group.centre[entries.clone()].iter().zip(&spreads).map(|(z, spread)| z / spread).collect(),
        log_share: group.share.ln(),
    };
    let sites = Vec::from_iter(groups.iter().map(site));
    let mut wirings = [Wiring::tree(&sites), Wiring::star(&sites)].into_iter();
    let Some(Wiring { origin, units }) = wirings.find(|own| own.mass() < 1.0 + MOST_STRAY) else { return };

    for unit in 0..mean.bias.len() {
        mean.weights[unit][entries.clone()].fill(0.0);
    }
    for (unit, (step, bias)) in (0..mean.bias.len()).rev().zip(units) {
        for (entry, weight) in mean.weights[unit].iter_mut().enumerate() {
            network.visible.bias[entry] += resting * *weight;
            *weight = entry.checked_sub(entries.start).map_or(0.0, |at| (step[at] / spreads[at]) as f32);
        }
        mean.bias[unit] = bias as f32;
    }
    for ((entry, spread), place) in entries.clone().zip(&spreads).zip(origin.place) {
        network.visible.precision[entry] = spread.powi(-2) as f32;
        network.visible.bias[entry] = (place / spread) as f32;
    }
    if let Some(layer) = &mut network.covariance {
        (0..layer.filters.rows()).for_each(|filter| layer.filters[filter][entries.clone()].fill(0.0));
    }
}
