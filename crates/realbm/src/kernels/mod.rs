//! The arithmetic under everything else. Rows and chains are worked 32 at a time, one per SIMD lane,
//! so a *tile* is a [`Matrix`] with a row for each unit and a column for each lane.

pub mod adam;
pub mod cholesky;
pub mod lanes;
pub mod linalg;
pub mod math;
pub mod matrix;
pub mod parallel;
pub mod product;
pub mod random;
pub mod sparse;
pub mod triangular;

pub(crate) use lanes::vectorized;
pub use lanes::{LANES, Lanes, Sums, Wide};
pub use matrix::Matrix;
pub use random::Random;
