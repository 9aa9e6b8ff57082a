//! Boltzmann machines for real-valued data.

mod context;
pub mod data;
mod error;
#[allow(dead_code, unused_imports)]
mod kernels;
pub mod output;
mod params;
mod settings;

pub use context::{Context, Event};
pub use error::{Error, Result};
pub use params::{Array, Params};
pub use settings::{Form, Kind, Method, Precision, Sampler, Settings};
