//! A whole model in f32, as samplers and training see it.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::layer::{Activity, Conditional, HiddenLayer, Tallies, sum_totals};
use super::softmax::Levels;
use super::{CovarianceUnits, MeanUnits, Mode, Modes, SoftmaxUnits, SpikeSlabUnits, Visible};
use crate::base::state::{CheckpointState, Codec, checkpoint_state};
use crate::kernels::product::{Left, Write, multiply};
use crate::kernels::{LANES, Lanes, Matrix, Random, Sums};

/// Entries of z among the summaries.
const SUMMARISED_ENTRIES: usize = 12;

/// A model's layers. A second network of the same shape holds a gradient.
#[derive(Debug, Clone)]
pub struct Network {
    pub visible: Visible,
    pub mean: Option<MeanUnits>,
    pub covariance: Option<CovarianceUnits>,
    pub spike_slab: Option<SpikeSlabUnits>,
    pub softmax: Option<SoftmaxUnits>,
    /// Where its chains may jump to.
    pub modes: Option<Arc<Modes>>,
}

checkpoint_state!(Network: visible, mean, covariance, spike_slab, softmax);

/// 32 values of the visible units, and the network's responses to them.
#[derive(Debug, Clone)]
pub struct Batch {
    pub z: Matrix,
    /// Each softmax unit's level, from 0.
    pub codes: Matrix,
    pub levels: Option<Levels>,
    layers: Vec<Activity>,
    spare: Matrix,
    z_by_lane: Matrix,
    totals: Matrix,
}

impl CheckpointState for Batch {
    fn transfer(&mut self, codec: &mut Codec<'_>) {
        self.state().for_each(|matrix| matrix.transfer(codec));
    }
}

impl Batch {
    /// Once tallied, the two matrices whose product is this batch's gradient in the mean units' weights.
    pub fn mean_factors(&self) -> (Left<'_>, &Matrix) {
        (self.layers[0].units.view(), &self.z_by_lane)
    }

    /// The visible units, as [`Network::place`] takes them: z, and then the codes.
    pub fn sample(&self) -> Matrix {
        self.z.stacked_on(&self.codes)
    }

    /// Quantities that show whether chains agree: the squared length of z, some of its entries, and some sums over
    /// the levels.
    pub fn summaries(&self) -> impl Iterator<Item = Lanes> {
        fn some(tile: &Matrix) -> impl Iterator<Item = Lanes> {
            tile.lanes().iter().step_by(tile.rows().div_ceil(SUMMARISED_ENTRIES)).copied()
        }
        let of_levels = self.levels.iter().flat_map(|levels| some(&levels.response));
        std::iter::once(self.z.dot_lanes(&self.z)).chain(some(&self.z)).chain(of_levels)
    }

    /// Each hidden layer's units, as last expected or drawn.
    pub fn units(&self) -> impl Iterator<Item = &Matrix> {
        self.layers.iter().map(|layer| &layer.units)
    }

    /// The visible units and the responses, which move together.
    fn state(&mut self) -> impl Iterator<Item = &mut Matrix> {
        let responses = self
            .layers
            .iter_mut()
            .flat_map(|layer| [&mut layer.linear, &mut layer.squares, &mut layer.quadratic]);
        let of_levels = self.levels.iter_mut().map(|levels| &mut levels.response);
        [&mut self.z, &mut self.codes].into_iter().chain(responses).chain(of_levels)
    }

    /// Exchange the rows in the lanes where `chosen` is 1.
    pub fn swap_lanes(&mut self, other: &mut Self, chosen: &Lanes) {
        self.state().zip(other.state()).for_each(|(own, other)| own.swap_lanes(other, chosen));
    }
}

impl Network {
    /// A standard normal: no hidden units.
    pub fn standard(dim: usize) -> Self {
        Self {
            visible: Visible::standard(dim),
            mean: None,
            covariance: None,
            spike_slab: None,
            softmax: None,
            modes: None,
        }
    }

    /// The same network with softmax units that depend on nothing, and have these shares, if there are any.
    pub fn with_levels(self, shares: &[Vec<f64>]) -> Self {
        let softmax = (!shares.is_empty()).then(|| {
            let mut layer =
                SoftmaxUnits::zeros(shares.iter().map(Vec::len), self.dim() + self.hidden_units());
            let logs = shares.iter().flatten().map(|share| share.ln() as f32);
            layer.change(|weights| weights[0].iter_mut().zip(logs).for_each(|(bias, log)| *bias = log));
            layer
        });
        Self { softmax, ..self }
    }

    pub fn set_modes(&mut self, each: impl IntoIterator<Item = Mode>) {
        self.modes = Modes::new(each.into_iter().collect()).map(Arc::new);
    }

    /// The modes that are no stray row.
    pub fn groups(&self) -> Vec<Mode> {
        self.modes.iter().flat_map(|modes| modes.groups()).cloned().collect()
    }

    /// How many softmax units there are.
    pub fn categories(&self) -> usize {
        self.softmax.as_ref().map_or(0, |layer| layer.spans.len())
    }

    /// Set the normal at λ = 0 for a model of whitened data. In few dimensions it costs little to make it
    /// broad, so that tempering and annealing find any mode that has grown outside the data.
    pub fn cover_whitened_data(&mut self) {
        self.visible.base_precision = (self.dim() as f32 / 32.0).clamp(0.125, 1.0);
    }

    /// A network of the same shape, to hold gradients. Sums run over a matrix's padding, so that must be zero.
    pub fn for_gradients(&self) -> Self {
        let mut gradient = self.clone();
        gradient.mean.iter_mut().for_each(|layer| layer.weights = Matrix::default());
        let pooling = gradient.covariance.iter_mut().map(|layer| &mut layer.pooling);
        for matrix in pooling.chain(gradient.spike_slab.iter_mut().map(|layer| &mut layer.penalty)) {
            matrix.lanes_mut().fill(Lanes::ZERO);
        }
        gradient
    }

    pub fn hidden_units(&self) -> usize {
        self.mean.as_ref().map_or(0, |layer| layer.bias.len())
            + self.covariance.as_ref().map_or(0, |layer| layer.strength.len())
            + self.spike_slab.as_ref().map_or(0, |layer| layer.bias.len())
    }

    pub fn dim(&self) -> usize {
        self.visible.precision.len()
    }

    /// The filters that make the visibles' conditional precision dense, if there are any.
    pub fn filters(&self) -> Option<&Matrix> {
        self.covariance.as_ref().map(|layer| &layer.filters)
    }

    fn layers(&self) -> impl Iterator<Item = &dyn HiddenLayer> {
        fn erased<T: HiddenLayer>(layer: &Option<T>) -> Option<&dyn HiddenLayer> {
            layer.as_ref().map(|layer| layer as _)
        }
        [erased(&self.mean), erased(&self.covariance), erased(&self.spike_slab)].into_iter().flatten()
    }

    pub fn batch(&self) -> Batch {
        let dim = self.dim();
        Batch {
            z: Matrix::tile(dim),
            codes: Matrix::tile(self.categories()),
            levels: self.softmax.as_ref().map(SoftmaxUnits::activity),
            layers: self.layers().map(HiddenLayer::activity).collect(),
            spare: Matrix::tile(dim),
            z_by_lane: Matrix::zeros(LANES, dim),
            totals: Matrix::zeros(2, dim),
        }
    }

    pub fn conditional(&self) -> Conditional {
        let gates = Matrix::tile(self.filters().map_or(0, Matrix::rows));
        Conditional { pull: Matrix::tile(self.dim()), diagonal: Matrix::tile(self.dim()), gates }
    }

    /// Compute the responses to the batch's visible units. Every other method reads them.
    pub fn respond(&self, batch: &mut Batch) {
        self.layers().zip(&mut batch.layers).for_each(|(layer, activity)| layer.respond(&batch.z, activity));
        let (Some(softmax), Some(levels)) = (&self.softmax, &mut batch.levels) else { return };
        softmax.respond(&batch.codes, softmax.weights().rows(), levels);
        let mut drives = &levels.response.lanes()[1 + self.dim()..];
        for activity in &mut batch.layers {
            let own;
            (own, drives) = drives.split_at(activity.units.rows());
            activity.shift(own);
        }
    }

    /// Hold every lane of the batch to the levels that are `allowed`.
    pub fn restrict(&self, batch: &mut Batch, allowed: &[bool]) {
        if let (Some(softmax), Some(levels)) = (&self.softmax, &mut batch.levels) {
            softmax.restrict(allowed, &mut batch.codes, levels);
        }
    }

    /// Move the batch to `sample`.
    pub fn place(&self, batch: &mut Batch, sample: &Matrix) {
        let (z, codes) = sample.lanes().split_at(self.dim());
        batch.z.lanes_mut().copy_from_slice(z);
        batch.codes.lanes_mut().copy_from_slice(codes);
        self.respond(batch);
    }

    /// The same, in the lanes where `chosen` is 1.
    pub fn place_lanes(&self, batch: &mut Batch, sample: &Matrix, chosen: &Lanes) {
        let (z, codes) = sample.lanes().split_at(self.dim());
        batch.z.take_lanes(z, chosen);
        batch.codes.take_lanes(codes, chosen);
        self.respond(batch);
    }

    /// Move the batch to `z = map · points`, by the first D rows of `map`.
    pub fn place_mapped(&self, batch: &mut Batch, map: Left<'_>, points: &[Lanes]) {
        multiply(batch.z.lanes_mut(), map.rows(0..self.dim()), points, Write::Replace);
        self.respond(batch);
    }

    /// The precision of the normal at λ = 0.
    pub fn base_precision(&self) -> f32 {
        self.visible.base_precision
    }

    /// Independent draws at λ = 0.
    pub fn base_draws(&self, random: &mut Random) -> Batch {
        let mut batch = self.batch();
        random.fill_normal(batch.z.lanes_mut());
        batch.z.scale_lanes(&Lanes([self.base_precision().sqrt().recip(); LANES]));
        if let (Some(softmax), Some(levels)) = (&self.softmax, &mut batch.levels) {
            softmax.draw(&mut batch.codes, levels, random);
        }
        self.respond(&mut batch);
        batch
    }

    /// `log Σ∫ exp(−F)` at λ = 0, where every level is as likely as the others.
    pub fn log_z_at_zero(&self) -> f64 {
        let at_origin = self.free_energy(&mut self.batch(), 0.0).0[0];
        0.5 * self.dim() as f64 * (TAU / f64::from(self.base_precision())).ln() - at_origin
            + self
                .softmax
                .iter()
                .flat_map(|layer| &layer.spans)
                .map(|span| (span.len() as f64).ln())
                .sum::<f64>()
    }

    /// Multiply each row by its scale, with no new product with z. Not for a network with softmax units.
    pub fn rescale(&self, batch: &mut Batch, scale: &Lanes) {
        batch.z.scale_lanes(scale);
        self.layers().zip(&mut batch.layers).for_each(|(layer, activity)| layer.rescale(activity, scale));
    }

    /// F, less the constant that [`Definition::free_energy_constant`](super::Definition::free_energy_constant) gives.
    pub fn free_energy(&self, batch: &mut Batch, lambda: f32) -> Sums {
        self.scaled_free_energy(batch, &Lanes::ONE, lambda)
    }

    /// F at each row times its scale.
    pub fn scaled_free_energy(&self, batch: &mut Batch, scale: &Lanes, lambda: f32) -> Sums {
        let mut total = self.visible.energy(&batch.z, scale, lambda);
        for (layer, activity) in self.layers().zip(&mut batch.layers) {
            layer.add_free_energy(activity, scale, lambda, &mut total);
        }
        batch.levels.iter().for_each(|levels| levels.add_energy(&batch.z, lambda, &mut total));
        total
    }

    /// Set the batch's units to `E[hidden | z]`.
    pub fn expect(&self, batch: &mut Batch) {
        self.layers().zip(&mut batch.layers).for_each(|(layer, activity)| layer.expect(activity, 1.0));
    }

    /// `−∂F/∂z`.
    pub fn force(&self, batch: &mut Batch, lambda: f32, force: &mut Matrix) {
        self.visible.force(&batch.z, lambda, force);
        batch.levels.iter().for_each(|levels| levels.add_pull(lambda, force));
        for (layer, activity) in self.layers().zip(&mut batch.layers) {
            layer.add_force(&batch.z, activity, lambda, force, &mut batch.spare);
        }
    }

    /// Draw every hidden unit, then the softmax units, and give z's conditional under those draws. The batch must
    /// [respond](Self::respond) before it is read again.
    pub fn draw_hidden(
        &self,
        batch: &mut Batch,
        lambda: f32,
        random: &mut Random,
        conditional: &mut Conditional,
    ) {
        self.visible.start_conditional(lambda, conditional);
        for (layer, activity) in self.layers().zip(&mut batch.layers) {
            layer.draw(activity, lambda, random, conditional);
        }
        if let (Some(softmax), Some(levels)) = (&self.softmax, &mut batch.levels) {
            levels.gather(&batch.z, batch.layers.iter().map(|layer| &layer.units), lambda);
            softmax.draw(&mut batch.codes, levels, random);
            softmax.respond(&batch.codes, 1 + self.dim(), levels);
            levels.add_pull(lambda, &mut conditional.pull);
        }
    }

    /// Prepare the batch's share of a gradient, in which each lane counts by its weight.
    pub fn tally(&self, batch: &mut Batch, weights: &Lanes) {
        batch.z_by_lane.transpose_scaled_from(&batch.z, weights);
        Visible::tally(&batch.z, weights, &mut batch.totals);
        self.layers().zip(&mut batch.layers).for_each(|(layer, activity)| layer.tally(activity, weights));
        if let Some(levels) = &mut batch.levels {
            levels.gather(&batch.z, batch.layers.iter().map(|layer| &layer.units), 1.0);
            levels.tally(weights);
        }
    }

    /// Become the gradient of `−Σ weight · F` over `count` tallied batches. That in the mean units' weights is left
    /// out: it is the sum of the batches' [`mean_factors`](Batch::mean_factors).
    pub fn collect_gradient<'a>(&mut self, count: usize, batch: impl Fn(usize) -> &'a Batch + Sync) {
        let totals = || (0..count).map(|tile| &batch(tile).totals);
        sum_totals(&mut self.visible.bias, 0, totals());
        sum_totals(&mut self.visible.precision, 1, totals());
        if let Some(layer) = &mut self.softmax {
            let tiles = (0..count).map(&batch);
            layer.collect_gradient(tiles.filter_map(|batch| Some((batch.levels.as_ref()?, &batch.codes))));
        }
        let mut index = 0;
        let mut next = |collect: &mut dyn FnMut(Tallies<'_>)| {
            collect(Tallies { count, get: &|tile| (&batch(tile).layers[index], &batch(tile).z_by_lane) });
            index += 1;
        };
        if let Some(layer) = &mut self.mean {
            next(&mut |tiles| sum_totals(&mut layer.bias, 0, tiles.totals()));
        }
        if let Some(layer) = &mut self.covariance {
            next(&mut |tiles| layer.collect_gradient(tiles));
        }
        if let Some(layer) = &mut self.spike_slab {
            next(&mut |tiles| layer.collect_gradient(tiles));
        }
    }

    /// Multiply-adds to respond to one row.
    pub fn response_cost(&self) -> usize {
        let size = |matrix: &Matrix| matrix.rows() * matrix.cols();
        self.mean.as_ref().map_or(0, |layer| size(&layer.weights))
            + self.covariance.as_ref().map_or(0, CovarianceUnits::response_cost)
            + self.spike_slab.as_ref().map_or(0, |layer| 2 * size(&layer.weights))
            + self.softmax.as_ref().map_or(0, |layer| size(layer.weights()))
    }

    /// What one pass of sigmoids or the like over a row's units costs, in multiply-adds.
    pub fn pass_cost(&self) -> usize {
        let levels = self.softmax.as_ref().map_or(0, |layer| layer.weights().cols());
        16 * (self.hidden_units() + self.dim() + levels + 12)
    }
}
