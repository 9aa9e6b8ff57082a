//! Checked parameters in f64, and their passage to and from [`Params`].

use std::f64::consts::TAU;

use super::CovarianceUnit;
use super::checks::{Range, checked, sides};
use super::level_terms::LevelTerms;
use crate::base::limits::MODEL_COLUMNS;
use crate::base::{Error, Kind, Params, Result};
use crate::kernels::linalg::{Mat64, from_rows, to_rows};

#[derive(Debug, Clone)]
pub struct Definition {
    pub weights: Mat64,
    pub hidden_bias: Vec<f64>,
    pub precision: Vec<f64>,
    pub visible_bias: Vec<f64>,
    pub variant: Variant,
    pub levels: Option<LevelTerms>,
}

/// What each model has beyond the shared parameters.
#[derive(Debug, Clone)]
pub enum Variant {
    Gaussian { self_term: bool },
    Covariance { unit: CovarianceUnit, filters: Mat64, offsets: Vec<f64>, pooling: Mat64, strength: Vec<f64> },
    SpikeSlab { slab_precision: Vec<f64>, slab_mean: Vec<f64>, penalty: Mat64 },
}

fn strength_name(unit: CovarianceUnit) -> &'static str {
    match unit {
        CovarianceUnit::Binary => "cov_bias",
        CovarianceUnit::Gamma => "shape",
    }
}

/// Equation 20.41's share of a unit's energy.
pub(super) fn self_energy(weights: &Mat64, precision: &[f64], unit: usize) -> f64 {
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
            Kind::ConvSsrbm => return Err(crate::base::settings::not_of_rows()),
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
        let mut definition = Self {
            weights: matrix("weights", units, dim, Range::Any, None)?,
            hidden_bias: vector("hidden_bias", units, Range::Any, None)?,
            precision: vector("precision", dim, Range::Positive, Some(&|_| 1.0))?,
            visible_bias: vector("visible_bias", dim, Range::Any, Some(&|_| 0.0))?,
            variant,
            levels: None,
        };
        definition.levels = LevelTerms::from_params(&definition, params)?;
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
        self.levels.iter().fold(params, |params, levels| levels.add_to(self, params))
    }

    /// How many levels each softmax unit has.
    pub fn level_counts(&self) -> &[usize] {
        self.levels.as_ref().map_or(&[], |levels| &levels.counts)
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

    /// A base precision that covers wherever the units could pull z, for a model whose data are not known.
    pub fn covering_precision(&self) -> f32 {
        let drive = |unit: usize| {
            if let Variant::SpikeSlab { slab_mean, .. } = &self.variant { slab_mean[unit] } else { 1.0 }
        };
        let reach = |entry: usize| {
            let pulls: f64 = (0..self.hidden_bias.len())
                .map(|unit| (drive(unit) * self.coupling(unit, entry)).abs())
                .sum();
            let of_levels =
                self.levels.as_ref().map_or(0.0, |levels| levels.weights.row(1 + entry).norm_l1());
            ((pulls + of_levels + self.visible_bias[entry].abs()) / self.precision[entry]).powi(2)
                + self.precision[entry].recip()
        };
        (self.dim() as f64 / (0..self.dim()).map(reach).sum::<f64>()).max(1e-12) as f32
    }
}
