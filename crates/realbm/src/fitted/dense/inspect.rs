//! A model's insides, in its own space: energies, conditionals and filters.

use super::Model;
use crate::base::{Error, Kind, Result};
use crate::energy::{Gaussian, Variant};
use crate::infer::normalizer::exact;
use crate::kernels::linalg::{Mat64, eigen, product, to_rows};

/// One layer's weights, turned to line up with the data's columns.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FilterBank {
    /// `mean units`, `covariance filters` or `spikes`.
    pub name: &'static str,
    /// One filter after another, each as wide as a row of data. A category has 0.
    pub values: Vec<f64>,
}

impl Model {
    fn require_real(&self) -> Result<()> {
        match self.level_counts() {
            [] => Ok(()),
            _ => Err(Error::InvalidModel(
                "with softmax units, the visibles given the hidden units are no Gaussian".into(),
            )),
        }
    }

    /// E at one z, which the levels of any softmax units follow, given the mean units or spikes, and in `extra` the covariance units or slabs.
    pub fn energy(&self, z: &[f64], hidden: &[f64], extra: Option<&[f64]>) -> Result<f64> {
        self.definition.energy(z, hidden, extra)
    }

    /// z given the hidden units, with an ssRBM's slabs integrated out. Fails if that has no finite normaliser.
    pub fn visible_given_hidden(&self, hidden: &[f64], cov_units: Option<&[f64]>) -> Result<Gaussian> {
        self.require_real()?;
        self.definition.given_hidden(hidden, cov_units)?.gaussian()
    }

    /// The precision of [`visible_given_hidden`](Self::visible_given_hidden), positive definite or not.
    pub fn visible_precision(&self, hidden: &[f64], cov_units: Option<&[f64]>) -> Result<Vec<f64>> {
        Ok(to_rows(self.definition.given_hidden(hidden, cov_units)?.precision.as_ref()))
    }

    /// An ssRBM's z given its spikes and slabs.
    pub fn visible_given_slabs(&self, spikes: &[f64], slabs: &[f64]) -> Result<Gaussian> {
        if self.kind() != Kind::Ssrbm {
            return Err(Error::setting("slabs", format!("are no part of the {}", self.kind())));
        }
        self.require_real()?;
        self.definition.given_all(spikes, Some(slabs))?.gaussian()
    }

    /// The means and variances of an ssRBM's slabs, given z and the spikes.
    pub fn slabs_given_visible(&self, z: &[f64], spikes: &[f64]) -> Result<(Vec<f64>, Vec<f64>)> {
        self.definition.slabs_given_visible(z, spikes)
    }

    /// The probability of each state of a small model's binary units. Bit j of an index is unit j: the mean
    /// units or spikes, then the mcRBM's covariance units.
    pub fn state_probabilities(&self) -> Result<Vec<f64>> {
        self.require_valid()?;
        exact::state_probabilities(&self.definition)
    }

    /// The weights as pictures show them: whitened, but along the data's own axes, and the strongest first.
    pub fn filters(&self) -> Vec<FilterBank> {
        self.filter_banks(true)
    }

    /// The same in the units' own order, which stays as it is while a model trains.
    pub fn unsorted_filters(&self) -> Vec<FilterBank> {
        self.filter_banks(false)
    }

    fn filter_banks(&self, strongest_first: bool) -> Vec<FilterBank> {
        let (rotation, coding) = (self.rotation(), &self.frame.preprocessor.coding);
        let by_column = |row, column| coding.entry(column).map_or(0.0, |entry| rotation[(row, entry)]);
        let rotation = Mat64::from_fn(self.dim(), self.width(), by_column);
        let bank = |name, weights: &Mat64, gain: &dyn Fn(usize) -> f64| {
            let (turned, mut order) =
                (product(weights.as_ref(), rotation.as_ref()), Vec::from_iter(0..weights.nrows()));
            let strengths: Vec<f64> =
                order.iter().map(|&unit| gain(unit) * weights.row(unit).squared_norm_l2()).collect();
            if strongest_first {
                order.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
            }
            FilterBank {
                name,
                values: order.iter().flat_map(|&unit| turned.row(unit).iter().copied()).collect(),
            }
        };
        let own = |name| bank(name, &self.definition.weights, &|_| 1.0);
        match &self.definition.variant {
            Variant::Gaussian { .. } => vec![own("mean units")],
            Variant::SpikeSlab { .. } => vec![own("spikes")],
            Variant::Covariance { filters, pooling, .. } => {
                vec![
                    bank("covariance filters", filters, &|filter| pooling.col(filter).sum()),
                    own("mean units"),
                ]
            }
        }
    }

    /// The orthogonal factor of the map to z: `(AAᵀ)^−½ A`.
    fn rotation(&self) -> Mat64 {
        let map = self.frame.preprocessor.basis.to_f64().subrows(0, self.dim()).to_owned();
        let Some((values, vectors)) = eigen(product(map.as_ref(), map.transpose()).as_ref()) else {
            return map;
        };
        let scaled = Mat64::from_fn(self.dim(), self.dim(), |row, col| {
            vectors[(row, col)] / values[col].max(f64::MIN_POSITIVE).sqrt()
        });
        product(product(scaled.as_ref(), vectors.transpose()).as_ref(), map.as_ref())
    }
}
