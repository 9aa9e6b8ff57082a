//! The library through its public interface. Cases marked `ignore` run more seeds and sizes, in
//! `scripts/test --full`.

mod anomalies;
mod awkward_columns;
mod choices;
mod clusters;
mod conv;
mod dirty;
mod doubt;
mod gaps;
mod images;
mod invariants;
mod layers;
mod levels;
mod mixture_fits;
mod mixtures;
mod model_file;
mod modes;
mod properties;
mod released;
mod resuming;
mod tables;
mod training;
mod vectors;
mod warm_start;
mod weights;
