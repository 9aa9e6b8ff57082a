//! A model's parameters as named arrays: the form in which they enter and leave the library.

use std::collections::BTreeMap;

use super::{Error, Kind, Result};

/// An array of any rank, with the last index running fastest.
#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    /// The length along each axis.
    pub shape: Vec<usize>,
    /// As many values as the product of the shape.
    pub values: Vec<f64>,
}

/// Parameters in the model's space, one row per unit.
///
/// | Kind | Required | Optional |
/// |---|---|---|
/// | all | `weights` (units, D), `hidden_bias` | `precision` (ones), `visible_bias` (zeros) |
/// | GRBM | | [`self_term`](Self::self_term) |
/// | mcRBM | `filters` (F, D), `cov_bias` | `pooling` (K, F; the identity), `offsets` (zeros) |
/// | mPoT | `filters`, `shape` | `pooling`, `offsets` |
/// | ssRBM | `slab_precision`, `slab_mean` | `penalty` (units, D; zeros) |
/// | with softmax units | `level_counts`, of which L is the sum | `level_bias` (L), `level_pull` (D, L), `level_weights` (units, L), `level_cov_weights` (K, L); all zeros |
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Params {
    /// The arrays, by name.
    pub arrays: BTreeMap<String, Array>,
    /// Whether a GRBM's energy has equation 20.41.
    pub self_term: bool,
}

impl Params {
    /// No arrays yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Add an array.
    pub fn with(mut self, name: &str, shape: &[usize], values: impl IntoIterator<Item = f64>) -> Self {
        self.arrays
            .insert(name.to_owned(), Array { shape: shape.to_vec(), values: values.into_iter().collect() });
        self
    }

    /// The array called `name`, or an error that says it is missing.
    pub fn get(&self, name: &str) -> Result<&Array> {
        self.arrays.get(name).ok_or_else(|| Error::setting(name, "is required"))
    }

    /// An error if `given` has a parameter that these, which are all of a model's, do not.
    pub(crate) fn refuse_others_in(&self, given: &Self, kind: Kind) -> Result<()> {
        let stray = given.arrays.keys().map(String::as_str).find(|name| !self.arrays.contains_key(*name));
        match stray.or((given.self_term && !self.self_term).then_some("self_term")) {
            Some(name) => Err(Error::setting(name, format!("is no parameter of the {kind}"))),
            None => Ok(()),
        }
    }
}
