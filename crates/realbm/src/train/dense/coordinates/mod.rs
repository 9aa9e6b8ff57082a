//! The coordinates that Adam moves in. They keep positive parameters positive and the ssRBM valid, and make a
//! step of one size mean about as much for each.
//!
//! Each layer's coordinates can `write` the layer, and `pull_back` a gradient from it by the chain rule.

mod column_sums;
mod covariance;
mod half_sums;
mod mean;
mod softmax;
mod spike_slab;
#[cfg(test)]
mod tests;
mod visible;

use covariance::CovarianceCoordinates;
use mean::MeanCoordinates;
use softmax::{SoftmaxCoordinates, shift_biases};
use spike_slab::SpikeSlabCoordinates;
use visible::VisibleCoordinates;

use super::plan::Recipe;
use crate::base::state::{CheckpointState, Codec};
use crate::energy::{Batch, Network};
use crate::kernels::Matrix;
use crate::kernels::adam::Learned;

/// Logarithms of positive parameters stay within this of 0.
const LOG_LIMIT: f32 = 16.0;

fn exp_limited(log: f32) -> f32 {
    log.clamp(-LOG_LIMIT, LOG_LIMIT).exp()
}

fn log_limited(value: f32) -> f32 {
    value.ln().clamp(-LOG_LIMIT, LOG_LIMIT)
}

#[derive(Debug, Clone)]
pub struct Coordinates {
    visible: VisibleCoordinates,
    mean: Option<MeanCoordinates>,
    covariance: Option<CovarianceCoordinates>,
    spike_slab: Option<SpikeSlabCoordinates>,
    pub softmax: Option<SoftmaxCoordinates>,
}

impl CheckpointState for Coordinates {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.learned().for_each(|learned| learned.transfer(codec));
    }
}

impl Coordinates {
    /// The coordinates of `network`, whose levels have these `shares` of the data.
    pub fn new(network: &Network, shares: &[Vec<f64>], recipe: &Recipe) -> Self {
        let (shares, mut centred) = (shares.concat(), network.clone());
        let shares = Matrix::from_fn(1, shares.len(), |_, level| shares[level] as f32);
        shift_biases(&mut centred, &shares, 1.0);
        let network = &centred;
        let mut visible = VisibleCoordinates::new(&network.visible, recipe);
        let mean = network.mean.as_ref().map(|layer| MeanCoordinates::new(layer, &mut visible, recipe));
        let mut coordinates = Self {
            covariance: network.covariance.as_ref().map(|layer| CovarianceCoordinates::new(layer, recipe)),
            spike_slab: network
                .spike_slab
                .as_ref()
                .map(|layer| SpikeSlabCoordinates::new(layer, &network.visible, recipe)),
            softmax: SoftmaxCoordinates::new(network, shares, &visible, recipe),
            visible,
            mean,
        };
        coordinates.learned().for_each(|learned| learned.momentum = recipe.momentum);
        coordinates
    }

    /// Set the network's parameters.
    pub fn write(&mut self, network: &mut Network) {
        self.write_step(network, true);
    }

    /// What [`write_step`](Self::write_step) derived, and a fresh write would not give again.
    pub fn transfer_written(&mut self, codec: &mut Codec<'_>) {
        self.spike_slab.iter_mut().for_each(|own| own.transfer_written(codec));
    }

    /// The same after a small step. Only an `exact` one certifies an ssRBM.
    pub fn write_step(&mut self, network: &mut Network, exact: bool) {
        self.visible.write(&mut network.visible);
        if let (Some(own), Some(layer)) = (&mut self.mean, &mut network.mean) {
            own.write(&self.visible, layer, &mut network.visible);
        }
        if let (Some(own), Some(layer)) = (&mut self.covariance, &mut network.covariance) {
            own.write(layer);
        }
        if let (Some(own), Some(layer)) = (&mut self.spike_slab, &mut network.spike_slab) {
            own.write(&network.visible, layer, exact);
        }
        self.softmax.iter_mut().for_each(|own| own.write(&self.visible, network));
    }

    /// Take Adam's step number `step` up the gradient of `−Σ weight · F` over `count` tallied batches.
    /// `gradient` is working memory.
    pub fn climb<'a>(
        &mut self,
        network: &Network,
        gradient: &mut Network,
        (count, batch): (usize, impl Fn(usize) -> &'a Batch + Sync),
        (rate, step): (f32, u64),
    ) {
        gradient.collect_gradient(count, &batch);
        self.softmax.iter_mut().for_each(|own| own.pull_back(&self.visible, gradient));
        if let (Some(own), Some(slope)) = (&mut self.mean, &gradient.mean) {
            own.climb(&self.visible, (slope, &mut gradient.visible), (count, &batch), (rate, step));
        }
        if let (Some(own), Some(layer), Some(slope)) =
            (&mut self.covariance, &network.covariance, &mut gradient.covariance)
        {
            own.pull_back(layer, slope);
        }
        if let (Some(own), Some(layer), Some(slope)) =
            (&mut self.spike_slab, &network.spike_slab, &mut gradient.spike_slab)
        {
            own.pull_back(&network.visible, layer, slope, &mut gradient.visible);
        }
        self.visible.pull_back(&network.visible, &gradient.visible);
        self.mean_and_others().1.for_each(|learned| learned.climb(rate, step));
    }

    /// Take the other's values and moments, with no allocation.
    pub fn copy_from(&mut self, other: &mut Self) {
        self.learned().zip(other.learned()).for_each(|(own, other)| own.copy_from(other));
    }

    pub fn learned(&mut self) -> impl Iterator<Item = &mut Learned> {
        let (mean, others) = self.mean_and_others();
        mean.chain(others)
    }

    fn mean_and_others(
        &mut self,
    ) -> (impl Iterator<Item = &mut Learned>, impl Iterator<Item = &mut Learned>) {
        let mean = self.mean.iter_mut().flat_map(MeanCoordinates::learned);
        let covariance = self.covariance.iter_mut().flat_map(CovarianceCoordinates::learned);
        let spike_slab = self.spike_slab.iter_mut().flat_map(SpikeSlabCoordinates::learned);
        let softmax = self.softmax.iter_mut().flat_map(SoftmaxCoordinates::learned);
        (mean, self.visible.learned().into_iter().chain(covariance).chain(spike_slab).chain(softmax))
    }
}
