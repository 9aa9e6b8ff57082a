//! Checked parameters in f64, and their passage to and from [`Params`] and [`Network`].

use std::f64::consts::TAU;

use super::{CovarianceUnit, CovarianceUnits, MeanUnits, Network, SpikeSlabUnits, Visible};
use crate::kernels::Matrix;
use crate::kernels::linalg::{Mat64, from_rows, to_rows};
use crate::limits::{MATRIX_ENTRIES, MODEL_COLUMNS, UNITS, check_memory};
use crate::{Error, Kind, Params, Result};

/// No parameter is larger, and none that must be positive is smaller than its inverse, so f32 holds their products.
const LARGEST: f64 = 1e12;
/// A parameter is held several times over while a model is built.
const BYTES_AN_ENTRY: usize = 32;

#[derive(Debug, Clone)]
pub struct Definition {
    pub weights: Mat64,
    pub hidden_bias: Vec<f64>,
    pub precision: Vec<f64>,
    pub visible_bias: Vec<f64>,
    pub variant: Variant,
}

/// What each model has beyond the shared parameters.
#[derive(Debug, Clone)]
pub enum Variant {
    Gaussian { self_term: bool },
    Covariance { unit: CovarianceUnit, filters: Mat64, offsets: Vec<f64>, pooling: Mat64, strength: Vec<f64> },
    SpikeSlab { slab_precision: Vec<f64>, slab_mean: Vec<f64>, penalty: Mat64 },
}

#[derive(Clone, Copy)]
pub enum Range {
    Any,
    NonNegative,
    Positive,
}

/// The values of `name`, checked. An absent array is filled by `default`, if there is one.
pub fn checked(
    params: &Params,
    name: &str,
    shape: &[usize],
    range: Range,
    default: Option<&dyn Fn(usize) -> f64>,
) -> Result<Vec<f64>> {
    let size = shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length));
    if size.is_none_or(|size| size > MATRIX_ENTRIES) {
        return Err(Error::setting(
            name,
            format!("would have shape {shape:?}, over the limit of {MATRIX_ENTRIES} entries"),
        ));
    }
    check_memory(size.unwrap_or(0) * BYTES_AN_ENTRY, name)?;
    let array = match (params.get(name), default, size) {
        (Err(_), Some(default), Some(size)) => return Ok((0..size).map(default).collect()),
        (array, ..) => array?,
    };
    if array.shape != shape || Some(array.values.len()) != size {
        return Err(Error::setting(name, format!("must have shape {shape:?}, not {:?}", array.shape)));
    }
    let (lowest, words) = match range {
        Range::Any => (-LARGEST, "finite, within ±1e12"),
        Range::NonNegative => (0.0, "from 0 to 1e12"),
        Range::Positive => (1.0 / LARGEST, "positive, from 1e-12 to 1e12"),
    };
    match array.values.iter().position(|value| !(lowest..=LARGEST).contains(value)) {
        Some(index) => Err(Error::setting(
            name,
            format!("must be {words}, but entry {index} is {}", array.values[index]),
        )),
        None => Ok(array.values.clone()),
    }
}

/// The shape of the matrix `name`.
fn sides(params: &Params, name: &str) -> Result<(usize, usize)> {
    let array = params.get(name)?;
    match array.shape[..] {
        [rows, cols] if rows.max(cols) > UNITS => {
            Err(Error::setting(name, format!("has shape {:?}, over the limit of {UNITS} units", array.shape)))
        }
        [rows, cols] if cols > 0 && rows.checked_mul(cols) == Some(array.values.len()) => Ok((rows, cols)),
        _ => Err(Error::setting(
            name,
            format!("must be a matrix with one row a unit, not of shape {:?}", array.shape),
        )),
    }
}

fn strength_name(unit: CovarianceUnit) -> &'static str {
    match unit {
        CovarianceUnit::Binary => "cov_bias",
        CovarianceUnit::Gamma => "shape",
    }
}

fn narrow(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn narrow_matrix(like: &Mat64, entry: impl Fn(usize, usize) -> f64) -> Matrix {
    Matrix::from_fn(like.nrows(), like.ncols(), |row, col| entry(row, col) as f32)
}

/// Equation 20.41's share of a unit's energy.
fn self_energy(weights: &Mat64, precision: &[f64], unit: usize) -> f64 {
    precision.iter().enumerate().map(|(entry, beta)| 0.5 * beta * weights[(unit, entry)].powi(2)).sum()
}

impl Definition {
    pub fn from_params(kind: Kind, params: &Params) -> Result<Self> {
        let (units, dim) = sides(params, "weights")?;
        if dim > MODEL_COLUMNS {
            return Err(Error::setting(
                "weights",
                format!("has {dim} columns, over the limit of {MODEL_COLUMNS}"),
            ));
        }
        let vector = |name, len, range, default| checked(params, name, &[len], range, default);
        let matrix = |name, rows, cols, range, default| {
            checked(params, name, &[rows, cols], range, default).map(|values| from_rows(&values, rows, cols))
        };
        let variant = match kind {
            Kind::ConvSsrbm => return Err(crate::settings::not_of_rows()),
            Kind::Grbm => Variant::Gaussian { self_term: params.self_term },
            Kind::Ssrbm => Variant::SpikeSlab {
                slab_precision: vector("slab_precision", units, Range::Positive, None)?,
                slab_mean: vector("slab_mean", units, Range::Any, None)?,
                penalty: matrix("penalty", units, dim, Range::NonNegative, Some(&|_| 0.0))?,
            },
            Kind::Mcrbm | Kind::Mpot => {
                let (unit, range) = if kind == Kind::Mpot {
                    (CovarianceUnit::Gamma, Range::Positive)
                } else {
                    (CovarianceUnit::Binary, Range::Any)
                };
                let count = sides(params, "filters")?.0;
                let pools =
                    if params.arrays.contains_key("pooling") { sides(params, "pooling")?.0 } else { count };
                let identity = |index: usize| f64::from(index / count == index % count);
                Variant::Covariance {
                    unit,
                    filters: matrix("filters", count, dim, Range::Any, None)?,
                    offsets: vector("offsets", count, Range::Any, Some(&|_| 0.0))?,
                    strength: vector(strength_name(unit), pools, range, None)?,
                    pooling: from_rows(
                        &checked(params, "pooling", &[pools, count], Range::NonNegative, Some(&identity))?,
                        pools,
                        count,
                    ),
                }
            }
        };
        let definition = Self {
            weights: matrix("weights", units, dim, Range::Any, None)?,
            hidden_bias: vector("hidden_bias", units, Range::Any, None)?,
            precision: vector("precision", dim, Range::Positive, Some(&|_| 1.0))?,
            visible_bias: vector("visible_bias", dim, Range::Any, Some(&|_| 0.0))?,
            variant,
        };
        definition.params().refuse_others_in(params, kind).map(|()| definition)
    }

    pub fn params(&self) -> Params {
        let mut vectors = vec![
            ("hidden_bias", &self.hidden_bias),
            ("precision", &self.precision),
            ("visible_bias", &self.visible_bias),
        ];
        let (mut matrices, mut params) = (vec![("weights", &self.weights)], Params::new());
        match &self.variant {
            Variant::Gaussian { self_term } => params.self_term = *self_term,
            Variant::Covariance { unit, filters, offsets, pooling, strength } => {
                vectors.extend([("offsets", offsets), (strength_name(*unit), strength)]);
                matrices.extend([("filters", filters), ("pooling", pooling)]);
            }
            Variant::SpikeSlab { slab_precision, slab_mean, penalty } => {
                vectors.extend([("slab_precision", slab_precision), ("slab_mean", slab_mean)]);
                matrices.push(("penalty", penalty));
            }
        }
        for (name, vector) in vectors {
            params = params.with(name, &[vector.len()], vector.iter().copied());
        }
        for (name, matrix) in matrices {
            params = params.with(name, &[matrix.nrows(), matrix.ncols()], to_rows(matrix.as_ref()));
        }
        params
    }

    pub fn kind(&self) -> Kind {
        match self.variant {
            Variant::Gaussian { .. } => Kind::Grbm,
            Variant::Covariance { unit: CovarianceUnit::Binary, .. } => Kind::Mcrbm,
            Variant::Covariance { unit: CovarianceUnit::Gamma, .. } => Kind::Mpot,
            Variant::SpikeSlab { .. } => Kind::Ssrbm,
        }
    }

    pub fn dim(&self) -> usize {
        self.precision.len()
    }

    pub fn covariance_units(&self) -> usize {
        if let Variant::Covariance { strength, .. } = &self.variant { strength.len() } else { 0 }
    }

    pub fn binary_units(&self) -> usize {
        self.hidden_bias.len() + if self.kind() == Kind::Mcrbm { self.covariance_units() } else { 0 }
    }

    /// What integrating out the Gamma units or the slabs adds to F at every z.
    pub fn free_energy_constant(&self) -> f64 {
        match &self.variant {
            Variant::Covariance { unit: CovarianceUnit::Gamma, strength, .. } => {
                -strength.iter().map(|&shape| libm::lgamma(shape)).sum::<f64>()
            }
            Variant::SpikeSlab { slab_precision, .. } => {
                -slab_precision.iter().map(|alpha| 0.5 * (TAU / alpha).ln()).sum::<f64>()
            }
            _ => 0.0,
        }
    }

    /// The bias of a mean unit or spike, with the GRBM's self term.
    pub fn net_bias(&self, unit: usize) -> f64 {
        let self_term = matches!(self.variant, Variant::Gaussian { self_term: true });
        self.hidden_bias[unit]
            - if self_term { self_energy(&self.weights, &self.precision, unit) } else { 0.0 }
    }

    /// The factor of `h_unit z_entry` in `−E`; for the ssRBM, of `s h z`.
    pub fn coupling(&self, unit: usize, entry: usize) -> f64 {
        self.weights[(unit, entry)] * if self.kind() == Kind::Grbm { self.precision[entry] } else { 1.0 }
    }

    pub fn network(&self) -> Network {
        let visible = Visible {
            precision: narrow(&self.precision),
            bias: narrow(&self.visible_bias),
            base_precision: 1.0,
        };
        let bias: Vec<f32> = (0..self.hidden_bias.len()).map(|unit| self.net_bias(unit) as f32).collect();
        let mut network = Network { visible, mean: None, covariance: None, spike_slab: None };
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

    /// A base precision that covers wherever the units could pull z, for a model whose data are not known.
    pub fn covering_precision(&self) -> f32 {
        let drive = |unit: usize| {
            if let Variant::SpikeSlab { slab_mean, .. } = &self.variant { slab_mean[unit] } else { 1.0 }
        };
        let reach = |entry: usize| {
            let pulls: f64 = (0..self.hidden_bias.len())
                .map(|unit| (drive(unit) * self.coupling(unit, entry)).abs())
                .sum();
            ((pulls + self.visible_bias[entry].abs()) / self.precision[entry]).powi(2)
                + self.precision[entry].recip()
        };
        (self.dim() as f64 / (0..self.dim()).map(reach).sum::<f64>()).max(1e-12) as f32
    }

    /// The inverse of [`network`](Self::network), with slabs of precision 1.
    pub fn from_network(network: &Network, self_term: bool) -> Self {
        let (precision, visible_bias) = (widen(&network.visible.precision), widen(&network.visible.bias));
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
        Self { weights, hidden_bias, precision, visible_bias, variant }
    }
}
