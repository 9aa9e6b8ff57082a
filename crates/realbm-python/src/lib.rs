//! `realbm._native`: the library as the Python package sees it. Its types are in `python/realbm/_native.pyi`.

mod any_model;
mod call;
mod conv;
mod detector;
mod errors;
mod frame;
mod images;
mod model;
mod params;
mod rounds;
mod settings;
mod table;
mod tasks;
mod training;
mod values;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::any_model::{cost, info, load, report};
    #[pymodule_export]
    use crate::conv::{ConvModel, ConvOnline};
    #[pymodule_export]
    use crate::detector::Detector;
    use crate::errors::guard;
    #[pymodule_export]
    use crate::frame::{Frame, find_level, spell};
    #[pymodule_export]
    use crate::images::{denoise, describe_noise, fit_patches, inpaint, learn_prior, pooled_features};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::rounds::Rounds;
    #[pymodule_export]
    use crate::table::check_finite;
    #[pymodule_export]
    use crate::tasks::{
        compare, explain, impute, impute_draws, multiple_impute, p_values, predict, sample, synthesize,
    };
    #[pymodule_export]
    use crate::training::{Online, Trainer, fit};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const EXAMPLE_TABLE: &str = realbm_cli::EXAMPLE_TABLE;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // Pickles of format 1 name this class for a model with a category, whose bytes are a `Model`'s.
        module.setattr("ByCategory", module.py().get_type::<Model>())
    }

    /// Run the command line, program name first, and return its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
        py.detach(|| guard(|| Ok(realbm_cli::run(arguments))))
    }
}
