//! Training the convolutional ssRBM, with block Gibbs on crops of the images.

mod coordinates;
mod crops;
mod fit;
mod learner;
mod online;
mod plan;
mod statistics;
mod texture;

pub use fit::fit;
pub use online::Online;
