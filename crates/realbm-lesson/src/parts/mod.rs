//! The first four parts of the lesson. In each, a `Scene` holds the page's settings under the names that
//! they have in its address, and turns them into a model and a picture's numbers.

pub mod cost;
pub mod covariance;
pub mod grbm;
pub mod spike_slab;

/// The states of two binary units, in the order of [`realbm::Model::state_probabilities`].
const STATES: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

fn state_index(first: bool, second: bool) -> usize {
    usize::from(first) + 2 * usize::from(second)
}
