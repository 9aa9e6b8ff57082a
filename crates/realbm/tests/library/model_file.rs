//! A model comes back from its file whole, and a damaged file is refused.

use realbm::data::Dense;
use realbm::{Context, Error, Kind, Model, fit};

use crate::training::{KINDS, scale_mixture, small};

fn trained(kind: Kind) -> Model {
    let mut settings = small(kind, 30);
    settings.n_components = Some(3);
    fit(&Dense::new(&scale_mixture(200, 2, 1), 2).unwrap(), None, &settings, &Context::new()).unwrap()
}

#[test]
fn a_saved_model_scores_and_samples_the_same() {
    let (folder, values, context) = (tempfile::tempdir().unwrap(), scale_mixture(10, 2, 2), Context::new());
    let (path, rows) = (folder.path().join("model"), Dense::new(&values, 2).unwrap());
    for kind in KINDS {
        let model = trained(kind);
        let scores = model.score(&rows, &context).unwrap();
        model.save(&path).unwrap();
        let loaded = Model::load(&path).unwrap();
        assert_eq!(loaded.to_bytes(), model.to_bytes());
        assert_eq!(loaded.score(&rows, &context).unwrap(), scores);
        assert_eq!(loaded.sample(5, 1, &context).unwrap(), model.sample(5, 1, &context).unwrap());
    }
}

#[test]
fn any_cut_or_changed_byte_is_refused_or_harmless() {
    let bytes = trained(Kind::Ssrbm).to_bytes();
    for place in 0..bytes.len() {
        assert!(matches!(Model::from_bytes(&bytes[..place]), Err(Error::Format(_))));
        let mut changed = bytes.clone();
        changed[place] ^= 1;
        // A number's last digit can change without changing the f64 that it names.
        assert!(Model::from_bytes(&changed).map_or(true, |model| model.to_bytes() == bytes), "byte {place}");
    }
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let (mut bytes, marker) = (trained(Kind::Grbm).to_bytes(), br#"format_version\":"#);
    let place = bytes.windows(marker.len()).position(|window| window == marker).unwrap();
    bytes[place + marker.len()] = b'9';
    assert!(Model::from_bytes(&bytes).unwrap_err().to_string().contains("format version 9"));
}
