//! The shapes and ranges that given parameters must have.

use crate::base::limits::{MATRIX_ENTRIES, UNITS, check_memory};
use crate::base::{Error, Params, Result};

/// No parameter is larger, and none that must be positive is smaller than its inverse, so f32 holds their products.
const LARGEST: f64 = 1e12;
/// A parameter is held several times over while a model is built.
const BYTES_PER_ENTRY: usize = 32;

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
    check_memory(size.unwrap_or(0) * BYTES_PER_ENTRY, name)?;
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
pub(super) fn sides(params: &Params, name: &str) -> Result<(usize, usize)> {
    let array = params.get(name)?;
    match array.shape[..] {
        [rows, cols] if rows.max(cols) > UNITS => {
            Err(Error::setting(name, format!("has shape {:?}, over the limit of {UNITS} units", array.shape)))
        }
        [rows, cols] if cols > 0 && rows.checked_mul(cols) == Some(array.values.len()) => Ok((rows, cols)),
        _ => Err(Error::setting(
            name,
            format!("must be a matrix with one row per unit, not of shape {:?}", array.shape),
        )),
    }
}
