//! The library through its public interface. Cases marked `ignore` run more seeds and sizes:
//! `cargo test --release --test library -- --ignored`.

mod anomalies;
mod awkward_columns;
mod clusters;
mod conv;
mod format_1;
mod gaps;
mod images;
mod invariants;
mod model_file;
mod properties;
mod resuming;
mod tables;
mod training;
mod vectors;
