//! A model's passage between its [`Definition`] in f64 and its [`Network`] in f32.

use super::definition::self_energy;
use super::level_terms::LevelTerms;
use super::{CovarianceUnits, Definition, MeanUnits, Network, SpikeSlabUnits, Variant, Visible};
use crate::kernels::Matrix;
use crate::kernels::linalg::Mat64;

fn narrow(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn narrow_matrix(like: &Mat64, entry: impl Fn(usize, usize) -> f64) -> Matrix {
    Matrix::from_fn(like.nrows(), like.ncols(), |row, col| entry(row, col) as f32)
}

impl Definition {
    pub fn network(&self) -> Network {
        let visible = Visible {
            precision: narrow(&self.precision),
            bias: narrow(&self.visible_bias),
            base_precision: 1.0,
        };
        let bias: Vec<f32> = (0..self.hidden_bias.len()).map(|unit| self.net_bias(unit) as f32).collect();
        let softmax = self.levels.as_ref().map(LevelTerms::layer);
        let mut network =
            Network { visible, mean: None, covariance: None, spike_slab: None, softmax, modes: None };
        if let Variant::SpikeSlab { slab_precision, slab_mean, penalty } = &self.variant {
            network.spike_slab = Some(SpikeSlabUnits {
                weights: narrow_matrix(penalty, |unit, entry| {
                    self.weights[(unit, entry)] / slab_precision[unit].sqrt()
                }),
                bias,
                slab_mean: slab_mean
                    .iter()
                    .zip(slab_precision)
                    .map(|(mu, alpha)| (mu * alpha.sqrt()) as f32)
                    .collect(),
                penalty: narrow_matrix(penalty, |unit, entry| penalty[(unit, entry)]),
            });
            return network;
        }
        network.mean = Some(MeanUnits {
            weights: narrow_matrix(&self.weights, |unit, entry| self.coupling(unit, entry)),
            bias,
        });
        if let Variant::Covariance { unit, filters, offsets, pooling, strength } = &self.variant {
            let (pools, count) = pooling.shape();
            let alone =
                |&pool: &usize| (0..count).all(|filter| filter == pool || pooling[(pool, filter)] == 0.0);
            let own: Vec<f32> =
                (0..pools.min(count)).take_while(alone).map(|pool| pooling[(pool, pool)] as f32).collect();
            network.covariance = (pools > 0).then(|| CovarianceUnits {
                unit: *unit,
                filters: narrow_matrix(filters, |filter, entry| filters[(filter, entry)]),
                offsets: offsets.iter().any(|&offset| offset != 0.0).then(|| narrow(offsets)),
                pooling: Matrix::from_fn(pools - own.len(), count, |pool, filter| {
                    pooling[(own.len() + pool, filter)] as f32
                }),
                own,
                strength: narrow(strength),
                sparse: None,
            });
            network.covariance.iter_mut().for_each(CovarianceUnits::index_pooling);
        }
        network
    }

    /// The inverse of [`network`](Self::network), with slabs of precision 1.
    pub fn from_network(network: &Network, self_term: bool) -> Self {
        let (precision, visible_bias) = (widen(&network.visible.precision), widen(&network.visible.bias));
        let levels = network.softmax.as_ref().map(LevelTerms::from_layer);
        if let Some(layer) = &network.spike_slab {
            let (slab_mean, penalty) = (widen(&layer.slab_mean), layer.penalty.to_f64());
            let variant =
                Variant::SpikeSlab { slab_precision: vec![1.0; slab_mean.len()], slab_mean, penalty };
            return Self {
                weights: layer.weights.to_f64(),
                hidden_bias: widen(&layer.bias),
                precision,
                visible_bias,
                variant,
                levels,
            };
        }
        let mean = network.mean.clone().unwrap_or_else(|| MeanUnits::zeros(0, network.dim()));
        let (mut weights, mut hidden_bias) = (mean.weights.to_f64(), widen(&mean.bias));
        let variant = if let Some(layer) = &network.covariance {
            let (own, count) = (layer.own.len(), layer.filters.rows());
            let pooling =
                Mat64::from_fn(layer.strength.len(), count, |pool, filter| match layer.own.get(pool) {
                    Some(&weight) => f64::from(weight) * f64::from(pool == filter),
                    None => layer.pooling[pool - own][filter].into(),
                });
            let offsets = layer.offsets.as_deref().map_or_else(|| vec![0.0; count], widen);
            Variant::Covariance {
                unit: layer.unit,
                filters: layer.filters.to_f64(),
                offsets,
                pooling,
                strength: widen(&layer.strength),
            }
        } else {
            weights = Mat64::from_fn(weights.nrows(), weights.ncols(), |unit, entry| {
                weights[(unit, entry)] / precision[entry]
            });
            for (unit, bias) in hidden_bias.iter_mut().enumerate().filter(|_| self_term) {
                *bias += self_energy(&weights, &precision, unit);
            }
            Variant::Gaussian { self_term }
        };
        Self { weights, hidden_bias, precision, visible_bias, variant, levels }
    }
}
