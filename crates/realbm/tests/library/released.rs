//! Files that releases wrote. Every later one must give their scores: never make them afresh.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use realbm::conv::ImageRows;
use realbm::data::Dense;
use realbm::ndarray::Array1;
use realbm::{AnyModel, Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    /// Of the rows, or of one image.
    shape: Vec<usize>,
    values: Vec<f64>,
    scores: Vec<f64>,
}

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/released").join(name)
}

fn scores(model: AnyModel, Case { shape, values, .. }: &Case) -> Result<Array1<f64>> {
    let (rows, context) = (Dense::new(values, shape[1])?, Context::new());
    match model {
        AnyModel::Table(model) => model.score(&rows, &context),
        AnyModel::Conv(model) => model
            .score(&ImageRows::new(&Dense::new(values, values.len())?, [shape[0], shape[1], 1])?, &context),
    }
}

#[test]
fn each_stored_model_gives_its_stored_scores() {
    let cases: BTreeMap<String, Case> =
        serde_json::from_slice(&std::fs::read(stored("scores.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), 9);
    for (name, case) in cases {
        let found = scores(AnyModel::load(stored(&name)).unwrap(), &case).unwrap();
        assert_eq!(found.len(), case.scores.len());
        for (found, expected) in found.iter().zip(&case.scores) {
            // Sums in f32 differ in their last digits from one processor to another.
            assert!(
                (found - expected).abs() < 1e-4 * (1.0 + expected.abs()),
                "{name}: {found} for {expected}"
            );
        }
    }
}
